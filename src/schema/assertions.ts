import { isObject, type JsonObject, own, sortedJson } from '../base/json.js';
import { DATE, type JsonSchema, typesOf } from './json-schema.js';
import { hasType } from './locate.js';

/** A keyword that looks at one value and not into it: its test, and what to say if that fails. */
export type Assertion = readonly [test: (value: unknown) => boolean, fault: string];

export interface Rules {
  readonly formats: Readonly<Record<string, (text: string) => boolean>>;
  /** Whether a node that is marked as a date wants a `Date`, and not its text. */
  readonly dates: boolean;
}

const ofNumbers = (test: (value: number) => boolean, fault: string): Assertion => [
  (value) => (typeof value !== 'number' && typeof value !== 'bigint') || test(value as number),
  fault,
];
const ofTexts = (test: (value: string) => boolean, fault: string): Assertion => [
  (value) => typeof value !== 'string' || test(value),
  fault,
];
const ofArrays = (test: (value: unknown[]) => boolean, fault: string): Assertion => [
  (value) => !Array.isArray(value) || test(value),
  fault,
];
const ofObjects = (test: (value: JsonObject) => boolean, fault: string): Assertion => [
  (value) => !isObject(value) || test(value),
  fault,
];

export const ASSERTIONS: Record<string, (given: never, node: JsonSchema, rules: Rules) => Assertion | undefined> = {
  type(_, node, { dates }) {
    const types = typesOf(node);
    const [only = ''] = types;
    // Repair makes the date of its text.
    if (dates && node[DATE]) return [(value) => value instanceof Date, 'Not a date.'];
    if (types.length === 1 && only !== 'object') return [(value) => hasType(value, only), 'Wrong type.'];
    return [(value) => !(value instanceof Date) && types.some((type) => hasType(value, type)), 'Wrong type.'];
  },
  enum: oneOf,
  const: (given: unknown) => oneOf([given]),
  minimum: (bound: number) => ofNumbers((value) => value >= bound, 'Too small.'),
  maximum: (bound: number) => ofNumbers((value) => value <= bound, 'Too big.'),
  exclusiveMinimum: (bound: number) => ofNumbers((value) => value > bound, 'Too small.'),
  exclusiveMaximum: (bound: number) => ofNumbers((value) => value < bound, 'Too big.'),
  multipleOf: (step: number) => ofNumbers((value) => isMultiple(value, step), `Not a multiple of ${step}.`),
  // A character is one or two units long, so most texts need no counting.
  minLength: (least: number) => ofTexts((text) => text.length >= 2 * least || lengthOf(text) >= least, 'Too short.'),
  maxLength: (most: number) => ofTexts((text) => text.length <= most || lengthOf(text) <= most, 'Too long.'),
  pattern(source: string) {
    const pattern = new RegExp(source, 'u');
    return ofTexts((text) => pattern.test(text), 'Does not match the pattern.');
  },
  format(name: string, _, { formats }) {
    // The library's test for `url` takes exponential time.
    const test = own(formats, name === 'url' ? 'iri' : name);
    return test && ofTexts(test, `Not in ${name} format.`);
  },
  minItems: (least: number) => ofArrays(({ length }) => length >= least, 'Too few items.'),
  maxItems: (most: number) => ofArrays(({ length }) => length <= most, 'Too many items.'),
  uniqueItems: (unique: boolean) => (unique ? ofArrays(areDistinct, 'Holds an item twice.') : undefined),
  minProperties: (least: number) =>
    ofObjects((value) => Object.keys(value).length >= least, `Needs at least ${least} fields.`),
  maxProperties: (most: number) =>
    ofObjects((value) => Object.keys(value).length <= most, `Takes at most ${most} fields.`),
};

/** A set in which objects and arrays are equal by their content. */
class Values {
  readonly #simple = new Set<unknown>();
  readonly #compound = new Set<string>();

  has(value: unknown): boolean {
    if (typeof value !== 'object' || value === null) return this.#simple.has(value);
    return this.#compound.size > 0 && this.#compound.has(sortedJson(value));
  }

  /** Tells whether the value is new. */
  add(value: unknown): boolean {
    const [set, key] =
      typeof value === 'object' && value !== null ? [this.#compound, sortedJson(value)] : [this.#simple, value];
    return (set as Set<unknown>).size < (set as Set<unknown>).add(key).size;
  }
}

function oneOf(choices: unknown[]): Assertion {
  const allowed = new Values();
  for (const choice of choices) allowed.add(choice);
  return [(value) => allowed.has(value), 'Not an allowed value.'];
}

function areDistinct(items: unknown[]): boolean {
  const seen = new Values();
  return items.every((item) => seen.add(item));
}

function lengthOf(text: string): number {
  let length = 0;
  for (const _ of text) length++;
  return length;
}

/** As decimals, in which 19.99 is a multiple of 0.01. */
function isMultiple(value: number, step: number): boolean {
  const [a, b] = [value, step].map((number) => {
    const [, whole = '0', fraction = '', exponent = 0] = /(\d+)(?:\.(\d+))?(?:e(.+))?/.exec(String(number)) ?? [];
    return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
  }) as [Decimal, Decimal];
  const scaled = ({ digits, exponent }: Decimal): bigint =>
    digits * 10n ** BigInt(exponent - Math.min(a.exponent, b.exponent));
  return step > 0 && scaled(a) % scaled(b) === 0n;
}

type Decimal = { digits: bigint; exponent: number };
