import type { ReadResourceResult } from '@modelcontextprotocol/client';
import { fromUint8Array } from 'js-base64';
import { isObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import type { Revision } from '../../protocol/revisions.js';
import { toJson, type Withhold } from '../../protocol/sendable.js';
import { isBytes, isResourceContents } from '../contract/content.js';

const TEXT_TYPE = /^text\/|[/+](?:json|xml|yaml|toml|javascript)\b/;

/** Whether a value is a wire result, and not data. One that `isDerived` from a result may have further keys. */
function isResourceResult(value: unknown, isDerived: boolean): boolean {
  if (!isObject(value) || !Array.isArray(value.contents) || !value.contents.every(isResourceContents)) return false;
  return isDerived || Object.keys(value).every((key) => /^(contents|_meta|ttlMs|cacheScope)$/.test(key));
}

export async function toResourceResult(
  value: unknown,
  uri: string,
  type?: string,
  withhold?: Withhold,
  isDerived = false,
): Promise<ReadResourceResult> {
  if (isResourceResult(value, isDerived)) return toJson(value, 'resource', withhold) as ReadResourceResult;
  if (value instanceof Blob) return toResourceResult(await value.arrayBuffer(), uri, type ?? (value.type || undefined));
  if (typeof value === 'string') return { contents: [{ uri, mimeType: type ?? 'text/plain', text: value }] };
  if (!isBytes(value))
    return toResourceResult(JSON.stringify(toJson(value, 'resource', withhold)), uri, type ?? 'application/json');
  const mimeType = type ?? 'application/octet-stream';
  const text = TEXT_TYPE.test(mimeType) ? new TextDecoder().decode(value) : undefined;
  // Text that is not UTF-8 travels as its bytes, so nothing is lost.
  if (text !== undefined && !text.includes('\ufffd')) return { contents: [{ uri, mimeType, text }] };
  return { contents: [{ uri, mimeType, blob: fromUint8Array(new Uint8Array(value)) }] };
}

export function notFound(uri: string, revision: Revision): ProtocolError {
  const code = revision.stateless ? CODES.invalidParams : CODES.legacyNotFound;
  return new ProtocolError(code, `There is no resource ${uri}.`, { uri });
}
