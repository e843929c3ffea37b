import type { Caller } from '../../../auth/caller.js';
import type { Pieces } from '../../../base/bytes.js';
import { CODES } from '../../../protocol/errors.js';
import type { RequestId } from '../../../protocol/jsonrpc.js';
import { LIMITS } from '../../../protocol/limits.js';
import type { Channel } from '../../../server/contract/channel.js';
import type { HttpRequest } from '../../../server/contract/context.js';
import type { Connection } from '../../../server/runtime/connection.js';
import { addHeaders, type Exchange } from '../exchange.js';
import { type Access, requestOf } from '../guards/access.js';
import type { Accepts } from '../guards/headers.js';
import type { Unread } from '../guards/unread.js';
import { mintSessionId } from '../sessions/session-id.js';
import type { Session } from '../sessions/sessions.js';
import type { EventStream } from '../streams/event-stream.js';
import type { Streams } from '../streams/streams.js';

/** The errors that have an HTTP status of their own. Any other travels under 200. */
const STATUS: Record<number, number> = {
  [CODES.parse]: 400,
  [CODES.invalidRequest]: 400,
  [CODES.unsupportedVersion]: 400,
};

const STATELESS_STATUS: Record<number, number> = {
  ...STATUS,
  [CODES.methodNotFound]: 404,
  [CODES.missingCapability]: 400,
};

/** The response to one POST: plain JSON if the reply is quick and alone, and otherwise a stream. */
export class PostChannel implements Channel {
  readonly streams: boolean;
  readonly auth: Caller | undefined;
  #stream: EventStream | undefined;
  #slow: ReturnType<typeof setTimeout> | undefined;
  #done = false;
  #needed: readonly string[] | undefined;
  #retryAfter: number | undefined;
  #cancel: (() => void) | undefined;

  constructor(
    readonly exchange: Exchange,
    readonly accepts: Accepts,
    readonly endpoint: { streams: Streams; access: Access | undefined; unread: Unread },
    readonly connection: Connection,
    readonly session: Session | undefined,
    readonly stateless: boolean,
    readonly requestId: RequestId | undefined,
  ) {
    this.streams = accepts.stream;
    this.auth = exchange.caller;
  }

  get address(): string | undefined {
    return this.exchange.remoteAddress;
  }

  request(): HttpRequest {
    return requestOf(this.exchange, this.endpoint.access);
  }

  throttle(seconds: number): void {
    this.#retryAfter = seconds;
  }

  challenge(scopes: readonly string[]): void {
    this.#needed = scopes;
  }

  send(json: string, expendable?: boolean): void {
    if (this.streams && !this.#done) this.#open().send(json, expendable);
  }

  reply(json?: string, code?: number, pieces?: Pieces): void {
    this.#done = true;
    // A stream is kept for resumption, and must not keep the call with it.
    this.#cancel = undefined;
    if (this.#stream) this.#stream.onLost = undefined;
    clearTimeout(this.#slow);
    if (json !== undefined) this.endpoint.unread.add(this.exchange, json);
    let status = code === undefined ? 200 : ((this.stateless ? STATELESS_STATUS : STATUS)[code] ?? 200);
    if (this.#needed && code !== undefined) {
      status = 403;
      this.endpoint.access?.challenge(this.exchange, this.#needed);
    }
    if (this.#retryAfter) {
      status = 429;
      addHeaders(this.exchange, { 'retry-after': String(this.#retryAfter) });
    }
    if (!this.#stream && json !== undefined && (this.accepts.json || status !== 200)) {
      if (code === undefined) this.#offerSession();
      this.exchange.respond(status, json, pieces);
    } else if (!this.#stream && json === undefined && (this.#slow === undefined || !this.streams)) {
      this.exchange.respond(202);
    } else {
      const stream = this.#open();
      // A cancelled call has no reply, so its client must find nothing to resume.
      if (json === undefined) stream.discard();
      else {
        stream.send(json);
        stream.end();
      }
    }
  }

  wait(cancel: () => void): void {
    this.#cancel = cancel;
    // A broken connection is no cancellation while the client can resume the stream.
    this.exchange.onAbort(() => this.#stream?.hasLeftTrail || cancel());
    if (this.streams && !this.#stream) this.#slow = setTimeout(() => this.#open(), LIMITS.streamAfterMs);
  }

  #open(): EventStream {
    if (!this.#stream) {
      this.#offerSession();
      this.#stream = this.endpoint.streams.open(this.exchange, this.session, 'p', this.requestId);
      if (!this.#done) this.#stream.onLost = () => this.#cancel?.();
      this.#stream.attach(this.exchange);
    }
    return this.#stream;
  }

  /** A handshake outside any session starts one. */
  #offerSession(): void {
    if (this.session || !this.connection.handshakeRevision) return;
    addHeaders(this.exchange, { 'mcp-session-id': mintSessionId(this.connection.peer, this.auth?.subject) });
  }
}
