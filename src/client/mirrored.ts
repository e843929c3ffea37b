import type { Tool } from '@modelcontextprotocol/client';
import { isObject } from '../protocol/json.js';
import type { JsonSchema } from '../schema/json-schema.js';
import { findHeaderParameters } from '../server/header-parameters.js';

/** The `Mcp-Param-*` headers that repeat the arguments of a call. */
export function mirroredHeaders(tool: Tool | undefined, args: unknown): Record<string, string> {
  const headers = findHeaderParameters((tool?.inputSchema ?? {}) as JsonSchema, `The tool "${tool?.name}"`).flatMap(
    ({ header, path }) => {
      const value = path.reduce((part, key) => (isObject(part) ? part[key] : undefined), args);
      if (value == null) return [];
      return [
        [
          header,
          /^[\w.-]+$/.test(String(value))
            ? String(value)
            : `=?base64?${Buffer.from(String(value)).toString('base64')}?=`,
        ],
      ];
    },
  );
  return Object.fromEntries(headers);
}
