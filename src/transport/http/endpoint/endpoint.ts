import { type Caller, nameOf } from '../../../auth/caller.js';
import { pageRoutes } from '../../../extensions/app-option/pages.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import { findRevision } from '../../../protocol/revisions.js';
import { type AnyServer, coreOf } from '../../../server/catalogue/core.js';
import type { RouteEntry } from '../../../server/catalogue/extensions.js';
import { RunningService } from '../../../server/runtime/service.js';
import { instanceOf } from '../../../store/store.js';
import { stopOnCrash } from '../../process.js';
import { type Recorder, recorderFor } from '../../wirelog/recorder.js';
import { Cluster } from '../cluster/cluster.js';
import { Forwarding } from '../cluster/forwarding.js';
import { addHeaders, type Exchange, type Refusal, reject } from '../exchange.js';
import { Access, METADATA_PATH } from '../guards/access.js';
import { Gate } from '../guards/gate.js';
import { isJsonType, readAccept } from '../guards/headers.js';
import { RateLimiter } from '../guards/rate-limit.js';
import { Unread } from '../guards/unread.js';
import { Uploads } from '../guards/uploads.js';
import { Sessions } from '../sessions/sessions.js';
import { Streams } from '../streams/streams.js';
import { checkEndpointOptions, type EndpointOptions, HEALTH_PATH } from './options.js';
import { deliver, receive } from './post.js';
import { record } from './recorded.js';
import { findRoute, serveRoute } from './routes.js';
import { serveSession } from './session-requests.js';

const METHODS = 'POST, GET, DELETE, OPTIONS';

/** The Streamable HTTP transport of every revision, apart from any runtime's request and response types. */
export class Endpoint {
  readonly service: RunningService;
  readonly sessions: Sessions;
  readonly streams: Streams;
  readonly unread: Unread;
  readonly access: Access | undefined;
  readonly cluster: Cluster | undefined;
  readonly forwarding: Forwarding | undefined;
  #closing: Promise<void> | undefined;
  readonly #limiter: RateLimiter | undefined;
  readonly #uploads: Uploads;
  readonly #forgetCrash: () => void;
  readonly #gate: Gate;
  readonly #pageRoutes: [string, RouteEntry][];
  readonly #path: string | undefined;
  readonly #health: string | false;
  readonly #recorder: Recorder | undefined;

  constructor(
    server: AnyServer,
    options: EndpointOptions,
    where: string,
    /** What stops it after a crash, if that takes more than `close`. */
    stop = (): Promise<void> => this.close(),
  ) {
    const core = coreOf(server, where);
    checkEndpointOptions(options, core, where);
    const { auth, store, secret, rateLimit, jsonLogs, health = HEALTH_PATH } = options;
    this.#gate = new Gate(options);
    this.#pageRoutes = pageRoutes(options, typeof auth === 'object', where).map(([path, route]) => [
      path,
      { route, scopes: undefined, layers: [] },
    ]);
    this.#recorder = recorderFor(options.log, core.limits.logBytes);
    this.#path = options.path?.replace(/\/$/, '');
    this.#health = health;
    this.service = new RunningService(core, false, { store, secret, jsonLogs });
    const { shared } = this.service;
    this.streams = new Streams(core.limits.resumeMs);
    this.unread = new Unread(core.limits.heldBytes / 2);
    this.#uploads = new Uploads(core.limits);
    this.sessions = new Sessions(this.service);
    this.access = typeof auth === 'object' ? new Access(auth, this.service) : undefined;
    this.#limiter = rateLimit && new RateLimiter(rateLimit, shared, (caller) => this.streams.giveUp(caller));
    if (rateLimit?.concurrent) this.service.handlers.concurrency = this.#limiter;
    this.cluster = shared && new Cluster(shared, this.sessions, core.catalogue.changes);
    this.forwarding =
      shared &&
      new Forwarding(shared, this.access, (exchange, body) =>
        exchange.method === 'GET' ? serveSession(exchange, this) : deliver(exchange, body, this),
      );
    this.#forgetCrash = stopOnCrash({ report: this.service.report, stop });
  }

  handle(exchange: Exchange): void {
    const { method, target } = exchange;
    // Before the gate, since a load balancer asks by any name. It says nothing about the server.
    if (target === this.#health && (method === 'GET' || method === 'HEAD')) this.#tellHealth(exchange);
    else if (!this.#gate.admits(exchange)) return;
    else if (method === 'OPTIONS') preflight(exchange);
    else if (target.startsWith(METADATA_PATH) && this.access?.servesMetadata(exchange)) return;
    else if (target !== this.#path && this.#servesRoute(exchange)) return;
    else if (target !== this.#path && !this.#serves(exchange))
      reject(
        exchange,
        404,
        `There is nothing here.${this.#path === undefined ? '' : ` The MCP endpoint is ${this.#path || '/'}.`}`,
      );
    else if (this.access) this.access.authenticate(exchange, () => this.#serveMcp(exchange));
    else this.#serveMcp(exchange);
  }

  /** Counts a caller's requests, unless they are refused. */
  admit(auth: Caller | undefined, exchange: Exchange, requests: number): Refusal | undefined {
    if (this.#closing) return refusal(503, 'This server is shutting down', 1);
    if (this.unread.isFull(auth, exchange)) return refusal(429, 'You have not read your earlier replies', 1);
    const seconds = this.#limiter?.charge(nameOf(auth, exchange.remoteAddress), requests);
    return seconds ? refusal(429, 'You have sent too many requests', seconds) : undefined;
  }

  /** Takes no new requests, lets running calls finish for a while, then ends every stream. */
  close(graceMs?: number): Promise<void> {
    this.#closing ??= this.service.close(graceMs, () => {
      this.#forgetCrash();
      this.sessions.close();
      this.streams.close();
      this.cluster?.close();
      this.#recorder?.close();
    });
    return this.#closing;
  }

  /** Routes are at the root, where a framework has mounted the handler, and beside the endpoint. */
  #servesRoute(exchange: Exchange): boolean {
    const { routes } = this.service.core.catalogue.extensions;
    if (routes.size + this.#pageRoutes.length === 0 || (this.#path !== undefined && this.#serves(exchange)))
      return false;
    const bases = ['', exchange.mountPath ?? '', this.#path?.replace(/\/[^/]*$/, '') ?? ''];
    const match = findRoute(exchange.target, bases, [...this.#pageRoutes, ...routes]);
    if (match) serveRoute(exchange, match, this);
    return match !== undefined;
  }

  #tellHealth(exchange: Exchange): void {
    const { shared } = this.service;
    // Plain calls work without the store, so its outage must not take every instance out of service.
    const store = shared && (shared.upSince === undefined ? 'down' : 'up');
    addHeaders(exchange, { 'cache-control': 'no-store' });
    const status = this.#closing ? 'closing' : this.service.extensions.starting ? 'starting' : 'ok';
    exchange.respond(status === 'ok' ? 200 : 503, JSON.stringify({ status, store }));
  }

  #serves({ target, mountPath = '' }: Exchange): boolean {
    // Clients probe /.well-known/ for sign-in details, and must be told where there are none.
    return this.#path === undefined
      ? !target.includes('/.well-known/')
      : [this.#path, mountPath + this.#path].includes(target.replace(/\/?(?:\?.*)?$/, ''));
  }

  #serveMcp(exchange: Exchange): void {
    const { method } = exchange;
    if (this.#recorder && method !== 'DELETE') record(exchange, this.#recorder);
    if (method === 'POST') this.#post(exchange);
    else if ((method === 'GET' || method === 'DELETE') && isInSession(exchange)) {
      const owner = method === 'GET' ? instanceOf(exchange.header('last-event-id')) : undefined;
      const here = (): void => serveSession(exchange, this);
      if (this.forwarding && owner && owner !== this.service.instance)
        void this.forwarding.forward(exchange, owner, '', undefined, here);
      else here();
    } else {
      addHeaders(exchange, { allow: METHODS });
      reject(
        exchange,
        405,
        'This is an MCP endpoint: POST a JSON-RPC message to it. GET and DELETE need an Mcp-Session-Id.',
      );
    }
  }

  #post(exchange: Exchange): void {
    const accepts = readAccept(exchange.header('accept'));
    if (!accepts.json && !accepts.stream) {
      reject(exchange, 406, 'The Accept header must allow application/json or text/event-stream.');
    } else if (!isJsonType(exchange.header('content-type'))) {
      // A browser sends this type to another origin only after a preflight, so no form can post here.
      reject(exchange, 415, 'The Content-Type must be application/json.');
    } else {
      this.#uploads.read(exchange, (text) => {
        try {
          receive(exchange, accepts, text, this);
        } catch (error) {
          // No request may end the process that serves every other caller.
          this.service.report('a request failed', { error });
          reject(exchange, 500, new ProtocolError(CODES.internal, 'The server failed. Its log has the error.'));
        }
      });
    }
  }
}

function refusal(status: number, why: string, seconds: number): Refusal {
  const error = new ProtocolError(CODES.internal, `${why}. Nothing was run. Try again in ${seconds} s.`);
  return { status, error, seconds };
}

function isInSession(exchange: Exchange): boolean {
  return (
    exchange.header('mcp-session-id') !== undefined && !findRevision(exchange.header('mcp-protocol-version'))?.stateless
  );
}

function preflight(exchange: Exchange): void {
  addHeaders(exchange, { allow: METHODS });
  if (exchange.extraHeaders?.['access-control-allow-origin']) {
    addHeaders(exchange, {
      'access-control-allow-methods': METHODS,
      // The names of Mcp-Param-* headers depend on the tools, so no fixed list would do.
      'access-control-allow-headers': exchange.header('access-control-request-headers') ?? 'content-type',
      'access-control-max-age': '600',
    });
  }
  exchange.respond(204);
}
