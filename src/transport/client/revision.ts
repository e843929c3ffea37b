import type { ClientOptions } from '@modelcontextprotocol/client';
import { findRevision, REVISION_NAMES } from '../../protocol/revisions.js';

/** The options that make the official client speak exactly one revision. */
export function pinRevision(name: string): ClientOptions {
  const revision = findRevision(name);
  if (!revision)
    throw new TypeError(`There is no protocol revision "${name}". Use one of ${REVISION_NAMES.join(', ')}.`);
  return revision.stateless ? { versionNegotiation: { mode: { pin: name } } } : { supportedProtocolVersions: [name] };
}
