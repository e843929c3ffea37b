import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, type Eventually } from '../protocol/eventually.js';
import { weigh } from '../protocol/json.js';
import { type Issue, MOST_ISSUES } from './issues.js';
import { eachNode, type Side } from './json-schema.js';
import { prune, unknownKeys } from './keys.js';
import type { Locator } from './locate.js';
import { Validator } from './validator.js';
import { dropsExtraKeys } from './vendors.js';
import { carefulZod } from './zod.js';

export type Verdict = { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** Validates a value as it stands. An input with unknown keys fails, and an output loses them. */
export type Judge = (value: unknown) => Eventually<Verdict>;

/** For a JSON Schema. An output must be JSON already. */
export function plainJudge(locator: Locator, side: Side): Judge {
  const issuesOf = validatorFor(locator, side);
  return (given) => {
    const value = side === 'output' ? prune(given, locator) : given;
    return andThen(issuesOf(value), (issues) => {
      if (issues) return { issues };
      return side === 'input' ? withKnownKeys(value, { value }, locator) : { value };
    });
  };
}

export function zodJudge(schema: StandardSchemaV1, locator: Locator, side: Side): Judge {
  let missesKeys = false;
  const { validate } = carefulZod(schema, side, () => {
    missesKeys = true;
  })['~standard'];
  return (value) => {
    const verdict = validate(value);
    return missesKeys ? andThen(verdict, (settled) => withKnownKeys(value, settled, locator)) : verdict;
  };
}

/** From about ten thousand values on, a library that keeps a fault for each could fill the heap. */
const HEAVY_BYTES = 200_000;

/** For any other library. */
export function standardJudge(schema: StandardSchemaV1, locator: Locator, side: Side): Judge {
  const { validate } = schema['~standard'];
  if (side === 'output') return dropsExtraKeys(schema) ? validate : (value) => validate(prune(value, locator));
  const issuesOf = validatorFor(locator, side);
  return (value) =>
    andThen(weigh(value) > HEAVY_BYTES ? issuesOf(value) : undefined, (issues) => {
      if (issues && issues.length > MOST_ISSUES) return { issues };
      return andThen(validate(value), (verdict) => withKnownKeys(value, verdict, locator));
    });
}

function withKnownKeys(given: unknown, verdict: Verdict, locator: Locator): Verdict {
  if (verdict.issues) return verdict;
  const issues = unknownKeys(given, locator, verdict.value === given ? undefined : verdict.value);
  return issues.length > 0 ? { issues } : verdict;
}

function validatorFor(locator: Locator, side: Side): (value: unknown) => Eventually<Issue[] | undefined> {
  let hasFormats = false;
  eachNode(locator.root, ({ format }) => {
    hasFormats ||= format !== undefined;
  });
  const dates = side === 'input';
  let validator = hasFormats ? undefined : new Validator(locator, { formats: {}, dates });
  // Loaded on first use: it is a quarter of all the code that a server would otherwise start with.
  const load = async (): Promise<Validator> => {
    const { format: formats } = await import('@cfworker/json-schema');
    validator ??= new Validator(locator, { formats, dates });
    return validator;
  };
  return (value) => (validator ? validator.issuesOf(value) : load().then((loaded) => loaded.issuesOf(value)));
}
