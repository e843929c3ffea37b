import { AsyncLocalStorage } from 'node:async_hooks';
import { type Client, ProtocolError as RemoteError, type Transport } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../base/json.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { LOG_LEVELS, META } from '../../protocol/peer.js';
import type { EntryCall } from '../../server/catalogue/entries.js';
import { APPS_CAPABILITY } from '../../transport/client/lists.js';
import { connectTarget, disconnect, rootCause, type Target } from '../../transport/client/target.js';
import type { CallerName } from './callers.js';
import { Flights } from './flights.js';
import { type Relayed, send, sendInRounds, statusOf } from './send.js';

/** Not roots: an older server takes one client's roots for everyone's, and may open those folders. */
const CAPABILITIES = { ...APPS_CAPABILITY, elicitation: { form: {}, url: {} }, sampling: {} };

const CLOSED = 'The other server has been closed.';
const UNREACHABLE = 'The other server cannot be reached. Nothing was sent.';
const NO_SECOND_COPY =
  'Another copy of the other server could not be started for this caller. Nothing was sent. ' +
  'If it cannot run twice, as with a lock file or a port, give fromServer() the option shared: true, or proxy --shared.';

/** Over HTTP, what the server says during a request may come on that request's own stream. */
const during = new AsyncLocalStorage<EntryCall | undefined>();

export interface Hooks {
  /** Runs for each new connection, before it is used. */
  connected(link: Link, client: Client): Promise<void>;
  /** A connection has ended, or could not be made. */
  lost(link: Link): void;
}

/** How a link differs from the first one to its server. */
interface Copy {
  /** The revision that the first one found, which saves asking again. */
  readonly protocol: string | undefined;
  /** The end of the link whose place it takes. */
  readonly after?: Promise<void>;
}

interface Line {
  readonly client: Client;
  readonly flights: Flights;
}

/** One connection to another server. After a failure the next request makes a new one; no request is sent twice. */
export class Link {
  hasConnected = false;
  #line: Promise<Line> | undefined;
  /** Set during the handshake, which `close` does not wait for. */
  #starting: Transport | undefined;
  /** A program may hold a lock or a port, so the next starts only when the last has ended. */
  #ending: Promise<void> | undefined;
  #closed = false;
  /** Its only caller so far. A log message that names no call is shown only if there is one. */
  #owner: CallerName | 'nobody yet' = 'nobody yet';

  constructor(
    readonly target: Target,
    readonly hooks: Hooks,
    readonly copy?: Copy,
  ) {
    this.#ending = copy?.after;
  }

  /** Connects if need be. It rejects with the reason, which is not for callers to see. */
  open(): Promise<Line> {
    if (this.#closed) return Promise.reject(new ToolError(CLOSED));
    if (!this.#line) {
      const line = during.run(undefined, () => this.#connect(() => this.#drop(line)));
      this.#line = line;
      line.catch(() => this.#drop(line));
    }
    return this.#line;
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#line) this.#drop(this.#line);
    await Promise.all([this.#starting?.close(), this.#ending]);
  }

  /** The connected client, to learn what the server can do. */
  async client(caller: CallerName): Promise<Client> {
    return (await this.#admit(caller, this.open())).client;
  }

  /** Passes a caller's request on, with its progress, questions and cancellation. */
  async request(caller: CallerName, relayed: Relayed, again = true): Promise<JsonObject> {
    const { call } = relayed;
    const line = this.open();
    const { client, flights } = await this.#admit(caller, line);
    const modern = client.getProtocolEra() === 'modern';
    const start = (): Promise<JsonObject> =>
      modern ? sendInRounds(client, relayed) : flights.fly(call, (signal) => send(client, relayed, signal));
    try {
      const { resultType: _, _meta, ...rest } = await ('url' in this.target ? during.run(call, start) : start());
      const { [META.server]: __, ...meta } = isObject(_meta) ? _meta : {};
      return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
    } catch (error) {
      if (call.aborted || error instanceof ToolError || error instanceof ProtocolError) throw error;
      if (error instanceof RemoteError) {
        const isForCaller = error.code !== CODES.missingCapability || call.revision.stateless;
        throw isForCaller ? new ProtocolError(error.code, error.message, error.data) : new ToolError(error.message);
      }
      // A server that has forgotten the session says so before it does anything.
      const status = statusOf(error);
      const forgotten = !modern && (status === 404 || status === 400);
      if (forgotten) this.#drop(line);
      if (forgotten && again && status === 404) return this.request(caller, relayed, false);
      throw new ToolError(
        `The other server did not answer (${rootCause(error)}). The request may or may not have run, and was not repeated.`,
      );
    } finally {
      if (flights.isSpent && this.#line === line) {
        console.error('tsugite: a connection to the other server is made anew, as a cancelled call may still ask.');
        this.#drop(line);
      }
    }
  }

  #admit(caller: CallerName, line: Promise<Line>): Promise<Line> {
    this.#owner = this.#owner === 'nobody yet' || this.#owner === caller ? caller : undefined;
    return line.catch((error: unknown) => {
      if (this.#closed) throw new ToolError(CLOSED);
      console.error('tsugite:', error);
      throw new ToolError(this.copy && 'command' in this.target ? NO_SECOND_COPY : UNREACHABLE);
    });
  }

  /** Ends a connection, if it is still the current one. */
  #drop(line: Promise<Line>): void {
    if (this.#line !== line) return;
    this.#line = undefined;
    this.#ending = line.then(({ client }) => disconnect(client)).catch(() => {});
    this.hooks.lost(this);
  }

  async #connect(onClose: () => void): Promise<Line> {
    await this.#ending;
    const flights = new Flights();
    try {
      const client = await connectTarget(this.target, {
        protocol: this.copy?.protocol,
        capabilities: CAPABILITIES,
        prepare: (connecting, transport) => {
          if (this.#closed) throw new ToolError(CLOSED);
          this.#starting = transport;
          connecting.fallbackRequestHandler = ({ method, params }, { mcpReq }) =>
            flights.ask(method, params ?? {}, mcpReq.signal, during.getStore());
          connecting.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
            const call = during.getStore() ?? (this.#owner && flights.running);
            if (call && LOG_LEVELS.includes(level)) call.context.log(level, data);
          });
        },
      });
      client.onclose = onClose;
      await this.hooks.connected(this, client).catch(async (error: unknown) => {
        await disconnect(client);
        throw error;
      });
      this.hasConnected = true;
      return { client, flights };
    } finally {
      this.#starting = undefined;
    }
  }
}
