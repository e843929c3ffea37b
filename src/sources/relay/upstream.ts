import type { JsonObject } from '../../base/json.js';
import { findRevision } from '../../protocol/revisions.js';
import type { EntryCall } from '../../server/catalogue/entries.js';
import type { Target } from '../../transport/client/target.js';
import { type CallerName, callerOf, isAskable } from './callers.js';
import { type Hooks, Link } from './link.js';
import { Seats } from './seats.js';

/** How callers are spread over connections to a server before 2026-07-28. */
export interface Sharing {
  /** All callers use one connection and its state. For a server that cannot run twice. */
  shared?: boolean;
  /** How many callers can have a connection of their own at once. Default: 32 for a program, 256 for a URL. */
  connections?: number;
  /** How long such a connection is kept without a call, in milliseconds. Default: 30 minutes. */
  idleMs?: number;
}

const MOST_PROCESSES = 32;
const MOST_SESSIONS = 256;
const IDLE_MS = 30 * 60_000;
/** Anybody can start a session, so one is given a connection only while less than this part of them is taken. */
const SESSIONS_PART = 0.5;
const MOST_SEATLESS = 10_000;

/** Another server. It picks the connection for each caller. */
export class Upstream {
  /** Made at start-up and kept. Its lists are everyone's. */
  readonly first: Link;
  readonly #seats: Seats;
  /** The connection of the local user, and the common one of all without their own. `first` is the one needed first. */
  readonly #kept = new Map<'local' | 'common', Link>();
  /** The sessions that could not have a connection. They stay on the common one, where their state is. */
  readonly #seatless = new Set<string>();
  #protocol: string | undefined;
  #isOneForAll = true;
  #closed = false;

  constructor(
    readonly target: Target,
    { shared = false, connections, idleMs = IDLE_MS }: Sharing,
    readonly hooks: Hooks,
  ) {
    this.first = new Link(target, {
      ...hooks,
      connected: (link, client) => {
        this.#protocol = findRevision(client.getNegotiatedProtocolVersion() ?? '')?.name;
        this.#isOneForAll = shared || client.getProtocolEra() === 'modern';
        return hooks.connected(link, client);
      },
    });
    const most = connections ?? ('url' in target ? MOST_SESSIONS : MOST_PROCESSES);
    this.#seats = new Seats(most, idleMs, (after) => this.#newLink(after));
  }

  /** Passes a caller's request on, with its progress, questions and cancellation. */
  request(call: EntryCall, method: string, params: JsonObject, headers?: Record<string, string>): Promise<JsonObject> {
    const caller = callerOf(call);
    return this.#use(caller, isAskable(call), (link) => link.request(caller, { call, method, params, headers }));
  }

  complete(call: EntryCall, params: JsonObject): Promise<string[]> {
    const caller = callerOf(call);
    return this.#use(caller, isAskable(call), async (link) => {
      const client = await link.client(caller);
      if (!client.getServerCapabilities()?.completions) return [];
      const { completion } = await link.request(caller, { call, method: 'completion/complete', params });
      return (completion as { values?: string[] } | undefined)?.values ?? [];
    });
  }

  /** The connection that a caller is using now, if any. */
  linkOf(call: EntryCall): Link | undefined {
    const caller = callerOf(call);
    if (caller === 'local') return this.#kept.get('local');
    if (caller?.startsWith('subject ')) return this.#seats.linkOf(caller);
    const own = caller && !this.#seatless.has(caller) ? this.#seats.linkOf(caller) : undefined;
    return own ?? this.#kept.get('common');
  }

  async close(): Promise<void> {
    // Later calls then fail on the closed connection, and start no other.
    this.#closed = true;
    await Promise.all([this.first, ...this.#kept.values(), this.#seats].map((one) => one.close()));
  }

  #use<T>(caller: CallerName, askable: boolean, work: (link: Link) => Promise<T>): Promise<T> {
    if (this.#isOneForAll || this.#closed) return work(this.first);
    if (caller?.startsWith('subject ')) return this.#seats.use(caller, work);
    // A session proves nothing of who is calling, so its own connection serves only to keep questions apart.
    if (caller?.startsWith('session ') && askable) return this.#useForSession(caller, work);
    return work(this.#keptFor(caller === 'local' ? 'local' : 'common'));
  }

  /** A session never takes another's place, and is never refused, so minting sessions shuts nobody out. */
  async #useForSession<T>(session: NonNullable<CallerName>, work: (link: Link) => Promise<T>): Promise<T> {
    const seats = this.#seats;
    if (!this.#seatless.has(session) && (seats.linkOf(session) || seats.size + 1 <= seats.most * SESSIONS_PART)) {
      const outcome = seats.use(session, work);
      const link = seats.linkOf(session);
      try {
        return await outcome;
      } catch (error) {
        if (link?.hasConnected) throw error;
      }
    }
    this.#seatless.delete(session);
    this.#seatless.add(session);
    if (this.#seatless.size > MOST_SEATLESS) this.#seatless.delete(this.#seatless.values().next().value as string);
    return this.#use(session, false, work);
  }

  #keptFor(name: 'local' | 'common'): Link {
    const link = this.#kept.get(name) ?? (this.#kept.size === 0 ? this.first : this.#newLink());
    this.#kept.set(name, link);
    return link;
  }

  #newLink(after?: Promise<void>): Link {
    return new Link(this.target, this.hooks, { protocol: this.#protocol, after });
  }
}
