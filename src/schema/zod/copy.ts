import type { JsonObject } from '../../base/json.js';
import type { Side } from '../json-schema.js';
import { counted, type Role } from './counting.js';
import { guard, NO_OTHER_KEYS } from './guards.js';
import { checkingKeys, keepingMost, stoppingAtUnknownKeys } from './keys.js';
import { BRANCHING, baseOf, takesApart, type Zod } from './node.js';

const WRAPPERS = ['optional', 'nullable', 'default', 'prefault', 'readonly', 'nonoptional', 'promise'];

/** For each kind of node, where its definition holds others, and what they are to it. */
const INNER: Record<string, Readonly<Record<string, Role>>> = {
  object: { catchall: 'item' },
  array: { element: 'item' },
  tuple: { items: 'field', rest: 'item' },
  record: { valueType: 'item' },
  union: { options: 'trial' },
  intersection: { left: 'trial', right: 'trial' },
  catch: { innerType: 'trial' },
  pipe: { in: 'field', out: 'field' },
  lazy: {},
  ...Object.fromEntries(WRAPPERS.map((kind) => [kind, { innerType: 'field' }])),
};

/**
 * A copy of a zod schema that loses nothing. As an input it refuses unknown keys, so a union takes the branch that
 * has them all. As an output, a union takes the branch that keeps most. Both stop after the first few faults.
 */
export class ZodCopy {
  readonly root: Zod;
  readonly #copies = [new Map<Zod, Zod>(), new Map<Zod, Zod>()] as const;
  readonly #unsettled: Zod[] = [];

  constructor(
    schema: Zod,
    readonly side: Side,
  ) {
    this.root = this.#copy(schema, side === 'input', 'field');
    // Reading these copies what they hold. zod also parses more slowly while a shape is still getters.
    for (const { _zod } of this.#unsettled) void (_zod.def.shape ?? _zod.innerType);
  }

  #copy(node: Zod, strict: boolean, role: Role): Zod {
    const known = this.#copies[strict ? 1 : 0];
    if (!known.has(node)) {
      const made = guard(this.#rebuild(node, strict), this.side);
      known.set(node, strict && isBlind(node) ? checkingKeys(made, node) : made);
    }
    const copy = known.get(node) as Zod;
    return role === 'field' && !BRANCHING.has(node._zod.def.type) ? copy : counted(copy, role);
  }

  #rebuild(node: Zod, strict: boolean): Zod {
    const { def, constr } = node._zod;
    const places = INNER[def.type];
    if (!places) return node;
    const changes = this.#lazyParts(node, strict);
    for (const [place, role] of Object.entries(places)) {
      const isStrict = strict && !isBlind(node) && !(place === 'out' && judgesKeys(def.in as Zod));
      const copy = (inner: Zod): Zod => {
        const made = this.#copy(inner, isStrict, role);
        const goesOn = place === 'in' || (place === 'options' && !def.discriminator);
        return isStrict && goesOn && takesApart(inner) ? stoppingAtUnknownKeys(made) : made;
      };
      const given = def[place] as Zod | Zod[] | undefined;
      if (given) changes[place] = Array.isArray(given) ? given.map(copy) : copy(given);
    }
    if (def.type === 'union' && this.side === 'output' && !def.discriminator && def.inclusive !== false)
      changes.options = (changes.options as Zod[]).map((branch, at, all) => keepingMost(branch, all.slice(at + 1)));
    if (def.type === 'object' && strict) changes.catchall ??= NO_OTHER_KEYS;
    // Any other kind of key may fail once and still be taken.
    if (def.type === 'record' && def.mode !== 'loose' && (def.keyType as Zod)._zod.def.type === 'string')
      changes.keyType = counted(def.keyType as Zod, 'key');
    // By descriptors, since a default is a getter that makes a new value each time.
    const descriptors = { ...Object.getOwnPropertyDescriptors(def), ...Object.getOwnPropertyDescriptors(changes) };
    const made = new constr(Object.defineProperties({}, descriptors));
    this.#unsettled.push(made);
    return made;
  }

  /** The parts by which a schema can contain itself. They are copied when they are first read. */
  #lazyParts({ _zod: { def, innerType } }: Zod, strict: boolean): JsonObject {
    if (def.type === 'lazy')
      return { getter: () => this.#copy(innerType as Zod, strict, 'field'), _cachedInner: undefined };
    if (def.type !== 'object') return {};
    const fields = Object.entries(def.shape as Record<string, Zod>).map(([key, field]) => [
      key,
      { get: () => this.#copy(field, strict, 'field'), enumerable: true },
    ]);
    return { shape: Object.defineProperties({}, Object.fromEntries(fields)) };
  }
}

/** An intersection's sides each see the other's keys, and `catch` would answer a refusal with its fallback. */
const isBlind = ({ _zod: { def } }: Zod): boolean => def.type === 'intersection' || def.type === 'catch';

/** Whether the first half of a pipe has refused unknown keys. What the second half gets is then the author's. */
function judgesKeys(first: Zod): boolean {
  const { type, catchall } = baseOf(first)._zod.def;
  return BRANCHING.has(type) && type !== 'record' && (!catchall || (catchall as Zod)._zod.def.type === 'never');
}
