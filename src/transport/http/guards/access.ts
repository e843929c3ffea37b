import type { Auth } from '../../../auth/auth.js';
import type { Caller } from '../../../auth/caller.js';
import { isLater } from '../../../base/eventually.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import type { HttpRequest } from '../../../server/contract/context.js';
import type { RunningService } from '../../../server/runtime/service.js';
import { addHeaders, type Exchange, reject, rejectForNow } from '../exchange.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

function isBearer(authorization: string | null | undefined): authorization is string {
  return authorization?.slice(0, 7).toLowerCase() === 'bearer ';
}

/** Gives `ctx.request`. A handler that never has the caller's credential cannot log it or pass it on. */
export function requestOf(exchange: Exchange, access: Access | undefined): HttpRequest {
  const { url, headers: all } = exchange.describe();
  const headers = new Headers([...all]);
  if (access && isBearer(headers.get('authorization'))) headers.delete('authorization');
  if (access?.auth.header) headers.delete(access.auth.header);
  return { headers, url: new URL(URL.canParse(url) ? url : 'http://invalid'), address: exchange.remoteAddress };
}

/** The HTTP side of `auth`: where credentials are, and how a client is told to get them. */
export class Access {
  readonly #metadataUrl: URL | undefined;

  constructor(
    readonly auth: Auth,
    readonly service: RunningService,
  ) {
    const resource = auth.oauth && new URL(auth.oauth.resource);
    this.#metadataUrl = resource && new URL(METADATA_PATH + resource.pathname.replace(/^\/$/, ''), resource);
  }

  /** Calls `next` with `exchange.caller` set, or else answers. */
  authenticate(exchange: Exchange, next: () => void): void {
    const { auth } = this;
    const authorization = exchange.header('authorization');
    const token = isBearer(authorization) ? authorization.slice(7).trim() : auth.header && exchange.header(auth.header);
    if (!token) {
      this.#refuse(exchange, undefined, 'This server needs a token: send "Authorization: Bearer <token>".');
      return;
    }
    const verified = auth.verify(token);
    if (!isLater(verified)) {
      this.#admit(exchange, verified, next);
      return;
    }
    verified.then(
      (caller) => this.#admit(exchange, caller, next),
      (error: unknown) => {
        this.service.report('A token could not be checked', { error });
        rejectForNow(
          exchange,
          new ProtocolError(CODES.internal, 'The token cannot be checked now. Try again shortly.'),
        );
      },
    );
  }

  /** Asks for more scopes. Those that the caller has are named too, since older clients ask for exactly these. */
  challenge(exchange: Exchange, needed: readonly string[]): void {
    const known = new Set(this.#scopes());
    const kept = exchange.caller?.scopes.filter((scope) => known.has(scope)) ?? [];
    this.#setChallenge(exchange, 'insufficient_scope', [...new Set([...kept, ...needed])]);
  }

  /** Serves the protected-resource metadata, if that is what is asked for. */
  servesMetadata(exchange: Exchange): boolean {
    const { oauth } = this.auth;
    const path = exchange.target.replace(/\?.*/, '');
    if (!oauth || exchange.method !== 'GET' || (path !== METADATA_PATH && path !== this.#metadataUrl?.pathname))
      return false;
    const scopes = this.#scopes();
    const metadata = {
      resource: oauth.resource,
      authorization_servers: [oauth.issuer],
      scopes_supported: scopes.length > 0 ? scopes : undefined,
      bearer_methods_supported: ['header'],
      resource_name: this.service.core.info.title ?? this.service.core.info.name,
    };
    exchange.respond(200, JSON.stringify(metadata));
    return true;
  }

  #scopes(): string[] {
    return [...new Set([...(this.auth.oauth?.scopes ?? []), ...this.service.core.catalogue.scopes])];
  }

  #admit(exchange: Exchange, caller: Caller | undefined, next: () => void): void {
    if (!caller || (caller.expiresAt !== undefined && caller.expiresAt <= Date.now())) {
      this.#refuse(exchange, 'invalid_token', 'The token is not valid for this server, or has expired.');
      return;
    }
    exchange.caller = caller;
    const needed = this.auth.oauth?.scopes;
    if (!needed || needed.every((scope) => caller.scopes.includes(scope))) next();
    else {
      this.challenge(exchange, needed);
      reject(exchange, 403, `This server needs the scopes ${needed.join(', ')}.`);
    }
  }

  #refuse(exchange: Exchange, error: string | undefined, message: string): void {
    this.#setChallenge(exchange, error, this.auth.oauth?.scopes ?? []);
    reject(exchange, 401, message);
  }

  #setChallenge(exchange: Exchange, error: string | undefined, scopes: readonly string[]): void {
    const parts = { error, scope: scopes.join(' '), resource_metadata: this.#metadataUrl?.href };
    const given = Object.entries(parts).filter(([, value]) => value);
    const text = (given.length > 0 ? given : [['realm', 'mcp']]).map(([name, value]) => `${name}="${value}"`);
    addHeaders(exchange, { 'www-authenticate': `Bearer ${text.join(', ')}` });
  }
}
