import type { StandardSchemaV1 } from '@standard-schema/spec';
import { formatPath, type JsonObject, own } from '../protocol/json.js';
import { choicesOf, type JsonSchema, type SubSchema, typesOf } from './json-schema.js';
import type { Locator } from './locate.js';

const MOST_ISSUES = 10;
const MOST_CHOICES = 20;

/**
 * One line for each fault: the field, what is wrong, what was expected and, if `quote`, what came. The
 * expectation is spelled out because some hosts hide ranges, formats and patterns from the model.
 */
export function describeIssues(
  issues: readonly StandardSchemaV1.Issue[],
  value: unknown,
  locator: Locator,
  quote: boolean,
): string[] {
  const lines = issues.slice(0, MOST_ISSUES).map(({ message, path: segments = [] }) => {
    const path = Array.from(segments, (segment) => (typeof segment === 'object' ? segment.key : segment));
    const sentence = shorten(message, 300).replace(/\.?$/, '.');
    let part = value;
    let nodes: SubSchema[] = [locator.root];
    for (const key of path) {
      nodes = locator.children(locator.facets(nodes, part), typeof key === 'number' ? key : String(key));
      part = typeof part === 'object' && part !== null ? own(part as JsonObject, String(key)) : undefined;
    }
    if (path.length === 0) return sentence;
    const expected = [...new Set(locator.facets(nodes, Symbol()).flatMap(expectation))].join(' or ');
    const facts = [expected && `Expected ${expected}.`, quote && `Got ${show(part)}.`].filter(Boolean);
    return [`${shorten(formatPath(path), 200)}:`, part === undefined ? 'Missing.' : sentence, ...facts].join(' ');
  });
  if (issues.length > MOST_ISSUES) lines.push(`And ${issues.length - MOST_ISSUES} more.`);
  return lines;
}

/** What a node takes, in words: `an integer from 0 to 23`. */
export function expectation(node: JsonSchema): string[] {
  const choices = node.anyOf || node.oneOf ? [] : choicesOf(node);
  if (choices.length > 0) {
    const listed = choices.slice(0, MOST_CHOICES).map(show).join(', ');
    return [`${choices.length > 1 ? 'one of ' : ''}${listed}${choices.length > MOST_CHOICES ? ', …' : ''}`];
  }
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
  return shorten(typeof value === 'number' ? String(value) : JSON.stringify(value), 80);
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
