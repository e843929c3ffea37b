import { isObject, own } from '../base/json.js';
import { branchesOf, DATE, type JsonSchema, resolveRef, type SubSchema, typesOf } from './json-schema.js';
import { likeliest, type Purpose } from './likeliest.js';

export function hasType(value: unknown, type: string): boolean {
  if (typeof value === 'bigint') return type === 'integer' || type === 'number';
  if (type === 'integer') return Number.isInteger(value);
  if (typeof value !== 'object') return type === typeof value;
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : 'object');
}

/** The schemas that are given for one place in a value. */
export type Nodes = readonly SubSchema[];

/** The same with references and combinations opened up. Equal lists are one array, so they can key a cache. */
export type Facets = readonly JsonSchema[];

/** Unions can be opened in many ways, and callers choose which. */
const MOST_LISTS = 10_000;

/**
 * Finds the parts of a JSON Schema that speak about a value. It is no validator: it looks at types and
 * fixed values only, and where it is unsure it says that the value may be allowed.
 */
export class Locator {
  readonly start: Nodes;
  readonly #ids = new Map<SubSchema, number>();
  readonly #lists = new Map<string, Nodes>();
  /** The facets that no union makes depend on the value. */
  readonly #settled = new WeakMap<Nodes, Facets>();
  readonly #children = new WeakMap<Facets, Map<string | number, Nodes>>();
  /** The facets that come from one of several branches which all fit. Any one of them may be the right one. */
  readonly #rivals = new WeakMap<Facets, Set<JsonSchema>>();
  readonly #unions = new WeakMap<Nodes, JsonSchema>();
  readonly #parts = new Map<JsonSchema, Nodes>();
  #possible: Locator | undefined;

  constructor(
    readonly root: JsonSchema,
    readonly purpose: Purpose = 'input',
  ) {
    this.start = [root];
  }

  /** The same schema, with every branch of a union that a library might take. */
  get possible(): Locator {
    this.#possible ??= new Locator(this.root, 'possible');
    return this.#possible;
  }

  /** Whether a value of this kind can be valid for the node. */
  admits(node: SubSchema | undefined, value: unknown): boolean {
    if (!isObject(node)) return node !== false;
    if (value instanceof Date && node[DATE]) return true;
    if (node.type && !typesOf(node).some((type) => hasType(value, type))) return false;
    if (typeof value !== 'object' || value === null) {
      if ('const' in node ? node.const !== value : node.enum?.includes(value) === false) return false;
    }
    const admits = (part: SubSchema): boolean => this.admits(part, value);
    return this.partsOf(node).every(admits) && (branchesOf(node)?.some(admits) ?? true);
  }

  /** The branches of a union that the value can be meant for. */
  fitting(branches: Nodes, value: unknown): Nodes {
    const typed = branches.filter((branch) => this.admits(branch, value));
    if (typed.length < 2 || !isObject(value)) return typed;
    const opened = typed.map((branch) => ({ branch, parts: this.#opened(branch) }));
    return likeliest(opened, value, this.purpose, (node, part) => this.admits(node, part)).map(({ branch }) => branch);
  }

  /** Of a union, these are the branches that fit the value, or all if none does. */
  facets(nodes: Nodes, value: unknown): Facets {
    const settled = this.#settled.get(nodes);
    if (settled) return settled;
    const found = new Set<JsonSchema>();
    let hasUnion = false;
    let rivals: Set<JsonSchema> | undefined;
    const open = (node: unknown, isRival: boolean): void => {
      if (!isObject(node) || found.has(node)) return;
      found.add(node);
      if (isRival) rivals = (rivals ?? new Set()).add(node);
      const conditional = [node.if, node.then, node.else, ...Object.values(node.dependentSchemas ?? {})];
      for (const part of [...this.partsOf(node), ...conditional]) open(part, isRival);
      for (const branches of [node.anyOf, node.oneOf] as (Nodes | undefined)[]) {
        if (!branches) continue;
        hasUnion = true;
        const fitting = this.fitting(branches, value);
        const taken = fitting.length > 0 ? fitting : branches;
        for (const branch of taken) open(branch, isRival || taken.length > 1);
      }
    };
    for (const node of nodes) open(node, false);
    const facets = this.#shared([...found]) as Facets;
    if (rivals) this.#rivals.set(facets, rivals);
    if (!hasUnion) this.#settled.set(nodes, facets);
    return facets;
  }

  /** The schemas that the facets give for one member or item. */
  children(facets: Facets, key: string | number): Nodes {
    let known = this.#children.get(facets);
    if (!known) {
      known = new Map();
      this.#children.set(facets, known);
    }
    const cached = known.get(key);
    if (cached) return cached;
    // What the schema does not name shares one entry, so callers cannot make the cache grow.
    const isItem = typeof key === 'number';
    const isNamed = facets.some((facet) => (isItem ? facet.prefixItems?.[key] : own(facet.properties, key)));
    const slot = isNamed ? key : isItem ? -1 : facets.some((facet) => facet.patternProperties) ? undefined : -2;
    const nodes = (slot !== undefined && known.get(slot)) || this.#findChildren(facets, key);
    if (slot !== undefined) known.set(slot, nodes);
    return nodes;
  }

  #findChildren(facets: Facets, key: string | number): Nodes {
    const rivals = this.#rivals.get(facets);
    const childOf = (facet: JsonSchema): SubSchema | undefined =>
      typeof key === 'number' ? itemOf(facet, key) : memberOf(facet, key);
    const distinct = (nodes: (SubSchema | undefined)[]): Nodes =>
      this.#shared([...new Set(nodes)].filter((node) => node !== undefined));
    const sure = facets.filter((facet) => !rivals?.has(facet)).map(childOf);
    const either = distinct([...(rivals ?? [])].map(childOf));
    if (either.length > 1 && !this.#unions.has(either)) this.#unions.set(either, { anyOf: either });
    return distinct([...sure, this.#unions.get(either) ?? either[0]]);
  }

  #shared(nodes: Nodes): Nodes {
    if (this.#lists.size > MOST_LISTS) for (const cache of [this.#lists, this.#ids]) cache.clear();
    for (const node of nodes) if (!this.#ids.has(node)) this.#ids.set(node, this.#ids.size);
    const name = nodes.map((node) => this.#ids.get(node)).join();
    if (!this.#lists.has(name)) this.#lists.set(name, nodes);
    return this.#lists.get(name) as Nodes;
  }

  /** What the node refers to, and what `allOf` combines it with. */
  partsOf(node: JsonSchema): Nodes {
    let parts = this.#parts.get(node);
    if (!parts) {
      const target = node.$ref === undefined ? undefined : resolveRef(node.$ref, this.root);
      parts = target === undefined ? (node.allOf ?? []) : [target, ...(node.allOf ?? [])];
      this.#parts.set(node, parts);
    }
    return parts;
  }

  /** The node with what it refers to and is combined with. */
  #opened(node: SubSchema): JsonSchema[] {
    return isObject(node) ? [node, ...this.partsOf(node).flatMap((part) => this.#opened(part))] : [];
  }
}

export function itemOf({ prefixItems, items }: JsonSchema, index: number): SubSchema | undefined {
  return prefixItems?.[index] ?? (items as SubSchema | undefined);
}

function memberOf(facet: JsonSchema, key: string): SubSchema | undefined {
  return (
    own(facet.properties, key) ??
    Object.entries(facet.patternProperties ?? {}).find(([pattern]) => new RegExp(pattern, 'u').test(key))?.[1] ??
    (facet.additionalProperties || undefined)
  );
}
