import { messageOf } from '../../protocol/errors.js';
import type { Eventually } from '../../protocol/eventually.js';
import { anonymousPeer } from '../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE } from '../../protocol/revisions.js';
import type { Call } from '../../server/call.js';
import { type Caller, type Identity, toCaller } from '../../server/caller.js';
import { Connection } from '../../server/connection.js';
import type { ToolEntry } from '../../server/entries.js';
import { through, throughLayers } from '../../server/middleware.js';
import { disclose } from '../../server/replies.js';
import { internalCall } from '../../server/routes.js';
import type { Service } from '../../server/service.js';

export const PAGES_PATH = '/apps/';

/** Says who a browser's user is, as from the site's own cookie. A `Response`, such as a redirect to sign in, is sent as it is. */
export type Identify = (request: Request) => Eventually<Identity | Response | undefined | null | false>;

function plain(status: number, text: string): Response {
  return new Response(text, {
    status,
    headers: { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' },
  });
}

/** Serves `/apps/<name>/…` to a browser. */
export async function servePage(request: Request, service: Service, identify: Identify | undefined): Promise<Response> {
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
  let refusal = '';
  // Like a companion, a page is open to whoever may call one of the tools that show it.
  for (const tool of tools) {
    const outcome = await asCallTo(tool, service, auth, (call) => tool.site?.serve(request, base, call));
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
  service: Service,
  auth: Caller | undefined,
  serve: (call: Call) => Promise<Response> | undefined,
): Promise<Response | string> {
  const connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
  const call = internalCall(
    'tools/call',
    { name: tool.key, arguments: {} },
    { connection, peer: connection.peer, auth },
  );
  let response: Response | undefined;
  const work = async (): Promise<object> => {
    response = await serve(call);
    return { content: [] };
  };
  try {
    await through(service.core.middleware, call, () => throughLayers(tool, call, work));
  } catch (error) {
    if (!response) return messageOf(disclose(error, call));
    return plain(403, messageOf(disclose(error, call)));
  }
  return response ?? 'This page is not open to you.';
}
