import { quietTimer } from '../base/eventually.js';
import type { Owner } from '../base/shares.js';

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

/** Whom a rate limit counts a request against. */
export function nameOf(auth: Caller | undefined, address: string | undefined): string {
  return auth ? `subject ${auth.subject}` : `address ${address}`;
}

const THIS_MACHINE: unknown[] = [undefined, '127.0.0.1', '::1', '::ffff:127.0.0.1'];

/** Whose shares a request over HTTP takes from. On this machine, or behind a proxy on it, only sessions differ. */
export function ownerOf(auth: Caller | undefined, address: string | undefined, session?: string): Owner {
  if (auth || !THIS_MACHINE.includes(address)) return nameOf(auth, address);
  return session && `session ${session}`;
}

/** Runs `action` when a caller's token expires. It gives what calls that off. */
export function atExpiry(caller: Caller | undefined, action: () => void): () => void {
  const ms = (caller?.expiresAt ?? Number.POSITIVE_INFINITY) - Date.now();
  const timer = ms < 2 ** 31 ? quietTimer(action, ms) : undefined;
  return () => clearTimeout(timer);
}
