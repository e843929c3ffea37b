import type { Report } from '../base/report.js';

/** A transport that is serving. `stop` answers the calls that are running. */
interface Served {
  readonly report: Report;
  stop(): Promise<void>;
}

/** Registered, because `tsugite run` and the file that it runs may hold different copies of this package. */
const SERVED = Symbol.for('tsugite.served');

const holder = globalThis as { [SERVED]?: Set<Served> };

/** Tells whoever owns the process of a transport, and gives what takes that back. As a library, it does nothing. */
export function stopOnCrash(served: Served): () => void {
  holder[SERVED]?.add(served);
  return () => holder[SERVED]?.delete(served);
}

/**
 * For a process that exists to serve: one handler's stray error must not lose other callers' calls. A rejection is
 * logged. After an exception nothing can be trusted, so running calls are answered and the process ends.
 */
export function ownProcess(): void {
  if (holder[SERVED]) return;
  const all = new Set<Served>();
  holder[SERVED] = all;
  let isStopping = false;

  function handle(event: 'unhandledRejection' | 'uncaughtException', act: (report: Report, error: unknown) => void) {
    process.on(event, (error: unknown) => {
      // A program that has a listener of its own decides what happens.
      if (process.listenerCount(event) > 1) return;
      const [first] = all;
      if (first) return act(first.report, error);
      // Start-up has failed.
      console.error(error);
      process.exit(1);
    });
  }

  handle('unhandledRejection', (report, error) => report('A promise was rejected, and nothing awaited it', { error }));
  handle('uncaughtException', (report, error) => {
    report('An error was thrown outside any call, so the server stops once running calls are answered', { error });
    if (isStopping) return;
    isStopping = true;
    void Promise.allSettled([...all].map(({ stop }) => stop())).then(() => process.exit(1));
  });
}
