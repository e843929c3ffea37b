import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, type Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { lostKeys } from '../keys.js';
import { Locator } from '../locate.js';
import { convertStandard } from '../vendors.js';
import { abort } from './counting.js';
import { type Payload, running, takesApart, type Zod } from './node.js';

/**
 * zod goes on after an unknown key. A union would then give that branch's complaint, and not that of the branch which
 * has the key. A pipe would run its transform, and can lose the complaint.
 */
export function stoppingAtUnknownKeys(node: Zod): Zod {
  const settle = (result: Payload): Payload =>
    result.issues.some(({ code }) => code === 'unrecognized_keys') ? abort(result) : result;
  return running(node, (payload, context) => andThen(node._zod.run(payload, context), settle));
}

/** For a node that cannot be made strict: compares the keys that it is given with its JSON Schema. */
export function checkingKeys(copy: Zod, original: Zod): Zod {
  let locator: Locator | undefined;
  return running(copy, (payload, context) => {
    const { value } = payload;
    if (typeof value !== 'object' || value === null) return copy._zod.run(payload, context);
    return andThen(copy._zod.run(payload, context), (result) => {
      locator ??= new Locator(convertStandard(original as unknown as StandardSchemaV1, 'input', true));
      if (result.issues.length === 0)
        for (const { message, path } of lostKeys(value, locator, result.value))
          result.issues.push({ code: 'unrecognized_keys', keys: [], message, path });
      return result;
    });
  });
}

/** How many of a value's keys, at any depth, are in what was made of it. */
function keptOf(given: unknown, made: unknown): number {
  if (typeof given !== 'object' || given === null || typeof made !== 'object' || made === null) return 0;
  return Object.entries(made).reduce(
    (sum, [key, part]) => (key in given ? sum + 1 + keptOf((given as JsonObject)[key], part) : sum),
    0,
  );
}

/** A branch of an output's union. zod takes the first that fits, and would drop the keys that only a later one has. */
export function keepingMost(branch: Zod, later: readonly Zod[]): Zod {
  let rivals: Zod[] | undefined;
  return running(branch, (payload, context) => {
    const { value } = payload;
    const first = branch._zod.run(payload, context);
    if (typeof value !== 'object' || value === null) return first;
    rivals ??= takesApart(branch) ? later.filter(takesApart) : [];
    const challenge = (best: Payload, rival: Zod): Eventually<Payload> =>
      best.issues.length > 0
        ? best
        : andThen(rival._zod.run({ value, issues: [] }, context), (other) =>
            other.issues.length === 0 && keptOf(value, other.value) > keptOf(value, best.value) ? other : best,
          );
    return rivals.reduce((best, rival) => andThen(best, (settled) => challenge(settled, rival)), first);
  });
}
