import { downgrade } from '../../protocol/downgrade.js';
import { META } from '../../protocol/peer.js';
import { REVISION_NAMES } from '../../protocol/revisions.js';
import type { ServedCall } from '../runtime/call.js';

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

function capabilitiesFor({ core, revision }: ServedCall): object {
  const extensions = core.catalogue.extensions.capabilities(revision);
  return downgrade('capabilities', { ...CAPABILITIES, extensions }, revision);
}

export function discover(call: ServedCall): object {
  const { instructions, cache, info } = call.core;
  return {
    supportedVersions: REVISION_NAMES,
    capabilities: capabilitiesFor(call),
    instructions,
    ...cache,
    _meta: { [META.server]: info },
  };
}

export function initialize(call: ServedCall): object {
  const { core, revision } = call;
  return {
    protocolVersion: revision.name,
    capabilities: capabilitiesFor(call),
    serverInfo: downgrade('server', core.info, revision),
    instructions: core.instructions,
  };
}
