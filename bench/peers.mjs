// Who is measured, and the commands that start them.
import { fileURLToPath } from 'node:url';

export const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
export const serverFile = (name) => inRepository(`bench/servers/${name}.mjs`);
export const commandOf = (name, ...args) => [process.execPath, serverFile(name), ...args];

export const BIN = inRepository('dist/cli.js');
export const cli = (...args) => [process.execPath, BIN, ...args];

/** Each subject's file in servers/. A `modern` one speaks 2026-07-28, and a `textOnly` one has no structured content. */
export const ON_STDIO = {
  tsugite: { file: 'tsugite/stdio', modern: true },
  Floor: { file: 'floor/stdio', modern: true },
  'SDK 2': { file: 'sdk2/stdio', modern: true },
  'SDK 1': { file: 'sdk1/stdio' },
  tmcp: { file: 'tmcp/stdio', modern: true },
  fastmcp: { file: 'fastmcp/stdio' },
};

export const ON_HTTP = {
  tsugite: { file: 'tsugite/http', modern: true },
  Floor: { file: 'floor/http', modern: true },
  'SDK 2': { file: 'sdk2/http', modern: true },
  'SDK 1': { file: 'sdk1/http' },
  'tmcp, Hono': { file: 'tmcp/http', modern: true },
  'tmcp, srvx': { file: 'tmcp/http', modern: true, variant: 'srvx' },
  fastmcp: { file: 'fastmcp/http' },
  'fastmcp edge': { file: 'fastmcp/edge', textOnly: true },
};
