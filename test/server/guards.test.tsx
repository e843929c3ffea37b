// Middleware, rate limits and logs judge what the handler gets and what it returned, on every way in.
import { ToolError } from 'tsugite';
import { App } from 'tsugite/apps';
import { withSearch } from 'tsugite/sources';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { until } from '../support/processes.js';
import {
  clientOf,
  listening,
  MODERN,
  newServer,
  rawClient,
  retryOf,
  stderrLines,
  TASKS,
  textOf,
} from '../support/wire.js';

const input = z.object({ env: z.string().trim().toLowerCase().default('prod'), force: z.boolean().optional() });

function guarded() {
  const server = newServer();
  const ran = [];
  server.use((ctx, next) => {
    const { env, force } = ctx.params.arguments ?? {};
    if (env === 'prod' || force === true) throw new ToolError('Not in production.');
    return next();
  });
  const app = new App({ name: 'a' }).get('/', (c) => c.text(`${ran.push(c.var.mcp.input)}`));
  server.tool('deploy', { input }, (args) => `${ran.push(args)}`);
  server.tool('show', { input, app }, () => {});
  server.prompt('deploy', { input }, (args) => `${ran.push(args)}`);
  return { server, ran };
}

const mounted = (server) => {
  const outer = newServer();
  outer.mount(server, { prefix: 'p' });
  return outer;
};

describe.each([
  ['a call', (args) => ['tools/call', { name: 'deploy', arguments: args }]],
  ['a prompt', (args) => ['prompts/get', { name: 'deploy', arguments: args }]],
  ['a mount', (args) => ['tools/call', { name: 'p_deploy', arguments: args }], mounted],
  [
    'search',
    (args) => ['tools/call', { name: 'call_tool', arguments: { name: 'deploy', arguments: args } }],
    withSearch,
  ],
  ["a page's companion", (args) => ['tools/call', { name: 'show_page', arguments: { input: args } }]],
])('through %s', (_, request, wrap = (server) => server) => {
  test.each(['{"env":"prod"}', { env: ' PROD ' }, {}, { env: null }, { env: 'dev', force: 'true' }])(
    'a guard sees %j as the handler would',
    async (args) => {
      const { server, ran } = guarded();
      const raw = await rawClient(await listening(wrap(server)), '2025-03-26');
      const [method, params] = request(args);
      const [inBatch] = await (await raw.postMessage([{ jsonrpc: '2.0', id: 1, method, params }])).json();
      expect([textOf(await raw.request(method, params)), textOf(inBatch)]).toEqual(Array(2).fill('Not in production.'));
      await raw.request(...request('{"env":" Dev"}'));
      expect(ran).toEqual([{ env: 'dev' }]);
    },
  );
});

test('search refuses a key beside the arguments, which would be lost', async () => {
  const { server, ran } = guarded();
  const client = await clientOf(withSearch(server));
  const args = { name: 'deploy', arguments: { env: 'dev' } };
  expect((await client.call('call_tool', { ...args, dryRun: true })).text).toContain('dryRun: Unknown field');
  await client.call('call_tool', { ...args, wait_for_previous: true });
  expect(ran).toHaveLength(1);
});

test('a transform runs once, and middleware can still change or mend the arguments', async () => {
  const server = newServer();
  server.use((ctx, next) => {
    if (ctx.method !== 'tools/call') return next();
    const { user_context, ...rest } = ctx.params.arguments;
    ctx.params.arguments = { ...rest, tenant: 'ours' };
    return next();
  });
  server.tool(
    't',
    { input: z.object({ cents: z.number().transform((n) => n * 100), tenant: z.string() }) },
    (args) => args,
  );
  const client = await clientOf(server);
  for (const more of [{ tenant: 'theirs' }, {}, { user_context: 'x' }])
    expect((await client.call('t', { cents: 2, ...more })).structuredContent).toEqual({ cents: 200, tenant: 'ours' });
});

test('a caller who is turned away learns nothing of the schema, and without the scopes none of it runs', async () => {
  const server = newServer();
  let checks = 0;
  server.use((ctx, next) => (ctx.name === 'hidden' ? Promise.reject(new ToolError('No.')) : next()));
  server.tool('hidden', { input }, () => {});
  server.tool('scoped', { input: z.object({}).refine(() => ++checks), scopes: ['a'] }, () => {});
  const client = await clientOf(server, { auth: { subject: 'ann' } });
  expect((await client.call('hidden', { wrong: 1 })).text).toBe('No.');
  await expect(client.call('scoped')).rejects.toThrow('scopes');
  expect(checks).toBe(0);
});

test("a guard on a template's resources is not passed by another spelling", async () => {
  const server = newServer();
  const seen = [];
  server.use((ctx, next) => {
    if (ctx.name) seen.push([ctx.name, ctx.params.arguments]);
    return next();
  });
  server.resource('user://{id}', {}, () => '');
  server.resource('file:///{+path}', {}, () => '');
  const client = await clientOf(server);
  for (const uri of ['user://%61nn%40x.jp', 'file:///private%2fa']) await client.readResource({ uri });
  expect(seen).toEqual([
    ['user://ann%40x.jp', { id: 'ann@x.jp' }],
    ['file:///private/a', { path: 'private/a' }],
  ]);
});

test('a result to which middleware adds a key is still that result', async () => {
  const server = newServer();
  server.use(async (_, next) => ({ ...(await next()), tookMs: 3 }));
  server.tool('fails', {}, () => ({ content: [{ type: 'text', text: 'No.' }], isError: true }));
  server.tool('works', {}, () => 'Yes.');
  server.resource('a://b', {}, () => 'text');
  const raw = await rawClient(await listening(server), '2025-11-25');
  const results = [
    await raw.request('tools/call', { name: 'fails' }),
    await raw.request('tools/call', { name: 'works' }),
    await raw.request('resources/read', { uri: 'a://b' }),
  ];
  expect(results.map(({ result }) => result)).toEqual([
    { content: [{ type: 'text', text: 'No.' }], isError: true, tookMs: 3 },
    { content: [{ type: 'text', text: 'Yes.' }], tookMs: 3 },
    { contents: [{ uri: 'a://b', mimeType: 'text/plain', text: 'text' }], tookMs: 3 },
  ]);
});

test('ctx.name is the name on the server that the code was added to, with or without middleware', async () => {
  const [outer, inner] = [newServer(), newServer()];
  let outerContext: { name: string };
  outer.use((ctx, next) => {
    outerContext = ctx;
    ctx.var.user = 'ann';
    return next();
  });
  inner.tool('who', {}, async (_, ctx) => `${ctx.name} ${outerContext.name} ${ctx.var.user}`);
  outer.mount(inner, { prefix: 'p' });
  const client = await clientOf(outer);
  expect((await client.call('p_who')).text).toBe('who p_who ann');
  inner.use((_, next) => next());
  expect((await client.call('p_who')).text).toBe('who p_who ann');
});

describe('the JSON log', () => {
  async function logging(revision, options?) {
    const lines = stderrLines();
    const server = newServer();
    const app = new App({ name: 'a' }).get('/', (c) => c.text('Down.', 503));
    server.tool('fails', {}, () => ({ isError: true, content: [{ type: 'text', text: 'No.' }] }));
    server.tool('data', {}, () => ({ rows: [], isError: true }));
    server.tool('asks', {}, (_, ctx) => ctx.confirm('Sure?'));
    server.tool('job', { task: true }, () => Promise.reject(new ToolError('No.')));
    server.tool('show', { app }, () => {});
    const url = await listening(withSearch(server), { jsonLogs: true, pages: true, ...options });
    const raw = await rawClient(url, revision, TASKS);
    lines.length = 0;
    const logged = () => lines.map((line) => JSON.parse(line)).map(({ name, outcome }) => `${name} ${outcome}`);
    return { url, raw, logged };
  }

  test('has the real outcome of each call in a batch, under its real name', async () => {
    const { raw, logged } = await logging('2025-03-26');
    const calls = [
      { name: 'fails' },
      { name: 'data' },
      { name: 'call_tool', arguments: { name: 'fails' } },
      { name: 'no' },
    ];
    await raw.postMessage(calls.map((params, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params })));
    expect(logged()).toEqual(['fails tool_error', 'data ok', 'fails tool_error', 'no error']);
  });

  test('follows a call through its question or its task', async () => {
    const { raw, logged } = await logging(MODERN);
    await raw.request(
      'tools/call',
      retryOf({ name: 'asks' }, (await raw.request('tools/call', { name: 'asks' })).result),
    );
    await raw.request('tools/call', { name: 'job' });
    await until(() => logged().length === 4);
    expect(logged()).toEqual(['asks input_required', 'asks ok', 'job task', 'job tool_error']);
  });

  test('has pages, and requests that a limit turned away', async () => {
    const { url, raw, logged } = await logging(MODERN, { rateLimit: { calls: 2 } });
    await raw.request('tools/call', { name: 'show_page', arguments: { path: '/' } });
    await fetch(new URL('/apps/a/', url));
    await raw.request('tools/call', { name: 'data' });
    expect(logged()).toEqual(['show_page tool_error', 'a error', 'data refused']);
  });
});

describe('pages in a browser', () => {
  async function serving(options, route = (c) => c.text('Done.')) {
    const server = newServer();
    server.tool('show', { app: new App({ name: 'a' }).post('/admin', route) }, () => {});
    const url = await listening(server, { pages: true, ...options });
    return { server, post: (path = '/admin') => fetch(new URL(`/apps/a${path}`, url), { method: 'POST' }) };
  }

  test('count towards the rate', async () => {
    let runs = 0;
    const { post } = await serving({ rateLimit: { calls: 1 } }, (c) => c.text(`${++runs}`));
    const responses = await Promise.all([1, 2, 3, 4, 5].map(() => post()));
    expect([runs, responses.map(({ status }) => status).sort()]).toEqual([1, [200, 429, 429, 429, 429]]);
    expect(responses.find(({ status }) => status === 429).headers.get('retry-after')).toBe('60');
  });

  test('count as concurrent calls', async () => {
    const waiting = [];
    const route = (c) => new Promise((resolve) => waiting.push(() => resolve(c.text(''))));
    const { post } = await serving({ rateLimit: { concurrent: 1 } }, route);
    const first = post();
    await until(() => waiting.length === 1);
    expect((await post()).status).toBe(429);
    waiting[0]();
    expect((await first).status).toBe(200);
  });

  test('show middleware their method, path and failure', async () => {
    const { server, post } = await serving({}, (c) => c.text('Down.', 503));
    const seen = [];
    server.use(async (ctx, next) => void seen.push([ctx.params.arguments, (await next()).isError]));
    expect((await post('/%61dmin?x=1')).status).toBe(503);
    expect(seen).toEqual([[{ method: 'POST', path: '/admin?x=1' }, true]]);
  });
});

test('a guard judges what an earlier middleware has mended', async () => {
  const server = newServer();
  server.use((ctx, next) => {
    delete ctx.params.arguments?.trace;
    return next();
  });
  server.mount(guarded().server);
  const client = await clientOf(server);
  for (const args of [{ env: 'PROD', trace: 1 }, { trace: 1 }])
    expect((await client.call('deploy', args)).text).toBe('Not in production.');
  expect((await client.call('deploy', { env: 'dev', trace: 1 })).text).toBe('1');
});

test("a middleware's own data passes the tool's output", async () => {
  const server = newServer();
  server.use((ctx, next) => ctx.meta.cached ?? next());
  server.tool('t', { output: z.object({ id: z.string() }) }, () => {});
  const client = await clientOf(server);
  const answer = (cached) => client.callTool({ name: 't', _meta: { cached } });
  expect((await answer({ id: 'a', cost: 1 })).structuredContent).toEqual({ id: 'a' });
  expect((await answer({ cost: 1 })).isError).toBe(true);
});
