import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { passOn } from '../context/asking.js';
import { type Common, contextOf } from '../context/context.js';
import type { Call } from '../contract/call.js';
import type { Channel } from '../contract/channel.js';
import type { Context } from '../contract/context.js';
import { toolOf } from '../methods/invocation.js';
import { METHODS } from '../methods/methods.js';
import { ServedCall } from '../runtime/call.js';
import type { Connection } from '../runtime/connection.js';
import { through, throughLayers } from '../runtime/middleware.js';
import type { Procedure } from '../runtime/procedure.js';

/** A call with all that handlers and extensions can do with it. */
export class DispatchedCall extends ServedCall {
  readonly #common: Common = {};
  #context: Context | undefined;

  get context(): Context {
    this.#context ??= contextOf(this, this.#common);
    return this.#context;
  }

  contextAs(name: string | undefined): Context {
    return name === undefined || name === this.params.name ? this.context : contextOf(this, this.#common, name);
  }

  ask(method: string, params: JsonObject): Promise<JsonObject> {
    return passOn(this, method, params);
  }

  async guard(method: string, params: JsonObject, work: (call: Call) => Eventually<object>): Promise<JsonObject> {
    const procedure = METHODS.get(method);
    const tool = method === 'tools/call' ? toolOf(params, this) : undefined;
    if (!procedure || (!tool && method !== 'tools/list'))
      throw new TypeError(
        "call.guard() takes 'tools/list', or 'tools/call' with the name of one of the server's tools.",
      );
    const sender = { auth: this.auth, address: this.address, request: () => this.request };
    const inner = silentCall(method, procedure, params, this, sender);
    const abort = (): void => inner.abort(this.signal.reason);
    if (this.aborted) abort();
    this.signal.addEventListener('abort', abort);
    this.hold();
    inner.onEnd(() => {
      this.signal.removeEventListener('abort', abort);
      this.release();
    });
    try {
      const run = async (): Promise<object> => {
        const value = await work(inner);
        return procedure.adopt?.(value, inner, true) ?? (inner.toJson(value, 'result') as object);
      };
      const result = await through(inner, () => (tool ? throughLayers(tool, inner, run) : run()));
      await inner.writes?.settle();
      return result as JsonObject;
    } finally {
      inner.release();
    }
  }
}

export type Sender = Pick<Channel, 'auth' | 'address' | 'request'>;

/** A call that no JSON-RPC request made. Nothing that it sends goes anywhere. */
export function silentCall(
  method: string,
  procedure: Procedure,
  params: JsonObject,
  { connection, peer }: Pick<ServedCall, 'peer'> & { connection: Connection },
  sender: Sender,
): DispatchedCall {
  const channel = { ...sender, streams: false, send() {}, reply() {} };
  return new DispatchedCall(method, procedure, params, peer, '', { id: 0, connection, channel, meta: {} });
}
