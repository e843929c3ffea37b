import type { OutputUnit, Schema, SchemaDraft, Validator } from '@cfworker/json-schema';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, type Eventually } from '../protocol/eventually.js';
import { isObject } from '../protocol/json.js';
import { eachNode, type JsonSchema, resolveRef, typesOf } from './json-schema.js';

const DIALECTS: Record<string, SchemaDraft> = {
  'json-schema.org/draft/2020-12/schema': '2020-12',
  'json-schema.org/draft/2019-09/schema': '2019-09',
  'json-schema.org/draft-07/schema': '7',
  'json-schema.org/draft-04/schema': '4',
};

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** The validator for a hand-written JSON Schema. It throws if the schema could not be used. */
export function plainValidator(json: JsonSchema): (value: unknown) => Eventually<StandardSchemaV1.Result<unknown>> {
  const dialect = json.$schema ? DIALECTS[String(json.$schema).replace(/^https?:\/\/|#$/g, '')] : '2020-12';
  if (!dialect) throw new Error(`The dialect ${json.$schema} is not supported. Use JSON Schema 2020-12.`);
  const ids = new Set<unknown>();
  eachNode(json, ({ $id }) => {
    if ($id !== undefined && ids.has($id)) throw new Error(`The $id ${$id} is used twice.`);
    ids.add($id);
  });
  eachNode(json, (node, path) => {
    const fault = findFault(node, json, ids);
    if (fault) throw new Error(`At #/${path.join('/')}: ${fault}`);
  });
  let validator: Validator | undefined;
  // Loaded on first use: it is a quarter of all the code that a server would otherwise start with.
  const load = async (): Promise<Validator> => {
    const library = await import('@cfworker/json-schema');
    // It writes into the schema that it is given.
    validator ??= new library.Validator(structuredClone(json) as Schema, dialect, false);
    return validator;
  };
  return (value) =>
    andThen(validator ?? load(), (loaded) => {
      const { valid, errors } = loaded.validate(value);
      return valid ? { value } : { issues: errors.filter(isCause).map((error) => toIssue(error, value)) };
    });
}

function findFault(node: JsonSchema, root: JsonSchema, ids: Set<unknown>): string | undefined {
  const { type, required, properties, $ref, pattern } = node;
  if (type !== undefined && !(Array.isArray(typesOf(node)) && typesOf(node).every((one) => TYPES.includes(one)))) {
    return `"type" is ${JSON.stringify(type)}, and must be one of ${TYPES.join(', ')}.`;
  }
  if (required !== undefined && !Array.isArray(required)) return '"required" must be an array of field names.';
  const stray = Object.entries(properties ?? {}).find(([, field]) => !isObject(field) && typeof field !== 'boolean');
  if (stray) return `the field "${stray[0]}" must be a schema, such as { type: 'string' }.`;
  if ($ref !== undefined && resolveRef($ref, root) === undefined && !ids.has($ref.split('#')[0])) {
    return `the reference ${$ref} points at nothing inside the schema. References are never fetched.`;
  }
  for (const source of [pattern ?? '', ...Object.keys(node.patternProperties ?? {})]) new RegExp(String(source), 'u');
  return undefined;
}

/** The library also reports each parent of a faulty value, which says nothing new. */
const PARENTS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'if', 'false']);

function isCause({ keyword }: OutputUnit, _: number, all: OutputUnit[]): boolean {
  return !PARENTS.has(keyword) || all.every((other) => PARENTS.has(other.keyword));
}

function toIssue({ keyword, instanceLocation, error }: OutputUnit, value: unknown): StandardSchemaV1.Issue {
  const path: (string | number)[] = [];
  let part = value;
  for (const step of instanceLocation.split('/').slice(1)) {
    const key = decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(part) ? Number(key) : key);
    part = (part as Record<string, unknown> | undefined)?.[key];
  }
  const missing = keyword === 'required' ? /"(.*)"/s.exec(error)?.[1] : undefined;
  return { message: error, path: missing === undefined ? path : [...path, missing] };
}
