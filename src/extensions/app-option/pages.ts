import type { Identity } from '../../auth/caller.js';
import { textResponse } from '../../base/body.js';
import type { Eventually } from '../../base/eventually.js';
import { plainestUri } from '../../protocol/uri-template.js';
import type { Call } from '../../server/contract/call.js';
import type { ToolResult } from '../../server/contract/content.js';
import type { Item } from '../../server/contract/items.js';
import type { Route } from '../../server/extension.js';
import { errorResult, textOf } from '../../server/results/tool-results.js';
import { appOf } from './extension.js';

/** Says who a browser's user is, as from the site's own cookie. A `Response`, such as a redirect to sign in, is sent as it is. */
export type Identify = (request: Request) => Eventually<Identity | Response | undefined | null | false>;

export interface PagesOption {
  /** Also serves each app to browsers, at `/apps/<name>/`. With `auth`, it needs `identify`. */
  pages?: boolean | { identify: Identify };
}

/** The routes that a transport's option `pages` asks for. */
export function pageRoutes({ pages }: PagesOption, hasAuth: boolean, where: string): [string, Route][] {
  if (!pages) return [];
  if (pages === true ? hasAuth : typeof pages.identify !== 'function')
    throw new TypeError(
      `${where}: browsers send no token, so pages needs a way to tell their user: pages: { identify: (request) => ({ subject, scopes }) }.`,
    );
  return [
    [
      '/apps/',
      { identify: pages === true ? undefined : pages.identify, run: (request, _, call) => serveApp(request, call) },
    ],
  ];
}

async function serveApp(request: Request, call: Call): Promise<Response> {
  const { pathname, search } = new URL(request.url);
  const { params } = call.context;
  const [, name = '', rest = ''] = /^\/apps\/([^/]*)(.*)/.exec(params.path as string) ?? [];
  // For the log. The rest of the path may hold what the person typed.
  params.name = name;
  const base = pathname.slice(0, pathname.length - rest.length);
  const all = call.service.items('tool').filter(appOf);
  // An app that was mounted with a prefix also answers to its bare name, while no other has that.
  const exact = all.filter((tool) => prefixOf(tool) + appOf(tool)?.name === name);
  const tools = exact.length > 0 ? exact : all.filter((tool) => appOf(tool)?.name === name);
  const apps = new Set(tools.map(appOf));
  if (apps.size === 0) return textResponse(404, 'There is no such app.');
  if (apps.size > 1)
    return textResponse(409, `Several apps are named "${name}". Rename one, or mount it with a prefix.`);
  if (!rest) return new Response(null, { status: 308, headers: { location: `${base}/${search}` } });
  const args = { method: request.method, path: plainestUri(rest + search) };
  let refusal = '';
  // Like a companion, a page is open to whoever may call one of the tools that show it.
  for (const tool of tools) {
    const outcome = await asCallTo(tool, args, call, (inner) => appOf(tool)?.serve(request, base, inner));
    if (outcome instanceof Response) return outcome;
    refusal = outcome;
  }
  return textResponse(403, refusal);
}

function prefixOf({ name, ownName }: Item): string {
  return name.slice(0, name.length - ownName.length);
}

/** Runs `serve` inside the scopes and middleware that guard a tool. If they refuse, it gives their reason. */
async function asCallTo(
  { name }: Item,
  args: object,
  call: Call,
  serve: (call: Call) => Promise<Response> | undefined,
): Promise<Response | string> {
  let response: Response | undefined;
  const hasFailed = (): boolean => (response?.status ?? 0) >= 400;
  let refusal = 'This page is not open to you.';
  try {
    const result = (await call.guard('tools/call', { name, arguments: { ...args } }, async (inner) => {
      response = await serve(inner);
      return hasFailed() ? errorResult(`The page answered ${response?.status}.`) : { content: [] };
    })) as ToolResult;
    if (response && (!result.isError || hasFailed())) return response;
    if (result.isError) refusal = textOf(result);
  } catch (error) {
    refusal = call.disclose(error).message;
  }
  // A route that has run is not tried again behind another tool.
  return response ? textResponse(403, refusal) : refusal;
}
