import { isObject, type JsonObject, nestsTooDeep } from '../base/json.js';
import { firstRounded } from '../base/numbers.js';
import { BIGINT, DATE, type JsonSchema } from './json-schema.js';
import { allowsKey, isContainer, withoutHostKeys } from './keys.js';
import type { Facets, Locator, Nodes } from './locate.js';

/**
 * Mends what models commonly get wrong: a number, boolean, array or object sent as a string, and `null` for
 * "not given". It also revives dates and large integers. It changes only what the schema refuses, and only where
 * nothing is lost. The same value comes back when there is nothing to mend.
 */
export function repair(given: unknown, locator: Locator, nodes: Nodes = locator.start): unknown {
  misreadings = 0;
  return mend(given, locator, nodes);
}

/** The same for a call's arguments, which also lose the keys that their host added. */
export function repairArguments(given: unknown, locator: Locator): unknown {
  const value = repair(given, locator);
  if (!isObject(value)) return value;
  const facets = locator.facets(locator.start, value);
  return withoutHostKeys(value, (key) => allowsKey(locator, facets, key));
}

/** A failed parse costs more than a whole call. After this many, the value is past saving. */
const MOST_MISREADINGS = 100;
let misreadings = 0;

function mend(given: unknown, locator: Locator, nodes: Nodes): unknown {
  if (nodes.length === 0) return given;
  const value = typeof given === 'string' ? repairString(given, locator, nodes) : given;
  if (Number.isSafeInteger(value) && !nodes.some((node) => locator.admits(node, value)))
    return locator.facets(nodes, String(value)).some((facet) => facet[BIGINT]) ? BigInt(value as number) : value;
  if (!isContainer(value)) return value;
  const facets = locator.facets(nodes, value);
  if (!Array.isArray(value)) return repairMembers(value as JsonObject, locator, facets);
  let items = value;
  for (let index = 0; index < value.length; index++) {
    const item = mend(value[index], locator, locator.children(facets, index));
    if (item === value[index]) continue;
    if (items === value) items = [...value];
    items[index] = item;
  }
  return items;
}

const INHERITED = Object.getOwnPropertyNames(Object.prototype);
const shadowing = new WeakMap<Facets, boolean>();

/** A validator would take the inherited `toString` for the value of an absent field of that name. */
function namesInherited(facets: Facets): boolean {
  if (!shadowing.has(facets))
    shadowing.set(
      facets,
      facets.some(({ properties = {} }) => INHERITED.some((key) => Object.hasOwn(properties, key))),
    );
  return shadowing.get(facets) as boolean;
}

function repairMembers(value: JsonObject, locator: Locator, facets: Facets): JsonObject {
  let members = namesInherited(facets) ? Object.setPrototypeOf({ ...value }, null) : value;
  for (const key in value) {
    const given = value[key];
    const nodes = locator.children(facets, key);
    const absent =
      given === null &&
      nodes.length > 0 &&
      !nodes.some((node) => locator.admits(node, null)) &&
      isOptional(key, facets);
    const member = absent ? undefined : mend(given, locator, nodes);
    if (member === given) continue;
    if (members === value) members = { ...value };
    if (absent) delete members[key];
    else members[key] = member;
  }
  return members;
}

/** An entry of a record is no optional field: its key says something too. */
function isOptional(key: string, facets: Facets): boolean {
  return (
    facets.some(({ properties = {} }) => Object.hasOwn(properties, key)) &&
    !facets.some(({ required }) => required?.includes(key))
  );
}

/** Longer digits are no id, and reading them takes more than linear time. */
const INTEGER = /^-?(?:0|[1-9]\d{0,999})$/;

const isWide = (node: JsonSchema): unknown => node.format === 'int64' || node.format === 'uint64' || node[BIGINT];

function repairString(text: string, locator: Locator, nodes: Nodes): unknown {
  if (nodes.some((node) => locator.admits(node, text))) {
    const facets = locator.facets(nodes, text);
    if (facets.some((facet) => facet[BIGINT]) && INTEGER.test(text)) return BigInt(text);
    return (facets.some((facet) => facet[DATE]) && readDate(text)) || text;
  }
  if (INTEGER.test(text) && !Number.isSafeInteger(Number(text)))
    return locator.facets(nodes, 0n).some(isWide) ? BigInt(text) : text;
  const value = misreadings < MOST_MISREADINGS ? readJson(text) : null;
  if (value === undefined) misreadings++;
  if (value === undefined || value === null || typeof value === 'string') return text;
  // A fraction where an integer is wanted is converted too, so that the error is about the fraction.
  const isWanted = nodes.some(
    (node) => locator.admits(node, value) || (typeof value === 'number' && isObject(node) && node.type === 'integer'),
  );
  return isWanted ? value : text;
}

/** The value of JSON text, unless reading it would round a number. */
export function readJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return nestsTooDeep(value, text.length) || firstRounded(text) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** A time with no offset is refused: it would silently take the server's zone. */
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/i;

function readDate(text: string): Date | undefined {
  const day = ISO_DATE.exec(text)?.[1];
  if (!day) return undefined;
  const date = new Date(text);
  // `Date` rolls 30 February over into March.
  return !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day) ? date : undefined;
}
