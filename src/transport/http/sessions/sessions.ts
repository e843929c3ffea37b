import { surplus } from '../../../base/shares.js';
import { LIMITS } from '../../../protocol/limits.js';
import { Connection } from '../../../server/runtime/connection.js';
import type { RunningService } from '../../../server/runtime/service.js';
import type { EventStream } from '../streams/event-stream.js';
import { nonceOf, readSessionId } from './session-id.js';

export interface Session {
  readonly id: string;
  readonly subject: string | undefined;
  /** The id and its caller together. Another caller who forges a matching id has a session of their own. */
  readonly key: string;
  readonly connection: Connection;
  /** The GET stream, which carries the notifications that belong to no request. */
  news?: EventStream;
}

/** How many sessions may come into memory before those with nothing to remember are dropped again. */
const SWEEP_EVERY = 500;

/** The 2025 sessions that are in memory. Any other is rebuilt from its id, so dropping an idle one loses nothing. */
export class Sessions {
  readonly #live = new Map<string, Session>();
  /** When each deleted session may be forgotten, oldest first. */
  readonly #tombstones = new Map<string, number>();
  #sweepAt = SWEEP_EVERY;
  onMade: ((session: Session) => void) | undefined;

  constructor(readonly service: RunningService) {}

  /** The session, unless the id is not ours or was deleted. */
  find(id: string, subject: string | undefined): Session | undefined {
    const key = subject === undefined ? id : `${id}\n${subject}`;
    const live = this.#live.get(key);
    if (live) return live;
    const peer = readSessionId(id, subject);
    if (!peer || (this.#tombstones.get(tombstoneOf(id, subject)) ?? 0) > Date.now()) return undefined;
    if (this.#live.size >= this.#sweepAt) this.#sweep();
    const session = { id, subject, key, connection: new Connection(this.service, peer) };
    session.connection.sessionId = nonceOf(id);
    session.connection.owner = subject ?? session.connection.sessionId;
    this.onMade?.(session);
    session.connection.shakeHands(peer);
    this.#live.set(key, session);
    return session;
  }

  delete(session: Session): void {
    this.#drop(session);
    const now = Date.now();
    for (const [nonce, until] of this.#tombstones) {
      if (until > now && this.#tombstones.size < LIMITS.tombstones) break;
      this.#tombstones.delete(nonce);
    }
    this.#tombstones.set(tombstoneOf(session.id, session.subject), now + LIMITS.tombstoneMs);
  }

  close(): void {
    for (const session of this.#live.values()) this.#drop(session);
  }

  #drop({ key, connection, news }: Session): void {
    this.#live.delete(key);
    connection.close();
    news?.discard();
  }

  #sweep(): void {
    const idle = [...this.#live.values()].filter(({ connection, news }) => !connection.isBusy && !news?.isAttached);
    const remembering = ({ connection, news }: Session): boolean =>
      connection.hasSettings || Boolean(news?.isResumable);
    const kept = idle.filter(remembering);
    const overflow = surplus(kept, kept.length - LIMITS.sessions, ({ subject }) => subject);
    for (const session of [...idle.filter((one) => !remembering(one)), ...overflow]) this.#drop(session);
    this.#sweepAt = this.#live.size + Math.max(SWEEP_EVERY, this.#live.size / 4);
  }
}

/** Joining makes a copy. A slice would keep the whole id alive. */
function tombstoneOf(id: string, subject = ''): string {
  return [...nonceOf(id), subject].join('');
}
