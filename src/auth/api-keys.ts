import { checkOptions, checkScopes } from '../base/options.js';
import type { Auth } from './auth.js';
import { type Caller, toCaller } from './caller.js';

export interface ApiKey {
  /** At least 16 random characters. `undefined`, as from a variable that is not set, fails at start-up. */
  key: string | undefined;
  subject: string;
  scopes?: string[];
}

const SHORTEST_KEY = 16;

/** Takes these keys, as a bearer token or in a header. `header` defaults to `X-API-Key`. */
export function apiKeys(keys: ApiKey[], options: { header?: string } = {}): Auth {
  if (!Array.isArray(keys) || keys.length === 0)
    throw new TypeError('apiKeys() takes an array of at least one { key, subject, scopes }.');
  checkOptions(options, ['header'], 'apiKeys()');
  const known = keys.map((entry) => {
    checkOptions(entry, ['key', 'subject', 'scopes'], 'A key of apiKeys()');
    const { subject, scopes } = entry;
    const where = `The API key of "${subject}"`;
    // A key that was read from a file ends in a newline.
    const key = typeof entry.key === 'string' ? entry.key.trim() : '';
    if (key.length < SHORTEST_KEY || /[^!-~]/.test(key))
      throw new TypeError(
        `${where} ${key ? `needs ${SHORTEST_KEY} or more ASCII characters, with no spaces` : 'is missing'}. Make one with: openssl rand -hex 24`,
      );
    checkScopes(scopes, where);
    return { key, caller: toCaller({ subject, scopes }, 'Each key of apiKeys()') };
  });
  if (new Set(known.map(({ key }) => key)).size < known.length)
    throw new TypeError('apiKeys() has the same key twice.');
  const longest = Math.max(...known.map(({ key }) => key.length));

  return {
    header: (options.header ?? 'x-api-key').toLowerCase(),
    verify(token) {
      let found: Caller | undefined;
      // Every character of every key is compared, so the time taken says nothing of how near a guess was.
      for (const { key, caller } of known) {
        let difference = token.length ^ key.length;
        for (let at = 0; at < longest; at++) difference |= token.charCodeAt(at) ^ key.charCodeAt(at);
        if (difference === 0) found = caller;
      }
      return found;
    },
  };
}
