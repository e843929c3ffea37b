import type { Call } from '../../server/runtime/call.js';

/** Equal for the calls of one caller. An anonymous request has none, as nothing tells it from any other. */
export type CallerName = 'local' | `subject ${string}` | `session ${string}` | undefined;

export function callerOf({ auth, connection: { service, sessionId } }: Call): CallerName {
  if (auth) return `subject ${auth.subject}`;
  if (service.local) return 'local';
  return sessionId === undefined ? undefined : `session ${sessionId}`;
}

/** Whether its host has declared that it takes questions. That is the same for every call of a session. */
export function isAskable({ peer: { capabilities } }: Call): boolean {
  return Boolean(capabilities.elicitation || capabilities.sampling);
}
