import { type Line, LineSplitter, TOO_LONG } from '../../base/lines.js';
import { checkOptions } from '../../base/options.js';
import { ProtocolError } from '../../protocol/errors.js';
import { parseLimited, tooLarge } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { anonymousPeer } from '../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE } from '../../protocol/revisions.js';
import { type AnyServer, coreOf } from '../../server/catalogue/core.js';
import type { Channel } from '../../server/contract/channel.js';
import { dispatch, refuse } from '../../server/dispatch/dispatch.js';
import { Connection } from '../../server/runtime/connection.js';
import { RunningService } from '../../server/runtime/service.js';
import { stopOnCrash } from '../process.js';
import { markServing } from '../serving.js';
import type { Observer } from '../wirelog/record.js';
import { type LogOption, recorderFor } from '../wirelog/recorder.js';
import { guardStdout } from './guard.js';

/** Replies are joined into one write, up to about this many characters. */
const WRITE_AT = 64 * 1024;

/** How long the last replies may take to leave, after a signal. */
const FLUSH_MS = 1000;

/** Serves on stdin and stdout. The process exits when the host closes either, or sends SIGTERM or SIGINT. */
export function serveStdio(server: AnyServer, options: LogOption = {}): void {
  const core = coreOf(server, 'serveStdio()');
  checkOptions(options, ['log'], 'serveStdio()');
  if (!markServing('stdio', server))
    throw new Error('This process already serves on stdio. Combine servers with mount().');
  new Pipe(new RunningService(core, true), recorderFor(options.log, core.limits.logBytes)?.observer()).start();
}

class Pipe implements Channel {
  readonly streams = true;
  readonly #write = guardStdout();
  readonly #connection: Connection;
  readonly #splitter: LineSplitter;
  /** Lines read and not yet dispatched, from `#next` on. */
  #lines: Line[] = [];
  #next = 0;
  #out = '';
  #flushPlanned = false;
  /** The host is not reading, so neither do we. */
  #blocked = false;
  #inputEnded = false;
  #outputBroken = false;
  #exitCode = 0;
  #closing: Promise<void> | undefined;

  constructor(
    service: RunningService,
    readonly observe: Observer | undefined,
  ) {
    this.#connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
    this.#connection.push = (json) => this.send(json);
    this.#splitter = new LineSplitter(service.core.limits.messageBytes);
  }

  start(): void {
    const { stdin, stdout } = process;
    const endInput = (): void => {
      this.#inputEnded = true;
      this.#read(this.#splitter.end());
    };
    const close = (): void => void this.#close();
    stdin.on('data', (chunk: Buffer) => this.#read(this.#splitter.push(chunk)));
    stdin.on('end', endInput).on('error', endInput);
    stdout.on('drain', () => {
      this.#blocked = false;
      if (!this.#closing) stdin.resume();
      this.#read([]);
    });
    stdout.on('error', () => {
      this.#outputBroken = true;
      close();
    });
    process.on('SIGTERM', close).on('SIGINT', close);
    const { report, extensions } = this.#connection.service;
    stopOnCrash({ report, stop: () => this.#stop() });
    extensions.starting?.catch((error: unknown) => {
      report('The server could not start', { error });
      this.#exitCode = 1;
      close();
    });
  }

  send(json: string, expendable?: boolean): void {
    if (expendable && process.stdout.writableLength > LIMITS.backlogBytes) return;
    this.reply(json);
    // A handler that reports progress from a busy loop never yields, so its reports cannot wait for that.
    this.#flush();
  }

  reply(json?: string): void {
    if (json === undefined) return;
    this.observe?.('server', json, true);
    this.#out += json;
    // Before its newline, since joining that on would copy a large reply once more.
    if (this.#out.length >= WRITE_AT) this.#flush();
    this.#out += '\n';
    if (this.#flushPlanned) return;
    this.#flushPlanned = true;
    // Runs after the promises that are already settled, so their replies share the write.
    process.nextTick(this.#plannedFlush);
  }

  #read(lines: Line[]): void {
    if (this.#closing) return;
    const queue = this.#next < this.#lines.length ? this.#lines.slice(this.#next).concat(lines) : lines;
    let next = 0;
    this.#flushPlanned = true;
    while (next < queue.length && !this.#blocked) {
      const line = queue[next++] as Line;
      if (line === TOO_LONG) {
        this.observe?.('note', 'A message was over the size limit.', false);
        refuse(undefined, tooLarge(this.#splitter.limit), this.#connection, this);
      } else if (line.charCodeAt(0) === 0x7b || line.trim()) {
        const message = parseLimited(line);
        this.observe?.('client', line, !(message instanceof ProtocolError));
        dispatch(message, line, this.#connection, this);
      }
    }
    this.#plannedFlush();
    this.#lines = next < queue.length ? queue : [];
    this.#next = next;
    if (this.#inputEnded && this.#lines.length === 0) void this.#close();
  }

  readonly #plannedFlush = (): void => {
    this.#flushPlanned = false;
    this.#flush();
  };

  #flush(): void {
    const out = this.#out;
    this.#out = '';
    if (out === '' || this.#outputBroken || this.#write(out)) return;
    this.#blocked = true;
    process.stdin.pause();
  }

  async #close(): Promise<void> {
    await this.#stop();
    setImmediate(() => process.exit(this.#exitCode));
  }

  /** Answers the calls that are running, and waits for their replies to leave. */
  #stop(): Promise<void> {
    process.stdin.pause();
    this.#closing ??= this.#connection.service.close().then(
      () =>
        new Promise((resolve) => {
          this.#flush();
          if (this.#outputBroken) resolve();
          else this.#write('', () => resolve());
          // After the end of input the host may still be reading slowly. After a signal it wants us gone.
          if (!this.#inputEnded) setTimeout(resolve, FLUSH_MS);
        }),
    );
    return this.#closing;
  }
}
