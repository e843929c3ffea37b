import { isObject, type JsonObject, nestsTooDeep } from '../protocol/json.js';
import { DATE, type JsonSchema, type SubSchema } from './json-schema.js';
import type { Locator } from './locate.js';

/**
 * Mends what models commonly get wrong: a number, boolean, array or object sent as a string, and `null` for
 * "not given". It also revives dates. It changes only what the schema refuses, and only where nothing is
 * lost. The same value comes back when there is nothing to mend.
 */
export function repair(given: unknown, locator: Locator, nodes: readonly SubSchema[] = [locator.root]): unknown {
  if (nodes.length === 0) return given;
  const value = typeof given === 'string' ? repairString(given, locator, nodes) : given;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  const facets = locator.facets(nodes, value);
  if (!Array.isArray(value)) return repairMembers(value as JsonObject, locator, facets);
  const items = value.map((item, index) => repair(item, locator, locator.children(facets, index)));
  return items.some((item, index) => item !== value[index]) ? items : value;
}

function repairMembers(value: JsonObject, locator: Locator, facets: JsonSchema[]): JsonObject {
  let changed = false;
  const members: [string, unknown][] = [];
  for (const [key, given] of Object.entries(value)) {
    const nodes = locator.children(facets, key);
    const absent =
      given === null &&
      nodes.length > 0 &&
      !nodes.some((node) => locator.admits(node, null)) &&
      !facets.some((facet) => facet.required?.includes(key));
    const member = absent ? undefined : repair(given, locator, nodes);
    if (member !== given) changed = true;
    if (!absent) members.push([key, member]);
  }
  // A validator would take the inherited `toString` for the value of an absent field of that name.
  const shadowed = facets.some(({ properties = {} }) => Object.keys(properties).some((key) => key in Object.prototype));
  if (shadowed) return Object.setPrototypeOf(Object.fromEntries(members), null);
  return changed ? Object.fromEntries(members) : value;
}

function repairString(text: string, locator: Locator, nodes: readonly SubSchema[]): unknown {
  if (nodes.some((node) => locator.admits(node, text))) {
    return (locator.facets(nodes, text).some((facet) => facet[DATE]) && readDate(text)) || text;
  }
  const value = readJson(text);
  if (value === undefined || value === null || typeof value === 'string') return text;
  // A fraction where an integer is wanted is converted too, so that the error is about the fraction.
  const wanted = (node: SubSchema): boolean =>
    locator.admits(node, value) || (typeof value === 'number' && isObject(node) && node.type === 'integer');
  return nodes.some(wanted) ? value : text;
}

const STRINGS_AND_NUMBERS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** The value of JSON text, unless reading it would round a number. */
export function readJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    for (const [token] of text.matchAll(STRINGS_AND_NUMBERS)) if (token[0] !== '"' && !isExact(token)) return undefined;
    return nestsTooDeep(value, text.length) ? undefined : value;
  } catch {
    return undefined;
  }
}

function isExact(literal: string): boolean {
  const number = Number(literal);
  const digits = (text: string): string => /[1-9](?:\d*[1-9])?/.exec(text.replace(/e.*|\./gi, ''))?.[0] ?? '';
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && digits(literal) === digits(String(number));
}

/** A time with no offset is refused: it would silently take the server's zone. */
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/i;

function readDate(text: string): Date | undefined {
  const day = ISO_DATE.exec(text)?.[1];
  const date = new Date(text);
  // `Date` rolls 30 February over into March.
  return day && !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day) ? date : undefined;
}
