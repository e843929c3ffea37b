import { checksum } from '../../base/hash.js';
import { isObject, type JsonObject, sortedJson } from '../../base/json.js';
import { type Owner, Shares } from '../../base/shares.js';
import { invalidParams, ToolError, unknownState } from '../../protocol/errors.js';
import { parse, type Request, type RequestId } from '../../protocol/jsonrpc.js';
import type { Channel } from '../contract/channel.js';
import type { Connection } from './connection.js';

/** The request that a call will answer. A call that asks a 2026-07-28 client has a new one for each round. */
export interface Round {
  readonly id: RequestId;
  readonly connection: Connection;
  readonly channel: Channel;
  readonly meta: JsonObject;
  /** Set where requests are logged. */
  readonly startedAt?: number;
}

/** A handler that waits for answers. */
export interface Waiter {
  readonly call: Requested & {
    readonly auth: Channel['auth'];
    readonly connection: Connection;
    abort(reason: Error): void;
  };
  resume(round: Round, answers: JsonObject): void;
}

type Requested = { readonly method: string; readonly text: string };

/** What a retry must repeat. Keys are sorted, as a client may write them in another order. */
function fingerprint(method: string, { name, uri, arguments: args }: JsonObject = {}): string {
  return sortedJson([method, name ?? null, uri ?? null, args ?? {}]);
}

/** That of a call's request as it came. It is worked out when needed, since it is as long as the request. */
export function fingerprintOf({ method, text }: Requested): string {
  return fingerprint(method, (parse(text) as Request).params);
}

const checksums = new WeakMap<Requested, string>();

/** A short wrong retry can be sent again and again, so it must not cost the reading of a long request each time. */
function isRetryOf(call: Requested, retry: string): boolean {
  if (checksums.has(call) && checksums.get(call) !== checksum(retry)) return false;
  const original = fingerprintOf(call);
  if (original !== retry) checksums.set(call, checksum(original));
  return original === retry;
}

/** The handlers that wait for an answer, and the `requestState` by which a retry finds its own. */
export class Waiting {
  readonly #all = new Map<Waiter, Owner>();
  readonly #byState = new Map<string, Waiter>();
  readonly #shares: Shares;
  #closed: Error | undefined;

  constructor(most: number) {
    this.#shares = new Shares(most, `calls that wait for an answer (limits.waitingCalls, ${most})`);
  }

  admit(waiter: Waiter, owner: Owner): void {
    if (this.#closed) throw this.#closed;
    if (this.#all.has(waiter)) return;
    const refusal = this.#shares.refusal(owner, 1);
    if (refusal) throw new ToolError(`${refusal} Try again when some are answered.`);
    this.#shares.add(owner, 1);
    this.#all.set(waiter, owner);
  }

  release(waiter: Waiter, state: string | undefined): void {
    if (this.#all.has(waiter)) this.#shares.add(this.#all.get(waiter), -1);
    this.#all.delete(waiter);
    if (state !== undefined) this.#byState.delete(state);
  }

  /** Has a retry with this state resume the handler, once. */
  suspend(waiter: Waiter, state: string): void {
    this.#byState.set(state, waiter);
  }

  /** Hands a retry to its handler. A retry that does not match leaves the state usable by the one that does. */
  resume(method: string, params: JsonObject, round: Round): void {
    const state = params.requestState as string;
    const waiter = this.#byState.get(state);
    if (!waiter || waiter.call.auth?.subject !== round.channel.auth?.subject) throw unknownState();
    if (!isRetryOf(waiter.call, fingerprint(method, params))) {
      throw invalidParams(
        'The requestState belongs to another request. Repeat the same arguments, or call again without it.',
      );
    }
    this.#byState.delete(state);
    waiter.resume(round, isObject(params.inputResponses) ? params.inputResponses : {});
  }

  /** Aborts them all, or those that began on one connection. */
  abortAll(reason: Error, connection?: Connection): void {
    for (const { call } of this.#all.keys()) if (!connection || call.connection === connection) call.abort(reason);
  }

  /** Fails the questions that are open, and all that are asked from now on. */
  close(reason: Error): void {
    this.#closed = reason;
    this.abortAll(reason);
  }
}
