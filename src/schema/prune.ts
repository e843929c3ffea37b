import { isObject, own } from '../protocol/json.js';
import type { JsonSchema, SubSchema } from './json-schema.js';
import type { Locator } from './locate.js';

/** Keywords by which a schema has its own say about keys that it does not name. */
const SAYS_OTHERWISE = ['additionalProperties', 'unevaluatedProperties', 'propertyNames', 'minProperties'];

/**
 * Drops the keys that a schema does not name, for validators that would let them through. Where the schema
 * forbids extra keys, an input keeps them so that it is refused, and an output loses them so that it passes.
 */
export function prune(value: unknown, locator: Locator, side: 'input' | 'output'): unknown {
  const hasSay = (facet: JsonSchema): boolean =>
    SAYS_OTHERWISE.some((keyword) => facet[keyword] !== undefined && (side === 'input' || facet[keyword] !== false)) ||
    (facet.$ref !== undefined && !facet.$ref.startsWith('#')) ||
    '$dynamicRef' in facet;

  function walk(part: unknown, nodes: readonly SubSchema[]): unknown {
    if (typeof part !== 'object' || part === null || nodes.length === 0) return part;
    const facets = locator.facets(nodes, part);
    if (Array.isArray(part)) return part.map((item, index) => walk(item, locator.children(facets, index)));
    if (!isObject(part) || !facets.some((facet) => facet.properties || facet.additionalProperties)) return part;
    const open = facets.some(hasSay) || facets.some(isFreeForm);
    const members: [string, unknown][] = [];
    for (const [key, member] of Object.entries(part)) {
      if (member === undefined) continue;
      const children = locator.children(facets, key);
      if (open || children.length > 0 || facets.some((facet) => mentions(facet, key))) {
        members.push([key, walk(member, children)]);
      }
    }
    return Object.fromEntries(members);
  }

  return walk(value, [locator.root]);
}

/** A bare `{ type: 'object' }` among the branches of a union takes any keys. */
function isFreeForm(facet: JsonSchema): boolean {
  const bare = (branch: SubSchema): boolean =>
    branch === true || (isObject(branch) && branch.type === 'object' && !branch.properties && !branch.required);
  return !facet.properties && ((facet.anyOf ?? facet.oneOf)?.some(bare) ?? false);
}

function mentions(facet: JsonSchema, key: string): boolean {
  const dependent = facet.dependentRequired as Record<string, string[]> | undefined;
  return Boolean(
    facet.required?.includes(key) ||
      own(dependent, key) ||
      Object.values(dependent ?? {})
        .flat()
        .includes(key),
  );
}
