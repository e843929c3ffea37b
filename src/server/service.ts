import { CODES, ProtocolError } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import type { Call } from './call.js';
import type { Core } from './core.js';
import { Waiting } from './waiting.js';

/** A server being served on one transport: the work that is under way there. */
export class Service {
  readonly waiting: Waiting;
  /** Each ends one open `subscriptions/listen`. */
  readonly listening = new Set<() => void>();
  readonly #running = new Set<Call>();
  #onIdle: (() => void) | undefined;

  constructor(
    readonly core: Core,
    /** The caller is the user who started the process, so may see any error and use any scope. */
    readonly local: boolean,
  ) {
    this.waiting = new Waiting(core.limits.waitingCalls);
  }

  started(call: Call): void {
    this.#running.add(call);
  }

  ended(call: Call): void {
    this.#running.delete(call);
    if (this.#running.size === 0) this.#onIdle?.();
  }

  /** Lets running calls finish for a while. What is left after that is answered with an error, and aborted. */
  async drain(graceMs: number = LIMITS.shutdownMs): Promise<void> {
    const reason = new ProtocolError(CODES.internal, 'The server shut down before the call finished.');
    for (const finish of this.listening) finish();
    // No answer can arrive any more.
    this.waiting.abortAll(reason);
    if (this.#running.size > 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, graceMs);
        this.#onIdle = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    for (const call of this.#running) {
      call.fail(reason);
      call.abort(reason);
    }
    this.waiting.abortAll(reason);
  }
}
