import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { metrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { bearer } from 'tsugite/auth';
import { otel } from 'tsugite/otel';
import { expect, test } from 'vitest';
import { BIN, folderWith, start, until, urlOf } from '../support/processes.js';
import { callOnce, clientOf, listening, MODERN, newServer, rawClient, withToken } from '../support/wire.js';

const auth = bearer((subject) => ({ subject }));

test('each caller has a rate and a number of concurrent calls, and is told when to come back', async () => {
  const server = newServer();
  const waiting = [];
  server.tool('wait', {}, () => new Promise((resolve) => waiting.push(resolve)));
  const url = await listening(server, { auth, rateLimit: { calls: 4, perMs: 120_000, concurrent: 2 } });
  const [ann, bob] = await Promise.all(['ann', 'bob'].map((name) => rawClient(url, MODERN, {}, withToken(name))));
  const outcome = ({ status, headers }) => [status, headers.get('retry-after')];
  const running = [1, 2].map(() => ann.request('tools/call', { name: 'wait' }));
  await until(() => waiting.length === 2);
  expect([outcome(await ann.post('tools/list')), outcome(await bob.post('tools/list'))]).toEqual([
    [429, '1'],
    [200, null],
  ]);
  for (const finish of waiting) finish();
  await Promise.all(running);
  for (const _ of [3, 4]) expect((await ann.post('tools/list')).status).toBe(200);
  expect(outcome(await ann.post('tools/list'))).toEqual([429, expect.stringMatching(/^(2\d|30)$/)]);
});

test('a timeout fails the call and aborts its handler', async () => {
  let signal: AbortSignal;
  const result = await callOnce({ timeoutMs: 20 }, (_, ctx) => {
    signal = ctx.signal;
    return new Promise(() => {});
  });
  expect([result.isError, result.text, signal.aborted]).toEqual([true, expect.stringContaining('after 0.02 s'), true]);
});

test('state expires, is bounded, and fails where callers cannot be told apart', async () => {
  const server = newServer({ limits: { storeBytes: 1.5 * 2 ** 20 } });
  server.tool('set', {}, (_, { state, meta }) =>
    state.set(meta.key ?? 'k', 'x'.repeat(meta.size ?? 1), { ttlMs: meta.ttlMs }),
  );
  server.tool('get', {}, async (_, { state }) => (await state.get('k')) ?? 'nothing');
  const client = await clientOf(server);
  const set = async (_meta) => (await client.callTool({ name: 'set', _meta })).content[0]?.text;
  await set({ ttlMs: 1 });
  await expect.poll(async () => (await client.call('get')).text).toBe('nothing');
  expect([
    await set({ size: 2 ** 20 }),
    await set({ size: 2 ** 20 - 3 }),
    await set({ key: 'other', size: 2 ** 19 }),
  ]).toEqual([expect.stringContaining('at most 1 MiB'), undefined, expect.stringContaining('limits.storeBytes')]);
  const url = await listening(server);
  const [one, two] = [await rawClient(url, '2025-06-18'), await rawClient(url, '2025-06-18')];
  await one.request('tools/call', { name: 'set' });
  const texts = [one, two, await rawClient(url)].map(
    async (raw) => (await raw.request('tools/call', { name: 'get' })).result.content[0].text,
  );
  expect(await Promise.all(texts)).toEqual(['x', 'nothing', expect.stringContaining('cannot tell its callers apart')]);
});

test('on SIGTERM a running call finishes and no new one starts, and the log is JSON', async () => {
  const source = `
    import { McpServer } from 'tsugite';
    import { apiKeys } from 'tsugite/auth';
    import { serveHttp } from 'tsugite/http';
    const server = new McpServer({ name: 's' });
    server.tool('slow', {}, () => new Promise((resolve) => setTimeout(resolve, 3500, 'finished')));
    server.tool('broken', {}, () => { throw new Error('no\\ndatabase'); });
    setInterval(() => {}, 1000);
    const auth = apiKeys([{ key: 'key-0123456789abcdef', subject: 'ann' }]);
    console.error(JSON.stringify({ at: (await serveHttp(server, { port: 0, auth, jsonLogs: true })).url + ' ' }));`;
  const started = start(process.execPath, [join(BIN), 'run', join(folderWith({ 's.ts': source }), 's.ts')]);
  const url = await urlOf(started);
  expect(await (await fetch(new URL('/health', url))).json()).toEqual({ status: 'ok' });
  const client = await rawClient(url, MODERN, {}, withToken('key-0123456789abcdef'));
  const { text } = (await client.request('tools/call', { name: 'broken' })).result.content[0];
  const slow = await client.post('tools/call', { name: 'slow' });
  started.child.kill('SIGTERM');
  await until(() =>
    client.post('tools/list').then(
      ({ status }) => status === 503,
      () => true,
    ),
  );
  expect(await slow.text()).toContain('finished');
  const { code, stderr } = await started.exited;
  const [, error, failed, ...rest] = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, stderr.includes('key-0'), text.includes(error.reference)]).toEqual([0, false, true]);
  expect([error, failed, rest.at(-1)]).toMatchObject([
    { level: 'error', error: 'no\ndatabase' },
    { name: 'broken', outcome: 'tool_error' },
    { level: 'info', method: 'tools/call', name: 'slow', subject: 'ann', outcome: 'ok' },
  ]);
});

test("spans continue the caller's trace, and durations are recorded", async () => {
  const exporter = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  provider.register();
  const reader = new (class extends MetricReader {})();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  const server = newServer().use(otel());
  server.tool('add', {}, () => sleep(1).then(() => provider.getTracer('t').startSpan('inner').end()));
  server.tool('fail', {}, () => Promise.reject(new Error('x')));
  const client = await clientOf(server);
  exporter.reset();
  const [trace, parent] = ['0af7651916cd43dd8448eb211c80319c', '00f067aa0ba902b7'];
  await client.callTool({ name: 'add', _meta: { traceparent: `00-${trace}-${parent}-01` } });
  await client.call('fail');
  await client.call('guess').catch(() => {});
  const [inner, add, fail, guess] = exporter.getFinishedSpans();
  expect(add).toMatchObject({
    name: 'tools/call add',
    parentSpanContext: { traceId: trace, spanId: parent },
    attributes: { 'mcp.method.name': 'tools/call', 'gen_ai.tool.name': 'add', 'mcp.protocol.version': MODERN },
  });
  expect(inner.parentSpanContext.spanId).toBe(add.spanContext().spanId);
  expect([fail, guess].map(({ attributes }) => attributes['error.type'])).toEqual(['tool_error', undefined]);
  expect([guess.status.code, guess.attributes['rpc.response.status_code']]).toEqual([0, '-32602']);
  expect(new Set([add, fail, guess].map(({ attributes }) => attributes['jsonrpc.request.id'])).size).toBe(3);
  const [{ descriptor, dataPoints }] = (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
  expect([descriptor.name, dataPoints.flatMap(({ attributes }) => attributes['gen_ai.tool.name'] ?? [])]).toEqual([
    'mcp.server.operation.duration',
    ['add', 'fail'],
  ]);
});
