import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import { JOSEError } from 'jose/errors';
import { createRemoteJWKSet } from 'jose/jwks/remote';
import { jwtVerify } from 'jose/jwt/verify';
import { andThen, type Eventually } from '../base/eventually.js';
import { own } from '../base/json.js';
import { checkOptions, checkScopes, checkStrings } from '../base/options.js';
import { type Auth, bearer, type Verifier } from './auth.js';
import type { Caller } from './caller.js';

export interface OAuthOptions {
  /** The authorization server, exactly as its tokens name it. */
  issuer: string;
  /** This endpoint's public URL, with its path. Tokens must have been issued for it. */
  resource: string;
  /** What tokens name as their audience, if the issuer does not use `resource`. */
  audience?: string | string[];
  /** What every request needs. */
  scopes?: string[];
  /** For each broad scope, the narrower ones that come with it: `{ admin: ['orders:read'] }`. */
  implies?: Record<string, string[]>;
  /** Where the issuer's keys are. Default: found through its metadata. */
  jwksUri?: string;
  /** Default: the common asymmetric ones. */
  algorithms?: string[];
  /** Checks tokens that are not JWTs, as by introspection. It must check their audience and expiry. */
  verify?: Verifier;
}

const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
const FETCH_MS = 5000;
/** The issuer is asked at most this often, however many strange tokens come. */
const COOLDOWN_MS = 2000;
/** A signature takes longer to check than a call to serve, so a good token is remembered for a while. */
const REMEMBERED = { ms: 60_000, tokens: 10_000 };

/** Makes the server an OAuth resource server. */
export function oauth(options: OAuthOptions): Auth {
  checkOptions(
    options,
    ['issuer', 'resource', 'audience', 'scopes', 'implies', 'jwksUri', 'algorithms', 'verify'],
    'oauth()',
  );
  const { issuer, resource, scopes = [], implies = {}, jwksUri, algorithms = ALGORITHMS, verify } = options;
  checkUrl(issuer, 'issuer');
  checkUrl(resource, 'resource');
  if (jwksUri !== undefined) checkUrl(jwksUri, 'jwksUri');
  checkScopes(scopes, 'oauth()');
  checkStrings(algorithms, 'oauth(): algorithms');
  if (algorithms.some((name) => /^(?:none|HS)/i.test(name)))
    throw new TypeError('oauth(): algorithms takes asymmetric ones only. For others, pass verify.');
  for (const narrower of Object.values(implies)) checkScopes(narrower, 'oauth(): implies');
  const check = verify ? bearer(verify).verify : jwtVerifier(options, algorithms);
  const widen = (caller: Caller | undefined): Caller | undefined => {
    // A Set's iterator sees additions, so what is implied implies in turn.
    const all = new Set(caller?.scopes);
    for (const scope of all) for (const narrower of own(implies, scope) ?? []) all.add(narrower);
    return caller && { ...caller, scopes: [...all] };
  };
  return {
    verify: options.implies ? (token) => andThen(check(token), widen) : check,
    oauth: { issuer, resource, scopes },
  };
}

function checkUrl(url: unknown, name: string): void {
  if (
    typeof url === 'string' &&
    /^(?:https:\/\/|http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$))[^#"\s]*$/.test(url) &&
    URL.canParse(url)
  )
    return;
  throw new TypeError(`oauth(): ${name} must be an https URL, or an http one on loopback.`);
}

function jwtVerifier(
  { issuer, resource, audience, jwksUri }: OAuthOptions,
  algorithms: string[],
): (token: string) => Eventually<Caller | undefined> {
  const remembered = new Map<string, { caller: Caller; until: number }>();
  let keys: Promise<JWTVerifyGetKey> | undefined;
  let failedAt: number | undefined;

  const getKey: JWTVerifyGetKey = async (header, token) => {
    if (!keys || (failedAt !== undefined && Date.now() - failedAt > COOLDOWN_MS)) {
      failedAt = undefined;
      keys = Promise.resolve(jwksUri ?? discoverKeys(issuer)).then((uri) =>
        createRemoteJWKSet(new URL(uri), { cooldownDuration: COOLDOWN_MS, timeoutDuration: FETCH_MS }),
      );
      keys.catch(() => {
        failedAt = Date.now();
      });
    }
    return (await keys)(header, token);
  };

  // Clients and issuers add a slash to a URL that has no path.
  const expected = {
    issuer,
    audience: audience ?? [resource, new URL(resource).href],
    algorithms,
    requiredClaims: ['exp'],
    clockTolerance: 5,
  };

  async function check(token: string): Promise<Caller | undefined> {
    let claims: JWTPayload;
    try {
      claims = (await jwtVerify(token, getKey, expected)).payload;
    } catch (error) {
      // A fault of the issuer is no reason to send the client to sign in again.
      const isTokensFault =
        error instanceof JOSEError && !/^ERR_(?:JOSE_GENERIC|JWKS_TIMEOUT|JWKS_INVALID)$/.test(error.code);
      if (isTokensFault) return undefined;
      throw error;
    }
    const caller = callerOf(claims);
    if (!caller) return undefined;
    if (remembered.size >= REMEMBERED.tokens) remembered.clear();
    remembered.set(token, { caller, until: Date.now() + REMEMBERED.ms });
    return caller;
  }

  return (token) => {
    const known = remembered.get(token);
    return known && known.until > Date.now() ? known.caller : check(token);
  };
}

function callerOf(claims: JWTPayload): Caller | undefined {
  const clientId = [claims.client_id, claims.azp].find((id) => typeof id === 'string');
  const subject = claims.sub ?? clientId;
  // A token that is bound to a key is not a bearer token.
  if (typeof subject !== 'string' || !subject || claims.cnf) return undefined;
  const scopes = [claims.scope ?? claims.scp ?? []].flat().flatMap((text) => String(text).split(' ').filter(Boolean));
  return { subject, scopes, clientId, expiresAt: Number(claims.exp) * 1000, claims };
}

/** Tries the addresses of RFC 8414 and of OpenID Connect, in the order that the protocol gives clients. */
async function discoverKeys(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const places = [
    `/.well-known/oauth-authorization-server${path}`,
    `/.well-known/openid-configuration${path}`,
    `${path}/.well-known/openid-configuration`,
  ];
  let problem = 'it has no metadata with a jwks_uri';
  for (const place of new Set(places)) {
    const response = await fetch(origin + place, { signal: AbortSignal.timeout(FETCH_MS), redirect: 'manual' });
    const metadata = (await response.json().catch(() => undefined)) as
      | { issuer?: string; jwks_uri?: string }
      | undefined;
    if (!response.ok || !metadata?.jwks_uri) continue;
    if (metadata.issuer === issuer) {
      checkUrl(metadata.jwks_uri, "the issuer's jwks_uri");
      return metadata.jwks_uri;
    }
    problem = `it calls itself "${metadata.issuer}"`;
  }
  throw new Error(`The keys of ${issuer} cannot be found: ${problem}. Check issuer, or pass jwksUri.`);
}
