import { execFile } from 'node:child_process';
import { endAtExit } from '../base/children.js';
import { type Dialog, NoDesktopError } from './dialog.js';
import { currentSystem } from './systems.js';

/** Settles when the last dialog in the queue has closed. */
let queue: Promise<unknown> = Promise.resolve();

/** Shows a dialog after those before it. Once `signal` aborts, it closes or leaves the queue, and rejects. */
export function show(dialog: Dialog, signal: AbortSignal): Promise<string | false> {
  signal.throwIfAborted();
  const shown = dialog.kind === 'banner' ? open(dialog, signal) : queue.then(() => open(dialog, signal));
  if (dialog.kind !== 'banner') queue = shown.catch(() => {});
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    shown.then(resolve, reject);
  });
}

async function open(dialog: Dialog, signal: AbortSignal): Promise<string | false> {
  signal.throwIfAborted();
  const system = currentSystem();
  const { program, args, env } = system.invoke(dialog);
  const [error, stdout, stderr] = await new Promise<[{ code?: unknown } | null, string, string]>((resolve) => {
    const child = execFile(
      program,
      args,
      { env: { ...process.env, ...env }, signal, windowsHide: true },
      (...outcome) => {
        forget();
        resolve(outcome);
      },
    );
    const forget = endAtExit(() => child.kill());
    child.stdin?.end();
  });
  signal.throwIfAborted();
  if (error?.code === 'ENOENT') throw new NoDesktopError(`there is no program ${program}. ${system.remedy}`);
  return system.read({ code: error ? (error.code as number | null) : 0, stdout, stderr }, dialog);
}
