import type { StandardSchemaV1 } from '@standard-schema/spec';
import { messageOf } from '../base/errors.js';
import { andThen, type Eventually, isLater } from '../base/eventually.js';
import { isObject } from '../base/json.js';
import type { Withhold } from '../protocol/sendable.js';
import { isOutdated, normalize } from './dialects.js';
import { describesObject, flattenRoot, hostSafe } from './host-safe.js';
import { describeIssues, type Issue } from './issues.js';
import { FORGIVING, type JsonSchema, type Side, someNode } from './json-schema.js';
import { type Judge, plainJudge, standardJudge, type Verdict, zodJudge } from './judges.js';
import { unknownKeys } from './keys.js';
import { Locator } from './locate.js';
import { portable } from './portable.js';
import { repair, repairArguments } from './repair.js';
import { convertStandard, OUR_VENDOR } from './vendors.js';

/** A Standard Schema that can give its JSON Schema (zod 4, ArkType), or a plain JSON Schema. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** The value that a schema gives after validation. */
export type Parsed<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : Record<string, unknown>;

/** The value that a schema takes. */
export type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : unknown;

/** A valid value. Or an invalid one as far as it was repaired, with its faults, and those as lines for a reader. */
export type Checked =
  | { readonly value: unknown; readonly issues?: undefined }
  | { readonly repaired: unknown; readonly issues: readonly Issue[]; readonly lines: string[] };

interface Parts {
  readonly locator: Locator;
  readonly judge: Judge;
  readonly isForgiving: boolean;
}

function isStandard(schema: unknown): schema is StandardSchemaV1 {
  return (isObject(schema) || typeof schema === 'function') && '~standard' in schema;
}

/** Any schema, converted once: what hosts are shown, and how values are checked. */
export class CompiledSchema {
  /** The JSON Schema to list. */
  readonly json: JsonSchema;
  readonly isObject: boolean;
  /** Whether `check` takes only JSON, and not the dates and classes that a library's schema may. */
  readonly needsJson: boolean;
  readonly #source: JsonSchema;
  readonly #library: StandardSchemaV1 | undefined;
  /** Made on first use, since most of a server's tools are never called. */
  #made: Parts | undefined;

  /** `where` starts the message of the error that an unusable schema throws. */
  constructor(
    schema: Schema,
    readonly side: Side,
    where: string,
  ) {
    try {
      const standard = isStandard(schema);
      const source = standard ? convertStandard(schema, side) : copyPlain(schema);
      this.#source = standard ? source : normalize(source);
      this.#library = standard && schema['~standard'].vendor !== OUR_VENDOR ? schema : undefined;
      this.needsJson = !this.#library;
      const written = !standard && side === 'output' && isOutdated(source) ? this.#source : source;
      const listed = portable(standard ? hostSafe(source) : written, side, standard);
      this.isObject = describesObject(listed);
      const flat = standard && this.isObject && side === 'input' ? flattenRoot(listed) : listed;
      this.json = this.isObject ? { ...flat, type: 'object' } : flat;
      if (standard && this.isObject) this.json.properties ??= {};
    } catch (error) {
      throw new TypeError(`${where} cannot be used. ${messageOf(error)}`);
    }
  }

  /** Validates a value. An input that fails is repaired and tried once more, so valid input pays nothing. */
  check(given: unknown, withhold?: Withhold): Eventually<Checked> {
    const { judge, locator, isForgiving } = this.#parts;
    const value = isForgiving ? repair(given, locator) : given;
    const first = judge(value, withhold);
    if (isLater(first)) return andThen(first, (settled) => this.#afterFirst(settled, value));
    return this.#afterFirst(first, value);
  }

  get #parts(): Parts {
    if (this.#made) return this.#made;
    const [locator, library, side] = [new Locator(this.#source, this.side), this.#library, this.side];
    const judgeFor = library && '_zod' in library ? zodJudge : standardJudge;
    this.#made = {
      locator,
      judge: library ? judgeFor(library, locator, side) : plainJudge(locator, side),
      isForgiving: side === 'input' && someNode(this.#source, (node) => node[FORGIVING]),
    };
    return this.#made;
  }

  #afterFirst(first: Verdict, value: unknown): Eventually<Checked> {
    if (!first.issues) return first;
    const { locator, judge } = this.#parts;
    const isInput = this.side === 'input';
    const repaired = isInput ? repairArguments(value, locator) : value;
    return andThen(repaired === value ? first : judge(repaired), (last) => {
      if (!last.issues) return last;
      const issues = isInput ? withNearestKeys(last.issues, repaired, locator) : last.issues;
      // A faulty output is the server's own data, which the caller was not meant to see.
      return { repaired, issues, lines: describeIssues(issues, repaired, locator, isInput) };
    });
  }
}

/** Puts unknown keys first, as they often explain the rest, and in our words, which name the key that was meant. */
function withNearestKeys(issues: readonly Issue[], value: unknown, locator: Locator): readonly Issue[] {
  const unknown = unknownKeys(value, locator);
  return unknown.length > 0 ? [...unknown, ...issues.filter(({ isAboutKeys }) => !isAboutKeys)] : issues;
}

function copyPlain(schema: unknown): JsonSchema {
  if (!isObject(schema)) throw new Error('Pass a schema such as z.object({ … }), or a JSON Schema object.');
  if (Object.values(schema).some(isStandard)) throw new Error('Wrap its fields in an object schema: z.object({ … }).');
  return JSON.parse(JSON.stringify(schema));
}

let noArguments: CompiledSchema | undefined;

/** Compiles a schema for arguments, which MCP always sends as an object. Without one, none are taken. */
export function compileArguments(schema: Schema | undefined, where: string): CompiledSchema {
  if (schema === undefined) {
    noArguments ??= new CompiledSchema({ type: 'object', properties: {} }, 'input', where);
    return noArguments;
  }
  const empty = isObject(schema) && !isStandard(schema) && Object.keys(schema).length === 0;
  const compiled = new CompiledSchema(empty ? { type: 'object' } : schema, 'input', where);
  if (compiled.isObject) return compiled;
  throw new TypeError(
    `${where} must describe an object, such as z.object({ value: … }) or { type: 'object', properties }.`,
  );
}
