import { once } from 'node:events';
import express from 'express';
import { apiKeys } from 'tsugite/auth';
import { toFetch } from 'tsugite/fetch';
import { toNodeHandler } from 'tsugite/http';
import { expect, onTestFinished, test } from 'vitest';
import { callOnce, listening, MODERN, messagesOf, newServer, rawClient, retryOf, TASKS } from '../support/wire.js';

const KEY = 'k'.repeat(32);
const shown = ({ request }) => ({
  headers: Object.fromEntries(request.headers),
  url: request.url,
  address: request.address,
});

function showing() {
  const server = newServer();
  server.tool('show', {}, (_, ctx) => shown(ctx));
  server.tool('asks', {}, async (_, ctx) => (await ctx.confirm('?')) && shown(ctx));
  server.tool('task', { task: true }, (_, ctx) => shown(ctx));
  return server;
}

const withHeaders =
  (headers, send = fetch) =>
  (request) => {
    for (const [name, value] of Object.entries(headers)) request.headers.set(name, value);
    return send(request);
  };
const seenBy = async (url, send, revision = MODERN) =>
  (await (await rawClient(url, revision, {}, send)).request('tools/call', { name: 'show' })).result.structuredContent;

test('a copy of the context is a whole context', async () => {
  const helper = async ({ extra, name, signal, state, client, once: one, startTask }) => {
    await state.set('k', await one('a', () => extra));
    return [name, signal.aborted, await state.get('k'), client.protocol, typeof startTask];
  };
  const { structuredContent } = await callOnce({}, (_, ctx) => helper({ ...ctx, extra: 7 }));
  expect(structuredContent.result).toEqual(['t', false, 7, MODERN, 'function']);
});

test('a context can be frozen', async () => {
  expect((await callOnce({}, (_, ctx) => `${Object.freeze(ctx).name} ${typeof { ...ctx }.startTask}`)).text).toBe(
    't function',
  );
});

test('there is no request without HTTP, unless a test gives headers', async () => {
  const tenant = (_, ctx) => ctx.request?.headers.get('x-tenant') ?? 'none';
  expect((await callOnce({}, tenant)).text).toBe('none');
  expect((await callOnce({}, tenant, {}, { headers: { 'X-Tenant': 'a' } })).text).toBe('a');
});

test.each(['2025-06-18', MODERN])(
  'a handler has the headers, URL and address of its request, in %s',
  async (revision) => {
    const url = `${await listening(showing())}?region=eu`;
    const seen = await seenBy(url, withHeaders({ 'x-tenant': 'a', authorization: 'Bearer for-another-api' }), revision);
    expect(seen).toMatchObject({
      url,
      address: '127.0.0.1',
      headers: { 'x-tenant': 'a', authorization: 'Bearer for-another-api' },
    });
  },
);

test('so it has under Express, under toFetch and in a batch', async () => {
  const http = express().use('/a/mcp', toNodeHandler(showing())).listen(0, '127.0.0.1');
  await once(http, 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  const url = `http://127.0.0.1:${http.address().port}/a/mcp?b=1`;
  expect((await seenBy(url, fetch)).url).toBe(url);
  const send = withHeaders({ 'x-tenant': 'a' }, toFetch(showing()));
  expect(await seenBy('https://localhost/mcp', send)).toMatchObject({
    url: 'https://localhost/mcp',
    headers: { 'x-tenant': 'a' },
  });
  const raw = await rawClient('https://localhost/mcp', '2025-03-26', {}, send);
  const [[reply]] = await messagesOf(
    await raw.postMessage([{ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'show' } }]),
  );
  expect(JSON.parse(reply.result.content[0].text).headers['x-tenant']).toBe('a');
});

test.each([
  [{ authorization: `Bearer ${KEY}` }, undefined],
  [{ authorization: `bearer ${KEY}`, 'x-api-key': KEY }, undefined],
  [{ authorization: 'Basic proxy', 'x-api-key': KEY }, 'Basic proxy'],
])('the credential is not among the headers: %j', async (headers, authorization) => {
  const url = await listening(showing(), { auth: apiKeys([{ key: KEY, subject: 'ann' }]) });
  const seen = await seenBy(url, withHeaders(headers));
  expect(JSON.stringify(seen)).not.toContain(KEY);
  expect(seen.headers.authorization).toBe(authorization);
});

test('a call that asks, and a task, keep their first request', async () => {
  const raw = await rawClient(await listening(showing()), MODERN, TASKS);
  const tenant = (name) => ({ headers: { 'x-tenant': name } });
  const asked = (await raw.request('tools/call', { name: 'asks' }, tenant('first'))).result;
  const answered = await raw.request('tools/call', retryOf({ name: 'asks' }, asked), tenant('second'));
  expect(answered.result.structuredContent.headers['x-tenant']).toBe('first');
  const { taskId } = (await raw.request('tools/call', { name: 'task' }, tenant('third'))).result;
  await expect
    .poll(async () => (await raw.request('tasks/get', { taskId })).result.result?.structuredContent.headers['x-tenant'])
    .toBe('third');
});
