import { audio, link } from 'tsugite';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { handshake, listening, MODERN, messagesOf, newServer, REVISIONS, rawClient } from '../support/wire.js';

const icons = [{ src: 'https://example.com/a.png' }];

function shop() {
  const server = newServer({ title: 'Shop', icons, websiteUrl: 'https://example.com', instructions: 'Be kind.' });
  const options = { title: 'T', icons, meta: { a: 1 }, annotations: { readOnlyHint: true }, output: z.number() };
  server.tool('count', options, (_, ctx) => {
    ctx.progress(1, 2, 'half');
    return 1;
  });
  server.tool('media', {}, () => [audio('AQID', 'audio/wav'), link('a://b', { name: 'B' })]);
  server.tool('who', {}, (_, { client }) => `${client.protocol} ${client.name} ${client.can('ask')}`);
  return server;
}

test.each(REVISIONS)('a %s client gets only what its revision defines', async (revision) => {
  const since = (first, ...fields) => (revision >= first ? fields : []);
  const keys = (object) => Object.keys(object).sort();
  const raw = await rawClient(await listening(shop()), revision, { elicitation: {} });

  const list = (await raw.request('tools/list')).result;
  expect(keys(list)).toEqual(['tools', ...since(MODERN, 'resultType', '_meta', 'ttlMs', 'cacheScope')].sort());
  expect(keys(list.tools[0])).toEqual(
    [
      'name',
      'inputSchema',
      ...since('2025-03-26', 'annotations'),
      ...since('2025-06-18', 'title', '_meta', 'outputSchema'),
      ...since('2025-11-25', 'icons'),
    ].sort(),
  );

  const [progress, { result }] = await messagesOf(
    await raw.post('tools/call', { name: 'count', _meta: { progressToken: 0 } }),
  );
  expect(keys(progress.params)).toEqual(
    ['progressToken', 'progress', 'total', ...since('2025-03-26', 'message')].sort(),
  );
  expect(keys(result)).toEqual(
    ['content', ...since('2025-06-18', 'structuredContent'), ...since(MODERN, 'resultType', '_meta')].sort(),
  );

  const [sound, pointer] = (await raw.request('tools/call', { name: 'media' })).result.content;
  expect([sound.type, sound.data ?? sound.resource.blob]).toEqual([
    revision >= '2025-03-26' ? 'audio' : 'resource',
    'AQID',
  ]);
  expect(pointer).toEqual(
    revision >= '2025-06-18' ? { type: 'resource_link', uri: 'a://b', name: 'B' } : { type: 'text', text: 'B: a://b' },
  );

  const who = (await raw.request('tools/call', { name: 'who' })).result.content[0].text;
  expect(who).toBe(`${revision} ${revision === MODERN ? undefined : 'raw'} ${revision >= '2025-06-18'}`);
  expect((await raw.request('resources/read', { uri: 'a://none' })).error.code).toBe(
    revision === MODERN ? -32602 : -32002,
  );
  expect((await raw.request('ping')).error?.code).toBe(revision === MODERN ? -32601 : undefined);
  expect((await raw.request('prompts/list')).result.prompts).toEqual([]);

  const hello = raw.hello ?? (await raw.request('server/discover')).result;
  expect(keys(hello.capabilities)).toEqual(
    ['logging', 'prompts', 'resources', 'tools', ...since('2025-03-26', 'completions')].sort(),
  );
  expect(keys(hello.serverInfo ?? hello._meta['io.modelcontextprotocol/serverInfo'])).toEqual(
    ['name', 'version', ...since('2025-06-18', 'title'), ...since('2025-11-25', 'icons', 'websiteUrl')].sort(),
  );
  expect(hello.instructions).toBe('Be kind.');
});

test.each(['1999-01-01', MODERN])(
  'a handshake that asks for %s is offered the newest revision that has one',
  async (asked) => {
    const raw = await rawClient(await listening(shop()), '2025-06-18');
    expect((await raw.request('initialize', handshake(asked))).result.protocolVersion).toBe('2025-11-25');
  },
);

test('only 2025-03-26 has batches', async () => {
  const server = shop();
  server.tool('later', {}, async () => 'later');
  const url = await listening(server);
  const batch = [
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'later' } },
    { jsonrpc: '2.0', method: 'notifications/initialized' },
    { jsonrpc: '2.0', id: 2, method: 'ping' },
    { jsonrpc: '2.0', id: 3, method: 'initialize', params: handshake('2025-06-18') },
    7,
  ];
  const raw = await rawClient(url, '2025-03-26');
  const replies = await (await raw.postMessage(batch)).json();
  expect(replies.map(({ id, error }) => [id, error?.code])).toEqual([
    [2, undefined],
    [3, -32600],
    [null, -32600],
    [1, undefined],
  ]);
  expect((await raw.postMessage([batch[1]])).status).toBe(202);
  expect((await raw.postMessage([])).status).toBe(400);
  expect(await (await raw.postMessage(Array(1000).fill(batch[2]))).json()).toHaveLength(1000);
  expect((await raw.postMessage(Array(1001).fill(batch[2]))).status).toBe(400);
  for (const revision of ['2025-06-18', MODERN])
    expect((await (await rawClient(url, revision)).postMessage(batch)).status).toBe(400);
});

test('log messages follow the level that each era sets', async () => {
  const server = newServer();
  server.tool('t', {}, (_, { log }) => {
    log('debug', 'd');
    log('error', { big: 1n });
  });
  const url = await listening(server);
  const levels = async (raw, _meta) =>
    (await messagesOf(await raw.post('tools/call', { name: 't', _meta }))).flatMap(({ params }) => params?.level ?? []);
  const [old, other, modern] = [
    await rawClient(url, '2025-06-18'),
    await rawClient(url, '2025-06-18'),
    await rawClient(url),
  ];
  await old.request('logging/setLevel', { level: 'warning' });
  expect(await levels(old)).toEqual(['error']);
  expect(await levels(other)).toEqual(['debug', 'error']);
  expect(await levels(modern)).toEqual([]);
  expect(await levels(modern, { 'io.modelcontextprotocol/logLevel': 'info' })).toEqual(['error']);
  expect((await old.request('logging/setLevel', { level: 'loud' })).error.code).toBe(-32602);
});

test('progress only grows, and a flood is thinned out but for its end', async () => {
  const server = newServer();
  server.tool('t', {}, (_, { progress }) => {
    for (const done of [1, 1, 0, Number.NaN]) progress(done);
    for (let done = 2; done <= 10_000; done++) progress(done, 10_000);
  });
  const raw = await rawClient(await listening(server));
  const sent = (await messagesOf(await raw.post('tools/call', { name: 't', _meta: { progressToken: 'p' } }))).flatMap(
    ({ params }) => params?.progress ?? [],
  );
  expect([sent[0], sent[1], sent.at(-1)]).toEqual([1, 2, 10_000]);
  expect(sent.length).toBeLessThan(1000);
  expect(await messagesOf(await raw.post('tools/call', { name: 't' }))).toHaveLength(1);
});
