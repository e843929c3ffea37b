import type { Eventually } from '../base/eventually.js';
import { type Caller, type Identity, toCaller } from './caller.js';

/** Tells who is calling over HTTP. `apiKeys`, `oauth` and `bearer` make one. */
export interface Auth {
  /** The header that holds the credential, in lower case, if it may come in another than `Authorization`. */
  readonly header?: string;
  /** Gives `undefined` for a credential that is not good. It throws only if it cannot tell. */
  verify(token: string): Eventually<Caller | undefined>;
  /** Set for an OAuth resource server. `scopes` are what every request needs. */
  readonly oauth?: { readonly issuer: string; readonly resource: string; readonly scopes: readonly string[] };
}

/** Says who a token stands for, or gives nothing if it is not good. */
export type Verifier = (token: string) => Eventually<Identity | undefined | null | false>;

/** Takes any bearer token that your own function accepts. */
export function bearer(verifier: Verifier): Auth {
  if (typeof verifier !== 'function')
    throw new TypeError('bearer() takes a function: (token) => ({ subject, scopes }).');
  return {
    async verify(token) {
      const identity = await verifier(token);
      return identity ? toCaller(identity, 'A verifier') : undefined;
    },
  };
}
