/** What one call has read of one key of its state, and so whether a `set` could overwrite something unseen. */
export class KeyHistory {
  /** What the key held when the call last looked or wrote. */
  value: string | undefined;
  /** How often the call has set the key. */
  sets = 0;
  #hasRead = false;
  /** The reads since its last write. Each may be by another part of the call, which then has a write of its own. */
  #reads = 0;
  /** Another call wrote between two reads. The value to be set may come from the first. */
  #isStale = false;
  /** The call itself has written since a read that may still be in use. Reading again puts that right. */
  #isOvertaken = false;
  #wasRefused = false;

  /** Whether a write has a condition, and whether that can hold. */
  get state(): 'unread' | 'current' | 'outdated' {
    if (!this.#hasRead) return 'unread';
    return this.#isStale || this.#isOvertaken || this.#wasRefused ? 'outdated' : 'current';
  }

  read(value: string | undefined): void {
    // A call that has been told of a conflict starts over with what it reads next.
    this.#isStale = !this.#wasRefused && (this.#isStale || (this.#hasRead && value !== this.value));
    this.#reads = this.#wasRefused ? 1 : this.#reads + 1;
    [this.value, this.#hasRead, this.#isOvertaken, this.#wasRefused] = [value, true, false, false];
  }

  set(value: string | undefined): void {
    this.sets++;
    [this.value, this.#isOvertaken, this.#reads] = [value, this.#reads > 1, 0];
  }

  /** `over` is what the update replaced. */
  updated(value: string, over: string | undefined): void {
    this.#isStale ||= this.#hasRead && over !== this.value;
    this.#isOvertaken ||= this.#reads > 0;
    [this.value, this.#reads] = [value, 0];
  }

  refused(): void {
    this.#wasRefused = true;
  }
}
