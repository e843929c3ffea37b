import { byteLength, formatBytes, type Pieces } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { type RequestId, startOfResult } from '../../protocol/jsonrpc.js';
import { finishedIn } from '../results/prepared.js';
import type { ServedCall } from './call.js';

/** A reply, and for a long one that is kept in UTF-8 its pieces. */
export interface Reply {
  readonly json: string;
  readonly pieces?: Pieces | undefined;
}

/** The reply that carries a result, as the caller's revision defines it. It throws if that is past the limit. */
export function encodeReply(
  id: RequestId,
  result: object,
  call: ServedCall,
  limit = call.core.limits.resultBytes,
): Reply {
  const reply = replyOf(id, result as JsonObject, call);
  // Counting bytes is left out where the length already settles it.
  const bytes = reply.json.length * 3 > limit ? byteLength(reply.json) : 0;
  if (bytes <= limit) return reply;
  throw new ToolError(
    `The result is ${formatBytes(bytes)}, which is over the limit of ${formatBytes(limit)}. Ask for less at a time.`,
  );
}

function replyOf(id: RequestId, outcome: JsonObject, { core, procedure, revision }: ServedCall): Reply {
  const finished = finishedIn(outcome, revision);
  const bytes = finished?.bytes;
  const start = startOfResult(id);
  let json = finished?.json;
  if (json === undefined) {
    const given = finished?.value() ?? outcome;
    const isOfOtherType = revision.stateless && given.resultType !== undefined && given.resultType !== 'complete';
    const result = (isOfOtherType ? given : (procedure.downgrade?.(given as never, revision) ?? given)) as JsonObject;
    if (revision.stateless && ('resultType' in result || result._meta)) {
      const _meta = { ...core.signature, ...(result._meta as object) };
      return { json: `${start}${JSON.stringify({ resultType: 'complete', ...result, _meta })}}` };
    }
    json = JSON.stringify(result);
  }
  if (!revision.stateless) return { json: `${start}${json}}`, pieces: bytes && [start, bytes, '}'] };
  const head = `${start}{"resultType":"complete","_meta":${core.signatureJson}${json === '{}' ? '' : ','}`;
  return { json: `${head}${json.slice(1)}}`, pieces: bytes && [head, bytes.subarray(1), '}'] };
}

/** The error to show the caller. One that was not written for a remote caller is replaced by a reference. */
export function disclose(error: unknown, call: ServedCall): ToolError | ProtocolError {
  if (error instanceof ToolError || error instanceof ProtocolError) return error;
  const where = [call.method, call.name].filter(Boolean).join(' ');
  const reference = call.service.local ? undefined : crypto.randomUUID().slice(0, 13);
  call.service.report(`${JSON.stringify(where).slice(1, -1)} failed`, { error, reference });
  const text = reference
    ? `The server failed. Its log has the error under the reference ${reference}.`
    : messageOf(error);
  return call.procedure.failsAsResult ? new ToolError(text) : new ProtocolError(CODES.internal, text);
}

/** What a remote caller gets for an error inside data: as much as if it had been thrown. */
export function withhold(error: Error, call: ServedCall): JsonObject {
  const shown = disclose(error, call);
  const { code, data } = shown === error && error instanceof ProtocolError ? error : ({} as Partial<ProtocolError>);
  return {
    name: shown === error ? error.name : 'Error',
    message: shown.message,
    code,
    data: call.toJson(data, 'data'),
  };
}
