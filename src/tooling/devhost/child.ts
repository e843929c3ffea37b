import { messageOf } from '../../base/errors.js';
import { importEntry } from '../../loader/package.js';
import { type AnyServer, coreOf } from '../../server/catalogue/core.js';
import { serving } from '../../transport/serving.js';

/** Starts the line on stderr that tells the host where `/mcp` leads, or else why it leads nowhere. */
export const ENDPOINT_MARK = 'tsugite-dev-endpoint ';

/** In the server's process: serves the page on stdio and real hosts over HTTP, so that both see the same state. */
export async function serveForDevHost(server: AnyServer, root: string): Promise<void> {
  const { serveStdio } = await importEntry<typeof import('../../transport/stdio/index.js')>(root, 'tsugite/stdio');
  if (!serving().has('stdio')) serveStdio(server);
  const { serveHttp } = await importEntry<typeof import('../../transport/http/adapters/index.js')>(
    root,
    'tsugite/http',
  );
  // As on stdio, whoever gets through on loopback is the local user. Every request has a Host to stand for a token.
  const auth = {
    header: 'host',
    verify: () => ({ subject: 'local', scopes: coreOf(server, 'tsugite dev').catalogue.scopes }),
  };
  const told = await serveHttp(server, { port: 0, auth, secret: crypto.randomUUID() }).then(
    ({ url }) => url,
    messageOf,
  );
  process.stderr.write(`\n${ENDPOINT_MARK}${told}\n`);
}
