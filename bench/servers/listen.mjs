// The ways onto a loopback port. Each prints its URL, which the load generator waits for.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from 'hono-node-server-2';
import { FastResponse, toNodeHandler } from 'srvx/node';

const host = '127.0.0.1';

export const announce = (port) => process.stderr.write(`http://${host}:${port}/mcp\n`);

async function open(handler) {
  const listener = createServer(handler).listen(0, host);
  await once(listener, 'listening');
  return listener;
}

export const listen = async (handler) => announce((await open(handler)).address().port);

export const underHono = (fetch) => listen(getRequestListener(fetch));

export function underSrvx(fetch) {
  globalThis.Response = FastResponse;
  return listen(toNodeHandler(fetch));
}

/** For a server that opens its own port, and cannot say which one it got. */
export async function onFreePort(start) {
  const probe = await open();
  const { port } = probe.address();
  await once(probe.close(), 'close');
  await start({ host, port });
  announce(port);
}
