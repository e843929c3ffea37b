import { realpathSync, statSync } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, isAbsolute, join, relative, sep } from 'node:path';
import { lookup } from 'mrmime';
import { formatBytes } from '../base/bytes.js';
import { checkOptions } from '../base/options.js';
import { McpServer } from '../mcp-server.js';
import { ToolError } from '../protocol/errors.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { toResourceResult } from '../server/results/resource-results.js';
import { locate } from './locate.js';

export interface FilesOptions {
  /** What each file's path is appended to. Default: `file:///<the folder's name>/`. */
  uri?: string;
  description?: string;
}

/** The registry has `.ts` and `.mts` as video. */
const SOURCE_CODE = /\.[cm]?tsx?$/;

/**
 * Offers the files in a folder as resources. It never serves a hidden file (`.env`, `.git/…`), or follows a
 * link out of the folder.
 */
export function fromFiles(path: string | URL, options: FilesOptions = {}): McpServer {
  checkOptions(options, ['uri', 'description'], 'fromFiles()');
  const folder = locate(path, fromFiles);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new TypeError(`fromFiles(): there is no folder ${folder}.`);
  const root = realpathSync(folder);
  const name = basename(root) || 'files';
  const { uri: base = `file:///${encodeURIComponent(name)}/`, description } = options;

  async function read(path: string): Promise<object | undefined> {
    const file = await realpath(join(root, path)).catch(() => undefined);
    if (!file || !isVisible(path) || !isVisible(relative(root, file))) return undefined;
    const details = await stat(file);
    if (!details.isFile()) return undefined;
    if (details.size > DEFAULT_LIMITS.resultBytes) {
      throw new ToolError(
        `${path} is ${formatBytes(details.size)}, which is over the limit of ${formatBytes(DEFAULT_LIMITS.resultBytes)}.`,
      );
    }
    const bytes = await readFile(file);
    return toResourceResult(bytes, uriOf(path), typeOf(path) ?? (bytes.includes(0) ? undefined : 'text/plain'));
  }

  const uriOf = (path: string): string => base + path.split('/').map(encodeURIComponent).join('/');
  const paths = (): Promise<string[]> => walk(root, '');
  const server = new McpServer({ name });
  server.resource(
    `${base}{+path}` as '{+path}',
    {
      name,
      description,
      list: async () => (await paths()).map((path) => ({ uri: uriOf(path), name: path, mimeType: typeOf(path) })),
      complete: { path: async (typed) => (await paths()).filter((path) => path.startsWith(typed)) },
    },
    ({ path }) => read(path),
  );
  return server;
}

function typeOf(path: string): string | undefined {
  return SOURCE_CODE.test(path) ? 'text/plain' : lookup(path);
}

/** A path that leaves the folder starts with `..`, so it counts as hidden too. */
function isVisible(path: string): boolean {
  return !isAbsolute(path) && !path.split(sep === '/' ? '/' : /[/\\]/).some((part) => part.startsWith('.'));
}

async function walk(root: string, folder: string): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const visible = entries.filter(({ name }) => isVisible(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const found = visible.map((entry) => {
    const path = folder + entry.name;
    return entry.isDirectory() ? walk(root, `${path}/`) : entry.isFile() ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}
