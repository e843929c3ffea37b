import { isObject, type JsonObject } from '../../base/json.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { follow } from './document.js';
import { SchemaConverter } from './schemas.js';

/** How a value is written, in OpenAPI's words. */
export interface Style {
  style?: string;
  explode?: boolean;
}

export interface Parameter extends Style {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema?: unknown;
  content?: Record<string, { schema?: unknown }>;
}

export interface Body {
  kind: keyof typeof BODY_TYPES;
  type: string;
  required: boolean;
  /** The one field of the input that holds it, or else the fields that make it up. */
  fields: string | string[];
  /** The fields that hold a file, in base64. */
  files: string[];
  encoding: Record<string, Style>;
}

/** An operation as a tool: its input, and where each field of that goes. */
export interface Operation {
  method: string;
  path: string;
  input: JsonSchema;
  parameters: (Parameter & { field: string })[];
  body: Body | undefined;
}

/** In the order that they are preferred. */
const BODY_TYPES = {
  json: /^application\/(?:.+\+)?json\b|^\*\/\*/i,
  form: /^application\/x-www-form-urlencoded\b/i,
  multipart: /^multipart\/form-data\b/i,
  text: /^text\/|[/+](?:xml|yaml)\b/i,
  bytes: /^(?!multipart\/)/i,
};

/** The headers that no argument may set: they carry credentials, or steer the request. */
const RESERVED =
  /^(?:accept|authorization|connection|content-(?:type|length)|cookie|expect|forwarded|host|proxy-.*|te|transfer-encoding|upgrade|x-(?:forwarded|original|rewrite)-.*|x-(?:http-)?method(?:-override)?)$/i;

/** What models' APIs take as the name of a field. */
const FIELD = /^[\w.-]{1,64}$/;

/** Throws an error whose message says why the operation cannot be a tool. */
export function describeOperation(
  document: JsonObject,
  method: string,
  path: string,
  item: JsonObject,
  fixedHeaders: string[],
): Operation {
  const operation = item[method] as JsonObject;
  const converter = new SchemaConverter(document);
  const properties = new Map<string, JsonSchema>();
  const required: string[] = [];
  const addField = (wanted: string, place: string, schema: JsonSchema, needed: unknown): string => {
    let field =
      wanted
        .replace(/[^\w.-]+/g, '_')
        .replace(/^_|_$/g, '')
        .slice(0, 50) || place;
    while (properties.has(field)) field += `_${place}`;
    properties.set(field, schema);
    if (needed) required.push(field);
    return field;
  };

  const declared = new Map<string, Parameter>();
  for (const [, name = ''] of path.matchAll(/\{([^}]+)\}/g))
    declared.set(`path ${name}`, { name, in: 'path', schema: { type: 'string' } });
  for (const given of [item.parameters ?? [], operation.parameters ?? []].flat()) {
    const parameter = follow(given as Parameter, document);
    declared.set(`${parameter.in} ${parameter.name}`, { ...parameter, name: String(parameter.name) });
  }
  const parameters = [...declared.values()].flatMap((parameter) => {
    const { name, in: place, description, content } = parameter;
    if (place === 'header' && (RESERVED.test(name) || fixedHeaders.includes(name.toLowerCase()))) return [];
    if (!['path', 'query', 'header'].includes(place)) {
      if (parameter.required && !(place === 'cookie' && fixedHeaders.includes('cookie')))
        throw new Error(`it needs the ${place} parameter "${name}"`);
      return [];
    }
    const schema = converter.convert(parameter.schema ?? Object.values(content ?? {})[0]?.schema);
    return {
      ...parameter,
      field: addField(
        name,
        place,
        { ...schema, ...(description && { description }) },
        place === 'path' || parameter.required,
      ),
    };
  });

  let body: Body | undefined;
  const given = follow(operation.requestBody as JsonObject | undefined, document);
  const types = Object.keys(given?.content ?? {});
  if (given && types.length > 0) {
    const [kind, type] =
      Object.entries(BODY_TYPES).flatMap(([one, pattern]) =>
        types.filter((its) => pattern.test(its)).map((its) => [one, its]),
      )[0] ?? [];
    if (kind === undefined || type === undefined) throw new Error(`its body is ${types.join(' or ')}`);
    if (method === 'get' || method === 'head') throw new Error(`a ${method.toUpperCase()} cannot be sent with a body`);
    const { schema: source, encoding = {} } = ((given.content as JsonObject)[type] ?? {}) as {
      schema?: unknown;
      encoding?: Body['encoding'];
    };
    const plain = { text: { type: 'string' }, bytes: { type: 'string', contentEncoding: 'base64' } }[kind];
    const resolved = follow(source, document);
    const schema: JsonSchema =
      plain ?? converter.convert(isObject(resolved) ? { ...resolved, nullable: false } : resolved);
    const fields = Object.entries(schema.properties ?? {}) as [string, JsonSchema][];
    const spreads =
      fields.length > 0 &&
      !(schema.additionalProperties || schema.anyOf || schema.allOf || schema.patternProperties) &&
      (given.required || !schema.required?.length) &&
      (schema.required ?? []).every((name) => fields.some(([one]) => one === name)) &&
      fields.every(([name]) => FIELD.test(name) && !properties.has(name));
    if (spreads) {
      for (const [name, field] of fields) properties.set(name, field);
      required.push(...(schema.required ?? []));
    }
    const isFile = (field: unknown): boolean => {
      const its = follow(field as JsonSchema | undefined, document);
      return (
        its?.format === 'binary' ||
        its?.contentMediaType !== undefined ||
        (its?.items !== undefined && isFile(its.items))
      );
    };
    body = {
      kind: kind as Body['kind'],
      type: type.includes('*') ? (kind === 'json' ? 'application/json' : 'application/octet-stream') : type,
      required: Boolean(given.required),
      fields: spreads
        ? fields.map(([name]) => name)
        : addField('body', 'body', { description: given.description as string, ...schema }, given.required),
      files:
        kind === 'multipart'
          ? Object.entries((resolved as JsonSchema | undefined)?.properties ?? {}).flatMap(([name, field]) =>
              isFile(field) ? name : [],
            )
          : [],
      encoding,
    };
  }
  const input = converter.finish({
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  });
  return { method: method.toUpperCase(), path, input, parameters, body };
}
