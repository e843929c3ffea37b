import { nameOf } from '../../../auth/caller.js';
import { quietTimer } from '../../../base/eventually.js';
import { checkCount, checkOptions } from '../../../base/options.js';
import type { Concurrency, Handler } from '../../../server/runtime/handlers.js';
import type { SharedStorage } from '../../../store/store.js';

/** What each caller may do. Without `auth`, a caller is an IP address. */
export interface RateLimit {
  /** Requests in each `perMs`. They may all come at once. */
  calls?: number;
  /** Default: a minute. */
  perMs?: number;
  /** Handlers that are running at once, also while they wait for an answer or run as tasks. */
  concurrent?: number;
}

interface Usage {
  /** When their requests so far will have been paid off. */
  freeAt: number;
  running: number;
  /** Requests that the other instances have not been told of. */
  untold: number;
}

type Told = { type: 'usage'; usage: [caller: string, requests: number, running: number][] };

const TELL_MS = 50;
const RETELL_MS = 1000;
const SWEEP_AT = 10_000;

/** Counts here and tells the other instances shortly after, so that no request waits for the store. */
export class RateLimiter implements Concurrency {
  readonly #usage = new Map<string, Usage>();
  readonly #elsewhere = new Map<string, { until: number; running: Map<string, number> }>();
  readonly #active = new Set<string>();
  readonly #perMs: number;
  readonly #costMs: number;
  readonly #concurrent: number;
  #sweepAt = SWEEP_AT;
  #telling: { at: number; timer: ReturnType<typeof setTimeout> } | undefined;

  constructor(
    limit: RateLimit,
    readonly shared: SharedStorage | undefined,
    /** Is told of a caller who has as many running as they may. */
    readonly onFull: (caller: string) => void,
  ) {
    const { calls, perMs = 60_000, concurrent = Number.POSITIVE_INFINITY } = limit;
    [this.#perMs, this.#costMs, this.#concurrent] = [perMs, calls ? perMs / calls : 0, concurrent];
    shared?.on<Told>('usage', ({ usage }, from) => {
      for (const [caller, requests] of usage) this.#charge(this.#usageOf(caller), requests);
      for (const [instance, { until }] of this.#elsewhere) if (until < Date.now()) this.#elsewhere.delete(instance);
      this.#elsewhere.set(from, {
        until: Date.now() + 3 * RETELL_MS,
        running: new Map(usage.map(([caller, , running]) => [caller, running])),
      });
    });
  }

  /** Counts requests against the rate. If they are over it, it gives the seconds to wait. */
  charge(caller: string, requests: number): number | undefined {
    if (this.#costMs === 0) return undefined;
    const usage = this.#usageOf(caller);
    const overMs = Math.max(usage.freeAt - Date.now(), 0) + requests * this.#costMs - this.#perMs;
    if (overMs > 0.01) return Math.ceil(overMs / 1000);
    this.#charge(usage, requests);
    usage.untold += requests;
    this.#tellSoon(caller);
    return undefined;
  }

  admits({ auth, address }: Handler): boolean {
    const caller = nameOf(auth, address);
    let running = this.#usage.get(caller)?.running ?? 0;
    for (const { until, running: there } of this.#elsewhere.values())
      if (until > Date.now()) running += there.get(caller) ?? 0;
    if (running < this.#concurrent) return true;
    // A request that is turned away costs nothing, or coming back when told to would use up the rate.
    const usage = this.#usageOf(caller);
    usage.freeAt -= this.#costMs;
    usage.untold = Math.max(0, usage.untold - 1);
    this.onFull(caller);
    return false;
  }

  count({ auth, address }: Handler): () => void {
    const caller = nameOf(auth, address);
    const usage = this.#usageOf(caller);
    usage.running++;
    this.#tellSoon(caller);
    return () => {
      usage.running--;
      this.#tellSoon(caller);
    };
  }

  #charge(usage: Usage, requests: number): void {
    usage.freeAt = Math.max(usage.freeAt, Date.now()) + requests * this.#costMs;
  }

  #usageOf(caller: string): Usage {
    const known = this.#usage.get(caller);
    if (known) return known;
    if (this.#usage.size >= this.#sweepAt) {
      for (const [name, { freeAt, running }] of this.#usage)
        if (running === 0 && freeAt < Date.now()) this.#usage.delete(name);
      this.#sweepAt = Math.max(SWEEP_AT, 2 * this.#usage.size);
    }
    const usage = { freeAt: 0, running: 0, untold: 0 };
    this.#usage.set(caller, usage);
    return usage;
  }

  #tellSoon(caller: string, afterMs = TELL_MS): void {
    if (!this.shared) return;
    this.#active.add(caller);
    const at = Date.now() + afterMs;
    if (this.#telling && this.#telling.at <= at) return;
    clearTimeout(this.#telling?.timer);
    this.#telling = { at, timer: quietTimer(() => this.#tell(), afterMs) };
  }

  #tell(): void {
    this.#telling = undefined;
    const usage: Told['usage'] = [];
    for (const caller of [...this.#active]) {
      const its = this.#usageOf(caller);
      usage.push([caller, its.untold, its.running]);
      its.untold = 0;
      if (its.running > 0) this.#tellSoon(caller, RETELL_MS);
      else this.#active.delete(caller);
    }
    this.shared?.send<Told>(undefined, { type: 'usage', usage }).catch(() => {});
  }
}

export function checkRateLimit(limit: RateLimit, where: string): void {
  checkOptions(limit, ['calls', 'perMs', 'concurrent'], `${where}: rateLimit`);
  for (const [name, value] of Object.entries(limit)) checkCount(value, `${where}: rateLimit.${name}`);
}
