import { type Owner, Shares } from '../base/shares.js';
import { type Change, type Storage, storeFull, storeRoom } from './store.js';

/** About what an entry costs besides its text. */
const OVERHEAD = 128;
const SWEEP_MS = 1000;
/** Longer values are kept as bytes, outside the heap, which is often far smaller than the machine's memory. */
const LONG = 1024;

interface Entry {
  readonly value: string | Uint8Array;
  readonly size: number;
  readonly owner: Owner;
  readonly until: number;
}

/** The default store. When it is full it refuses, and never drops what has not expired. */
export class MemoryStorage implements Storage {
  readonly #entries = new Map<string, Entry>();
  readonly #shares: Shares;
  #sweepAtSize = 0;
  #sweptAt = 0;

  constructor(limit: number) {
    this.#shares = new Shares(limit, storeRoom(limit));
  }

  async get(key: string): Promise<string | undefined> {
    return this.#read(key);
  }

  async write(change: Change): Promise<boolean> {
    const { key, value: text, ttlMs, owner } = change;
    if ('ifStill' in change && this.#read(key) !== change.ifStill) return false;
    if (text === undefined) {
      this.#remove(key);
      return true;
    }
    const value = text.length > LONG ? new TextEncoder().encode(text) : text;
    const size = key.length + value.length + OVERHEAD;
    const refusal = (): string | undefined => this.#shares.refusal(owner, size - (this.#entries.get(key)?.size ?? 0));
    if (this.#shares.used + size > this.#sweepAtSize || refusal()) this.#sweep();
    const why = refusal();
    if (why) throw storeFull(why);
    this.#remove(key);
    this.#shares.add(owner, size);
    this.#entries.set(key, { value, size, owner, until: Date.now() + ttlMs });
    return true;
  }

  #read(key: string): string | undefined {
    const entry = this.#entries.get(key);
    if (!entry || entry.until <= Date.now()) return undefined;
    return typeof entry.value === 'string' ? entry.value : new TextDecoder().decode(entry.value);
  }

  #remove(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#shares.add(entry.owner, -entry.size);
    this.#entries.delete(key);
  }

  #sweep(): void {
    const now = Date.now();
    if (now - this.#sweptAt < SWEEP_MS) return;
    for (const [key, { until }] of this.#entries) if (until <= now) this.#remove(key);
    [this.#sweptAt, this.#sweepAtSize] = [now, 2 * this.#shares.used];
  }
}
