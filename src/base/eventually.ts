/** A value now or later. Work stays synchronous until something really waits, which saves a promise per call. */
export type Eventually<T> = T | PromiseLike<T>;

export function isLater<T>(value: Eventually<T>): value is PromiseLike<T> {
  return typeof value === 'object' && value !== null && typeof (value as PromiseLike<T>).then === 'function';
}

export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return isLater(value) ? Promise.resolve(value).then(next) : next(value);
}

/** A timer that does not keep the process alive. */
export function quietTimer(action: () => void, ms: number): ReturnType<typeof setTimeout> {
  const timer = setTimeout(action, ms);
  timer.unref?.();
  return timer;
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Waits for `work`, but no longer than `ms`. It tells whether the work ended in time. */
export function within(ms: number, work: PromiseLike<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, false);
    Promise.resolve(work)
      .then(() => resolve(true), reject)
      .finally(() => clearTimeout(timer));
  });
}
