import { resolve } from 'node:path';
import { findSource, load, prepare } from '../loader/load.js';
import { importEntry, packageFor } from '../loader/package.js';
import { isServer, leftToServe, serving } from '../transport/serving.js';
import { guardStdout } from '../transport/stdio/guard.js';

export interface RunOptions {
  http?: number;
  pages?: boolean;
  host?: string;
  allowHost?: string[];
  allowOrigin?: string[];
  auth?: 'none';
  log?: string;
  forDevHost?: boolean;
}

export async function run(file: string, options: RunOptions, serverArguments: string[]): Promise<void> {
  const { http: port, pages, host, allowHost: hosts, allowOrigin: origins, auth } = options;
  if (port === undefined && (pages ?? host ?? hosts ?? origins ?? auth))
    throw new Error('--pages, --host, --allow-host, --allow-origin and --auth need --http.');
  const source = findSource(file);
  if (port === undefined) guardStdout();
  // Through the environment, so that it also reaches a file that serves itself.
  if (options.log !== undefined) process.env.TSUGITE_LOG = resolve(options.log);
  // The file sees the command line that `node file` would give it.
  process.argv.splice(1, Number.POSITIVE_INFINITY, source, ...serverArguments);
  const exported = await loadDefault(source);
  const served = isServer(exported) ? exported : [...serving().values()][0];
  if (options.forDevHost && served)
    return (await import('../devhost/child.js')).serveForDevHost(served, packageFor(source));
  if (serving().size > 0 && port !== undefined)
    console.error(`tsugite: ${file} serves itself, so --http has no effect.`);
  const server = leftToServe(exported, file);
  if (!server) return;
  const root = packageFor(source);
  if (port === undefined) {
    (await importEntry<typeof import('../transport/stdio/index.js')>(root, 'tsugite/stdio')).serveStdio(server);
    return;
  }
  const { serveHttp } = await importEntry<typeof import('../transport/http/index.js')>(root, 'tsugite/http');
  const { url, close } = await serveHttp(server, { port, pages, host, hosts, origins, auth });
  console.error(`Serving on ${url}`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => close().then(() => process.exit(0)));
}

async function loadDefault(source: string): Promise<unknown> {
  const compiled = await prepare(source);
  try {
    return await (await load(compiled)).default;
  } catch (error) {
    // A fault in the user's own code, so they want its stack.
    console.error(error);
    process.exit(1);
  }
}
