import type { Caller } from '../../auth/caller.js';
import { isObject } from '../../base/json.js';
import { writeJsonLine } from '../../base/report.js';

/** How a request ended. After `input_required`, or a word that an extension gave, its call goes on and has another line. */
export type Outcome = 'ok' | 'tool_error' | 'error' | 'refused' | 'cancelled' | 'input_required' | (string & {});

export interface Answered {
  readonly method: unknown;
  readonly params: unknown;
  readonly auth: Caller | undefined;
  readonly outcome: Outcome;
  readonly code?: number;
  readonly startedAt?: number;
}

const short = (value: unknown): string | undefined => (typeof value === 'string' ? value.slice(0, 200) : undefined);

/** Arguments, results and credentials are left out. */
export function logRequestAsJson({ method, params, auth, outcome, code, startedAt }: Answered): void {
  writeJsonLine(['error', 'tool_error', 'refused'].includes(outcome) ? 'warn' : 'info', 'request', {
    method: short(method),
    name: isObject(params) ? short(params.name ?? params.uri) : undefined,
    subject: auth?.subject,
    outcome,
    code,
    ms: startedAt === undefined ? 0 : Math.round((performance.now() - startedAt) * 10) / 10,
  });
}
