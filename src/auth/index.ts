export { type ApiKey, apiKeys } from './api-keys.js';
export { type Auth, bearer, type Verifier } from './auth.js';
export type { Caller, Identity } from './caller.js';
export { type OAuthOptions, oauth } from './oauth.js';
