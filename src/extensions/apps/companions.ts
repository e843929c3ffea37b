import { andThen } from '../../base/eventually.js';
import { checksum } from '../../base/hash.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { findRevision } from '../../protocol/revisions.js';
import { toJson } from '../../protocol/sendable.js';
import { plainestUri } from '../../protocol/uri-template.js';
import type { Call } from '../../server/contract/call.js';
import type { ToolResult } from '../../server/contract/content.js';
import type { Tool, ToolChanges } from '../../server/contract/items.js';
import type { Companions } from '../../server/extension.js';
import { showsApps } from '../app-option/extension.js';
import type { AppOptions } from './options.js';
import type { PageLoad } from './page-load.js';
import { renderShell } from './shell.js';
import { appUrl, type Routes, serveView, type ViewReply } from './view-requests.js';
import { FIRST_PAGE, type PageRequest } from './wire.js';

const MIME_TYPE = 'text/html;profile=mcp-app';
const PAGE_LIMIT = 140_000;

/** An app as one tool shows it. */
interface Showing {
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
export function showApp(tool: Tool, companions: Companions, { app, options }: Omit<Showing, 'page'>): ToolChanges {
  const showing = { app, options, page: tool.options.page as Showing['page'] };
  const [read, write] = [`${tool.name}_page`, `${tool.name}_action`];
  const shell = renderShell(options, { name: options.name, read, write, size: options.size });
  const folder = `ui://${options.name}/${encodeURIComponent(tool.name)}`;
  const resourceUri = `${folder}/${checksum(shell)}.html`;
  const permissions = options.permissions && Object.fromEntries(options.permissions.map((name) => [name, {}]));
  const meta = { ui: { csp: options.csp ?? {}, permissions, prefersBorder: options.border } };

  function addDocument(uri: string): void {
    const { name } = tool;
    const about = { name, title: options.title, description: `The page of ${name}.`, mimeType: MIME_TYPE, meta };
    companions.resource(uri, { ...about, listed: uri === resourceUri }, (_, ctx) => ({
      contents: [{ uri: ctx.params.uri, mimeType: MIME_TYPE, text: shell, _meta: meta }],
    }));
  }

  function addCompanion(name: string, input: JsonObject, readOnlyHint: boolean): void {
    const description = `Serves the page that ${tool.name} shows. Only that page calls it: do not call it yourself.`;
    const about = { description, input, annotations: { readOnlyHint }, meta: { ui: { visibility: ['app'] } } };
    const entry: Tool = companions.tool(name, about, {
      listed: showsApps,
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
          : await serveView(
              app,
              input as Required<PageRequest>,
              { call, actions: [] },
              options.pageLimit ?? PAGE_LIMIT,
            );
        call.carriesFailure = status >= 400;
        return { content: [{ type: 'text', text: json }] };
      },
    });
  }

  addCompanion(read, READ_INPUT, true);
  addCompanion(write, WRITE_INPUT, false);
  addDocument(resourceUri);
  // The template keeps a URI working that a host cached before the document changed.
  addDocument(`${folder}/{hash}.html`);
  const given = tool.listing._meta as JsonObject | undefined;
  return {
    scopes: [...(tool.scopes ?? []), ...(options.scopes ?? [])],
    listing: { ...tool.listing, _meta: { ...given, ui: { ...(given?.ui as object), resourceUri } } },
    run: (args, call) => runAndRender(tool, showing, args, call),
  };
}

async function runAndRender(tool: Tool, showing: Showing, args: unknown, call: Call): Promise<ToolResult> {
  const result = await tool.run(args, call);
  if (result.isError || !findRevision(call.context.client.protocol).itemMeta) return result;
  const load: PageLoad = { call, input: args as JsonObject, result: call.returned, actions: [] };
  // The tool has done its work, so a page that fails must not fail it. The view fetches the page, and shows why.
  const page = await firstPage(showing, load).catch((error: unknown) => void call.disclose(error));
  return page === undefined ? result : { ...result, _meta: { ...result._meta, [FIRST_PAGE]: page.json } };
}

async function firstPage({ app, options, page }: Showing, load: PageLoad): Promise<ViewReply> {
  const path = page ? page(load.input as never) : `/${queryOf(load.input)}`;
  return serveView(app, { path }, load, options.pageLimit ?? PAGE_LIMIT);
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
