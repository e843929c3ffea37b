import type { Caller } from '../../auth/caller.js';
import { formatBytes } from '../../base/bytes.js';
import { quietTimer, within } from '../../base/eventually.js';
import type { Report } from '../../base/report.js';
import { type Owner, Shares } from '../../base/shares.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Lifetime } from './lifetime.js';

/** A call, as limits and shutdown see it. */
export interface Handler extends Lifetime {
  readonly method: string;
  readonly name: string | undefined;
  readonly auth: Caller | undefined;
  readonly address: string | undefined;
  readonly owner: Owner;
  readonly follows: boolean;
  stop(reason: Error): void;
}

/** A further limit on the handlers that one caller may have running. */
export interface Concurrency {
  admits(call: Handler): boolean;
  /** Counts a handler, and gives what to call when it has ended. */
  count(call: Handler): () => void;
}

const TOO_MANY =
  'You have as many calls running as you may (rateLimit.concurrent), open questions and work in the background included. Nothing was run. Try again when one has ended.';

/**
 * The handlers that are running. A handler outlasts its request when it asks, is detached or is slow to notice a
 * cancellation, so limits and shutdown go by this, and not by requests.
 */
export class Handlers {
  concurrency: Concurrency | undefined;
  /**
   * Each is in a box that is emptied at its end. A busy Set leaves its old tables behind until a full collection, and
   * they would keep whole calls alive, which doubles the time spent on garbage.
   */
  readonly #running = new Set<{ call: Handler | undefined }>();
  readonly #memory: Shares;
  #onIdle: (() => void)[] = [];

  constructor(
    heldBytes: number,
    readonly report: Report,
  ) {
    this.#memory = new Shares(heldBytes, `calls that are running (limits.heldBytes, ${formatBytes(heldBytes)})`);
  }

  *[Symbol.iterator](): Iterator<Handler> {
    for (const { call } of this.#running) if (call) yield call;
  }

  /** Why the caller may not start a call that would hold this much memory, if they may not. */
  refusal(call: Handler, bytes: number): { message: string; isTooMany?: boolean } | undefined {
    if (this.concurrency && !call.follows && !this.concurrency.admits(call))
      return { message: TOO_MANY, isTooMany: true };
    if (this.#memory.isRoomy(bytes)) return undefined;
    // Whoever has run out of room must still be able to see and end what takes it up.
    const refusal = this.#memory.refusal(call.owner, bytes, call.follows ? this.#memory.most / 64 : 0);
    return refusal ? { message: `${refusal} Nothing was run. Try again when some have ended.` } : undefined;
  }

  /** Counts a call until it has ended. */
  start(call: Handler, bytes: number): void {
    const { owner } = call;
    const uncount = this.concurrency && !call.follows ? this.concurrency.count(call) : undefined;
    const box: { call: Handler | undefined } = { call };
    this.#running.add(box);
    this.#memory.add(owner, bytes);
    call.onEnd(() => {
      this.#running.delete(box);
      box.call = undefined;
      this.#memory.add(owner, -bytes);
      uncount?.();
      if (this.#onIdle.length > 0 && this.#running.size === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
    });
  }

  /** For a call that should end by now. One that hangs must not take its caller's share for good. */
  expectEnd(call: Handler): void {
    const timer = quietTimer(() => {
      const what = JSON.stringify([call.method, call.name].filter(Boolean).join(' '));
      this.report(`${what} has ignored ctx.signal for ${LIMITS.abandonMs / 1000} s, and is no longer counted`);
      call.end();
    }, LIMITS.abandonMs);
    call.onEnd(() => clearTimeout(timer));
  }

  /** Waits until none is running, or the time is up. */
  async idle(ms: number): Promise<void> {
    if (this.#running.size > 0) await within(ms, new Promise<void>((resolve) => this.#onIdle.push(resolve)));
  }
}

/** What a call holds besides its message. */
const CALL_BYTES = 4096;

/** A message's text is kept beside the values that were read from it, and a character takes up to two bytes. */
export function bytesHeldBy(characters: number, weight = 0): number {
  return CALL_BYTES + 4 * characters + weight;
}
