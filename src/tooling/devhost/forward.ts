import { readUpTo } from '../../base/body.js';
import { messageOf } from '../../base/errors.js';
import { tooLarge } from '../../protocol/jsonrpc.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { observedFetch } from '../../transport/client/observed-fetch.js';
import { ExchangeObserver } from '../../transport/wirelog/exchanges.js';
import type { Session } from './session.js';

const PASSED = /^(?:mcp-.*|accept|content-type|last-event-id)$/;

/** Passes a real host's request on to the server's current process, and into the log. */
export async function forward(request: Request, { run, feed }: Session): Promise<Response> {
  const { method, signal } = request;
  const body = await readUpTo(request.body, DEFAULT_LIMITS.messageBytes);
  if (!body) return new Response(tooLarge(DEFAULT_LIMITS.messageBytes).message, { status: 413 });
  try {
    const { name, endpoint } = await run;
    const url = await endpoint;
    if (!url.startsWith('http://')) throw new Error(url);
    const observer = new ExchangeObserver(
      (session) => feed.observer(`${name}/${session}`),
      (header) => request.headers.get(header),
    );
    const headers = [...request.headers].filter(([header]) => PASSED.test(header));
    const text = method === 'POST' ? await body.text() : undefined;
    const response = await observedFetch(observer.observe, url, { method, headers, body: text, signal });
    observer.responded(response.headers.get('mcp-session-id'));
    return new Response(response.body, {
      status: response.status,
      headers: [...response.headers].filter(([header]) => PASSED.test(header)),
    });
  } catch (error) {
    return new Response(messageOf(error), { status: 502 });
  }
}
