import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';
import { formatBytes } from '../../base/bytes.js';
import { endAtExit } from '../../base/children.js';
import { isObject } from '../../base/json.js';
import { LineSplitter, TOO_LONG } from '../../base/lines.js';
import { ProtocolError } from '../../protocol/errors.js';
import { parse } from '../../protocol/jsonrpc.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import type { Observer } from '../wirelog/record.js';

/** A server to start. It gets a few harmless variables such as `PATH` and `HOME`, and those in `env`. */
export interface Program {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** How long a program gets to exit after the end of its input, and again after SIGTERM. */
const EXIT_MS = 2000;

/** Speaks to a program over stdio. The official transport hides lines that are not JSON, and how the program ended. */
export class ProgramTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Resolves when the program has ended, with how. */
  ended: Promise<string> = Promise.resolve('it never started');
  /** The client tells stdio from HTTP by this and `pid`. */
  readonly stderr = null;
  #child: ChildProcess | undefined;

  /** With an observer, stderr goes to it too. */
  constructor(
    readonly program: Program,
    readonly observe?: Observer,
  ) {}

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  async start(): Promise<void> {
    const { command, args = [], env, cwd } = this.program;
    const { observe } = this;
    const child = spawn(command, args, {
      cwd,
      env: { ...getDefaultEnvironment(), ...env },
      stdio: ['pipe', 'pipe', observe ? 'pipe' : 'inherit'],
      windowsHide: true,
    });
    this.#child = child;
    // Some programs would outlive the end of their input.
    const forget = endAtExit(() => child.kill());
    const splitter = new LineSplitter(DEFAULT_LIMITS.messageBytes);
    child.stdin?.on('error', () => {});
    child.stdout
      ?.on('data', (chunk: Buffer) => this.#read(splitter.push(chunk)))
      .on('end', () => this.#read(splitter.end()));
    if (child.stderr) createInterface({ input: child.stderr }).on('line', (line) => observe?.('stderr', line, false));
    // A process that it left behind may hold the pipes open.
    child.on('exit', () => setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe?.destroy()), 200).unref());
    this.ended = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        forget();
        resolve(signal ? `it was ended by ${signal}` : `it exited with code ${code}`);
        this.onclose?.();
      });
    });
    await once(child, 'spawn');
    child.on('error', (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const json = JSON.stringify(message);
    this.observe?.('client', json, true);
    this.#child?.stdin?.write(`${json}\n`);
  }

  endInput(): void {
    this.#child?.stdin?.end();
  }

  async close(graceMs = EXIT_MS): Promise<void> {
    const child = this.#child;
    this.endInput();
    const timers = (['SIGTERM', 'SIGKILL'] as const).map((signal, at) =>
      setTimeout(() => child?.kill(signal), (at + 1) * graceMs),
    );
    await this.ended;
    for (const timer of timers) clearTimeout(timer);
  }

  #read(lines: (string | typeof TOO_LONG)[]): void {
    for (const line of lines) {
      if (line === TOO_LONG) {
        // Its request would otherwise wait for ever.
        const problem = `The server sent a message over the limit of ${formatBytes(DEFAULT_LIMITS.messageBytes)}.`;
        this.observe?.('note', problem, false);
        this.onerror?.(new Error(problem));
        void this.close(0);
      } else if (line.trim()) {
        const parsed = parse(line);
        this.observe?.('server', line, !(parsed instanceof ProtocolError));
        for (const message of [parsed].flat())
          if (isObject(message) && message.jsonrpc === '2.0') this.onmessage?.(message as JSONRPCMessage);
      }
    }
  }
}
