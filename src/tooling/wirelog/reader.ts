import { type FileHandle, open, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Line, LineSplitter, TOO_LONG } from '../../base/lines.js';
import { decodeRecord, type WireRecord } from '../../transport/wirelog/record.js';

export interface LogLine {
  readonly line: string;
  readonly record: WireRecord;
}

/** Room for a message of the default limit, even with every byte escaped. */
const LONGEST_LINE = 128 * 1024 * 1024;
const CHUNK = 64 * 1024;
const POLL_MS = 100;

/** Reads a wire log a few lines at a time, in constant memory. A damaged line is reported and skipped. */
export async function* readLog(file: string, follow = false): AsyncGenerator<LogLine[]> {
  let number = 0;
  let records = 0;
  const damaged: number[] = [];
  for await (const lines of follow ? followLines(file) : readLines(file)) {
    yield lines.flatMap((line) => {
      number++;
      if (line !== TOO_LONG && !line.trim()) return [];
      const record = line === TOO_LONG ? undefined : decodeRecord(line);
      if (record) records++;
      else if (damaged.length < 10) damaged.push(number);
      return record ? { line: line as string, record } : [];
    });
    if (records === 0 && damaged.length >= 10) break;
  }
  if (damaged.length === 0) return;
  if (records === 0) throw new Error(`${file} is not a wire log: line ${damaged[0]} is not a record in UTF-8 JSON.`);
  console.error(
    `tsugite: skipped what is not a whole record, on line ${damaged.join(', ')}${damaged.length < 10 ? '' : ' and maybe more'} of ${file}.`,
  );
}

function openLog(file: string): Promise<FileHandle> {
  return open(file).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new Error(`There is no file ${file}.`) : error;
  });
}

/** The lines that are complete in what the file has beyond the handle's place. */
async function* readOn(handle: FileHandle, splitter: LineSplitter): AsyncGenerator<Line[], number> {
  for (let total = 0; ; ) {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(CHUNK), 0, CHUNK, null);
    if (bytesRead === 0) return total;
    total += bytesRead;
    yield splitter.push(buffer.subarray(0, bytesRead));
  }
}

async function* readLines(file: string): AsyncGenerator<Line[]> {
  const handle = await openLog(file);
  const splitter = new LineSplitter(LONGEST_LINE);
  try {
    yield* readOn(handle, splitter);
    yield splitter.end();
  } finally {
    await handle.close();
  }
}

/** Never ends. It waits for the file to appear, and starts over when that is emptied or replaced. */
async function* followLines(file: string): AsyncGenerator<Line[]> {
  const look = () => stat(file).catch(() => undefined);
  for (;;) {
    if (!(await look())) console.error(`Waiting for ${file}.`);
    while (!(await look())) await sleep(POLL_MS);
    const handle = await openLog(file);
    try {
      const { ino } = await handle.stat();
      const splitter = new LineSplitter(LONGEST_LINE);
      for (let read = 0, same = true; same; ) {
        await sleep(POLL_MS);
        const now = await look();
        same = now?.ino === ino && now.size >= read;
        read += yield* readOn(handle, splitter);
      }
    } finally {
      await handle.close();
    }
  }
}
