import type { Annotations, ReadResourceResult, Resource } from '@modelcontextprotocol/client';
import { fromUint8Array } from 'js-base64';
import { messageOf } from '../../base/errors.js';
import type { Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { type CacheOptions, toCacheHints, UNCACHED } from '../../protocol/cache-hints.js';
import { CODES, invalidParams, ProtocolError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { isError, toJson, type Withhold } from '../../protocol/sendable.js';
import {
  normalizeUri,
  plainestUri,
  UnfitQuery,
  UriTemplate,
  type UriVariables,
  type Variables,
} from '../../protocol/uri-template.js';
import type { Context } from '../context/context.js';
import { derive } from '../methods/lists.js';
import { isBytes, isResourceContents } from '../results/content.js';
import type { Call } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import { type Completer, collectCompleters } from './completions.js';
import { describeItem, type ItemOptions, type ResourceEntry, type TemplateEntry } from './entries.js';

export interface ResourceOptions<Uri extends string = string, Vars = Record<string, unknown>> extends ItemOptions {
  /** Default: the URI. */
  name?: string;
  /** Default: plain text, JSON or bytes, by what the handler returns. */
  mimeType?: string;
  /** In bytes. */
  size?: number;
  annotations?: Annotations;
  cache?: CacheOptions;
  /** For a template: suggestions for a variable as the user types it. */
  complete?: { [Name in keyof UriVariables<Uri>]?: Completer<Vars> };
  /** For a template: the resources to show in `resources/list`. */
  list?: (ctx: Context<Vars>) => Eventually<Iterable<string | (Partial<Resource> & { uri: string })>>;
}

/** Returns text, bytes, a `Blob`, data to send as JSON, or `undefined` if there is no such resource. */
export type ResourceHandler<Uri extends string = string, Vars = Record<string, unknown>> = (
  variables: UriVariables<Uri>,
  ctx: Context<Vars>,
) => unknown;

export function defineResource(
  uri: string,
  options: ResourceOptions,
  handler: ResourceHandler,
): ResourceEntry | TemplateEntry {
  const isTemplate = /[{}]/.test(uri);
  const own = ['name', 'mimeType', 'annotations', 'cache', ...(isTemplate ? ['complete', 'list'] : ['size'])];
  const { where, listing: common, ...base } = describeItem('resource', uri, options, handler, own);
  if (!/^[a-z{][^:/]*:|^\{\+/i.test(uri))
    throw new TypeError(`${where} needs a URI with a scheme, such as notes://${uri}.`);
  const { name = uri, mimeType, size, annotations, list } = options;
  const listing = { ...common, name, mimeType, annotations };
  const hints = toCacheHints(options.cache, where);

  async function read(asked: string, variables: Variables, call: Call): Promise<object> {
    const value = await handler(variables, call.context);
    if (value === undefined) throw notFound(asked, call);
    if (isError(value)) throw value;
    const result = await toResourceResult(value, asked, mimeType, call.withhold);
    // What depends on the user's answers must not be served from a cache.
    return { ...(call.questions ? UNCACHED : hints), ...result, ...(base.scopes && { cacheScope: 'private' }) };
  }

  if (!isTemplate)
    return { ...base, kind: 'resource', key: normalizeUri(uri), listing: { uri, ...listing, size }, read };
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

function notFound(uri: string, call: Call): ProtocolError {
  const code = call.peer.revision.stateless ? CODES.invalidParams : CODES.legacyNotFound;
  return new ProtocolError(code, `There is no resource ${uri}.`, { uri });
}

export function checkUri(uri: unknown): string {
  if (typeof uri !== 'string') throw invalidParams("The resource's URI must be a string.");
  if (uri.length > LIMITS.uriLength) throw invalidParams(`The URI is longer than ${LIMITS.uriLength} characters.`);
  return uri;
}

/** A fixed URI wins over templates, and an earlier template over a later one. */
function findResource(uri: string, { core }: Call): [ResourceEntry | TemplateEntry, Variables] | undefined {
  const normal = normalizeUri(uri);
  const { resource, template } = core.catalogue.shelves;
  const fixed = resource.entries.get(normal);
  if (fixed) return [fixed, {}];
  let unfit: UnfitQuery | undefined;
  for (const entry of derive(template, 'by prefix', () => indexByPrefix(template.entries.values()))(normal)) {
    try {
      const variables = entry.template.match(normal);
      if (variables) return [entry, variables];
    } catch (error) {
      // A later template may take that query.
      if (!(error instanceof UnfitQuery)) throw error;
      unfit ??= error;
    }
  }
  if (unfit) throw unfit;
  return undefined;
}

/** The same for middleware, which is shown the request before anything is refused. */
function guessResource(call: Call): ReturnType<typeof findResource> {
  try {
    return findResource(checkUri(call.params.uri), call);
  } catch {
    return undefined;
  }
}

/** Gives `ctx.name`. A guard that compares with one spelling of a URI must not be passed by another. */
export function resourceSubject(call: Call): string | undefined {
  const { uri } = call.params;
  if (typeof uri !== 'string') return undefined;
  const fixed = call.core.catalogue.shelves.resource.entries.get(normalizeUri(uri));
  if (fixed) return fixed.listing.uri as string;
  // To a variable that takes a whole path, an escaped slash is a slash.
  return plainestUri(uri, /%2f/i.test(uri) && guessResource(call)?.[0].key.includes('{+'));
}

/** Shows middleware the variables that a template's handler gets, as the request's `arguments`. */
export function showVariables(call: Call): void {
  call.params.arguments = guessResource(call)?.[1] ?? {};
}

/** Gives the templates whose literal start fits a URI, in their order, without looking at the others. */
function indexByPrefix(entries: Iterable<TemplateEntry>): (uri: string) => TemplateEntry[] {
  const byPrefix = new Map<string, { entry: TemplateEntry; place: number }[]>();
  for (const [place, entry] of [...entries].entries()) {
    const { prefix } = entry.template;
    if (!byPrefix.get(prefix)?.push({ entry, place })) byPrefix.set(prefix, [{ entry, place }]);
  }
  const lengths = [...new Set([...byPrefix.keys()].map(({ length }) => length))];
  return (uri) =>
    lengths
      .flatMap((length) => (length <= uri.length && byPrefix.get(uri.slice(0, length))) || [])
      .sort((a, b) => a.place - b.place)
      .map(({ entry }) => entry);
}

export function readResource(call: Call): Eventually<object> {
  const uri = checkUri(call.params.uri);
  const [entry, variables = {}] = findResource(uri, call) ?? [];
  call.params.arguments = variables;
  if (entry) return throughLayers(entry, call, () => entry.read(uri, variables, call));
  return askInTurn(
    [...call.core.catalogue.shelves.template.entries.values()].filter(({ lastResort }) => lastResort),
    uri,
    call,
  );
}

/** Whoever may not read a resource may not hear that it changed. */
export function checkSubscribable(given: unknown, call: Call): string {
  const uri = checkUri(given);
  call.demandScopes(findResource(uri, call)?.[0].scopes);
  return uri;
}

async function askInTurn(entries: TemplateEntry[], uri: string, call: Call): Promise<object> {
  for (const entry of entries) {
    try {
      return await throughLayers(entry, call, () => entry.read(uri, {}, call));
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  throw notFound(uri, call);
}

function isNotFound(error: unknown): boolean {
  return error instanceof ProtocolError && (error.code === CODES.invalidParams || error.code === CODES.legacyNotFound);
}
