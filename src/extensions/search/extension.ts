import type { Tool as Listed } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../base/json.js';
import { ToolError } from '../../protocol/errors.js';
import { withoutHostKeys } from '../../schema/keys.js';
import { readJson } from '../../schema/repair.js';
import type { Call, Service } from '../../server/contract/call.js';
import type { Item, Tool, ToolChanges } from '../../server/contract/items.js';
import type { ToolOptions } from '../../server/contract/options.js';
import type { Extension } from '../../server/extension.js';
import { indexOf } from './ranking.js';

const MOST_CONSIDERED = 200;
/** Marks a tool with the search that has taken it off the list. */
const HIDDEN = 'tsugite/hidden';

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

/** The tools that one search stands for, in one server. */
interface Hidden {
  /** Each as it would be listed without the search. */
  readonly byName: ReadonlyMap<string, Item>;
  index?: ReturnType<typeof indexOf>;
}

/** Takes a server's tools off its list, and serves the three that are listed in their place. */
export class Search {
  readonly extension: Extension = { id: 'tsugite/search', options: ['search'], wrap: (tool) => this.#wrap(tool) };
  readonly #hidden = new WeakMap<readonly Item[], Hidden>();

  /** The three tools, to add to the server. Their work is done by the extension, unless a call names no tool. */
  tools(title: string): [name: string, options: ToolOptions, handler: (args: JsonObject) => unknown][] {
    const own = (changes: ToolChanges, options: ToolOptions): ToolOptions =>
      ({ ...options, search: { of: this, changes } }) as ToolOptions;
    const caller = (name: string, description: string, readOnly: boolean): ReturnType<Search['tools']>[number] => [
      name,
      own(
        { redirect: (params, service) => this.#redirect(params, service, readOnly) },
        {
          description,
          input: CALL_INPUT,
          annotations: readOnly ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: true },
        },
      ),
      (args) => {
        throw new ToolError(
          `There is no ${readOnly ? 'read-only ' : ''}tool "${args.name}". Search for its name${readOnly ? ', or use the other call tool' : ''}. A tool that is listed is called directly.`,
        );
      },
    ];
    const description = `Finds tools of ${title}, which are too many to list, with their input schemas. Search before you call one.`;
    const run = (args: unknown, call: Call): Promise<object> => this.#search(args as { query: string }, call);
    return [
      [
        'search_tools',
        own({ run }, { description, input: SEARCH_INPUT, annotations: { readOnlyHint: true } }),
        () => {},
      ],
      caller('call_read_only_tool', 'Calls a tool that a search found with readOnly: true.', true),
      caller('call_tool', 'Calls any tool that a search found.', false),
    ];
  }

  #wrap({ options, listed, listing }: Tool): ToolChanges | undefined {
    const own = options.search as { of: Search; changes: ToolChanges } | undefined;
    if (own?.of === this) return own.changes;
    // Hosts find a page through its tool's listing, and a task's handle names a tool that is listed beside it.
    if (!listed || options.task || (listing._meta as JsonObject | undefined)?.ui) return undefined;
    return { listed: false, options: { ...options, [HIDDEN]: { by: this, listed } } };
  }

  #hiddenIn(service: Service): Hidden {
    const tools = service.items('tool');
    let found = this.#hidden.get(tools);
    if (!found) {
      const byName = new Map<string, Item>();
      for (const tool of tools) {
        const mark = tool.options[HIDDEN] as { by: Search; listed: Item['listed'] } | undefined;
        if (mark?.by === this) byName.set(tool.name, { ...tool, listed: mark.listed });
      }
      found = { byName };
      this.#hidden.set(tools, found);
    }
    return found;
  }

  /** Shows only what a `tools/list` would show this caller, after scopes and the middleware that filters lists. */
  async #search({ query, limit = 5 }: { query: string; limit?: number }, call: Call): Promise<object> {
    const hidden = this.#hiddenIn(call.service);
    hidden.index ??= indexOf(hidden.byName.values());
    const found = [...new Set([query.trim(), ...(await hidden.index)(query)])]
      .flatMap((name) => hidden.byName.get(name) ?? [])
      .filter((tool) => call.sees(tool))
      .slice(0, MOST_CONSIDERED);
    const listed = await call.guard('tools/list', {}, () => ({ tools: found.map(({ listing }) => listing) }));
    const tools = ((listed.tools ?? []) as Listed[])
      .slice(0, limit)
      .map(({ name, description, inputSchema, annotations }) => ({
        name,
        description,
        readOnly: isReadOnly(annotations),
        inputSchema,
      }));
    return { tools };
  }

  /** A request for a call tool becomes a request for the one that it names, so every guard sees the real name. */
  #redirect(params: JsonObject, service: Service, readOnly: boolean): JsonObject | undefined {
    const args = typeof params.arguments === 'string' ? readJson(params.arguments) : params.arguments;
    if (!isObject(args)) return undefined;
    // The tool itself refuses any other key, which would be lost on the way.
    const isOwn = (key: string): boolean => Object.hasOwn(CALL_INPUT.properties, key);
    if (!Object.keys(withoutHostKeys(args, isOwn)).every(isOwn)) return undefined;
    const target = this.#hiddenIn(service).byName.get(args.name as string);
    if (!target || (readOnly && !isReadOnly(target.listing.annotations as Listed['annotations']))) return undefined;
    return { ...params, name: target.name, arguments: args.arguments };
  }
}

function isReadOnly(hints: Listed['annotations']): boolean {
  return hints?.readOnlyHint === true && hints.destructiveHint !== true;
}
