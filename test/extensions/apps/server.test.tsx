import { once } from 'node:events';
import express from 'express';
import fc from 'fast-check';
import { Hono } from 'hono';
import { ToolError } from 'tsugite';
import { App } from 'tsugite/apps';
import { toFetch } from 'tsugite/fetch';
import { toNodeHandler } from 'tsugite/http';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { stdioServer } from '../../support/processes.js';
import {
  clientOf,
  handshake,
  listening,
  MODERN,
  modernMeta,
  newServer,
  REVISIONS,
  rawClient,
} from '../../support/wire.js';

const capabilities = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } };
const hostOf = (server, options?) => clientOf(server, { capabilities, ...options });
const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const page = async (client, name, args) => JSON.parse((await client.call(name, args)).text);
const firstPage = (result) => JSON.parse(result._meta['tsugite/page']);

function shop(appOptions = {}, toolOptions = {}) {
  const app = new App({ name: 'shop', ...appOptions });
  app.get('/', (c) => c.html(<p>{JSON.stringify([c.req.queries(), c.var.mcp.input, c.var.mcp.result])}</p>));
  app.all('/seen/*', (c) => c.json({ url: c.req.url, headers: c.req.header(), user: c.var.mcp.var.user }));
  const server = newServer();
  const input = z.object({ tags: z.array(z.string()).optional(), n: z.number().default(1) });
  const handle = server.tool('show', { input, app, ...toolOptions }, () => 'plain');
  return { app, server, handle };
}

describe('what app: declares', () => {
  test.each(['2025-06-18', MODERN])('a document, two companions, and a result in two halves (%s)', async (protocol) => {
    const csp = { connectDomains: ['https://api.example.com'] };
    const client = await hostOf(shop({ csp, permissions: ['camera'] }).server, { protocol });
    const [tool, ...companions] = (await client.listTools()).tools;
    expect(companions).toMatchObject([
      { name: 'show_page', annotations: { readOnlyHint: true }, _meta: { ui: { visibility: ['app'] } } },
      { name: 'show_action', annotations: { readOnlyHint: false }, _meta: { ui: { visibility: ['app'] } } },
    ]);
    const uri = tool._meta.ui.resourceUri;
    const described = {
      uri,
      mimeType: 'text/html;profile=mcp-app',
      _meta: { ui: { csp, permissions: { camera: {} } } },
    };
    expect((await client.listResources()).resources).toMatchObject([described]);
    const { contents } = await client.readResource({ uri });
    expect(contents).toMatchObject([described]);
    expect(Buffer.byteLength(contents[0].text)).toBeLessThanOrEqual(70_000);
    const result = await client.call('show', { tags: ['a', 'b&c'] });
    expect(result.content).toEqual([{ type: 'text', text: 'plain' }]);
    expect(firstPage(result).text.replaceAll('&quot;', '"')).toBe(
      '<p>[{"tags":["a","b&amp;c"],"n":["1"]},{"tags":["a","b&amp;c"],"n":1},"plain"]</p>',
    );
  });

  test.each(REVISIONS)('a %s host without the extension sees one plain tool', async (protocol) => {
    const client = await clientOf(shop().server, { protocol });
    expect(await names(client)).toEqual(['show']);
    expect((await client.call('show')).text).toBe('plain');
  });

  test('a list that differs by host is never publicly cacheable', async () => {
    const server = newServer({ cache: { ttlMs: 1000, scope: 'public' } });
    server.mount(shop().server);
    expect(await (await hostOf(server)).listTools()).toMatchObject({ cacheScope: 'private' });
    expect(await names(await clientOf(server))).toEqual(['show']);
  });

  test('the URI changes with the document, and an old one still resolves', async () => {
    const [before, after] = [await hostOf(shop().server), await hostOf(shop({ css: 'b{color:red}' }).server)];
    const uriOf = async (client) => (await client.listTools()).tools[0]._meta.ui.resourceUri;
    expect(await uriOf(after)).not.toBe(await uriOf(before));
    expect((await after.readResource({ uri: await uriOf(before) })).contents[0].text).toContain('b{color:red}');
    expect((await after.listResourceTemplates()).resourceTemplates).toEqual([]);
  });

  test('apps are shared by tools, survive a prefix, and go with their tool', async () => {
    const { app, server, handle } = shop();
    server.tool('other', { app, page: () => '/seen/other' }, () => {});
    const outer = newServer();
    for (const prefix of ['a', 'b']) outer.mount(server, { prefix });
    const client = await hostOf(outer);
    expect(firstPage(await client.call('b_other')).path).toBe('/seen/other');
    expect((await page(client, 'b_other_page', { input: {} })).path).toBe('/seen/other');
    const uri = (await client.listTools()).tools.find(({ name }) => name === 'b_show')._meta.ui.resourceUri;
    expect((await client.readResource({ uri })).contents[0].text).toContain('b_show_action');
    handle.remove();
    expect(await names(await hostOf(outer))).toEqual(
      ['a', 'b'].flatMap((p) => [`${p}_other`, `${p}_other_page`, `${p}_other_action`]),
    );
  });

  test('a Hono app and a fetch handler mount inside, and a page that fails leaves the result good', async () => {
    const { app, server } = shop({}, { page: () => '/boom' });
    app.route(
      '/sub',
      new Hono().get('/', (c) => c.text('hono')),
    );
    app.mount('/any', () => new Response('fetch'));
    app.get('/boom', () => {
      throw new Error('broken');
    });
    const client = await hostOf(server);
    expect((await page(client, 'show_page', { path: '/sub' })).text).toBe('hono');
    expect((await page(client, 'show_page', { path: '/any/x' })).text).toBe('fetch');
    const result = await client.call('show');
    expect([result.text, firstPage(result).status]).toEqual(['plain', 500]);
  });

  test('tsugite run serves the orders example on stdio, in both eras', async () => {
    const server = stdioServer('examples/orders/server.tsx');
    const call = { name: 'orders_board', arguments: { status: 'closed' } };
    const modern = await server.request('tools/call', { ...call, _meta: modernMeta(capabilities) });
    await server.request('initialize', handshake('2025-06-18', capabilities));
    for (const { result } of [modern, await server.request('tools/call', call)]) {
      expect(result.structuredContent.count).toBe(24);
      expect(firstPage(result).text).toContain('1–8 of 24');
    }
  });

  test.each([
    [() => new App({ name: 'a b' }), 'needs a name'],
    [() => new App({ name: 'a', styles: '' }), 'unknown option "styles"'],
    [() => new App({ name: 'a', csp: { connectDomains: ['x.com; script-src *'] } }), 'takes origins'],
    [() => newServer().tool('t', { app: new Hono() }, () => {}), 'needs an App'],
    [() => shop().server.tool('show_page', {}, () => {}), 'already a tool "show_page"'],
  ])('a mistake fails at start-up: %#', (make, message) => {
    expect(make).toThrow(message);
  });
});

describe('companions', () => {
  test.each([
    '/../x',
    '/%2e%2e/x',
    '/..\\x',
    '//host',
    '@host',
    '/\\host',
    'https://host/',
    '/a/..%2fb',
    '/\t/host',
    '',
  ])('refuse the path %j', async (path) => {
    const client = await hostOf(shop().server);
    expect(await client.call('show_page', { path })).toMatchObject({
      isError: true,
      text: expect.stringContaining('not a path within'),
    });
  });

  test("never leave the app's origin, whatever the path", async () => {
    const { app, server } = shop();
    app.get('*', (c) => c.json({ url: c.req.url }));
    const client = await hostOf(server);
    const piece = fc.constantFrom('/', '\\', '.', '..', '%2e', '%2F', '@', ':', '?', '#', 'x', '\n', ' ', '税', '%');
    await fc.assert(
      fc.asyncProperty(fc.array(piece), async (pieces) => {
        const { isError, text } = await client.call('show_page', { path: `/x${pieces.join('')}` });
        if (isError) expect(text).toContain('not a path within');
        else expect(JSON.parse(JSON.parse(text).text).url).toMatch(/^https:\/\/app\.invalid\/x/);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('pass on only HX-* and the content type, and the read-only one cannot write', async () => {
    const { app, server } = shop();
    app.all('/method', (c) => c.text(c.req.method, 200, { 'set-cookie': 'a=b' }));
    server.use((ctx, next) => {
      ctx.var.user = 'ann';
      return next();
    });
    const client = await hostOf(server);
    const headers = { Authorization: 'x', cookie: 'x', 'x-forwarded-user': 'x', host: 'x', 'HX-Request': 'true' };
    const seen = JSON.parse((await page(client, 'show_action', { method: 'PUT', path: '/seen/', headers })).text);
    expect([seen.headers, seen.user]).toEqual([{ 'hx-request': 'true' }, 'ann']);
    expect((await client.call('show_page', { method: 'DELETE', path: '/method' })).text).toContain('method: Unknown');
    const read = await page(client, 'show_page', { path: '/method' });
    expect([read.text, Object.keys(read.headers)]).toEqual(['GET', ['content-type']]);
  });

  test('and pages are guarded by what guards their tool, also under a prefix', async () => {
    const { server } = shop();
    server.use((ctx, next) => {
      if (ctx.name === 'show') throw new ToolError('Not for you.');
      return next();
    });
    const outer = newServer();
    outer.mount(server, { prefix: 'p' });
    const client = await hostOf(outer);
    expect((await client.call('p_show_page', { path: '/' })).text).toBe('Not for you.');
    expect((await client.call('p_show_action', { method: 'POST', path: '/seen/' })).text).toBe('Not for you.');
    const response = await fetch(new URL('/apps/p_shop/', await listening(outer, { pages: true })));
    expect([response.status, await response.text()]).toEqual([403, 'Not for you.']);
  });

  test('name the limit of a page, and stop at a redirect loop', async () => {
    const { app, server } = shop({ pageLimit: 1000 });
    app.all('/size/:n', (c) => c.html('税'.repeat(Number(c.req.param('n')))));
    app.get('/loop', (c) => c.redirect('/loop'));
    const client = await hostOf(server);
    expect((await page(client, 'show_page', { path: '/size/850' })).text).toHaveLength(850);
    expect((await client.call('show_action', { method: 'POST', path: '/size/1001' })).text).toMatch(
      /carried out.*1,000 characters/,
    );
    expect((await client.call('show_page', { path: '/loop' })).text).toContain('redirects more than 20');
  });
});

describe('pages', () => {
  test('are off by default, and refuse writes from other sites', async () => {
    const { server } = shop();
    expect((await fetch(new URL('/apps/shop/', await listening(server)))).status).toBe(404);
    const url = new URL('/apps/shop/seen/', await listening(server, { pages: true }));
    const post = async (headers) => (await fetch(url, { method: 'POST', headers })).status;
    for (const headers of [
      { origin: 'http://localhost:1' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      { origin: 'https://example.com' },
    ])
      expect(await post(headers)).toBe(403);
    expect(await post({ origin: url.origin, 'sec-fetch-site': 'same-origin' })).toBe(200);
  });

  test('are served by toFetch too, with redirects under their base', async () => {
    const { app, server } = shop();
    app.get('/go', (c) => c.redirect('/seen/'));
    const get = (path) => toFetch(server, { pages: true })(new Request(`http://localhost${path}`));
    expect((await get('/apps/shop?a=1')).headers.get('location')).toBe('/apps/shop/?a=1');
    expect((await get('/apps/shop/go')).headers.get('location')).toBe('/apps/shop/seen/');
    const response = await get('/apps/shop/');
    expect(response.headers.get('content-security-policy')).toContain("frame-ancestors 'self'");
    expect(await response.text()).toMatch(/^<!doctype html>.*<body><p>/s);
    expect((await get('/apps/none/')).status).toBe(404);
  });
});

test('pages are served under the path that the handler is mounted at', async () => {
  const app = new App({ name: 'board' }).get('/', (c) => c.redirect('/open')).get('/open', (c) => c.text(c.req.path));
  const server = newServer();
  server.tool('board', { app }, () => {});
  const http = express()
    .use('/admin', toNodeHandler(server, { pages: true }))
    .listen(0, '127.0.0.1');
  await once(http, 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  const response = await fetch(`http://127.0.0.1:${http.address().port}/admin/apps/board`);
  expect([new URL(response.url).pathname, await response.text()]).toEqual(['/admin/apps/board/open', '/open']);
  expect((await (await rawClient(new URL('/admin', response.url))).request('tools/list')).result.tools).toHaveLength(1);
  const beside = await toFetch(server, { pages: true, path: '/admin/mcp' })(
    new Request('http://localhost/admin/apps/board/'),
  );
  expect(beside.headers.get('location')).toBe('/admin/apps/board/open');
});
