import { AsyncLocalStorage } from 'node:async_hooks';
import { type Client, ProtocolError as RemoteError, type StandardSchemaV1 } from '@modelcontextprotocol/client';
import { APPS_CAPABILITY } from '../../client/lists.js';
import { connectTarget, disconnect, NO_TIMEOUT, rootCause, type Target } from '../../client/target.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { isObject, type JsonObject } from '../../protocol/json.js';
import { LOG_LEVELS, META } from '../../protocol/peer.js';
import { can, relayQuestion } from '../../server/asking.js';
import type { Call } from '../../server/call.js';
import { Turns } from './turns.js';

/** Not roots: an older server takes one client's roots for everyone's, and may open those folders. */
const CAPABILITIES = { ...APPS_CAPABILITY, elicitation: { form: {}, url: {} }, sampling: {} };
const MOST_ROUNDS = 1000;

export const AS_IT_IS: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': { version: 1, vendor: 'tsugite', validate: (value) => ({ value: value as JsonObject }) },
};

/** Over HTTP, what the server says during a request comes on that request's own stream. */
const during = new AsyncLocalStorage<Call | undefined>();

export interface Hooks {
  /** Runs for each new connection, before it is used. */
  connected(client: Client): Promise<void>;
  lost(): void;
}

/** The connection to another server. After a failure the next request makes a new one; no request is sent twice. */
export class Upstream {
  #client: Promise<Client> | undefined;
  #closed = false;
  readonly #turns = new Turns();
  /** The calls of the local user. A log message that names no call is shown to nobody else. */
  readonly #local = new Set<Call>();

  constructor(
    readonly target: Target,
    readonly hooks: Hooks,
  ) {}

  client(): Promise<Client> {
    if (this.#closed) return Promise.reject(new ToolError('The other server has been closed.'));
    if (!this.#client) {
      const connecting = during.run(undefined, () => this.#connect(() => this.#drop(connecting)));
      this.#client = connecting;
      connecting.catch(() => this.#drop(connecting));
    }
    return this.#client;
  }

  /** Forgets a connection, if it is still the current one. */
  #drop(connecting: Promise<Client>): void {
    if (this.#client !== connecting) return;
    this.#client = undefined;
    connecting.then((client) => client.close()).catch(() => {});
    if (!this.#closed) this.hooks.lost();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#client?.then(disconnect).catch(() => {});
  }

  /** Passes a caller's request on, with its progress, questions and cancellation. */
  async request(
    call: Call,
    method: string,
    params: JsonObject,
    headers?: Record<string, string>,
    again = true,
  ): Promise<JsonObject> {
    const connecting = this.client();
    const client = await connecting.catch((error: unknown) => {
      console.error('tsugite:', error);
      throw new ToolError('The other server cannot be reached. Nothing was sent.');
    });
    const modern = client.getProtocolEra() === 'modern';
    const flight = modern ? undefined : await this.#turns.enter(call, `${method} ${params.name ?? ''}`);
    const local = call.connection.service.local ? this.#local.add(call) : undefined;
    try {
      const result = await (modern
        ? this.#rounds(client, call, method, params, headers)
        : send(client, call, method, params, this.target));
      flight?.land(true);
      const { resultType: _, _meta, ...rest } = result;
      const { [META.server]: __, ...meta } = isObject(_meta) ? _meta : {};
      return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
    } catch (error) {
      flight?.land(!call.aborted);
      if (call.aborted || error instanceof ToolError || error instanceof ProtocolError) throw error;
      if (error instanceof RemoteError) {
        const isForCaller = error.code !== CODES.missingCapability || call.peer.revision.stateless;
        throw isForCaller ? new ProtocolError(error.code, error.message, error.data) : new ToolError(error.message);
      }
      // A server that has forgotten the session says so before it does anything.
      const status = (error as { status?: number; data?: { status?: number } }).data?.status;
      const forgotten = !modern && (status === 404 || status === 400);
      if (forgotten) this.#drop(connecting);
      if (forgotten && again && status === 404) return this.request(call, method, params, headers, false);
      throw new ToolError(
        `The other server did not answer (${rootCause(error)}). The request may or may not have run, and was not repeated.`,
      );
    } finally {
      local?.delete(call);
    }
  }

  async #rounds(
    client: Client,
    call: Call,
    method: string,
    params: JsonObject,
    headers?: Record<string, string>,
  ): Promise<JsonObject> {
    const { elicitation, sampling, roots } = call.peer.capabilities;
    const capabilities = {
      ...APPS_CAPABILITY,
      elicitation: can(call, 'ask') || can(call, 'visit') ? elicitation : undefined,
      sampling: can(call, 'sample') ? sampling : undefined,
      roots: can(call, 'roots') ? roots : undefined,
    };
    const _meta = { [META.capabilities]: capabilities, [META.logLevel]: call.logLevel };
    let retry = {};
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await send(client, call, method, { ...params, ...retry, _meta }, this.target, headers);
      if (result.resultType !== 'input_required') return result;
      const asked = Object.entries(
        (result.inputRequests ?? {}) as Record<string, { method: string; params?: JsonObject }>,
      );
      const answers = asked.map(async ([key, question]) => [
        key,
        await relayQuestion(call, question.method, question.params ?? {}),
      ]);
      retry = { inputResponses: Object.fromEntries(await Promise.all(answers)), requestState: result.requestState };
    }
    throw new ToolError('The other server asks without end.');
  }

  async #connect(onClose: () => void): Promise<Client> {
    const client = await connectTarget(this.target, {
      capabilities: CAPABILITIES,
      prepare: (connecting) => {
        connecting.fallbackRequestHandler = async ({ method, params }) => {
          const call = during.getStore() ?? (await this.#turns.askerOf());
          if (!call)
            throw new Error('It is not clear which caller this question is for, so nobody was asked. Call again.');
          return relayQuestion(call, method, params ?? {});
        };
        connecting.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
          const call = during.getStore() ?? this.#local.values().next().value;
          if (call && LOG_LEVELS.includes(level)) call.context.log(level, data);
        });
      },
    });
    client.onclose = onClose;
    await this.hooks.connected(client).catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
    return client;
  }
}

function send(
  client: Client,
  call: Call,
  method: string,
  params: JsonObject,
  target: Target,
  headers?: Record<string, string>,
): Promise<JsonObject> {
  const { signal, progress, meta } = call.context;
  const _meta = { traceparent: meta.traceparent, tracestate: meta.tracestate, ...(params._meta as object) };
  const request = (): Promise<JsonObject> =>
    client.request({ method, params: { ...params, _meta } }, AS_IT_IS, {
      signal,
      headers,
      timeout: NO_TIMEOUT,
      allowInputRequired: true,
      onprogress:
        meta.progressToken === undefined
          ? undefined
          : (report) => progress(report.progress, report.total, report.message),
    });
  return 'url' in target ? during.run(call, request) : request();
}
