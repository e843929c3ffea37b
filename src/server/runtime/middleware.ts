import type { Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { isError, toJson } from '../../protocol/sendable.js';
import type { Entry } from '../catalogue/entries.js';
import type { Context } from '../context/context.js';
import { reconsider } from './arguments.js';
import type { Call } from './call.js';
import { Encoded } from './replies.js';

/**
 * Wraps every request. `next()` gives the wire result, or rejects with what the handler threw. Return that
 * result, another one, or nothing to leave it as it is.
 */
export type Middleware<Vars = Record<string, unknown>> = (
  ctx: Context<Vars>,
  next: () => Promise<JsonObject>,
) => unknown;

type Work = () => Eventually<object>;

/** Runs `work` inside a server's middleware. With none, it stays synchronous. */
export function through(
  middleware: readonly Middleware[],
  call: Call,
  work: Work,
  context = call.context,
  at = 0,
): Eventually<object> {
  const first = middleware[at];
  return first ? wrap(first, call, context, () => through(middleware, call, work, context, at + 1)) : work();
}

async function wrap(middleware: Middleware, call: Call, context: Context, work: Work): Promise<object> {
  const started: Promise<JsonObject>[] = [];
  let running = 0;
  const run = async (): Promise<JsonObject> => {
    running++;
    try {
      if (call.aborted) throw call.signal.reason;
      // So that the next middleware, too, judges what the handler will get.
      if (call.judgement?.isValid === false) await reconsider(call);
      const result = await work();
      return result instanceof Encoded ? JSON.parse(result.json) : (result as JsonObject);
    } finally {
      running--;
    }
  };
  const next = (): Promise<JsonObject> => {
    const inner = run();
    // A middleware that does not wait for it must not bring the process down.
    inner.catch(ignore);
    started.push(inner);
    return inner;
  };
  try {
    let returned = await middleware(context, next);
    if (returned === undefined) {
      if (started.length === 0)
        throw new Error('A middleware ended without calling next(), returning a result or throwing.');
      returned = await started.at(-1);
    }
    if (isError(returned)) throw returned;
    return (call.route.adopt ?? adoptObject)(returned, call, started.length > 0);
  } finally {
    if (running > 0) call.connection.service.handlers.linger(call, Promise.allSettled(started));
  }
}

function ignore(): void {}

function adoptObject(value: unknown, call: Call): object {
  if (isObject(value)) return toJson(value, 'result', call.withhold) as object;
  throw new ProtocolError(CODES.internal, `A middleware answered ${call.method} with something that is not a result.`);
}

/** Runs `work` for an entry: checks its scopes, then passes the middleware of each server it was mounted from. */
export function throughLayers(entry: Entry, call: Call, work: Work, at = 0): Eventually<object> {
  if (at === 0) call.demandScopes(entry.scopes);
  const layer = entry.layers[at];
  if (!layer) return work();
  if (layer.middleware.length === 0) return throughLayers(entry, call, work, at + 1);
  // A guard written for "delete" must still fire when its server is mounted as "orders_delete".
  return through(layer.middleware, call, () => throughLayers(entry, call, work, at + 1), call.contextAs(layer.name));
}
