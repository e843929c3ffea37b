import { isObject } from '../base/json.js';
import {
  eachNode,
  type JsonSchema,
  mapChildren,
  resolveRef,
  type SubSchema,
  someNode,
  typesOf,
} from './json-schema.js';

/** Each dialect, with the year that orders it. */
const DIALECTS: Record<string, number> = {
  'json-schema.org/draft/2020-12/schema': 2020,
  'json-schema.org/draft/2019-09/schema': 2019,
  'json-schema.org/draft-07/schema': 2018,
  'json-schema.org/draft-04/schema': 2013,
};

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef'];
/** What a schema without an `$id` is called, so that relative ones have a base. */
const NAMELESS = 'schema://root/';

/**
 * A hand-written JSON Schema of any dialect as 2020-12, with every reference pointing into its own `$defs`.
 * It throws if the schema could not be used.
 */
export function normalize(written: JsonSchema): JsonSchema {
  const year = yearOf(written);
  if (!year) throw new Error(`The dialect ${written.$schema} is not supported. Use JSON Schema 2020-12.`);
  eachNode(written, (node, path) => {
    const fault = findFault(node);
    if (fault) throw new Error(`At #/${path.join('/')}: ${fault}`);
  });
  const find = resolver(written, year);
  const targets = new Map<SubSchema, string>();

  function rewrite(source: JsonSchema): JsonSchema {
    const references = REFERENCES.filter((keyword) => typeof source[keyword] === 'string').map((keyword) => {
      const target = find(source, keyword);
      if (!targets.has(target)) targets.set(target, `d${targets.size}`);
      return { $ref: `#/$defs/${targets.get(target)}` };
    });
    if (references[0] && year < 2019) return references[0];
    const { $schema, $id, id, $defs, definitions, $dynamicRef, $recursiveRef, $ref, ...rest } = source;
    const node = upgrade(mapChildren(rest, rewrite));
    return references.length > 1
      ? { ...node, allOf: [...references, ...(node.allOf ?? [])] }
      : { ...node, ...references[0] };
  }

  const root = rewrite(written);
  const $defs: Record<string, SubSchema> = {};
  // Rewriting one can add to `targets`, and a Map's iterator sees the additions.
  for (const [target, name] of targets) $defs[name] = isObject(target) ? rewrite(target) : target;
  return { ...root, $defs };
}

function yearOf({ $schema }: JsonSchema): number {
  return $schema ? (DIALECTS[String($schema).replace(/^https?:\/\/|#$/g, '')] ?? 0) : 2020;
}

/** Whether clients' validators would refuse to read it: it is draft-04, or has an old tuple and does not say so. */
export function isOutdated(written: JsonSchema): boolean {
  const hasOldTuple = someNode(written, ({ items }) => Array.isArray(items));
  return yearOf(written) < 2018 || (hasOldTuple && yearOf(written) === 2020);
}

function findFault(node: JsonSchema): string | undefined {
  const { type, required, properties, pattern } = node;
  if (type !== undefined && !(Array.isArray(typesOf(node)) && typesOf(node).every((one) => TYPES.includes(one)))) {
    return `"type" is ${JSON.stringify(type)}, and must be one of ${TYPES.join(', ')}.`;
  }
  if (required !== undefined && !Array.isArray(required)) return '"required" must be an array of field names.';
  const stray = Object.entries(properties ?? {}).find(([, field]) => !isObject(field) && typeof field !== 'boolean');
  if (stray) return `the field "${stray[0]}" must be a schema, such as { type: 'string' }.`;
  for (const source of [pattern ?? '', ...Object.keys(node.patternProperties ?? {})]) new RegExp(String(source), 'u');
  return undefined;
}

/** Gives the keywords of older dialects their present form. */
function upgrade({ additionalItems, dependencies, ...node }: JsonSchema): JsonSchema {
  if (Array.isArray(node.items)) [node.prefixItems, node.items] = [node.items, additionalItems as SubSchema];
  for (const [key, needed] of Object.entries(dependencies ?? {})) {
    const keyword = Array.isArray(needed) ? 'dependentRequired' : 'dependentSchemas';
    node[keyword] = { ...(node[keyword] as object), [key]: needed };
  }
  // OpenAPI 3.0's word, which Ajv also reads.
  if (node.nullable === true && node.type) node.type = [...typesOf(node), 'null'];
  return withNumericBounds(node);
}

/** Before draft-06, and in OpenAPI 3.0, `exclusiveMinimum` is a flag on `minimum`. */
export function withNumericBounds(node: JsonSchema): JsonSchema {
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof node[flag] !== 'boolean') continue;
    if (node[flag] && node[bound] !== undefined) {
      node[flag] = node[bound];
      delete node[bound];
    } else delete node[flag];
  }
  return node;
}

/** Gives what finds the target of a node's reference, by pointer, `$id` or anchor. */
function resolver(root: JsonSchema, year: number): (node: JsonSchema, keyword: string) => SubSchema {
  const named = new Map<string, JsonSchema>();
  const bases = new Map<JsonSchema, string>();
  const dynamic: { anchor: string; node: JsonSchema }[] = [];

  function index(node: JsonSchema, outer: string): JsonSchema {
    const given = year < 2019 && node.$ref !== undefined ? undefined : node[year < 2018 ? 'id' : '$id'];
    const id = typeof given === 'string' ? new URL(given, outer).href.replace(/#$/, '') : undefined;
    if (id && named.has(id)) throw new Error(`The $id ${given} is used twice.`);
    const base = id?.replace(/#.*/, '') ?? outer;
    bases.set(node, base);
    if (id || node === root) named.set(id ?? base, node);
    for (const anchor of [node.$anchor, node.$dynamicAnchor]) if (anchor) named.set(`${base}#${anchor}`, node);
    if (node.$dynamicAnchor || node.$recursiveAnchor) dynamic.push({ anchor: String(node.$dynamicAnchor ?? ''), node });
    return mapChildren(node, (child) => index(child, base));
  }
  index(root, NAMELESS);

  return (node, keyword) => {
    const ref = node[keyword] as string;
    const base = bases.get(node) ?? (bases.get(root) as string);
    const [address = '', fragment = ''] = (URL.canParse(ref, base) ? new URL(ref, base).href : ref).split('#');
    const resource = named.get(address);
    const target = named.get(`${address}#${fragment}`) ?? (resource && resolveRef(`#${fragment}`, resource));
    if (target === undefined)
      throw new Error(`The reference ${ref} points at nothing inside the schema. References are never fetched.`);
    const rivals = keyword === '$ref' ? [] : dynamic.filter(({ anchor }) => anchor === fragment).map((one) => one.node);
    if (rivals.length < 2 || !rivals.includes(target as JsonSchema)) return target;
    // The outermost anchor wins, and the root is outermost on every path.
    const outermost = rivals.find((rival) => bases.get(rival) === bases.get(root));
    if (outermost) return outermost;
    throw new Error(`The ${keyword} ${ref} has a target that depends on the path to it. Use $ref.`);
  };
}
