import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { andThen } from '../protocol/eventually.js';
import { toJson } from '../protocol/json.js';
import { DATE, type JsonSchema, mapChildren } from '../schema/json-schema.js';
import { Locator } from '../schema/locate.js';
import { plainValidator } from '../schema/plain.js';
import { repair } from '../schema/repair.js';
import { OUR_VENDOR } from '../schema/vendors.js';

/** What `repair` turns into a `Date`. The format alone also lets through a time with no offset. */
const WITH_OFFSET = '^\\d{4}-\\d\\d-\\d\\d[Tt ]\\d\\d:\\d\\d:[0-5]\\d(\\.\\d+)?([Zz]|[+-]\\d\\d:\\d\\d)$';

/**
 * A JSON Schema that we made. Unlike a hand-written one it is listed in the form that hosts take, its validator
 * is made on first use, and with `revives` its dates reach the handler as dates.
 */
export function generated(json: JsonSchema, revives = false): StandardSchemaV1 & StandardJSONSchemaV1 {
  let hasDates = false;
  const strict = (node: JsonSchema): JsonSchema => {
    if (!node[DATE]) return mapChildren(node, strict);
    hasDates = true;
    return { ...node, pattern: WITH_OFFSET };
  };
  let check: ReturnType<typeof plainValidator> | undefined;
  return {
    '~standard': {
      version: 1,
      vendor: OUR_VENDOR,
      jsonSchema: { input: () => json, output: () => json },
      validate(value) {
        check ??= plainValidator(strict(json));
        return andThen(check(hasDates ? toJson(value, 'value') : value), (checked) =>
          checked.issues || !(revives && hasDates) ? checked : { value: repair(checked.value, new Locator(json)) },
        ) as StandardSchemaV1.Result<unknown> | Promise<StandardSchemaV1.Result<unknown>>;
      },
    },
  };
}
