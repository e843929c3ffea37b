import { Changes, type ListName, type Watcher } from './changes.js';
import type { Entry, EntryOf, Kind } from './entries.js';

const LISTS: Record<Kind, ListName> = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  template: 'resources',
};

type Undo = () => void;

/** Keeps another catalogue in step with this one. */
interface Mirror {
  readonly into: Catalogue;
  readonly adapt: (entry: Entry) => Entry;
  readonly copies: Map<Entry, Undo>;
}

/** The entries of one kind, in the order of their registration. */
export class Shelf<E extends Entry> {
  readonly entries = new Map<string, E>();
  /** Each entry's place in that order. A cursor holds one, so it stays right when entries come and go. */
  readonly places = new Map<E, number>();
  /** What was derived from the entries. Any change empties it. */
  readonly derived = new Map<unknown, unknown>();
  added = 0;
}

/** Everything that a server offers. It can change while serving, and changes reach the servers that mounted it. */
export class Catalogue {
  readonly changes = new Changes();
  readonly shelves: { [K in Kind]: Shelf<EntryOf<K>> } = {
    tool: new Shelf(),
    prompt: new Shelf(),
    resource: new Shelf(),
    template: new Shelf(),
  };
  readonly #registered = new Set<Entry>();
  readonly #mirrors = new Set<Mirror>();

  constructor(readonly onAdd: (entry: Entry) => void) {}

  /** Adds the entry here and in every mirror, or, if its name is taken in any of them, nowhere. */
  add(entry: Entry): Undo {
    const shelved: Undo[] = [];
    this.#registered.add(entry);
    const undo = (): void => {
      if (!this.#registered.delete(entry)) return;
      for (const unshelve of shelved) unshelve();
      for (const { copies } of this.#mirrors) {
        copies.get(entry)?.();
        copies.delete(entry);
      }
    };
    return allOrNothing(undo, () => {
      for (const one of (entry.kind === 'tool' && entry.expand?.(entry)) || [entry]) shelved.push(this.#shelve(one));
      for (const mirror of this.#mirrors) copy(entry, mirror);
    });
  }

  /** Shows every entry, now and later, in another catalogue. */
  mirror(into: Catalogue, adapt: Mirror['adapt']): Undo {
    if (into.#reaches(this)) throw new TypeError('A server cannot be mounted inside itself.');
    const mirror: Mirror = { into, adapt, copies: new Map() };
    this.#mirrors.add(mirror);
    const watcher: Watcher = (topic, wanted) => this.changes.tellWatchers(topic, wanted);
    into.changes.watchers.add(watcher);
    for (const topic of into.changes.topics) watcher(topic, true);
    const undo = (): void => {
      if (!this.#mirrors.delete(mirror)) return;
      into.changes.watchers.delete(watcher);
      for (const topic of into.changes.topics) watcher(topic, false);
      for (const remove of mirror.copies.values()) remove();
    };
    return allOrNothing(undo, () => {
      for (const entry of this.#registered) copy(entry, mirror);
    });
  }

  resourceChanged(uri: string): void {
    this.changes.emit(`uri:${uri}`);
    for (const { into } of this.#mirrors) into.resourceChanged(uri);
  }

  *[Symbol.iterator](): Iterator<Entry> {
    for (const { entries } of Object.values(this.shelves)) yield* entries.values();
  }

  /** Every scope that any entry needs. */
  get scopes(): string[] {
    return [...new Set([...this].flatMap(({ scopes }) => scopes ?? []))];
  }

  #shelve(entry: Entry): Undo {
    const shelf = this.shelves[entry.kind] as Shelf<Entry>;
    if (shelf.entries.has(entry.key)) {
      const advice = entry.layers.length && /tool|prompt/.test(entry.kind) ? 'Mount it with a prefix' : 'Rename one';
      throw new TypeError(`There is already a ${entry.kind} "${entry.key}". ${advice}, or remove the first.`);
    }
    const changed = (): void => {
      shelf.derived.clear();
      this.changes.emit(LISTS[entry.kind]);
    };
    this.onAdd(entry);
    shelf.entries.set(entry.key, entry);
    if (!entry.unlisted) shelf.places.set(entry, ++shelf.added);
    changed();
    return () => {
      shelf.entries.delete(entry.key);
      shelf.places.delete(entry);
      changed();
    };
  }

  #reaches(other: Catalogue): boolean {
    return this === other || [...this.#mirrors].some(({ into }) => into.#reaches(other));
  }
}

function copy(entry: Entry, { into, adapt, copies }: Mirror): void {
  copies.set(entry, into.add(adapt(entry)));
}

function allOrNothing(undo: Undo, work: () => void): Undo {
  try {
    work();
    return undo;
  } catch (error) {
    undo();
    throw error;
  }
}
