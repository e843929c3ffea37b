import { andThen, isLater } from '../../base/eventually.js';
import { MOST_ISSUES } from '../issues.js';
import { type Payload, running, type Zod } from './node.js';

/** The message of the issue that stands for what was passed over. */
export const PASSED_OVER = 'There are too many faults to go on.';

/**
 * Where a node stands. An `item` or a `key` is one of any number in its container. A `trial` may fail without its parent
 * failing, as the branch of a union may.
 */
export type Role = 'field' | 'item' | 'key' | 'trial';

/** An intersection takes back a record's complaints about the keys of its other side, so many are no fault yet. */
const KEY_FAULT = 0.001;

function faultsIn({ issues }: Payload, role: Role): number {
  if (issues.length === 0) return 0;
  return issues.reduce((sum, { code }) => sum + (role === 'key' || code === 'invalid_key' ? KEY_FAULT : 1), 0);
}

/** The faults on the way to the node that is running, and how many counted nodes are above it. */
let faults = 0;
let depth = 0;

/**
 * A node that is passed over once enough faults are known, because zod would keep one for every wrong item. What is
 * passed over never counts as valid: a field fails itself, and an item's container has failed by the item before.
 */
export function counted(node: Zod, role: Role): Zod {
  return running(node, (payload, context) => {
    // At depth 0 this is a new parse, or one that goes on after an await.
    const outer = depth === 0 ? 0 : faults;
    const before = role === 'trial' ? 0 : outer;
    if (before > MOST_ISSUES) return role === 'field' ? abort(payload) : payload;
    faults = before;
    depth++;
    try {
      const result = node._zod.run(payload, context);
      // While a refinement is awaited, the faults so far are on the payload.
      const total = before + faultsIn(isLater(result) ? payload : result, role);
      const isCut = faults > MOST_ISSUES || total > MOST_ISSUES;
      faults = isCut ? MOST_ISSUES + 1 : total;
      return isCut ? andThen(result, abort) : result;
    } finally {
      depth--;
      if (role === 'trial') faults = outer;
    }
  });
}

/** No refinement or transform runs after an issue like this, and no intersection takes it back. */
export function abort(payload: Payload): Payload {
  if (payload.issues.at(-1)?.message !== PASSED_OVER) payload.issues.push({ code: 'custom', message: PASSED_OVER });
  return payload;
}
