import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { request } from 'node:http';
import express from 'express';
import { toFetch } from 'tsugite/fetch';
import { serveHttp, toNodeHandler } from 'tsugite/http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { run, until } from '../support/processes.js';
import { events, listening, MODERN, messagesOf, newServer, nextMessage, rawClient } from '../support/wire.js';

const PING = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
const OLD = '2025-11-25';

/** A server whose `hold` tool reports progress and then waits to be released. */
function holding(options?) {
  const server = newServer(options);
  const held = [];
  server.tool('echo', { input: z.object({ text: z.string() }) }, ({ text }) => text);
  server.tool('hold', { input: z.object({ quiet: z.boolean().optional() }) }, ({ quiet }, ctx) => {
    if (!quiet) ctx.progress(1);
    return new Promise((release) => held.push({ ctx, release }));
  });
  return { server, held };
}

/** The responses that Node's servers are still writing. */
const unfinished = new Set();
subscribe('http.server.request.start', ({ response }) =>
  unfinished.add(response.on('close', () => unfinished.delete(response))),
);

/** Cuts the only open stream, and waits until the server has noticed. */
async function cut(stream) {
  await stream.return();
  await until(() => unfinished.size === 0);
}

const HOLD = { name: 'hold', _meta: { progressToken: 1 } };

async function mounted(mount) {
  const listener = mount(express()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  return { url: `http://127.0.0.1:${listener.address().port}/mcp`, send: fetch };
}

const ADAPTERS = {
  serveHttp: async (server, options) => ({ url: await listening(server, options), send: fetch }),
  toFetch: async (server, options) => ({ url: 'http://localhost/mcp', send: toFetch(server, options) }),
  Express: (server, options) => mounted((app) => app.use('/mcp', toNodeHandler(server, options))),
  'Express with its JSON parser': (server, options) =>
    mounted((app) => app.use(express.json()).all('/mcp', toNodeHandler(server, options))),
};

describe.each(Object.entries(ADAPTERS))('%s', (_, serve) => {
  async function open(revision, serverOptions?, options?) {
    const { server, held } = holding(serverOptions);
    const { url, send } = await serve(server, options);
    const another = () => rawClient(url, revision, {}, send);
    return { server, held, another, raw: await another() };
  }

  test.each([OLD, MODERN])('answers a quick %s call with JSON', async (revision) => {
    const { raw } = await open(revision);
    const response = await raw.post('tools/call', { name: 'echo', arguments: { text: '税😀' } });
    expect([response.status, response.headers.get('content-type')]).toEqual([200, 'application/json']);
    expect((await response.json()).result.content[0].text).toBe('税😀');
    expect((await raw.postMessage({ method: 'notifications/initialized' })).status).toBe(202);
  });

  test('refuses a body past the limit', async () => {
    const { raw } = await open(OLD, { limits: { messageBytes: 1000 } });
    const post = (length) => raw.post('tools/call', { name: 'echo', arguments: { text: 'x'.repeat(length) } });
    expect([(await post(800)).status, (await post(1000)).status]).toEqual([200, 413]);
  });

  test('a cut stream is resumed, with each missed event once', async () => {
    const { raw, held, another } = await open(OLD);
    const stream = events(await raw.post('tools/call', HOLD));
    const { id } = await nextMessage(stream);
    await cut(stream);
    held[0].ctx.progress(2);
    const resume = { headers: { 'last-event-id': id } };
    expect(await messagesOf(await (await another()).http(resume))).toMatchObject([{ error: { code: -32603 } }]);
    const resumed = events(await raw.http(resume));
    expect((await nextMessage(resumed)).message.params.progress).toBe(2);
    held[0].release('finished');
    const last = await nextMessage(resumed);
    expect(last.message.result.content[0].text).toBe('finished');
    expect(await nextMessage(resumed)).toBeUndefined();
    expect(held[0].ctx.signal.aborted).toBe(false);
    expect(await messagesOf(await raw.http(resume))).toHaveLength(2);
  });

  test('closing a 2026-07-28 stream cancels its call', async () => {
    const { raw, held } = await open(MODERN);
    const stream = events(await raw.post('tools/call', HOLD));
    await nextMessage(stream);
    await stream.return();
    await until(() => held[0].ctx.signal.aborted);
  });

  test('the GET stream carries changes, also those made while it was cut', async () => {
    const { raw, server } = await open(OLD);
    await raw.request('resources/subscribe', { uri: 'a://b' });
    const stream = events(await raw.http({}));
    server.tool('new', {}, () => {});
    const { id, message } = await nextMessage(stream);
    expect(message.method).toBe('notifications/tools/list_changed');
    await cut(stream);
    server.resourceChanged('a://b');
    const resumed = events(await raw.http({ headers: { 'last-event-id': id } }));
    expect((await nextMessage(resumed)).message.params).toEqual({ uri: 'a://b' });
    expect((await raw.http({ method: 'DELETE' })).status).toBe(200);
    expect(await nextMessage(resumed)).toBeUndefined();
    expect((await raw.post('ping')).status).toBe(404);
  });

  test('two clients with one request id stay apart', async () => {
    const { raw, another, held } = await open(OLD);
    const first = messagesOf(await raw.post('tools/call', HOLD));
    const second = messagesOf(await (await another()).post('tools/call', HOLD));
    await raw.postMessage({ method: 'notifications/cancelled', params: { requestId: 1 } });
    expect(held.map(({ ctx }) => ctx.signal.aborted)).toEqual([true, false]);
    for (const [at, { release }] of held.entries()) release(`call ${at}`);
    expect((await first).map(({ id }) => id)).toEqual([undefined]);
    expect((await second).at(-1).result.content[0].text).toBe('call 1');
  });

  test('only a listed origin gets CORS headers, and a foreign one gets 403', async () => {
    const { raw } = await open(OLD, {}, { origins: ['https://app.example.com/'] });
    const from = (origin) => raw.post('ping', {}, { headers: { origin } });
    for (const origin of ['https://evil.example', 'null', 'http://localhost.evil.example']) {
      const refused = await from(origin);
      expect([refused.status, (await refused.json()).error.message]).toEqual([
        403,
        expect.stringContaining('origins option'),
      ]);
    }
    expect((await from('http://localhost:5173')).headers.has('access-control-allow-origin')).toBe(false);
    expect((await from('https://app.example.com')).headers.get('access-control-expose-headers')).toContain(
      'mcp-session-id',
    );
    const preflight = await raw.http({
      method: 'OPTIONS',
      headers: { origin: 'https://app.example.com', 'access-control-request-headers': 'mcp-param-x' },
    });
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([204, 'mcp-param-x']);
  });
});

/** `fetch` would add an Accept header and fix the Host. */
async function bare(url, headers, ...chunks) {
  const sent = request(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } });
  for (const chunk of chunks.length ? chunks : [PING]) sent.write(chunk);
  const [response] = await once(sent.end(), 'response');
  return {
    status: response.statusCode,
    type: response.headers['content-type'],
    body: (await response.toArray()).join(''),
  };
}

test.each([
  [undefined, 200, 'application/json'],
  ['*/*', 200, 'application/json'],
  ['application/json', 200, 'application/json'],
  ['text/event-stream', 200, 'text/event-stream'],
  ['application/json;q=0, */*', 200, 'text/event-stream'],
  ['text/html', 406, 'application/json'],
])('Accept: %s gets %d', async (accept, status, type) => {
  expect(await bare(`${await listening(newServer())}/`, accept && { accept })).toMatchObject({ status, type });
});

test('what is not an MCP request gets a status that says why', async () => {
  const url = await listening(newServer({ limits: { messageBytes: 100 } }));
  expect(await bare(url, {}, '{')).toMatchObject({ status: 400, body: expect.stringContaining('-32700') });
  expect((await bare(url, {}, `\ufeff${PING}`)).status).toBe(200);
  expect((await bare(url, {}, ' '.repeat(90), PING)).status).toBe(413);
  expect((await bare(url, { 'content-type': 'text/plain' })).status).toBe(415);
  expect((await bare(url, { 'mcp-protocol-version': '1999-01-01' })).body).toContain('-32022');
  expect((await bare(url, { 'mcp-session-id': crypto.randomUUID() })).status).toBe(404);
  expect((await bare(`${url}x`, {})).status).toBe(404);
  expect((await fetch(url)).status).toBe(405);
});

test('a foreign Host gets 403 unless it is listed', async () => {
  expect(await bare(await listening(newServer()), { host: 'evil.example' })).toMatchObject({
    status: 403,
    body: expect.stringContaining('hosts option'),
  });
  const url = await listening(newServer(), { hosts: ['*.example.com'], auth: 'none' });
  const statuses = ['MCP.example.com:443', 'evilexample.com', '[::1]:80'].map(
    async (host) => (await bare(url, { host })).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 403, 200]);
});

test('serving beyond loopback takes an explicit option in every adapter', async () => {
  expect(await listening(newServer())).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  await expect(serveHttp(newServer(), { host: '0.0.0.0' })).rejects.toThrow("auth: 'none'");
  for (const adapter of [toFetch, toNodeHandler])
    expect(() => adapter(newServer(), { hosts: ['mcp.example.com'] })).toThrow("auth: 'none'");
  const fromElsewhere = { remoteAddr: { hostname: '192.0.2.7' } };
  const ping = () =>
    new Request('http://localhost/mcp', {
      method: 'POST',
      body: PING,
      headers: { 'content-type': 'application/json' },
    });
  expect((await toFetch(newServer())(ping(), fromElsewhere)).status).toBe(403);
  expect((await toFetch(newServer(), { auth: 'none' })(ping(), fromElsewhere)).status).toBe(200);
  expect(newServer()).not.toHaveProperty('fetch');
});

test('a busy port gets a clear message', async () => {
  const port = Number(new URL(await listening(newServer())).port);
  await expect(serveHttp(newServer(), { port })).rejects.toThrow(`Port ${port} is in use`);
});

test('a session goes on at another instance, and a damaged id does not', async () => {
  const server = newServer();
  server.tool('who', {}, (_, { client }) => `${client.name} ${client.protocol} ${client.can('ask')}`);
  const first = await rawClient(await listening(server), '2025-06-18', {
    elicitation: {},
    experimental: { pad: { x: 'x'.repeat(20_000) } },
  });
  const second = await rawClient(await listening(server), '2025-06-18');
  const id = first.headers['mcp-session-id'];
  const who = (session) => second.post('tools/call', { name: 'who' }, { headers: { 'mcp-session-id': session } });
  expect((await (await who(id)).json()).result.content[0].text).toBe('raw 2025-06-18 true');
  expect(id).toMatch(/^[!-~]{1,400}$/);
  expect((await who(`${id.slice(0, 50)}${id.slice(51)}`)).status).toBe(404);
});

test('sessions that are never deleted leave memory flat', async () => {
  const { stdout, stderr } = await run(process.execPath, ['--expose-gc', 'test/fixtures/abandoned-sessions.mjs']);
  expect(stderr).toBe('');
  expect(Number(stdout)).toBeLessThan(1_000_000);
}, 60_000);

test('a slow call switches to a stream that proxies leave alone', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { server, held } = holding();
  const raw = await rawClient(await listening(server));
  const response = await raw.post('tools/call', { name: 'hold', arguments: { quiet: true } });
  expect(response.headers.get('x-accel-buffering')).toBe('no');
  const stream = events(response);
  await stream.next();
  vi.advanceTimersByTime(15_000);
  expect((await stream.next()).value.comment).toBe(true);
  held[0].release('at last');
  expect((await nextMessage(stream)).message.result.content[0].text).toBe('at last');
});

test('headers must repeat the body', async () => {
  const server = newServer();
  server.tool(
    '消費税',
    { input: z.object({ at: z.object({ shard: z.int().meta({ 'x-mcp-header': 'Shard' }) }).optional() }) },
    () => 'ran',
  );
  const raw = await rawClient(await listening(server));
  const status = async (args, headers?) =>
    (await raw.post('tools/call', { name: '消費税', arguments: args }, { headers })).status;
  expect(await status({ at: { shard: 42 } }, { 'mcp-param-shard': '42.0' })).toBe(200);
  expect(await status({})).toBe(200);
  expect(await status({ at: { shard: 42 } }, { 'mcp-param-shard': '41' })).toBe(400);
  expect(await status({ at: { shard: 42 } })).toBe(400);
  expect(await status({}, { 'mcp-param-shard': '41' })).toBe(400);
  expect(await status({ at: '{"shard":42}' })).toBe(400);
  expect(await status({}, { 'mcp-protocol-version': OLD })).toBe(400);
});

test('close lets a running call finish', async () => {
  const { server, held } = holding();
  const { url, close } = await serveHttp(server, { port: 0 });
  const raw = await rawClient(url, OLD);
  const standing = messagesOf(await raw.http({}));
  const running = messagesOf(await raw.post('tools/call', HOLD));
  const closed = close();
  await until(() =>
    raw.post('ping').then(
      ({ status }) => status === 503,
      () => true,
    ),
  );
  held[0].release('in time');
  await closed;
  expect((await running).at(-1).result.content[0].text).toBe('in time');
  expect(await standing).toEqual([]);
  await expect(raw.post('ping')).rejects.toThrow();
});
