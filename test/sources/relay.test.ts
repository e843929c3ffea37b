import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { serveHttp } from 'tsugite/http';
import { fromServer } from 'tsugite/sources';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { pinRevision } from '../../src/transport/client/revision.js';
import { BIN, folderWith, ROOT, start, tsugite, until, urlOf } from '../support/processes.js';
import { clientOf, listening, MODERN, newServer } from '../support/wire.js';

const official = (name) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const OLD = { command: process.execPath, args: [join(ROOT, 'test/fixtures/sdk-v1-asking.mjs')] };

async function relay(target, options?) {
  const server = await fromServer(target, options);
  onTestFinished(server.close);
  return server;
}

async function throughProxy(protocol, ...command) {
  const proxy = start(process.execPath, [BIN, 'proxy', '--http', '0', '--', process.execPath, ...command]);
  // A killed proxy could not end its server, and server-everything outlives its input.
  onTestFinished(async () => {
    proxy.child.kill();
    await proxy.exited;
  });
  const url = await urlOf(proxy);
  const client = new Client(
    { name: 't', version: '1' },
    { ...pinRevision(protocol), capabilities: { elicitation: {}, sampling: {}, roots: {} } },
  );
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ann' } }));
  client.setRequestHandler('sampling/createMessage', () => ({
    role: 'assistant',
    model: 'm',
    content: { type: 'text', text: 'sampled' },
  }));
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///' }] }));
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => client.close());
  return {
    client,
    call: async (name, args = {}, options?) =>
      JSON.stringify(await client.callTool({ name, arguments: args }, options)),
  };
}

async function subscribe(client, protocol, uri) {
  const heard = [];
  for (const method of ['resources/updated', 'tools/list_changed'])
    client.setNotificationHandler(`notifications/${method}`, () => heard.push(method));
  await (protocol === MODERN
    ? client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] })
    : client.subscribeResource({ uri }));
  return heard;
}

describe.each(['2025-06-18', MODERN])('for a %s client', (protocol) => {
  test('server-everything works through the proxy', async () => {
    const { client, call } = await throughProxy(protocol, official('everything'));
    await until(async () =>
      (await client.listTools(undefined, { cacheMode: 'refresh' })).tools.some(
        ({ name }) => name === 'trigger-sampling-request',
      ),
    );
    expect(await call('get-sum', { a: 40, b: 2 })).toContain('42');
    expect(await call('get-tiny-image')).toContain('image/png');
    expect(await call('get-structured-content', { location: 'Chicago' })).toContain('"structuredContent":{"temp');
    expect(await call('trigger-sampling-request', { prompt: 'x' })).toContain('sampled');
    expect(await call('trigger-elicitation-request')).toContain('Ann');
    const reports = [];
    await call(
      'trigger-long-running-operation',
      { duration: 0.3, steps: 3 },
      { onprogress: ({ progress }) => reports.push(progress) },
    );
    expect(reports.slice(0, 2)).toEqual([1, 2]);
    const [{ uri }] = (await client.listResources()).resources;
    expect((await client.readResource({ uri })).contents[0].text).toBeTruthy();
    expect((await client.readResource({ uri: 'demo://resource/dynamic/text/7' })).contents[0].text).toContain('7');
    await expect(client.readResource({ uri: 'demo://nothing' })).rejects.toThrow('no resource');
    expect(JSON.stringify(await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Kyoto' } }))).toContain(
      'Kyoto',
    );
    const completed = await client.complete({
      ref: { type: 'ref/prompt', name: 'completable-prompt' },
      argument: { name: 'department', value: 'E' },
    });
    expect(completed.completion.values).toEqual(['Engineering']);
    const heard = await subscribe(client, protocol, uri);
    await call('toggle-subscriber-updates');
    await until(() => heard.includes('resources/updated'));
  });

  test("server-filesystem works through the proxy, and a client's roots open no folder", async () => {
    const folder = folderWith();
    const { call } = await throughProxy(protocol, official('filesystem'), folder);
    await call('write_file', { path: join(folder, '注文.txt'), content: 'こんにちは' });
    expect(await call('read_text_file', { path: join(folder, '注文.txt') })).toContain('こんにちは');
    expect(await call('read_text_file', { path: join(ROOT, 'LICENSE') })).toContain('Access denied');
  });

  test('a 2026-07-28 server is relayed, with questions, cancellation and changes, also after a restart', async () => {
    const inner = newServer();
    let [runs, stopped] = [0, false];
    const input = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
    inner.tool('ask', { input }, async ({ region }, ctx) => [
      ++runs,
      region,
      ctx.client.can('confirm') && (await ctx.confirm('?')),
    ]);
    inner.tool(
      'wait',
      {},
      (_, { signal, progress }) =>
        new Promise(() => {
          signal.addEventListener('abort', () => {
            stopped = true;
          });
          progress(1);
        }),
    );
    const first = await serveHttp(inner, { port: 0 });
    const outer = newServer();
    outer.mount(await relay({ url: first.url }, { rename: { wait: 'hang' } }), { prefix: 'p' });
    const client = await clientOf(outer, { protocol, answer: () => true });
    expect((await client.call('p_ask', { region: '東' })).text).toBe('[1,"東",true]');
    expect((await (await clientOf(outer, { protocol })).call('p_ask', { region: 'w' })).text).toBe('[2,"w",false]');
    const controller = new AbortController();
    await expect(
      client.call('p_hang', {}, { signal: controller.signal, onprogress: () => controller.abort() }),
    ).rejects.toThrow();
    await until(() => stopped);
    const heard = await subscribe(client, protocol, 'a://b');
    await until(() => inner.resourceChanged('a://b') ?? heard.includes('resources/updated'));
    await first.close();
    inner.tool('added', {}, () => 'new');
    await listening(inner, { port: Number(new URL(first.url).port) });
    await until(() => heard.includes('tools/list_changed'));
    expect((await client.call('p_added')).text).toBe('new');
  });
});

test('after a crash the call is not repeated, and the next one works', async () => {
  const file = join(folderWith(), 'runs');
  const client = await clientOf(await relay(OLD), { answer: () => ({ name: 'back' }) });
  expect(await client.call('crash', { file })).toMatchObject({
    isError: true,
    text: expect.stringContaining('was not repeated'),
  });
  expect((await client.call('ask', { who: 'x', afterMs: 0 })).text).toBe('back');
  expect(readFileSync(file, 'utf8')).toBe('ran\n');
});

test('an app is relayed under a prefix, and an HTTP server is put on stdio', async () => {
  const outer = newServer();
  outer.mount(
    await relay({ command: process.execPath, args: [BIN, 'run', join(ROOT, 'examples/orders/server.tsx')] }),
    { prefix: 'p' },
  );
  const client = await clientOf(outer);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['p_orders_board', 'p_sales_dashboard']);
  expect((await client.readResource({ uri: tools[0]._meta.ui.resourceUri })).contents[0].text).toContain(
    'orders_board_page',
  );
  expect((await client.call('orders_board_page', { path: '/' })).text).toContain('山の木工所');
  expect(
    (await tsugite(['call', 'p_orders_board', '--json', '--', process.execPath, BIN, 'proxy', await listening(outer)]))
      .stdout,
  ).toContain('tsugite/page');
});

test("a long id in another server's result keeps its digits, or fails the call", async () => {
  const script = `
    const id = '{"id":1234567890123456789}';
    const typed = { type: 'object', properties: { id: { type: 'integer' } } };
    const results = {
      initialize: '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"ids","version":"1"}}',
      'tools/list': JSON.stringify({ tools: [{ name: 'free', inputSchema: typed }, { name: 'typed', inputSchema: typed, outputSchema: typed }] }),
      'tools/call': '{"content":[{"type":"text","text":' + JSON.stringify(id) + '}],"structuredContent":' + id + '}',
    };
    require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      const answer = results[method] ? '"result":' + results[method] : '"error":{"code":-32601,"message":"No."}';
      if (id !== undefined) console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + ',' + answer + '}');
    });`;
  const client = await clientOf(await relay({ command: process.execPath, args: ['-e', script] }));
  expect((await client.call('free')).structuredContent).toEqual({ id: '1234567890123456789' });
  expect(await client.call('typed')).toMatchObject({
    isError: true,
    text: expect.stringMatching(/result\.id has too many digits.*\n\{"id":1234567890123456789\}$/),
  });
});

test("a real server's dry run is not lost through a misspelt key, and guards see repaired arguments", async () => {
  const folder = folderWith({ 'a.txt': 'old' });
  const files = await relay({ command: process.execPath, args: [official('filesystem'), folder] });
  const seen = [];
  files.use((ctx, next) => seen.push(ctx.params.arguments) && next());
  const client = await clientOf(files);
  const edit = { path: join(folder, 'a.txt'), edits: [{ oldText: 'old', newText: 'new' }] };
  expect((await client.call('edit_file', { ...edit, dry_run: true })).text).toContain('Did you mean "dryRun"?');
  const sloppy = { ...edit, edits: JSON.stringify(edit.edits), dryRun: 'true', wait_for_previous: true };
  expect((await client.call('edit_file', sloppy)).text).toContain('+new');
  expect([readFileSync(edit.path, 'utf8'), seen.at(-1)]).toEqual(['old', { ...edit, dryRun: true }]);
});
