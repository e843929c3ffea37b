import { isObject } from '../base/json.js';
import {
  BIGINT,
  branchesOf,
  DATE,
  FORGIVING,
  type JsonSchema,
  mapChildren,
  resolveRef,
  typesOf,
} from './json-schema.js';

/** Past this many nodes, shared definitions stay references: inlining them can double the size at each level. */
const MOST_INLINED_NODES = 10_000;

/**
 * Rewrites a generated schema into the form that every host takes: no `$schema`, references only where
 * they recurse, `properties` on every object and `items` on every array.
 */
export function hostSafe(root: JsonSchema): JsonSchema {
  const kept = new Set<string>();
  let budget = MOST_INLINED_NODES;

  function rewrite(source: JsonSchema, open: readonly string[]): JsonSchema {
    budget--;
    // Older versions of zod write `id`, which clients' validators refuse.
    const { $schema, $defs, id, [DATE]: _, [BIGINT]: _1, [FORGIVING]: _2, ...rest } = source;
    const node = mapChildren(rest, (child) => rewrite(child, open));
    const { $ref, ...siblings } = node;
    const target = $ref === undefined ? undefined : resolveRef($ref, root);
    if ($ref !== undefined && isObject(target)) {
      if (!open.includes($ref) && budget > 0) return { ...rewrite(target, [...open, $ref]), ...siblings };
      kept.add($ref);
    }
    if (typesOf(node).includes('object')) node.properties ??= {};
    if (typesOf(node).includes('array')) node.items ??= {};
    // The bounds that zod puts on every integer cost tokens and say nothing.
    if (node.minimum === Number.MIN_SAFE_INTEGER) node.minimum = undefined;
    if (node.maximum === Number.MAX_SAFE_INTEGER) node.maximum = undefined;
    return node;
  }

  const safe = rewrite(root, ['#']);
  const definitions = Object.entries((root.$defs ?? {}) as Record<string, JsonSchema>);
  // Rewriting a definition can add to `kept`, and a Set's iterator sees the additions.
  for (const ref of kept) {
    const target = resolveRef(ref, root);
    const name = definitions.find(([, definition]) => definition === target)?.[0];
    if (name !== undefined)
      safe.$defs = { ...(safe.$defs as object), [name]: rewrite(target as JsonSchema, ['#', ...kept]) };
  }
  return safe;
}

/** Whether every value of the schema is an object. */
export function describesObject(node: JsonSchema, root: JsonSchema = node): boolean {
  if (node.type) return typesOf(node).every((type) => type === 'object');
  const check = (part: unknown): boolean => isObject(part) && part !== root && describesObject(part, root);
  if (node.properties || node.allOf?.some(check) || (node.$ref && check(resolveRef(node.$ref, root)))) return true;
  return branchesOf(node)?.every(check) ?? false;
}

/**
 * Merges a union or intersection of objects into one object, since models' APIs refuse either at the root.
 * The description keeps which fields go together, and the validator still enforces the original.
 */
export function flattenRoot(root: JsonSchema): JsonSchema {
  const { anyOf, oneOf, allOf, ...rest } = root;
  const parts = (anyOf ?? oneOf ?? allOf)?.filter(isObject).map(flattenRoot);
  if (!parts) return root;
  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, field] of [rest, ...parts].flatMap((part) => Object.entries(part.properties ?? {}))) {
    variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(field), field));
  }
  const fields = [...variants].map(([name, forms]) => {
    const all = [...forms.values()];
    return [name, all.length === 1 ? all[0] : { [allOf ? 'allOf' : 'anyOf']: all }];
  });
  const needed = (name: string): boolean => parts[allOf ? 'some' : 'every']((part) => part.required?.includes(name));
  const shapes = allOf ? '' : `Give one of these sets of fields: ${parts.map(describeShape).join(' or ')}.`;
  return {
    ...rest,
    type: 'object',
    description: [rest.description, shapes].filter(Boolean).join(' ') || undefined,
    properties: Object.fromEntries(fields),
    required: [...variants.keys()].filter(needed),
  };
}

function describeShape({ properties = {}, required = [] }: JsonSchema): string {
  const fields = Object.entries(properties).map(([name, field]) => {
    if (isObject(field) && 'const' in field) return `${name}: ${JSON.stringify(field.const)}`;
    return required.includes(name) ? name : `${name}?`;
  });
  return `{ ${fields.join(', ')} }`;
}

/** The schema of `{ [field]: value }`, with references adjusted to their new place. */
export function wrapInObject({ $schema, ...inner }: JsonSchema, field: string): JsonSchema {
  const move = (node: JsonSchema): JsonSchema => {
    const moved = mapChildren(node, move);
    if (node.$ref && /^#(\/|$)/.test(node.$ref)) moved.$ref = `#/properties/${field}${node.$ref.slice(1)}`;
    return moved;
  };
  return { $schema, type: 'object', properties: { [field]: inner.$id ? inner : move(inner) }, required: [field] };
}
