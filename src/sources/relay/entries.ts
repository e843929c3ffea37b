import type { Tool } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../base/json.js';
import { showsApps } from '../../extensions/app-option/extension.js';
import { normalizeUri, UriTemplate } from '../../protocol/uri-template.js';
import { foreignCheck } from '../../schema/foreign.js';
import { findHeaderParameters } from '../../schema/header-parameters.js';
import { wrapInObject } from '../../schema/host-safe.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import type { Entry, EntryCall, TemplateEntry, ToolEntry } from '../../server/catalogue/entries.js';
import { type Completers, plainEntry } from '../../server/catalogue/entries.js';
import { toToolResult } from '../../server/results/tool-results.js';
import type { Lists } from '../../transport/client/lists.js';
import { mirroredHeaders } from '../../transport/client/mirrored.js';
import { type Selection, select } from '../selection.js';
import { withAllDigits } from './digits.js';
import type { Upstream } from './upstream.js';

const NO_MATCH = { prefix: '', match: () => undefined };

/** An entry for each item of another server's lists. They leave the validation of values to that server. */
export function entriesFor(
  { tools, prompts, resources, resourceTemplates }: Lists,
  upstream: Upstream,
  selection: Selection,
): Entry[] {
  const read = (uri: string, _: unknown, call: EntryCall): Promise<object> => reader(upstream, uri, call);
  return [
    ...tools.flatMap((tool) => toolEntry(tool, upstream, selection) ?? []),
    ...prompts.map(
      (prompt): Entry => ({
        ...plainEntry(prompt.name, prompt),
        kind: 'prompt',
        completers: completers(upstream, { type: 'ref/prompt', name: prompt.name }),
        check: foreignCheck({ properties: Object.fromEntries((prompt.arguments ?? []).map(({ name }) => [name, {}])) }),
        run: (args, call) => upstream.request(call, 'prompts/get', { name: prompt.name, arguments: args }),
      }),
    ),
    ...resources.map(
      (resource): Entry => ({ ...plainEntry(normalizeUri(resource.uri), resource), kind: 'resource', read }),
    ),
    ...resourceTemplates.map(
      (listing): Entry => ({
        ...plainEntry(listing.uriTemplate, listing),
        kind: 'template',
        template: unlessFaulty(() => new UriTemplate(listing.uriTemplate)) ?? NO_MATCH,
        completers: completers(upstream, { type: 'ref/resource', uri: listing.uriTemplate }),
        list: undefined,
        read,
      }),
    ),
  ];
}

/** For the resources that the server has and does not list, such as those that its results link to. */
export function unlistedResources(upstream: Upstream): TemplateEntry {
  return {
    ...plainEntry(crypto.randomUUID(), {}),
    kind: 'template',
    listed: false,
    lastResort: true,
    template: NO_MATCH,
    completers: new Map(),
    list: undefined,
    read: (uri, _, call) => reader(upstream, uri, call),
  };
}

async function reader(upstream: Upstream, uri: string, call: EntryCall): Promise<object> {
  // Who may read it here is not for the other server to say.
  return { ...(await upstream.request(call, 'resources/read', { uri })), cacheScope: 'private' };
}

function unlessFaulty<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

function toolEntry(tool: Tool, upstream: Upstream, selection: Selection): ToolEntry | undefined {
  const { execution, outputSchema, ...listed } = tool;
  const ui = isObject(tool._meta?.ui) ? tool._meta.ui : undefined;
  const forAppsOnly = Array.isArray(ui?.visibility) && !ui.visibility.includes('model');
  const shown = select(selection, tool);
  // The tasks of 2025-11-25 are not relayed, so such a tool could never be called.
  if (!shown || execution?.taskSupport === 'required') return undefined;
  const wraps = outputSchema && outputSchema.type !== 'object';
  const headers = unlessFaulty(() => findHeaderParameters(tool.inputSchema as JsonSchema, '')) ?? [];
  return {
    ...plainEntry(shown.name, {
      ...listed,
      ...shown,
      outputSchema: wraps ? wrapInObject(outputSchema as JsonSchema, 'result') : outputSchema,
    }),
    kind: 'tool',
    wrappers: [],
    headers,
    keepsName: forAppsOnly,
    listed: !forAppsOnly || showsApps,
    check: foreignCheck(tool.inputSchema as JsonSchema),
    async run(args: unknown, call: EntryCall) {
      const mirrored = mirroredHeaders(headers, args);
      const result = await upstream.request(call, 'tools/call', { name: tool.name, arguments: args }, mirrored);
      const exact = withAllDigits({ content: [], ...result }, outputSchema !== undefined);
      const data = exact.structuredContent;
      const structuredContent = wraps && data !== undefined ? { result: data } : data;
      return toToolResult({ ...exact, structuredContent }, {}, true);
    },
  };
}

function completers(upstream: Upstream, ref: JsonObject): Completers {
  return {
    get: (name) => (value, others, call) =>
      upstream.complete(call, { ref, argument: { name, value }, context: { arguments: others } }),
  };
}
