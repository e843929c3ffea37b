import type { ClientCapabilities } from '@modelcontextprotocol/client';
import { decode, encodeURL } from 'js-base64';
import { checksum } from '../../../base/hash.js';
import { isObject } from '../../../base/json.js';
import type { Peer } from '../../../protocol/peer.js';
import { findRevision } from '../../../protocol/revisions.js';

/** Proxies refuse headers past a few kilobytes. */
const MOST_CAPABILITY_CHARACTERS = 1024;

/**
 * A session id holds all that the handshake settled, so any instance can serve the session, also after a
 * restart. It is no credential and is not signed: it holds only what a client may claim for itself anyway.
 * The checksum tells our ids from foreign and damaged ones, and from another caller's.
 */
export function mintSessionId({ revision, capabilities, info }: Peer, subject = ''): string {
  const [name, version] = [info?.name, info?.version].map((text) =>
    typeof text === 'string' ? text.slice(0, 64) : null,
  );
  const body = `1.${crypto.randomUUID()}.${encodeURL(JSON.stringify([revision.name, compact(capabilities), name, version]))}`;
  return `${body}.${checksum(body + subject)}`;
}

export function readSessionId(id: string, subject = ''): Peer | undefined {
  const [, body, payload, sum] = /^(1\.[\da-f-]{36}\.([\w-]{1,8000}))\.(\w+)$/.exec(id) ?? [];
  if (!body || !payload || sum !== checksum(body + subject)) return undefined;
  try {
    const [revisionName, capabilities, name, version] = JSON.parse(decode(payload));
    const revision = findRevision(revisionName as unknown);
    if (!revision || revision.stateless || !isObject(capabilities)) return undefined;
    return { revision, capabilities, info: { name: name ?? undefined, version: version ?? undefined } };
  } catch {
    return undefined;
  }
}

/** The part of an id that is random, and so stands for the session. */
export function nonceOf(id: string): string {
  return id.slice(2, 38);
}

/** Keeps what fits, the capabilities that the framework acts on first. */
function compact(capabilities: ClientCapabilities): object {
  if (JSON.stringify(capabilities).length <= MOST_CAPABILITY_CHARACTERS) return capabilities;
  const outline = (value: unknown): unknown =>
    isObject(value)
      ? Object.fromEntries(
          Object.keys(value)
            .slice(0, 8)
            .map((key) => [key.slice(0, 48), {}]),
        )
      : undefined;
  const { elicitation, sampling, roots, extensions } = capabilities;
  return Object.fromEntries(
    Object.entries({ elicitation, sampling, roots, extensions }).map(([key, value]) => [key, outline(value)]),
  );
}
