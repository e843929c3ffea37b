import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from '../schema/json-schema.js';
import { OUR_VENDOR } from '../schema/vendors.js';

/** A JSON Schema that we made. Unlike a hand-written one it is listed in the form that hosts take. */
export function generated(json: JsonSchema): StandardSchemaV1 {
  const standard: StandardJSONSchemaV1.Props = {
    version: 1,
    vendor: OUR_VENDOR,
    jsonSchema: { input: () => json, output: () => json },
  };
  // It needs no `validate`: our own vendor's schemas are checked as plain ones.
  return { '~standard': standard } as unknown as StandardSchemaV1;
}
