import type { StandardSchemaV1 } from '@standard-schema/spec';
import { messageOf } from '../protocol/errors.js';
import { andThen, type Eventually, isLater } from '../protocol/eventually.js';
import { isObject, toJson } from '../protocol/json.js';
import { cleanTest } from './clean.js';
import { describesObject, flattenRoot, hostSafe } from './host-safe.js';
import { describeIssues } from './issues.js';
import type { JsonSchema } from './json-schema.js';
import { Locator } from './locate.js';
import { plainValidator } from './plain.js';
import { prune } from './prune.js';
import { repair } from './repair.js';
import { convertStandard, dropsExtraKeys, OUR_VENDOR } from './vendors.js';

/** A Standard Schema that can give its JSON Schema (zod 4, ArkType), or a plain JSON Schema. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** The value that a schema gives after validation. */
export type Parsed<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : Record<string, unknown>;

/** The value that a schema takes. */
export type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : unknown;

/** A valid value, or the faults in an invalid one: as the validator gave them, and as lines for a reader. */
export type Checked =
  | { readonly value: unknown; readonly issues?: undefined }
  | { readonly issues: readonly StandardSchemaV1.Issue[]; readonly lines: string[] };

type Validation = StandardSchemaV1.Result<unknown>;

function isStandard(schema: unknown): schema is StandardSchemaV1 {
  return (isObject(schema) || typeof schema === 'function') && '~standard' in schema;
}

/** Any schema, converted once: what hosts are shown, and how values are checked. */
export class CompiledSchema {
  /** The JSON Schema to list. */
  readonly json: JsonSchema;
  readonly isObject: boolean;
  readonly #locator: Locator;
  readonly #validate: (value: unknown) => Eventually<Validation>;

  /** `where` starts the message of the error that an unusable schema throws. */
  constructor(
    schema: Schema,
    readonly side: 'input' | 'output',
    where: string,
  ) {
    try {
      const standard = isStandard(schema);
      const source = standard ? convertStandard(schema, side) : copyPlain(schema);
      const validate = standard ? schema['~standard'].validate : plainValidator(source);
      const locator = new Locator(source);
      this.#locator = locator;
      const pruned = (value: unknown): Eventually<Validation> => validate(prune(value, locator, side));
      if (standard && schema['~standard'].vendor !== OUR_VENDOR)
        this.#validate = dropsExtraKeys(schema) ? validate : pruned;
      else {
        const isClean = cleanTest(source);
        this.#validate = (given) => {
          const value = side === 'output' ? toJson(given, 'result') : given;
          return isClean(value) ? { value } : pruned(value);
        };
      }
      const listed = standard ? hostSafe(source) : source;
      this.isObject = describesObject(listed);
      const flat = standard && this.isObject && side === 'input' ? flattenRoot(listed) : listed;
      this.json = this.isObject ? { ...flat, type: 'object' } : flat;
      if (standard && this.isObject) this.json.properties ??= {};
    } catch (error) {
      throw new TypeError(`${where} cannot be used. ${messageOf(error)}`);
    }
  }

  /** Validates a value. An input that fails is repaired and tried once more, so valid input pays nothing. */
  check(value: unknown): Eventually<Checked> {
    const first = this.#validate(value);
    if (isLater(first)) return andThen(first, (settled) => this.#afterFirst(settled, value));
    return this.#afterFirst(first, value);
  }

  #afterFirst(first: Validation, value: unknown): Eventually<Checked> {
    if (!first.issues) return first;
    const mended = this.side === 'input' ? repair(value, this.#locator) : value;
    return andThen(mended === value ? first : this.#validate(mended), (last) => {
      if (!last.issues) return last;
      // A faulty output is the server's own data, which the caller was not meant to see.
      return { issues: last.issues, lines: describeIssues(last.issues, mended, this.#locator, this.side === 'input') };
    });
  }
}

function copyPlain(schema: unknown): JsonSchema {
  if (!isObject(schema)) throw new Error('Pass a schema such as z.object({ … }), or a JSON Schema object.');
  if (Object.values(schema).some(isStandard)) throw new Error('Wrap its fields in an object schema: z.object({ … }).');
  return JSON.parse(JSON.stringify(schema));
}

/** Compiles a schema for arguments, which MCP always sends as an object. */
export function compileArguments(schema: Schema, where: string): CompiledSchema {
  const empty = isObject(schema) && !isStandard(schema) && Object.keys(schema).length === 0;
  const compiled = new CompiledSchema(empty ? { type: 'object' } : schema, 'input', where);
  if (compiled.isObject) return compiled;
  throw new TypeError(
    `${where} must describe an object, such as z.object({ value: … }) or { type: 'object', properties }.`,
  );
}
