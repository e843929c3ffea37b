import type { Call } from '../../server/contract/call.js';
import type { AppOptions } from './options.js';
import { asFragment, isHtml, renderShell } from './shell.js';
import { askRoutes, type Routes } from './view-requests.js';
import { ACTIONS_HEADER, type Action, rebase } from './wire.js';

const URL_HEADERS = ['location', 'hx-redirect', 'hx-push-url', 'hx-replace-url'];

/** Serves an app to a browser. Its routes see the same paths as in a host, without `base`. */
export async function serveBrowser(
  { app, options }: { app: Routes; options: AppOptions },
  outer: Request,
  base: string,
  call: Call,
): Promise<Response> {
  const url = new URL(outer.url);
  const { method } = outer;
  const writes = method !== 'GET' && method !== 'HEAD';
  if (writes && isCrossSite(outer.headers, url))
    return new Response('Another site cannot send requests to this app.', { status: 403 });
  const body = writes ? await outer.blob() : null;

  const headers = new Headers([...outer.headers]);
  const current = headers.get('hx-current-url');
  if (current) headers.set('hx-current-url', current.replace(`${base}/`, '/'));
  url.pathname = url.pathname.slice(base.length);
  const actions: Action[] = [];
  let response = await askRoutes(app, new Request(url, { method, headers, body, signal: outer.signal }), {
    call,
    inBrowser: true,
    actions,
  });

  if (response.body && isHtml(response) && !headers.has('hx-request') && !response.headers.has('content-disposition')) {
    response = new Response(
      renderShell(options, { name: options.name, base, actions }, asFragment(await response.text())),
      response,
    );
    for (const name of ['content-length', ACTIONS_HEADER]) response.headers.delete(name);
  }
  for (const name of URL_HEADERS) {
    const target = response.headers.get(name);
    if (target)
      response.headers.set(
        name,
        rebase(target.startsWith(`${url.origin}/`) ? target.slice(url.origin.length) : target, base),
      );
  }
  const defaults = {
    'content-security-policy': policy(options),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  };
  for (const [name, value] of Object.entries(defaults))
    if (!response.headers.has(name)) response.headers.set(name, value);
  response.headers.append('vary', 'hx-request');
  return response;
}

/** A request with neither header is not from a browser, so no other site can have made it. */
function isCrossSite(headers: Headers, url: URL): boolean {
  const site = headers.get('sec-fetch-site');
  if (site !== null) return site !== 'same-origin' && site !== 'none';
  const origin = headers.get('origin');
  return origin !== null && origin.replace(/^https?:\/\//, '') !== (headers.get('host') ?? url.host);
}

/** What a host would enforce, so that a page behaves alike in both. No other site may frame it. */
function policy({ csp: { connectDomains = [], resourceDomains = [], frameDomains = [] } = {} }: AppOptions): string {
  const resources = resourceDomains.join(' ');
  return [
    `default-src 'self' data: blob: ${resources}`,
    `script-src 'self' 'unsafe-inline' ${resources}`,
    `style-src 'self' 'unsafe-inline' ${resources}`,
    `connect-src 'self' ${connectDomains.join(' ')}`,
    `frame-src ${frameDomains.join(' ') || "'none'"}`,
    "object-src 'none'; base-uri 'self'; frame-ancestors 'self'",
  ].join('; ');
}
