import type { Implementation } from '@modelcontextprotocol/client';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Report } from '../../base/report.js';
import type { Owner } from '../../base/shares.js';
import type { Limits } from '../../protocol/limits.js';
import type { SharedStorage, Storage } from '../../store/store.js';
import type { Asker, Channel, InputRequests } from './channel.js';
import type { Context } from './context.js';
import type { Item, ItemKind } from './items.js';

/** A server while it is served on one transport. */
export interface Service {
  readonly info: Implementation;
  readonly limits: Limits;
  /** The caller is the user who started the process, as on stdio. */
  readonly local: boolean;
  /** Names this service among those that share a store. */
  readonly instance: string;
  /** The transport's `store`, or else this process's memory. Start your keys with your extension's id. */
  readonly storage: Storage;
  /** Whether `storage` is a `store`, which other processes may have too. */
  readonly hasStore: boolean;
  /** The same storage, if it also carries messages between instances. */
  readonly shared: SharedStorage | undefined;
  /** The transport's `secret`s. The first seals, and each opens. */
  readonly secrets: readonly string[];
  /** Tells the operator, on stderr. */
  readonly report: Report;
  /** A name that nobody can guess, and that tells other instances where its owner is. */
  mintId(): string;
  /** All that the server has of a kind, mounted and unlisted ones too. The array is the same until one changes. */
  items(kind: ItemKind): readonly Item[];
}

/** One run of a handler, as an extension sees it. Most need only `context` and `service`. */
export interface Call {
  readonly context: Context;
  readonly service: Service;
  /** Whose share of the store, and of other limits, it takes from. */
  readonly owner: Owner;
  /** What a tool's handler returned, before that became a result. */
  readonly returned: unknown;
  /** Whether a request is waiting for its result, and no question for an answer. */
  readonly isAwaited: boolean;
  /** The method, name and arguments as they came. It is the same for each retry of a request. */
  readonly fingerprint: string;
  /** Set it to take over `ctx.once` and the handler's questions. */
  asker: Asker | undefined;
  /** Set it to have a success logged as a failure. */
  carriesFailure: boolean;
  /** Whether this caller's lists show an item. */
  sees(item: Pick<Item, 'scopes' | 'listed'>): boolean;
  /** Throws unless the caller has them all. */
  demandScopes(scopes: readonly string[] | undefined): void;
  /** The error as this caller may see it. One that they may not is logged. */
  disclose(error: unknown): Error;
  /** The value as plain JSON data that this caller may see. It throws what JSON cannot carry, as a path from `label`. */
  toJson(value: unknown, label: string): unknown;
  /** Puts an elicitation, sampling or roots request to the client as it is, and gives the answer as it came. */
  ask(method: string, params: JsonObject): Promise<JsonObject>;
  /** Runs `work` in the place of a request's handler: behind the middleware, and a tool's scopes, for this caller. */
  guard(
    method: 'tools/call' | 'tools/list',
    params: JsonObject,
    work: (call: Call) => Eventually<object>,
  ): Promise<JsonObject>;
  /** Answers a 2026-07-28 request with questions. The client's retry brings `requestState` back. */
  requireInput(inputRequests: InputRequests, requestState: string): void;
  /**
   * Answers the request with `result` now, logged as `outcome`. The handler goes on, and all that it sends goes to
   * `channel`. It gives the function that answers the questions among that.
   */
  detach(result: object, outcome: string, channel: Channel): (id: string, answer: unknown) => void;
  /** Answers with an error, and aborts `ctx.signal`. */
  stop(reason: Error): void;
  /** Aborts `ctx.signal`, and sends no answer. */
  cancel(why: string): void;
  /** Runs `action` once the handler and its middleware have ended. */
  onEnd(action: () => void): void;
}
