import { andThen, type Eventually, isLater } from '../../base/eventually.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { isError } from '../../protocol/sendable.js';
import type { AnyMiddleware } from '../catalogue/chain.js';
import type { Guards } from '../catalogue/entries.js';
import type { Context } from '../contract/context.js';
import { type Finished, finishedIn, handOn } from '../results/prepared.js';
import type { ServedCall } from './call.js';

type Work = () => Eventually<object>;

/** Runs `work` inside the middleware of the server that is served. With none, it stays synchronous. */
export function through(call: ServedCall, work: Work): Eventually<object> {
  const middleware = call.core.middleware.for(call.method);
  return middleware.length === 0 ? work() : new Passage(middleware, call, call.context, work).enter(0);
}

/** Runs `work` for an entry: checks its scopes, then passes the middleware of each server it was mounted from. */
export function throughLayers(entry: Guards, call: ServedCall, work: Work): Eventually<object> {
  call.demandScopes(entry.scopes);
  return andThen(call.service.extensions.late(entry), () => enterLayer(entry, call, work, 0));
}

function enterLayer(entry: Guards, call: ServedCall, work: Work, at: number): Eventually<object> {
  const layer = entry.layers[at];
  if (!layer) return work();
  const middleware = layer.middleware.for(call.method);
  const inner = (): Eventually<object> => enterLayer(entry, call, work, at + 1);
  // A guard written for "delete" must still fire when its server is mounted as "orders_delete".
  return middleware.length === 0 ? inner() : new Passage(middleware, call, call.contextAs(layer.name), inner).enter(0);
}

/** One call's way through one server's middleware, and back. */
class Passage {
  constructor(
    readonly middleware: readonly AnyMiddleware[],
    readonly call: ServedCall,
    readonly context: Context,
    readonly work: Work,
  ) {}

  /** Runs the middleware at a place, or after the last the work. The call lasts as long as any of them. */
  enter(at: number): Promise<object> {
    const { call } = this;
    const middleware = this.middleware[at];
    let inner: Promise<object> | undefined;
    const next = (): Promise<JsonObject> => {
      inner = this.enter(at + 1);
      return inner as Promise<JsonObject>;
    };
    const succeed = (result: object, finished?: Finished): object => {
      const passed = at === 0 ? result : handOn(result, call, finished);
      call.release();
      return passed;
    };
    const fail = (error: unknown): never => {
      // A middleware that does not wait for it must not bring the process down.
      outcome.catch(ignore);
      call.release();
      throw error;
    };
    const conclude = (returned: unknown): Eventually<object> => {
      if (returned === undefined && inner) return inner.then(conclude, fail);
      try {
        const finished = finishedIn(returned, call.revision);
        const result = middleware && !finished ? this.#adopt(returned, inner !== undefined) : (returned as object);
        return isLater(result) ? Promise.resolve(result).then(succeed).catch(fail) : succeed(result, finished);
      } catch (error) {
        return fail(error);
      }
    };
    call.hold();
    const outcome: Promise<object> = this.#start(middleware, next, at === 0).then(conclude, fail);
    return outcome;
  }

  #start(middleware: AnyMiddleware | undefined, next: () => Promise<JsonObject>, isFirst: boolean): Promise<unknown> {
    const { call, context, work } = this;
    try {
      if (call.aborted) throw call.signal.reason;
      // So that the next middleware, too, judges what the handler will get.
      const judging = !isFirst && call.judgement?.isValid === false ? call.judgement.reconsider?.() : undefined;
      return Promise.resolve(andThen(judging, () => (middleware ? middleware(context, next) : work())));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  #adopt(returned: unknown, calledNext: boolean): Eventually<object> {
    const { call } = this;
    if (returned === undefined)
      throw new Error('A middleware ended without calling next(), returning a result or throwing.');
    if (isError(returned)) throw returned;
    if (call.procedure.adopt) return call.procedure.adopt(returned, call, calledNext);
    if (isObject(returned)) return call.toJson(returned, 'result') as object;
    throw new ProtocolError(
      CODES.internal,
      `A middleware answered ${call.method} with something that is not a result.`,
    );
  }
}

function ignore(): void {}
