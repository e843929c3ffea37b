import type { ContentBlock } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../base/json.js';
import type { Feature, Revision } from './revisions.js';

const COMMON = { title: 'titles', _meta: 'itemMeta', icons: 'icons' } as const;

/** For each kind of wire object, the fields that only some revisions define. */
const FIELDS = {
  server: { ...COMMON, description: 'serverDetails', websiteUrl: 'serverDetails' },
  capabilities: { completions: 'completions' },
  tool: { ...COMMON, annotations: 'toolAnnotations', outputSchema: 'structured' },
  item: COMMON,
  annotations: { lastModified: 'lastModified' },
  progress: { message: 'progressMessage' },
  elicitation: { mode: 'elicitationModes', elicitationId: 'elicitationId' },
} as const satisfies Record<string, Record<string, Feature>>;

export type WireKind = keyof typeof FIELDS;

/** A copy of a wire object, and of those nested in it, with only the fields that the revision defines. */
export function downgrade<T extends object>(kind: WireKind, object: T, revision: Revision): T {
  const copy = { ...object } as JsonObject;
  for (const [field, feature] of Object.entries(FIELDS[kind])) if (!revision[feature]) copy[field] = undefined;
  if (kind === 'item') {
    if (isObject(copy.annotations)) copy.annotations = downgrade('annotations', copy.annotations, revision);
    if (isObject(copy.resource)) copy.resource = downgrade('item', copy.resource, revision);
    if (Array.isArray(copy.arguments)) copy.arguments = copy.arguments.map((one) => downgrade('item', one, revision));
  }
  return copy as T;
}

/** A content block in a form that the revision defines. Nothing that the model could use is lost. */
export function downgradeBlock(block: ContentBlock, revision: Revision): ContentBlock {
  if (block.type === 'text' && !block.annotations && !block._meta) return block;
  if (block.type === 'audio' && !revision.audio) {
    return { type: 'resource', resource: { uri: 'audio:clip', mimeType: block.mimeType, blob: block.data } };
  }
  if (block.type === 'resource_link' && !revision.links) {
    return { type: 'text', text: `${block.name}: ${block.uri}${block.description ? `\n${block.description}` : ''}` };
  }
  return downgrade('item', block, revision);
}
