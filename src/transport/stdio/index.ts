import { leftToServe } from '../serving.js';
import { guardStdout } from './guard.js';
import { serveStdio } from './serve.js';

/** @internal What a file from `tsugite build` starts with. */
export { ownProcess } from '../process.js';
export { serveStdio };

// At import, so that what later imports print while they load cannot corrupt the protocol either.
guardStdout();

/** @internal What a file from `tsugite build` ends with. */
export function serveExported(exported: unknown, file: string): void {
  const server = leftToServe(exported, file);
  if (server) serveStdio(server);
}
