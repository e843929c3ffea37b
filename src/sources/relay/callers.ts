import type { EntryCall } from '../../server/catalogue/entries.js';

/** Equal for the calls of one caller. An anonymous request has none, as nothing tells it from any other. */
export type CallerName = 'local' | `subject ${string}` | `session ${string}` | undefined;

export function callerOf({ context: { auth }, service, session }: EntryCall): CallerName {
  if (service.local && auth?.subject === 'local') return 'local';
  if (auth) return `subject ${auth.subject}`;
  return session === undefined ? undefined : `session ${session}`;
}

/** Whether its host has declared that it takes questions. That is the same for every call of a session. */
export function isAskable({ context }: EntryCall): boolean {
  const { capabilities } = context.client;
  return Boolean(capabilities.elicitation || capabilities.sampling);
}
