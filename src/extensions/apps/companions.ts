import { andThen } from '../../base/eventually.js';
import { checksum } from '../../base/hash.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { APPS_EXTENSION } from '../../protocol/peer.js';
import { toJson } from '../../protocol/sendable.js';
import { plainestUri } from '../../protocol/uri-template.js';
import type { Entry, ToolEntry } from '../../server/catalogue/entries.js';
import { defineResource } from '../../server/catalogue/resources.js';
import { defineTool } from '../../server/catalogue/tools.js';
import { showsApps } from '../../server/extension.js';
import type { ToolResult } from '../../server/results/tool-results.js';
import type { Call } from '../../server/runtime/call.js';
import { disclose } from '../../server/runtime/replies.js';
import { serveBrowser } from './browser-requests.js';
import type { AppOptions } from './options.js';
import type { Visit } from './page-load.js';
import { renderShell } from './shell.js';
import { appUrl, type Relayed, type Routes, relay } from './view-requests.js';
import { FIRST_PAGE, type PageRequest } from './wire.js';

const MIME_TYPE = 'text/html;profile=mcp-app';
const PAGE_LIMIT = 140_000;

/** An app as one tool shows it. */
export interface Showing {
  readonly app: Routes;
  readonly options: AppOptions;
  readonly page: ((input: never) => string) | undefined;
}

const TEXT = { type: 'string' };
const HEADERS = { type: 'object', properties: {}, additionalProperties: TEXT };

const READ_INPUT = {
  type: 'object',
  properties: { path: TEXT, headers: HEADERS, input: { type: 'object', properties: {}, additionalProperties: true } },
};

const WRITE_INPUT = {
  type: 'object',
  properties: {
    method: { ...TEXT, enum: ['POST', 'PUT', 'PATCH', 'DELETE'] },
    path: TEXT,
    headers: HEADERS,
    body: TEXT,
  },
  required: ['method', 'path'],
};

/** The calls to a companion that ask for the first page, from the tool's arguments. */
const firstPages = new WeakSet<Call>();

/**
 * All that `app:` on a tool declares. Each tool gets its own document and companions, so that a view knows
 * its tool even where the host tells it nothing, and each companion has exactly one tool's guards.
 */
export function expandTool(bare: ToolEntry, showing: Showing): Entry[] {
  const { app, options } = showing;
  const tool = options.scopes?.length
    ? { ...bare, scopes: [...new Set([...(bare.scopes ?? []), ...options.scopes])] }
    : bare;
  const [read, write] = [`${tool.key}_page`, `${tool.key}_action`];
  const shell = renderShell(options, { name: options.name, read, write, size: options.size });
  const folder = `ui://${options.name}/${encodeURIComponent(tool.key)}`;
  const resourceUri = `${folder}/${checksum(shell)}.html`;
  const permissions = options.permissions && Object.fromEntries(options.permissions.map((name) => [name, {}]));
  const meta = { ui: { csp: options.csp ?? {}, permissions, prefersBorder: options.border } };
  const guards = { scopes: tool.scopes, layers: tool.layers };

  function document(uri: string): Entry {
    const listed = {
      name: tool.key,
      title: options.title,
      description: `The page of ${tool.key}.`,
      mimeType: MIME_TYPE,
      meta,
    };
    const entry = defineResource(uri, listed, (_, ctx) => ({
      contents: [{ uri: ctx.params.uri, mimeType: MIME_TYPE, text: shell, _meta: meta }],
    }));
    return { ...entry, ...guards, unlisted: uri !== resourceUri };
  }

  function companion(name: string, input: JsonObject, readOnlyHint: boolean): ToolEntry {
    const description = `Serves the page that ${tool.key} shows. Only that page calls it: do not call it yourself.`;
    const entry = defineTool(
      name,
      { description, input, annotations: { readOnlyHint }, meta: { ui: { visibility: ['app'] } } },
      () => {},
    );
    return {
      ...entry,
      ...guards,
      companionOf: tool.key,
      shownTo: showsApps,
      // The tool's guards judge a first page by the tool's own arguments, and any other by its method and path.
      check(args, call) {
        if (firstPages.has(call)) return tool.check(args, call);
        return andThen(entry.check(args, call), (checked) => {
          if (checked.issues) return checked;
          const asked = checked.value as PageRequest;
          if (asked.path !== undefined) {
            const { pathname, search } = appUrl(asked.path);
            return { value: { method: 'GET', ...asked, path: plainestUri(pathname + search) } };
          }
          firstPages.add(call);
          return tool.check((asked.input ?? {}) as JsonObject, call);
        });
      },
      async run(input, call) {
        const { json, status } = firstPages.has(call)
          ? await firstPage(showing, { call, input: input as JsonObject, actions: [] })
          : await relay(app, input as Required<PageRequest>, { call, actions: [] }, options.pageLimit ?? PAGE_LIMIT);
        call.carriesFailure = status >= 400;
        return { content: [{ type: 'text', text: json }] };
      },
    };
  }

  const given = tool.listing._meta as JsonObject | undefined;
  const showingTool: ToolEntry = {
    ...tool,
    extensions: [...(tool.extensions ?? []), APPS_EXTENSION],
    listing: { ...tool.listing, _meta: { ...given, ui: { ...(given?.ui as object), resourceUri } } },
    site: {
      name: options.name,
      owner: app,
      serve: (request, base, call) => serveBrowser(showing, request, base, call),
    },
    run: (args, call) => runAndRender(tool, showing, args, call),
  };
  // The template keeps a URI working that a host cached before the document changed.
  return [
    showingTool,
    companion(read, READ_INPUT, true),
    companion(write, WRITE_INPUT, false),
    document(resourceUri),
    document(`${folder}/{hash}.html`),
  ];
}

async function runAndRender(tool: ToolEntry, showing: Showing, args: unknown, call: Call): Promise<ToolResult> {
  let visit: Visit | undefined;
  const result = (await tool.run(args, call, (input, value) => {
    visit = { call, input: input as JsonObject, result: value, actions: [] };
  })) as ToolResult;
  if (!visit || result.isError || !call.peer.revision.itemMeta) return result;
  // The tool has done its work, so a page that fails must not fail it. The view fetches the page, and shows why.
  const page = await firstPage(showing, visit).catch((error: unknown) => void disclose(error, call));
  return page === undefined ? result : { ...result, _meta: { ...result._meta, [FIRST_PAGE]: page.json } };
}

async function firstPage({ app, options, page }: Showing, visit: Visit): Promise<Relayed> {
  const path = page ? page(visit.input as never) : `/${queryOf(visit.input)}`;
  return relay(app, { path }, visit, options.pageLimit ?? PAGE_LIMIT);
}

function queryOf(input: unknown): string {
  const query = new URLSearchParams();
  const json = toJson(input, 'input');
  for (const [name, value] of Object.entries(isObject(json) ? json : {})) {
    for (const item of [value].flat())
      if (item != null) query.append(name, typeof item === 'string' ? item : JSON.stringify(item));
  }
  return query.size > 0 ? `?${query}` : '';
}
