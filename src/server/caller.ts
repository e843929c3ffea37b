import { quietTimer } from '../protocol/eventually.js';

/** Who is calling, as the server's `auth` has verified it. */
export interface Caller {
  /** What sessions, questions, tasks, state and limits belong to. */
  readonly subject: string;
  readonly scopes: readonly string[];
  /** The application that acts for them. */
  readonly clientId?: string;
  /** When their token expires, in milliseconds since 1970. Their open subscriptions end then. */
  readonly expiresAt?: number;
  /** Whatever else the token says. */
  readonly claims?: Readonly<Record<string, unknown>>;
}

/** What a verifier gives. `scopes` defaults to none. */
export type Identity = Omit<Caller, 'scopes'> & { scopes?: readonly string[] };

/** A hook that finds nobody must not turn everyone into one caller named "undefined". */
export function toCaller(identity: Identity, where: string): Caller {
  const { subject, scopes = [] } = identity;
  if (typeof subject === 'string' && subject && Array.isArray(scopes)) return { ...identity, scopes };
  throw new TypeError(`${where} must give { subject, scopes }: a string that names the caller, and an array.`);
}

/** Runs `action` when a caller's token expires. It gives what calls that off. */
export function atExpiry(caller: Caller | undefined, action: () => void): () => void {
  const ms = (caller?.expiresAt ?? Number.POSITIVE_INFINITY) - Date.now();
  const timer = ms < 2 ** 31 ? quietTimer(action, ms) : undefined;
  return () => clearTimeout(timer);
}
