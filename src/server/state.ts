import { ToolError } from '../protocol/errors.js';
import { toJson } from '../protocol/json.js';
import { formatBytes, LIMITS } from '../protocol/limits.js';
import { checkCount, checkOptions } from '../protocol/options.js';
import type { Call } from './call.js';

/** Values that are kept for one caller between calls. They travel as JSON. */
export interface State {
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** `ttlMs` defaults to a day. Setting `undefined` deletes. */
  set(key: string, value: unknown, options?: { ttlMs?: number }): Promise<void>;
  delete(key: string): Promise<void>;
}

const DAY_MS = 24 * 3600_000;

export function stateOf(call: Call): State {
  const { service, sessionId } = call.connection;
  const keyOf = (key: string): string => {
    if (typeof key !== 'string') throw new TypeError("ctx.state's keys are strings.");
    const owner = call.auth
      ? ['subject', call.auth.subject]
      : service.local
        ? ['local']
        : sessionId && ['session', sessionId];
    if (!owner)
      throw new ToolError(
        'This needs to remember things for you, and the server cannot tell its callers apart. It needs auth.',
      );
    return `state:${JSON.stringify([...owner, key])}`;
  };
  return {
    async get(key) {
      const json = await service.storage.get(keyOf(key));
      return json === undefined ? undefined : JSON.parse(json);
    },
    async set(key, value, options = {}) {
      checkOptions(options, ['ttlMs'], 'ctx.state.set()');
      const { ttlMs = DAY_MS } = options;
      if (!Number.isSafeInteger(ttlMs) || ttlMs < 1) checkCount(ttlMs, 'ctx.state.set(): ttlMs');
      const json = JSON.stringify(toJson(value, 'value'));
      if (json === undefined) return service.storage.delete(keyOf(key));
      if (key.length + json.length > LIMITS.stateBytes)
        throw new ToolError(`A value in ctx.state holds at most ${formatBytes(LIMITS.stateBytes)}.`);
      return service.storage.set(keyOf(key), json, ttlMs);
    },
    delete: async (key) => service.storage.delete(keyOf(key)),
  };
}
