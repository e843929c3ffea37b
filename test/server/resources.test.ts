import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { embed } from 'tsugite';
import { fromFiles } from 'tsugite/sources';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { folderWith } from '../support/processes.js';
import { clientOf, listening, newServer, rawClient } from '../support/wire.js';

async function variables(template, uri) {
  const server = newServer();
  server.resource(template, {}, (found) => found);
  const reply = await (await rawClient(await listening(server), '2025-11-25')).request('resources/read', { uri });
  return reply.error?.code ?? JSON.parse(reply.result.contents[0].text);
}

const NO_MATCH = -32002;
const REFUSED = -32602;

test.each([
  ['g://{name}', 'g://x%20y', { name: 'x y' }],
  ['g://{name}', 'g://%2520', { name: '%20' }],
  ['g://{name}', 'g://太郎', { name: '太郎' }],
  ['g://{name}', 'g://a+b@c.jp', { name: 'a+b@c.jp' }],
  ['g://税/{name}', 'g://%e7%a8%8e/%E5%A4%AA', { name: '太' }],
  ['g://{name}', 'g://', NO_MATCH],
  ['g://{name}', 'g://a/b', NO_MATCH],
  ['g://{name}', 'g://%ZZ', REFUSED],
  ['g://{name}', 'g://..%2Fetc', REFUSED],
  ['g://{name}', 'g://..', REFUSED],
  ['g://{name}', 'g://%2e%2e%5Cx', REFUSED],
  ['g://{name}', 'g://%2Fetc%2Fpasswd', REFUSED],
  ['g://{name}', 'g://C:%5CWindows', REFUSED],
  ['g://{name}', 'g://a%00', REFUSED],
  ['g://{name}', 'g://wait..what', { name: 'wait..what' }],
  ['f:///{+path}', 'f:///a/b%20c.txt', { path: 'a/b c.txt' }],
  ['f:///{+path}', 'f:///a/../../b', REFUSED],
  ['f:///{+path}/edit', 'f:///a/edit/edit', { path: 'a/edit' }],
  ['s://x{?q,page}', 's://x?page=2&q=a%26b=c', { q: 'a&b=c', page: '2' }],
  ['s://x{?q,page}', 's://x', {}],
  ['s://{id}{?q}', 's://7?q=../a', { id: '7', q: '../a' }],
  ['s://{id}{?q}', 's://7?other=1&q=a', REFUSED],
  ['s://{id}{?q}', 's://7?q=a&q=b', REFUSED],
  ['s://x{?tag*}', 's://x?tag=a&tag=b', { tag: ['a', 'b'] }],
  ['s://x?v=1&q={q}{&n}', 's://x?n=3&q=a&v=1', { q: 'a', n: '3' }],
  ['s://x?v=1&q={q}', 's://x?v=2&q=a', NO_MATCH],
  ['p://x{/parts*}', 'p://x/a/b%2Cc', { parts: ['a', 'b,c'] }],
  ['p://x{/a,b}', 'p://x/1', { a: '1' }],
  ['p://{name}.{ext}', 'p://a.tar.gz', { name: 'a.tar', ext: 'gz' }],
  ['p://{name}{.ext}', 'p://notes.md', { name: 'notes', ext: 'md' }],
  ['p://{name}{.ext}', 'p://notes', { name: 'notes' }],
  ['p://{+path}{#part}', 'p://a/b#c', { path: 'a/b', part: 'c' }],
  ['p://{x,y}{;z}', 'p://1,2;z=3', { x: '1', y: '2', z: '3' }],
  ['p://x{?q}{#part}', 'p://x?q=1#a/b', { q: '1', part: 'a/b' }],
  ['p://{code:2}', 'p://abc', NO_MATCH],
  ['p://{a}-{b}-{c}-{d}-{e}-{f}-{g}!x', `p://!x${'-'.repeat(16_000)}`, NO_MATCH],
  ['p://{a}', `p://${'a'.repeat(16_384)}`, REFUSED],
])('template %# matches as it should', async (template, uri, expected) => {
  expect(await variables(template, uri)).toEqual(expected);
});

test.each(['a://{x', 'a://{}', 'a://{x}/{x}', 'a://{!x}', 'no-scheme'])('%s fails at once', (uri) => {
  expect(() => newServer().resource(uri, {}, () => '')).toThrow(`"${uri}"`);
});

test('a handler returns text, data, bytes or a Blob', async () => {
  const server = newServer();
  const cases = [
    ['hi', undefined, { mimeType: 'text/plain', text: 'hi' }],
    [{ a: 1 }, undefined, { mimeType: 'application/json', text: '{"a":1}' }],
    [Buffer.from([255]), undefined, { mimeType: 'application/octet-stream', blob: '/w==' }],
    [Buffer.from('\ufeff税'), 'text/csv', { mimeType: 'text/csv', text: '税' }],
    [Buffer.from([0x90, 0xc5]), 'text/csv', { mimeType: 'text/csv', blob: 'kMU=' }],
    [new Blob(['# a'], { type: 'text/markdown' }), undefined, { mimeType: 'text/markdown', text: '# a' }],
  ];
  for (const [at, [value, mimeType]] of cases.entries()) server.resource(`a://${at}`, { mimeType }, () => value);
  server.resource('a://none', {}, () => undefined);
  const client = await clientOf(server);
  for (const [at, [, , expected]] of cases.entries()) {
    expect((await client.readResource({ uri: `a://${at}` })).contents).toEqual([{ uri: `a://${at}`, ...expected }]);
  }
  await expect(client.readResource({ uri: 'a://none' })).rejects.toThrow('no resource a://none');
});

test('cache hints are private and zero unless set', async () => {
  const server = newServer({ cache: { ttlMs: 5 } });
  server.resource('a://plain', {}, () => '');
  server.resource('a://shared', { cache: { ttlMs: 60_000, scope: 'public' } }, () => '');
  const raw = await rawClient(await listening(server));
  expect((await raw.request('resources/read', { uri: 'a://plain' })).result).toMatchObject({
    ttlMs: 0,
    cacheScope: 'private',
  });
  expect((await raw.request('resources/read', { uri: 'a://shared' })).result).toMatchObject({
    ttlMs: 60_000,
    cacheScope: 'public',
  });
  expect((await raw.request('tools/list')).result).toMatchObject({ tools: [], ttlMs: 5, cacheScope: 'private' });
});

test('a folder is served without its hidden files, and without following links out', async () => {
  const folder = folderWith({
    'docs/a b.md': '# A',
    'docs/src/x.ts': 'let x',
    'docs/.env': 'KEY=1',
    'docs/.git/config': '',
    secret: 's',
  });
  symlinkSync(join(folder, 'secret'), join(folder, 'docs/out'));
  symlinkSync(join(folder, 'docs/.env'), join(folder, 'docs/env'));
  const server = newServer();
  server.mount(fromFiles(join(folder, 'docs')));
  const client = await clientOf(server);
  const { resources } = await client.listResources();
  expect(resources.map(({ uri }) => uri)).toEqual(['file:///docs/a%20b.md', 'file:///docs/src/x.ts']);
  expect((await client.readResource(resources[0])).contents[0]).toMatchObject({
    mimeType: 'text/markdown',
    text: '# A',
  });
  expect((await client.readResource(resources[1])).contents[0].text).toBe('let x');
  for (const path of [
    '.env',
    '%2Eenv',
    'env',
    'out',
    '../secret',
    '..%2Fsecret',
    'src',
    'missing',
    `/${folder}/secret`,
  ]) {
    await expect(client.readResource({ uri: `file:///docs/${path}` }), path).rejects.toMatchObject({ code: -32602 });
  }
});

test('a prompt lists its arguments, converts them, and returns messages', async () => {
  const server = newServer();
  const input = z.object({ lines: z.number().describe('How many'), tone: z.enum(['dry', 'droll', 'warm']).optional() });
  server.prompt('p', { input }, ({ lines }) => [`${lines + 1}`, { role: 'assistant', content: embed('a://b', 'c') }]);
  const client = await clientOf(server);
  expect((await client.listPrompts()).prompts[0].arguments).toEqual([
    { name: 'lines', description: 'How many', required: true },
    { name: 'tone', required: false },
  ]);
  expect((await client.getPrompt({ name: 'p', arguments: { lines: '2' } })).messages).toMatchObject([
    { role: 'user', content: { text: '3' } },
    { role: 'assistant', content: { type: 'resource' } },
  ]);
  await expect(client.getPrompt({ name: 'p' })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('lines'),
  });
  const { completion } = await client.complete({
    ref: { type: 'ref/prompt', name: 'p' },
    argument: { name: 'tone', value: 'DR' },
  });
  expect(completion.values).toEqual(['dry', 'droll']);
});

test('a completer sees the other arguments, and at most 100 values are sent', async () => {
  const server = newServer();
  const complete = { repo: (typed, _, { owner }) => Array.from({ length: 101 }, (_, n) => `${owner}/${typed}${n}`) };
  server.resource('r://{owner}/{repo}', { complete }, () => '');
  const { completion } = await (await clientOf(server)).complete({
    ref: { type: 'ref/resource', uri: 'r://{owner}/{repo}' },
    argument: { name: 'repo', value: 'x' },
    context: { arguments: { owner: 'me' } },
  });
  expect([completion.values[0], completion.values.length, completion.total, completion.hasMore]).toEqual([
    'me/x0',
    100,
    101,
    true,
  ]);
  expect(() => server.resource('q://{owner}', { complete: { ownr: () => [] } }, () => '')).toThrow(
    'Did you mean "owner"',
  );
});
