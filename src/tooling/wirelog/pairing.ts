import { isObject, type JsonObject } from '../../base/json.js';
import type { Sender, WireRecord } from '../../transport/wirelog/record.js';

/** What one message is, given those before it. `T` is what the reader keeps of a request. */
export interface Summary<T> {
  /** For a reply, this and `name` are its request's. */
  readonly method?: string;
  /** The tool, prompt or URI. */
  readonly name?: string;
  readonly id?: unknown;
  readonly failed: boolean;
  /** For a reply: how long it took, and its request. */
  readonly ms?: number;
  readonly request?: T;
}

const OTHER: Partial<Record<Sender, Sender>> = { client: 'server', server: 'client', app: 'host', host: 'app' };

/** Requests that never get a reply must not add up. */
const MOST_OPEN = 10_000;

/** The messages of a record: several if it is a batch. */
export function messagesOf({ message }: WireRecord): JsonObject[] {
  return [message].flat().filter(isObject);
}

/** Finds each reply's request. */
export class Pairing<T> {
  readonly #open = new Map<string, { method: string; name?: string; time: string; request: T }>();

  /** One summary for each message in the record, and one for a record that has none. */
  read(record: WireRecord, request: T): Summary<T>[] {
    const { conn, from, time } = record;
    const summaries = messagesOf(record).map(({ id, method, params, result, error }): Summary<T> => {
      const key = (sender?: Sender): string => `${conn} ${sender} ${JSON.stringify(id)}`;
      if (typeof method === 'string') {
        const subject = isObject(params) ? (params.name ?? params.uri) : undefined;
        const name = typeof subject === 'string' ? subject : undefined;
        if (id !== undefined) this.#open.set(key(from), { method, name, time, request });
        if (this.#open.size > MOST_OPEN)
          for (const old of [...this.#open.keys()].slice(0, MOST_OPEN / 2)) this.#open.delete(old);
        return { method, name, id, failed: false };
      }
      const asked = this.#open.get(key(OTHER[from]));
      this.#open.delete(key(OTHER[from]));
      const failed = error !== undefined || result === undefined || (isObject(result) && result.isError === true);
      if (!asked) return { id, failed };
      return {
        method: asked.method,
        name: asked.name,
        id,
        failed,
        ms: Date.parse(time) - Date.parse(asked.time),
        request: asked.request,
      };
    });
    return summaries.length > 0 ? summaries : [{ failed: from === 'client' || from === 'server' }];
  }
}
