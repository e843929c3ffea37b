import { decode, encodeURL } from 'js-base64';
import { nameOf } from '../../../auth/caller.js';
import { surplus } from '../../../base/shares.js';
import { isId, parse, type RequestId } from '../../../protocol/jsonrpc.js';
import { LIMITS } from '../../../protocol/limits.js';
import type { Connection } from '../../../server/runtime/connection.js';
import type { Exchange } from '../exchange.js';
import { EventStream } from './event-stream.js';

/** A client that means to resume a stream has tried by now. */
const RECONNECT_MS = 3000;

/** As much of a session as its streams need. */
interface Session {
  readonly key: string;
  readonly connection: Connection;
}

const callerOf = ({ resumption }: EventStream): string | undefined => resumption?.caller;

/** An endpoint's event streams. It keeps the open ones alive, and bounds what the others keep for resumption. */
export class Streams {
  readonly #attached = new Set<EventStream>();
  readonly #resumable = new Map<string, EventStream>();
  /** The streams that no client is reading, and since when. Oldest first. */
  readonly #expiring = new Map<EventStream, number>();
  #keptLength = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(readonly resumeMs: number) {}

  /** A stream for one request (`p`), or a session's GET stream (`g`). Only a session's streams can be resumed. */
  open(exchange: Exchange, session: Session | undefined, kind: 'p' | 'g', requestId?: RequestId): EventStream {
    if (!session) return new EventStream(this, undefined);
    const request = JSON.stringify(requestId) ?? '';
    const name = `${kind}${session.connection.service.mintId()}~${request.length <= 100 ? encodeURL(request) : ''}`;
    const stream = new EventStream(this, {
      session: session.key,
      caller: nameOf(exchange.caller, exchange.remoteAddress),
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
    this.#timer = setInterval(() => this.#tick(), Math.min(LIMITS.keepAliveMs, this.resumeMs));
    this.#timer.unref?.();
  }

  detached(stream: EventStream): void {
    this.#attached.delete(stream);
    if (!stream.isResumable) return;
    // One that has just ended gets the whole time for its reply.
    this.#expiring.delete(stream);
    this.#expiring.set(stream, Date.now());
    if (this.#expiring.size <= LIMITS.sessions) return;
    for (const old of surplus(this.#expiring.keys(), LIMITS.sessions / 10, callerOf)) old.discard();
  }

  /** Cancels the calls that a caller has walked away from, so that they do not keep out that caller's new ones. */
  giveUp(caller: string): void {
    for (const [stream, since] of this.#expiring) {
      if (since > Date.now() - RECONNECT_MS) break;
      if (stream.onLost && callerOf(stream) === caller) stream.discard();
    }
  }

  remove(stream: EventStream): void {
    this.#expiring.delete(stream);
    if (stream.resumption) this.#resumable.delete(stream.resumption.name);
  }

  /** Counts what streams keep. Past the limit, whoever has most loses their oldest. */
  account(growth: number): void {
    this.#keptLength += growth;
    if (growth <= 0 || this.#keptLength <= LIMITS.resumeBytes) return;
    const excess = this.#keptLength - LIMITS.resumeBytes * 0.75;
    for (const stream of surplus(this.#resumable.values(), excess, callerOf, ({ keptLength }) => keptLength))
      stream.forget();
  }

  close(): void {
    for (const stream of [...this.#attached, ...this.#resumable.values()]) stream.discard();
    this.#tick();
  }

  #tick(): void {
    for (const stream of this.#attached) stream.comment();
    for (const [stream, since] of this.#expiring) {
      if (since + this.resumeMs > Date.now()) break;
      stream.discard();
    }
    if (this.#attached.size > 0 || this.#resumable.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}

/** The request that a stream was to answer. Its event ids say, so that it can be failed when the stream is lost. */
export function requestIdIn(eventId: string): RequestId | undefined {
  const encoded = /~([\w-]+)\./.exec(eventId)?.[1];
  const id = encoded && encoded.length % 4 !== 1 ? parse(decode(encoded)) : undefined;
  return isId(id) ? id : undefined;
}
