import { CODES, ProtocolError } from '../../protocol/errors.js';
import { isObject } from '../../protocol/json.js';
import { idOf, parse, type Request, tooLarge } from '../../protocol/jsonrpc.js';
import { anonymousPeer, META, peerFromMeta, unsupportedRevision } from '../../protocol/peer.js';
import { findRevision, HTTP_DEFAULT } from '../../protocol/revisions.js';
import { Connection } from '../../server/connection.js';
import { type AnyServer, coreOf } from '../../server/core.js';
import { dispatch } from '../../server/dispatch.js';
import { checkOptions } from '../../server/options.js';
import { Service } from '../../server/service.js';
import { type LogOption, type Recorder, recorderFor } from '../../wirelog/recorder.js';
import { addHeaders, type Exchange, reject } from './exchange.js';
import { Gate, type GateOptions } from './gate.js';
import { type Accepts, checkMirroredHeaders, isJsonType, readAccept } from './headers.js';
import { PAGES_PATH, servePage } from './pages.js';
import { PostChannel } from './post-channel.js';
import { record } from './recorded.js';
import { type Session, Sessions } from './sessions.js';
import { Streams } from './streams.js';

export interface EndpointOptions extends GateOptions, LogOption {
  /** The only path that is served. `serveHttp` defaults to `/mcp`; the handlers serve what is routed to them. */
  path?: string;
  /** Also serves each app to browsers, at `/apps/<name>/`. */
  pages?: boolean;
}

export const ENDPOINT_OPTIONS = ['path', 'pages', 'hosts', 'origins', 'auth', 'log'];

const METHODS = 'POST, GET, DELETE, OPTIONS';

/** The Streamable HTTP transport of every revision, apart from any runtime's request and response types. */
export class Endpoint {
  readonly #service: Service;
  readonly #gate: Gate;
  readonly #sessions: Sessions;
  readonly #streams = new Streams();
  readonly #path: string | undefined;
  readonly #pages: boolean;
  readonly #recorder: Recorder | undefined;

  constructor(server: AnyServer, options: EndpointOptions, where: string) {
    const core = coreOf(server, where);
    checkOptions(options, ENDPOINT_OPTIONS, where);
    if (options.path !== undefined && !/^\/[^?#]*$/.test(options.path))
      throw new TypeError(`${where}: path must start with /.`);
    const scoped = [...core.catalogue].find((entry) => entry.scopes);
    if (scoped)
      throw new TypeError(
        `The ${scoped.kind} "${scoped.key}" has scopes, which cannot be checked over HTTP without auth.`,
      );
    this.#service = new Service(core, false);
    this.#pages = options.pages === true;
    this.#gate = new Gate(options);
    this.#recorder = recorderFor(options.log, core.limits.logBytes);
    this.#sessions = new Sessions(this.#service);
    this.#path = options.path?.replace(/\/$/, '');
  }

  handle(exchange: Exchange): void {
    if (!this.#gate.admits(exchange)) return;
    const { method, target } = exchange;
    if (this.#pages && target.startsWith(PAGES_PATH)) exchange.delegate((request) => servePage(request, this.#service));
    else if (target !== this.#path && !this.#serves(target)) {
      reject(
        exchange,
        404,
        `There is nothing here.${this.#path === undefined ? '' : ` The MCP endpoint is ${this.#path || '/'}.`}`,
      );
    } else if (method === 'POST') this.#post(exchange);
    else if (method === 'OPTIONS') preflight(exchange);
    else if ((method === 'GET' || method === 'DELETE') && isInSession(exchange)) this.#sessionRequest(exchange);
    else {
      addHeaders(exchange, { allow: METHODS });
      reject(
        exchange,
        405,
        'This is an MCP endpoint: POST a JSON-RPC message to it. GET and DELETE need an Mcp-Session-Id.',
      );
    }
  }

  /** Lets running calls finish for a while, then ends every stream. */
  async close(): Promise<void> {
    await this.#service.drain();
    this.#sessions.close();
    this.#streams.close();
    this.#recorder?.close();
  }

  #serves(target: string): boolean {
    // Clients probe /.well-known/ for sign-in details, and must be told that there are none.
    return this.#path === undefined
      ? !target.includes('/.well-known/')
      : target.replace(/\/?(?:\?.*)?$/, '') === this.#path;
  }

  #post(exchange: Exchange): void {
    if (this.#recorder) record(exchange, this.#recorder);
    const accepts = readAccept(exchange.header('accept'));
    if (!accepts.json && !accepts.stream) {
      reject(exchange, 406, 'The Accept header must allow application/json or text/event-stream.');
    } else if (!isJsonType(exchange.header('content-type'))) {
      // A browser sends this type to another origin only after a preflight, so no form can post here.
      reject(exchange, 415, 'The Content-Type must be application/json.');
    } else {
      const { messageBytes } = this.#service.core.limits;
      exchange.read(messageBytes, (text) => {
        try {
          if (text === undefined) reject(exchange, 413, tooLarge(messageBytes));
          else this.#receive(exchange, accepts, text);
        } catch (error) {
          // No request may end the process that serves every other caller.
          console.error('tsugite: a request failed:', error);
          reject(exchange, 500, new ProtocolError(CODES.internal, 'The server failed. Its log has the error.'));
        }
      });
    }
  }

  #receive(exchange: Exchange, accepts: Accepts, text: string): void {
    const message = parse(text);
    const request =
      isObject(message) && typeof message.method === 'string' && 'id' in message
        ? (message as unknown as Request)
        : undefined;
    const version = exchange.header('mcp-protocol-version');
    const revision = findRevision(version);
    const meta = request?.params?._meta;
    const claimed = isObject(meta) ? meta[META.version] : undefined;
    const stateless =
      revision?.stateless === true || (claimed !== undefined && findRevision(claimed)?.stateless !== false);
    const handshake = request?.method === 'initialize' && claimed === undefined;

    let refusal: ProtocolError | undefined;
    if (request && stateless && !handshake)
      refusal = checkMirroredHeaders(exchange, request, this.#service.core) ?? checkMeta(meta);
    else if (version !== undefined && !revision && !handshake) refusal = unsupportedRevision(version);
    if (refusal) {
      reject(exchange, 400, refusal, idOf(message));
      return;
    }

    const sessionId = stateless || handshake ? undefined : exchange.header('mcp-session-id');
    const session = sessionId === undefined ? undefined : this.#findSession(exchange, sessionId, message);
    if (sessionId !== undefined && !session) return;
    const connection = session?.connection ?? new Connection(this.#service, anonymousPeer(revision ?? HTTP_DEFAULT));
    if (handshake) connection.peer = anonymousPeer(HTTP_DEFAULT);
    if (!stateless && !session && request?.method === 'resources/subscribe') {
      reject(exchange, 400, 'resources/subscribe needs an Mcp-Session-Id. Send initialize first.', request.id);
      return;
    }
    dispatch(
      message,
      text,
      connection,
      new PostChannel(exchange, accepts, this.#streams, connection, session, stateless),
    );
  }

  #findSession(exchange: Exchange, id: string, message?: unknown): Session | undefined {
    const session = this.#sessions.find(id);
    if (!session)
      reject(exchange, 404, 'The session is unknown or has ended. Send initialize to start a new one.', idOf(message));
    return session;
  }

  #sessionRequest(exchange: Exchange): void {
    const version = exchange.header('mcp-protocol-version');
    if (version !== undefined && !findRevision(version)) {
      reject(exchange, 400, unsupportedRevision(version));
      return;
    }
    const session = this.#findSession(exchange, exchange.header('mcp-session-id') ?? '');
    if (!session) return;
    if (exchange.method === 'DELETE') {
      this.#sessions.delete(session);
      exchange.respond(200);
    } else if (readAccept(exchange.header('accept')).stream) this.#listen(exchange, session);
    else reject(exchange, 406, 'The Accept header must allow text/event-stream.');
  }

  /** A GET resumes the stream that `Last-Event-ID` names, or opens the session's own. */
  #listen(exchange: Exchange, session: Session): void {
    if (this.#recorder) record(exchange, this.#recorder);
    const lastEventId = exchange.header('last-event-id') ?? '';
    const [stream, after] = this.#streams.find(session, lastEventId);
    if (stream?.canResume(after)) {
      stream.attach(exchange, after);
    } else if (lastEventId.startsWith('p')) {
      reject(
        exchange,
        410,
        new ProtocolError(CODES.invalidRequest, 'That stream can no longer be resumed. Send the request again.'),
      );
    } else {
      session.listener?.discard();
      const listener = this.#streams.open(session, 'g');
      session.listener = listener;
      session.connection.push = (json) => listener.send(json);
      session.connection.followLists();
      listener.attach(exchange);
    }
  }
}

function isInSession(exchange: Exchange): boolean {
  return (
    exchange.header('mcp-session-id') !== undefined && !findRevision(exchange.header('mcp-protocol-version'))?.stateless
  );
}

/** Faulty `_meta` is a 400, where the same code from a handler is not. */
function checkMeta(meta: unknown): ProtocolError | undefined {
  try {
    if (isObject(meta)) peerFromMeta(meta);
    return undefined;
  } catch (error) {
    return error as ProtocolError;
  }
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
