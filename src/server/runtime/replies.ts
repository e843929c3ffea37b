import { byteLength, formatBytes } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { toJson } from '../../protocol/sendable.js';
import type { Call } from './call.js';

/** A result that is JSON text already, in the caller's revision. */
export class Encoded {
  constructor(readonly json: string) {}
}

/** The JSON of a result, as the caller's revision defines it. An `interim` one is not of the method's own type. */
export function encodeOutcome(outcome: object, call: Call, interim = false): string {
  const { core, route } = call;
  const { revision } = call.peer;
  const result =
    interim || outcome instanceof Encoded || !route.downgrade ? outcome : route.downgrade(outcome as never, revision);
  let json: string;
  if (result instanceof Encoded) json = result.json;
  else if (revision.stateless && ('resultType' in result || (result as JsonObject)._meta)) {
    const _meta = { ...core.signature, ...((result as JsonObject)._meta as object) };
    return JSON.stringify({ resultType: 'complete', ...result, _meta });
  } else json = JSON.stringify(result);
  if (!revision.stateless) return json;
  return `{"resultType":"complete","_meta":${core.signatureJson}${json === '{}' ? '' : ','}${json.slice(1)}`;
}

/** Throws if a reply is past the limit. Counting bytes is left out where the length already settles it. */
export function checkSize(json: string, limit: number): string {
  const bytes = json.length * 3 > limit ? byteLength(json) : 0;
  if (bytes <= limit) return json;
  throw new ToolError(
    `The result is ${formatBytes(bytes)}, which is over the limit of ${formatBytes(limit)}. Ask for less at a time.`,
  );
}

/** The error to show the caller. One that was not written for a remote caller is replaced by a reference. */
export function disclose(error: unknown, call: Call): ToolError | ProtocolError {
  if (error instanceof ToolError || error instanceof ProtocolError) return error;
  const where = [call.method, call.name].filter(Boolean).join(' ');
  const reference = call.connection.service.local ? undefined : crypto.randomUUID().slice(0, 13);
  call.connection.service.report(`${JSON.stringify(where).slice(1, -1)} failed`, { error, reference });
  const text = reference
    ? `The server failed. Its log has the error under the reference ${reference}.`
    : messageOf(error);
  return call.route.failsAsResult ? new ToolError(text) : new ProtocolError(CODES.internal, text);
}

/** What a remote caller gets for an error inside data: as much as if it had been thrown. */
export function withhold(error: Error, call: Call): JsonObject {
  const shown = disclose(error, call);
  const { code, data } = shown === error && error instanceof ProtocolError ? error : ({} as Partial<ProtocolError>);
  return {
    name: shown === error ? error.name : 'Error',
    message: shown.message,
    code,
    data: toJson(data, 'data', call.withhold),
  };
}
