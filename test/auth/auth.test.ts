import { App, html } from 'tsugite/apps';
import { apiKeys, bearer } from 'tsugite/auth';
import { toFetch } from 'tsugite/fetch';
import { serveHttp } from 'tsugite/http';
import { redisStore } from 'tsugite/redis';
import { describe, expect, test } from 'vitest';
import { tsugite } from '../support/processes.js';
import {
  clientOf,
  events,
  listening,
  MODERN,
  newServer,
  nextMessage,
  rawClient,
  retryOf,
  TASKS,
  withToken,
} from '../support/wire.js';

const [ANN, BOB] = ['ann-0123456789abcdef', 'bob-0123456789abcdef'];
const auth = apiKeys([
  { key: ANN, subject: 'ann', scopes: ['read'] },
  { key: `${BOB}\n`, subject: 'bob' },
]);
const scopes = ['read'];

function shop() {
  const inner = newServer();
  inner.tool('report', { scopes }, (_, ctx) => `for ${ctx.auth.subject}`);
  inner.prompt('brief', { scopes }, () => 'brief');
  inner.resource('a://fixed', { scopes, cache: { scope: 'public' } }, () => 'fixed');
  inner.resource(
    'a://t/{x}',
    { scopes, list: () => ['a://t/listed'], complete: { x: () => ['done'] } },
    () => 'templated',
  );
  const app = new App({ name: 'board', scopes });
  app.get('/', (c) => c.html(html`<p>page of ${c.var.mcp.auth.subject}</p>`));
  inner.tool('board', { app }, () => 'shown');
  const server = newServer({ cache: { scope: 'public', ttlMs: 1000 } });
  server.mount(inner);
  server.tool('ask', {}, (_, ctx) => ctx.confirm('Sure?'));
  server.tool('job', { task: true }, () => 'done');
  server.tool('count', {}, async (_, { state }) => {
    const count = ((await state.get('n')) ?? 0) + 1;
    await state.set('n', count);
    return count;
  });
  return server;
}

const as = (url, key, revision = MODERN) => rawClient(url, revision, TASKS, withToken(key));

test('a key comes as a bearer token or in a header, and anything else gets 401', async () => {
  const client = await rawClient(await listening(shop(), { auth }));
  const status = async (headers) => (await client.post('tools/list', {}, { headers })).status;
  expect([await status({ authorization: `bearer ${ANN}` }), await status({ 'x-api-key': BOB })]).toEqual([200, 200]);
  for (const token of [ANN.slice(0, -1), `${ANN}0`, ANN.toUpperCase(), ''])
    expect(await status({ authorization: `Bearer ${token}` })).toBe(401);
  expect((await client.post('tools/list')).headers.get('www-authenticate')).toBe('Bearer realm="mcp"');
});

test('what would be open or broken fails at start-up', async () => {
  expect(() => apiKeys([{ key: undefined, subject: 'a' }])).toThrow('is missing');
  expect(() => apiKeys([{ key: 'x'.repeat(15), subject: 'a' }])).toThrow('16 or more');
  expect(() => redisStore('redis://localhost', { keyPrefix: 'a' })).toThrow('Did you mean "prefix"?');
  for (const options of [{}, { auth: 'none' }]) expect(() => toFetch(shop(), options)).toThrow('has scopes');
  await expect(serveHttp(shop(), { port: 0, auth, pages: true })).rejects.toThrow('identify');
});

describe.each(['2025-06-18', MODERN])('in %s', (revision) => {
  test('scopes guard listing, calling, completion, subscription and companions', async () => {
    const url = await listening(shop(), { auth });
    const [ann, bob] = [await as(url, ANN, revision), await as(url, BOB, revision)];
    for (const method of ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list']) {
      const [hers, his] = [await ann.request(method), await bob.request(method)];
      expect([hers, his].map((reply) => /report|brief|a:\/\/|board/.test(JSON.stringify(reply)))).toEqual([
        true,
        false,
      ]);
      expect([hers.result.cacheScope, his.result.cacheScope]).not.toContain('public');
    }
    const subscribe = (uri) =>
      revision === MODERN
        ? ['subscriptions/listen', { notifications: { resourceSubscriptions: [uri] } }]
        : ['resources/subscribe', { uri }];
    for (const request of [
      ['tools/call', { name: 'report' }],
      ['tools/call', { name: 'board' }],
      ['tools/call', { name: 'board_page', arguments: { path: '/' } }],
      ['prompts/get', { name: 'brief' }],
      ['resources/read', { uri: 'a://fixed' }],
      ['resources/read', { uri: 'a://t/1' }],
      ['completion/complete', { ref: { type: 'ref/resource', uri: 'a://t/{x}' }, argument: { name: 'x', value: '' } }],
      subscribe('a://fixed'),
      subscribe('a://t/1'),
    ]) {
      const [hers, his] = [await ann.post(...request), await bob.post(...request)];
      await hers.body.cancel();
      expect([hers.status, his.status, his.headers.get('www-authenticate')]).toEqual([
        200,
        403,
        'Bearer error="insufficient_scope", scope="read"',
      ]);
    }
    expect((await ann.request('resources/read', { uri: 'a://fixed' })).result.cacheScope).not.toBe('public');
  });

  test("state is each caller's own", async () => {
    const url = await listening(shop(), { auth });
    const counts = [];
    for (const key of [ANN, ANN, BOB])
      counts.push(
        (await (await as(url, key, revision)).request('tools/call', { name: 'count' })).result.content[0].text,
      );
    expect(counts).toEqual(['1', '2', '1']);
  });
});

test("another caller who knows a session, a question's state or a task gets nothing", async () => {
  const url = await listening(shop(), { auth });
  const [ann, bob, old] = [await as(url, ANN), await as(url, BOB), await as(url, ANN, '2025-11-25')];
  const retry = retryOf({ name: 'ask' }, (await ann.request('tools/call', { name: 'ask' })).result);
  expect((await bob.request('tools/call', retry)).error.message).toContain('unknown');
  expect((await ann.request('tools/call', retry)).result.content[0].text).toBe('true');

  const { taskId } = (await ann.request('tools/call', { name: 'job' })).result;
  for (const method of ['tasks/get', 'tasks/cancel', 'tasks/update'])
    expect((await bob.request(method, { taskId, inputResponses: {} })).error.code).toBe(-32602);
  expect((await bob.request('tools/call', { name: 'job_result', arguments: { taskId } })).result.isError).toBe(true);

  const stream = events(await old.post('tools/call', { name: 'ask' }));
  const { id, message } = await nextMessage(stream);
  const thief = (init) => withToken(BOB)(new Request(url, { ...init, headers: { ...old.headers, ...init.headers } }));
  const yes = JSON.stringify({ jsonrpc: '2.0', id: message.id, result: { action: 'accept' } });
  for (const init of [{ method: 'POST', body: yes }, { method: 'DELETE' }, { headers: { 'last-event-id': id } }])
    expect((await thief(init)).status).toBe(404);
  await old.postMessage({ id: message.id, result: { action: 'decline' } });
  expect((await nextMessage(stream)).message.result.content[0].text).toBe('false');
});

test("a page takes its user from the site's hook", async () => {
  const users = {
    ann: { subject: 'ann', scopes },
    bob: { subject: 'bob' },
    away: new Response(null, { status: 302, headers: { location: '/login' } }),
    broken: {},
  };
  const url = await listening(shop(), { auth, pages: { identify: (request) => users[request.headers.get('cookie')] } });
  const visit = (cookie) => fetch(new URL('/apps/board/', url), { headers: { cookie }, redirect: 'manual' });
  expect(await (await visit('ann')).text()).toContain('page of ann');
  expect(
    await Promise.all(['bob', 'nobody', 'away', 'broken'].map(async (cookie) => (await visit(cookie)).status)),
  ).toEqual([403, 401, 302, 500]);
});

test('a verifier that fails is no reason to sign in again, and a subscription ends with its token', async () => {
  const verify = (token) =>
    token === 'down' ? Promise.reject(new Error('down')) : { subject: 'a', expiresAt: Date.now() + 300 };
  const url = await listening(newServer(), { auth: bearer(verify) });
  expect((await (await as(url, 'down')).post('tools/list')).status).toBe(503);
  expect((await (await as(url, 'good')).request('subscriptions/listen', { notifications: {} })).result).toBeDefined();
  expect(await (await (await as(url, 'good', '2025-06-18')).http({})).text()).toBe(':\n\n');
});

test('the command line sends a token, the local user has every scope, and a test can be anyone', async () => {
  const url = await listening(shop(), { auth });
  expect((await tsugite(['call', url, 'report', '--token', ANN])).stdout).toBe('for ann\n');
  expect((await tsugite(['list', url], { env: { TSUGITE_TOKEN: ANN } })).stdout).toContain('report');
  expect(await tsugite(['list', url])).toMatchObject({ code: 2, stderr: expect.stringContaining('--token') });
  expect((await (await clientOf(shop())).call('report')).text).toBe('for local');
  await expect((await clientOf(shop(), { auth: { subject: 'x' } })).call('report')).rejects.toThrow(
    'needs the scopes read',
  );
});
