import { readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { WebSocketServer } from 'ws';
import { own } from '../../base/json.js';
import { OWN_ROOT } from '../../loader/package.js';
import type { Feed } from './feed.js';
import { forward } from './forward.js';
import { Frames } from './frames.js';
import type { Session } from './session.js';
import { servePage } from './socket.js';

const FILES: Record<string, [name: string, type: string]> = {
  '/': ['index.html', 'text/html'],
  '/main.js': ['main.js', 'text/javascript'],
  '/main.css': ['main.css', 'text/css'],
};

const refuse = (status: number, text: string): Response => new Response(text, { status });

function document(body: string, type: string, policy: string): Response {
  return new Response(body, {
    headers: {
      'content-type': `${type}; charset=utf-8`,
      'content-security-policy': policy,
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
    },
  });
}

/**
 * One port, two origins: the page is on `localhost`, and apps are on `127.0.0.1`. Only the page's origin
 * may open the socket, and no web page at all may use `/mcp`.
 */
export function createSite(feed: Feed, session: () => Session | undefined): Server {
  const frames = new Frames();

  async function respond(request: Request): Promise<Response> {
    const { pathname, hostname, port } = new URL(request.url);
    if (hostname !== 'localhost' && hostname !== '127.0.0.1')
      return refuse(403, 'The development host answers only as localhost.');
    const current = session();
    if (/^\/mcp\/?$/.test(pathname) && current && 'file' in current.target)
      return request.headers.has('origin')
        ? refuse(403, 'Web pages cannot use this endpoint.')
        : forward(request, current);
    const frame = hostname === '127.0.0.1' ? frames.find(pathname) : undefined;
    if (frame) return document(frame.html, 'text/html', frame.policy);
    const file = own(FILES, pathname);
    if (!file) return refuse(404, 'There is nothing here.');
    if (hostname !== 'localhost') return Response.redirect(`http://localhost:${port}${pathname}`, 302);
    const policy = `default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; media-src data:; frame-src http://127.0.0.1:${port}/frame/; frame-ancestors 'none'; base-uri 'none'; form-action 'none'`;
    return document(await readFile(join(OWN_ROOT, 'dist', 'devhost', file[0]), 'utf8'), file[1], policy);
  }

  const server = createServer(getRequestListener(respond, { overrideGlobalObjects: false }));
  const sockets = new WebSocketServer({ noServer: true });
  return server.on('upgrade', (request, socket, head) => {
    const { host = '', origin } = request.headers;
    if (/^localhost(?::\d+)?$/.test(host) && origin === `http://${host}`)
      sockets.handleUpgrade(request, socket, head, (page) => servePage(page, feed, frames, session()));
    else socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n');
  });
}
