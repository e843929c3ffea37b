import { isObject, type JsonObject } from '../base/json.js';
import type { JsonSchema } from './json-schema.js';
import { itemOf, type Locator } from './locate.js';

/** How often a value may be looked at. Only a union that contains itself comes near. */
const MOST_VISITS = 10_000;
/** How many looks a whole value may take: a fixed allowance, and so many for each of its objects and arrays. */
const [ALLOWANCE, PASSES_EACH] = [100_000, 20];

type Passes = Map<JsonSchema, number>;

/**
 * Whether a library that tries every branch of an `anyOf` to the end would take more than linear time over a value.
 * Under a union that contains itself, its work doubles with each level.
 */
export function branchesTooMuch(value: unknown, locator: Locator): boolean {
  let left = ALLOWANCE;

  function open(node: unknown, times: number, part: object, into: Passes): void {
    if (!isObject(node)) return;
    const { anyOf = [], oneOf = [] } = node as JsonSchema;
    into.set(node, (into.get(node) ?? 0) + times);
    for (const inner of [...locator.partsOf(node), ...anyOf, ...locator.fitting(oneOf, part)])
      open(inner, times, part, into);
  }

  function isTooMuch(part: unknown, childOf: (facet: JsonSchema) => unknown, outer: Passes): boolean {
    if (typeof part !== 'object' || part === null) return false;
    const passes: Passes = new Map();
    for (const [facet, times] of outer) open(childOf(facet), times, part, passes);
    const most = Math.max(0, ...passes.values());
    left += PASSES_EACH - most;
    if (most === 0 || most > MOST_VISITS || left < 0) return most > 0;
    if (Array.isArray(part))
      return part.some((item, index) => isTooMuch(item, (facet) => itemOf(facet, index), passes));
    return Object.keys(part).some((key) =>
      isTooMuch((part as JsonObject)[key], (facet) => facet.properties?.[key] ?? facet.additionalProperties, passes),
    );
  }

  return isTooMuch(value, (root) => root, new Map([[locator.root, 1]]));
}
