import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/client';
import { serveTransport } from 'tsugite/transport';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { pinRevision } from '../../src/transport/client/revision.js';
import { until } from '../support/processes.js';
import { MODERN, modernMeta, newServer, stderrLines } from '../support/wire.js';

function shop() {
  const server = newServer({ limits: { messageBytes: 2000 } });
  const held = [];
  server.tool('asks', {}, async (_, ctx) => `${ctx.auth.subject} said ${await ctx.confirm('Sure?')}`);
  server.tool('count', {}, (_, { state }) => state.update('n', (n = 0) => n + 1));
  server.tool('fails', {}, () => Promise.reject(new Error('secret')));
  server.tool('admin', { scopes: ['admin'] }, () => 'done');
  server.tool('holds', {}, (_, ctx) => new Promise((release) => held.push({ ctx, release })));
  return { server, held };
}

async function serving(server, options?) {
  const served = await serveTransport(server, options);
  onTestFinished(() => served.close(0));
  return served;
}

/** A client that is spoken to in plain messages. */
function plain(served, about?) {
  const got = [];
  const connection = served.connect({ send: (json) => got.push(JSON.parse(json)), ...about });
  const send = (name, more?) =>
    connection.receive(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, ...more } }));
  const next = () => until(() => got.shift());
  const text = async (...args) => {
    send(...args);
    const { result, error } = await next();
    return result?.content[0].text ?? error.message;
  };
  return { connection, send, next, text };
}

test.each(['2025-06-18', MODERN])('the official client is served over a WebSocket, in %s', async (protocol) => {
  const served = await serving(shop().server);
  const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
    const connection = served.connect({ send: (json) => socket.send(json), auth: { subject: 'ann' } });
    socket.on('message', connection.receive).on('close', connection.close);
  });
  onTestFinished(() => sockets.close());
  await once(sockets, 'listening');
  const socket = new WebSocket(`ws://127.0.0.1:${sockets.address().port}`);
  const transport = {
    start: () => once(socket, 'open'),
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  socket.on('message', (data) => transport.onmessage(JSON.parse(data)));
  const client = new Client(
    { name: 'a', version: '1' },
    { ...pinRevision(protocol), capabilities: { elicitation: {} } },
  );
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
  await client.connect(transport);
  expect((await client.callTool({ name: 'asks' })).content[0].text).toBe('ann said true');
  await client.close();
});

test('its clients are strangers, and apart, unless it says that they are local', async () => {
  stderrLines();
  const served = await serving(shop().server);
  const [one, other, local] = [plain(served), plain(served), plain(await serving(shop().server, { local: true }))];
  expect([await one.text('count'), await one.text('count'), await other.text('count')]).toEqual(['1', '2', '1']);
  expect([await one.text('fails'), await one.text('admin')]).toEqual([
    expect.stringMatching(/^The server failed/),
    expect.stringContaining('needs the scopes'),
  ]);
  expect([await local.text('fails'), await local.text('admin')]).toEqual(['secret', 'done']);
});

test('bad messages and an expired token get an error', async () => {
  const served = await serving(shop().server);
  const client = plain(served);
  client.connection.receive('{');
  expect((await client.next()).error.code).toBe(-32700);
  expect(await client.text('count', { padding: 'x'.repeat(2000) })).toContain('limits.messageBytes');
  expect(await plain(served, { auth: { subject: 'ann', expiresAt: Date.now() } }).text('count')).toContain(
    'has expired',
  );
});

test('a client that has gone, or cannot be sent to, has its calls cancelled', async () => {
  stderrLines();
  const { server, held } = shop();
  const served = await serving(server);
  const [gone, broken] = [plain(served), plain(served, { send: () => Promise.reject(new Error('EPIPE')) })];
  for (const client of [gone, broken]) client.send('holds');
  gone.connection.close();
  broken.send('count');
  await expect.poll(() => held.map(({ ctx }) => ctx.signal.aborted)).toEqual([true, true]);
});

test('so has one that leaves a 2026-07-28 question open', async () => {
  const server = newServer({ limits: { waitingCalls: 1 } });
  server.tool('asks', {}, (_, ctx) => ctx.confirm('Sure?'));
  const served = await serving(server);
  for (const client of [plain(served), plain(served)]) {
    client.send('asks', { _meta: modernMeta({ elicitation: {} }) });
    expect((await client.next()).result.resultType).toBe('input_required');
    client.connection.close();
  }
});

test('closing answers the calls that are running, and takes no more', async () => {
  const { server, held } = shop();
  const served = await serving(server);
  const client = plain(served);
  client.send('holds');
  const closing = served.close();
  expect(await client.text('count')).toContain('shutting down');
  held[0].release('in time');
  await closing;
  expect((await client.next()).result.content[0].text).toBe('in time');
});
