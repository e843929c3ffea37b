// For generated schemas and values: nothing that a caller sent or a handler returned is lost without an error.
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { Ajv } from 'ajv';
import { scope } from 'arktype';
import { toFetch } from 'tsugite/fetch';
import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { normalize } from '../../src/schema/dialects.js';
import { Locator } from '../../src/schema/locate.js';
import { Validator } from '../../src/schema/validator.js';
import { fc } from '../support/seeded.js';
import { clientOf, newServer, postText, rawClient } from '../support/wire.js';

const RUNS = fc.readConfigureGlobal().numRuns;
vi.setConfig({ testTimeout: 30_000 + 100 * RUNS });

const KEYS = ['a', 'b', 'c'];
const key = fc.constantFrom(...KEYS);

/** A schema in no library's words. `self` refers to the whole, and `shared` to a definition. */
const { object } = fc.letrec((tie) => {
  const inner = fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(['string'], ['number'], ['boolean'], ['any'], ['tag', 'x'], ['tag', 'y'], ['shared']),
    tie('shape'),
    tie('shape'),
  );
  const field = fc.oneof(fc.tuple(inner, fc.boolean()), fc.constant([['self'], true]));
  return {
    object: fc.tuple(
      fc.constantFrom('object', 'object', 'object', 'loose'),
      fc.dictionary(key, field, { noNullPrototype: true }),
    ),
    shape: fc.oneof(
      tie('object'),
      fc.tuple(fc.constantFrom('array', 'record', 'nullable'), inner),
      fc.tuple(fc.constantFrom('union', 'tuple'), inner, inner),
      fc.tuple(fc.constantFrom('union', 'both'), tie('object'), tie('object')),
    ),
  };
});
const SHARED = ['object', { a: [['number'], false], b: [['string'], true] }];

const mapFields = (fields, each) =>
  Object.fromEntries(Object.entries(fields).map(([name, field]) => each(name, ...field)));

/** Writes a shape with one library's table of kinds. */
function writer(table) {
  const write = ([kind, ...parts]) => {
    if (kind === 'object' || kind === 'loose') return table.object(parts[0], write, kind === 'loose');
    return table[kind](...(kind === 'tag' ? parts : parts.map(write)));
  };
  return write;
}

const LIBRARIES = {
  zod(root) {
    const write = writer({
      ...{
        string: z.string,
        number: z.number,
        boolean: z.boolean,
        any: z.any,
        tag: z.literal,
        array: z.array,
        nullable: z.nullable,
        both: z.intersection,
      },
      object: (fields, inner, loose) =>
        (loose ? z.looseObject : z.object)(
          mapFields(fields, (name, one, optional) => [name, optional ? inner(one).optional() : inner(one)]),
        ),
      record: (value) => z.record(z.string(), value),
      union: (...all) => z.union(all),
      tuple: (...all) => z.tuple(all),
      self: () => z.lazy(() => whole),
      shared: () => shared,
    });
    const shared = write(SHARED).meta({ id: crypto.randomUUID() });
    const whole = write(root);
    return whole;
  },
  Valibot(root) {
    const write = writer({
      ...{
        string: v.string,
        number: v.number,
        boolean: v.boolean,
        any: v.any,
        tag: v.literal,
        array: v.array,
        nullable: v.nullable,
      },
      object: (fields, inner, loose) =>
        (loose ? v.looseObject : v.object)(
          mapFields(fields, (name, one, optional) => [name, optional ? v.optional(inner(one)) : inner(one)]),
        ),
      record: (value) => v.record(v.string(), value),
      union: (...all) => v.union(all),
      both: (...all) => v.intersect(all),
      tuple: (...all) => v.tuple(all),
      self: () => v.lazy(() => whole),
      shared: () => shared,
    });
    const shared = write(SHARED);
    const whole = write(root);
    return toStandardJsonSchema(whole);
  },
  ArkType(root) {
    const write = writer({
      ...Object.fromEntries(['string', 'number', 'boolean', 'shared'].map((name) => [name, () => name])),
      any: () => 'unknown',
      tag: (text) => `'${text}'`,
      object: (fields, inner, loose) => ({
        ...mapFields(fields, (name, one, optional) => [optional ? `${name}?` : name, inner(one)]),
        ...(loose && { '[string]': 'unknown' }),
      }),
      array: (item) => [item, '[]'],
      record: (value) => ({ '[string]': value }),
      nullable: (one) => [one, '|', 'null'],
      union: (one, other) => [one, '|', other],
      both: (one) => one,
      tuple: (...all) => all,
      self: () => 'shared',
    });
    return scope({ shared: write(SHARED), whole: write(root) }).export().whole;
  },
  'JSON Schema'(root) {
    const write = writer({
      ...Object.fromEntries(['string', 'number', 'boolean'].map((type) => [type, () => ({ type })])),
      any: () => ({}),
      tag: (text) => ({ enum: [text] }),
      object: (fields, inner, loose) => ({
        type: 'object',
        properties: mapFields(fields, (name, one) => [name, inner(one)]),
        required: Object.keys(fields).filter((name) => !fields[name][1]),
        additionalProperties: loose || undefined,
      }),
      array: (items) => ({ type: 'array', items }),
      record: (additionalProperties) => ({ type: 'object', additionalProperties }),
      nullable: (one) => ({ anyOf: [one, { type: 'null' }] }),
      union: (...anyOf) => ({ anyOf }),
      both: (...allOf) => ({ allOf }),
      tuple: (...prefixItems) => ({ type: 'array', prefixItems, items: false }),
      self: () => ({ $ref: '#' }),
      shared: () => ({ $ref: '#/$defs/shared' }),
    });
    return { ...write(root), $defs: { shared: write(SHARED) } };
  },
};

const junk = fc.oneof(
  fc.constantFrom(null, 'x', '7', 'true', '[1]', '{"a":1}', 7, 0.5, true),
  fc.jsonValue({ maxDepth: 1 }),
);

/** Values that fit a shape, and with `spoilt` now and then have a part that does not. */
function valuesOf([kind, ...parts], root, spoilt, depth = 0) {
  const of = (one) => valuesOf(one, root, spoilt, depth + 1);
  const members = (fields) => {
    const present = Object.entries(fields).filter(([, [one]]) => one[0] !== 'self' || depth < 3);
    const requiredKeys = present.filter(([, [, optional]]) => !optional).map(([name]) => name);
    return fc.record(Object.fromEntries(present.map(([name, [one]]) => [name, of(one)])), {
      requiredKeys,
      noNullPrototype: true,
    });
  };
  const fitting = {
    string: () => fc.constantFrom('', 'x', '7', '{"a":1}'),
    number: () => fc.constantFrom(0, 7, 0.5),
    boolean: fc.boolean,
    any: () => fc.constantFrom('7', null, [1], { z: null }),
    tag: fc.constant,
    object: members,
    loose: members,
    array: (item) => fc.array(of(item), { maxLength: 2 }),
    record: (value) => fc.dictionary(key, of(value), { maxKeys: 2, noNullPrototype: true }),
    nullable: (one) => fc.option(of(one)),
    union: (...all) => fc.oneof(...all.map(of)),
    tuple: (...all) => fc.tuple(...all.map(of)),
    both: (...all) => fc.tuple(...all.map(of)).map(([one, other]) => ({ ...one, ...other })),
    self: () => of(root),
    shared: () => of(SHARED),
  }[kind](...parts);
  if (!spoilt) return fitting;
  const more = fc.constantFrom(...KEYS, 'z', 'constructor', '__proto__');
  const longer = fc.tuple(fitting, more, junk).map(([value, name, extra]) => {
    if (Array.isArray(value)) return [...value, extra];
    return value && typeof value === 'object' ? { ...value, [name]: extra } : value;
  });
  const spoiltWays = [longer, fitting.map((value) => JSON.stringify(value)), ...(depth > 0 ? [junk] : [])];
  return fc.oneof({ arbitrary: fitting, weight: 6 }, ...spoiltWays.map((arbitrary) => ({ arbitrary, weight: 1 })));
}

/** Whether `got` has all of `sent`. A string may have been read as JSON, and a `null` field may be absent. */
function hasAll(got, sent) {
  if (typeof sent === 'string' && typeof got !== 'string') return hasAll(got, JSON.parse(sent));
  if (typeof sent !== 'object' || sent === null) return got === sent;
  if (typeof got !== 'object' || got === null || Array.isArray(got) !== Array.isArray(sent)) return false;
  return Object.keys(sent).every((name) =>
    Object.hasOwn(got, name) ? hasAll(got[name], sent[name]) : sent[name] === null && !Array.isArray(sent),
  );
}

/** Gives what a handler with this input gets for some arguments, or `undefined` if they are refused. */
async function caller(input) {
  const server = newServer();
  let got: unknown;
  server.tool('t', { input }, (args) => {
    got = args;
  });
  const raw = await rawClient('http://localhost/mcp', '2025-11-25', {}, toFetch(server));
  return async (text) => {
    got = undefined;
    const { result } = await postText(raw, 't', text);
    if (result.isError)
      expect([got, result.content[0].text]).toEqual([undefined, expect.stringMatching(/^Invalid arguments/)]);
    return got;
  };
}

const cases = (spoilt) =>
  object.chain((root) =>
    fc.tuple(fc.constant(root), fc.array(valuesOf(root, root, spoilt), { minLength: 5, maxLength: 5 })),
  );

test.each(Object.entries(LIBRARIES))(
  'with %s, the handler gets all that was sent, or the call is refused',
  async (_, schemaOf) => {
    const count = { run: 0, refused: 0 };
    await fc.assert(
      fc.asyncProperty(cases(true), async ([root, all]) => {
        const call = await caller(schemaOf(root));
        for (const sent of all) {
          const got = await call(JSON.stringify(sent));
          count[got ? 'run' : 'refused']++;
          if (got) expect(hasAll(got, sent), `${JSON.stringify(sent)} arrived as ${JSON.stringify(got)}`).toBe(true);
        }
      }),
    );
    expect(Math.min(count.run, count.refused)).toBeGreaterThan(RUNS / 2);
  },
);

// Refusing everything would satisfy the property above.
test.each(['zod', 'JSON Schema'])(
  'with %s, arguments that are valid and have only known keys arrive unchanged',
  async (library) => {
    await fc.assert(
      fc.asyncProperty(cases(false), async ([root, all]) => {
        const call = await caller(LIBRARIES[library](root));
        // The two sides of an intersection can disagree about a key, and then no value is valid.
        if (JSON.stringify(root).includes('both')) return;
        for (const sent of all) expect(await call(JSON.stringify(sent))).toEqual(sent);
      }),
    );
  },
);

test('a number arrives with every digit, or is refused', async () => {
  const call = await caller(z.object({ n: z.number() }));
  const digits = (minLength) =>
    fc.string({ unit: fc.constantFrom(...'00123456789'), minLength, maxLength: 22, size: 'max' });
  const count = { run: 0, refused: 0 };
  await fc.assert(
    fc.asyncProperty(
      digits(1),
      digits(0),
      fc.oneof(fc.constant(0), fc.integer({ min: -400, max: 400 })),
      async (whole, fraction, exponent) => {
        const literal = `${BigInt(whole)}${fraction && `.${fraction}`}${exponent ? `e${exponent}` : ''}`;
        const got = await call(`{"n":${literal}}`);
        count[got ? 'run' : 'refused']++;
        if (!got) return;
        // Written out again, in its shortest form or to as many digits, it is the number that was sent.
        const significant = (text) => text.replace(/e.*|\./g, '').replace(/^0+|0+$/g, '');
        const sent = significant(literal);
        expect([got.n.toExponential(), got.n.toExponential(Math.max(0, sent.length - 1))].map(significant)).toContain(
          sent,
        );
      },
    ),
  );
  expect(Math.min(count.run, count.refused)).toBeGreaterThan(RUNS / 20);
});

test('plain schemas are judged as Ajv judges them', () => {
  const leaf = fc.constantFrom(null, true, 0, 1, 1.5, 3, '', 'a', 'abc', '😀', '😀😀');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
  }));
  const bounds =
    'minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties';
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom({}, true, false, { type: 'string' }),
      tie('schema'),
      tie('schema'),
    );
    const below = fc.oneof(inner, fc.constant({ $ref: '#' }));
    const keyword = (names, values) => fc.tuple(fc.constantFrom(...names.split(' ')), values);
    const keywords = fc.oneof(
      keyword('type', fc.constantFrom('object', 'array', 'string', 'number', 'integer', 'null', ['string', 'null'])),
      keyword(bounds, fc.nat(3)),
      keyword('multipleOf', fc.constantFrom(0.5, 2)),
      keyword('pattern', fc.constant('^a')),
      keyword('uniqueItems', fc.boolean()),
      keyword('required', fc.subarray(KEYS)),
      keyword('dependencies', fc.dictionary(key, fc.subarray(KEYS))),
      keyword('enum', fc.array(value, { minLength: 1, maxLength: 3 })),
      keyword('const', value),
      keyword('items additionalProperties', below),
      keyword('not if then else propertyNames', inner),
      keyword('anyOf oneOf allOf', fc.array(inner, { minLength: 1, maxLength: 2 })),
      keyword('properties patternProperties', fc.dictionary(key, below)),
      keyword('dependencies', fc.dictionary(key, inner)),
    );
    return {
      schema: fc
        .array(keywords, { maxLength: 3 })
        .map((entries) => JSON.parse(JSON.stringify(Object.fromEntries(entries)))),
    };
  });
  const count = { true: 0, false: 0 };
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 10 }), (json, values) => {
      const theirs = new Ajv({ strict: false, meta: false, validateSchema: false }).compile(json);
      const ours = new Validator(new Locator(normalize(json)), { formats: {}, dates: false });
      for (const one of values) {
        count[theirs(one)]++;
        expect(ours.issuesOf(one)?.length > 0).toBe(!theirs(one));
      }
    }),
  );
  expect(Math.min(count.true, count.false)).toBeGreaterThan(RUNS);
});

const CANNOT = Symbol('JSON cannot carry it');

/** A value of any kind that a handler can return, with the JSON that has all of it. */
const { returned } = fc.letrec((tie) => {
  const inner = tie('returned');
  const names = fc.constantFrom(...KEYS, 'content', 'isError', 'structuredContent', 'type', 'text');
  const fields = fc.uniqueArray(fc.tuple(names, inner), { selector: ([name]) => name, maxLength: 3 });
  const items = fc.array(inner, { maxLength: 3 });
  const whole = (parts, json) => (parts.includes(CANNOT) ? CANNOT : json);
  const ofItems = (make) =>
    items.map((all) => [
      make(all.map(([one]) => one)),
      whole(
        all.map(([, json]) => json),
        all.map(([, json]) => json),
      ),
    ]);
  const ofFields = (make) =>
    fields.map((all) => {
      const [values, jsons] = [0, 1].map((half) => Object.fromEntries(all.map(([name, pair]) => [name, pair[half]])));
      return [make(values), whole(Object.values(jsons), jsons)];
    });
  const withGetters = (values) => {
    class Base {}
    for (const name in values) Object.defineProperty(Base.prototype, name, { get: () => values[name] });
    return Object.keys(values).length > 0 ? new (class extends Base {})() : {};
  };
  return {
    returned: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.oneof(fc.string(), fc.boolean(), fc.constant(null), fc.integer()).map((one) => [one, one]),
        fc.double().map((one) => [one, Number.isFinite(one) ? one + 0 : CANNOT]),
        fc.bigInt().map((one) => [one, `${one}`]),
        fc.date().map((one) => [one, one.toJSON() ?? CANNOT]),
        fc.uint8Array().map((one) => [one, Buffer.from(one).toString('base64')]),
        fc
          .constantFrom(
            Symbol('s'),
            () => {},
            new WeakMap(),
            new Blob(['a']),
            new Headers({ a: 'b' }),
            [1].values(),
            Object.assign([], { total: 1 }),
          )
          .map((one) => [one, CANNOT]),
      ),
      ofItems((all) => all),
      ofFields((all) => all),
      ofFields((all) => all),
      ofFields((all) => new Map(Object.entries(all))),
      ofFields((all) => Object.assign(Object.create(null), all)),
      // A function that is inherited is a method.
      ofFields((all) => (Object.values(all).some((one) => typeof one === 'function') ? all : Object.create(all))),
      ofFields(withGetters),
      inner.map(([one, json]) => [new Set([one]), whole([json], [json])]),
      inner.map(([one, json]) => [new Map([[1, one]]), whole([json], [[1, json]])]),
    ),
  };
});

test.each(['2026-07-28', '2025-03-26'])(
  'a %s client gets all that a handler returned, or an error',
  async (protocol) => {
    const server = newServer();
    let value: unknown;
    server.tool('t', {}, () => value);
    const client = await clientOf(server, { protocol });
    const count = { sent: 0, failed: 0 };
    await fc.assert(
      fc.asyncProperty(returned, async ([given, json]) => {
        // That is a wire result, which other tests cover.
        fc.pre(
          !(Array.isArray(json?.content) && json.content.length === 0) &&
            !(json?.isError === true && 'content' in json),
        );
        value = given;
        const { isError, text, structuredContent } = await client.call('t');
        count[isError ? 'failed' : 'sent']++;
        expect(Boolean(isError)).toBe(json === CANNOT);
        if (isError) return;
        expect(typeof json === 'string' ? text : JSON.parse(text)).toEqual(json);
        if (structuredContent) expect([json, { result: json }]).toContainEqual(structuredContent);
      }),
    );
    expect(Math.min(count.sent, count.failed)).toBeGreaterThan(RUNS / 10);
  },
);
