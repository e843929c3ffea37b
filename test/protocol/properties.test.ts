import { expect, test } from 'vitest';
import * as z from 'zod';
import { LineSplitter, TOO_LONG } from '../../src/base/lines.js';
import { appUrl } from '../../src/extensions/apps/view-requests.js';
import { normalizeUri, UriTemplate } from '../../src/protocol/uri-template.js';
import { Locator } from '../../src/schema/locate.js';
import { repair } from '../../src/schema/repair.js';
import { mintSessionId, readSessionId } from '../../src/transport/http/sessions/session-id.js';
import { fc } from '../support/seeded.js';
import { listening, newServer, rawClient } from '../support/wire.js';

const text = fc.string({ unit: 'binary' });

test('lines come out the same under any chunking', () => {
  const line = text.map((one) => one.replaceAll('\n', ''));
  fc.assert(
    fc.property(fc.array(line), fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 }), (lines, sizes) => {
      const bytes = Buffer.from(lines.join('\n'));
      const splitter = new LineSplitter(24);
      const got = [];
      for (let at = 0, n = 0; at < bytes.length; at += sizes[n++ % sizes.length])
        got.push(...splitter.push(bytes.subarray(at, at + sizes[n % sizes.length])));
      expect([...got, ...splitter.end()].filter(Boolean)).toEqual(
        lines.filter(Boolean).map((one) => (Buffer.byteLength(one) > 24 ? TOO_LONG : one)),
      );
    }),
  );
});

test(
  'any envelope gets one well-formed answer, and never an internal error',
  async () => {
    const server = newServer();
    server.tool('t', { input: z.object({ n: z.number() }) }, ({ n }) => n);
    server.prompt('t', { input: z.object({ n: z.enum(['a']) }) }, ({ n }) => n);
    server.resource('a://{b}', {}, ({ b }) => b);
    const url = await listening(server);
    const clients = [await rawClient(url, '2025-03-26'), await rawClient(url)];
    const or = (...values) =>
      fc.oneof(
        { arbitrary: fc.constantFrom(...values), weight: 4 },
        { arbitrary: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 })), weight: 1 },
      );
    const methods = [
      'tools/call',
      'tools/list',
      'prompts/get',
      'resources/read',
      'resources/subscribe',
      'completion/complete',
      'logging/setLevel',
      'initialize',
      'server/discover',
    ];
    const _meta = fc.record({
      'io.modelcontextprotocol/protocolVersion': or('2026-07-28'),
      'io.modelcontextprotocol/clientCapabilities': or({}),
    });
    const fields = {
      name: or('t'),
      uri: or('a://b'),
      arguments: or({ n: 1 }),
      cursor: or('tool:1'),
      requestState: or('x'),
      protocolVersion: or('2025-06-18'),
      capabilities: or({}),
      _meta,
    };
    const params = fc.record(
      { ...fields, ref: or({ type: 'ref/prompt', name: 't' }), argument: fc.record({ name: or('n'), value: or('') }) },
      { requiredKeys: [] },
    );
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...clients),
        fc.record({ jsonrpc: or('2.0'), id: or(1), method: or(...methods), params }),
        async (client, message) => {
          const response = await client.postMessage(message, {
            headers: { 'mcp-method': methods.includes(message.method) ? message.method : '', 'mcp-name': 't' },
          });
          const reply = await response.json();
          expect(['result' in reply, 'error' in reply].filter(Boolean)).toHaveLength(1);
          expect(JSON.stringify(reply)).not.toMatch(/-32603|reference|Cannot /);
          if (reply.error) expect(reply.error.code).toBeTypeOf('number');
        },
      ),
    );
  },
  20 * fc.readConfigureGlobal().numRuns + 10_000,
);

test('a session id carries any client, and no damage to it passes', () => {
  fc.assert(
    fc.property(fc.dictionary(text, fc.jsonValue()), text, fc.nat(), (capabilities, name, where) => {
      const id = mintSessionId({
        revision: { name: '2025-06-18' },
        capabilities: { ...capabilities, roots: {} },
        info: { name },
      });
      expect(id).toMatch(/^[!-~]{1,4096}$/);
      expect(readSessionId(id)).toMatchObject({
        revision: { name: '2025-06-18' },
        capabilities: { roots: {} },
        info: { name },
      });
      const at = where % id.length;
      expect(readSessionId(id.slice(0, at) + (id[at] === 'a' ? 'b' : 'a') + id.slice(at + 1))).toBeUndefined();
    }),
  );
});

test('a template gives back what was put in, or refuses a path that climbs', () => {
  const template = new UriTemplate('a://{x}/in/{y}{?q}');
  const value = fc.oneof(
    text.filter(Boolean),
    fc.string({ unit: fc.constantFrom('.', '..', '/', '\\', 'a', '%'), minLength: 1 }),
  );
  fc.assert(
    fc.property(value, value, text, (x, y, q) => {
      const match = () =>
        template.match(
          normalizeUri(`a://${encodeURIComponent(x)}/in/${encodeURIComponent(y)}?q=${encodeURIComponent(q)}`),
        );
      const climbs = [x, y].some((one) => one.split(/[/\\]/).includes('..') || /^([a-z]:)?[/\\]|\0/i.test(one));
      if (climbs) expect(match).toThrow('leave its folder');
      else expect(match()).toEqual({ x, y, q });
    }),
  );
});

/** A zod schema, with values that it accepts. */
const { typed } = fc.letrec((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      [z.string(), fc.oneof(fc.string(), fc.json())],
      [z.number(), fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((n) => n + 0)],
      [z.boolean(), fc.boolean()],
    ),
    tie('typed').map(([schema, values]) => [z.array(schema), fc.array(values, { maxLength: 3 })]),
    tie('typed').map(([schema, values]) => [schema.nullable(), fc.option(values)]),
    fc
      .tuple(tie('typed'), tie('typed'))
      .map(([a, b]) => [
        z.object({ a: a[0], b: b[0].optional() }),
        fc.record({ a: a[1], b: b[1] }, { requiredKeys: ['a'] }),
      ]),
    fc.tuple(tie('typed'), tie('typed')).map(([a, b]) => [z.union([a[0], b[0]]), fc.oneof(a[1], b[1])]),
  ),
}));
const valid = typed.chain(([schema, values]) => fc.tuple(fc.constant(schema), values));

test('repair never changes valid input', () => {
  fc.assert(
    fc.property(
      valid,
      ([schema, value]) => void expect(repair(value, new Locator(z.toJSONSchema(schema)))).toBe(value),
    ),
  );
});

test('repair of a value sent as a string loses nothing', () => {
  fc.assert(
    fc.property(valid, ([schema, value]) => {
      const sent = JSON.stringify(value);
      const mended = repair(sent, new Locator(z.toJSONSchema(schema)));
      if (value === null || typeof value === 'string' || schema.safeParse(sent).success) expect(mended).toBe(sent);
      else expect(JSON.stringify(mended)).toBe(sent);
    }),
  );
});

test('a companion path stays inside its app, or is refused', () => {
  const piece = fc.constantFrom(
    '/',
    '\\',
    '.',
    '..',
    '%2e',
    '%2E',
    '%2f',
    '%5c',
    '@',
    ':',
    '?',
    '#',
    '\t',
    '\n',
    ' ',
    'a',
    'é',
    ';',
    '%',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      let url: URL;
      try {
        url = appUrl(`/x/${pieces.join('')}`);
      } catch (error) {
        expect(error.message).toContain('not a path within the app');
        return;
      }
      expect(url.href.startsWith('https://app.invalid/x/')).toBe(true);
    }),
    { examples: [[['..', ' ']]] },
  );
});
