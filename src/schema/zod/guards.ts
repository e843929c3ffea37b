import { andThen } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { isExact } from '../../base/numbers.js';
import { asData, isError } from '../../protocol/sendable.js';
import type { Side } from '../json-schema.js';
import { type Payload, running, type Zod } from './node.js';

/** What zod takes for `z.never()`, as the other keys of an object. */
export const NO_OTHER_KEYS = { _zod: { def: { type: 'never' } } };

/** Adds to a node what keeps it from losing anything. */
export function guard(node: Zod, side: Side): Zod {
  const { type, coerce, catchall, keyType, discriminator } = node._zod.def;
  const isOpen = type === 'record' || (catchall !== undefined && catchall !== NO_OTHER_KEYS);
  if (type === 'union' && !discriminator) return remembering(node);
  if (side === 'output' && type === 'object') return readingData(node, isOpen);
  if (coerce) return refusing(node, side === 'input' ? (value) => miscoercion(value, type) : roundedBy(type));
  if (side === 'output' || !isOpen) return node;
  const key = (keyType as Zod | undefined)?._zod.def;
  const mayRename = key?.type === 'pipe' || key?.checks !== undefined;
  return refusing(mayRename ? keepingKeysApart(node) : node, (value) => lostKey(value, keyType as Zod | undefined));
}

function refusing(node: Zod, faultOf: (value: unknown) => string | undefined): Zod {
  return running(node, (payload, context) => {
    const message = faultOf(payload.value);
    if (message === undefined) return node._zod.run(payload, context);
    payload.issues.push({ code: 'custom', message, input: payload.value });
    return payload;
  });
}

const roundedBy =
  (type: string) =>
  (value: unknown): string | undefined =>
    type === 'number' && typeof value === 'string' && !Number.isNaN(Number(value)) && !isExact(value.trim())
      ? 'Too many digits.'
      : undefined;

/** Coercion makes 0 of `null` and true of "false". Refused here, such a value is repaired as for any other field. */
function miscoercion(value: unknown, type: string): string | undefined {
  const isMisread = typeof value === 'string' && (type === 'boolean' || (type !== 'string' && !value.trim()));
  return value == null || isMisread ? `Invalid input: expected ${type}` : roundedBy(type)(value);
}

function lostKey(value: unknown, keyType: Zod | undefined): string | undefined {
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, '__proto__')) return 'A key cannot be named __proto__.';
  if (keyType?._zod.def.type !== 'number') return undefined;
  const changed = Object.keys(value).find((key) => !Number.isNaN(Number(key)) && String(Number(key)) !== key);
  return changed && `The key "${changed}" would become ${Number(changed)}.`;
}

/** For a record whose keys are changed, as to lower case. */
function keepingKeysApart(node: Zod): Zod {
  return running(node, (payload, context) => {
    const input = payload.value as object;
    return andThen(node._zod.run(payload, context), (result) => {
      if (result.issues.length === 0 && Object.keys(result.value as object).length < Object.keys(input).length)
        result.issues.push({ code: 'custom', message: 'Two of its keys would become the same one.', input });
      return result;
    });
  });
}

/** zod would read an error's text, which a remote caller may not see, and of other keys only an object's own. */
function readingData(node: Zod, isOpen: boolean): Zod {
  return running(node, (payload, context) => {
    const { value } = payload;
    if (isObject(value) && (isOpen || (context.withhold && isError(value))))
      payload.value = asData(value, context.withhold);
    return node._zod.run(payload, context);
  });
}

class Refused {
  constructor(readonly issues: Payload['issues']) {}
}

/** How many refusals keep their reasons, for the message. */
const MOST_REASONS = 1000;
const UNEXPLAINED = new Refused([{ code: 'invalid_union', errors: [] }]);

/** zod writes the path into each issue on the way up. */
const copyOf = (issues: Payload['issues']): Payload['issues'] =>
  issues.map((issue) => ({ ...issue, path: [...((issue.path as unknown[] | undefined) ?? [])] }));

/**
 * A union that contains itself judges each object once. Older versions of zod judge it again for every branch above
 * it, and newer ones keep every branch's faults for it, unless the branch has a context of its own.
 */
function remembering(node: Zod): Zod {
  let verdicts: Map<object, unknown> | undefined;
  let reasons = 0;
  return running(node, (payload, context) => {
    const { value } = payload;
    if (typeof value !== 'object' || value === null || context.async) return node._zod.run(payload, context);
    if (!verdicts) {
      [verdicts, reasons] = [new Map(), 0];
      try {
        return node._zod.run(payload, context);
      } finally {
        verdicts = undefined;
      }
    }
    if (!verdicts.has(value)) {
      const result = node._zod.run(payload, { async: false, withhold: context.withhold }) as Payload;
      if (result.issues.length === 0) verdicts.set(value, result.value);
      else verdicts.set(value, reasons++ < MOST_REASONS ? new Refused(copyOf(result.issues)) : UNEXPLAINED);
      return result;
    }
    const verdict = verdicts.get(value);
    if (verdict instanceof Refused) payload.issues.push(...copyOf(verdict.issues));
    else payload.value = verdict;
    return payload;
  });
}
