import type { Caller } from '../../auth/caller.js';
import type { Pieces } from '../../base/bytes.js';
import { invalidRequest, type ProtocolError } from '../../protocol/errors.js';
import { encodeError, type RequestId } from '../../protocol/jsonrpc.js';
import { NEWEST_WITH_HANDSHAKE } from '../../protocol/revisions.js';

export type Headers = Record<string, string>;

/** The body of a response that is still being written. */
export interface Sink {
  write(text: string): void;
  end(): void;
  /** Drops the connection, with whatever it has not sent. */
  destroy(): void;
  /** The bytes that the client has not taken yet. */
  readonly backlog: number;
}

/** One HTTP request and its response, as little of them as the endpoint needs. Each adapter supplies it. */
export interface Exchange {
  readonly method: string;
  /** The path, with any query. */
  readonly target: string;
  /** The path that a framework has mounted the handler at, if it tells. */
  readonly mountPath?: string | undefined;
  /** Absent where the runtime does not tell. */
  readonly remoteAddress: string | undefined;
  /** Headers for whatever response is sent. */
  extraHeaders: Headers | undefined;
  /** Set once `auth` has verified them. */
  caller?: Caller;
  /** `name` is in lower case. */
  header(name: string): string | undefined;
  /** The whole URL and every header. It is called only if someone asks for `ctx.request`. */
  describe(): { url: string; headers: Iterable<[string, string]> };
  /** Gives the body as text, or `undefined` as soon as it is past `limit` bytes, or `hold` refuses a part that has to wait. */
  read(limit: number, done: (text: string | undefined) => void, hold: (bytes: number) => boolean): void;
  /** A body is JSON, unless `extraHeaders` says otherwise. `pieces` is the same body, if that is quicker to send. */
  respond(status: number, body?: string, pieces?: Pieces): void;
  stream(headers: Headers): Sink;
  /** Hands the whole exchange to a web-standard handler. */
  delegate(handler: (request: Request) => Promise<Response>): void;
  /** Calls back if the client goes away before the response has ended. */
  onAbort(listener: () => void): void;
  /** Calls back once the response has left or the client has gone, where the runtime tells. */
  onClose?(listener: () => void): void;
}

export function addHeaders(exchange: Exchange, headers: Headers): void {
  exchange.extraHeaders = { ...exchange.extraHeaders, ...headers };
}

/** Answers with an HTTP error whose body is a JSON-RPC error. */
export function reject(exchange: Exchange, status: number, reason: string | ProtocolError, id?: RequestId): void {
  exchange.respond(
    status,
    encodeError(id, typeof reason === 'string' ? invalidRequest(reason) : reason, NEWEST_WITH_HANDSHAKE),
  );
}

/** Why a request is turned away before anything has run, and when it may be sent again. */
export interface Refusal {
  readonly status: number;
  readonly error: ProtocolError;
  readonly seconds: number;
}

/** Answers with an error, to a request that may work if it is sent again after `seconds`. */
export function rejectForNow(
  exchange: Exchange,
  reason: ProtocolError,
  id?: RequestId,
  status = 503,
  seconds = 2,
): void {
  addHeaders(exchange, { 'retry-after': String(seconds) });
  reject(exchange, status, reason, id);
}
