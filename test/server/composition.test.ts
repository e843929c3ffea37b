import { ToolError } from 'tsugite';
import { serveHttp } from 'tsugite/http';
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { clientOf, listening, MODERN, newServer, rawClient } from '../support/wire.js';

const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test('middleware wraps every request in order, and passes values on', async () => {
  const server = newServer();
  const seen = [];
  server.use(async (ctx, next) => {
    seen.push(`${ctx.method} ${ctx.name}`);
    ctx.var.user = 'ann';
    await next();
  });
  server.use(async (ctx, next) => {
    const result = await next();
    return ctx.method === 'tools/list'
      ? { ...result, tools: result.tools.filter(({ name }) => name !== 'hidden') }
      : result;
  });
  server.tool('who', {}, (_, ctx) => ctx.var.user);
  server.tool('hidden', {}, () => {});
  const client = await clientOf(server, { protocol: '2025-06-18' });
  expect(await names(client)).toEqual(['who']);
  expect((await client.call('who')).text).toBe('ann');
  expect(seen).toEqual(['initialize undefined', 'tools/list undefined', 'tools/call who']);
});

test('middleware can refuse, answer by itself, and translate errors', async () => {
  const server = newServer();
  let ran = 0;
  server.use(async (ctx, next) => {
    if (ctx.name === 'refused') throw new ToolError('Not today.');
    if (ctx.name === 'cached') return 42;
    if (ctx.name === 'forgotten') return;
    return next().catch((error) => Promise.reject(new ToolError(`Sorry: ${error.message}`)));
  });
  for (const name of ['refused', 'cached', 'forgotten']) server.tool(name, {}, () => ran++);
  server.tool('broken', {}, () => Promise.reject(new Error('boom')));
  const client = await clientOf(server);
  expect(await client.call('refused')).toMatchObject({ isError: true, text: 'Not today.' });
  expect((await client.call('cached')).structuredContent).toEqual({ result: 42 });
  expect((await client.call('forgotten')).text).toContain('without calling next()');
  expect((await client.call('broken')).text).toBe('Sorry: boom');
  expect(ran).toBe(0);
});

test('a guard on a URI is not passed by another spelling of it', async () => {
  const server = newServer();
  server.use((ctx, next) => (ctx.name === 'a://秘密' ? Promise.reject(new ToolError('No.')) : next()));
  server.resource('a://秘密', {}, () => 'secret');
  await expect((await clientOf(server)).readResource({ uri: encodeURI('a://秘密').toLowerCase() })).rejects.toThrow(
    'No.',
  );
});

test('a mounted server keeps its own guards under a prefix, and guards nothing else', async () => {
  const [outer, middle, inner] = [newServer(), newServer(), newServer()];
  const seen = [];
  for (const [label, server] of Object.entries({ outer, middle, inner })) {
    server.use(async (ctx, next) => {
      if (ctx.name) seen.push(`${label} ${ctx.name}`);
      return next();
    });
  }
  inner.tool('delete', {}, () => 'deleted');
  inner.resource('a://b', {}, () => 'b');
  inner.prompt('p', {}, () => 'p');
  middle.mount(inner, { prefix: 'orders' });
  outer.mount(middle, { prefix: 'shop' });
  outer.tool('own', {}, () => {});
  const client = await clientOf(outer);
  expect((await client.call('shop_orders_delete')).text).toBe('deleted');
  await client.call('own');
  expect(seen).toEqual(['outer shop_orders_delete', 'middle orders_delete', 'inner delete', 'outer own']);
  expect((await client.readResource({ uri: 'a://b' })).contents[0].text).toBe('b');
  expect((await client.listPrompts()).prompts[0].name).toBe('shop_orders_p');
});

test('a clash in a mount changes nothing', async () => {
  const [outer, inner] = [newServer(), newServer()];
  outer.tool('b', {}, () => {});
  inner.tool('a', {}, () => {});
  const b = inner.tool('b', {}, () => {});
  expect(() => outer.mount(inner)).toThrow('Mount it with a prefix');
  expect(await names(await clientOf(outer))).toEqual(['b']);
  b.remove();
  const mounted = outer.mount(inner);
  expect(() => inner.tool('b', {}, () => {})).toThrow('already a tool "b"');
  expect(await names(await clientOf(inner))).toEqual(['a']);
  expect(() => inner.mount(outer)).toThrow('inside itself');
  mounted.remove();
  expect(await names(await clientOf(outer))).toEqual(['b']);
});

test.each(['2025-06-18', MODERN])('changes reach a %s client, through a mount too', async (protocol) => {
  const [server, inner] = [newServer(), newServer()];
  server.mount(inner, { prefix: 'in' });
  const client = await clientOf(server, { protocol });
  const heard = [];
  client.setNotificationHandler('notifications/tools/list_changed', () => void heard.push('tools'));
  client.setNotificationHandler('notifications/resources/updated', ({ params }) => void heard.push(params.uri));
  if (protocol === MODERN) await client.listen({ toolsListChanged: true, resourceSubscriptions: ['a://1'] });
  else await client.subscribeResource({ uri: 'a://1' });
  const handles = ['a', 'b'].map((name) => inner.tool(name, {}, () => {}));
  inner.resourceChanged('a://2');
  inner.resourceChanged('a://1');
  await until(() => heard.length === 2);
  expect(await names(client)).toEqual(['in_a', 'in_b']);
  handles[0].remove();
  inner.tool('a', {}, () => {});
  handles[0].remove();
  await until(() => heard.length === 3);
  expect(heard).toEqual(['tools', 'a://1', 'tools']);
  expect(await names(client)).toEqual(['in_b', 'in_a']);
});

test('a cursor stays right while tools come and go', async () => {
  const server = newServer({ pageSize: 2 });
  const handles = [...'abcde'].map((name) => server.tool(name, {}, () => {}));
  const raw = await rawClient(await listening(server));
  const first = (await raw.request('tools/list')).result;
  handles[0].remove();
  const second = (await raw.request('tools/list', { cursor: first.nextCursor })).result;
  const third = (await raw.request('tools/list', { cursor: second.nextCursor })).result;
  expect([first, second, third].map(({ tools }) => tools.map(({ name }) => name).join(''))).toEqual(['ab', 'cd', 'e']);
  expect(third.nextCursor).toBeUndefined();
  expect((await raw.request('tools/list', { cursor: 'nonsense' })).error.code).toBe(-32602);
  expect((await raw.request('prompts/list', { cursor: first.nextCursor })).error.code).toBe(-32602);
});

test('a catalogue larger than one reply is listed whole', async () => {
  const server = newServer();
  for (let n = 0; n < 12_000; n++) server.tool(`t${n}`, { description: 'x'.repeat(1000) }, () => n);
  const client = await clientOf(server);
  expect(new Set(await names(client)).size).toBe(12_000);
  expect((await client.call('t11999')).text).toBe('11999');
});

test('scopes are met locally, and are never served unchecked over HTTP', async () => {
  const server = newServer();
  const raw = await rawClient(await listening(server));
  server.tool('export', { scopes: ['orders:read'] }, () => 'rows');
  expect((await (await clientOf(server)).call('export')).text).toBe('rows');
  expect((await raw.request('tools/call', { name: 'export' })).error.message).toContain('orders:read');
  await expect(serveHttp(server, { port: 0 })).rejects.toThrow('"export" has scopes');
});
