import { isObject, type JsonObject, own } from '../base/json.js';
import { closest } from '../base/options.js';
import { asData, isError, membersOf, type Withhold } from '../protocol/sendable.js';
import { type Issue, listSome, MOST_ISSUES } from './issues.js';
import { type JsonSchema, type SubSchema, typesOf } from './json-schema.js';
import type { Facets, Locator, Nodes } from './locate.js';

/**
 * The keys that hosts add to a tool's arguments, which no model chose and none could leave out. Ordinary words
 * count as a host's only `beside` a key that gives that host away.
 */
const HOST_KEYS: readonly { host: string; keys: readonly string[]; beside?: readonly string[] }[] = [
  { host: 'Gemini CLI', keys: ['wait_for_previous'] },
  { host: 'Cursor', keys: ['random_string'] },
  { host: 'Cline', keys: ['task_progress'] },
  { host: 'n8n', keys: ['toolCallId', 'chatInput', 'sessionId', 'action'], beside: ['toolCallId', 'chatInput'] },
];

/** The arguments without the keys that their host added, apart from those that are `wanted`. */
export function withoutHostKeys(args: JsonObject, wanted: (key: string) => boolean): JsonObject {
  const isExtra = (key: string): boolean => Object.hasOwn(args, key) && !wanted(key);
  const added = HOST_KEYS.flatMap(({ keys, beside }) => (beside?.some(isExtra) === false ? [] : keys.filter(isExtra)));
  return added.length > 0 ? Object.fromEntries(Object.entries(args).filter(([key]) => !added.includes(key))) : args;
}

/** Keywords by which a schema lets in keys that it does not name. */
const OPENING = ['additionalProperties', 'unevaluatedProperties', 'propertyNames', 'minProperties'];

const names = new WeakMap<Facets, ReadonlySet<string> | false>();

/** The keys that an object may have here, or `false` if it may have any. */
function namesOf(facets: Facets): ReadonlySet<string> | false {
  let known = names.get(facets);
  if (known === undefined) {
    const isClosed =
      facets.some((facet) => facet.properties || facet.additionalProperties === false) &&
      !facets.some((facet) => OPENING.some((keyword) => facet[keyword]) || hasFreeBranch(facet));
    known = isClosed && new Set(facets.flatMap(namedBy));
    names.set(facets, known);
  }
  return known;
}

function namedBy({ properties = {}, required = [], dependentRequired = {} }: JsonSchema): string[] {
  return [...Object.keys(properties), ...required, ...Object.entries(dependentRequired as object).flat(2)];
}

/** A bare `{ type: 'object' }` among the branches of a union takes any keys. */
function hasFreeBranch({ properties, anyOf, oneOf }: JsonSchema): boolean {
  const isFree = (branch: SubSchema): boolean =>
    isObject(branch)
      ? (!branch.type || typesOf(branch).includes('object')) &&
        !['properties', 'required', '$ref', 'allOf', 'anyOf', 'oneOf', 'enum', 'const'].some((word) => word in branch)
      : branch;
  return !properties && ((anyOf ?? oneOf)?.some(isFree) ?? false);
}

export function allowsKey(locator: Locator, facets: Facets, key: string): boolean {
  const known = namesOf(facets);
  return !known || known.has(key) || locator.children(facets, key).length > 0;
}

export const isContainer = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(value instanceof Date);

/** Calls `action` for each object and array in a value, with its part of `parsed`, until there are enough issues. */
function findIssues(
  value: unknown,
  locator: Locator,
  parsed: unknown,
  action: (part: object, facets: Facets, kept: unknown, report: (message: string, key?: string) => boolean) => void,
): Issue[] {
  const issues: Issue[] = [];
  const path: (string | number)[] = [];
  const isFull = (): boolean => issues.length > MOST_ISSUES;

  function report(message: string, key?: string): boolean {
    issues.push(
      key === undefined ? { message, path: [...path] } : { message, path: [...path, key], isAboutKeys: true },
    );
    return isFull();
  }

  function walk(part: object, nodes: Nodes, kept: unknown): void {
    const facets = locator.facets(nodes, part);
    if (facets.length === 0) return;
    action(part, facets, kept, report);
    const descend = (key: string | number): void => {
      const child = (part as JsonObject)[key];
      if (!isContainer(child) || isFull()) return;
      path.push(key);
      walk(child, locator.children(facets, key), isContainer(kept) ? (kept as JsonObject)[key] : undefined);
      path.pop();
    };
    if (Array.isArray(part)) for (let index = 0; index < part.length; index++) descend(index);
    else for (const key in part) descend(key);
  }

  if (isContainer(value)) walk(value, locator.start, parsed);
  return issues;
}

/** The first few keys in a value that its schema does not name. */
export function unknownKeys(value: unknown, locator: Locator): Issue[] {
  return findIssues(value, locator, undefined, (part, facets, _, report) => {
    const known = !Array.isArray(part) && namesOf(facets);
    if (!known) return;
    for (const key in part) {
      if (known.has(key) || allowsKey(locator, facets, key)) continue;
      if (report(`Unknown field. ${suggest(key, facets)}`, key)) return;
    }
  });
}

const EARLIER_BRANCH = 'This field would be lost, because the schema takes a form that lacks it first.';

/**
 * What a library has dropped from a value although the schema has a place for it: by taking another branch of a union,
 * for being called `constructor`, for coming after the end of a tuple, or by taking an array for an object. Any other
 * key that is gone was taken by the schema's own transform.
 */
export function droppedParts(value: unknown, locator: Locator, parsed: unknown): Issue[] {
  if (value === parsed) return [];
  const { possible } = locator;
  return findIssues(value, possible, parsed, (part, facets, kept, report) => {
    if (isObject(kept) && isReshaped(part, kept, facets, possible)) return;
    if (Array.isArray(part)) {
      if (isObject(kept) && facets.some((facet) => mayBeObject(facet, possible))) report('Wrong type.');
      else if (Array.isArray(kept) && kept.length < part.length && facets.some((facet) => endsBefore(facet, part)))
        report(`Takes only ${kept.length} items.`);
      return;
    }
    if (!isObject(kept)) return;
    const hasUnion = facets.some(({ anyOf, oneOf }) => anyOf ?? oneOf);
    for (const key in part) {
      if (Object.hasOwn(kept, key) || (part as JsonObject)[key] === undefined) continue;
      const isReserved = key in Object.prototype || key === 'prototype';
      if (!(isReserved || (hasUnion && facets.some((facet) => lacks(facet, key))))) continue;
      // An output may lose what no branch that fits it names.
      if (locator.purpose === 'output' && !allowsKey(locator, locator.facets(facets.slice(0, 1), part), key)) continue;
      if (report(isReserved ? 'A key cannot have this name.' : EARLIER_BRANCH, key)) return;
    }
  });
}

/** Whether a transform has made an object, which shows in a key that is neither given nor a default. */
function isReshaped(part: object, kept: JsonObject, facets: Facets, locator: Locator): boolean {
  const hasDefault = (key: string): boolean =>
    locator.facets(locator.children(locator.facets(facets, kept), key), undefined).some((one) => 'default' in one);
  return Object.keys(kept).some((key) => !(key in part) && kept[key] !== undefined && !hasDefault(key));
}

/** What is wrong with a value that a validator has passed, and made `parsed` of. */
export function lostKeys(value: unknown, locator: Locator, parsed: unknown): Issue[] {
  const unknown = unknownKeys(value, locator);
  return unknown.length > 0 ? unknown : droppedParts(value, locator, parsed);
}

const mayBeObject = (facet: JsonSchema, locator: Locator): boolean =>
  locator.facets([facet], {}).some(({ type }) => type === 'object');

const endsBefore = ({ prefixItems, items }: JsonSchema, { length }: unknown[]): boolean =>
  prefixItems !== undefined && prefixItems.length < length && !isObject(items);

const lacks = ({ properties }: JsonSchema, key: string): boolean =>
  properties !== undefined && own(properties, key) === undefined;

function suggest(key: string, facets: Facets): string {
  const known = [...(namesOf(facets) || [])];
  const meant = closest(key, known);
  if (meant) return `Did you mean "${meant}"?`;
  return known.length > 0 ? `The fields here are ${listSome(known)}.` : 'There are no fields here.';
}

interface Pruning {
  readonly withhold?: Withhold;
  /** Only reads instances as data, for a library that drops keys by itself. */
  readonly keepsAll?: boolean;
}

/** An output without the keys that its schema does not name. It is the same value where there are none. */
export function prune(value: unknown, locator: Locator, how: Pruning = {}, nodes: Nodes = locator.start): unknown {
  if (!isContainer(value) || nodes.length === 0) return value;
  const facets = locator.facets(nodes, value);
  const inner = (key: string | number, part: unknown): unknown =>
    isContainer(part) ? prune(part, locator, how, locator.children(facets, key)) : part;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => inner(index, item));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  if (!facets.some((facet) => facet.properties || facet.additionalProperties !== undefined)) return value;
  // Where the schema names the fields, they are the instance's own, as a library would read them.
  const members = namesOf(facets) && !isError(value) ? membersOf(value) : asData(value, how.withhold);
  if (!isObject(members)) return members;
  let copy = members;
  for (const key in members) {
    const member = how.keepsAll || allowsKey(locator, facets, key) ? inner(key, members[key]) : undefined;
    if (member === members[key] && member !== undefined) continue;
    if (copy === members) copy = { ...members };
    if (member === undefined) delete copy[key];
    else copy[key] = member;
  }
  return copy;
}
