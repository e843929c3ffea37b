import { LIMITS } from '../../../protocol/limits.js';
import type { Exchange, Sink } from '../exchange.js';
import type { Streams } from './streams.js';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** How soon a client should come back for a stream that was cut. */
const RETRY_MS = 1000;

/** Who may resume a stream, and the name that its event ids carry. */
export interface Resumption {
  readonly session: string;
  /** Who is calling, as a rate limit names them. */
  readonly caller: string;
  readonly name: string;
  readonly primed: boolean;
}

/** A stream of server-sent events. A resumable one outlives its connection, and keeps its last events. */
export class EventStream {
  #sink: Sink | undefined;
  /** The events that are kept. The last has the number `#count`. */
  #kept: string[] = [];
  #count = 0;
  #ended = false;
  #discarded = false;
  keptLength = 0;
  /** Is told when a stream that has not ended can no longer be resumed. */
  onLost: (() => void) | undefined;

  constructor(
    readonly streams: Streams,
    readonly resumption: Resumption | undefined,
  ) {}

  get isAttached(): boolean {
    return this.#sink !== undefined;
  }

  get isResumable(): boolean {
    return this.resumption !== undefined && !this.#discarded;
  }

  /** Whether its client has been sent an id to resume it by. */
  get hasLeftTrail(): boolean {
    return this.isResumable && (this.#count > 0 || this.resumption?.primed === true);
  }

  /** Whether every event after this one is still kept. */
  canResume(after: number): boolean {
    return after <= this.#count && after >= this.#count - this.#kept.length;
  }

  /** Starts a response, with the events that came after `after`. It takes over from any earlier response. */
  attach(exchange: Exchange, after = this.#count): void {
    this.#sink?.end();
    const sink = exchange.stream(HEADERS);
    this.#sink = sink;
    this.streams.attached(this);
    exchange.onAbort(() => {
      if (this.#sink === sink) this.#detach();
    });
    const opening = this.resumption?.primed
      ? `id: ${this.resumption.name}.${after}\nretry: ${RETRY_MS}\ndata: \n\n`
      : ':\n\n';
    sink.write(opening + this.#kept.slice(Math.max(0, this.#kept.length - (this.#count - after))).join(''));
    if (this.#ended) this.end();
  }

  send(json: string, expendable?: boolean): void {
    if (this.#ended) return;
    const behind = (this.#sink?.backlog ?? 0) > LIMITS.backlogBytes;
    if (behind && expendable) return;
    let event = `data: ${json}\n\n`;
    if (this.resumption) event = `id: ${this.resumption.name}.${++this.#count}\n${event}`;
    if (this.isResumable) this.#keep(event);
    // Twice the limit leaves room for a reply behind a flood of log messages.
    if ((this.#sink?.backlog ?? 0) > 2 * LIMITS.backlogBytes) this.#sink?.destroy();
    else this.#sink?.write(event);
  }

  /** Keeps proxies from dropping a quiet connection. */
  comment(): void {
    if (this.#sink?.backlog === 0) this.#sink.write(':\n\n');
  }

  end(): void {
    this.#ended = true;
    this.#sink?.end();
    this.#detach();
  }

  /** Ends it for good. */
  discard(): void {
    this.#discarded = true;
    this.end();
    this.forget();
    this.streams.remove(this);
    this.onLost?.();
  }

  /** Lets go of the kept events. */
  forget(): void {
    this.streams.account(-this.keptLength);
    this.#kept = [];
    this.keptLength = 0;
  }

  #keep(event: string): void {
    const dropped = this.#kept.push(event) > LIMITS.resumeEvents ? this.#kept.shift() : undefined;
    const growth = event.length - (dropped?.length ?? 0);
    this.keptLength += growth;
    this.streams.account(growth);
  }

  #detach(): void {
    this.#sink = undefined;
    this.streams.detached(this);
  }
}
