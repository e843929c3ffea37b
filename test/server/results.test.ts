import { readFile } from 'node:fs/promises';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { audio, embed, image, link, ProtocolError, result, ToolError } from 'tsugite';
import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { until } from '../support/processes.js';
import { callOnce, clientOf, listening, newServer, rawClient, stderrLines } from '../support/wire.js';

const text = (value) => ({ type: 'text', text: value });
const returning = (value, options = {}) => callOnce(options, () => value);
const bytes = new Uint8Array([1, 2, 3]);

test.each([
  ['hello', [text('hello')], undefined],
  ['', [text('')], undefined],
  [undefined, [], undefined],
  [{ a: 1 }, [text('{"a":1}')], { a: 1 }],
  [42, [text('42')], { result: 42 }],
  [false, [text('false')], { result: false }],
  [null, [text('null')], { result: null }],
  [[], [text('[]')], { result: [] }],
  [['a'], [text('["a"]')], { result: ['a'] }],
  [{ type: 'text', text: 'data' }, [text('{"type":"text","text":"data"}')], { type: 'text', text: 'data' }],
  [
    { content: [text('a')], author: 'b' },
    [text('{"content":[{"type":"text","text":"a"}],"author":"b"}')],
    { content: [text('a')], author: 'b' },
  ],
  [{ content: [text('wire')] }, [text('wire')], undefined],
  [{ content: [], structuredContent: { a: 1 } }, [text('{"a":1}')], { a: 1 }],
  [
    result({ text: 'One.', data: { a: 1 }, content: ['More.'] }),
    [text('One.'), text('{"a":1}'), text('More.')],
    { a: 1 },
  ],
])('%j is sent as the design says', async (value, content, structuredContent) => {
  const sent = await returning(value);
  expect([sent.content, sent.structuredContent]).toEqual([content, structuredContent]);
});

test.each(['5', 'true', 'null', ' [1,2]\n', '"quoted"', '12345678901234567890'])(
  'the text %j gets an object beside it',
  async (value) => {
    expect((await returning(value)).structuredContent).toEqual({ result: value });
    expect((await returning({ content: [text(value)] })).structuredContent).toEqual({ result: value });
  },
);

test.each(['5 apples', '[draft] notes', '{"a":1}'])('the text %j stays plain', async (value) => {
  expect((await returning(value)).structuredContent).toBeUndefined();
});

test('helpers make every kind of content', async () => {
  const sent = await returning([
    'Look:',
    image(bytes, 'image/png'),
    audio('AQID', 'audio/wav'),
    link('a://b'),
    embed('a://c', bytes),
  ]);
  expect(sent.content).toEqual([
    text('Look:'),
    { type: 'image', data: 'AQID', mimeType: 'image/png' },
    { type: 'audio', data: 'AQID', mimeType: 'audio/wav' },
    { type: 'resource_link', uri: 'a://b', name: 'a://b' },
    { type: 'resource', resource: { uri: 'a://c', mimeType: 'application/octet-stream', blob: 'AQID' } },
  ]);
  expect(() => image('./chart.png', 'image/png')).toThrow('bytes or base64');
});

test('values that JSON would lose get a lossless form', async () => {
  const shared = { n: 1 };
  const value = Object.freeze({
    big: 2n ** 64n,
    at: new Date(0),
    map: new Map([['a', new Set([1])]]),
    pairs: new Map([[1, 'a']]),
    bytes: Buffer.from(bytes),
    twice: [shared, shared],
    gone: undefined,
  });
  expect((await returning(value)).structuredContent).toEqual({
    big: '18446744073709551616',
    at: '1970-01-01T00:00:00.000Z',
    map: { a: [1] },
    pairs: [[1, 'a']],
    bytes: 'AQID',
    twice: [shared, shared],
  });
});

const cycle = { order: { lines: [] } };
cycle.order.lines.push(cycle.order);

test.each([
  [{ rows: [{ mean: Number.NaN }] }, 'result.rows[0].mean is NaN'],
  [Number.POSITIVE_INFINITY, 'result is Infinity'],
  [cycle, 'result.order.lines[0] is a circular reference'],
  [{ user: Promise.resolve(1) }, 'result.user is a promise that was not awaited'],
  [{ at: new Date('soon') }, 'result.at is an invalid Date'],
  [[1, undefined], 'result[1] is undefined'],
  [{ reply: new Response('x') }, 'result.reply is an object (Response)'],
  [{ rows: [1].values() }, 'result.rows is an object'],
  [link('a://b', { _meta: { score: Number.NaN } }), 'content[0]._meta.score is NaN'],
  [{ run() {} }, 'result.run is a function'],
  [{ rows: Object.assign([1], { total: 9 }) }, 'result.rows is an array with fields besides its items (total)'],
  [Object.assign(new Set([1]), { more: true }), 'result is a Set with fields besides its items (more)'],
])('what has no lossless form is an error that names its path (%#)', async (value, message) => {
  expect(await returning(value)).toMatchObject({ isError: true, text: expect.stringContaining(message) });
});

test.each([
  ['zod', z.object({ id: z.number(), at: z.date() })],
  [
    'JSON Schema',
    { type: 'object', properties: { id: { type: 'number' }, at: { type: 'string' } }, additionalProperties: false },
  ],
])('with a %s output, the parsed value is sent and a mismatch is an error', async (_, output) => {
  const sent = await returning({ id: 1, at: new Date(0), password: 'x' }, { output });
  expect(sent.structuredContent).toEqual({ id: 1, at: '1970-01-01T00:00:00.000Z' });
  expect(sent.text).not.toContain('password');
  const wrong = await returning({ id: 'secret', at: new Date(0) }, { output });
  expect(wrong).toMatchObject({ isError: true, text: expect.stringMatching(/does not match.*id:/s) });
  expect(wrong.structuredContent).toBeUndefined();
  expect(wrong.text).not.toContain('secret');
});

test('an output that is no object is wrapped', async () => {
  expect((await returning('hi', { output: z.string() })).structuredContent).toEqual({ result: 'hi' });
  expect((await returning({ a: 1 }, { output: z.object({ a: z.number() }).nullable() })).structuredContent).toEqual({
    result: { a: 1 },
  });
});

test('an output also checks result() and wire results', async () => {
  const output = z.object({ a: z.number() });
  expect((await returning(result({ text: 'x', data: { a: 1, b: 2 } }), { output })).text).toBe('x\n{"a":1}');
  expect(
    (await returning({ content: [text('x')], structuredContent: { a: 1, b: 2 } }, { output })).structuredContent,
  ).toEqual({ a: 1 });
  expect((await returning({ content: [text('no')], isError: true }, { output })).text).toBe('no');
  expect((await returning('text alone', { output })).isError).toBe(true);
});

test('a result over the limit is an error that names both sizes', async () => {
  expect((await returning('あ'.repeat(4 * 2 ** 20))).text).toMatch(/12\.1 MiB.*limit of 10 MiB/);
  expect((await returning('a'.repeat(9 * 2 ** 20))).isError).toBeUndefined();
});

test('a thenable, such as a query builder, is awaited', async () => {
  // biome-ignore lint/suspicious/noThenProperty: that is the case under test
  expect((await callOnce({}, () => ({ then: (resolve) => resolve('rows') }))).text).toBe('rows');
});

test('errors are shown locally, and over HTTP only if they were written for the caller', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  const server = newServer();
  server.tool('meant', {}, () => Promise.reject(new ToolError('No such order.')));
  server.tool('leak', {}, () => Promise.reject(new Error('password=hunter2')));
  server.tool('rpc', {}, () => Promise.reject(new ProtocolError(4001, 'Nope.', { big: 1n })));
  server.resource('a://leak', {}, () => Promise.reject(new Error('password=hunter2')));
  const raw = await rawClient(await listening(server));
  expect((await raw.request('tools/call', { name: 'meant' })).result).toMatchObject({
    isError: true,
    content: [text('No such order.')],
  });
  expect((await raw.request('tools/call', { name: 'rpc' })).error).toEqual({
    code: 4001,
    message: 'Nope.',
    data: { big: '1' },
  });
  for (const reply of [
    await raw.request('tools/call', { name: 'leak' }),
    await raw.request('resources/read', { uri: 'a://leak' }),
  ]) {
    expect(JSON.stringify(reply)).not.toContain('hunter2');
    const reference = /reference ([\w-]+)/.exec(JSON.stringify(reply))[1];
    expect(logged.mock.calls.find((call) => call.join().includes(reference)).join()).toContain('hunter2');
  }
  expect((await callOnce({}, () => Promise.reject(new Error('password=hunter2')))).text).toBe('password=hunter2');
  expect(await callOnce({}, () => Promise.reject(undefined))).toMatchObject({ isError: true });
  logged.mockRestore();
});

test('a member that is undefined is absent, also for a plain output schema', async () => {
  const output = { type: 'object', properties: { a: { type: 'number' }, b: { type: 'string' } } };
  expect((await callOnce({ output }, () => ({ a: 1, b: undefined }))).structuredContent).toEqual({ a: 1 });
});

class Priced {
  #secret = 'private';
  lines = [2, 3];
  get total() {
    return this.#secret && 5;
  }
}
class Order extends Priced {
  get label() {
    return 'A1';
  }
  describe() {}
  clear = () => {};
}

test("a class's getters are sent, and its private fields and methods are not", async () => {
  expect((await returning([new Order()])).text).toBe('[{"lines":[2,3],"label":"A1","total":5}]');
});

test.each([
  ['zod', z.object({ total: z.number() }), { total: 5 }],
  ['a loose zod', z.looseObject({}), { lines: [2, 3], label: 'A1', total: 5 }],
  ['ArkType', type({ 'total?': 'number' }), { total: 5 }],
  ['plain', { type: 'object', properties: { total: { type: 'number' } } }, { total: 5 }],
])('a getter is sent under %s output that takes it', async (_, output, sent) => {
  expect((await returning(new Order(), { output })).structuredContent).toEqual(sent);
});

test('a union in an output keeps every key that one of its branches has, or fails', async () => {
  const branches = [z.object({ id: z.int() }), z.lazy(() => z.object({ id: z.int(), name: z.string() }))];
  const value = { one: { id: 1, name: 'a', password: 'x' } };
  const sent = await returning(value, { output: z.object({ one: z.union(branches) }) });
  expect(sent.structuredContent).toEqual({ one: { id: 1, name: 'a' } });
  const [short, long] = [v.object({ id: v.number() }), v.object({ id: v.number(), name: v.string() })];
  const under = (...all) => returning(value, { output: toStandardJsonSchema(v.object({ one: v.union(all) })) });
  expect((await under(short, long)).text).toContain('one.name: This field would be lost');
  expect((await under(long, short)).structuredContent).toEqual(sent.structuredContent);
});

test("the branch that keeps most still passes the union's own checks, and defaults do not count", async () => {
  const [pin, both] = [z.object({ pin: z.string() }), z.object({ pin: z.string(), n: z.int() })];
  const sent = async (output) => (await returning({ pin: '1234', n: 1 }, { output })).structuredContent;
  expect(await sent(z.union([pin, both]).overwrite((value) => ({ ...value, pin: '***' })))).toEqual({
    pin: '***',
    n: 1,
  });
  expect(await sent(z.union([both, pin.extend({ a: z.int().default(0), b: z.int().default(0) })]))).toEqual({
    pin: '1234',
    n: 1,
  });
  expect(await sent(z.union([pin, both.refine(async () => true)]))).toEqual({ pin: '1234', n: 1 });
});

test('a loose output reads an instance as it would be sent', async () => {
  class User {
    get password() {
      return 'hunter2';
    }
    toJSON() {
      return { id: 1 };
    }
  }
  const loose = z.looseObject({});
  const value = { user: new User(), map: new Map([['a', 1]]) };
  expect((await returning(value, { output: z.object({ user: loose, map: loose }) })).text).toBe(
    '{"user":{"id":1},"map":{"a":1}}',
  );
  expect((await returning({ at: new Date(0) }, { output: z.object({ at: loose }) })).isError).toBe(true);
});

test('a getter that makes values without end is an error that says what to do', async () => {
  class Money {
    get negated() {
      return new Money();
    }
  }
  expect((await returning(new Money())).text).toContain('To leave out "negated", give its class a toJSON()');
});

test('undefined under an optional output is an error', async () => {
  expect((await returning(undefined, { output: z.object({ a: z.int() }).optional() })).text).toContain(
    'It is undefined',
  );
});

test('content is no data for an output whose fields are all optional', async () => {
  const output = z.object({ note: z.string().optional() });
  for (const value of [image(bytes, 'image/png'), { content: [text('Done.')] }])
    expect(await returning(value, { output })).toMatchObject({
      isError: true,
      text: expect.stringContaining('no data'),
    });
});

test.each([
  [{ content: [text('No.')], isError: true, tookMs: 3 }, 'No.'],
  [{ content: 'No.', isError: true }, 'No.'],
  [{ content: [text('No.')], isError: true, structuredContent: { retry: 5 } }, 'No.\n{"retry":5}'],
])('%j stays a failure, with all that it says', async (value, said) => {
  expect(await returning(value)).toMatchObject({ isError: true, text: said });
});

test('a revision without structured results gets the data as text, once', async () => {
  const oldText = async (value) => (await callOnce({}, () => value, {}, { protocol: '2025-03-26' })).text;
  expect(await oldText({ content: [text('Two.')], structuredContent: { n: 2 } })).toBe('Two.\n{"n":2}');
  expect(await oldText({ content: [text('{ "n": 2 }')], structuredContent: { n: 2 } })).toBe('{ "n": 2 }');
  expect([await oldText([1]), await oldText('5'), await oldText({ n: 2 })]).toEqual(['[1]', '5', '{"n":2}']);
});

const failure = () =>
  Object.assign(new Error('password=hunter2', { cause: new Error('inner') }), { code: 'EAUTH', socket: cycle });

test('an Error that is returned fails the call, and is disclosed as a thrown one is', async () => {
  const logged = stderrLines();
  const server = newServer();
  server.tool('t', {}, failure);
  server.tool('meant', { output: z.object({}) }, () => new ToolError('No such order.'));
  server.tool('guarded', {}, () => {});
  server.resource('a://b', {}, failure);
  server.prompt('p', {}, failure);
  server.use((ctx, next) => (ctx.name === 'guarded' ? failure() : next()));
  const local = await clientOf(server);
  expect([await local.call('t'), await local.call('meant')]).toMatchObject([
    { isError: true, text: 'password=hunter2' },
    { isError: true, text: 'No such order.' },
  ]);
  const raw = await rawClient(await listening(server));
  for (const request of [
    ['tools/call', { name: 't' }],
    ['tools/call', { name: 'guarded' }],
    ['resources/read', { uri: 'a://b' }],
    ['prompts/get', { name: 'p' }],
  ]) {
    const reply = await raw.request(...request);
    expect([Boolean(reply.error ?? reply.result.isError), JSON.stringify(reply).includes('hunter2')]).toEqual([
      true,
      false,
    ]);
    expect(logged.at(-1)).toMatch(/hunter2.*EAUTH.*inner/s);
  }
});

test('an Error inside a result is whole for the local user, and a reference for a remote caller', async () => {
  const logged = stderrLines();
  const server = newServer();
  const all = () => Promise.allSettled([Promise.reject(failure()), Promise.reject(new ToolError('Sold out.'))]);
  server.tool('t', {}, all);
  server.tool('checked', { output: { type: 'array' } }, all);
  const outputs = {
    named: z.object({ error: z.object({ message: z.string() }) }),
    loose: z.object({ error: z.looseObject({}) }),
    valibot: toStandardJsonSchema(v.object({ error: v.looseObject({ message: v.string() }) })),
    arktype: type({ error: { message: 'string' } }),
  };
  for (const [name, output] of Object.entries(outputs)) server.tool(name, { output }, () => ({ error: failure() }));
  server.tool('kept', {}, (_, { state }) => state.update('k', () => ({ error: failure() })));
  server.tool('logs', {}, (_, ctx) => ctx.log('error', failure()));
  server.tool('rpc', {}, () => Promise.reject(new ProtocolError(4001, 'No.', failure())));
  server.resource('a://b', {}, all);
  const reasons = ({ structuredContent }) => structuredContent.result.map(({ reason }) => reason);
  const soldOut = { name: 'ToolError', message: 'Sold out.' };
  expect(reasons(await (await clientOf(server)).call('t'))).toEqual([
    {
      name: 'Error',
      message: 'password=hunter2',
      code: 'EAUTH',
      cause: { name: 'Error', message: 'inner' },
      socket: '(left out, because JSON cannot carry it)',
    },
    soldOut,
  ]);
  const raw = await rawClient(await listening(server), '2025-11-25');
  const [hidden, shown] = reasons((await raw.request('tools/call', { name: 't' })).result);
  expect(shown).toEqual(soldOut);
  expect(logged.at(-1)).toContain(/reference ([\w-]+)/.exec(hidden.message)[1]);
  expect(logged.at(-1)).toMatch(/hunter2.*EAUTH/s);
  const responses = ['t', 'checked', 'kept', 'logs', 'rpc', ...Object.keys(outputs)].map((name) =>
    raw.post('tools/call', { name }),
  );
  for (const response of [...responses, raw.post('resources/read', { uri: 'a://b' })])
    expect(await (await response).text()).toMatch(/^(?!.*(?:hunter2|EAUTH)).*reference/s);
});

test('a resource whose handler cannot read a file of its own fails, and is logged', async () => {
  const logged = stderrLines();
  const server = newServer();
  server.resource('a://{id}', {}, () => readFile('/no/such/config.json'));
  const { error } = await (await rawClient(await listening(server))).request('resources/read', { uri: 'a://1' });
  expect([error.code, logged.join()]).toEqual([-32603, expect.stringContaining('config.json')]);
});

test('the last of a flood of progress reports arrives, before the reply or while the handler goes on', async () => {
  const server = newServer();
  const seen = [];
  server.tool('t', {}, (_, ctx) => {
    for (let n = 1; n <= 500; n++) ctx.progress(n);
    return ctx.meta.linger && until(() => seen.at(-1) === 500);
  });
  const client = await clientOf(server);
  for (const linger of [false, true]) {
    seen.length = 0;
    const onprogress = ({ progress }) => seen.push(progress);
    const { isError } = await client.callTool({ name: 't', _meta: { linger } }, { onprogress });
    expect([isError, seen.length, seen.at(-1)]).toEqual([undefined, 101, 500]);
  }
});
