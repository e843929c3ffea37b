import { type Caller, type Identity, toCaller } from '../../../auth/caller.js';
import { messageOf } from '../../../base/errors.js';
import type { Eventually } from '../../../base/eventually.js';
import { anonymousPeer } from '../../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE } from '../../../protocol/revisions.js';
import { plainestUri } from '../../../protocol/uri-template.js';
import type { ToolEntry } from '../../../server/catalogue/entries.js';
import { internalCall } from '../../../server/methods/methods.js';
import { errorResult, type ToolResult, textOf } from '../../../server/results/tool-results.js';
import type { Call } from '../../../server/runtime/call.js';
import { Connection } from '../../../server/runtime/connection.js';
import { bytesHeldBy } from '../../../server/runtime/handlers.js';
import { through, throughLayers } from '../../../server/runtime/middleware.js';
import { disclose } from '../../../server/runtime/replies.js';
import type { Service } from '../../../server/runtime/service.js';
import type { Refusal } from '../exchange.js';

export const PAGES_PATH = '/apps/';

/** Says who a browser's user is, as from the site's own cookie. A `Response`, such as a redirect to sign in, is sent as it is. */
export type Identify = (request: Request) => Eventually<Identity | Response | undefined | null | false>;

/** What a page needs of the endpoint that serves it. */
interface Surroundings {
  readonly service: Service;
  readonly identify: Identify | undefined;
  readonly address: string | undefined;
  /** Counts a request, unless it is refused. */
  admit(auth: Caller | undefined): Refusal | undefined;
}

function plain(status: number, text: string, seconds?: number): Response {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  return new Response(text, { status, headers: { ...headers, ...(seconds && { 'retry-after': String(seconds) }) } });
}

/** Serves `/apps/<name>/…` to a browser. */
export async function servePage(request: Request, surroundings: Surroundings): Promise<Response> {
  const { service, identify } = surroundings;
  const startedAt = performance.now();
  let auth: Caller | undefined;
  try {
    const identity = await identify?.(request);
    if (identity instanceof Response) return identity;
    if (identify && !identity) return plain(401, 'Sign in to see this page.');
    auth = identity ? toCaller(identity, 'pages.identify') : undefined;
  } catch (error) {
    service.report('pages.identify failed', { error });
    return plain(500, 'The server failed. Its log has the error.');
  }
  const refusal = surroundings.admit(auth);
  const response = refusal
    ? plain(refusal.status, refusal.error.message, refusal.seconds)
    : await serveApp(request, surroundings, auth);
  const { status } = response;
  // The rest of the path may hold what the person typed.
  const name = new URL(request.url).pathname.split('/')[2];
  const outcome = status < 400 ? 'ok' : refusal || status === 429 ? 'refused' : 'error';
  service.logRequest?.({ method: `${request.method} page`, params: { name }, auth, outcome, code: status, startedAt });
  return response;
}

async function serveApp(request: Request, { service, address }: Surroundings, auth?: Caller): Promise<Response> {
  const { pathname, search } = new URL(request.url);
  const [, base = '', name = '', slash] = /^(\/apps\/([^/]*))(\/)?/.exec(pathname) ?? [];
  const all = [...service.core.catalogue.shelves.tool.entries.values()].filter(({ site }) => site);
  // An app that was mounted with a prefix also answers to its bare name, while no other has that.
  const exact = all.filter((tool) => prefixOf(tool) + tool.site?.name === name);
  const tools = exact.length > 0 ? exact : all.filter(({ site }) => site?.name === name);
  const owners = new Set(tools.map(({ site }) => site?.owner));
  if (owners.size === 0) return plain(404, 'There is no such app.');
  if (owners.size > 1) return plain(409, `Several apps are named "${name}". Rename one, or mount it with a prefix.`);
  if (!slash) return new Response(null, { status: 308, headers: { location: `${base}/${search}` } });
  const connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
  const path = plainestUri(pathname.slice(base.length) + search);
  const bytes = bytesHeldBy(
    Math.min(Number(request.headers.get('content-length')) || 0, service.core.limits.messageBytes),
  );
  let refusal = '';
  // Like a companion, a page is open to whoever may call one of the tools that show it.
  for (const tool of tools) {
    const params = { name: tool.key, arguments: { method: request.method, path } };
    const call = internalCall('tools/call', params, { connection, peer: connection.peer, auth, address });
    try {
      service.handlers.admit(call, bytes);
    } catch (error) {
      return plain(429, messageOf(error), 1);
    }
    service.handlers.start(call, bytes);
    const serve = (): Promise<Response> | undefined => tool.site?.serve(request, base, call);
    const outcome = await asCallTo(tool, call, serve).finally(() => service.handlers.leave(call));
    if (outcome instanceof Response) return outcome;
    refusal = outcome;
  }
  return plain(403, refusal);
}

function prefixOf({ key, layers }: ToolEntry): string {
  return key.slice(0, key.length - (layers.at(-1)?.name ?? key).length);
}

/** Runs `serve` inside the scopes and middleware that guard a tool. If they refuse, it gives their reason. */
async function asCallTo(
  tool: ToolEntry,
  call: Call,
  serve: () => Promise<Response> | undefined,
): Promise<Response | string> {
  let response: Response | undefined;
  const hasFailed = (): boolean => (response?.status ?? 0) >= 400;
  const work = async (): Promise<object> => {
    response = await serve();
    return hasFailed() ? errorResult(`The page answered ${response?.status}.`) : { content: [] };
  };
  let refusal = 'This page is not open to you.';
  try {
    const result = (await through(call.core.middleware, call, () => throughLayers(tool, call, work))) as ToolResult;
    await call.writes?.settle();
    if (response && (!result.isError || hasFailed())) return response;
    if (result.isError) refusal = textOf(result);
  } catch (error) {
    refusal = messageOf(disclose(error, call));
  }
  // A route that has run is not tried again behind another tool.
  return response ? plain(403, refusal) : refusal;
}
