import { createParser } from 'eventsource-parser';
import type { Observer } from '../wirelog/record.js';

/** `fetch` that tells an observer of each message in the request and the response, as it passes. */
export async function observedFetch(observe: Observer, url: string | URL, init?: RequestInit): Promise<Response> {
  if (typeof init?.body === 'string') observe('client', init.body);
  const response = await fetch(url, init);
  const isStream = response.headers.get('content-type')?.startsWith('text/event-stream');
  const decoder = new TextDecoder();
  const events = createParser({ onEvent: ({ data }) => data && observe('server', data) });
  let whole = '';
  const watcher = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const text = decoder.decode(chunk, { stream: true });
      if (isStream) events.feed(text);
      else whole += text;
      controller.enqueue(chunk);
    },
    flush: () => void (whole.trim() && observe('server', whole)),
  });
  return new Response(response.body?.pipeThrough(watcher), response);
}
