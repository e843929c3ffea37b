import { isObject, type JsonObject } from '../base/json.js';
import { ASSERTIONS, type Rules } from './assertions.js';
import { type Issue, MOST_ISSUES } from './issues.js';
import { type JsonSchema, resolveRef, type SubSchema } from './json-schema.js';
import { itemOf, type Locator, type Nodes } from './locate.js';

/** Where faults are collected. Without it, a check stops at the first. */
interface Trail {
  readonly issues: Issue[];
  readonly path: (string | number)[];
}

type Check = (value: unknown, trail?: Trail) => boolean;

type Key = string | number;

function fail(trail: Trail | undefined, message: string, key?: Key, more?: Partial<Issue>): false {
  trail?.issues.push({ message, path: key === undefined ? [...trail.path] : [...trail.path, key], ...more });
  return false;
}

const isDone = (trail: Trail | undefined): boolean => !trail || trail.issues.length > MOST_ISSUES;

function within(key: Key, check: Check, value: unknown, trail: Trail | undefined): boolean {
  trail?.path.push(key);
  const valid = check(value, trail);
  trail?.path.pop();
  return valid;
}

function all(checks: readonly Check[]): Check {
  if (checks.length === 1) return checks[0] as Check;
  return (value, trail) => {
    let valid = true;
    for (const check of checks) {
      if (check(value, trail)) continue;
      valid = false;
      if (isDone(trail)) break;
    }
    return valid;
  };
}

const ANYTHING: Check = () => true;
const NOTHING: Check = (_, trail) => fail(trail, 'Not allowed here.');
const UNKNOWN_KEY: Check = (_, trail) => fail(trail, 'Unknown field.', undefined, { isAboutKeys: true });

/**
 * Validates against JSON Schema 2020-12 with local references. It gives only the first few faults, and judges a
 * value against a recursive definition once, so its time and memory are linear in the value.
 */
export class Validator {
  readonly #checks = new Map<SubSchema, Check>();
  readonly #references = new Map<SubSchema, Check>();
  /** What recursive definitions have said of the objects in the value at hand. */
  #verdicts: Map<SubSchema, Map<object, boolean>> | undefined;

  constructor(
    readonly locator: Locator,
    readonly rules: Rules,
  ) {}

  issuesOf(value: unknown): Issue[] | undefined {
    const check = this.#of(this.locator.root);
    try {
      if (check(value)) return undefined;
      const trail: Trail = { issues: [], path: [] };
      check(value, trail);
      return trail.issues;
    } finally {
      this.#verdicts = undefined;
    }
  }

  #of(node: unknown): Check {
    if (!isObject(node)) return node === false ? NOTHING : ANYTHING;
    let check = this.#checks.get(node);
    if (!check) {
      check = all([...this.#assertions(node), ...this.#contents(node), ...this.#combinations(node)]);
      this.#checks.set(node, check);
    }
    return check;
  }

  #assertions(node: JsonSchema): Check[] {
    return Object.entries(ASSERTIONS).flatMap(([keyword, make]) => {
      const [test, fault = ''] = (node[keyword] !== undefined && make(node[keyword] as never, node, this.rules)) || [];
      return test ? (value: unknown, trail?: Trail) => test(value) || fail(trail, fault) : [];
    });
  }

  /** The keywords about an object's members and an array's items. */
  #contents(node: JsonSchema): Check[] {
    const has = (...keywords: string[]): boolean => keywords.some((keyword) => node[keyword] !== undefined);
    const checks: Check[] = [];
    if (node.required) checks.push(needs(node.required));
    for (const [key, names] of Object.entries(node.dependentRequired ?? {})) checks.push(along(key, needs(names)));
    if (has('properties', 'patternProperties', 'additionalProperties')) checks.push(eachMember(this.#members(node)));
    if (has('propertyNames')) {
      const name = this.#of(node.propertyNames);
      checks.push(eachMember((key) => (_, trail) => name(key) || fail(trail, 'Not an allowed name.')));
    }
    if (has('prefixItems', 'items')) {
      const [first, rest] = [node.prefixItems?.map((item) => this.#of(item)), this.#of(node.items)];
      checks.push(eachItem((index) => first?.[index] ?? rest));
    }
    if (has('contains')) checks.push(this.#contains(node));
    if (has('unevaluatedProperties', 'unevaluatedItems')) checks.push(this.#unevaluated(node));
    return checks;
  }

  #members({ properties = {}, patternProperties = {}, additionalProperties }: JsonSchema): (key: string) => Check {
    const fields = new Map(Object.entries(properties).map(([key, field]) => [key, this.#of(field)]));
    const other = additionalProperties === false ? UNKNOWN_KEY : this.#of(additionalProperties);
    const patterns = Object.entries(patternProperties).map(([source, field]) => ({
      pattern: new RegExp(source, 'u'),
      check: this.#of(field),
    }));
    if (patterns.length === 0) return (key) => fields.get(key) ?? other;
    return (key) => {
      const checks = patterns.flatMap(({ pattern, check }) => (pattern.test(key) ? check : []));
      return all([...checks, fields.get(key) ?? (checks.length > 0 ? ANYTHING : other)]);
    };
  }

  #contains({ contains, minContains = 1, maxContains = Number.POSITIVE_INFINITY }: JsonSchema): Check {
    const check = this.#of(contains);
    return (value, trail) => {
      if (!Array.isArray(value)) return true;
      const { length } = value.filter((item) => check(item));
      const isFew = length < Number(minContains);
      if (!isFew && length <= Number(maxContains)) return true;
      return fail(trail, `Too ${isFew ? 'few' : 'many'} of its items match ${JSON.stringify(contains)}.`);
    };
  }

  #unevaluated(node: JsonSchema): Check {
    const { unevaluatedProperties: members, unevaluatedItems: items, ...rest } = node;
    const checks = [members === false ? UNKNOWN_KEY : this.#of(members), this.#of(items)];
    return (value, trail) => {
      if (typeof value !== 'object' || value === null) return true;
      const applied = this.#applied(rest, value);
      const checkOf = (key: Key): Check =>
        applied.some((one) => this.#evaluates(one, key, value))
          ? ANYTHING
          : (checks[Number(Array.isArray(value))] as Check);
      return (Array.isArray(value) ? eachItem(checkOf) : eachMember(checkOf))(value, trail);
    };
  }

  /** The node, and those that its combinations apply to the value. */
  #applied(node: unknown, value: object): JsonSchema[] {
    if (!isObject(node)) return [];
    const { anyOf = [], oneOf = [], dependentSchemas = {} } = node as JsonSchema;
    const passes = (branch: unknown): boolean => this.#of(branch)(value);
    const inner = [
      ...this.locator.partsOf(node),
      ...[...anyOf, ...oneOf].filter(passes),
      ...(node.if === undefined ? [] : passes(node.if) ? [node.if, node.then] : [node.else]),
      ...Object.entries(dependentSchemas as object).map(([key, schema]) => Object.hasOwn(value, key) && schema),
    ];
    return [node, ...inner.flatMap((one) => this.#applied(one, value))];
  }

  #evaluates(node: JsonSchema, key: Key, value: object): boolean {
    if (typeof key === 'number') {
      if ((itemOf(node, key) ?? node.unevaluatedItems) !== undefined) return true;
      return node.contains !== undefined && this.#of(node.contains)((value as unknown[])[key]);
    }
    return (
      (node.additionalProperties ?? node.unevaluatedProperties) !== undefined ||
      Object.hasOwn(node.properties ?? {}, key) ||
      Object.keys(node.patternProperties ?? {}).some((source) => new RegExp(source, 'u').test(key))
    );
  }

  /** The keywords that apply other schemas to the same value. */
  #combinations(node: JsonSchema): Check[] {
    const checks = (node.allOf ?? []).map((part) => this.#of(part));
    if (node.$ref !== undefined) checks.push(this.#reference(resolveRef(node.$ref, this.locator.root) ?? false));
    if (node.anyOf) checks.push(this.#union(node.anyOf, false));
    if (node.oneOf) checks.push(this.#union(node.oneOf, true));
    if (node.not !== undefined) {
      const refused = this.#of(node.not);
      checks.push((value, trail) => !refused(value) || fail(trail, `Must not match ${JSON.stringify(node.not)}.`));
    }
    if (node.if !== undefined) {
      const [test, then, otherwise] = [this.#of(node.if), this.#of(node.then), this.#of(node.else)];
      checks.push((value, trail) => (test(value) ? then : otherwise)(value, trail));
    }
    for (const [key, schema] of Object.entries(node.dependentSchemas ?? {})) checks.push(along(key, this.#of(schema)));
    return checks;
  }

  #union(branches: Nodes, exclusive: boolean): Check {
    const checks = branches.map((branch) => this.#of(branch));
    return (value, trail) => {
      let matches = 0;
      for (const check of checks) if (check(value) && (++matches > 1 || !exclusive)) break;
      if (matches === 1 || !trail) return matches === 1;
      if (matches > 1) return fail(trail, 'Fits more than one of its forms, and must fit exactly one.');
      const meant = this.locator.fitting(branches, value);
      if (meant.length !== 1) fail(trail, 'Fits none of its forms.');
      if (!isDone(trail)) all(meant.map((branch) => this.#of(branch)))(value, trail);
      return false;
    };
  }

  /** Compiles on first use, which also ends the recursion of a definition that contains itself. */
  #reference(target: SubSchema): Check {
    let check: Check | undefined;
    let depth = 0;
    const reference: Check = (value, trail) => {
      check ??= this.#of(target);
      const verdicts = depth > 0 && typeof value === 'object' && value !== null ? this.#verdictsOf(target) : undefined;
      const known = verdicts?.get(value as object);
      if (known || (known === false && !trail)) return known;
      depth++;
      try {
        const valid = check(value, trail);
        verdicts?.set(value as object, valid);
        return valid;
      } finally {
        depth--;
      }
    };
    if (!this.#references.has(target)) this.#references.set(target, reference);
    return this.#references.get(target) as Check;
  }

  #verdictsOf(target: SubSchema): Map<object, boolean> {
    this.#verdicts ??= new Map();
    if (!this.#verdicts.has(target)) this.#verdicts.set(target, new Map());
    return this.#verdicts.get(target) as Map<object, boolean>;
  }
}

const hasMember = (value: JsonObject, key: string): boolean => value[key] !== undefined && Object.hasOwn(value, key);

function needs(keys: readonly string[]): Check {
  return (value, trail) => {
    if (!isObject(value)) return true;
    let valid = true;
    for (const key of keys) if (!hasMember(value, key)) valid = fail(trail, 'Missing.', key);
    return valid;
  };
}

/** A check that applies only where an object has this key. */
function along(key: string, check: Check): Check {
  return (value, trail) => !isObject(value) || !hasMember(value, key) || check(value, trail);
}

function eachMember(checkOf: (key: string) => Check): Check {
  return (value, trail) => {
    if (!isObject(value)) return true;
    let valid = true;
    for (const key in value) {
      if (value[key] === undefined || within(key, checkOf(key), value[key], trail)) continue;
      valid = false;
      if (isDone(trail)) break;
    }
    return valid;
  };
}

function eachItem(checkOf: (index: number) => Check): Check {
  return (value, trail) => {
    if (!Array.isArray(value)) return true;
    let valid = true;
    for (let index = 0; index < value.length; index++) {
      if (within(index, checkOf(index), value[index], trail)) continue;
      valid = false;
      if (isDone(trail)) break;
    }
    return valid;
  };
}
