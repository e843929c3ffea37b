import { formatBytes } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import { connectionName, encodeRecord, type Observer } from './record.js';

type Fs = typeof import('node:fs');

export interface LogOption {
  /** A file to append every message to. Default: `TSUGITE_LOG` in the environment, and otherwise none. */
  log?: string;
}

/** Records that wait are written at the end of the event loop's turn, or once they are this long. */
const WRITE_AT = 256 * 1024;

/** The file is opened again this often, so that it can be moved away or deleted while it is in use. */
const REOPEN_MS = 1000;

/** Keeps room under the cap for the record that says that it was reached. */
const NOTE_BYTES = 256;

/** The recorder that a `log` option, or else the environment, asks for. */
export function recorderFor(log: unknown, limit: number): Recorder | undefined {
  if (log !== undefined && typeof log !== 'string') throw new TypeError('log must be the path of a file.');
  const file = log ?? globalThis.process?.env?.TSUGITE_LOG;
  if (!file) return undefined;
  // Not imported, so that the fetch adapter still loads where there are no files.
  const [fs, path] = [
    globalThis.process?.getBuiltinModule?.('node:fs'),
    globalThis.process?.getBuiltinModule?.('node:path'),
  ];
  if (!fs || !path) throw new TypeError('A wire log needs a runtime that has files, such as Node 20.16 or later.');
  return new Recorder(fs, path.resolve(file), limit);
}

/** Appends to a wire log. It never throws. Each write holds whole lines, so processes that share a file tear none. */
export class Recorder {
  readonly name = connectionName();
  #pending = '';
  #fd: number | undefined;
  #openedAt = 0;
  #problem: string | undefined;

  constructor(
    readonly fs: Fs,
    readonly file: string,
    readonly limit: number,
  ) {
    process.on('exit', this.flush);
  }

  observer(within?: string): Observer {
    const conn = within === undefined ? this.name : `${this.name}/${within}`;
    return (from, text, isJson) => this.append(encodeRecord(conn, from, text, isJson));
  }

  append(line: string): void {
    if (this.#pending === '') setImmediate(this.flush);
    this.#pending += `${line}\n`;
    if (this.#pending.length >= WRITE_AT) this.flush();
  }

  readonly flush = (): void => {
    const text = this.#pending;
    this.#pending = '';
    if (text === '') return;
    try {
      if (Date.now() - this.#openedAt > REOPEN_MS) this.#open();
      if (this.#fd !== undefined) this.#write(this.#fd, Buffer.from(text));
    } catch (error) {
      this.#release();
      const problem = messageOf(error);
      if (problem !== this.#problem)
        console.error(`tsugite: messages are not being recorded in ${this.file}: ${problem}`);
      this.#problem = problem;
    }
  };

  close(): void {
    this.flush();
    this.#release();
    this.#openedAt = 0;
    process.off('exit', this.flush);
  }

  #open(): void {
    const { fs } = this;
    this.#release();
    this.#openedAt = Date.now();
    const fd = fs.openSync(this.file, 'a+', 0o600);
    this.#fd = fd;
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) return;
    const read = (at: number, length: number): string => {
      const bytes = Buffer.alloc(length);
      return bytes.toString('utf8', 0, fs.readSync(fd, bytes, 0, length, at));
    };
    if (!'{"v":'.startsWith(read(0, 16).trim().slice(0, 5))) throw new Error('the file exists, and is not a wire log.');
    if (stats.mode & 0o077) fs.fchmodSync(fd, 0o600);
    // A line that a crash or a full disk cut short must not take the next one with it.
    if (stats.size > 0 && read(stats.size - 1, 1) !== '\n') fs.writeSync(fd, '\n');
  }

  #write(fd: number, bytes: Buffer): void {
    const room = this.limit - NOTE_BYTES - this.fs.fstatSync(fd).size;
    if (bytes.length <= room) {
      this.fs.appendFileSync(fd, bytes);
      this.#problem = undefined;
      return;
    }
    const full = `it has reached its limit of ${formatBytes(this.limit)}. Move it away, or raise limits.logBytes.`;
    if (room >= 0) {
      const fitting = bytes.subarray(0, bytes.lastIndexOf('\n', room - 1) + 1);
      const note = encodeRecord(this.name, 'note', `Messages are missing here: ${full}`, false);
      if (room > 0 && (fitting.length > 0 || this.#problem !== full)) this.fs.appendFileSync(fd, `${fitting}${note}\n`);
    }
    throw new Error(full);
  }

  #release(): void {
    if (this.#fd !== undefined) this.fs.close(this.#fd, () => {});
    this.#fd = undefined;
  }
}
