import { Turns } from '../../base/turns.js';
import type { ServedCall } from '../runtime/call.js';

/** A promise that knows whether anyone has asked for its outcome. */
class Watched<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  isHeard = false;

  // biome-ignore lint/suspicious/noThenProperty: `await`, `catch` and `finally` all come through here
  override then<A = T, B = never>(
    resolved?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isHeard = true;
    return super.then(resolved, rejected);
  }

  /** Listens without counting as a listener. */
  onFailure(listener: (error: unknown) => void): Promise<unknown> {
    return super.then(undefined, listener);
  }
}

/**
 * One call's writes to its state. Those to one key happen in order. The call is not answered before they have, and
 * one that fails without being awaited fails the call, where it would otherwise end the process.
 */
export class Writes {
  readonly #turns = new Turns();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #failed: { write: Watched<unknown>; error: unknown }[] = [];
  #isSettled = false;

  constructor(readonly call: ServedCall) {}

  get areOpen(): boolean {
    return this.#pending.size > 0 || this.#failed.length > 0;
  }

  /** `prepare` runs at once, and what it gives runs in the key's turn. */
  add<T>(key: string, prepare: () => () => Promise<T>): Promise<T> {
    const write = new Watched<T>((resolve) => resolve(this.#turns.run(key, prepare())));
    const done: Promise<unknown> = write
      .onFailure((error: unknown) => {
        if (!this.#isSettled) this.#failed.push({ write, error });
        else if (!write.isHeard) this.call.service.report('A write to ctx.state failed', { error });
      })
      .then(() => this.#pending.delete(done));
    this.#pending.add(done);
    return write;
  }

  /** Reads a key after the writes to it that came before. */
  read<T>(key: string, read: () => Promise<T>): Promise<T> {
    return this.#pending.size > 0 ? this.#turns.run(key, read) : read();
  }

  /** Waits for all, and throws the failure of any that nobody awaited. */
  async settle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    this.#isSettled = true;
    const unheard = this.#failed.splice(0).find(({ write }) => !write.isHeard);
    if (unheard) throw unheard.error;
  }
}
