import { inspect } from 'node:util';
import { result } from 'tsugite';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { clientOf, listening, MODERN, newServer, REVISIONS, rawClient } from '../support/wire.js';

const passOn = async (_, next) => await next();

function shop(...middleware) {
  const server = newServer({ cache: { ttlMs: 5, scope: 'public' } });
  const input = z.object({ id: z.string().optional() });
  server.tool('rows', { input, title: 'Rows', annotations: { readOnlyHint: true } }, () => ({
    rows: [{ id: 1, name: '"é"\n' }],
  }));
  for (let n = 0; n < 80; n++) server.tool(`t${n}`, { description: '説明'.repeat(500) }, () => [n]);
  for (const one of middleware) server.use(...[one].flat());
  return server;
}
const resultOf = async (server, revision, method, params?) =>
  (await (await rawClient(await listening(server), revision)).request(method, params)).result;
const ROWS = { name: 'rows' };

test.each(REVISIONS)('what is only passed on, or only read, is the same in %s', async (revision) => {
  const reading = async (_, next) => void JSON.stringify(await next());
  for (const request of [['tools/list'], ['tools/call', ROWS], ['tools/call', { name: 't1' }]]) {
    const { cacheScope: _, ...plain } = await resultOf(shop(), revision, ...request);
    for (const middleware of [
      [passOn, passOn],
      [passOn, reading, passOn],
    ]) {
      const { cacheScope: __, ...guarded } = await resultOf(shop(...middleware), revision, ...request);
      expect(guarded).toEqual(plain);
    }
  }
});

test('what is only passed on is not converted or parsed again', async () => {
  const raw = await rawClient(await listening(shop(passOn, passOn, passOn)));
  await raw.request('tools/list');
  const [parse, stringify] = [vi.spyOn(JSON, 'parse'), vi.spyOn(JSON, 'stringify')];
  const replies = [await (await raw.post('tools/list')).text(), await (await raw.post('tools/call', ROWS)).text()];
  const [parsed, written] = [parse, stringify].map(({ mock }) =>
    mock.calls.map(([value]) => inspect(value, { depth: 9 })),
  );
  vi.restoreAllMocks();
  expect(replies.map((reply) => Object.keys(JSON.parse(reply).result).length)).toEqual([5, 4]);
  expect([...parsed, ...written].filter((text) => text.includes('説明'))).toEqual([]);
  expect(written.filter((text) => text.includes('id: 1,') && text.includes('rows: ['))).toHaveLength(1);
});

describe('a change in place', () => {
  const changing = (change) => [passOn, async (_, next) => void change(await next()), passOn];

  test.each([
    [
      'an added field',
      (result) => Object.assign(result, { _meta: { at: new Date(0) } }),
      { _meta: { at: '1970-01-01T00:00:00.000Z' } },
    ],
    [
      'a nested value',
      (result) => result.structuredContent.rows.push(2n),
      { structuredContent: { rows: [{ id: 1 }, '2'] } },
    ],
    [
      'a field that is set',
      (result) => Object.assign(result, { content: [{ type: 'text', text: 'x' }] }),
      { content: [{ text: 'x' }] },
    ],
    [
      'a field that is defined anew',
      (result) => delete result.structuredContent && Object.assign(result, { structuredContent: { a: 1 } }),
      { structuredContent: { a: 1 } },
    ],
  ])('is sent: %s', async (_, change, sent) => {
    expect(await resultOf(shop(...changing(change)), MODERN, 'tools/call', ROWS)).toMatchObject(sent);
  });

  test('is sent: a deleted field', async () => {
    const result = await resultOf(
      shop(...changing((sent) => delete sent.structuredContent)),
      MODERN,
      'tools/call',
      ROWS,
    );
    expect(result).not.toHaveProperty('structuredContent');
  });

  test("to one caller's list reaches no other", async () => {
    const server = shop([
      'tools/list',
      async (ctx, next) => {
        const result = await next();
        if (ctx.auth.subject !== 'ann') return;
        result.tools[0].inputSchema.properties.id.description = 'For Ann';
        result.tools[0].annotations.readOnlyHint = false;
        result.tools.length = 1;
      },
    ]);
    const listFor = async (subject) => (await (await clientOf(server, { auth: { subject } })).listTools()).tools;
    const before = await listFor('bob');
    expect(await listFor('ann')).toMatchObject([
      { annotations: { readOnlyHint: false }, inputSchema: { properties: { id: { description: 'For Ann' } } } },
    ]);
    expect(await listFor('bob')).toEqual(before);
  });

  test('by outer middleware does not reach what inner middleware has cached', async () => {
    let cached: unknown;
    const server = shop(
      [
        'tools/call',
        async (ctx, next) =>
          void (ctx.auth.subject === 'ann' ? Object.assign(await next(), { _meta: { for: 'ann' } }) : await next()),
      ],
      ['tools/call', async (_, next) => (cached ??= await next())],
    );
    const callAs = async (subject, protocol) => (await clientOf(server, { auth: { subject }, protocol })).call('rows');
    expect((await callAs('ann', MODERN))._meta.for).toBe('ann');
    expect((await callAs('bob', MODERN))._meta?.for).toBeUndefined();
    expect(await callAs('bob', '2025-03-26')).not.toHaveProperty('structuredContent');
  });
});

test('a result prints and clones as plain data', async () => {
  const seen = [];
  const server = shop([
    'tools/call',
    async (_, next) => void seen.push(inspect(await next(), { depth: 9 }), structuredClone(await next())),
  ]);
  const { structuredContent } = await resultOf(server, MODERN, 'tools/call', ROWS);
  expect(seen).toEqual([expect.stringContaining('id: 1,'), { content: [expect.anything()], structuredContent }]);
});

test('middleware for some methods sees only those, and leaves other lists public', async () => {
  const seen = [];
  const server = shop().use(['tools/call', 'prompts/list'], (ctx, next) => seen.push(ctx.method) && next());
  expect((await resultOf(server, MODERN, 'tools/list')).cacheScope).toBe('public');
  expect((await resultOf(server, MODERN, 'prompts/list')).cacheScope).toBe('private');
  await resultOf(server, MODERN, 'tools/call', ROWS);
  expect(seen).toEqual(['prompts/list', 'tools/call']);
});

test('middleware for a method that does not exist is refused', () => {
  expect(() => shop().use('tool/call', passOn)).toThrow('Did you mean "tools/call"?');
  expect(() => shop().use(passOn, passOn)).toThrow('takes one function');
});

describe.each(['2025-03-26', MODERN])('in %s, what middleware redacts for one caller', (protocol) => {
  const redacting = async (ctx, next) => {
    const sent = await next();
    if (ctx.auth.subject !== 'guest') return;
    delete (sent.structuredContent.result?.[0] ?? sent.structuredContent).ssn;
    sent.content.push({ type: 'text', text: 'For the guest.' });
  };
  const caching = () => {
    let cached: unknown;
    return { id: 'a.b/c', wrap: (tool) => ({ run: async (args, call) => (cached ??= await tool.run(args, call)) }) };
  };
  const row = { name: 'Jo', ssn: '123' };

  test.each([
    ['data', row],
    ['an array', [row]],
    ['result()', result({ text: 'One.', data: row })],
    ['a wire result', { content: [{ type: 'text', text: JSON.stringify(row, null, 2) }], structuredContent: row }],
  ])('leaves the text too, and stays for others: %s', async (_, returned) => {
    for (const server of [newServer(), newServer().extend(caching())]) {
      server.use('tools/call', redacting).tool('t', {}, () => returned);
      const callAs = async (subject) =>
        JSON.stringify(await (await clientOf(server, { protocol, auth: { subject } })).call('t'));
      const [guest, admin] = [await callAs('guest'), await callAs('admin')];
      expect([/Jo/.test(guest), /123/.test(guest), /123/.test(admin), /guest/.test(admin)]).toEqual([
        true,
        false,
        true,
        false,
      ]);
    }
    expect(row.ssn).toBe('123');
  });
});

test("a cached result stays whole when the handler's objects change later", async () => {
  const [server, stock] = [newServer(), { left: 5 }];
  let cached: unknown;
  server
    .use('tools/call', async (_, next) => ({ ...(await next()), _meta: {} }))
    .use('tools/call', async (_, next) => (cached ??= await next()));
  server.tool('t', {}, () => stock);
  const client = await clientOf(server);
  await client.call('t');
  stock.left--;
  expect(await client.call('t')).toMatchObject({ text: '{"left":5}', structuredContent: { left: 5 } });
});

test("a clone that keeps a result's prototype, and an empty result, are data", async () => {
  const clone = (value) => Object.assign(Object.create(Object.getPrototypeOf(value)), value);
  const server = shop(passOn, async (ctx, next) => {
    const sent = await next();
    await ctx.state.set('last', { sent });
    return clone(sent);
  });
  const client = await clientOf(server, { protocol: '2025-06-18' });
  expect([await client.ping(), (await client.call('t1')).text]).toEqual([{}, '[1]']);
});

test.each([
  ['data', (user) => user],
  ['result()', (user) => result({ data: user })],
])('a redaction holds while other calls change the object, and in a cache: %s', async (_, resultOf) => {
  const [server, user, cache] = [newServer(), { visits: 0, ssn: 'SECRET' }, new Map()];
  server.use('tools/call', async ({ meta }, next) => {
    if (cache.has(meta.key)) return cache.get(meta.key);
    const sent = { ...(await next()) };
    delete sent.structuredContent.ssn;
    return cache.set(meta.key, sent).get(meta.key);
  });
  server.tool('t', {}, () => ++user.visits && resultOf(user));
  const client = await clientOf(server);
  const both = () => Promise.all([1, 2].map((key) => client.callTool({ name: 't', _meta: { key } })));
  const sent = JSON.stringify([await both(), await both()]);
  expect([sent.match(/visits/g).length, sent.includes('SECRET')]).toEqual([8, false]);
});
