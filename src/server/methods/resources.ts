import type { ReadResourceResult } from '@modelcontextprotocol/client';
import type { Eventually } from '../../base/eventually.js';
import { UNCACHED } from '../../protocol/cache-hints.js';
import { downgrade } from '../../protocol/downgrade.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { checkUri, normalizeUri, plainestUri, UnfitQuery, type Variables } from '../../protocol/uri-template.js';
import type { ResourceEntry, TemplateEntry } from '../catalogue/entries.js';
import { notFound, toResourceResult } from '../results/resource-results.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import type { Procedure } from '../runtime/procedure.js';

export const READ_RESOURCE: Procedure = {
  asks: true,
  nameHeader: 'uri',
  subject: resourceSubject,
  prepare: showVariables,
  run: readResource,
  adopt: (value, call, calledNext) =>
    toResourceResult(value, checkUri(call.params.uri), undefined, call.withhold, calledNext),
  downgrade(result: ReadResourceResult, revision) {
    if (revision.stateless) return { ...UNCACHED, ...result };
    const contents = result.contents.map((one) => downgrade('item', one, revision));
    return { ...result, contents, ttlMs: undefined, cacheScope: undefined };
  },
};

/** A fixed URI wins over templates, and an earlier template over a later one. */
function findResource(uri: string, { core }: ServedCall): [ResourceEntry | TemplateEntry, Variables] | undefined {
  const normal = normalizeUri(uri);
  const { resource, template } = core.catalogue.shelves;
  const fixed = resource.entries.get(normal);
  if (fixed) return [fixed, {}];
  let unfit: UnfitQuery | undefined;
  for (const entry of template.derive('by prefix', () => indexByPrefix(template.entries.values()))(normal)) {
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
function guessResource(call: ServedCall): ReturnType<typeof findResource> {
  try {
    return findResource(checkUri(call.params.uri), call);
  } catch {
    return undefined;
  }
}

/** Gives `ctx.name`. A guard that compares with one spelling of a URI must not be passed by another. */
export function resourceSubject(call: ServedCall): string | undefined {
  const { uri } = call.params;
  if (typeof uri !== 'string') return undefined;
  const fixed = call.core.catalogue.shelves.resource.entries.get(normalizeUri(uri));
  if (fixed) return fixed.listing.uri as string;
  // To a variable that takes a whole path, an escaped slash is a slash.
  return plainestUri(uri, /%2f/i.test(uri) && guessResource(call)?.[0].name.includes('{+'));
}

/** Shows middleware the variables that a template's handler gets, as the request's `arguments`. */
function showVariables(call: ServedCall): void {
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

function readResource(call: ServedCall): Eventually<object> {
  const uri = checkUri(call.params.uri);
  const [entry, variables = {}] = findResource(uri, call) ?? [];
  call.params.arguments = variables;
  if (entry) return throughLayers(entry, call, () => entry.read(uri, variables, call));
  return askInTurn(
    call.core.catalogue.shelves.template.all.filter(({ lastResort }) => lastResort),
    uri,
    call,
  );
}

/** Whoever may not read a resource may not hear that it changed. */
export function checkSubscribable(given: unknown, call: ServedCall): string {
  const uri = checkUri(given);
  call.demandScopes(findResource(uri, call)?.[0].scopes);
  return uri;
}

async function askInTurn(entries: TemplateEntry[], uri: string, call: ServedCall): Promise<object> {
  for (const entry of entries) {
    try {
      return await throughLayers(entry, call, () => entry.read(uri, {}, call));
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  throw notFound(uri, call.revision);
}

function isNotFound(error: unknown): boolean {
  return error instanceof ProtocolError && (error.code === CODES.invalidParams || error.code === CODES.legacyNotFound);
}
