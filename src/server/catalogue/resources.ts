import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import { toCacheHints, UNCACHED } from '../../protocol/cache-hints.js';
import { isError, toJson } from '../../protocol/sendable.js';
import { normalizeUri, UriTemplate, type Variables } from '../../protocol/uri-template.js';
import type { ResourceHandler, ResourceOptions } from '../contract/options.js';
import { notFound, toResourceResult } from '../results/resource-results.js';
import { collectCompleters } from './completers.js';
import { describeItem, type EntryCall, type ResourceEntry, type TemplateEntry } from './entries.js';

export function defineResource(
  uri: string,
  options: ResourceOptions,
  handler: ResourceHandler,
  declared: readonly string[] = [],
): ResourceEntry | TemplateEntry {
  const isTemplate = /[{}]/.test(uri);
  const own = ['name', 'mimeType', 'annotations', 'cache', ...(isTemplate ? ['complete', 'list'] : ['size'])];
  const { where, listing: common, ...base } = describeItem('resource', uri, options, handler, own, declared);
  if (!/^[a-z{][^:/]*:|^\{\+/i.test(uri))
    throw new TypeError(`${where} needs a URI with a scheme, such as notes://${uri}.`);
  const { name = uri, mimeType, size, annotations, list } = options;
  const listing = { ...common, name, mimeType, annotations };
  const hints = toCacheHints(options.cache, where);

  async function read(asked: string, variables: Variables, call: EntryCall): Promise<object> {
    const value = await handler(variables, call.context);
    if (value === undefined) throw notFound(asked, call.revision);
    if (isError(value)) throw value;
    const result = await toResourceResult(value, asked, mimeType, call.withhold);
    // What depends on the user's answers must not be served from a cache.
    return { ...(call.hasAsked ? UNCACHED : hints), ...result, ...(base.scopes && { cacheScope: 'private' }) };
  }

  if (!isTemplate)
    return { ...base, kind: 'resource', name: normalizeUri(uri), listing: { uri, ...listing, size }, read };
  const template = parseTemplate(uri, where);
  return {
    ...base,
    kind: 'template',
    listing: { uriTemplate: uri, ...listing },
    template,
    completers: collectCompleters(options.complete, new Map(template.names.map((variable) => [variable, []])), where),
    read,
    list:
      list &&
      (async (call) =>
        Array.from(await list(call.context), (item) => {
          const resource = typeof item === 'string' ? { uri: item } : item;
          return toJson({ name: resource.uri, mimeType, ...resource }, 'resource') as JsonObject;
        })),
  };
}

function parseTemplate(uri: string, where: string): UriTemplate {
  try {
    return new UriTemplate(uri);
  } catch (error) {
    throw new TypeError(`${where} is not a valid URI template: ${messageOf(error)}.`);
  }
}
