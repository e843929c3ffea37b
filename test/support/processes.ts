import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'dist/cli.js');
export const BUN = join(ROOT, 'node_modules/.bin/bun');

export const until = (check, timeout = 15_000) => vi.waitUntil(check, { timeout, interval: 10 });

/** Starts a program and collects its output. The caller ends it. */
export function launch(command, args, options = {}) {
  const child = spawn(command, args, { cwd: ROOT, ...options, env: { ...process.env, ...options.env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin?.on('error', () => {});
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, exited };
}

/** The same, ended with the test. */
export function start(command, args, options) {
  const started = launch(command, args, options);
  onTestFinished(() => void started.child.kill('SIGKILL'));
  return started;
}

export function run(command, args, { input = '', ...options } = {}) {
  const { child, exited } = start(command, args, options);
  child.stdin.end(input);
  return exited;
}

export const tsugite = (args, options) => run(process.execPath, [BIN, ...args], options);

export async function urlOf({ output }) {
  return (await until(() => /http:\/\/\S+/.exec(output.stderr)))[0];
}

/** A server on stdio, spoken to line by line. */
export function stdioServer(file, { runtime = process.execPath, args = [], ...options } = {}) {
  const started = start(runtime, [BIN, 'run', file, ...args], options);
  const messages = [];
  createInterface({ input: started.child.stdout }).on('line', (line) => messages.push(JSON.parse(line)));
  const send = (message) =>
    started.child.stdin.write(`${JSON.stringify(Array.isArray(message) ? message : { jsonrpc: '2.0', ...message })}\n`);
  const reply = (id) => until(() => messages.find((message) => message.id === id && !message.method));
  let next = 1000;
  const request = (method, params) => {
    send({ id: ++next, method, params });
    return reply(next);
  };
  return { ...started, messages, send, reply, request };
}

/** A folder outside the project that holds these files, and links to the named packages. */
export function folderWith(files = {}, packages = []) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tsugite-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  mkdirSync(join(folder, 'node_modules'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  for (const name of packages)
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), 'junction');
  return folder;
}
