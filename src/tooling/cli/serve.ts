import { resolve } from 'node:path';
import { importEntry } from '../../loader/package.js';
import type { AnyServer } from '../../server/catalogue/core.js';
import { ownProcess } from '../../transport/process.js';
import { guardStdout } from '../../transport/stdio/guard.js';

export interface ServeOptions {
  http?: number;
  pages?: boolean;
  host?: string;
  allowHost?: string[];
  allowOrigin?: string[];
  auth?: 'none';
  log?: string;
  search?: boolean;
}

export type Sources = typeof import('../../sources/index.js');

/** What has to happen before any of the server's code runs. */
export function prepareToServe({ http, pages, host, allowHost, allowOrigin, auth, log }: ServeOptions): void {
  if (http === undefined && (pages ?? host ?? allowHost ?? allowOrigin ?? auth))
    throw new Error('--pages, --host, --allow-host, --allow-origin and --auth need --http.');
  if (http === undefined) guardStdout();
  ownProcess();
  // Through the environment, so that it also reaches a file that serves itself.
  if (log !== undefined) process.env.TSUGITE_LOG = resolve(log);
}

/** Serves with the copy of the package at `root`, which the server must come from too. */
export async function serve(given: AnyServer, root: string, options: ServeOptions): Promise<void> {
  const { http: port, pages, host, allowHost: hosts, allowOrigin: origins, auth } = options;
  const server = options.search ? (await importEntry<Sources>(root, 'tsugite/sources')).withSearch(given) : given;
  if (port === undefined) {
    (await importEntry<typeof import('../../transport/stdio/index.js')>(root, 'tsugite/stdio')).serveStdio(server);
    return;
  }
  const { serveHttp } = await importEntry<typeof import('../../transport/http/adapters/index.js')>(
    root,
    'tsugite/http',
  );
  const { url } = await serveHttp(server, { port, pages, host, hosts, origins, auth });
  console.error(`Serving on ${url}`);
}
