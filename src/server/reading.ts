/** What one call has read of one key of its state, and so whether a `set` could overwrite something unseen. */
export class Reading {
  /** What the key held when the call last looked or wrote. */
  value: string | undefined;
  #hasRead = false;
  #pending = 0;
  /** Another call wrote between two reads. The value to be set may come from the first. */
  #isStale = false;
  /** Two parts of the call read at once, so only one of them may write. */
  #isForked = false;
  #hasWritten = false;
  #wasRefused = false;

  /** Whether a write has a condition, and whether that can hold. */
  get state(): 'unread' | 'current' | 'outdated' {
    if (!this.#hasRead) return 'unread';
    return this.#isStale || this.#wasRefused || (this.#isForked && this.#hasWritten) ? 'outdated' : 'current';
  }

  async read(get: () => Promise<string | undefined>): Promise<string | undefined> {
    const isParallel = this.#pending++ > 0;
    const value = await get().finally(() => this.#pending--);
    // A call that has been told of a conflict starts over with what it reads next.
    this.#isStale = !this.#wasRefused && (this.#isStale || (this.#hasRead && value !== this.value));
    this.#isForked = isParallel || (this.#isForked && !this.#hasWritten && !this.#wasRefused);
    [this.value, this.#hasRead, this.#hasWritten, this.#wasRefused] = [value, true, false, false];
    return value;
  }

  /** `over` is what the write replaced. */
  wrote(value: string | undefined, over: string | undefined): void {
    this.#isStale ||= this.#hasRead && over !== this.value;
    [this.value, this.#hasWritten] = [value, true];
  }

  refused(): void {
    this.#wasRefused = true;
  }
}
