import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject, type JsonObject } from '../protocol/json.js';
import { isExact } from '../protocol/numbers.js';
import { membersOf } from '../protocol/sendable.js';
import { MOST_ISSUES } from './issues.js';
import type { Side } from './json-schema.js';

/** The part of a zod 4 schema that zod describes for the authors of libraries. */
interface Zod {
  readonly _zod: {
    readonly def: { readonly type: string } & JsonObject;
    readonly constr: new (def: JsonObject) => Zod;
    run(payload: Payload, context: { async?: boolean }): Payload | Promise<Payload>;
  };
}

interface Payload {
  value: unknown;
  issues: JsonObject[];
}

type Run = Zod['_zod']['run'];

/** For each kind of schema, where its definition holds others. */
const INNER: Record<string, readonly string[]> = {
  object: ['catchall'],
  array: ['element'],
  tuple: ['items', 'rest'],
  record: ['valueType'],
  union: ['options'],
  intersection: ['left', 'right'],
  pipe: ['in', 'out'],
  ...Object.fromEntries(
    ['optional', 'nullable', 'default', 'prefault', 'readonly', 'nonoptional', 'catch'].map((kind) => [
      kind,
      ['innerType'],
    ]),
  ),
};

/** These can be any number long. */
const REPEATED = new Set(['catchall', 'element', 'rest', 'valueType']);
const CONTAINERS = new Set(['object', 'array', 'tuple', 'record']);
/** What zod takes for `z.never()`. */
const NEVER = { _zod: { def: { type: 'never' } } };

/**
 * A copy of a zod schema that loses nothing. As an input it refuses unknown keys, so a union takes the branch that
 * has them all. As an output, a union takes the branch that keeps most. Both stop after the first few faults.
 * `missesKeys` is told of each part in which unknown keys have to be looked for in another way.
 */
export function carefulZod(schema: StandardSchemaV1, side: Side, missesKeys: () => void): StandardSchemaV1 {
  const copies = [new Map<Zod, Zod>(), new Map<Zod, Zod>()] as const;
  const unsettled: Zod[] = [];

  function copyOf(node: Zod, strict: boolean): Zod {
    const known = copies[strict ? 1 : 0];
    if (!known.has(node)) known.set(node, guard(rebuild(node, strict), side));
    return known.get(node) as Zod;
  }

  function rebuild(node: Zod, strict: boolean): Zod {
    const { def, constr } = node._zod;
    if (def.type !== 'lazy' && !INNER[def.type]) return node;
    const changes: JsonObject = {};
    // An intersection's sides each see the other's keys, and `catch` would answer a refusal with its fallback.
    const isBlind = def.type === 'intersection' || def.type === 'catch';
    if (strict && isBlind) missesKeys();
    for (const place of INNER[def.type] ?? []) {
      // What follows an object in a pipe gets the author's values, not the caller's.
      const isStrict = strict && !isBlind && !(place === 'out' && takesObject(def.in as Zod));
      const copy = (inner: Zod): Zod => {
        const made = copyOf(inner, isStrict);
        if (place === 'options' || def.type === 'catch') return counted(made, true);
        return REPEATED.has(place) && !CONTAINERS.has(made._zod.def.type) ? counted(made) : made;
      };
      const given = def[place] as Zod | Zod[] | undefined;
      if (given) changes[place] = Array.isArray(given) ? given.map(copy) : copy(given);
    }
    if (def.type === 'object') {
      if (strict) changes.catchall ??= NEVER;
      changes.shape = {};
      // As getters, because a field may hold the object itself.
      for (const [key, field] of Object.entries(def.shape as Record<string, Zod>))
        Object.defineProperty(changes.shape, key, { get: () => copyOf(field, strict), enumerable: true });
    } else if (def.type === 'lazy') {
      Object.assign(changes, { getter: () => copyOf((def.getter as () => Zod)(), strict), _cachedInner: undefined });
    } else if (def.type === 'record' && def.mode !== 'loose' && (def.keyType as Zod)._zod.def.type === 'string') {
      changes.keyType = counted(def.keyType as Zod);
    }
    // By descriptors, since a default is a getter that makes a new value each time.
    const descriptors = { ...Object.getOwnPropertyDescriptors(def), ...Object.getOwnPropertyDescriptors(changes) };
    const made = new constr(Object.defineProperties({}, descriptors));
    unsettled.push(made);
    return made;
  }

  const root = copyOf(schema as unknown as Zod, side === 'input');
  // zod takes a shape that is still getters for a recursive one, which it parses more slowly.
  for (const made of unsettled) void made._zod.def.shape;
  const entry = new root._zod.constr((schema as unknown as Zod)._zod.def);
  entry._zod.run = (payload, context) => root._zod.run(payload, context);
  return entry as unknown as StandardSchemaV1;
}

function takesObject({ _zod: { def } }: Zod): boolean {
  const inner = (def.type === 'pipe' ? def.in : def.innerType) as Zod | undefined;
  return inner ? takesObject(inner) : def.type in INNER;
}

/** Adds what the copy of a node has to do beyond its original. */
function guard(node: Zod, side: Side): Zod {
  const { type, coerce, catchall, options, discriminator, inclusive } = node._zod.def;
  const isOpen = type === 'record' || (catchall !== undefined && catchall !== NEVER);
  let guarded = node;
  if (side === 'input' && isOpen) guarded = refusing(node, hasProto, 'A key cannot be named __proto__.');
  else if (side === 'input' && type === 'number' && coerce) guarded = refusing(node, wouldRound, 'Too many digits.');
  else if (side === 'output' && type === 'object' && isOpen) guarded = withGetters(node);
  else if (type === 'union' && !discriminator) {
    const chooses = side === 'output' && inclusive !== false;
    // Counted from outside, or a value that was passed over would be remembered as valid.
    return counted(remembering(chooses ? keepingMost(node, options as Zod[]) : node));
  }
  return CONTAINERS.has(type) ? counted(guarded) : guarded;
}

/** The node with another way to run. */
function running(node: Zod, run: Run): Zod {
  return Object.create(node, { _zod: { value: Object.create(node._zod, { run: { value: run } }) } });
}

const hasProto = (value: unknown): boolean => isObject(value) && Object.hasOwn(value, '__proto__');
const wouldRound = (value: unknown): boolean =>
  typeof value === 'string' && /^-?[\d.]{16,}$/.test(value.trim()) && !isExact(value.trim());

function refusing(node: Zod, isRefused: (value: unknown) => boolean, message: string): Zod {
  return running(node, (payload, context) => {
    if (!isRefused(payload.value)) return node._zod.run(payload, context);
    payload.issues.push({ code: 'custom', message, input: payload.value });
    return payload;
  });
}

function withGetters(node: Zod): Zod {
  return running(node, (payload, context) => {
    if (isObject(payload.value)) payload.value = membersOf(payload.value);
    return node._zod.run(payload, context);
  });
}

/**
 * A union that contains itself judges each object once. Older versions of zod judge it again for every branch above
 * it, and newer ones keep every branch's faults for it, unless the branch has a context of its own.
 */
function remembering(node: Zod): Zod {
  let verdicts: Map<object, unknown> | undefined;
  return running(node, (payload, context) => {
    const { value } = payload;
    if (typeof value !== 'object' || value === null || context.async) return node._zod.run(payload, context);
    if (!verdicts) {
      verdicts = new Map();
      try {
        return node._zod.run(payload, context);
      } finally {
        verdicts = undefined;
      }
    }
    if (!verdicts.has(value)) {
      const result = node._zod.run(payload, { async: false }) as Payload;
      verdicts.set(value, result.issues.length > 0 ? REFUSED : result.value);
      return result;
    }
    if (verdicts.get(value) === REFUSED) payload.issues.push({ code: 'invalid_union', errors: [], input: value });
    else payload.value = verdicts.get(value);
    return payload;
  });
}

const REFUSED = Symbol();

function keepingMost(node: Zod, options: Zod[]): Zod {
  const rivals = options.filter(takesObject);
  if (rivals.length < 2) return node;
  const sizeOf = (value: unknown): number =>
    typeof value === 'object' && value ? Object.values(value).reduce((sum: number, part) => sum + sizeOf(part), 1) : 1;
  return running(node, (payload, context) => {
    const { value } = payload;
    const first = node._zod.run(payload, context);
    if (first instanceof Promise || first.issues.length > 0 || typeof value !== 'object') return first;
    for (const rival of rivals) {
      const other = rival._zod.run({ value, issues: [] }, context);
      if (!(other instanceof Promise) && other.issues.length === 0 && sizeOf(other.value) > sizeOf(first.value))
        first.value = other.value;
    }
    return first;
  });
}

/** The faults on the way to the node that is running, and how many counted nodes are above it. */
let faults = 0;
let depth = 0;

/**
 * A node that is passed over once enough faults are known, because zod would keep one for every wrong item. A node
 * that is only `tried`, such as the branch of a union, has a count of its own.
 */
function counted(node: Zod, tried = false): Zod {
  return running(node, (payload, context) => {
    const outer = depth === 0 ? 0 : faults;
    if (outer > MOST_ISSUES) return payload;
    const before = tried ? 0 : outer;
    faults = before;
    depth++;
    try {
      const result = node._zod.run(payload, context);
      const isCut = faults > MOST_ISSUES;
      if (result instanceof Promise) return isCut ? result.then(abort) : result;
      faults = before + result.issues.length;
      return isCut || faults > MOST_ISSUES ? abort(result) : result;
    } finally {
      depth--;
      if (tried) faults = outer;
    }
  });
}

/** Makes sure that a value of which a part was passed over fails, and that no refinement sees it. */
function abort(result: Payload): Payload {
  if (result.issues.length === 0) result.issues.push({ code: 'custom', message: 'Too many faults.' });
  (result.issues.at(-1) as JsonObject).continue = false;
  return result;
}
