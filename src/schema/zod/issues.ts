import type { Issue } from '../issues.js';
import { PASSED_OVER } from './counting.js';

interface ZodIssue extends Issue {
  readonly code?: string;
  readonly path?: readonly PropertyKey[];
  readonly keys?: readonly string[];
  /** Of a union that no branch fits: each branch's issues. */
  readonly errors?: readonly (readonly ZodIssue[])[];
}

/** zod's issues as a reader needs them. For a union it says only "Invalid input", so the nearest branch speaks. */
export function readableIssues(issues: readonly ZodIssue[], outer: readonly PropertyKey[] = []): Issue[] {
  return issues.flatMap((issue) => {
    if (issue.message === PASSED_OVER && issues.length > 1) return [];
    const path = [...outer, ...(issue.path ?? [])];
    const [nearest] = (issue.errors ?? []).filter(isOfItsType).sort((a, b) => distance(a) - distance(b));
    if (nearest && issue.message === 'Invalid input') return readableIssues(nearest, path);
    return { message: issue.message, path, ...(issue.code === 'unrecognized_keys' && { isAboutKeys: true }) };
  });
}

const isOfItsType = (issues: readonly ZodIssue[]): boolean =>
  !issues.some(({ code, path }) => !path?.length && (code === 'invalid_type' || code === 'invalid_value'));

/** A key that a branch lacks, or a fixed value that differs, says more than any other fault that it is the wrong one. */
function distance(issues: readonly ZodIssue[]): number {
  const weightOf = ({ code, path = [], keys }: ZodIssue): number =>
    keys && path.length === 0 ? 4 * Math.max(1, keys.length) : code === 'invalid_value' && path.length === 1 ? 3 : 1;
  return issues.reduce((sum, issue) => sum + weightOf(issue), 0);
}
