import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { until } from '../support/processes.js';
import { clientOf, listening, MODERN, newServer, rawClient, TASKS } from '../support/wire.js';

function worker(limits?, task = true) {
  const server = newServer({ limits: { taskWaitMs: 300, ...limits } });
  const seen = { runs: 0, aborted: 0, finish: () => {} };
  const options = {
    task,
    input: z.object({ quick: z.boolean().optional(), ask: z.boolean().optional() }),
    output: z.object({ sure: z.boolean() }),
  };
  server.tool('job', options, async ({ quick, ask }, ctx) => {
    seen.runs++;
    ctx.signal.addEventListener('abort', () => seen.aborted++);
    if (!quick) {
      await new Promise((resolve) => {
        seen.finish = resolve;
        setTimeout(ctx.progress, 500, 1, 4, 'rows');
      });
    }
    return { sure: !ask || (await ctx.confirm('Sure?')) };
  });
  const outer = newServer({ limits: { taskWaitMs: 300, ...limits } });
  outer.mount(server, { prefix: 'p' });
  return { server: outer, seen };
}

describe('with the extension', () => {
  async function started(...settings) {
    const { server, seen } = worker(...settings);
    const client = await rawClient(await listening(server), MODERN, TASKS);
    const start = async (args?) => (await client.request('tools/call', { name: 'p_job', arguments: args })).result;
    const { taskId } = await start();
    const get = async () => {
      const { result, error } = await client.request('tasks/get', { taskId });
      return result ?? error;
    };
    return { client, seen, start, taskId, get };
  }

  test('progress shows, and cancellation aborts the handler for good', async () => {
    const { client, seen, taskId, get } = await started();
    await until(async () => (await get()).statusMessage === '1/4 rows');
    await client.request('tasks/cancel', { taskId });
    seen.finish();
    expect([(await get()).status, seen.aborted]).toEqual(['cancelled', 1]);
    expect((await client.request('tools/list')).result.tools).toHaveLength(1);
  });

  test('a task is stopped at its time to live, and then forgotten', async () => {
    const { seen, get } = await started({}, { ttlMs: 300 });
    await until(async () => (await get()).status === 'failed');
    expect(seen.aborted).toBe(1);
    await until(async () => (await get()).code === -32602);
  });

  test('bad arguments and the limit make no task', async () => {
    const { seen, start } = await started({ runningTasks: 1 });
    expect((await start({ quick: 'x' })).content[0].text).toContain('Invalid arguments');
    expect([(await start()).content[0].text, seen.runs]).toEqual([expect.stringContaining('runningTasks'), 1]);
  });
});

describe.each(['2025-06-18', MODERN])('without it, in %s', (protocol) => {
  test('a quick result comes at once, and a slow one through a handle, with its questions', async () => {
    const { server, seen } = worker();
    const client = await clientOf(server, { protocol, answer: () => false });
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['p_job', 'p_job_result']);
    expect((await client.call('p_job', { quick: true, ask: true })).structuredContent).toEqual({ sure: false });
    const { taskId, next } = (await client.call('p_job', { ask: true })).structuredContent;
    expect(next).toContain('call p_job_result');
    await expect
      .poll(async () => (await client.call('p_job_result', { taskId })).structuredContent, { timeout: 10_000 })
      .toMatchObject({
        status: 'working',
        progress: '1/4 rows',
      });
    seen.finish();
    for (const _ of [1, 2])
      expect((await client.call('p_job_result', { taskId })).structuredContent).toEqual({ sure: false });
    expect(seen.runs).toBe(2);
  });

  test('a handle cancels, and a required task is refused', async () => {
    const { server, seen } = worker();
    const client = await clientOf(server, { protocol });
    const { taskId } = (await client.call('p_job')).structuredContent;
    await client.call('p_job_result', { taskId, cancel: true });
    expect([await client.call('p_job_result', { taskId }), seen.aborted]).toMatchObject([
      { isError: true, text: 'The task was cancelled.' },
      1,
    ]);
    await expect(
      (await clientOf(worker({}, { required: true }).server, { protocol })).call('p_job'),
    ).rejects.toMatchObject({ code: -32021 });
  });
});
