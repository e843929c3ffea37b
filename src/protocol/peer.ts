import type { ClientCapabilities, Implementation } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../base/json.js';
import { CODES, invalidParams, ProtocolError } from './errors.js';
import { findRevision, NEWEST_WITH_HANDSHAKE, REVISION_NAMES, type Revision } from './revisions.js';

/** The `_meta` keys that the specification reserves. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  client: 'io.modelcontextprotocol/clientInfo',
  server: 'io.modelcontextprotocol/serverInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const;

/** From least to most severe. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** What a client has said about itself, in its handshake or in one request. None of it is verified. */
export interface Peer {
  readonly revision: Revision;
  readonly capabilities: ClientCapabilities;
  readonly info: Partial<Implementation> | undefined;
}

export function checkLogLevel(level: unknown): LogLevel {
  if (LOG_LEVELS.includes(level as LogLevel)) return level as LogLevel;
  throw invalidParams(`The log level must be one of ${LOG_LEVELS.join(', ')}.`);
}

export function unsupportedRevision(requested: string): ProtocolError {
  const message = `Protocol revision ${requested} is not supported. Use one of ${REVISION_NAMES.join(', ')}.`;
  return new ProtocolError(CODES.unsupportedVersion, message, { supported: REVISION_NAMES, requested });
}

export function missingMeta(key: string): ProtocolError {
  return invalidParams(`The request needs params._meta["${key}"].`);
}

/** The peer of a request that describes its own sender, or `undefined` for one that relies on a handshake. */
export function peerFromMeta(meta: JsonObject): Peer | undefined {
  const version = meta[META.version];
  const capabilities = meta[META.capabilities];
  if (version === undefined && capabilities === undefined) return undefined;
  if (typeof version !== 'string') throw missingMeta(META.version);
  const revision = findRevision(version);
  if (!revision) throw unsupportedRevision(version);
  if (!revision.stateless) return undefined;
  if (!isObject(capabilities)) throw missingMeta(META.capabilities);
  if (meta[META.logLevel] !== undefined) checkLogLevel(meta[META.logLevel]);
  const info = meta[META.client];
  return { revision, capabilities, info: isObject(info) ? info : undefined };
}

/** The peer that an `initialize` request negotiates. */
export function peerFromHandshake({ protocolVersion, capabilities, clientInfo }: JsonObject): Peer {
  if (typeof protocolVersion !== 'string') throw invalidParams('initialize needs params.protocolVersion.');
  const asked = findRevision(protocolVersion);
  return {
    revision: asked && !asked.stateless ? asked : NEWEST_WITH_HANDSHAKE,
    capabilities: isObject(capabilities) ? capabilities : {},
    info: isObject(clientInfo) ? clientInfo : undefined,
  };
}

/** A client that skipped the handshake. It is served, and can be asked nothing. */
export function anonymousPeer(revision: Revision): Peer {
  return { revision, capabilities: {}, info: undefined };
}
