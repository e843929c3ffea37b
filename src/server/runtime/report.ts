import type { Caller } from '../../auth/caller.js';
import { messageOf } from '../../base/errors.js';
import { isObject } from '../../base/json.js';

/** Tells the operator, on stderr. */
export type Report = (message: string, details?: { error?: unknown; reference?: string }) => void;

export const reportAsText: Report = (message, { error, reference } = {}) => {
  const line = `tsugite: ${message}${reference ? ` (reference ${reference})` : ''}`;
  if (error === undefined) console.error('%s', line);
  else console.error('%s:', line, error);
};

export const reportAsJson: Report = (message, { error, reference } = {}) =>
  writeJsonLine(error === undefined ? 'warn' : 'error', message, {
    reference,
    error: error === undefined ? undefined : messageOf(error),
    stack: error instanceof Error ? error.stack : undefined,
  });

/** How a request ended. After `input_required` and `task` its call goes on, and has another line when it ends. */
export type Outcome = 'ok' | 'tool_error' | 'error' | 'refused' | 'cancelled' | 'input_required' | 'task';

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

function writeJsonLine(level: 'info' | 'warn' | 'error', message: string, fields: object): void {
  console.error(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
}
