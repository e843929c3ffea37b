import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Revision } from '../../protocol/revisions.js';
import type { ServedCall } from './call.js';
import type { RunningService } from './service.js';

/** How one JSON-RPC method is served. */
export interface Procedure {
  run(call: ServedCall): Eventually<object>;
  /** Set if only the revisions with, or only those without, a handshake define it. */
  readonly stateless?: boolean;
  /** Its handlers may ask the client. */
  readonly asks?: boolean;
  /** A failure is a result with `isError`, for the model to read. */
  readonly failsAsResult?: boolean;
  /** Its handler takes the parameters themselves, and not their `arguments`. */
  readonly takesParams?: boolean;
  /** The parameter that `Mcp-Name` repeats. */
  readonly nameHeader?: string;
  /** The parameters that the request stands for, if they are not its own. */
  redirect?(params: JsonObject, service: RunningService): JsonObject | undefined;
  /** Whether a retry starts a new call, and does not go to a handler that waits for it. */
  readsState?(params: JsonObject, service: RunningService): boolean | undefined;
  /** Gives `ctx.name`. */
  subject?(call: ServedCall): unknown;
  follows?(call: ServedCall): boolean | undefined;
  /** What has to be done before the first middleware, so that it sees what the handler will. */
  prepare?(call: ServedCall): Eventually<void>;
  /** Makes a result of what a middleware returned. `calledNext` tells whether that may be a changed result. */
  adopt?(value: unknown, call: ServedCall, calledNext: boolean): Eventually<object>;
  /** Removes from a result what the revision does not define. */
  downgrade?(result: never, revision: Revision): object;
}

/** What `entry` made of a call's arguments. If they are valid, `params` has what the handler gets. */
export type Judgement =
  | { readonly entry: object; readonly isValid: true }
  | {
      readonly entry: object;
      readonly isValid: false;
      readonly error: unknown;
      readonly reconsider?: () => Eventually<void>;
    };
