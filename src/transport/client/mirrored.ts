import { isObject } from '../../base/json.js';
import type { HeaderParameter } from '../../schema/header-parameters.js';

/** The `Mcp-Param-*` headers that repeat the arguments of a call. */
export function mirroredHeaders(parameters: readonly HeaderParameter[], args: unknown): Record<string, string> {
  const headers = parameters.flatMap(({ header, path }) => {
    const value = path.reduce((part, key) => (isObject(part) ? part[key] : undefined), args);
    if (value == null) return [];
    const text = String(value);
    return [[header, /^[\w.-]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`]];
  });
  return Object.fromEntries(headers);
}
