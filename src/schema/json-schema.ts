import { isObject, own } from '../base/json.js';

/** A JSON Schema object. The keywords that the framework reads are typed, and any other is allowed. */
export interface JsonSchema {
  type?: string | readonly string[];
  title?: string;
  description?: string;
  properties?: Readonly<Record<string, SubSchema>>;
  patternProperties?: Readonly<Record<string, SubSchema>>;
  additionalProperties?: SubSchema;
  required?: readonly string[];
  items?: SubSchema | readonly SubSchema[];
  prefixItems?: readonly SubSchema[];
  enum?: readonly unknown[];
  anyOf?: readonly SubSchema[];
  oneOf?: readonly SubSchema[];
  allOf?: readonly SubSchema[];
  $ref?: string;
  [keyword: string]: unknown;
}

export type SubSchema = JsonSchema | boolean;

export type Side = 'input' | 'output';

/** Marks a converted node whose validator wants a `Date`. It is never listed. */
export const DATE = 'x-tsugite-date';

/** The same for a `bigint`. On an integer, it takes one where a number would not do. */
export const BIGINT = 'x-tsugite-bigint';

/** Marks a node that answers a wrong value with a fallback, so that no failure would bring on a repair. */
export const FORGIVING = 'x-tsugite-forgiving';

const HOLD_SCHEMAS = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['anyOf', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'],
]);
const HOLD_NAMED_SCHEMAS = new Set([
  ...['properties', 'patternProperties', 'dependentSchemas', 'dependencies'],
  ...['$defs', 'definitions'],
]);

type Replace = (child: JsonSchema, keyword: string, name?: string) => JsonSchema;

/** A copy of `node` with each schema directly inside it replaced by what `replace` gives. */
export function mapChildren(node: JsonSchema, replace: Replace): JsonSchema {
  const copy = { ...node };
  for (const keyword in node) {
    const value = node[keyword];
    const one = (child: unknown, name?: string): unknown => (isObject(child) ? replace(child, keyword, name) : child);
    if (HOLD_SCHEMAS.has(keyword)) {
      copy[keyword] = Array.isArray(value) ? value.map((child) => one(child)) : one(value);
    } else if (HOLD_NAMED_SCHEMAS.has(keyword) && isObject(value)) {
      copy[keyword] = Object.fromEntries(Object.entries(value).map(([name, child]) => [name, one(child, name)]));
    }
  }
  return copy;
}

/** Calls `action` for every node, with the keywords and names that lead to it. */
export function eachNode(
  node: JsonSchema,
  action: (node: JsonSchema, path: string[]) => void,
  path: string[] = [],
): void {
  action(node, path);
  mapChildren(node, (child, keyword, name) => {
    eachNode(child, action, name === undefined ? [...path, keyword] : [...path, keyword, name]);
    return child;
  });
}

export function someNode(root: JsonSchema, test: (node: JsonSchema) => unknown): boolean {
  let found = false;
  eachNode(root, (node) => {
    found ||= Boolean(test(node));
  });
  return found;
}

/** Follows a reference within the schema, by pointer or by anchor. */
export function resolveRef(ref: string, root: JsonSchema): SubSchema | undefined {
  if (!ref.startsWith('#')) return undefined;
  const [anchor, ...steps] = ref.slice(1).split('/');
  let found: unknown = root;
  if (anchor) {
    found = undefined;
    eachNode(root, (node) => {
      if (node.$anchor === anchor) found = node;
    });
  }
  for (const step of steps) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    const holder = found as Record<string, unknown> | undefined;
    found = own(holder, key) ?? own(holder, decodeURIComponent(key));
  }
  return isObject(found) || typeof found === 'boolean' ? found : undefined;
}

export function typesOf({ type }: JsonSchema): readonly string[] {
  return typeof type === 'string' ? [type] : (type ?? []);
}

export function branchesOf(node: JsonSchema): readonly SubSchema[] | undefined {
  return node.anyOf ?? node.oneOf;
}

/** The fixed values that a node allows, through its branches too. Empty where it has none. */
export function choicesOf(node: SubSchema | undefined): unknown[] {
  if (!isObject(node)) return [];
  if ('const' in node) return [node.const];
  return [...(node.enum ?? branchesOf(node)?.flatMap(choicesOf) ?? [])];
}

/** The node that a nullable field is otherwise, as a form needs it. */
export function withoutNull(field: SubSchema | undefined): JsonSchema {
  if (!isObject(field)) return {};
  const branches = branchesOf(field)?.filter((branch) => !isObject(branch) || branch.type !== 'null');
  const only = branches?.length === 1 && choicesOf(field).length !== 1 ? withoutNull(branches[0]) : undefined;
  return only ? { ...only, ...field, anyOf: undefined, oneOf: undefined } : field;
}
