import type { StandardSchemaV1 } from '@standard-schema/spec';
import { formatPath, type JsonObject, own } from '../base/json.js';
import { isExact } from '../base/numbers.js';
import { BIGINT, choicesOf, type JsonSchema, typesOf } from './json-schema.js';
import type { Locator } from './locate.js';

/** Validators stop soon after this many, and only this many are shown. */
export const MOST_ISSUES = 10;
const MOST_CHOICES = 20;

export interface Issue extends StandardSchemaV1.Issue {
  /** It is about keys that the schema does not take, and not about any value. */
  readonly isAboutKeys?: boolean;
}

/** What validators say of an absent field when its author has said nothing. */
const STOCK_MESSAGE = /^Missing\.$|^Invalid (?:input|option|key|type|discriminator)\b|\(was (?:missing|undefined)\)/;

/**
 * One line for each fault: the field, what is wrong, what was expected and, if `quote`, what came. The
 * expectation is spelled out because some hosts hide ranges, formats and patterns from the model.
 */
export function describeIssues(issues: readonly Issue[], value: unknown, locator: Locator, quote: boolean): string[] {
  const lines = issues.slice(0, MOST_ISSUES).map(({ message, path: segments = [], isAboutKeys }) => {
    const path = Array.from(segments, (segment) => (typeof segment === 'object' ? segment.key : segment));
    const sentence = shorten(message, isAboutKeys ? 600 : 300).replace(/[^.?!。]$/, '$&.');
    if (path.length === 0) return sentence;
    const field = `${shorten(formatPath(path), 200)}:`;
    if (isAboutKeys) return `${field} ${sentence}`;
    let part = value;
    let nodes = locator.start;
    for (const key of path) {
      nodes = locator.children(locator.facets(nodes, part), typeof key === 'number' ? key : String(key));
      part = typeof part === 'object' && part !== null ? own(part as JsonObject, String(key)) : undefined;
    }
    const expected = [...new Set(locator.facets(nodes, Symbol()).flatMap(expectation))].join(' or ');
    const isTooLong =
      quote && /number|integer/.test(expected) && typeof part === 'string' && /^-?[\d.]+$/.test(part) && !isExact(part);
    const facts = [
      expected && `Expected ${expected}.`,
      quote && `Got ${show(part)}.`,
      isTooLong && 'A number cannot hold that many digits.',
    ].filter(Boolean);
    return [field, part === undefined && STOCK_MESSAGE.test(message) ? 'Missing.' : sentence, ...facts].join(' ');
  });
  if (issues.length > MOST_ISSUES) lines.push('And more.');
  return [...new Set(lines)];
}

export function listSome(texts: readonly string[]): string {
  return `${texts.slice(0, MOST_CHOICES).join(', ')}${texts.length > MOST_CHOICES ? ', …' : ''}`;
}

/** What a node takes, in words: `an integer from 0 to 23`. */
export function expectation(node: JsonSchema): string[] {
  const choices = node.anyOf || node.oneOf ? [] : choicesOf(node);
  if (choices.length > 0) return [`${choices.length > 1 ? 'one of ' : ''}${listSome(choices.map(show))}`];
  if (node[BIGINT] && node.type === 'string') return ['a whole number as a string of digits'];
  return typesOf(node).map((type) => {
    if (type === 'null') return type;
    const words = [`${/^[aio]/.test(type) ? 'an' : 'a'} ${type}`, ...(DETAILS[type]?.(node) ?? [])];
    return words.filter(Boolean).join(' ');
  });
}

const numberDetails = (node: JsonSchema): unknown[] => [
  range(node.minimum, node.maximum),
  node.exclusiveMinimum !== undefined && `above ${node.exclusiveMinimum}`,
  node.exclusiveMaximum !== undefined && `below ${node.exclusiveMaximum}`,
  node.multipleOf && `in steps of ${node.multipleOf}`,
];

const DETAILS: Record<string, (node: JsonSchema) => unknown[]> = {
  number: numberDetails,
  integer: numberDetails,
  array: (node) => [range(node.minItems, node.maxItems, ' items')],
  string: ({ minLength, maxLength, format, pattern }) => [
    range(minLength, maxLength, ' characters'),
    format ? `in ${format} format` : pattern && `matching ${pattern}`,
    format === 'date-time' && '(such as 2030-01-31T09:00:00Z)',
  ],
};

function range(least: unknown, most: unknown, unit = ''): string {
  const [low, high] = [least, most].map((end) => (Math.abs(Number(end)) < Number.MAX_SAFE_INTEGER ? end : undefined));
  if (low !== undefined && high !== undefined) return `${unit ? 'of' : 'from'} ${low} to ${high}${unit}`;
  if (low !== undefined) return `of at least ${low}${unit}`;
  return high === undefined ? '' : `of at most ${high}${unit}`;
}

function show(value: unknown): string {
  if (value === undefined) return 'nothing';
  const written = (_: string, part: unknown): unknown => (typeof part === 'bigint' ? String(part) : part);
  return shorten(typeof value === 'number' ? String(value) : JSON.stringify(value, written), 80);
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
