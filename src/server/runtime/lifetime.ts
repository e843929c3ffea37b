import { isLater } from '../../base/eventually.js';

/** Work that can be told to stop, and that has ended once all its parts have. */
export abstract class Lifetime {
  aborted = false;
  #controller: AbortController | undefined;
  /** The first is the work itself. */
  #parts = 1;
  #onEnd: (() => unknown)[] | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.aborted = true;
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  /** Adds a part, which `release` ends. */
  hold(): void {
    if (this.#parts > 0) this.#parts++;
  }

  release(): void {
    if (this.#parts > 0 && --this.#parts === 0) this.end();
  }

  linger(work: PromiseLike<unknown>): void {
    this.hold();
    const release = (): void => this.release();
    work.then(release, release);
  }

  onEnd(action: () => unknown): void {
    if (this.#parts === 0) action();
    else if (this.#onEnd) this.#onEnd.push(action);
    else this.#onEnd = [action];
  }

  /** Counts it as ended, whatever is still running. */
  end(): void {
    const actions = this.#onEnd;
    this.#parts = 0;
    this.#onEnd = undefined;
    if (!actions) return;
    for (const action of actions) {
      try {
        const done = action();
        if (isLater(done)) done.then(undefined, (error: unknown) => this.endFailed(error));
      } catch (error) {
        this.endFailed(error);
      }
    }
  }

  protected abstract endFailed(error: unknown): void;
}
