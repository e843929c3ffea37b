import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, type Eventually } from '../base/eventually.js';
import type { Issue } from './issues.js';
import { BIGINT, DATE, eachNode, FORGIVING, type JsonSchema, type Side } from './json-schema.js';

/** Marks a node that JSON cannot express, with the kind of value. Finding it later gives the field's name. */
const UNUSABLE = 'x-tsugite-unusable';

const TARGET = 'draft-2020-12';

/** Marks a Standard Schema that only wraps a JSON Schema which a source made. */
export const OUR_VENDOR = 'tsugite';

export const DATE_NODE = { type: 'string', format: 'date-time', [DATE]: true };

/** As a string, because a JSON number loses digits on its way. */
const BIGINT_NODE = { type: 'string', pattern: '^-?\\d+$', [BIGINT]: true };

const ZOD_UNUSABLE = new Set(['symbol', 'map', 'set', 'function', 'custom', 'nan', 'undefined', 'void']);

interface Vendor {
  /** Whether its validator drops the keys that an object does not name. */
  readonly dropsExtraKeys?: boolean;
  /** Whether it goes through every branch of a union to the end. */
  readonly triesEveryBranch?: boolean;
  /** Gives a check that stops at the first fault. */
  firstFault?(schema: StandardSchemaV1): (value: unknown) => Eventually<Issue | undefined>;
  /** What to do about a schema that has no JSON Schema. */
  readonly wrapper?: string;
  readonly libraryOptions?: Record<string, unknown>;
}

interface ZodVisit {
  zodSchema: { _zod: { def: { type: string; values?: unknown[] } } };
  jsonSchema: JsonSchema;
}

interface Valibot {
  readonly type: string;
  '~run'(dataset: { value: unknown }, config: { abortEarly: true }): Eventually<{ issues?: Issue[] }>;
}

interface ValibotVisit {
  valibotSchema: Valibot;
  jsonSchema: JsonSchema;
  errors?: string[];
}

const VALIBOT_NODES: Record<string, JsonSchema> = { date: DATE_NODE, bigint: BIGINT_NODE };

const VENDORS: Record<string, Vendor> = {
  zod: {
    dropsExtraKeys: true,
    wrapper: "Import z from 'zod' 4.2 or later, or wrap a zod/mini schema in z.toJSONSchema(schema).",
    libraryOptions: {
      unrepresentable: 'any',
      override({ zodSchema, jsonSchema }: ZodVisit): void {
        const { type, values } = zodSchema._zod.def;
        if (type === 'date') Object.assign(jsonSchema, DATE_NODE);
        else if (type === 'bigint') Object.assign(jsonSchema, BIGINT_NODE);
        else if (type === 'literal' && values?.every((value) => typeof value === 'bigint')) {
          delete jsonSchema.const;
          Object.assign(jsonSchema, BIGINT_NODE, { enum: values.map(String) });
        } else if (type === 'catch') jsonSchema[FORGIVING] = true;
        else if (ZOD_UNUSABLE.has(type) && !jsonSchema.type) jsonSchema[UNUSABLE] = type;
      },
    },
  },
  valibot: {
    dropsExtraKeys: true,
    triesEveryBranch: true,
    firstFault(schema) {
      // The wrapper hides the schema itself, which is the last that a conversion reaches.
      let root: Valibot;
      const overrideSchema = ({ valibotSchema }: ValibotVisit): void => {
        root = valibotSchema;
      };
      const { jsonSchema } = (schema as unknown as StandardJSONSchemaV1)['~standard'];
      jsonSchema.input({ target: TARGET, libraryOptions: { errorMode: 'ignore', overrideSchema } });
      return (value) => andThen(root['~run']({ value }, { abortEarly: true }), ({ issues }) => issues?.[0]);
    },
    wrapper: "Wrap it in toStandardJsonSchema(schema), from '@valibot/to-json-schema'.",
    libraryOptions: {
      overrideSchema({ valibotSchema, jsonSchema, errors }: ValibotVisit): JsonSchema {
        const { type } = valibotSchema;
        const node = VALIBOT_NODES[type] ?? (errors?.length ? { [UNUSABLE]: type } : jsonSchema);
        return {
          ...node,
          ...(type === 'loose_object' && { additionalProperties: true }),
          ...('fallback' in valibotSchema && { [FORGIVING]: true }),
        };
      },
      // A check that JSON Schema cannot state is still enforced by the validator.
      overrideAction: ({ jsonSchema }: { jsonSchema: JsonSchema }) => jsonSchema,
    },
  },
  arktype: {
    firstFault: (schema) => (value) =>
      (schema as unknown as { allows(value: unknown): boolean }).allows(value)
        ? undefined
        : { message: 'An item fails a check of the schema. Send fewer at a time to learn which.' },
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

export function vendorOf(schema: StandardSchemaV1): Vendor {
  return VENDORS[schema['~standard'].vendor] ?? {};
}

/** Has a Standard Schema's own library write its JSON Schema. A part of one may lie behind a transform, and take anything. */
export function convertStandard(schema: StandardSchemaV1, side: Side, isPart = false): JsonSchema {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  const { wrapper = 'Pass a plain JSON Schema instead.', libraryOptions } = vendorOf(schema);
  if (!jsonSchema) throw new Error(`This ${vendor} schema cannot give its JSON Schema. ${wrapper}`);
  const json: JsonSchema = jsonSchema[side]({ target: TARGET, libraryOptions });
  if (isPart) return json;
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
