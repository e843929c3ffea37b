import { isObject, own } from '../protocol/json.js';
import { branchesOf, type JsonSchema, resolveRef, type SubSchema, typesOf } from './json-schema.js';

export function hasType(value: unknown, type: string): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/**
 * Finds the parts of a JSON Schema that speak about a value. It is no validator: it looks at types and
 * fixed values only, and where it is unsure it says that the value may be allowed.
 */
export class Locator {
  constructor(readonly root: JsonSchema) {}

  /** Whether a value of this kind can be valid for the node. */
  admits(node: SubSchema | undefined, value: unknown): boolean {
    if (!isObject(node)) return node !== false;
    if (node.type && !typesOf(node).some((type) => hasType(value, type))) return false;
    if (typeof value !== 'object' || value === null) {
      if ('const' in node ? node.const !== value : node.enum?.includes(value) === false) return false;
    }
    const admits = (part: SubSchema): boolean => this.admits(part, value);
    return this.#parts(node).every(admits) && (branchesOf(node)?.some(admits) ?? true);
  }

  /** The nodes with references and combinations opened up. Of a union, the branches that fit the value. */
  facets(nodes: readonly SubSchema[], value: unknown): JsonSchema[] {
    return nodes.flatMap((node) => {
      if (typeof node === 'boolean') return [];
      const branches = branchesOf(node) ?? [];
      const fitting = branches.filter((branch) => this.#fits(branch, value));
      const conditional = [node.if, node.then, node.else, ...Object.values(node.dependentSchemas ?? {})].filter(
        isObject,
      );
      const inner = [...this.#parts(node), ...(fitting.length ? fitting : branches), ...conditional];
      return [node, ...this.facets(inner, value)];
    });
  }

  /** The schemas that the facets give for one member or item. */
  children(facets: readonly JsonSchema[], key: string | number): SubSchema[] {
    return facets
      .map((facet) => (typeof key === 'number' ? itemSchema(facet, key) : memberSchema(facet, key)))
      .filter((child) => child !== undefined);
  }

  #parts(node: JsonSchema): readonly SubSchema[] {
    const target = node.$ref === undefined ? undefined : resolveRef(node.$ref, this.root);
    return target === undefined ? (node.allOf ?? []) : [target, ...(node.allOf ?? [])];
  }

  /** Tells the branches of a union apart by type, and by the fields that hold one fixed value. */
  #fits(branch: SubSchema, value: unknown): boolean {
    if (!this.admits(branch, value)) return false;
    if (!isObject(value) || !isObject(branch)) return true;
    const tags = Object.entries(branch.properties ?? {}).filter(([, field]) => isObject(field) && 'const' in field);
    return (
      tags.every(([key, field]) => !Object.hasOwn(value, key) || this.admits(field, value[key])) &&
      this.#parts(branch).every((part) => this.#fits(part, value))
    );
  }
}

function itemSchema({ prefixItems, items }: JsonSchema, index: number): SubSchema | undefined {
  return prefixItems?.[index] ?? (Array.isArray(items) ? items[index] : items);
}

function memberSchema(facet: JsonSchema, key: string): SubSchema | undefined {
  return (
    own(facet.properties, key) ??
    Object.entries(facet.patternProperties ?? {}).find(([pattern]) => new RegExp(pattern, 'u').test(key))?.[1] ??
    (facet.additionalProperties || undefined)
  );
}
