import { type Caller, toCaller } from '../../../auth/caller.js';
import { readUpTo, textResponse } from '../../../base/body.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import { tooLarge } from '../../../protocol/jsonrpc.js';
import { anonymousPeer } from '../../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE } from '../../../protocol/revisions.js';
import { normalizeUri } from '../../../protocol/uri-template.js';
import type { RouteEntry } from '../../../server/catalogue/extensions.js';
import { silentCall } from '../../../server/dispatch/call.js';
import type { Route } from '../../../server/extension.js';
import type { ServedCall } from '../../../server/runtime/call.js';
import { Connection } from '../../../server/runtime/connection.js';
import { bytesHeldBy } from '../../../server/runtime/handlers.js';
import type { RunningService } from '../../../server/runtime/service.js';
import type { Exchange, Refusal } from '../exchange.js';
import { type Access, requestOf } from '../guards/access.js';

/** A route that a request is for. */
export interface Match extends RouteEntry {
  /** The route's own path. */
  readonly name: string;
  /** What comes before that in the request's path. */
  readonly base: string;
}

/** What a route needs of the endpoint that serves it. */
interface Surroundings {
  readonly service: RunningService;
  readonly access: Access | undefined;
  /** Counts a caller's requests, unless they are refused. */
  admit(auth: Caller | undefined, exchange: Exchange, requests: number): Refusal | undefined;
}

/** The route with the longest path that fits, below the first of `bases` that has one. */
export function findRoute(
  target: string,
  bases: readonly string[],
  routes: readonly [string, RouteEntry][],
): Match | undefined {
  // As the route will see it, without any `..`.
  const path = target.startsWith('/') ? new URL(`http://host${target}`).pathname : '';
  for (const base of bases) {
    const [best] = routes
      .filter(([name]) =>
        name.endsWith('/') ? path.startsWith(base + normalizeUri(name)) : path === base + normalizeUri(name),
      )
      .sort(([a], [b]) => b.length - a.length);
    if (best) return { ...best[1], name: best[0], base };
  }
  return undefined;
}

/** Serves one of the extensions' routes, behind the server's `auth` or the route's own `identify`. */
export function serveRoute(exchange: Exchange, match: Match, endpoint: Surroundings): void {
  const delegate = (): void =>
    exchange.delegate(async (request) => {
      const response = await identifyAndRun(request, exchange, match, endpoint);
      if (!exchange.extraHeaders) return response;
      const copy = new Response(response.body, response);
      for (const [name, value] of Object.entries(exchange.extraHeaders)) copy.headers.append(name, value);
      return copy;
    });
  if (endpoint.access && !match.route.identify) endpoint.access.authenticate(exchange, delegate);
  else delegate();
}

async function identifyAndRun(
  request: Request,
  exchange: Exchange,
  match: Match,
  endpoint: Surroundings,
): Promise<Response> {
  const { service, access } = endpoint;
  const { route, name, base } = match;
  const startedAt = performance.now();
  let auth = exchange.caller;
  try {
    await service.extensions.starting;
    await service.extensions.late(match);
    const identity = route.identify ? await route.identify(request) : 'anyone';
    if (identity instanceof Response) return identity;
    if (!identity) return textResponse(401, 'Sign in to see this page.');
    if (identity !== 'anyone') auth = toCaller(identity, `The identify of ${name}`);
  } catch (error) {
    service.report(`The route ${name} failed before it ran`, { error });
    return textResponse(500, 'The server failed. Its log has the error.');
  }
  const connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
  const sender = { auth, address: exchange.remoteAddress, request: () => requestOf(exchange, access) };
  const params = { path: new URL(request.url).pathname.slice(base.length) };
  const call = silentCall(
    `${request.method} ${name}`,
    { run: () => ({}) },
    params,
    { connection, peer: connection.peer },
    sender,
  );
  let response = refusalOf(call, request, endpoint.admit(auth, exchange, 1));
  const outcome = response && 'refused';
  if (!response && !call.hasScopes(route.scopes)) {
    if (!route.identify) access?.challenge(exchange, route.scopes ?? []);
    response = textResponse(403, `This needs the scopes ${route.scopes?.join(', ')}.`);
  }
  response ??= await run(route, request, call);
  call.release();
  const { status: code } = response;
  service.logRequest?.({
    method: call.method,
    params,
    auth,
    outcome: outcome ?? (code < 400 ? 'ok' : 'error'),
    code,
    startedAt,
  });
  return response;
}

/** Counts the call as running, unless a limit turns it away. */
function refusalOf(call: ServedCall, { headers, method }: Request, refusal: Refusal | undefined): Response | undefined {
  if (refusal) return textResponse(refusal.status, refusal.error.message, { 'retry-after': String(refusal.seconds) });
  const { handlers, limits } = call.service;
  const declared = hasBody(method) ? Number(headers.get('content-length') ?? limits.messageBytes) : 0;
  const bytes = bytesHeldBy(0, Math.min(declared || 0, limits.messageBytes));
  const tooMuch = handlers.refusal(call, bytes);
  if (tooMuch) return textResponse(429, tooMuch.message, { 'retry-after': '1' });
  handlers.start(call, bytes);
  return undefined;
}

const hasBody = (method: string): boolean => method !== 'GET' && method !== 'HEAD';

async function run(route: Route, given: Request, call: ServedCall): Promise<Response> {
  const { url, method, signal } = given;
  // The server's own credential is kept from a route too.
  const { headers } = (!route.identify && call.request) || given;
  const { limits } = call.service;
  signal.addEventListener('abort', () => call.abort(new DOMException('The client went away.', 'AbortError')));
  try {
    if (signal.aborted) return textResponse(400, 'The client went away.');
    const body = hasBody(method) ? await readUpTo(given.body, limits.messageBytes) : null;
    if (body === undefined) return textResponse(413, tooLarge(limits.messageBytes).message);
    const request = new Request(url, { method, headers: [...headers], body, signal });
    const response = await route.run(request, call.context as Parameters<Route['run']>[1], call);
    if (!(response instanceof Response)) throw new TypeError(`The route ${call.method} must return a Response.`);
    await call.writes?.settle();
    return response;
  } catch (error) {
    const shown = call.disclose(error);
    return textResponse(shown instanceof ProtocolError && shown.code === CODES.internal ? 500 : 400, shown.message);
  }
}
