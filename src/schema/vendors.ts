import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { BIGINT, DATE, eachNode, type JsonSchema } from './json-schema.js';

/** Marks a node that JSON cannot express, with the kind of value. Finding it later gives the field's name. */
const UNUSABLE = 'x-tsugite-unusable';

/** Marks a Standard Schema that only wraps a JSON Schema which a source made. */
export const OUR_VENDOR = 'tsugite';

export const DATE_NODE = { type: 'string', format: 'date-time', [DATE]: true };

/** As a string, because a JSON number loses digits on its way. */
const BIGINT_NODE = { type: 'string', pattern: '^-?\\d+$', [BIGINT]: true };

const ZOD_UNUSABLE = new Set(['symbol', 'map', 'set', 'function', 'custom', 'nan', 'undefined', 'void']);

interface Vendor {
  /** Whether its validator drops the keys that an object does not name. */
  readonly dropsExtraKeys?: boolean;
  /** What to do about a schema that has no JSON Schema. */
  readonly wrapper?: string;
  readonly libraryOptions?: Record<string, unknown>;
}

interface ZodVisit {
  zodSchema: { _zod: { def: { type: string } } };
  jsonSchema: JsonSchema;
}

const VENDORS: Record<string, Vendor> = {
  zod: {
    dropsExtraKeys: true,
    wrapper: "Import z from 'zod' 4.2 or later, or wrap a zod/mini schema in z.toJSONSchema(schema).",
    libraryOptions: {
      unrepresentable: 'any',
      override({ zodSchema, jsonSchema }: ZodVisit): void {
        const { type } = zodSchema._zod.def;
        if (type === 'date') Object.assign(jsonSchema, DATE_NODE);
        else if (type === 'bigint') Object.assign(jsonSchema, BIGINT_NODE);
        else if (ZOD_UNUSABLE.has(type) && !jsonSchema.type) jsonSchema[UNUSABLE] = type;
      },
    },
  },
  valibot: {
    dropsExtraKeys: true,
    wrapper: "Wrap it in toStandardJsonSchema(schema), from '@valibot/to-json-schema'.",
    libraryOptions: {
      overrideSchema({ valibotSchema: { type }, errors }: { valibotSchema: { type: string }; errors?: string[] }) {
        if (type === 'date') return { ...DATE_NODE };
        if (type === 'bigint') return { ...BIGINT_NODE };
        return errors?.length ? { [UNUSABLE]: type } : undefined;
      },
      // A check that JSON Schema cannot state is still enforced by the validator.
      overrideAction: ({ jsonSchema }: { jsonSchema: JsonSchema }) => jsonSchema,
    },
  },
  arktype: {
    libraryOptions: {
      fallback: {
        date: ({ base }: { base: JsonSchema }) => ({ ...base, ...DATE_NODE }),
        predicate: ({ base }: { base: JsonSchema }) => base,
        default: ({ code, domain }: { code: string; domain?: string }) =>
          domain === 'bigint' ? { ...BIGINT_NODE } : { [UNUSABLE]: domain ?? code },
      },
    },
  },
};

export function dropsExtraKeys(schema: StandardSchemaV1): boolean {
  return VENDORS[schema['~standard'].vendor]?.dropsExtraKeys ?? false;
}

/** Has a Standard Schema's own library write its JSON Schema. */
export function convertStandard(schema: StandardSchemaV1, side: 'input' | 'output'): JsonSchema {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  const { wrapper = 'Pass a plain JSON Schema instead.', libraryOptions } = VENDORS[vendor] ?? {};
  if (!jsonSchema) throw new Error(`This ${vendor} schema cannot give its JSON Schema. ${wrapper}`);
  const json: JsonSchema = jsonSchema[side]({ target: 'draft-2020-12', libraryOptions });
  eachNode(json, (node, path) => {
    if (!node[UNUSABLE]) return;
    const field = path.filter((_, at) => path[at - 1] === 'properties').join('.');
    throw new Error(
      `${field ? `The field "${field}"` : 'It'} has a type (${node[UNUSABLE]}) that JSON cannot carry. ` +
        'Use a string, number, bigint, boolean, date, array or object.',
    );
  });
  return json;
}
