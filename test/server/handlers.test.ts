// Limits, cancellation and shutdown are about the handler that is running, not about its request.
import { on, once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from 'tsugite/apps';
import { bearer } from 'tsugite/auth';
import { toFetch } from 'tsugite/fetch';
import { serveHttp } from 'tsugite/http';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { BIN, folderWith, run, start, stdioServer, tsugite, until, urlOf } from '../support/processes.js';
import {
  events,
  listening,
  MODERN,
  modernMeta,
  newServer,
  nextMessage,
  rawClient,
  retryOf,
  stderrLines,
  TASKS,
  textOf,
  withToken,
} from '../support/wire.js';

const auth = bearer((subject) => ({ subject }));
afterEach(() => vi.useRealTimers());

/** A server whose handlers end when the test says so. */
async function limited(concurrent, revision = MODERN, capabilities = TASKS, limits = {}) {
  const server = newServer({ limits });
  const running = [];
  const wait = (_, { signal }) => new Promise((resolve) => running.push({ signal, end: () => resolve('ended') }));
  server.tool('wait', {}, wait);
  server.tool('timed', { timeoutMs: 1 }, wait);
  server.tool('raced', {}, wait);
  server.tool('job', { task: true }, wait);
  server.tool('ask', {}, (_, ctx) => ctx.confirm('Sure?'));
  server.tool('polite', {}, (_, ctx) => {
    if (ctx.meta.progressToken) ctx.progress(1);
    ctx.signal.addEventListener('abort', () => running.find(({ signal }) => signal === ctx.signal).end());
    return wait(_, ctx);
  });
  server.use((ctx, next) => (ctx.name === 'raced' ? Promise.race([next(), sleep(1, 'too slow')]) : next()));
  const url = await listening(server, { auth, rateLimit: { concurrent } });
  const raw = await rawClient(url, revision, capabilities, withToken('ann'));
  return { url, raw, running, status: async () => (await raw.post('tools/list')).status };
}

describe('concurrent counts', () => {
  test('an open question, whose answer still passes', async () => {
    const { raw, status } = await limited(1);
    const { result } = await raw.request('tools/call', { name: 'ask' });
    expect(await status()).toBe(429);
    expect(textOf(await raw.request('tools/call', retryOf({ name: 'ask' }, result)))).toBe('true');
    expect(await status()).toBe(200);
  });

  test('a task, which can still be polled, until its handler has ended after a cancellation', async () => {
    const { raw, running, status } = await limited(1);
    const { taskId } = (await raw.request('tools/call', { name: 'job' })).result;
    await raw.request('tasks/cancel', { taskId });
    expect([(await raw.request('tasks/get', { taskId })).result.status, await status()]).toEqual(['cancelled', 429]);
    running[0].end();
    expect(await status()).toBe(200);
  });

  test('a task that a host without the extension can still wait for', async () => {
    const { raw, running } = await limited(1, MODERN, {}, { taskWaitMs: 300 });
    const { taskId } = (await raw.request('tools/call', { name: 'job' })).result.structuredContent;
    const wait = () => raw.request('tools/call', { name: 'job_result', arguments: { taskId } });
    expect((await wait()).result.structuredContent.status).toBe('working');
    running[0].end();
    expect(textOf(await wait())).toBe('ended');
  });

  test.each(['timed', 'raced'])('a handler that goes on after its call was answered (%s)', async (name) => {
    const { raw, running, status } = await limited(1);
    await raw.request('tools/call', { name });
    expect(await status()).toBe(429);
    running[0].end();
    expect(await status()).toBe(200);
  });

  test('a handler that never ends, for five minutes after it was aborted', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const logged = stderrLines();
    const server = newServer();
    server.tool('hangs', { timeoutMs: 1 }, () => new Promise(() => {}));
    const raw = await rawClient('http://localhost/mcp', MODERN, {}, toFetch(server, { rateLimit: { concurrent: 1 } }));
    const reply = raw.request('tools/call', { name: 'hangs' });
    await vi.waitFor(() => reply);
    await vi.advanceTimersByTimeAsync(290_000);
    expect((await raw.post('tools/list')).status).toBe(429);
    await vi.advanceTimersByTimeAsync(10_000);
    expect([(await raw.post('tools/list')).status, logged]).toEqual([
      200,
      [expect.stringContaining('has ignored ctx.signal')],
    ]);
  });
});

describe('the calls of a 2025 client that has vanished', () => {
  /** Starts calls and cuts their connections. With `_meta`, it gives the id of an event of the first. */
  async function vanish({ url, raw, running }, count, _meta?) {
    const headers = { ...raw.headers, authorization: 'Bearer ann' };
    const sent = Array.from({ length: count }, (_, id) =>
      request(url, { method: 'POST', headers, agent: false })
        .on('error', () => {})
        .end(JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'polite', _meta } })),
    );
    const eventIds = sent.map(async (one) => {
      const [response] = await once(one, 'response');
      for await (const [text] of on(response, 'data')) if (/^id: /m.test(text)) return /^id: (.+)$/m.exec(text)[1];
    });
    const all = Promise.allSettled(eventIds);
    const id = _meta && (await all)[0].value;
    await until(() => running.length === count);
    for (const one of sent) one.destroy();
    return id;
  }
  const areAborted = ({ running }) => running.every(({ signal }) => signal.aborted);

  test('are aborted at once if it has nothing to resume by', async () => {
    const served = await limited(20, '2025-06-18');
    await vanish(served, 20);
    await until(() => areAborted(served));
    expect(await served.status()).toBe(200);
  });

  test('go on while they can be resumed', async () => {
    const served = await limited(20, '2025-06-18');
    const id = await vanish(served, 1, { progressToken: 1 });
    await served.status();
    const resumed = events(await served.raw.http({ headers: { 'last-event-id': id } }));
    served.running[0].end();
    expect([textOf((await nextMessage(resumed)).message), areAborted(served)]).toEqual(['ended', false]);
  });

  test('are aborted once they no longer can, and a late client is told', async () => {
    const served = await limited(20, '2025-11-25', {}, { resumeMs: 100 });
    const id = await vanish(served, 20, { progressToken: 1 });
    await until(() => areAborted(served));
    const resumed = events(await served.raw.http({ headers: { 'last-event-id': id } }));
    expect([await served.status(), (await nextMessage(resumed)).message.error.code]).toEqual([200, -32603]);
  });

  test('give way to the same caller, who would otherwise be kept out meanwhile', async () => {
    const served = await limited(20, '2025-11-25');
    await vanish(served, 20, { progressToken: 1 });
    await until(async () => (await served.status()) === 200);
    expect(served.running.some(({ signal }) => signal.aborted)).toBe(true);
  });
});

test('what a handler throws after its caller has left is logged, unless it is the cancellation', async () => {
  const logged = stderrLines();
  const server = newServer();
  let ended = 0;
  server.tool('t', {}, (_, { signal, meta, progress }) => {
    progress(1);
    return sleep(60_000, undefined, { signal }).finally(() => {
      ended++;
      if (meta.fails) throw new Error('The rollback failed.');
    });
  });
  const raw = await rawClient(await listening(server));
  for (const fails of [false, true])
    await (await raw.post('tools/call', { name: 't', _meta: { fails, progressToken: 1 } })).body.cancel();
  await until(() => ended === 2);
  expect(logged).toEqual([expect.stringContaining('The rollback failed.')]);
});

test("close() waits for a page's route", async () => {
  const steps = [];
  const server = newServer();
  const route = async (c) => c.text(`${steps.push('debit')} ${steps.push(await sleep(700, 'credit'))}`);
  server.tool('show', { app: new App({ name: 'a' }).post('/', route) }, () => {});
  const { url, close } = await serveHttp(server, { port: 0, pages: true });
  const paying = fetch(new URL('/apps/a/', url), { method: 'POST' });
  await until(() => steps.length > 0);
  await close();
  expect([steps, (await paying).status]).toEqual([['debit', 'credit'], 200]);
});

const SOURCE = `
  import { setTimeout as sleep } from 'node:timers/promises';
  import { McpServer } from 'tsugite';
  const server = new McpServer({ name: 's' });
  const step = (text, ms = 300) => sleep(ms).then(() => console.error(text));
  server.tool('ask', {}, (_, ctx) => ctx.confirm('Sure?').finally(() => step('cleaned up')));
  server.tool('move', {}, async (_, ctx) => {
    ctx.progress(1);
    await step('debited', 0);
    await step('credited', 600);
    return 'moved';
  });
  server.tool('stuck', {}, (_, ctx) => step('begun', 0).then(() => sleep(60_000, 0, ctx)).finally(() => step('cleaned up')));
  server.tool('rejects', {}, () => void Promise.reject(new Error('stray rejection')));
  server.tool('throws', {}, () => void setTimeout(() => { throw new Error('stray exception'); }));
  server.tool('forgets', {}, (_, ctx) => void ctx.state.set('k', Number.NaN));
  export default server;`;

const serverFile = (source = SOURCE) => join(folderWith({ 's.ts': source }), 's.ts');

/** The server under `tsugite run`. `leave` starts a call, and gives what abandons it. */
async function running(transport) {
  if (transport === 'stdio') {
    const started = stdioServer(serverFile());
    const paramsOf = (name) => ({ name, _meta: modernMeta(TASKS) });
    const leave = (name) => {
      started.send({ id: 1, method: 'tools/call', params: paramsOf(name) });
      return () => started.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
    };
    return { ...started, leave, call: (name) => started.request('tools/call', paramsOf(name)) };
  }
  const started = start(process.execPath, [BIN, 'run', serverFile(), '--http', '0']);
  const raw = await rawClient(await urlOf(started), MODERN, TASKS);
  const leave = async (name) => {
    const response = await raw.post('tools/call', { name, _meta: { progressToken: 1 } });
    return () => response.body.cancel();
  };
  return { ...started, leave, call: (name) => raw.request('tools/call', { name }) };
}

describe.each(['stdio', 'HTTP'])('on %s', (transport) => {
  test('SIGTERM waits for the clean-up of a handler whose question is open', async () => {
    const { call, child, exited } = await running(transport);
    expect((await call('ask')).result.resultType).toBe('input_required');
    child.kill('SIGTERM');
    expect(await exited).toMatchObject({ code: 0, stderr: expect.stringContaining('cleaned up') });
  });

  test('SIGTERM waits for a handler whose client has left', async () => {
    const { leave, call, child, exited, output } = await running(transport);
    const abandon = await leave('move');
    await until(() => output.stderr.includes('debited'));
    await abandon();
    await call('none');
    child.kill('SIGTERM');
    expect(await exited).toMatchObject({ code: 0, stderr: expect.stringContaining('credited') });
  });

  test('a stray rejection is logged, and the server goes on', async () => {
    const { call, output } = await running(transport);
    const moving = call('move');
    await call('rejects');
    expect((await call('forgets')).result.isError).toBe(true);
    expect([textOf(await moving), textOf(await call('move'))]).toEqual(['moved', 'moved']);
    expect(output.stderr).toContain('stray rejection');
  });

  test('a stray exception is logged, and running calls are answered before the server ends', async () => {
    const { call, exited, output } = await running(transport);
    const moving = call('move');
    await until(() => output.stderr.includes('debited'));
    await call('throws');
    expect(textOf(await moving)).toBe('moved');
    expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining('stray exception') });
  });
});

test('a handler that is aborted when the time is up still gets to clean up', async () => {
  const { call, child, exited, output } = await running('stdio');
  const stuck = call('stuck');
  await until(() => output.stderr.includes('begun'));
  child.kill('SIGTERM');
  expect([textOf(await stuck), (await exited).stderr]).toEqual([
    expect.stringContaining('shut down'),
    'begun\ncleaned up\n',
  ]);
});

test('a built server survives a stray rejection too', async () => {
  const file = serverFile();
  await tsugite(['build', file, '--out', `${file}.cjs`]);
  const calls = ['rejects', 'move'].map((name, id) =>
    JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name } }),
  );
  expect(await run(process.execPath, [`${file}.cjs`], { input: calls.join('\n') })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('moved'),
    stderr: expect.stringContaining('stray rejection'),
  });
});

test('a rejection during start-up still ends the process', async () => {
  const file = serverFile("setInterval(() => {}, 1000); Promise.reject(new Error('no database'));");
  expect(await tsugite(['run', file])).toMatchObject({ code: 1, stderr: expect.stringContaining('no database') });
});

test('as a library it installs no handler for stray errors', async () => {
  const code = `
    import { McpServer } from 'tsugite';
    import { serveHttp } from 'tsugite/http';
    import { serveStdio } from 'tsugite/stdio';
    const server = new McpServer({ name: 's' });
    await serveHttp(server, { port: 0 });
    serveStdio(server);
    console.error(process.listenerCount('unhandledRejection'), process.listenerCount('uncaughtException'));`;
  expect((await run(process.execPath, ['--input-type=module', '-e', code])).stderr).toBe('0 0\n');
});
