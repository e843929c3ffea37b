import { isObject, type JsonObject } from '../../base/json.js';
import { LIMITS } from '../../protocol/limits.js';
import { withNumericBounds } from '../../schema/dialects.js';
import { BIGINT, type JsonSchema, mapChildren, typesOf } from '../../schema/json-schema.js';
import { follow } from './document.js';

const MOST_NODES = 50_000;

/** What is no JSON Schema, or only costs tokens. */
const DROPPED =
  /^(?:x-.*|nullable|discriminator|xml|externalDocs|examples?|writeOnly|readOnly|\$id|\$schema|\$anchor|\$defs|definitions)$/;

/** Turns one operation's OpenAPI schemas into JSON Schema 2020-12, and collects what they refer to. */
export class SchemaConverter {
  readonly #definitions: Record<string, JsonSchema> = {};
  readonly #names = new Map<string, string>();
  #nodes = 0;

  constructor(readonly document: JsonObject) {}

  finish(root: JsonSchema): JsonSchema {
    return this.#names.size > 0 ? { ...root, $defs: this.#definitions } : root;
  }

  convert(source: unknown, depth = 0): JsonSchema {
    if (!isObject(source)) return {};
    if (++this.#nodes > MOST_NODES || depth > LIMITS.depth) throw new Error('its schemas are too large');
    const kept: JsonSchema = Object.fromEntries(Object.entries(source).filter(([keyword]) => !DROPPED.test(keyword)));
    if (!Array.isArray(kept.required)) delete kept.required;
    if (isObject(kept.properties)) {
      // The API sets these itself.
      const writable = Object.entries(kept.properties).filter(
        ([, field]) => !(follow(field, this.document) as JsonSchema | null)?.readOnly,
      );
      const readOnly = (name: string): boolean =>
        Object.hasOwn(source.properties as object, name) && !writable.some(([one]) => one === name);
      if (kept.required) kept.required = kept.required.filter((name) => !readOnly(name));
      kept.properties = Object.fromEntries(writable.map(([name, field]) => [name, field ?? {}]));
      // With no field named, any is meant.
      if (Object.keys(source.properties as object).length === 0) delete kept.properties;
    }
    const node = withNumericBounds(mapChildren(kept, (child) => this.convert(child, depth + 1)));
    if (typeof node.$ref === 'string') node.$ref = this.#define(node.$ref, depth);
    // Real documents' branches overlap, and the API is the judge of that.
    if (node.oneOf && !node.anyOf) {
      node.anyOf = node.oneOf;
      delete node.oneOf;
    }
    if (node.pattern !== undefined && !isPattern(node.pattern)) delete node.pattern;
    // Many documents give a long id no format.
    if (typesOf(node).includes('integer') && node.format === undefined) node[BIGINT] = true;
    if (node.format === 'binary') {
      delete node.format;
      node.contentEncoding = 'base64';
    }
    if (typesOf(node).includes('object') && !node.properties && !node.allOf && !node.anyOf)
      node.additionalProperties ??= true;
    if (source.nullable !== true) return node;
    if (!node.type) return node.$ref || node.allOf || node.anyOf ? { anyOf: [node, { type: 'null' }] } : node;
    if (node.anyOf || node.allOf) return { anyOf: [node, { type: 'null' }] };
    return {
      ...node,
      type: [...typesOf(node), 'null'],
      ...(node.enum && { enum: [...new Set([...node.enum, null])] }),
    };
  }

  #define(ref: string, depth: number): string {
    let name = this.#names.get(ref);
    if (name === undefined) {
      name = `${ref.slice(ref.lastIndexOf('/') + 1).replace(/\W/g, '_')}_${this.#names.size + 1}`;
      this.#names.set(ref, name);
      this.#definitions[name] = this.convert(follow({ $ref: ref }, this.document), depth + 1);
    }
    return `#/$defs/${name}`;
  }
}

/** A pattern in another dialect is left to the API. */
function isPattern(pattern: unknown): boolean {
  try {
    return Boolean(new RegExp(String(pattern), 'u'));
  } catch {
    return false;
  }
}
