import { ProtocolError, ToolError } from 'tsugite';
import { apiKeys, bearer } from 'tsugite/auth';
import { toFetch } from 'tsugite/fetch';
import { serveHttp } from 'tsugite/http';
import { withSearch } from 'tsugite/sources';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { folderWith, stdioServer, until } from '../support/processes.js';
import {
  clientOf,
  listening,
  MODERN,
  newServer,
  REVISIONS,
  rawClient,
  retryOf,
  stderrLines,
  TASKS,
  withToken,
} from '../support/wire.js';

const audit = (more?) => ({
  id: 'com.example/audit',
  methods: {
    'audit/recent': {
      input: z.object({ limit: z.int().default(2) }),
      run: ({ limit }) => ({ limit, big: 1n }),
      ...more,
    },
  },
});
const ask = (client, method, params?) => client.request({ method, params }, z.looseObject({}));
const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const KEYS = { reader: 'r'.repeat(32), auditor: 'a'.repeat(32) };
const auth = apiKeys([
  { key: KEYS.reader, subject: 'reader' },
  { key: KEYS.auditor, subject: 'auditor', scopes: ['audit'] },
]);

describe('a method', () => {
  test.each(REVISIONS)('is served and declared in %s', async (protocol) => {
    const client = await clientOf(newServer().extend(audit()), { protocol });
    expect(client.getServerCapabilities().extensions).toEqual({ 'com.example/audit': {} });
    expect(await ask(client, 'audit/recent', { limit: '7' })).toMatchObject({ limit: 7, big: '1' });
    expect(await ask(client, 'audit/recent')).toMatchObject({ limit: 2 });
    await expect(ask(client, 'audit/recent', { limt: 1 })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('Did you mean "limit"?'),
    });
  });

  test('exists only from its first revision on', async () => {
    const server = newServer().extend({ ...audit(), since: MODERN, capabilities: { days: 30 } });
    const [old, modern] = [await clientOf(server, { protocol: '2025-11-25' }), await clientOf(server)];
    expect(old.getServerCapabilities().extensions).toBeUndefined();
    await expect(ask(old, 'audit/recent')).rejects.toMatchObject({ code: -32601 });
    expect(modern.getServerCapabilities().extensions).toEqual({ 'com.example/audit': { days: 30 } });
  });

  test('passes middleware, which judges and may mend what the handler gets', async () => {
    const server = newServer().extend(audit());
    server.use('audit/recent', async (ctx, next) => {
      if (ctx.params.limit === 99) throw new ToolError('Too many.');
      delete ctx.params.tenant;
      return { ...(await next()), seen: ctx.params.limit };
    });
    const client = await clientOf(server);
    await expect(ask(client, 'audit/recent', { limit: '99' })).rejects.toThrow('Too many.');
    expect(await ask(client, 'audit/recent', { tenant: 'a' })).toMatchObject({ limit: 2, seen: 2 });
  });

  test('tells a caller who is turned away nothing of its schema, and refuses a rounded number', async () => {
    const input = z
      .object({ id: z.any(), boom: z.boolean().optional() })
      .transform((value) => (value.boom ? JSON.parse('secret') : value));
    const server = newServer().extend(audit({ input, run: ({ id }) => ({ id }) }));
    server.use('audit/recent', (ctx, next) =>
      ctx.params.boom ? Promise.reject(new ToolError('Turned away.')) : next(),
    );
    const raw = await rawClient(await listening(server), '2025-06-18');
    expect((await raw.request('audit/recent', { id: 1, boom: true })).error.message).toBe('Turned away.');
    const body = '{"jsonrpc":"2.0","id":1,"method":"audit/recent","params":{"id":12345678901234567890}}';
    expect((await (await raw.http({ method: 'POST', body })).json()).error.message).toContain(
      'id: The number 12345678901234567890',
    );
  });

  test('needs its scopes, which need auth', async () => {
    const server = newServer().extend(audit({ scopes: ['audit'] }));
    await expect(serveHttp(server, { port: 0 })).rejects.toThrow('The method "audit/recent" has scopes');
    const url = await listening(server, { auth });
    const post = async (key) => (await rawClient(url, MODERN, {}, withToken(key))).post('audit/recent');
    const refused = await post(KEYS.reader);
    expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([
      403,
      expect.stringContaining('scope="audit"'),
    ]);
    expect((await post(KEYS.auditor)).status).toBe(200);
  });

  test('must have the Mcp-Name that it asks for', async () => {
    const server = newServer().extend({ id: 'a.b/c', methods: { 'c/get': { nameHeader: 'uri', run: () => {} } } });
    const raw = await rawClient(await listening(server));
    expect((await raw.request('c/get', { uri: 'a' })).result.resultType).toBe('complete');
    expect((await raw.request('c/get', { uri: 'a' }, { headers: { 'mcp-name': 'b' } })).error.code).toBe(-32020);
  });

  test.each([
    [() => [1], -32603, /^The server failed/],
    [() => new Error('secret'), -32603, /^The server failed/],
    [() => ({ n: Number.NaN }), -32602, /result\.n is NaN/],
    [() => Promise.reject(new ProtocolError(7, 'Seven.')), 7, /Seven/],
    [(_, ctx) => ctx.confirm('?'), -32603, /^The server failed/],
  ])('fails as any handler does: %s', async (run, code, message) => {
    stderrLines();
    const raw = await rawClient(await listening(newServer().extend(audit({ run }))));
    expect((await raw.request('audit/recent')).error).toEqual({ code, message: expect.stringMatching(message) });
  });
});

test.each([
  [{ id: 'audit' }, "an id such as 'com.example/audit'"],
  [{ id: 'a.b/c', method: {} }, 'Did you mean "methods"?'],
  [{ id: 'a.b/c', methods: { 'tools/call': { run() {} } } }, '"tools/call" among its methods'],
  [{ id: 'a.b/c', methods: { 'notifications/x': { run() {} } } }, 'is a notification'],
  [{ id: 'a.b/c', methods: { x() {} } }, 'the method "x" needs an object of options'],
  [{ id: 'a.b/c', methods: { x: { input: z.string(), run() {} } } }, 'must describe an object'],
  [{ id: 'a.b/c', options: ['input'] }, '"input" among its options'],
  [{ id: 'a.b/c', options: ['task'] }, 'already an option "task"'],
  [{ id: 'a.b/c', context: { auth() {} } }, '"auth" among its context'],
  [{ id: 'a.b/c', routes: { status: { run() {} } } }, 'must be a path below /'],
  [{ id: 'a.b/c', start: true }, 'start must be a function'],
  [{ id: 'a.b/c', since: '2026' }, 'since is one of'],
])('a bad extension is refused at once: %j', (extension, message) => {
  expect(() => newServer().extend(extension)).toThrow(message);
});

test('a check of a subscription may wait', async () => {
  const server = newServer().extend({
    id: 'a.b/c',
    subscriptions: { rooms: () => Promise.reject(new ToolError('Not that room.')) },
  });
  const raw = await rawClient(await listening(server));
  expect((await raw.request('subscriptions/listen', { notifications: { rooms: [1] } })).error.message).toBe(
    'Not that room.',
  );
});

test('a server that uses no feature has none', async () => {
  const server = newServer();
  server.tool('plain', { task: false, replay: false }, () => {});
  const client = await clientOf(server);
  expect(client.getServerCapabilities().extensions).toBeUndefined();
  const raw = await rawClient(await listening(server));
  expect((await raw.request('tasks/get', { taskId: 'a' })).error.code).toBe(-32601);
});

describe('a wrapper', () => {
  const tagging = (tag) => ({
    id: `com.example/${tag}`,
    options: [tag],
    wrap: (tool) => ({
      run: async (args, call) => `${tag}${tool.options[tag] ?? ''}(${(await tool.run(args, call)).content[0].text})`,
    }),
  });

  test('covers earlier, later and mounted tools, and no tool of the server that mounts its own', async () => {
    const [outer, inner] = [newServer(), newServer()];
    inner.tool('early', {}, () => 'x');
    outer.mount(inner, { prefix: 'in' });
    outer.tool('own', {}, () => 'x');
    inner.extend(tagging('a')).extend(tagging('b'));
    outer.extend(tagging('c'));
    inner.tool('late', { a: 1 }, () => 'x');
    const client = await clientOf(outer);
    const texts = await Promise.all(['in_early', 'in_late', 'own'].map(async (name) => (await client.call(name)).text));
    expect(texts).toEqual(['c(b(a(x)))', 'c(b(a1(x)))', 'c(x)']);
    expect(() => outer.tool('t', { a: 1 }, () => {})).toThrow('unknown option "a"');
  });

  const retrying = {
    id: 'com.example/retrying',
    wrap: (tool) => ({ run: (args, call) => (async () => tool.run(args, call))().catch(() => tool.run(args, call)) }),
  };

  test('that tries again stays within one task, and repeats no round of a rerun', async () => {
    const [server, runs] = [newServer().extend(retrying), { job: 0, asks: 0 }];
    server.tool('job', { task: true }, () => (++runs.job === 1 ? new ToolError('Flaky.') : 'done'));
    server.tool(
      'asks',
      { replay: true, annotations: { idempotentHint: true } },
      (_, ctx) => ++runs.asks && ctx.confirm('?'),
    );
    const raw = await rawClient(
      await listening(server, { secret: KEYS.reader, rateLimit: { concurrent: 1 } }),
      MODERN,
      TASKS,
    );
    const asked = (await raw.request('tools/call', { name: 'asks' })).result;
    expect((await raw.request('tools/call', retryOf({ name: 'asks' }, asked))).result.content[0].text).toBe('true');
    const { taskId } = (await raw.request('tools/call', { name: 'job' })).result;
    await expect
      .poll(async () => (await raw.request('tasks/get', { taskId })).result.result?.content[0].text)
      .toBe('done');
    expect(runs).toEqual({ job: 2, asks: 2 });
  });

  test("that adds scopes guards a task's result too", async () => {
    const server = newServer().extend({ id: 'a.b/c', wrap: () => ({ scopes: ['audit'] }) });
    server.tool('job', { task: true }, () => 'done');
    const url = await listening(server, { auth: bearer((token) => ({ subject: 'ann', scopes: [token] })) });
    const [strong, weak] = await Promise.all(
      ['audit', 'none'].map((token) => rawClient(url, MODERN, TASKS, withToken(token))),
    );
    const { taskId } = (await strong.request('tools/call', { name: 'job' })).result;
    expect((await weak.post('tasks/get', { taskId })).status).toBe(403);
  });

  test('whose redirect or onEnd throws tells only the log, and holds no place', async () => {
    const errors = stderrLines();
    const fail = () => JSON.parse('secret');
    const wrap = (tool) =>
      tool.name === 'redirects' ? { redirect: fail } : { run: async (_, call) => call.onEnd(fail) ?? 'ran' };
    const server = newServer().extend({ id: 'a.b/c', wrap });
    for (const name of ['redirects', 'ends']) server.tool(name, {}, () => {});
    const raw = await rawClient(await listening(server, { rateLimit: { concurrent: 1 } }));
    expect((await raw.request('tools/call', { name: 'redirects' })).error).toEqual({
      code: -32603,
      message: 'The server failed. Its log has the error.',
    });
    for (const _ of [1, 2])
      expect((await raw.request('tools/call', { name: 'ends' })).result.content[0].text).toBe('ran');
    expect(errors.filter((line) => line.includes('secret'))).toHaveLength(3);
  });

  test('that is on both servers wraps once', async () => {
    const [outer, inner, tag] = [newServer(), newServer(), tagging('a')];
    inner.extend(tag).tool('t', {}, () => 'x');
    outer.extend(tag).extend(tag).mount(inner);
    expect((await (await clientOf(outer)).call('t')).text).toBe('a(x)');
  });

  test('that refuses a tool changes nothing', async () => {
    const server = newServer();
    for (const name of 'ab') server.tool(name, {}, () => name);
    const strict = {
      ...audit(),
      wrap(tool) {
        if (tool.name === 'b') throw new TypeError('Not b.');
        return { run: () => 'wrapped' };
      },
    };
    expect(() => server.extend(strict)).toThrow('Not b.');
    const client = await clientOf(server);
    expect([await names(client), (await client.call('a')).text]).toEqual([['a', 'b'], 'a']);
    expect(client.getServerCapabilities().extensions).toBeUndefined();
  });

  test("gives data that passes the tool's output, and may spread the tool", async () => {
    const server = newServer().extend({ id: 'a.b/c', wrap: (tool) => ({ ...tool, run: () => ({ n: 1, secret: 2 }) }) });
    server.tool('t', { output: z.object({ n: z.number() }) }, () => ({ n: 0 }));
    expect((await (await clientOf(server)).call('t')).structuredContent).toEqual({ n: 1 });
  });

  test("adds companions that have the tool's name, scopes and middleware, and go with it", async () => {
    const [outer, inner, seen] = [newServer(), newServer(), []];
    inner.extend({
      id: 'a.b/c',
      wrap(tool, companions) {
        companions.tool(`${tool.name}_help`, {}, { run: () => `About ${tool.name}` });
        companions.resource(`help://${tool.name}`, {}, () => 'help');
      },
    });
    inner.use('tools/call', (ctx, next) => seen.push(ctx.name) && next());
    outer.extend({ id: 'a.b/scopes', wrap: () => ({ scopes: ['audit'] }) });
    const handle = inner.tool('t', {}, () => {});
    outer.mount(inner, { prefix: 'p' });
    const client = await clientOf(outer);
    expect([(await client.call('p_t_help')).text, seen]).toEqual(['About p_t', ['t']]);
    const stranger = await clientOf(outer, { auth: { subject: 'bob' } });
    await expect(stranger.call('p_t_help')).rejects.toThrow('needs the scopes audit');
    await expect(stranger.readResource({ uri: 'help://p_t' })).rejects.toThrow('needs the scopes audit');
    handle.remove();
    expect([await names(client), (await client.listResources()).resources]).toEqual([[], []]);
  });
});

describe('through mounts', () => {
  test("a method keeps its own server's middleware, and goes with the mount", async () => {
    const [outer, middle, inner, seen] = [newServer(), newServer(), newServer(), []];
    const mounted = outer.mount(middle, { prefix: 'p' });
    middle.mount(inner);
    inner.extend({ ...audit(), context: { auditor: (call) => call.context.auth.subject } });
    for (const [label, server] of Object.entries({ outer, middle, inner }))
      server.use('audit/recent', (ctx, next) => seen.push(`${label} ${ctx.auditor}`) && next());
    const client = await clientOf(withSearch(outer));
    expect(await ask(client, 'audit/recent')).toMatchObject({ limit: 2 });
    expect(seen).toEqual(['outer local', 'middle local', 'inner local']);
    mounted.remove();
    await expect(ask(client, 'audit/recent')).rejects.toMatchObject({ code: -32601 });
  });

  test('a method that two servers bring passes the middleware of both', async () => {
    const [outer, same] = [newServer(), audit()];
    outer.mount(newServer().extend(same));
    outer.mount(
      newServer()
        .extend(same)
        .use(() => Promise.reject(new ToolError('Admins only.'))),
    );
    await expect(ask(await clientOf(outer), 'audit/recent')).rejects.toThrow('Admins only.');
  });

  test('two cannot have one context member, and a mount that fails leaves no shared extension', async () => {
    const [outer, inner] = [newServer(), newServer()];
    outer.extend({ id: 'a.b/one', context: { db: () => 1 } });
    inner.extend({ ...audit(), shared: true }).extend({ id: 'a.b/other', context: { db: () => 2 } });
    expect(() => outer.mount(inner)).toThrow('already a context member "db"');
    await expect(ask(await clientOf(outer), 'audit/recent')).rejects.toMatchObject({ code: -32601 });
  });

  test('two extensions cannot have one method, unless they are the same or shared', async () => {
    const mountBoth = (one, other) => {
      const outer = newServer();
      const first = outer.mount(newServer().extend(one));
      outer.mount(newServer().extend(other));
      first.remove();
      return clientOf(outer).then((client) => ask(client, 'audit/recent'));
    };
    expect(() => mountBoth(audit(), audit())).toThrow('already a method "audit/recent"');
    const same = audit();
    expect(await mountBoth(same, same)).toMatchObject({ limit: 2 });
    expect(await mountBoth({ ...audit(), shared: true }, { ...audit(), shared: true })).toMatchObject({ limit: 2 });
  });
});

describe('start and close', () => {
  const noting = (log, id, more?) => ({
    id: `com.example/${id}`,
    start: () => log.push(`start ${id}`),
    close: () => log.push(`close ${id}`),
    ...more,
  });

  test('run in order and back, around the calls, also for what is mounted later', async () => {
    const [log, server] = [[], newServer()];
    server
      .extend(noting(log, 'a', { start: () => new Promise(setImmediate).then(() => log.push('start a')) }))
      .extend(noting(log, 'b'));
    let finish: () => void;
    server.tool('t', {}, () => new Promise((resolve) => (finish = resolve)).then(() => log.push('call')));
    const handler = toFetch(server);
    const calling = (await rawClient('http://localhost/mcp', MODERN, {}, handler)).request('tools/call', { name: 't' });
    await until(() => finish);
    expect(log).toEqual(['start a', 'start b']);
    server.mount(newServer().extend(noting(log, 'c')));
    const closing = handler.close();
    finish();
    await Promise.all([calling, closing]);
    expect(log.slice(2)).toEqual(['start c', 'call', 'close c', 'close b', 'close a']);
  });

  test.each([
    ['at once', () => JSON.parse('no database')],
    ['later', async () => JSON.parse('no database')],
  ])('a start that fails %s serves nothing, and closes what has started', async (_, start) => {
    const log = [];
    const server = newServer()
      .extend(noting(log, 'a'))
      .extend(noting(log, 'b', { start }))
      .extend(noting(log, 'c'));
    await expect(serveHttp(server, { port: 0 })).rejects.toThrow('no database');
    await expect.poll(() => log).toEqual(['start a', 'close a']);
  });

  test('one that comes later and fails to start is refused, and the rest goes on', async () => {
    stderrLines();
    const [server, library] = [newServer(), newServer()];
    server.tool('own', {}, () => 'own');
    const url = await listening(server);
    const routes = { '/status': { run: () => new Response('ok') } };
    library
      .extend({ ...audit(), routes, wrap() {}, start: () => Promise.reject(new Error('no policy')) })
      .tool('wipe', {}, () => 'wiped');
    server.mount(library);
    const raw = await rawClient(url);
    expect((await raw.request('tools/call', { name: 'wipe' })).result.isError).toBe(true);
    expect([(await raw.request('audit/recent')).error.code, (await fetch(new URL('/status', url))).status]).toEqual([
      -32603, 500,
    ]);
    expect((await raw.request('tools/call', { name: 'own' })).result.content[0].text).toBe('own');
  });

  test('one that comes later holds up only what came with it', async () => {
    const [log, server, library] = [[], newServer(), newServer()];
    server.onClose(() => log.push('closed')).tool('own', {}, () => 'own');
    const client = await clientOf(server);
    let finish: () => void;
    library
      .extend({
        id: 'a.b/c',
        start: () =>
          new Promise((resolve) => {
            finish = resolve;
          }),
      })
      .tool('theirs', {}, () => log.push('ran'));
    server.mount(library);
    server.extend({ id: 'a.b/never', start: () => new Promise(() => {}) });
    const waiting = client.call('theirs');
    expect([(await client.call('own')).text, log]).toEqual(['own', []]);
    finish();
    await waiting;
    await client.close();
    expect(log).toEqual(['ran', 'closed']);
  });

  test("what is added during a start is started, and a route's identify waits", async () => {
    const [log, server] = [[], newServer()];
    let banned = [];
    server.extend({
      id: 'a.b/c',
      routes: {
        '/in': { identify: () => !banned.includes('bob') && { subject: 'bob' }, run: () => new Response('in') },
      },
      async start() {
        server.onClose(() => log.push('closed'));
        banned = await new Promise((resolve) => setImmediate(resolve, ['bob']));
      },
    });
    const handler = toFetch(server);
    expect((await handler(new Request('http://localhost/in'))).status).toBe(401);
    await handler.close();
    expect(log).toEqual(['closed']);
  });

  test('onClose runs once, after the last transport, and a failure in one skips no other', async () => {
    const [log, errors, outer, inner] = [[], stderrLines(), newServer(), newServer()];
    inner.onClose(() => log.push('pool')).onClose(() => Promise.reject(new Error('stuck')));
    outer.mount(inner);
    const [one, other] = [await serveHttp(outer, { port: 0 }), await serveHttp(inner, { port: 0 })];
    await expect(serveHttp(inner, { port: Number(new URL(one.url).port) })).rejects.toThrow('is in use');
    await one.close();
    expect(log).toEqual([]);
    await other.close();
    await (await serveHttp(outer, { port: 0 })).close();
    expect([log, errors]).toEqual([['pool'], [expect.stringContaining('stuck')]]);
  });

  const onStdio = (code) =>
    stdioServer(
      `${folderWith({ 'server.ts': `import { McpServer } from 'tsugite'; const server = new McpServer({ name: 'a' }); ${code}; export default server;` })}/server.ts`,
    );

  test('on stdio, the process waits for onClose, but not for ever', async () => {
    const server = onStdio(
      `server.onClose(() => new Promise(() => {})).onClose(async () => console.log(await 'ended'))`,
    );
    await server.request('ping');
    server.child.kill('SIGTERM');
    expect(await server.exited).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^ended\n.*has not closed in 3 s/),
    });
  });

  test('on stdio, a failed start ends the process with its cause', async () => {
    const server = onStdio(`server.extend({ id: 'a.b/c', start: () => Promise.reject(new Error('no database')) })`);
    expect(await server.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('no database') });
  });
});

describe('a route', () => {
  const routes = {
    '/report': {
      scopes: ['audit'],
      run: (request, ctx) => new Response(`${ctx.auth.subject} ${request.headers.get('authorization')}`),
    },
    '/hooks/': {
      identify: () => 'anyone',
      run: async (request, ctx) => new Response(`${ctx.params.path} ${await request.text()}`),
    },
    '/hooks/bad': {
      identify: () => 'anyone',
      run: (request) => Promise.reject(request.method === 'GET' ? new Error('secret') : new ToolError('Shown.')),
    },
  };
  async function serving(options?) {
    const outer = newServer({ limits: { messageBytes: 1000 } });
    outer.mount(newServer().extend({ id: 'a.b/c', routes }), { prefix: 'p' });
    const url = await listening(outer, { auth, path: '/api/mcp', ...options });
    return async (path, init?) => {
      const response = await fetch(new URL(path, url), init);
      return `${response.status} ${await response.text()}`;
    };
  }
  const as = (key) => ({ headers: { authorization: `Bearer ${key}` } });

  test("is behind the server's auth and its own scopes, unless it tells its callers itself", async () => {
    const get = await serving();
    expect(await get('/report')).toMatch(/^401/);
    expect(await get('/report', as(KEYS.reader))).toBe('403 This needs the scopes audit.');
    expect([await get('/report?a', as(KEYS.auditor)), await get('/api/report', as(KEYS.auditor))]).toEqual(
      Array(2).fill('200 auditor null'),
    );
    expect(await get('/report/more', as(KEYS.auditor))).toMatch(/^404/);
    expect(await get('/api/hooks/a', { method: 'POST', body: 'paid' })).toBe('200 /hooks/a paid');
  });

  test('has the limits and the discretion of the endpoint', async () => {
    const errors = stderrLines();
    const get = await serving({ rateLimit: { calls: 3 } });
    expect(await get('/hooks/a', { headers: { origin: 'https://other.example' } })).toMatch(/^403/);
    expect(await get('/hooks/a', { method: 'POST', body: 'x'.repeat(1001) })).toMatch(/^413/);
    expect(await get('/hooks/bad')).toMatch(/^500 The server failed/);
    expect(errors.join()).toContain('secret');
    expect(await get('/hooks/bad', { method: 'POST' })).toBe('400 Shown.');
    expect(await get('/hooks/a')).toMatch(/^429/);
  });

  test('may have any letters, and cannot be where the health check is', async () => {
    const at = (path) =>
      toFetch(newServer().extend({ id: 'a.b/c', routes: { [path]: { run: () => new Response('ok') } } }));
    expect(await (await at('/日本')(new Request('http://localhost/日本'))).text()).toBe('ok');
    expect(() => at('/health')).toThrow('route is at /health');
  });

  test("can go through a tool's guards", async () => {
    const server = newServer().use('tools/call', (ctx, next) =>
      ctx.request.headers.has('x-ok') ? next() : Promise.reject(new ToolError('No.')),
    );
    server.tool('export', {}, () => {});
    const run = async (_, __, call) =>
      Response.json(await call.guard('tools/call', { name: 'export' }, () => ({ content: [] })));
    const handler = toFetch(server.extend({ id: 'a.b/c', routes: { '/export': { run } } }));
    onTestFinished(() => handler.close());
    const status = async (headers) => (await handler(new Request('http://localhost/export', { headers }))).status;
    expect([await status({}), await status({ 'x-ok': '1' })]).toEqual([400, 200]);
  });
});
