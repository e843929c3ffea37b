import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

const OK = (_, response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"ok":true}');

/** A web server on loopback for one test. `got` holds the requests that it was sent. */
export async function mockApi(answer = OK) {
  const got = [];
  const listener = createServer(async (request, response) => {
    const { method, url, headers } = request;
    got.push({ method, url, headers, body: Buffer.concat(await request.toArray()).toString() });
    answer(request, response);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close().closeAllConnections());
  return { got, url: `http://127.0.0.1:${listener.address().port}` };
}
