import type { JsonObject } from '../base/json.js';
import { toJson } from '../protocol/sendable.js';
import { normalize } from './dialects.js';
import { describeIssues } from './issues.js';
import type { JsonSchema } from './json-schema.js';
import { unknownKeys } from './keys.js';
import { Locator } from './locate.js';
import { repairArguments } from './repair.js';
import type { Checked } from './schema.js';

/**
 * The check for another server's tool. That server is the judge of values, but most would drop an unknown key without
 * a word, and some would convert a string after our guards have passed it. A schema that cannot be read checks nothing.
 */
export function foreignCheck(schema: JsonSchema): (args: JsonObject) => Checked {
  let locator: Locator | undefined;
  return (args) => {
    locator ??= new Locator(readable(schema));
    // A long integer goes on as the string that it came as.
    const value = toJson(repairArguments(args, locator), 'arguments');
    const issues = unknownKeys(value, locator);
    if (issues.length === 0) return { value };
    return { repaired: value, issues, lines: describeIssues(issues, value, locator, true) };
  };
}

function readable(schema: JsonSchema): JsonSchema {
  try {
    return normalize(schema);
  } catch {
    return {};
  }
}
