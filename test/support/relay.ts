import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { apiKeys } from 'tsugite/auth';
import { fromServer } from 'tsugite/sources';
import { onTestFinished } from 'vitest';
import { pinRevision } from '../../src/transport/client/revision.js';
import { folderWith, ROOT, start, until, urlOf } from './processes.js';
import { listening, MODERN } from './wire.js';

export const LEGACY = '2025-06-18';

const keyOf = (subject) => `${subject}-0123456789abcdef`;

/** An older server that is yet to be started, and the means to steer it. */
export function olderServer(...flags) {
  const folder = folderWith({ journal: '' });
  const args = [join(ROOT, 'test/fixtures/sdk-v1-stateful.mjs'), ...flags];
  const journal = () => readFileSync(join(folder, 'journal'), 'utf8').split('\n');
  return {
    program: { command: process.execPath, args, env: { FOLDER: folder } },
    journal,
    noted: (line) => until(() => journal().includes(line)),
    open: (gate) => writeFileSync(join(folder, gate), ''),
    pids: () => journal().flatMap((line) => (line.startsWith('started ') ? Number(line.slice(8)) : [])),
  };
}

/** The same, relayed. `serve` puts it on HTTP for anybody, and `serveWithKeys` for ann, bob and cy. */
export async function relayed(options = {}, ...flags) {
  const old = olderServer(...flags);
  const { command, args, env } = old.program;
  const target = flags.includes('--http') ? { url: await urlOf(start(command, args, { env })) } : old.program;
  const server = await fromServer(target, options);
  onTestFinished(server.close);
  const keys = ['ann', 'bob', 'cy'].map((subject) => ({ subject, key: keyOf(subject) }));
  return {
    ...old,
    server,
    serve: () => listening(server),
    serveWithKeys: () => listening(server, { auth: apiKeys(keys) }),
  };
}

/** A user who notes each question, and answers it with its own text when `ready` has resolved. */
export function user(ready?) {
  const seen = [];
  const answer = async ({ message }) => {
    seen.push(message);
    await ready;
    return { name: `yes to ${message}` };
  };
  return { seen, answer };
}

export function signalled() {
  let fire: () => void;
  const fired = new Promise<void>((resolve) => {
    fire = resolve;
  });
  return { fired, fire };
}

/** The official client over HTTP, with such a user unless `askable` is false. */
export async function caller(url, { subject, protocol = MODERN, askable = true, ready } = {} as never) {
  const { seen, answer } = user(ready);
  const capabilities = askable ? { elicitation: {} } : {};
  const client = new Client({ name: 't', version: '1' }, { ...pinRevision(protocol), capabilities });
  if (askable)
    client.setRequestHandler('elicitation/create', async ({ params }) => ({
      action: 'accept',
      content: await answer(params),
    }));
  const headers = subject ? { 'x-api-key': keyOf(subject) } : {};
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  const call = async (name, args = {}, options?) =>
    (await client.callTool({ name, arguments: args }, options)).content[0].text;
  return { client, seen, call };
}

/** Starts a call, and cancels it when the older server has begun it. */
export async function abandon(old, client, name, args) {
  const controller = new AbortController();
  const calling = client.call(name, args, { signal: controller.signal }).catch(() => {});
  await old.noted(`began ${args.who}`);
  controller.abort();
  await calling;
}

/** Notes the calls that the relay has seen cancelled. Over HTTP that is later than the client's own rejection. */
export function cancellations(server) {
  const cancelled = [];
  server.use((ctx, next) => {
    ctx.signal.addEventListener('abort', () => cancelled.push(ctx.params.arguments?.who));
    return next();
  });
  return (who) => until(() => cancelled.includes(who));
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
