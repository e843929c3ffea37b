import type { Tool } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../base/json.js';
import { ToolError } from '../protocol/errors.js';
import { withoutHostKeys } from '../schema/keys.js';
import { readJson } from '../schema/repair.js';
import { type AnyServer, CORE, type Core, coreOf } from '../server/catalogue/core.js';
import type { Entry, ToolEntry } from '../server/catalogue/entries.js';
import { defineTool } from '../server/catalogue/tools.js';
import { derive, isShown } from '../server/methods/lists.js';
import { internalCall } from '../server/methods/methods.js';
import { toToolResult } from '../server/results/tool-results.js';
import type { Call } from '../server/runtime/call.js';
import { through } from '../server/runtime/middleware.js';
import { McpServer } from '../server/server.js';

const MOST_CONSIDERED = 200;

const SEARCH_INPUT = {
  type: 'object',
  properties: {
    query: { type: 'string', maxLength: 500, description: 'Words for what you want to do, or a name.' },
    limit: { type: 'integer', minimum: 1, maximum: 20, description: 'Default: 5.' },
  },
  required: ['query'],
};
const CALL_INPUT = {
  type: 'object',
  properties: { name: { type: 'string' }, arguments: { type: 'object', properties: {}, additionalProperties: true } },
  required: ['name'],
};

/** The same server, with a search tool and two call tools in the place of its list. Tools that show a page stay listed. */
export function withSearch(server: AnyServer): McpServer {
  const inner = coreOf(server, 'withSearch()');
  const { info, instructions, limits } = inner;
  const outer = new McpServer({ ...info, instructions, limits });
  // Shared, so that the server's middleware still sees every request, lists included.
  outer[CORE].middleware = inner.middleware;
  const { catalogue } = outer[CORE];
  const group = {};
  const hide = (entry: Entry): Entry => {
    const stays =
      entry.kind !== 'tool' || entry.expand || entry.group || (entry.listing._meta as JsonObject | undefined)?.ui;
    return stays ? entry : { ...entry, group, unlisted: true };
  };

  const searching = defineTool(
    'search_tools',
    {
      description: `Finds tools of ${info.title ?? info.name}, which are too many to list, with their input schemas. Search before you call one.`,
      input: SEARCH_INPUT,
      annotations: { readOnlyHint: true },
    },
    () => {},
  );
  catalogue.add({
    ...searching,
    async run(input: unknown, call: Call) {
      const { query, limit = 5 } = input as { query: string; limit?: number };
      const tools = (await visible(await find(query, group, call.core), call))
        .slice(0, limit)
        .map(({ name, description, inputSchema, annotations }) => ({
          name,
          description,
          readOnly: isReadOnly(annotations),
          inputSchema,
        }));
      return toToolResult({ tools });
    },
  });
  catalogue.add(caller('call_read_only_tool', 'Calls a tool that a search found with readOnly: true.', group, true));
  catalogue.add(caller('call_tool', 'Calls any tool that a search found.', group, false));
  inner.catalogue.mirror(catalogue, hide);
  return outer;
}

function isReadOnly(hints: Tool['annotations']): boolean {
  return hints?.readOnlyHint === true && hints.destructiveHint !== true;
}

/** A request for this tool becomes a request for the one that it names, so every guard sees the real name. */
function caller(name: string, description: string, group: object, readOnly: boolean): ToolEntry {
  const annotations = readOnly ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: true };
  const refusing = defineTool(name, { description, input: CALL_INPUT, annotations }, (args) => {
    throw new ToolError(
      `There is no ${readOnly ? 'read-only ' : ''}tool "${(args as JsonObject).name}". Search for its name${readOnly ? ', or use the other call tool' : ''}.`,
    );
  });
  return {
    ...refusing,
    redirect(params, core) {
      const args = typeof params.arguments === 'string' ? readJson(params.arguments) : params.arguments;
      if (!isObject(args)) return undefined;
      // The tool itself refuses any other key, which would be lost on the way.
      const isOwn = (key: string): boolean => Object.hasOwn(CALL_INPUT.properties, key);
      if (!Object.keys(withoutHostKeys(args, isOwn)).every(isOwn)) return undefined;
      const target = core.catalogue.shelves.tool.entries.get(args.name as string);
      if (target?.group !== group || (readOnly && !isReadOnly(target.listing.annotations as Tool['annotations'])))
        return undefined;
      return { ...params, name: target.key, arguments: args.arguments };
    },
  };
}

let segmenter: Intl.Segmenter | undefined;

function tokenize(text: string): string[] {
  const words = text.replace(/([a-z])([A-Z])/g, '$1 $2').match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.flatMap((word) => {
    if (/^\w+$/.test(word)) return word;
    // Japanese, Chinese and Thai put no spaces between words.
    segmenter ??= new Intl.Segmenter(undefined, { granularity: 'word' });
    return Array.from(segmenter.segment(word), ({ segment }) => segment);
  });
}

/** The group's tools in the server that is being served, best match first. */
async function find(query: string, group: object, core: Core): Promise<ToolEntry[]> {
  const { default: MiniSearch } = await import('minisearch');
  const shelf = core.catalogue.shelves.tool;
  const index = derive(shelf, group, () => {
    const made = new MiniSearch({
      fields: ['id', 'title', 'description'],
      tokenize,
      processTerm: (term) => term.toLowerCase().replace(/(?<=\w{2}[^s])s$/, ''),
      searchOptions: {
        boost: { id: 2, title: 2 },
        prefix: (term) => term.length > 2,
        fuzzy: (term) => term.length > 4 && 1,
      },
    });
    for (const { key, group: its, listing } of shelf.entries.values()) {
      const [title, ...rest] = String(listing.description ?? '').split('\n');
      if (its === group) made.add({ id: key, title, description: rest.join(' ') });
    }
    return made;
  });
  const names = new Set([query.trim(), ...index.search(query).map(({ id }) => id as string)]);
  return [...names].flatMap((name) => shelf.entries.get(name) ?? []).filter((entry) => entry.group === group);
}

/** What of these a `tools/list` would show this caller, after scopes and the middleware that filters lists. */
async function visible(found: ToolEntry[], call: Call): Promise<Tool[]> {
  const tools = found
    .filter((entry) => isShown(entry, call))
    .slice(0, MOST_CONSIDERED)
    .map(({ listing }) => listing);
  const listing = internalCall('tools/list', {}, call);
  return ((await through(call.core.middleware, listing, () => ({ tools }))) as { tools?: Tool[] }).tools ?? [];
}
