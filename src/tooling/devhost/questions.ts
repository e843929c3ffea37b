import type { Client } from '@modelcontextprotocol/client';
import type { JsonObject } from '../../base/json.js';
import type { Feed } from './feed.js';
import type { Question } from './wire.js';

const METHODS = ['elicitation/create', 'sampling/createMessage', 'roots/list'] as const;

/** What the server has asked and the person has not yet answered. */
export class Questions {
  readonly #open = new Map<string, { question: Question; settle(result?: JsonObject): void }>();

  constructor(readonly feed: Feed) {}

  takeFrom(client: Client): void {
    const ids = new Set<string>();
    for (const method of METHODS) {
      client.setRequestHandler(method, ({ params = {} }, { mcpReq: { signal } }) => {
        const id = crypto.randomUUID();
        ids.add(id);
        signal.addEventListener('abort', () => this.answer(id));
        return new Promise<never>((resolve, reject) => {
          const settle = (result?: JsonObject): void =>
            result ? resolve(result as never) : reject(new Error('The user declined.'));
          this.#open.set(id, { question: { id, method, params }, settle });
          this.#publish();
        }).finally(() => ids.delete(id));
      });
    }
    client.onclose = () => {
      for (const id of ids) this.answer(id);
    };
  }

  /** Without a result, the request fails. */
  answer(id: string, result?: JsonObject): void {
    this.#open.get(id)?.settle(result);
    if (this.#open.delete(id)) this.#publish();
  }

  #publish(): void {
    this.feed.publish({ type: 'questions', questions: [...this.#open.values()].map(({ question }) => question) });
  }
}
