import { readUpTo } from '../../base/body.js';
import { messageOf } from '../../base/errors.js';
import { checksum } from '../../base/hash.js';
import { tooLarge } from '../../protocol/jsonrpc.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { observedFetch } from '../../transport/client/observed-fetch.js';
import { connectionName, type Observer } from '../../transport/wirelog/record.js';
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
    const observerOf = (session: string | null): Observer =>
      feed.observer(`${name}/${session ? checksum(session) : connectionName()}`);
    const text = method === 'POST' ? await body.text() : undefined;
    // A handshake belongs to the session that its reply starts.
    const isHandshake = !request.headers.has('mcp-method') && /"method"\s*:\s*"initialize"/.test(text ?? '');
    let observe = isHandshake ? undefined : observerOf(request.headers.get('mcp-session-id'));
    const headers = [...request.headers].filter(([header]) => PASSED.test(header));
    const held: Parameters<Observer>[] = [];
    const response = await observedFetch((...said) => (observe ? observe(...said) : held.push(said)), url, {
      method,
      headers,
      body: text,
      signal,
    });
    observe ??= observerOf(response.headers.get('mcp-session-id'));
    for (const said of held) observe(...said);
    return new Response(response.body, {
      status: response.status,
      headers: [...response.headers].filter(([header]) => PASSED.test(header)),
    });
  } catch (error) {
    return new Response(messageOf(error), { status: 502 });
  }
}
