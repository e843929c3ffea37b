import { allOrNothing, type Undo } from '../../base/undo.js';
import type { ItemKind } from '../contract/items.js';
import type { Extension } from '../extension.js';
import { Changes, type ListName, type Watcher } from './changes.js';
import type { Entry, EntryOf } from './entries.js';
import { type ExtensionEntry, Extensions } from './extensions.js';
import { Shelf } from './shelf.js';
import { wrapTool } from './wrapping.js';

const LISTS: Record<ItemKind, ListName> = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  template: 'resources',
};

export type Addition = Entry | ExtensionEntry;

/** Keeps another catalogue in step with this one. It may be of another copy of this package. */
interface Mirror {
  readonly into: Catalogue;
  readonly adapt: (entry: Addition) => Addition;
  readonly copies: Map<Addition, Undo>;
}

/** Everything that a server offers. It can change while serving, and changes reach the servers that mounted it. */
export class Catalogue {
  readonly changes = new Changes();
  readonly extensions = new Extensions();
  readonly shelves: { [Kind in ItemKind]: Shelf<EntryOf<Kind>> } = {
    tool: new Shelf(),
    prompt: new Shelf(),
    resource: new Shelf(),
    template: new Shelf(),
  };
  /** Each entry as it was given, and what takes it off the shelves here. */
  readonly #registered = new Map<Addition, Undo[]>();
  readonly #mirrors = new Set<Mirror>();
  /** The extensions that wrap every tool here. */
  readonly #wrappers: Extension[] = [];

  constructor(readonly onShelve: (entry: Entry) => void) {}

  /** Adds the entry here and in every mirror, or, if its name is taken in any of them, nowhere. */
  add(entry: Addition): Undo {
    this.#registered.set(entry, []);
    const undo: Undo = (isRollback) => {
      this.#withdraw(entry, isRollback);
      this.#registered.delete(entry);
    };
    return allOrNothing(undo, () => this.#offer(entry));
  }

  /** Has an extension wrap every tool here, those that came before it too. */
  wrapWith(extension: Extension): void {
    const tools = [...this.#registered.keys()].filter(({ kind }) => kind === 'tool');
    const offerAnew = (): void => {
      for (const tool of tools) this.#withdraw(tool);
      for (const tool of tools) this.#offer(tool);
    };
    this.#wrappers.push(extension);
    allOrNothing(() => this.#wrappers.pop() && offerAnew(), offerAnew);
  }

  /** Shows every entry, now and later, in another catalogue. */
  mirror(into: Catalogue, adapt: Mirror['adapt']): Undo {
    if (into.reaches(this)) throw new TypeError('A server cannot be mounted inside itself.');
    const mirror: Mirror = { into, adapt, copies: new Map() };
    this.#mirrors.add(mirror);
    const watcher: Watcher = (topic, wanted) => this.changes.tellWatchers(topic, wanted);
    into.changes.watchers.add(watcher);
    for (const topic of into.changes.topics) watcher(topic, true);
    const undo: Undo = (isRollback) => {
      if (!this.#mirrors.delete(mirror)) return;
      into.changes.watchers.delete(watcher);
      for (const topic of into.changes.topics) watcher(topic, false);
      for (const remove of mirror.copies.values()) remove(isRollback);
    };
    return allOrNothing(undo, () => {
      for (const entry of this.#registered.keys()) this.#copy(entry, mirror);
    });
  }

  reaches(other: Catalogue): boolean {
    return this === other || [...this.#mirrors].some(({ into }) => into.reaches(other));
  }

  resourceChanged(uri: string): void {
    this.changes.emit(`uri:${uri}`);
    for (const { into } of this.#mirrors) into.resourceChanged(uri);
  }

  /** All that has scopes, each with the words that name it. */
  *scoped(): Iterable<[what: string, scopes: readonly string[]]> {
    for (const { all } of Object.values(this.shelves))
      for (const { kind, name, scopes } of all) if (scopes) yield [`${kind} "${name}"`, scopes];
    for (const [name, { scopes }] of this.extensions.methods) if (scopes?.length) yield [`method "${name}"`, scopes];
    for (const [path, { scopes, route }] of this.extensions.routes)
      if (scopes?.length && !route.identify) yield [`route "${path}"`, scopes];
  }

  /** Every scope that a token may need. */
  get scopes(): string[] {
    return [...new Set([...this.scoped()].flatMap(([, scopes]) => scopes))];
  }

  #offer(entry: Addition): void {
    const undos = this.#registered.get(entry) as Undo[];
    if (entry.kind === 'extension') undos.push(this.extensions.add(entry));
    else for (const one of this.#expand(entry)) undos.push(this.#shelve(one));
    for (const mirror of this.#mirrors) this.#copy(entry, mirror);
  }

  #withdraw(entry: Addition, isRollback?: boolean): void {
    for (const undo of this.#registered.get(entry)?.splice(0) ?? []) undo(isRollback);
    for (const { copies } of this.#mirrors) {
      copies.get(entry)?.(isRollback);
      copies.delete(entry);
    }
  }

  #expand(entry: Entry): Entry[] {
    if (entry.kind !== 'tool' || entry.wrappers.length + this.#wrappers.length === 0) return [entry];
    const wrappers = [...entry.wrappers, ...this.#wrappers].map((one) => this.extensions.resolve(one));
    return wrapTool(entry, [...new Set(wrappers)]);
  }

  #copy(entry: Addition, { into, adapt, copies }: Mirror): void {
    const sent = entry.kind === 'tool' ? { ...entry, wrappers: [...entry.wrappers, ...this.#wrappers] } : entry;
    copies.set(entry, into.add(adapt(sent)));
  }

  #shelve(entry: Entry): Undo {
    const shelf = this.shelves[entry.kind] as Shelf<Entry>;
    shelf.add(entry);
    this.onShelve(entry);
    this.changes.emit(LISTS[entry.kind]);
    return () => {
      shelf.remove(entry);
      this.changes.emit(LISTS[entry.kind]);
    };
  }
}
