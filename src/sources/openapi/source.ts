import { pathToFileURL } from 'node:url';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { checkCount, checkOptions, checkStrings } from '../../base/options.js';
import type { Resolved } from '../../loader/references.js';
import type { McpServer } from '../../mcp-server.js';
import type { Context } from '../../server/contract/context.js';
import { locate } from '../locate.js';
import { present, SELECTION, type Selection } from '../selection.js';

export interface OpenApiOptions extends Selection {
  /** Where the API is. Its query goes with every request. Default: the document's first server. */
  baseUrl?: string | URL;
  /** Sent with every request, and only to the origin of `baseUrl`. A function is asked for each call. */
  headers?: Record<string, string> | ((ctx: Context) => Eventually<Record<string, string>>);
  /** Default: 50,000, since many hosts give up after a minute. */
  timeoutMs?: number;
  /** Folders and URLs under which the document's references may load, besides its own folder on this machine. */
  allowReferences?: string[];
}

export type OpenApiServer = McpServer & {
  /** The operations that could not become tools. */
  readonly skipped: { operation: string; reason: string }[];
};

const MOST_REPORTED = 10;

/** Offers each operation of an OpenAPI 3.0 or 3.1 document, in JSON or YAML, as a tool. */
export async function fromOpenApi(document: string | URL, options: OpenApiOptions = {}): Promise<OpenApiServer> {
  checkOptions(options, [...SELECTION, 'baseUrl', 'headers', 'timeoutMs', 'allowReferences'], 'fromOpenApi()');
  const { baseUrl, headers, allowReferences = [] } = options;
  checkCount(options.timeoutMs, 'fromOpenApi(): timeoutMs');
  checkStrings(allowReferences, 'fromOpenApi(): allowReferences');
  if (baseUrl !== undefined && !URL.canParse(String(baseUrl)))
    throw new TypeError('fromOpenApi(): baseUrl must be a URL, such as https://api.example.com/v1.');
  const fixed = typeof headers === 'object' ? headers : undefined;
  const unset = Object.keys(fixed ?? {}).find(
    (name) => typeof fixed?.[name] !== 'string' || /[\r\n]/.test(fixed[name].trim()),
  );
  if (unset) throw new TypeError(`fromOpenApi(): the header ${unset} needs one line of text.`);

  const { baked } = document as unknown as Resolved;
  const urls: URL[] = [];
  for (const place of [...allowReferences, ...(baked ? [] : [document])])
    urls.push(/^https?:/i.test(String(place)) ? new URL(place) : pathToFileURL(locate(place, fromOpenApi)));
  const from = baked ? undefined : urls.pop();
  const [{ loadDocument }, { serverFor }] = await Promise.all([import('./document.js'), import('./tools.js')]);
  const isOnApi = baseUrl !== undefined && new URL(baseUrl).origin === from?.origin;
  const server = serverFor(
    from ? await loadDocument(from, urls, isOnApi ? fixed : undefined) : (baked as JsonObject),
    from,
    options,
  );

  const { skipped } = server;
  for (const { operation, reason } of skipped.slice(0, MOST_REPORTED))
    console.error(`tsugite: ${operation} is not a tool, because ${reason}.`);
  if (skipped.length > MOST_REPORTED)
    console.error(`tsugite: ${skipped.length - MOST_REPORTED} more are not. The server's "skipped" lists them.`);
  return Object.assign(present(server, options), { skipped });
}
