// What a caller sent reaches the handler whole, or the call is refused.
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { folderWith, tsugite } from '../support/processes.js';
import { clientOf, listening, newServer, postText, rawClient, received, textOf } from '../support/wire.js';

test('a dry run that is misspelt does not run', async () => {
  const input = z.object({ folder: z.string().optional(), dry_run: z.boolean().default(false) });
  expect(await received(input, { folder: 'tmp', dryRun: true })).toContain(
    'dryRun: Unknown field. Did you mean "dry_run"?',
  );
  expect(await received(input, { path: 'tmp' })).toContain('path: Unknown field. The fields here are folder, dry_run.');
});

test('a tool or prompt without an input takes no arguments', async () => {
  expect(await received(undefined, { dryRun: true })).toContain('dryRun: Unknown field.');
  const server = newServer();
  server.prompt('p', {}, () => 'text');
  await expect((await clientOf(server)).getPrompt({ name: 'p', arguments: { a: '1' } })).rejects.toThrow('a: Unknown');
});

test("a schema that names a host's key, or is loose, keeps it", async () => {
  const args = { action: 'stop', wait_for_previous: true };
  expect(await received(z.looseObject({}), args)).toEqual(args);
  expect(await received(z.object({ action: z.string() }), { ...args, toolCallId: '1' })).toEqual({ action: 'stop' });
});

const [short, long] = [z.object({ id: z.int() }), z.object({ id: z.int(), force: z.boolean() })];

test.each([
  ['the branch of a union that has them', z.union([short, long]), { id: 1, force: true }],
  [
    'both sides of an intersection',
    z.object({ a: short }).and(z.object({ a: z.object({ b: z.int() }) })),
    { a: { id: 1, b: 2 } },
  ],
  ['an object with a fallback', z.object({ a: short.catch({ id: 0 }) }), { a: { id: 1 } }],
  ['a lazy object', z.object({ a: z.lazy(() => short).nullish() }), { a: { id: 1 } }],
  [
    'the objects in a tuple and a record',
    z.object({ a: z.tuple([z.record(z.string(), short)]) }),
    { a: [{ k: { id: 1 } }] },
  ],
])('keys reach %s, and no others do', async (_, input, args) => {
  expect(await received(input, args)).toEqual(args);
  expect(await received(input, JSON.parse(JSON.stringify(args).replace('"id"', '"idd":2,"id"')))).toMatch(
    /idd: Unknown/,
  );
});

test('repair follows the branch of a union that has the keys', async () => {
  expect(await received(z.union([short, long]), { id: '1', force: 'true' })).toEqual({ id: 1, force: true });
});

test("the author's own transforms, pipes and defaults still work", async () => {
  const renamed = z.preprocess(({ old, ...rest }) => ({ ...rest, id: old }), short);
  const piped = long.transform((value) => ({ ...value, extra: 1 })).pipe(short);
  const input = z.object({ renamed, piped, tags: z.array(z.string()).default(() => [crypto.randomUUID()]) });
  const args = { renamed: { old: 1 }, piped: { id: 2, force: true } };
  const server = newServer();
  server.tool('t', { input }, (value) => value);
  const client = await clientOf(server);
  const [one, two] = [await client.call('t', args), await client.call('t', args)].map((sent) => sent.structuredContent);
  expect(one).toMatchObject({ renamed: { id: 1 }, piped: { id: 2 } });
  expect(one.tags).not.toEqual(two.tags);
  expect((await client.call('t', { ...args, piped: { ...args.piped, forced: 1 } })).text).toContain('forced: Unknown');
});

test('a key that a library would drop is refused', async () => {
  const valibot = (entries) => toStandardJsonSchema(v.object(entries));
  const either = v.union([v.object({ id: v.number() }), v.object({ id: v.number(), force: v.boolean() })]);
  expect(await received(valibot({ either }), { either: { id: 1, force: true } })).toContain('either.force: This field');
  expect(await received(valibot({ all: v.record(v.string(), v.number()) }), { all: { constructor: 1 } })).toContain(
    'all.constructor',
  );
  const server = newServer();
  server.tool('t', { input: z.object({ all: z.record(z.string(), z.int()) }) }, () => 'ran');
  const raw = await rawClient(await listening(server), '2025-11-25');
  expect(textOf(await postText(raw, 't', '{"all":{"__proto__":1}}'))).toContain('__proto__');
});

test("an item past a tuple's end is refused, and a transform may shorten a tuple", async () => {
  const pair = v.tuple([v.number(), v.number()]);
  const valibot = (at) => toStandardJsonSchema(v.object({ at }));
  expect(await received(valibot(pair), { at: [1, 2, 3] })).toContain('at: Takes only 2 items');
  const summed = (tuple) => z.object({ at: tuple.transform((all) => [all.reduce((a, b) => a + b)]).catch([0]) });
  expect(await received(summed(z.tuple([z.int(), z.int()])), { at: [1, 2] })).toEqual({ at: [3] });
  expect(await received(summed(z.tuple([z.int()], z.int())), { at: [1, 2, 3] })).toEqual({ at: [6] });
});

test('null in a record is no absent field', async () => {
  expect(await received(z.object({ stock: z.record(z.string(), z.int()) }), { stock: { oak: null } })).toContain(
    'Got null',
  );
});

test("a refinement's message is shown for a field that is absent", async () => {
  const input = z
    .object({ id: z.string().optional(), email: z.string().optional(), name: z.string('Who is it for?').optional() })
    .refine(({ id, email }) => id ?? email, { message: 'Give either id or email', path: ['id'] });
  expect(await received(input, {})).toContain('- id: Give either id or email.');
  expect(await received(z.object({ name: z.string('Who is it for?') }), {})).toContain(
    '- name: Who is it for? Expected',
  );
});

test('many faults in a branch that is not taken refuse nothing, and hide none in the one that is', async () => {
  const rows = Array.from({ length: 50 }, (_, n) => n);
  const tree = z.lazy(() =>
    z.union([
      z.object({ rows: z.array(z.string()), next: tree }),
      z.object({ rows: z.array(z.int()), next: tree }),
      z.object({ end: z.literal(true) }),
    ]),
  );
  expect(await received(z.object({ tree }), { tree: { rows, next: { end: true } } })).toMatchObject({ tree: { rows } });
  expect(await received(z.object({ tree }), { tree: { rows, next: { end: 'no' } } })).toContain('Invalid arguments');
  expect(await received(z.object({ tree }), { tree: { rows: [...rows, 0.5], next: { end: true } } })).toContain(
    'Invalid arguments',
  );
});

describe('a number', () => {
  async function sent(field, literal, protocol = '2025-11-25') {
    const server = newServer();
    const input = '~standard' in field ? z.object({ id: field }) : { type: 'object', properties: { id: field } };
    server.tool('t', { input }, ({ id }) => `${typeof id} ${id}`);
    return textOf(await postText(await rawClient(await listening(server), protocol), 't', literal));
  }

  test.each([
    '1234567890123456789',
    '-9007199254740993',
    '1234567890123456800',
    '1234567890.123456789',
    '1.0000000000000000001',
    '1e999',
    '1e-999',
  ])('such as %s is refused, with advice to send a string', async (literal) => {
    const advice = new RegExp(`: The number ${literal} has too many digits .* send it as a string`);
    for (const field of [z.number(), z.any(), z.bigint(), { type: 'integer' }])
      expect(await sent(field, `{"id": ${literal}}`)).toMatch(advice);
    expect(await sent(z.any(), `{"id":{"a\\"b":["1e999",{"c":${literal}}]}}`)).toContain('- id.a"b[1].c: The number');
    expect(await sent(z.any(), JSON.stringify(`{"id":${literal}}`))).toMatch(advice);
  });

  test.each([
    ['9007199254740991', 2 ** 53 - 1],
    ['0.30000000000000004', 0.1 + 0.2],
    ['0.10000000000000001', 0.1],
    ['5.972e24', 5.972e24],
    ['1000000000000000000', 1e18],
    ['1.7976931348623157e308', Number.MAX_VALUE],
    ['12.50000000000000000000', 12.5],
  ])('such as %s loses nothing, and passes', async (literal, value) => {
    expect(await sent(z.number(), `{"id":${literal}}`)).toBe(`number ${value}`);
  });

  test.each([
    ['z.bigint()', z.bigint()],
    ['z.int64()', z.int64()],
    ['an int64 field', { type: 'integer', format: 'int64', minimum: 0 }],
    ['a nullable int64 field', { anyOf: [{ type: 'integer', format: 'int64' }, { type: 'null' }] }],
  ])('in a string reaches %s exactly', async (_, field) => {
    expect(await sent(field, '{"id":"1234567890123456789"}')).toBe('bigint 1234567890123456789');
    expect(await sent(field, '{"id":7}')).toMatch(/^\w+ 7$/);
    expect(await sent(field, '{"id":"7.5"}')).toContain('Invalid arguments');
  });

  test('in a string is not rounded by repair or coercion', async () => {
    expect(await sent(z.number(), '{"id":"1234567890123456789"}')).toContain('cannot hold that many digits');
    expect(await sent(z.coerce.number(), '{"id":"1234567890123456789"}')).toContain('Too many digits');
    expect(await sent(z.coerce.number(), '{"id":" 012"}')).toBe('number 12');
  });

  test('reaches a bigint of the other libraries', async () => {
    for (const input of [type({ id: 'bigint' }), toStandardJsonSchema(v.object({ id: v.bigint() }))])
      expect(await received(input, { id: '1234567890123456789' })).toEqual({ id: 1234567890123456789n });
  });

  test('fails only its own call in a batch, and outside arguments it arrives as its digits', async () => {
    const server = newServer();
    server.tool('t', { input: { type: 'object' } }, (_, { meta }) => `at ${meta.at}`);
    const raw = await rawClient(await listening(server), '2025-03-26');
    const call = (id, rest) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t",${rest}}}`;
    const body = `[${call(1, '"_meta":{"at":1234567890123456789}')},${call(2, '"arguments":{"n":1234567890123456789}')}]`;
    expect((await (await raw.http({ method: 'POST', body })).json()).map(textOf)).toEqual([
      'at 1234567890123456789',
      expect.stringContaining('- n: The number'),
    ]);
  });

  test('is not rounded by tsugite call', async () => {
    const source = `import { McpServer } from 'tsugite'; import * as z from 'zod';
      const server = new McpServer({ name: 's' });
      server.tool('t', { input: z.object({ id: z.bigint() }) }, ({ id }) => id + 1n);
      export default server;`;
    const call = (args) => tsugite(['call', 's.ts', 't', args], { cwd: folderWith({ 's.ts': source }, ['zod']) });
    expect((await call('id=1234567890123456789')).stdout).toBe('1234567890123456790\n');
    expect(await call('{"id":1234567890123450001}')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('quotes'),
    });
  });
});

describe('after many faults', () => {
  const dates = Array(30).fill('2030-01-31');

  test('no transform or refinement sees a value that was not checked', async () => {
    const span = z.object({ from: z.date() });
    const input = z.object({
      dates: z.array(z.date()),
      span: span.transform(({ from }) => from.getTime()),
      spans: z.array(span.optional().refine(({ from }) => from.getTime() > 0)),
    });
    const args = { dates, span: { from: '1970-01-02' }, spans: dates.map((from) => ({ from })) };
    expect(await received(input, args)).toMatchObject({ span: 86_400_000 });
  });

  test('that an intersection takes back, the rest is still checked', async () => {
    const both = z.strictObject({ a: z.int() }).and(z.strictObject({ b: z.int() }));
    const [fields, given] = [both, { a: 1, b: 2 }].map((one) =>
      Object.fromEntries([...'cdefghij'].map((key) => [key, one])),
    );
    const input = z.strictObject({ ...fields, pay: z.object({ n: z.int() }) }).and(z.strictObject({ y: z.int() }));
    expect(await received(input, { ...given, y: 1, pay: { n: 1 } })).toMatchObject({ pay: { n: 1 } });
    expect(await received(input, { ...given, y: 1, pay: { n: 'all' } })).toContain('pay.n');
  });

  test('beside refinements that are awaited, the call is refused', async () => {
    const input = z.object({ rows: z.array(z.object({ n: z.int(), id: z.string().refine(async () => true) })) });
    expect(await received(input, { rows: Array(30).fill({ id: 'a' }) })).toMatch(/rows\[0\]\.n: Missing/);
  });
});

test('coercion and fallbacks do not misread null, or a value in a string', async () => {
  const coerced = z.object({
    at: z.coerce.date().optional(),
    n: z.coerce.number().default(50),
    dry: z.coerce.boolean().default(true),
  });
  expect(await received(coerced, { at: null, n: null, dry: null })).toStrictEqual({ n: 50, dry: true });
  expect(await received(coerced, { dry: 'false' })).toMatchObject({ dry: false });
  for (const args of [{ dry: 'no' }, { n: '' }, { n: '+1234567890123456789' }])
    expect(await received(coerced, args)).toContain('Invalid arguments');
  const valibot = toStandardJsonSchema(v.object({ dry: v.fallback(v.boolean(), false) }));
  for (const input of [z.object({ dry: z.boolean().catch(false) }), valibot])
    expect(await received(input, { dry: 'true' })).toEqual({ dry: true });
});

test('a pipe refuses unknown keys, unless a transform has made the object', async () => {
  const target = z.object({ dry_run: z.boolean().optional() });
  for (const first of [z.record(z.string(), z.unknown()), z.looseObject({})])
    expect(await received(z.object({ a: first.pipe(target) }), { a: { dryRun: true } })).toContain('dryRun');
  const lazy = z
    .lazy(() => short)
    .transform((value) => ({ ...value, added: 1 }))
    .pipe(short);
  const renamed = z.preprocess(({ old }) => ({ id: old }), short);
  const input = z.object({ lazy, renamed, other: z.int().catch(0) });
  expect(await received(input, { lazy: { id: 1 }, renamed: { old: 2 } })).toEqual({
    lazy: { id: 1 },
    renamed: { id: 2 },
    other: 0,
  });
});

test('an unknown key stops a pipe before its transform, whatever comes after', async () => {
  let runs = 0;
  const input = z.object({ a: short.transform(({ id }) => id + runs++).pipe(z.union([z.string(), z.int()])) });
  expect([await received(input, { a: { id: 1, dry: true } }), runs]).toEqual([
    expect.stringContaining('a.dry: Unknown'),
    0,
  ]);
});

test('the keys of a record by number are not rounded or merged', async () => {
  const input = z.object({ all: z.record(z.number(), z.string()) });
  for (const all of [{ '1234567890123456789': 'a' }, { '01': 'a', 1: 'b' }])
    expect(await received(input, { all })).toContain('would become');
});

test('the other ways to take any key, or null, work', async () => {
  const args = { a: 1, b: 2 };
  for (const input of [
    toStandardJsonSchema(v.looseObject({ a: v.number() })),
    type({ a: 'number', '[string]': 'unknown' }),
  ])
    expect(await received(input, args)).toEqual(args);
  expect(await received({ properties: { note: { type: 'string', nullable: true } } }, { note: null })).toEqual({
    note: null,
  });
});

test.each([
  [
    'Valibot',
    toStandardJsonSchema(
      v.object({ rows: v.array(v.object({ id: v.bigint(), code: v.pipe(v.string(), v.trim(), v.maxLength(1)) })) }),
    ),
  ],
  ['ArkType', type({ rows: type({ id: 'bigint', code: 'string.trim' }).array() })],
])('a long list that %s takes is not refused for what its JSON Schema says', async (_, input) => {
  const { rows } = await received(input, { rows: Array(5000).fill({ id: '7', code: ' a ' }) });
  expect(rows.at(-1)).toEqual({ id: 7n, code: 'a' });
});

test('the fault in a union is that of the branch which was meant', async () => {
  const pay = z.union([short, short.extend({ amount: z.number().max(100, 'Over the limit') })]);
  expect(await received(z.object({ pay }), { pay: { id: 1, amount: 500 } })).toMatch(
    /:\n- pay\.amount: Over the limit[^\n]*$/,
  );
  expect(await received(z.union([short, long]), { id: 1, force: 'maybe' })).toMatch(/:\n- force: [^\n]*boolean[^\n]*$/);
  const filter = z.lazy(() =>
    z.union([z.object({ field: z.string() }), z.object({ op: z.enum(['and', 'or']), of: z.array(filter) })]),
  );
  const args = { filter: { op: 'and', of: [{ op: 'xor', of: [] }] } };
  for (const input of [z.object({ filter }), JSON.parse(JSON.stringify(z.toJSONSchema(z.object({ filter }))))])
    expect(await received(input, args)).toMatch(/:\n- filter\.of\[0\]\.op: [^\n]*one of "and", "or"[^\n]*$/);
});

test('a key that is there twice, with a long number under the first, harms nothing', async () => {
  const server = newServer();
  server.tool('t', { input: { type: 'object' } }, (args) => args);
  const raw = await rawClient(await listening(server), '2025-11-25');
  for (const later of ['"x"', '[0]'])
    expect(textOf(await postText(raw, 't', `{"a":{"length":1.00000000000000000001},"a":${later}}`))).toBe(
      `{"a":${later}}`,
    );
});

const dry = z.object({ dry_run: z.boolean().optional() });

test.each([
  ['an intersection behind a preprocess', z.preprocess((value) => value, dry.and(z.object({})))],
  ['a preprocess in an intersection', z.preprocess((value) => value, dry).and(z.object({}))],
  ['a preprocess with a fallback', z.preprocess((value) => value, dry).catch({})],
  [
    'JSON in a string',
    z
      .string()
      .transform((text) => JSON.parse(text))
      .pipe(dry.and(z.object({}))),
    JSON.stringify,
  ],
  [
    'a transformed record',
    z
      .record(z.string(), z.unknown())
      .transform((value) => value)
      .pipe(dry),
  ],
])('an unknown key is refused under %s', async (_, a, write = (value) => value) => {
  expect(await received(z.object({ a }), { a: write({ dry_run: true }) })).toEqual({ a: { dry_run: true } });
  expect(await received(z.object({ a }), { a: write({ dryRun: true }) })).toContain('dryRun');
});

test('what a transform or a default makes of valid arguments is not taken for a loss', async () => {
  const renamed = v.pipe(
    v.object({ id: v.number(), org: v.string() }),
    v.transform(({ id, org }) => ({ name: `${id}`, org })),
  );
  const point = v.pipe(
    v.tuple([v.number(), v.number()]),
    v.transform(([x, y]) => ({ x, y })),
  );
  const valibot = v.object({
    who: v.union([renamed, v.object({ name: v.string(), org: v.string() })]),
    at: v.union([point, v.object({ x: v.number(), y: v.number() })]),
  });
  expect(await received(toStandardJsonSchema(valibot), { who: { id: 1, org: 'a' }, at: [1, 2] })).toEqual({
    who: { name: '1', org: 'a' },
    at: { x: 1, y: 2 },
  });
  const zod = z.object({
    who: z.union([short, z.object({ email: z.string() })]).transform(() => 'found'),
    first: short.extend({ page: z.int().default(1) }).pipe(short),
    other: z.int().catch(1),
  });
  expect(await received(zod, { who: { id: 1 }, first: { id: 2 } })).toEqual({
    who: 'found',
    first: { id: 2 },
    other: 1,
  });
});

test('a record beside many fields takes its own keys, and two keys never become one', async () => {
  const [fields, given] = [z.int(), 1].map((one) => Object.fromEntries([...'abcdefghijklmn'].map((key) => [key, one])));
  const input = z.object(fields).and(z.record(z.string().regex(/^x_/), z.int()));
  expect(await received(input, { ...given, x_1: 1 })).toEqual({ ...given, x_1: 1 });
  const lower = z.object({ all: z.record(z.string().toLowerCase(), z.int()) });
  expect(await received(lower, { all: { A: 1, a: 2 } })).toContain('would become the same');
});
