import { isObject, type JsonObject, own } from '../../base/json.js';
import type { Call } from '../../server/contract/call.js';
import type { Asker, InputRequests, Question } from '../../server/contract/channel.js';
import { digest } from './seal.js';

/** What one round leaves for the next. The client carries it, and can neither read nor change it. */
export interface Memory {
  id: string;
  until: number;
  round: number;
  /** By a digest of the question, so that an answer is given only to the words that it was given to. */
  answers: JsonObject;
  /** The digest behind each key that was put. */
  put: Record<string, string>;
  done: [key: string, value?: unknown][];
}

export function roundEnded(): Error {
  return new DOMException('The round ended with a question.', 'InputRequired');
}

/** One round of a handler that runs again for each. At its first new question the round ends. */
export class Rerun implements Asker {
  readonly #open = new Map<string, { question: string; request: InputRequests[string] }>();
  readonly #seen = new Map<string, number>();
  /** Answers being read and work being done. The round does not end before they have. */
  #busy = 0;
  #ended = false;

  constructor(
    readonly call: Call,
    readonly memory: Memory,
    readonly seal: (memory: Memory) => Promise<string>,
    readonly upFront: JsonObject,
    readonly stop: (reason: unknown) => void,
  ) {}

  add(question: Question): void {
    const text = JSON.stringify([
      question.method,
      question.key,
      { ...question.params(undefined), elicitationId: undefined },
    ]);
    const times = (this.#seen.get(text) ?? 0) + 1;
    this.#seen.set(text, times);
    this.#during(async () => {
      const name = await digest(`${times} ${text}`);
      const answer =
        this.memory.answers[name] ??
        (question.key !== undefined && times === 1 ? own(this.upFront, question.key) : undefined);
      const reading = isObject(answer) ? await question.read(answer) : {};
      this.memory.answers[name] = 'value' in reading ? answer : undefined;
      if ('value' in reading) question.resolve(reading.value);
      else
        this.#open.set(question.key ?? `question-${name}`, {
          question: name,
          request: { method: question.method, params: question.params(reading.fault) },
        });
    }).catch(question.reject);
  }

  once(key: string, work: () => unknown): Promise<unknown> {
    const known = this.memory.done.find(([name]) => name === key);
    if (known) return Promise.resolve(structuredClone(known[1]));
    return this.#during(async () => {
      const json = JSON.stringify([
        key,
        ...[this.call.toJson(await work(), `ctx.once("${key}")`)].filter((value) => value !== undefined),
      ]);
      this.memory.done.push(JSON.parse(json));
      // The first round gets what later ones will.
      return JSON.parse(json)[1];
    });
  }

  async #during<T>(work: () => Promise<T>): Promise<T> {
    // What starts after the round has ended could not be remembered, so it waits for the next.
    if (this.#ended) return new Promise(() => {});
    this.#busy++;
    try {
      return await work();
    } finally {
      this.#busy--;
      if (this.#open.size > 0) setTimeout(() => this.#endRound().catch(this.stop));
    }
  }

  async #endRound(): Promise<void> {
    const { call, memory } = this;
    if (this.#busy > 0 || this.#ended || !call.isAwaited) return;
    this.#ended = true;
    const open = [...this.#open];
    const next: Memory = {
      ...memory,
      id: crypto.randomUUID(),
      until: Date.now() + call.service.limits.questionMs,
      round: memory.round + 1,
      put: Object.fromEntries(open.map(([key, { question }]) => [key, question])),
    };
    call.requireInput(Object.fromEntries(open.map(([key, { request }]) => [key, request])), await this.seal(next));
    // The handler is left where it is, so none of its catch blocks runs. Middleware does get to finish.
    this.stop(roundEnded());
  }
}
