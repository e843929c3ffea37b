const SIGNALS = ['SIGTERM', 'SIGINT'] as const;
const closers = new Set<() => Promise<void>>();

/** Our listeners go as the servers start closing, so a second signal ends the process at once. */
function onSignal(signal: NodeJS.Signals): void {
  // A program that has a listener of its own decides when to exit.
  const isOurs = process.listenerCount(signal) === 1;
  void Promise.all([...closers].map((close) => close())).then(() => isOurs && process.exit(0));
}

/** Closes a server gently when the process is told to end. It gives what undoes that. */
export function closeOnSignal(close: () => Promise<void>): () => void {
  if (closers.add(close).size === 1) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  return () => {
    if (closers.delete(close) && closers.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
