import { checkCount, checkOptions } from '../base/options.js';

/** How long 2026-07-28 clients may keep a result, and whether a shared cache may hand it to other callers. */
export interface CacheOptions {
  /** Default: 0, which means always ask again. */
  ttlMs?: number;
  /** Default: `'private'`. */
  scope?: 'public' | 'private';
}

export interface CacheHints {
  readonly ttlMs: number;
  readonly cacheScope: 'public' | 'private';
}

export const UNCACHED: CacheHints = { ttlMs: 0, cacheScope: 'private' };

export function toCacheHints(options: CacheOptions | undefined, where: string): CacheHints {
  if (options === undefined) return UNCACHED;
  checkOptions(options, ['ttlMs', 'scope'], `${where}: cache`);
  const { ttlMs = 0, scope = 'private' } = options;
  checkCount(ttlMs, `${where}: cache.ttlMs`, 0);
  if (scope !== 'public' && scope !== 'private') throw new TypeError(`${where}: cache.scope is 'public' or 'private'.`);
  return { ttlMs, cacheScope: scope };
}
