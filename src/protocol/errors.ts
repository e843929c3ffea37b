import { recogniseInAnyCopy } from '../base/copies.js';

/** The JSON-RPC error codes that MCP uses. */
export const CODES = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  legacyNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** Throw it to answer with a JSON-RPC error instead of a result. The caller always sees its message. */
export class ProtocolError extends Error {
  override readonly name = 'ProtocolError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
    if (!Number.isInteger(code)) throw new TypeError('Write new ProtocolError(code, message), with an integer code.');
  }
}

/** Throw it to fail a call with a message that the model reads, on every transport. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

recogniseInAnyCopy(ProtocolError, 'ProtocolError');
recogniseInAnyCopy(ToolError, 'ToolError');

export function invalidParams(message: string, data?: unknown): ProtocolError {
  return new ProtocolError(CODES.invalidParams, message, data);
}

export function unknownState(): ProtocolError {
  return invalidParams('The requestState is unknown, used or expired. Call again without it to start over.');
}

export function invalidRequest(message: string): ProtocolError {
  return new ProtocolError(CODES.invalidRequest, message);
}
