import { invalidParams, type ProtocolError, ToolError } from '../protocol/errors.js';
import { isObject, type JsonObject } from '../protocol/json.js';
import { parse, type Request } from '../protocol/jsonrpc.js';
import type { Call, Round } from './call.js';
import type { Questions } from './questions.js';

/** What a retry must repeat. Keys are sorted, as a client may write them in another order. */
export function fingerprint(method: string, { name, uri, arguments: args }: JsonObject = {}): string {
  return JSON.stringify([method, name, uri, args ?? {}], (_, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

export function unknownState(): ProtocolError {
  return invalidParams('The requestState is unknown, used or expired. Call again without it to start over.');
}

/** The handlers that wait for an answer, and the `requestState` by which a retry finds its own. */
export class Waiting {
  readonly #all = new Set<Questions>();
  readonly #byState = new Map<string, { questions: Questions; subject: string | undefined; fingerprint: string }>();

  constructor(readonly most: number) {}

  admit(questions: Questions): void {
    if (this.#all.size >= this.most && !this.#all.has(questions)) {
      throw new ToolError(
        `${this.most} calls are already waiting for an answer (limits.waitingCalls). Try again later.`,
      );
    }
    this.#all.add(questions);
  }

  release(questions: Questions, state: string | undefined): void {
    this.#all.delete(questions);
    if (state !== undefined) this.#byState.delete(state);
  }

  /** Gives the state that resumes this call, once. */
  suspend(questions: Questions, call: Call): string {
    const state = call.connection.service.mintId();
    this.#byState.set(state, {
      questions,
      subject: call.auth?.subject,
      fingerprint: fingerprint(call.method, (parse(call.text) as Request).params),
    });
    return state;
  }

  /** Hands a retry to its handler. A retry that does not match leaves the state usable by the one that does. */
  resume(method: string, params: JsonObject, round: Round): void {
    const state = params.requestState as string;
    const suspended = this.#byState.get(state);
    if (!suspended || suspended.subject !== round.channel.auth?.subject) throw unknownState();
    if (suspended.fingerprint !== fingerprint(method, params)) {
      throw invalidParams(
        'The requestState belongs to another request. Repeat the same arguments, or call again without it.',
      );
    }
    this.#byState.delete(state);
    suspended.questions.resume(round, isObject(params.inputResponses) ? params.inputResponses : {});
  }

  abortAll(reason: Error): void {
    for (const questions of this.#all) questions.abort(reason);
  }
}
