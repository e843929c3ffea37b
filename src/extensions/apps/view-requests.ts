import { fromUint8Array, toUint8Array } from 'js-base64';
import { readUpTo } from '../../base/body.js';
import { redirectOf, redirectsToGet } from '../../base/redirects.js';
import { ToolError } from '../../protocol/errors.js';
import { type PageLoad, pageLoads } from './page-load.js';
import { asFragment, isHtml } from './shell.js';
import { ACTIONS_HEADER, type PageRequest, type PageResponse, VIRTUAL_ORIGIN } from './wire.js';

export interface Routes {
  fetch(request: Request): Response | Promise<Response>;
}

/** A route's response, as the JSON text that a view reads. */
export interface ViewReply {
  readonly json: string;
  readonly status: number;
}

const MOST_REDIRECTS = 20;

/** Any client can call a companion, so no header that could claim an identity gets through. */
const REQUEST_HEADERS = /^(?:hx-[\w-]+|content-type)$/i;
const RESPONSE_HEADERS = /^(?:hx-|content-type$|content-disposition$|location$)/;

/** Has the app's routes answer a request, and adds to the response what they asked of the host. */
export async function askRoutes(app: Routes, request: Request, load: PageLoad): Promise<Response> {
  pageLoads.set(request, load);
  const answered = await app.fetch(request);
  const response = new Response(answered.body, answered);
  if (load.actions.length > 0) response.headers.set(ACTIONS_HEADER, encodeURIComponent(JSON.stringify(load.actions)));
  return response;
}

/** The app's own URL for a path. One that tries to lead anywhere else is refused, not corrected. */
export function appUrl(path: string): URL {
  // The URL parser drops spaces at the end, which would make a step of ".. ".
  const route = path.trimEnd().replace(/[?#].*/s, '');
  if (!/^\/(?![/\\])/.test(path) || /[\\\p{Cc}]|(?:^|\/|%2f|%5c)(?:\.|%2e){1,2}(?:$|\/|%2f|%5c)/iu.test(route)) {
    throw new ToolError(`${JSON.stringify(path.slice(0, 200))} is not a path within the app.`);
  }
  return new URL(VIRTUAL_ORIGIN + path);
}

/** Serves a view's request as HTTP would, redirects included. */
export async function serveView(
  app: Routes,
  asked: PageRequest & { path: string },
  load: PageLoad,
  limit: number,
): Promise<ViewReply> {
  const headers = new Headers(Object.entries(asked.headers ?? {}).filter(([name]) => REQUEST_HEADERS.test(name)));
  let url = appUrl(asked.path);
  let method = asked.method ?? 'GET';
  let body = asked.body ? (toUint8Array(asked.body) as Uint8Array<ArrayBuffer>) : undefined;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await askRoutes(
      app,
      new Request(url, { method, headers, body, signal: load.call?.context.signal }),
      load,
    );
    const next = redirectOf(response, url);
    if (next?.origin !== VIRTUAL_ORIGIN)
      return encode(response, url, !headers.has('hx-request'), limit, method !== 'GET' || redirects > 0);
    await response.body?.cancel();
    if (redirectsToGet(response, method)) {
      [method, body] = ['GET', undefined];
      headers.delete('content-type');
    }
    url = next;
  }
  throw new ToolError(`${asked.path} redirects more than ${MOST_REDIRECTS} times.`);
}

async function encode(
  response: Response,
  url: URL,
  isWholePage: boolean,
  limit: number,
  ran: boolean,
): Promise<ViewReply> {
  const headers = Object.fromEntries([...response.headers].filter(([name]) => RESPONSE_HEADERS.test(name)));
  const reply: PageResponse = { status: response.status, path: url.pathname + url.search, headers };
  // A character takes at most three bytes.
  const blob = await readUpTo(response.body, 3 * limit);
  if (blob && /^text\/(?:html|plain)|json/i.test(headers['content-type'] ?? '') && !headers['content-disposition']) {
    const text = await blob.text();
    reply.text = isWholePage && isHtml(response) ? asFragment(text) : text;
  } else if (blob?.size) reply.base64 = fromUint8Array(new Uint8Array(await blob.arrayBuffer()));
  const json = JSON.stringify(reply);
  if (blob && json.length <= limit) return { json, status: reply.status };
  throw new ToolError(
    `${ran ? 'The request was carried out, but the' : 'The'} page ${url.pathname} is over the limit of ${limit.toLocaleString('en')} characters that a host passes on. Show less at a time.`,
  );
}
