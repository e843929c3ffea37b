import { once } from 'node:events';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import spawn from 'cross-spawn';
import { type Line, LineSplitter, TOO_LONG } from '../../base/lines.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import type { Observer, Sender } from '../../transport/wirelog/record.js';
import { recorderFor } from '../../transport/wirelog/recorder.js';

/** Stands between a host and a program. The bytes are piped, and the log reads a copy. */
export async function tap({ log }: { log: string }, [command, ...args]: string[]): Promise<void> {
  const observe = recorderFor(log, DEFAULT_LIMITS.logBytes)?.observer();
  if (command === undefined || !observe)
    throw new Error('Name a file and a server: tsugite tap --log FILE -- COMMAND.');
  // A tsugite server behind the tap would record everything a second time.
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'], env: { ...process.env, TSUGITE_LOG: '' } });
  await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new Error(`There is no program ${command}.`) : error;
  });
  const { stdin, stdout } = child as typeof child & { stdin: NodeJS.WritableStream; stdout: Readable };
  copyToLog(process.stdin, 'client', observe).pipe(stdin.on('error', () => {}));
  copyToLog(stdout, 'server', observe).pipe(process.stdout.on('error', () => stdout.destroy()));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals];
  process.stdout.write('', () => process.exit(code ?? 128 + constants.signals[signal]));
}

function copyToLog(stream: Readable, from: Sender, observe: Observer): Readable {
  const splitter = new LineSplitter(DEFAULT_LIMITS.messageBytes);
  const note = (lines: Line[]): void => {
    for (const line of lines) {
      if (line === TOO_LONG)
        observe('note', `A message from the ${from} was passed on, but is too large to record.`, false);
      else if (line.trim()) observe(from, line);
    }
  };
  return stream.on('data', (chunk: Buffer) => note(splitter.push(chunk))).on('end', () => note(splitter.end()));
}
