import { formatBytes } from '../../base/bytes.js';
import { quietTimer } from '../../base/eventually.js';
import { type Owner, Shares } from '../../base/shares.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Call } from './call.js';
import type { Report } from './report.js';

/** A further limit on the handlers that one caller may have running. */
export interface Concurrency {
  admits(call: Call): boolean;
  /** Counts a handler, and gives what to call when it has ended. */
  count(call: Call): () => void;
}

const TOO_MANY =
  'You have as many calls running as you may (rateLimit.concurrent), open questions and tasks included. Nothing was run. Try again when one has ended.';

interface Running {
  /** The parts of it that have not ended: what answers the call, and what that has left behind. */
  parts: number;
  readonly owner: Owner;
  readonly bytes: number;
  readonly onEnd: (() => void)[];
}

/**
 * The handlers that are running. A handler outlasts its request when it asks, becomes a task or is slow to notice a
 * cancellation, so limits and shutdown go by this, and not by requests.
 */
export class Handlers {
  concurrency: Concurrency | undefined;
  readonly #running = new Map<Call, Running>();
  readonly #memory: Shares;
  #onIdle: (() => void)[] = [];

  constructor(
    heldBytes: number,
    readonly report: Report,
  ) {
    this.#memory = new Shares(heldBytes, `calls that are running (limits.heldBytes, ${formatBytes(heldBytes)})`);
  }

  [Symbol.iterator](): Iterator<Call> {
    return this.#running.keys();
  }

  /** Throws if the caller may not start a call that would hold this much memory. */
  admit(call: Call, bytes: number): void {
    if (this.concurrency && startsWork(call) && !this.concurrency.admits(call)) {
      call.round?.channel.throttle?.(1);
      call.wasRefused = true;
      throw new ProtocolError(CODES.internal, TOO_MANY);
    }
    if (this.#memory.isRoomy(bytes)) return;
    // Whoever has run out of room must still be able to see and end what takes it up.
    const refusal = this.#memory.refusal(call.owner, bytes, startsWork(call) ? 0 : this.#memory.most / 64);
    if (!refusal) return;
    call.wasRefused = true;
    const message = `${refusal} Nothing was run. Try again when some have ended.`;
    throw call.route.failsAsResult ? new ToolError(message) : new ProtocolError(CODES.internal, message);
  }

  /** Counts a call until `leave` is called for it, and what `linger` was given has ended. */
  start(call: Call, bytes: number): void {
    const { owner } = call;
    const onEnd = this.concurrency && startsWork(call) ? [this.concurrency.count(call)] : [];
    this.#running.set(call, { parts: 1, owner, bytes, onEnd });
    this.#memory.add(owner, bytes);
  }

  /** Keeps a call counted until some work has ended that its answer did not wait for. */
  linger(call: Call, work: PromiseLike<unknown>): void {
    const running = this.#running.get(call);
    if (!running) return;
    running.parts++;
    const leave = (): void => this.leave(call);
    work.then(leave, leave);
  }

  leave(call: Call): void {
    const running = this.#running.get(call);
    if (running && --running.parts === 0) this.#end(call, running);
  }

  /** Runs `action` once a call's handler has ended. */
  after(call: Call, action: () => void): void {
    if (!this.#running.get(call)?.onEnd.push(action)) action();
  }

  /** For a call that should end by now. One that hangs must not take its caller's share for good. */
  expectEnd(call: Call): void {
    const running = this.#running.get(call);
    if (!running) return;
    const timer = quietTimer(() => {
      const what = JSON.stringify([call.method, call.name].filter(Boolean).join(' '));
      this.report(`${what} has ignored ctx.signal for ${LIMITS.abandonMs / 1000} s, and is no longer counted`);
      this.#end(call, running);
    }, LIMITS.abandonMs);
    running.onEnd.push(() => clearTimeout(timer));
  }

  /** Waits until none is running, or the time is up. */
  async idle(ms: number): Promise<void> {
    if (this.#running.size === 0) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    await new Promise<void>((resolve) => {
      timer = setTimeout(resolve, ms);
      this.#onIdle.push(resolve);
    });
    clearTimeout(timer);
  }

  #end(call: Call, { owner, bytes, onEnd }: Running): void {
    this.#running.delete(call);
    this.#memory.add(owner, -bytes);
    for (const action of onEnd) action();
    if (this.#onIdle.length > 0 && this.#running.size === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
  }
}

/** What a call holds besides its message. */
const CALL_BYTES = 4096;

/** A message's text is kept beside the values that were read from it, and a character takes up to two bytes. */
export function bytesHeldBy(characters: number, weight = 0): number {
  return CALL_BYTES + 4 * characters + weight;
}

const startsWork = (call: Call): boolean => !call.route.follows?.(call);
