import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import type { WebSocket } from 'ws';
import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { parse } from '../../protocol/jsonrpc.js';
import { META } from '../../protocol/peer.js';
import { FRESH } from '../../transport/client/lists.js';
import { NO_TIMEOUT } from '../../transport/client/target.js';
import type { Feed, Page } from './feed.js';
import type { Frames } from './frames.js';
import type { Session } from './session.js';
import type { Failure, Method, ToHost } from './wire.js';

type Requester = (client: Client, params: JsonObject, options: RequestOptions, frames: Frames) => Promise<unknown>;

const REQUESTS: Record<Method, Requester> = {
  'tools/call': (client, params, options) => client.callTool(params as never, options),
  'resources/read': (client, params, options) => client.readResource(params as never, { ...options, ...FRESH }),
  'prompts/get': (client, params, options) => client.getPrompt(params as never, options),
  'completion/complete': (client, params, { signal }) => client.complete(params as never, { signal }),
  'app/open': (client, { uri, lenient }, _, frames) => frames.open(client, String(uri), lenient === true),
};

/** Serves one open page. There is no session when the host shows a saved log. */
export function servePage(socket: WebSocket, feed: Feed, frames: Frames, session: Session | undefined): void {
  const running = new Map<number, AbortController>();
  const tell: Page = (message) => socket.send(JSON.stringify(message));
  const leave = feed.join(tell);

  async function request(
    { id, method, params }: Extract<ToHost, { type: 'request' }>,
    { run }: Session,
  ): Promise<void> {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      const { client } = await run;
      const _meta = client.getProtocolEra() === 'modern' ? { [META.logLevel]: 'debug' } : undefined;
      const options: RequestOptions = {
        signal: controller.signal,
        timeout: NO_TIMEOUT,
        onprogress: (progress) => tell({ type: 'progress', id, progress }),
      };
      // The log gets the server's reply before whatever the page does with it.
      const result = await REQUESTS[method](client, { ...params, _meta }, options, frames).finally(() => feed.flush());
      tell({ type: 'reply', id, result });
    } catch (error) {
      const { code, data } = error as Failure;
      const message = controller.signal.aborted ? 'Cancelled.' : messageOf(error);
      tell({ type: 'reply', id, error: typeof code === 'number' ? { message, code, data } : { message } });
    } finally {
      running.delete(id);
    }
  }

  socket.on('message', (data) => {
    const message = parse(String(data)) as ToHost;
    if (!session || !isObject(message)) return;
    if (message.type === 'request') void request(message, session);
    else if (message.type === 'cancel') running.get(message.id)?.abort('The user cancelled the call.');
    else if (message.type === 'answer') session.questions.answer(message.id, message.result);
    else if (message.type === 'restart') session.restart(message.protocol);
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    leave();
    for (const controller of running.values()) controller.abort('The page was closed.');
  });
}
