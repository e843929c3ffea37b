import { quietTimer } from './eventually.js';

/** Work that waits for something which is behind it in the queue must not stop that queue for good. */
const PATIENCE_MS = 1000;

/** Runs work for each key in the order that it came. One that takes over a second lets the next begin. */
export class Turns {
  readonly #last = new Map<string, Promise<void>>();

  /** Settles when all that has been queued for the key has had its turn. */
  last(key: string): Promise<void> | undefined {
    return this.#last.get(key);
  }

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const before = this.#last.get(key);
    let release = (): void => {};
    const turn = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#last.set(key, turn);
    if (before) await before;
    const timer = quietTimer(release, PATIENCE_MS);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      release();
      if (this.#last.get(key) === turn) this.#last.delete(key);
    }
  }
}
