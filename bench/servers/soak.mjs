// The server of the soak, on stdio and HTTP at once. It needs --expose-gc.
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from 'tsugite';
import { serveHttp } from 'tsugite/http';
import { serveStdio } from 'tsugite/stdio';
import * as z from 'zod';

const server = new McpServer({ name: 'soak', limits: { questionMs: 1000, waitingCalls: 10_000 } });
const input = z.object({ tag: z.string() });
let hanging = 0;

server.tool('echo', { input }, ({ tag }) => tag);
server.tool('large', { input }, ({ tag }) => tag + ' '.repeat(200_000));
server.tool('ask', { input }, async ({ tag }, ctx) => (await ctx.confirm('Sure?')) && tag);
server.tool('job', { input, task: { ttlMs: 500 } }, ({ tag }) => tag);
server.tool('later', { input }, async ({ tag }, { progress, state }) => {
  progress(1);
  await state.set(tag, 1, { ttlMs: 100 }).catch(() => {});
  return sleep(1, tag);
});
server.tool('hang', { input }, (_, { progress, signal }) => {
  hanging++;
  progress(1);
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(hanging--)));
});
server.tool('measure', { input }, () => {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return { megabytes: (heapUsed + arrayBuffers) / 1e6, hanging };
});

serveStdio(server);
console.error((await serveHttp(server, { port: 0 })).url);
