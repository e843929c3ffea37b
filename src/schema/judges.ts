import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, type Eventually } from '../base/eventually.js';
import { weigh } from '../base/json.js';
import type { Withhold } from '../protocol/sendable.js';
import { branchesTooMuch } from './branching.js';
import { type Issue, MOST_ISSUES } from './issues.js';
import { type Side, someNode } from './json-schema.js';
import { droppedParts, lostKeys, prune } from './keys.js';
import type { Locator } from './locate.js';
import { Validator } from './validator.js';
import { vendorOf } from './vendors.js';
import { ZodCopy } from './zod/copy.js';
import { readableIssues } from './zod/issues.js';
import type { Zod } from './zod/node.js';

export type Verdict = { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** Validates a value as it stands. An input with unknown keys fails, and an output loses them. */
export type Judge = (value: unknown, withhold?: Withhold) => Eventually<Verdict>;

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

export function zodJudge(schema: StandardSchemaV1, _: Locator, side: Side): Judge {
  const { def, constr } = (schema as unknown as Zod)._zod;
  const { root } = new ZodCopy(schema as unknown as Zod, side);
  // A schema of zod's own making, which turns a run into a verdict.
  const entry = new constr(def);
  let current: Withhold | undefined;
  entry._zod.run = (payload, context) => {
    if (current) context.withhold = current;
    return root._zod.run(payload, context);
  };
  const { validate } = (entry as unknown as StandardSchemaV1)['~standard'];
  const settle = (verdict: Verdict): Verdict =>
    verdict.issues ? { issues: readableIssues(verdict.issues as never) } : verdict;
  return (value, withhold) => {
    current = withhold;
    const verdict = validate(value);
    current = undefined;
    return andThen(verdict, settle);
  };
}

/** From about ten thousand values on, a library that keeps a fault for each could fill the heap. */
const HEAVY_BYTES = 200_000;

const TOO_DEEP = { issues: [{ message: 'This nests too deep to be checked. Send it in flatter parts.' }] };

/** For any other library. */
export function standardJudge(schema: StandardSchemaV1, locator: Locator, side: Side): Judge {
  const { validate } = schema['~standard'];
  const { dropsExtraKeys, triesEveryBranch, firstFault } = vendorOf(schema);
  if (side === 'output')
    return (given, withhold) => {
      const value = prune(given, locator, { withhold, keepsAll: dropsExtraKeys });
      return andThen(validate(value), (verdict) => {
        const issues = verdict.issues ?? droppedParts(value, locator, verdict.value);
        return issues.length > 0 ? { issues } : verdict;
      });
    };
  const issuesOf = validatorFor(locator, side);
  const faultOf = firstFault?.(schema);
  const mayBranch = triesEveryBranch && someNode(locator.root, ({ $ref }) => $ref);

  /** The library says whether a heavy value is valid, if it can do that briefly, and our validator says why not. */
  async function briefIssues(value: unknown): Promise<readonly Issue[] | undefined> {
    const fault = await faultOf?.(value);
    if (faultOf && !fault) return undefined;
    const issues = await issuesOf(value);
    return fault ? (issues ?? [fault]) : issues && issues.length > MOST_ISSUES ? issues : undefined;
  }

  return (value) => {
    if (mayBranch && branchesTooMuch(value, locator)) return TOO_DEEP;
    return andThen(weigh(value) > HEAVY_BYTES ? briefIssues(value) : undefined, (issues) =>
      issues ? { issues } : andThen(validate(value), (verdict) => withKnownKeys(value, verdict, locator)),
    );
  };
}

function withKnownKeys(given: unknown, verdict: Verdict, locator: Locator): Verdict {
  if (verdict.issues) return verdict;
  const issues = lostKeys(given, locator, verdict.value);
  return issues.length > 0 ? { issues } : verdict;
}

function validatorFor(locator: Locator, side: Side): (value: unknown) => Eventually<Issue[] | undefined> {
  const hasFormats = someNode(locator.root, ({ format }) => format);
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
