export type { Caller, Identity } from '../server/caller.js';
export { type ApiKey, apiKeys } from './api-keys.js';
export { type Auth, bearer, type Verifier } from './auth.js';
export { type OAuthOptions, oauth } from './oauth.js';
