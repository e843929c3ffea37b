import { ToolError } from '../protocol/errors.js';
import { formatBytes } from '../protocol/limits.js';
import type { Storage } from './store.js';

/** About what an entry costs besides its text. */
const OVERHEAD = 128;
const SWEEP_MS = 1000;

/** The default store. When it is full it refuses, and never drops what has not expired. */
export class MemoryStorage implements Storage {
  readonly #entries = new Map<string, { value: string; until: number }>();
  #size = 0;
  #sweepAtSize = 0;
  #sweptAt = 0;

  constructor(readonly limit: number) {}

  async get(key: string): Promise<string | undefined> {
    return this.#read(key);
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    this.#write(key, value, ttlMs);
  }

  async add(key: string, value: string, ttlMs: number): Promise<boolean> {
    if (this.#read(key) !== undefined) return false;
    this.#write(key, value, ttlMs);
    return true;
  }

  async delete(key: string): Promise<void> {
    this.#size -= this.#sizeOf(key);
    this.#entries.delete(key);
  }

  #read(key: string): string | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > Date.now() ? entry.value : undefined;
  }

  #sizeOf(key: string, value = this.#entries.get(key)?.value): number {
    return value === undefined ? 0 : key.length + value.length + OVERHEAD;
  }

  #write(key: string, value: string, ttlMs: number): void {
    const now = Date.now();
    const after = (): number => this.#size - this.#sizeOf(key) + this.#sizeOf(key, value);
    if (after() > Math.min(this.#sweepAtSize, this.limit) && now - this.#sweptAt >= SWEEP_MS) {
      for (const [old, { until }] of this.#entries) if (until <= now) void this.delete(old);
      [this.#sweptAt, this.#sweepAtSize] = [now, 2 * this.#size];
    }
    if (after() > this.limit)
      throw new ToolError(
        `The server's memory store is full at ${formatBytes(this.limit)} (limits.storeBytes). Try again later.`,
      );
    this.#size = after();
    this.#entries.set(key, { value, until: now + ttlMs });
  }
}
