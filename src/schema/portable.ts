import { isObject, sortedJson } from '../base/json.js';
import { type JsonSchema, mapChildren, type Side, type SubSchema, someNode } from './json-schema.js';

/** The formats that schema libraries and clients' validators read alike. Another would fail a valid result. */
const AGREED_FORMATS: unknown[] = ['date', 'uuid', 'ipv4'];

/**
 * A schema to list, in a form that no client reads as stricter than it is. Clients check each result against the
 * listed output, some as draft-07, and refuse what fails. The server still enforces the original.
 */
export function portable(root: JsonSchema, side: Side, isGenerated: boolean): JsonSchema {
  const isOutput = side === 'output';
  const hasIntersection = isOutput && someNode(root, ({ allOf }) => allOf);

  function rewrite(source: JsonSchema): JsonSchema {
    const node = mapChildren(source, rewrite);
    // VS Code refuses a tool whose enum has a value twice.
    if (Array.isArray(node.enum)) node.enum = distinct(node.enum);
    if (node.prefixItems && node.items !== undefined && (isGenerated || isOutput)) spreadTuple(node);
    // Clients divide in binary, in which 19.99 is no multiple of 0.01.
    if (isOutput && !Number.isInteger(node.multipleOf)) delete node.multipleOf;
    if (isOutput && isGenerated) loosen(node, hasIntersection);
    return node;
  }

  return rewrite(root);
}

function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((one) => [sortedJson(one), one])).values()];
}

const takesAnything = (node: SubSchema | undefined): boolean =>
  node === true || (isObject(node) && Object.keys(node).every((keyword) => /^(?:title|description)$/.test(keyword)));

/** To draft-07, `items` is about every item, also those that `prefixItems` covers. */
function spreadTuple(node: JsonSchema): void {
  const { prefixItems: first = [], items: rest } = node;
  if (rest === false) node.maxItems = Math.min(Number(node.maxItems ?? first.length), first.length);
  const kinds = distinct(rest === false ? first : [...first, rest as SubSchema]);
  node.items = kinds.length === 0 || kinds.some(takesAnything) ? {} : kinds.length === 1 ? kinds[0] : { anyOf: kinds };
}

/** What a library can be told to take as a date-time, and clients do not. */
const SHORT_TIMES = ['2030-01-31T09:00Z', '2030-01-31T09:00', '2030-01-31T09:00:00'];

const matches = (pattern: unknown, text: string): boolean =>
  typeof pattern === 'string' && new RegExp(pattern).test(text);

/** Leaves out the checks that a library means in its own way, such as with flags or before trimming. */
function loosen(node: JsonSchema, hasIntersection: boolean): void {
  const isFullTime = node.format === 'date-time' && !SHORT_TIMES.some((time) => matches(node.pattern, time));
  if (!isFullTime && !AGREED_FORMATS.includes(node.format)) delete node.format;
  delete node.pattern;
  delete node.minLength;
  // Without those checks, more than one branch may fit.
  if (node.oneOf && !node.anyOf) {
    node.anyOf = node.oneOf;
    delete node.oneOf;
  }
  // Each side of an intersection would refuse the keys of the other.
  if (hasIntersection && node.additionalProperties === false) delete node.additionalProperties;
  // A field of any type, or an entry of a record, may be `undefined`, which JSON leaves out.
  node.required &&= node.required.filter((key) => !takesAnything(node.properties?.[key] ?? true));
}
