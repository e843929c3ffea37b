import { decode, encodeURL } from 'js-base64';
import { isId, parse, type RequestId } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { EventStream } from './event-stream.js';
import type { Session } from './sessions.js';

/** An endpoint's event streams. It keeps the open ones alive, and bounds what the others keep for resumption. */
export class Streams {
  readonly #attached = new Set<EventStream>();
  readonly #resumable = new Map<string, EventStream>();
  /** The streams that nothing holds any more, and when each goes. Oldest first. */
  readonly #expiring = new Map<EventStream, number>();
  #keptLength = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  /** A stream for one request (`p`), or a session's GET stream (`g`). Only a session's streams can be resumed. */
  open(session: Session | undefined, kind: 'p' | 'g', requestId?: RequestId): EventStream {
    if (!session) return new EventStream(this, undefined);
    const request = JSON.stringify(requestId) ?? '';
    const name = `${kind}${session.connection.service.mintId()}~${request.length <= 100 ? encodeURL(request) : ''}`;
    const stream = new EventStream(this, {
      session: session.key,
      name,
      primed: session.connection.peer.revision.primedStreams,
    });
    this.#resumable.set(name, stream);
    return stream;
  }

  /** The session's stream that an event id belongs to, and the event's number. */
  find(session: Session, eventId: string): [EventStream | undefined, number] {
    const [name = '', number] = eventId.split('.');
    const stream = this.#resumable.get(name);
    return [stream?.resumption?.session === session.key ? stream : undefined, Number(number)];
  }

  attached(stream: EventStream): void {
    this.#attached.add(stream);
    this.#expiring.delete(stream);
    if (this.#timer) return;
    this.#timer = setInterval(() => this.#tick(), LIMITS.keepAliveMs);
    this.#timer.unref?.();
  }

  detached(stream: EventStream, expires: boolean): void {
    this.#attached.delete(stream);
    if (!expires || !stream.isResumable || this.#expiring.has(stream)) return;
    this.#expiring.set(stream, Date.now() + LIMITS.resumeMs);
    if (this.#expiring.size > LIMITS.sessions) this.#expiring.keys().next().value?.discard();
  }

  remove(stream: EventStream): void {
    this.#expiring.delete(stream);
    if (stream.resumption) this.#resumable.delete(stream.resumption.name);
  }

  /** Counts what streams keep. Past the limit, the oldest lose theirs. */
  account(growth: number): void {
    this.#keptLength += growth;
    if (growth <= 0 || this.#keptLength <= LIMITS.resumeBytes) return;
    for (const stream of this.#resumable.values()) {
      if (this.#keptLength <= LIMITS.resumeBytes * 0.75) break;
      stream.forget();
    }
  }

  close(): void {
    for (const stream of [...this.#attached, ...this.#resumable.values()]) stream.discard();
    this.#tick();
  }

  #tick(): void {
    for (const stream of this.#attached) stream.comment();
    for (const [stream, until] of this.#expiring) {
      if (until > Date.now()) break;
      stream.discard();
    }
    if (this.#attached.size > 0 || this.#resumable.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}

/** The request that a stream was to answer. Its event ids say, so that it can be failed when the stream is lost. */
export function requestOf(eventId: string): RequestId | undefined {
  const encoded = /~([\w-]+)\./.exec(eventId)?.[1];
  const id = encoded && encoded.length % 4 !== 1 ? parse(decode(encoded)) : undefined;
  return isId(id) ? id : undefined;
}
