import { isObject, sortedJson } from '../protocol/json.js';
import { type JsonSchema, mapChildren, type SubSchema } from './json-schema.js';
import type { Side } from './judges.js';

/** The formats that schema libraries and clients' validators read alike. Another would fail a valid result. */
const AGREED_FORMATS: unknown[] = ['date', 'uuid', 'ipv4'];

/**
 * A schema to list, in a form that no client reads as stricter than it is. Clients check each result against the
 * listed output, some as draft-07, and refuse what fails. The server still enforces the original.
 */
export function portable(source: JsonSchema, side: Side, isGenerated: boolean): JsonSchema {
  const node = mapChildren(source, (child) => portable(child, side, isGenerated));
  // VS Code refuses a tool whose enum has a value twice.
  if (Array.isArray(node.enum)) node.enum = [...new Map(node.enum.map((one) => [sortedJson(one), one])).values()];
  if (node.prefixItems && node.items !== undefined && (isGenerated || side === 'output')) spreadTuple(node);
  if (isGenerated && side === 'output') loosen(node);
  return node;
}

/** To draft-07, `items` is about every item, also those that `prefixItems` covers. */
function spreadTuple(node: JsonSchema): void {
  const { prefixItems: first = [], items: rest } = node;
  if (rest === false) node.maxItems = Math.min(Number(node.maxItems ?? first.length), first.length);
  const all = rest === false ? first : [...first, rest as SubSchema];
  const kinds = [...new Map(all.map((item) => [sortedJson(item), item])).values()];
  const isAnything = kinds.length === 0 || kinds.some((kind) => !isObject(kind) || sortedJson(kind) === '{}');
  node.items = isAnything ? {} : kinds.length === 1 ? kinds[0] : { anyOf: kinds };
}

/** Leaves out the checks that a library means in its own way: with flags, in UTF-16 units or in decimals. */
function loosen(node: JsonSchema): void {
  const isTime = node.format === 'date-time' && !String(node.pattern).includes('|)');
  if (!isTime && !AGREED_FORMATS.includes(node.format)) delete node.format;
  if (Number(node.minLength) > 1) node.minLength = Math.ceil(Number(node.minLength) / 2);
  if (!Number.isInteger(node.multipleOf)) delete node.multipleOf;
  delete node.pattern;
  // Without those checks, more than one branch may fit.
  if (node.oneOf && !node.anyOf) {
    node.anyOf = node.oneOf;
    delete node.oneOf;
  }
}
