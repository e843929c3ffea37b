import { checksum } from '../../base/hash.js';
import { isObject, type JsonObject, sortedJson } from '../../base/json.js';
import { type Owner, Shares } from '../../base/shares.js';
import { invalidParams, type ProtocolError, ToolError } from '../../protocol/errors.js';
import { parse, type Request } from '../../protocol/jsonrpc.js';
import type { Questions } from '../context/questions.js';
import type { Call, Round } from './call.js';

/** What a retry must repeat. Keys are sorted, as a client may write them in another order. */
function fingerprint(method: string, { name, uri, arguments: args }: JsonObject = {}): string {
  return sortedJson([method, name ?? null, uri ?? null, args ?? {}]);
}

/** That of a call's request as it came. It is worked out when needed, since it is as long as the request. */
export function fingerprintOf({ method, text }: Call): string {
  return fingerprint(method, (parse(text) as Request).params);
}

const checksums = new WeakMap<Call, string>();

/** A short wrong retry can be sent again and again, so it must not cost the reading of a long request each time. */
function isRetryOf(call: Call, retry: string): boolean {
  if (checksums.has(call) && checksums.get(call) !== checksum(retry)) return false;
  const original = fingerprintOf(call);
  if (original !== retry) checksums.set(call, checksum(original));
  return original === retry;
}

export function unknownState(): ProtocolError {
  return invalidParams('The requestState is unknown, used or expired. Call again without it to start over.');
}

/** The handlers that wait for an answer, and the `requestState` by which a retry finds its own. */
export class Waiting {
  readonly #all = new Map<Questions, Owner>();
  readonly #byState = new Map<string, Call>();
  readonly #shares: Shares;
  #closed: Error | undefined;

  constructor(most: number) {
    this.#shares = new Shares(most, `calls that wait for an answer (limits.waitingCalls, ${most})`);
  }

  admit(questions: Questions, owner: Owner): void {
    if (this.#closed) throw this.#closed;
    if (this.#all.has(questions)) return;
    const refusal = this.#shares.refusal(owner, 1);
    if (refusal) throw new ToolError(`${refusal} Try again when some are answered.`);
    this.#shares.add(owner, 1);
    this.#all.set(questions, owner);
  }

  release(questions: Questions, state: string | undefined): void {
    if (this.#all.has(questions)) this.#shares.add(this.#all.get(questions), -1);
    this.#all.delete(questions);
    if (state !== undefined) this.#byState.delete(state);
  }

  /** Gives the state that resumes this call, once. */
  suspend(call: Call): string {
    const state = call.connection.service.mintId();
    this.#byState.set(state, call);
    return state;
  }

  /** Hands a retry to its handler. A retry that does not match leaves the state usable by the one that does. */
  resume(method: string, params: JsonObject, round: Round): void {
    const state = params.requestState as string;
    const call = this.#byState.get(state);
    if (!call || call.auth?.subject !== round.channel.auth?.subject) throw unknownState();
    if (!isRetryOf(call, fingerprint(method, params))) {
      throw invalidParams(
        'The requestState belongs to another request. Repeat the same arguments, or call again without it.',
      );
    }
    this.#byState.delete(state);
    call.questions?.resume(round, isObject(params.inputResponses) ? params.inputResponses : {});
  }

  abortAll(reason: Error): void {
    for (const questions of this.#all.keys()) questions.abort(reason);
  }

  /** Fails the questions that are open, and all that are asked from now on. */
  close(reason: Error): void {
    this.#closed = reason;
    this.abortAll(reason);
  }
}
