import { decode } from 'js-base64';
import { isObject, type JsonObject, own } from '../../../base/json.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import type { Request } from '../../../protocol/jsonrpc.js';
import { META, missingMeta } from '../../../protocol/peer.js';
import type { Core } from '../../../server/catalogue/core.js';
import { METHODS } from '../../../server/methods/methods.js';
import type { Exchange } from '../exchange.js';

const ENCODED = /^=\?base64\?(.*)\?=$/;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const PLAIN = /^[\t -~]*$/;

function readValue(sent: string): string | undefined {
  const encoded = ENCODED.exec(sent)?.[1];
  if (encoded === undefined) return PLAIN.test(sent) ? sent : undefined;
  return BASE64.test(encoded) ? decode(encoded) : undefined;
}

function mismatch(header: string, sent: string | undefined, inBody: unknown): ProtocolError | undefined {
  if (sent === undefined && inBody == null) return undefined;
  const value = sent === undefined ? undefined : readValue(sent);
  if (value !== undefined && inBody !== undefined && typeof inBody !== 'object') {
    if (typeof inBody === 'number' ? /^-?\d/.test(value) && Number(value) === inBody : value === String(inBody))
      return undefined;
  }
  return differs(header, sent, inBody);
}

function differs(header: string, sent: string | undefined, inBody: unknown): ProtocolError {
  const fault = sent === undefined ? 'is missing' : `says ${JSON.stringify(sent)}`;
  return new ProtocolError(
    CODES.headerMismatch,
    `The ${header} header ${fault}, and the body says ${JSON.stringify(inBody) ?? 'nothing'}.`,
  );
}

/**
 * Checks that the headers of a 2026-07-28 request repeat its body. A proxy may route or allow by the
 * headers, so a request whose body says something else must not run.
 */
export function checkMirroredHeaders(
  exchange: Exchange,
  { method, params }: Request,
  core: Core,
): ProtocolError | undefined {
  const version = isObject(params?._meta) ? params._meta[META.version] : undefined;
  if (!params || version === undefined) return missingMeta(META.version);
  const sentVersion = exchange.header('mcp-protocol-version');
  if (sentVersion !== version) return differs('MCP-Protocol-Version', sentVersion, version);
  const sentMethod = exchange.header('mcp-method');
  if (sentMethod !== method) return differs('Mcp-Method', sentMethod, method);
  const field = (METHODS.get(method) ?? core.catalogue.extensions.methods.get(method)?.method)?.nameHeader;
  if (field === undefined) return undefined;
  const name = params[field];
  const wrongName = mismatch('Mcp-Name', exchange.header('mcp-name'), name);
  if (wrongName || method !== 'tools/call') return wrongName;
  for (const { header, path } of core.catalogue.shelves.tool.entries.get(name as string)?.headers ?? []) {
    let inBody = params.arguments;
    for (const key of path) {
      // Argument repair would open this string, and let in a value that no header vouched for.
      if (typeof inBody === 'string')
        return new ProtocolError(
          CODES.headerMismatch,
          `The ${header} header repeats a field that must not be sent inside a string.`,
        );
      inBody = isObject(inBody) ? own(inBody as JsonObject, key) : undefined;
    }
    const wrong = mismatch(header, exchange.header(header.toLowerCase()), inBody);
    if (wrong) return wrong;
  }
  return undefined;
}

/** Which kinds of response the client takes. */
export interface Accepts {
  readonly json: boolean;
  readonly stream: boolean;
}

const BOTH: Accepts = { json: true, stream: true };

export function readAccept(header: string | undefined): Accepts {
  if (!header || header === 'application/json, text/event-stream') return BOTH;
  const ranges = new Map(
    header
      .toLowerCase()
      .split(',')
      .map((range) => [range.split(';')[0]?.trim(), !/;\s*q=0(?:\.0*)?\s*(?:;|$)/.test(range)]),
  );
  const takes = (type: string, family: string): boolean =>
    ranges.get(type) ?? ranges.get(family) ?? ranges.get('*/*') ?? false;
  return { json: takes('application/json', 'application/*'), stream: takes('text/event-stream', 'text/*') };
}

export function isJsonType(header: string | undefined): boolean {
  return header === 'application/json' || /^application\/json\s*(?:;|$)/i.test(header ?? '');
}
