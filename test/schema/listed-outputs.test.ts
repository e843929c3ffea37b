// Clients check each result against the listed output schema, each with a validator of its own.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { listening, newServer } from '../support/wire.js';

const tree = z.object({
  get kids() {
    return z.array(tree);
  },
});
const pair = [{ type: 'string' }, { type: 'number' }];
const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';

const KINDS = {
  tuple: [z.tuple([z.string(), z.number()]), ['a', 1]],
  'tuple with a rest': [z.tuple([z.string()], z.number()), ['a', 1, 2]],
  'tuple with an optional item': [z.tuple([z.string(), z.number().optional()]), ['a']],
  'empty tuple': [z.tuple([]), []],
  'ArkType tuple': [type(['string', 'number']), ['a', 1]],
  'Valibot tuple': [toStandardJsonSchema(v.strictTuple([v.string(), v.number()])), ['a', 1]],
  'plain tuple': [{ type: 'array', prefixItems: pair, items: false }, ['a', 1]],
  'plain draft-07 tuple': [{ $schema: DRAFT_7, type: 'array', items: pair, additionalItems: false }, ['a', 1]],
  'plain draft-07 tuple with no dialect': [{ type: 'array', items: pair }, ['a', 1]],
  'plain draft-04 bound': [
    { $schema: 'http://json-schema.org/draft-04/schema#', type: 'number', minimum: 0, exclusiveMinimum: true },
    1,
  ],
  'plain 2019-09': [{ $schema: 'https://json-schema.org/draft/2019-09/schema', type: 'array', items: pair }, ['a', 1]],
  'plain price': [{ type: 'number', multipleOf: 0.01 }, 19.99],
  'plain reference': [{ $defs: { n: { type: 'number' } }, type: 'array', items: { $ref: '#/$defs/n' } }, [1]],
  'plain int64': [{ type: 'integer', format: 'int64' }, 5],
  intersection: [z.object({ a: z.int() }).and(z.object({ b: z.int() })), { a: 1, b: 2 }],
  'intersection with a union': [
    z.object({ a: z.int() }).and(z.union([z.object({ b: z.int() }), z.object({ c: z.int() })])),
    { a: 1, b: 2 },
  ],
  'intersection with a record': [z.object({ a: z.int() }).and(z.record(z.string(), z.number())), { a: 1, b: 2 }],
  'intersection with a refinement': [z.object({ a: z.int() }).describe('A').and(tree), { a: 1, kids: [] }],
  'tagged union': [
    z.discriminatedUnion('t', [z.object({ t: z.literal('a') }), z.object({ t: z.literal('b') })]),
    { t: 'b' },
  ],
  'exclusive union': [
    z.xor([z.string().refine((text) => text === 'a'), z.string().refine((text) => text === 'b')]),
    'a',
  ],
  'record by enum': [z.partialRecord(z.enum(['a', 'b']), z.int()), { a: 1 }],
  'record with optional entries': [z.record(z.enum(['a', 'b']), z.int().optional()), { a: 1 }],
  'bigint literal': [z.literal(5n), 5n],
  'record by number': [z.record(z.number(), z.int()), { 1: 1 }],
  recursion: [z.array(tree), [{ kids: [{ kids: [] }] }]],
  json: [z.json(), { a: [null] }],
  bigint: [z.int64(), 2n ** 62n],
  date: [z.date(), new Date(0)],
  'date-time without seconds': [z.iso.datetime({ precision: -1 }), '2030-01-31T09:00Z'],
  'local date-time': [z.iso.datetime({ local: true }), '2030-01-31T09:00:00'],
  time: [z.iso.time(), '09:00'],
  duration: [z.iso.duration(), 'PT0.5S'],
  url: [z.url(), 'https://例え.jp/a b'],
  email: [z.email({ pattern: z.regexes.unicodeEmail }), '太郎@例え.jp'],
  uuid: [z.uuid(), '123e4567-e89b-42d3-a456-426614174000'],
  'pattern with a flag': [z.string().regex(/^a+$/i), 'AA'],
  'pattern that is no Unicode': [z.string().regex(/^\w-_$/), 'a-_'],
  'length of an emoji': [z.string().max(2), '😀'],
  'text that is trimmed after its check': [z.string().min(3).trim(), ' a '],
  price: [z.number().multipleOf(0.01), 19.99],
  transform: [z.string().transform((text) => text.length), 'abc'],
  'field that is transformed away': [z.object({ a: z.int().transform(() => undefined) }), { a: 1 }],
  'unknown field that is absent': [z.object({ a: z.unknown() }), { a: undefined }],
  default: [z.object({ a: z.int().default(1) }), {}],
  'ArkType default': [type({ a: 'number = 1' }), {}],
  'nullable enum': [z.enum(['a']).nullable(), null],
};

describe.each([
  ['v1', ClientV1, HttpV1],
  ['v2', Client, StreamableHTTPClientTransport],
])('the official client %s', (_, Official, Transport) => {
  test.each(Object.entries(KINDS))('accepts a valid result under a %s', async (__, [output, value]) => {
    const server = newServer();
    server.tool('t', { output }, () => value);
    const client = new Official({ name: 'official', version: '1' });
    await client.connect(new Transport(new URL(await listening(server))));
    onTestFinished(() => client.close());
    expect((await client.listTools()).tools[0].outputSchema.type).toBe('object');
    const { isError, content, structuredContent } = await client.callTool({ name: 't' });
    expect([isError && content, typeof structuredContent]).toEqual([undefined, 'object']);
  });
});
