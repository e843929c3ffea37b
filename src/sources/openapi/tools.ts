import { messageOf } from '../../base/errors.js';
import { checksum } from '../../base/hash.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { McpServer } from '../../mcp-server.js';
import { ToolError } from '../../protocol/errors.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { shorten } from '../../schema/issues.js';
import type { Context } from '../../server/contract/context.js';
import { generated } from '../generated.js';
import { checkSelection, select } from '../selection.js';
import { follow } from './document.js';
import { describeOperation, type Operation } from './operation.js';
import { buildRequest } from './request.js';
import { exchange } from './response.js';
import type { OpenApiOptions, OpenApiServer } from './source.js';

const READS = { readOnlyHint: true };
const HINTS = {
  get: READS,
  head: READS,
  options: READS,
  // A POST can do anything, so it keeps the protocol's cautious defaults.
  post: { readOnlyHint: false },
  put: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  patch: { readOnlyHint: false, destructiveHint: true },
  delete: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  trace: undefined,
};

/** With a server's name of up to 12 characters, every host has room for its prefix. */
const [LONGEST_NAME, LONGEST_SERVER_NAME] = [46, 12];
const LONGEST_DESCRIPTION = 1000;

const word = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^a-z\d]+/gi, '_')
    .replace(/^_|_$/g, '');

/** `from` is where the document was read. */
export function serverFor(document: JsonObject, from: URL | undefined, options: OpenApiOptions): OpenApiServer {
  const { title = 'API', version = '0.0.0' } = (document.info ?? {}) as JsonObject;
  const name = word(String(title)).toLowerCase().slice(0, LONGEST_SERVER_NAME).replace(/_$/, '') || 'api';
  const server = Object.assign(new McpServer({ name, title: String(title), version: String(version) }), {
    skipped: [] as OpenApiServer['skipped'],
  });
  const declared = serverUrl(document, from) ?? (from?.host ? new URL('/', from) : undefined);
  const base = options.baseUrl === undefined ? declared : new URL(options.baseUrl);
  if (!base || !/^https?:$/.test(base.protocol))
    throw new TypeError('The OpenAPI document names no server on the web. Pass baseUrl (--base-url).');
  if (options.baseUrl === undefined && options.headers && from?.host && from.origin !== base.origin)
    throw new TypeError(
      `The document at ${from.origin} would have your headers sent to ${base.origin}. If that is right, pass it as baseUrl.`,
    );
  const fixed = Object.keys(typeof options.headers === 'object' ? options.headers : {}).map((header) =>
    header.toLowerCase(),
  );

  const found = listOperations(document, server.skipped);
  checkSelection(
    options,
    found.map((one) => one.name),
    `The API "${title}"`,
  );
  for (const { name: own, method, path, item } of found) {
    const given = item[method] as JsonObject;
    const said = [...new Set([given.deprecated && 'Deprecated.', given.summary, given.description])]
      .filter(Boolean)
      .join('\n');
    const shown = select(options, {
      name: own,
      description: shorten(said.trim(), LONGEST_DESCRIPTION) || `${method.toUpperCase()} ${path}`,
    });
    if (!shown) continue;
    let operation: Operation;
    let at = base;
    try {
      if (method === 'trace') throw new Error('a TRACE would show the credentials');
      const its = serverUrl(given, from) ?? serverUrl(item, from);
      if (its && its.href !== declared?.href) {
        if (its.origin !== (declared ?? base).origin) throw new Error(`it is on another host, ${its.host}`);
        at = new URL(its.pathname + base.search, base);
      }
      operation = describeOperation(document, method, path, item, fixed);
    } catch (error) {
      server.skipped.push({ operation: `${method.toUpperCase()} ${path}`, reason: messageOf(error) });
      continue;
    }
    const listed = {
      description: shown.description,
      input: generated(operation.input),
      annotations: { ...HINTS[method], openWorldHint: true },
    };
    server.tool(shown.name, listed, (input, ctx) => call(operation, input as JsonObject, at, ctx, options));
  }
  return server;
}

async function call(
  operation: Operation,
  input: JsonObject,
  base: URL,
  ctx: Context,
  { headers, timeoutMs = 50_000 }: OpenApiOptions,
): Promise<unknown> {
  const { url, init } = buildRequest(operation, input, base);
  const added = Object.entries((typeof headers === 'function' ? await headers(ctx) : headers) ?? {});
  for (const [name, value] of added) init.headers.set(name, value);
  const secrets = [...added.map(([, value]) => value.replace(/^\w+ /, '')), ...base.searchParams.values()].filter(
    ({ length }) => length >= 8,
  );
  const stop = new AbortController();
  const timer = setTimeout(
    () =>
      stop.abort(new ToolError(`The API gave no answer in ${timeoutMs / 1000} s. It may still have done the work.`)),
    timeoutMs,
  );
  ctx.signal.throwIfAborted();
  ctx.signal.addEventListener('abort', () => stop.abort(ctx.signal.reason));
  return exchange(url, { ...init, signal: stop.signal }, DEFAULT_LIMITS.resultBytes, secrets).finally(() =>
    clearTimeout(timer),
  );
}

interface Found {
  name: string;
  method: keyof typeof HINTS;
  path: string;
  item: JsonObject;
}

function listOperations(document: JsonObject, skipped: OpenApiServer['skipped']): Found[] {
  const taken = new Set<string>();
  return Object.entries(document.paths ?? {}).flatMap(([path, given]) => {
    let item: JsonObject;
    try {
      item = follow((given ?? {}) as JsonObject, document);
    } catch (error) {
      skipped.push({ operation: path, reason: messageOf(error) });
      return [];
    }
    const methods = (Object.keys(HINTS) as Found['method'][]).filter(
      (method) => !path.startsWith('x-') && isObject(item[method]),
    );
    return methods.map((method) => {
      const wanted = (
        word(String((item[method] as JsonObject).operationId ?? '')) || word(`${method} ${path}`)
      ).replace(/^\d/, '_$&');
      const fits = wanted.length <= LONGEST_NAME && !taken.has(wanted);
      const name = fits ? wanted : `${wanted.slice(0, LONGEST_NAME - 8)}_${checksum(`${method} ${path}`)}`;
      taken.add(name);
      return { name, method, path, item };
    });
  });
}

function serverUrl({ servers }: JsonObject, from: URL | undefined): URL | undefined {
  const [first] = (Array.isArray(servers) ? servers : []) as {
    url?: string;
    variables?: Record<string, { default?: string }>;
  }[];
  const url = first?.url?.replace(/\{([^}]+)\}/g, (all, name: string) => first.variables?.[name]?.default ?? all);
  return url !== undefined && URL.canParse(url, from?.href) ? new URL(url, from) : undefined;
}
