import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { clientOf, listening, newServer, rawClient, received } from '../support/wire.js';

const SAME_SHAPE = {
  zod: z.object({
    n: z.number(),
    flag: z.boolean(),
    zip: z.string(),
    rows: z.array(z.object({ x: z.number() })),
    note: z.string().optional(),
  }),
  arktype: type({
    n: 'number',
    flag: 'boolean',
    zip: 'string',
    rows: type({ x: 'number' }).array(),
    'note?': 'string',
  }),
  valibot: toStandardJsonSchema(
    v.object({
      n: v.number(),
      flag: v.boolean(),
      zip: v.string(),
      rows: v.array(v.object({ x: v.number() })),
      note: v.optional(v.string()),
    }),
  ),
  'JSON Schema': {
    type: 'object',
    properties: {
      n: { type: 'number' },
      flag: { type: 'boolean' },
      zip: { type: 'string' },
      rows: { type: 'array', items: { $ref: '#/$defs/row' } },
      note: { type: 'string' },
    },
    required: ['n', 'flag', 'zip', 'rows'],
    $defs: { row: { type: 'object', properties: { x: { type: 'number' } } } },
  },
};

describe.each(Object.entries(SAME_SHAPE))('with %s', (_, input) => {
  const clean = { n: 42, flag: false, zip: '01234', rows: [{ x: 1 }] };

  test('strings become what the schema wants, at any depth', async () => {
    expect(await received(input, { n: '42', flag: 'false', zip: '01234', rows: '["{\\"x\\":\\"1\\"}"]' })).toEqual(
      clean,
    );
  });

  test('null for an optional field is absent', async () => {
    expect(await received(input, { ...clean, note: null })).toStrictEqual(clean);
  });

  test('an unknown key is refused at any depth, with the key that was meant', async () => {
    expect(await received(input, { ...clean, notes: 'a' })).toContain('- notes: Unknown field. Did you mean "note"?');
    expect(await received(input, { ...clean, rows: '[{"x":1},{"x":1,"y":2}]' })).toContain(
      '- rows[1].y: Unknown field. The fields here are x.',
    );
  });

  test.each([
    ['Gemini CLI', { wait_for_previous: true }],
    ['Cursor', { random_string: 'dummy' }],
    ['Cline', { task_progress: '- [x] Look' }],
    ['n8n', { toolCallId: 'call_1', sessionId: 's', action: 'sendMessage', chatInput: 'Hello' }],
  ])('the keys that %s adds are dropped, from the top level only', async (_, added) => {
    expect(await received(input, { ...clean, ...added })).toStrictEqual(clean);
    expect(await received(input, { ...clean, rows: [{ x: 1, ...added }] })).toContain('Unknown field');
  });

  test("a host's key that is also an ordinary word is refused from anyone else", async () => {
    expect(await received(input, { ...clean, action: 'preview' })).toContain('- action: Unknown field.');
  });

  test('an error names the field, what was expected and what came', async () => {
    const text = await received(input, { n: 1, flag: true, rows: [{ x: 'many' }] });
    expect(text).toMatch(/- rows\[0\]\.x: .* Expected a number\. Got "many"\./);
    expect(text).toContain('- zip: Missing. Expected a string.');
  });
});

test.each([
  '',
  ' ',
  '1,5',
  '0x10',
  '01234',
  '9007199254740993',
  '0.1234567890123456789',
  '1e-999',
  '1e999',
  'NaN',
  'null',
  '"1"',
])('%j never becomes a number', async (n) =>
  expect(await received(z.object({ n: z.number() }), { n })).toContain(`Got ${JSON.stringify(n)}`),
);

test.each([
  ['1.50', 1.5],
  ['-3e2', -300],
  ['0', 0],
  ['9007199254740991', 2 ** 53 - 1],
])('%j becomes %d', async (n, value) => {
  expect(await received(z.object({ n: z.number() }), { n })).toEqual({ n: value });
});

test('a number that would be rounded keeps a whole array from being converted', async () => {
  expect(await received(z.object({ ids: z.array(z.number()) }), { ids: '[12345678901234567890]' })).toContain(
    'Expected an array',
  );
});

test('a string that the schema takes stays one, even when another field is repaired', async () => {
  const input = z.object({
    either: z.union([z.number(), z.string()]),
    any: z.any(),
    size: z.union([z.literal('auto'), z.number()]),
    kept: z.string().nullish(),
  });
  expect(await received(input, { either: '1', any: '[1]', size: '5', kept: null })).toEqual({
    either: '1',
    any: '[1]',
    size: 5,
    kept: null,
  });
});

test('repair follows the branch of a union that the tag names', async () => {
  const input = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('a'), v: z.string() }),
    z.object({ kind: z.literal('b'), v: z.number() }),
  ]);
  expect(await received(input, { kind: 'b', v: '5' })).toEqual({ kind: 'b', v: 5 });
});

test('repair reaches records, tuples and recursive schemas', async () => {
  const tree = z.object({
    n: z.number(),
    get kids() {
      return z.array(tree).optional();
    },
  });
  const input = z.object({ scores: z.record(z.string(), z.number()), pair: z.tuple([z.string(), z.boolean()]), tree });
  expect(
    await received(input, {
      scores: { a: '1' },
      pair: ['true', 'true'],
      tree: { n: 1, kids: [{ n: '2', kids: null }] },
    }),
  ).toEqual({
    scores: { a: 1 },
    pair: ['true', true],
    tree: { n: 1, kids: [{ n: 2 }] },
  });
});

test('null takes the default of an optional field, and is refused for a required one', async () => {
  expect(await received(z.object({ n: z.number().default(7) }), { n: null })).toEqual({ n: 7 });
  expect(await received(z.object({ n: z.number() }), { n: null })).toContain('Got null');
});

test('no arguments are an empty object', async () => {
  expect(await received(z.object({ n: z.number().optional() }), undefined)).toEqual({});
  expect(await received(undefined, { wait_for_previous: true })).toEqual({});
});

test('a schema that speaks of extra keys has its way', async () => {
  expect(await received(z.looseObject({}), { x: 1 })).toEqual({ x: 1 });
  expect(await received({ type: 'object' }, { x: 1 })).toEqual({ x: 1 });
  expect(await received({ type: 'object', properties: { bag: { type: 'object' } } }, { bag: { x: 1 } })).toEqual({
    bag: { x: 1 },
  });
  for (const strict of [z.strictObject({}), { type: 'object', properties: {}, additionalProperties: false }])
    expect(await received(strict, { x: 1 })).toContain('- x: Unknown field.');
});

describe.each([
  ['zod', z.object({ at: z.date() })],
  ['arktype', type({ at: 'Date' })],
  ['valibot', toStandardJsonSchema(v.object({ at: v.date() }))],
])('a date in %s', (_, input) => {
  test('arrives as a Date', async () => {
    expect(await received(input, { at: '2030-01-31T09:00:00+09:00' })).toEqual({
      at: new Date('2030-01-31T00:00:00Z'),
    });
  });

  test.each(['2030-02-30T00:00:00Z', '2030-01-31T09:00:00', '01/02/2030', 'soon'])(
    'is not guessed from %s',
    async (at) => {
      expect(await received(input, { at })).toContain('date-time format');
    },
  );
});

test('errors state ranges, patterns and choices, which some hosts hide from the model', async () => {
  const input = z.object({ hour: z.int().min(0).max(23), code: z.string().regex(/^A\d$/), size: z.enum(['s', 'm']) });
  const text = await received(input, { hour: 24, code: 'x', size: 'xl' });
  expect(text).toContain('an integer from 0 to 23. Got 24.');
  expect(text).toContain('matching ^A\\d$');
  expect(text).toContain('one of "s", "m". Got "xl".');
});

test('an error stays short however much is wrong', async () => {
  const text = await received(z.object({ all: z.array(z.number()) }), { all: Array(5000).fill('x'.repeat(1000)) });
  expect(text).toMatch(/all\[9\].*\n- And more\.$/);
  expect(text.length).toBeLessThan(3000);
});

test('an asynchronous refinement is awaited', async () => {
  const input = z.object({ n: z.number().refine(async (n) => n > 0, 'Must be positive') });
  expect(await received(input, { n: '1' })).toEqual({ n: 1 });
  expect(await received(input, { n: -1 })).toContain('Must be positive');
});

test('__proto__ and toString are ordinary text', async () => {
  const server = newServer();
  server.tool('__proto__', { input: z.object({ toString: z.string().optional() }) }, (args) => Object.keys(args));
  server.tool('keys', { input: { type: 'object', additionalProperties: { type: 'number' } } }, (args) => args);
  expect((await (await clientOf(server)).call('__proto__', {})).text).toBe('[]');
  const raw = await rawClient(await listening(server));
  expect((await raw.request('tools/call', { name: 'toString' })).error.code).toBe(-32602);
  expect((await raw.request('constructor')).error.code).toBe(-32601);
  const { result } = await raw.request('tools/call', {
    name: 'keys',
    arguments: JSON.parse('{"__proto__":"1","toString":2}'),
  });
  expect(result.content[0].text).toBe('{"__proto__":1,"toString":2}');
});
