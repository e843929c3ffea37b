import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { formatBytes } from '../base/bytes.js';
import { endAtExit } from '../base/children.js';
import { ToolError } from '../protocol/errors.js';

interface Settings {
  stdin: string | Uint8Array | undefined;
  cwd: string | undefined;
  env: Record<string, string> | undefined;
  signal: AbortSignal;
  timeoutMs: number;
  outputBytes: number;
}

const STDERR_BYTES = 16 * 1024;

function killTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
    else process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

/** Runs a program in a process group of its own. `code` is a signal's name if one ended it, and `stderr` only the end. */
export function runProgram(
  program: string,
  args: string[],
  { stdin, cwd, env, signal, timeoutMs, outputBytes }: Settings,
): Promise<{ code: number | string | null; stdout: Buffer; stderr: Buffer }> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = spawn(program, args, {
      cwd,
      env: env && { ...process.env, ...env },
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const forget = endAtExit(() => killTree(child));
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = Buffer.alloc(0);
    const release = (): void => {
      forget();
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    };
    const stop = (reason: unknown): void => {
      release();
      killTree(child);
      child.stdout?.destroy();
      child.stderr?.destroy();
      reject(reason);
    };
    const abort = (): void => stop(signal.reason);
    const timer = setTimeout(
      () => stop(new ToolError(`${program} was stopped after ${timeoutMs / 1000} s (timeoutMs).`)),
      timeoutMs,
    );
    signal.addEventListener('abort', abort);
    child.on('error', (error: NodeJS.ErrnoException) =>
      stop(
        error.code === 'ENOENT'
          ? new ToolError(`There is no program ${program}${cwd ? `, or no folder ${cwd}` : ''}.`)
          : error,
      ),
    );
    child.stdout.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= outputBytes) chunks.push(chunk);
      else
        stop(
          new ToolError(
            `${program} was stopped after ${formatBytes(outputBytes)} of output (outputBytes). Ask for less.`,
          ),
        );
    });
    child.stderr.on('data', (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_BYTES);
    });
    child.stdin.on('error', () => {}).end(stdin);
    child.on('close', (code, killedBy) => {
      release();
      resolve({ code: code ?? killedBy, stdout: Buffer.concat(chunks), stderr });
    });
  });
}
