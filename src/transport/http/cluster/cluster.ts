import { isObject } from '../../../base/json.js';
import { LIMITS } from '../../../protocol/limits.js';
import type { Changes, Topic } from '../../../server/catalogue/changes.js';
import { instanceOf, type SharedStorage } from '../../../store/store.js';
import { nonceOf } from '../sessions/session-id.js';
import type { Session, Sessions } from '../sessions/sessions.js';

type Changed = { type: 'changed'; topics: Topic[] };

/** Something that happened to a 2025 session, which any instance may hold a part of. */
type SessionEvent =
  | { what: 'cancel'; requestId: unknown }
  | { what: 'set'; setting: string; value?: string }
  | { what: 'listen' | 'delete' };
type Told = { type: 'session'; id: string; subject: string | undefined } & SessionEvent;

/** Keeps sessions and subscribers on every instance in step. */
export class Cluster {
  readonly #changed = new Set<Topic>();

  constructor(
    readonly shared: SharedStorage,
    readonly sessions: Sessions,
    readonly changes: Changes,
  ) {
    changes.taps.add(this.#tap);
    shared.on<Changed>('changed', ({ topics }) => {
      for (const topic of topics) changes.emitHere(topic);
    });
    // Whatever was missed meanwhile, subscribers look again.
    shared.on('up', () => {
      for (const topic of changes.topics) changes.emitHere(topic);
    });
    shared.on<Told>('session', (event) => this.#apply(event));
    sessions.onMade = (session) => {
      session.connection.share = async (setting, value) => {
        await shared.setField(keyOf(session), setting, value, LIMITS.tombstoneMs);
        await this.tell(session, { what: 'set', setting, value });
      };
    };
  }

  async tell({ id, subject }: Session, event: SessionEvent): Promise<void> {
    if (event.what === 'delete') await this.shared.setField(keyOf({ id, subject }), 'deleted', '1', LIMITS.tombstoneMs);
    await this.shared.send<Told>(undefined, { type: 'session', id, subject, ...event });
  }

  /** Catches up with what the session has set elsewhere, or before a restart. It is false if the session was deleted. */
  async load(session: Session): Promise<boolean> {
    const { deleted, ...settings } = await this.shared.fields(keyOf(session));
    if (deleted) this.sessions.delete(session);
    else
      for (const [setting, value] of Object.entries(settings).slice(0, LIMITS.subscriptions))
        session.connection.applySetting(setting, value);
    return !deleted;
  }

  close(): void {
    this.changes.taps.delete(this.#tap);
  }

  readonly #tap = (topic: Topic): void => {
    if (this.#changed.size === 0) {
      queueMicrotask(() => {
        this.shared.send<Changed>(undefined, { type: 'changed', topics: [...this.#changed] }).catch(() => {});
        this.#changed.clear();
      });
    }
    this.#changed.add(topic);
  };

  #apply(event: Told): void {
    const session = this.sessions.find(event.id, event.subject);
    if (!session) return;
    if (event.what === 'cancel') session.connection.cancel(event.requestId, 'The client cancelled the call.');
    else if (event.what === 'set') session.connection.applySetting(event.setting, event.value);
    else if (event.what === 'delete') this.sessions.delete(session);
    // A message goes on only one of a client's streams.
    else session.news?.discard();
  }
}

function keyOf({ id, subject }: Pick<Session, 'id' | 'subject'>): string {
  return `session:${JSON.stringify([subject ?? null, nonceOf(id)])}`;
}

/** The instance whose handler waits for this message: a retry with its state, or the answer to a question. */
export function instanceFor(message: unknown): string | undefined {
  const [first] = [message].flat();
  if (!isObject(first)) return undefined;
  return instanceOf(first.method === undefined ? first.id : isObject(first.params) && first.params.requestState);
}
