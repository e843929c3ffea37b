import type { Entry } from './entries.js';

/** Bounds the memory of lists that differ by caller. */
const MOST_DERIVED = 64;

/** The entries of one kind, in the order of their registration. */
export class Shelf<E extends Entry> {
  readonly entries = new Map<string, E>();
  /** Each listed entry's place in that order. A cursor holds one, so it stays right when entries come and go. */
  readonly places = new Map<E, number>();
  readonly #derived = new Map<string, unknown>();
  #all: readonly E[] | undefined;
  #added = 0;

  /** The last place that was given out. */
  get end(): number {
    return this.#added;
  }

  /** The same array until an entry comes or goes. */
  get all(): readonly E[] {
    this.#all ??= [...this.entries.values()];
    return this.#all;
  }

  add(entry: E): void {
    if (this.entries.has(entry.name)) {
      const advice = entry.layers.length && /tool|prompt/.test(entry.kind) ? 'Mount it with a prefix' : 'Rename one';
      throw new TypeError(`There is already a ${entry.kind} "${entry.name}". ${advice}, or remove the first.`);
    }
    this.entries.set(entry.name, entry);
    if (entry.listed) this.places.set(entry, ++this.#added);
    this.#changed();
  }

  remove(entry: E): void {
    this.entries.delete(entry.name);
    this.places.delete(entry);
    this.#changed();
  }

  /** Keeps what `make` works out from the entries, until they change. */
  derive<T>(key: string, make: () => T): T {
    if (this.#derived.has(key)) return this.#derived.get(key) as T;
    if (this.#derived.size >= MOST_DERIVED) this.#derived.clear();
    const made = make();
    this.#derived.set(key, made);
    return made;
  }

  #changed(): void {
    this.#all = undefined;
    if (this.#derived.size > 0) this.#derived.clear();
  }
}
