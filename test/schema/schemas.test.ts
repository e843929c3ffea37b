import { type } from 'arktype';
import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import * as mini from 'zod/mini';
import { callOnce, clientOf, newServer } from '../support/wire.js';

async function listed(options) {
  const server = newServer();
  server.tool('t', options, () => {});
  return (await (await clientOf(server)).listTools()).tools[0];
}

test('a generated schema has no $schema or $ref, and has properties and items', async () => {
  const point = z.object({ x: z.int() }).meta({ id: 'Point' });
  const { inputSchema } = await listed({
    input: z.object({
      from: point,
      to: point.describe('The end'),
      bag: z.record(z.string(), z.string()),
      at: z.date(),
    }),
  });
  expect(JSON.stringify(inputSchema)).not.toMatch(/\$schema|\$ref|\$defs|tsugite/);
  expect(inputSchema.properties.to).toEqual({
    type: 'object',
    description: 'The end',
    properties: { x: { type: 'integer' } },
    required: ['x'],
  });
  expect(inputSchema.properties.bag.properties).toEqual({});
  expect(inputSchema.properties.at).toEqual({ type: 'string', format: 'date-time' });
  expect((await listed({ input: type({ all: 'unknown[]' }) })).inputSchema.properties.all).toEqual({
    type: 'array',
    items: {},
  });
  expect((await listed({})).inputSchema).toEqual({ type: 'object', properties: {} });
});

test('a field may be named like a keyword', async () => {
  const { inputSchema } = await listed({
    input: z.object({ $schema: z.string(), $ref: z.string(), properties: z.string() }),
  });
  expect(Object.keys(inputSchema.properties)).toEqual(['$schema', '$ref', 'properties']);
});

const tree = z.object({
  name: z.string(),
  get kids() {
    return z.array(tree);
  },
});

test('a recursive schema keeps references that resolve, also when wrapped', async () => {
  const value = { name: 'a', kids: [{ name: 'b', kids: [] }] };
  for (const [output, returned] of [
    [tree, value],
    [z.object({ tree }), { tree: value }],
    [z.array(tree), [value]],
    [z.json(), [[1]]],
  ]) {
    // The client checks the result against the listed schema.
    expect((await callOnce({ output }, () => returned)).text).toBe(JSON.stringify(returned));
  }
});

test('definitions that double at each level do not blow up the list', async () => {
  let level = z.object({ leaf: z.string() });
  for (let depth = 0; depth < 40; depth++) level = z.object({ a: level, b: level }).meta({ id: `Level${depth}` });
  expect(JSON.stringify(await listed({ input: level })).length).toBeLessThan(1_000_000);
});

test('a union at the root is listed as one object, and still enforced', async () => {
  const input = z.discriminatedUnion('by', [
    z.object({ by: z.literal('id'), id: z.number() }),
    z.object({ by: z.literal('name'), name: z.string() }),
  ]);
  const { inputSchema } = await listed({ input });
  expect(inputSchema).toMatchObject({
    type: 'object',
    required: ['by'],
    description: expect.stringContaining('{ by: "id", id }'),
  });
  expect(Object.keys(inputSchema).sort()).toEqual(['description', 'properties', 'required', 'type']);
  expect((await callOnce({ input }, () => 'ok', { by: 'id', name: 'x' })).isError).toBe(true);
});

test('a hand-written schema is listed as written, and not touched', async () => {
  const input = Object.freeze({
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: Object.freeze({ a: Object.freeze({ $ref: '#/definitions/a' }) }),
    definitions: { a: { type: 'array' } },
  });
  expect((await listed({ input })).inputSchema).toEqual(input);
  expect((await listed({ input: { properties: { a: {} } } })).inputSchema.type).toBe('object');
});

test('the wrapper that the zod/mini error names works', async () => {
  const input = mini.toJSONSchema(mini.object({ n: mini.number() }));
  expect((await callOnce({ input }, (args) => args, { n: '1' })).text).toBe('{"n":1}');
});

test.each([
  [{ input: v.object({}) }, /toStandardJsonSchema/],
  [{ input: mini.object({}) }, /z\.toJSONSchema/],
  [{ input: z.object({ order: z.object({ id: z.symbol() }) }) }, /"order\.id".*symbol/],
  [{ input: type({ id: 'symbol' }) }, /"id"/],
  [{ output: z.object({ tags: z.set(z.string()) }) }, /output.*"tags"/],
  [{ input: z.string() }, /must describe an object/],
  [{ input: { a: z.number() } }, /z\.object/],
  [{ input: { type: 'object', properties: { a: { $ref: 'https://example.com/a.json' } } } }, /never fetched/],
  [{ input: { type: 'object', properties: { a: { type: 'text' } } } }, /properties\/a.*"text"/],
  [{ input: { type: 'object', properties: { a: { pattern: '(' } } } }, /regular expression/],
  [{ input: { $schema: 'https://example.com/mine', type: 'object' } }, /dialect/],
  [{ input: z.object({ n: z.number().meta({ 'x-mcp-header': 'N' }) }) }, /string, integer or boolean/],
  [{ input: z.object({ n: z.array(z.string().meta({ 'x-mcp-header': 'N' })) }) }, /outside any array/],
  [{ inputSchema: z.object({}) }, /"inputSchema". Did you mean "input"/],
  [{ scope: ['a'] }, /Did you mean "scopes"/],
  [{ descripton: 'x' }, /Did you mean "description"/],
  [{ annotations: { readOnly: true } }, /Did you mean "readOnlyHint"/],
  [{ annotations: { readOnlyHint: 'yes' } }, /readOnlyHint.*true or false/],
  [{ description: 5 }, /strings/],
])('registration %# fails at once and names the tool', (options, message) => {
  const register = () => newServer().tool('ship', options, () => {});
  expect(register).toThrow(message);
  expect(register).toThrow('"ship"');
});

test('a duplicate name fails', () => {
  const server = newServer();
  server.tool('ship', {}, () => {});
  expect(() => server.tool('ship', {}, () => {})).toThrow('already a tool "ship"');
});

test.each(['orders.board', '消費税'])('the name %s is served, with a warning', async (name) => {
  const warnings = vi.spyOn(console, 'error').mockImplementation(() => {});
  const server = newServer();
  server.tool(name, {}, () => 'ok');
  server.tool('plain_name', {}, () => 'ok');
  expect(warnings.mock.calls).toEqual([[expect.stringMatching(new RegExp(`${name}.*Claude Desktop`))]]);
  warnings.mockRestore();
  expect((await (await clientOf(server)).call(name)).text).toBe('ok');
});

test('an enum with a value twice is listed with it once', async () => {
  for (const input of [z.object({ a: z.literal(['x', 'y', 'x']) }), { properties: { a: { enum: ['x', 'y', 'x'] } } }])
    expect((await listed({ input })).inputSchema.properties.a.enum).toEqual(['x', 'y']);
});

test("an output's listing keeps what clients read as the server does", async () => {
  const output = z.object({ at: z.iso.datetime({ offset: true }), on: z.date(), pair: z.tuple([z.string(), z.int()]) });
  const item = [{ type: 'string' }, { type: 'integer' }];
  expect((await listed({ output })).outputSchema).toEqual({
    type: 'object',
    properties: {
      at: { type: 'string', format: 'date-time' },
      on: { type: 'string', format: 'date-time' },
      pair: { type: 'array', prefixItems: item, items: { anyOf: item }, minItems: 2, maxItems: 2 },
    },
    required: ['at', 'on', 'pair'],
    additionalProperties: false,
  });
});
