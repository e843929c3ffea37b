import { messageOf } from './errors.js';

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

export function writeJsonLine(level: 'info' | 'warn' | 'error', message: string, fields: object): void {
  console.error(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
}
