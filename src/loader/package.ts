import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { findAbove } from './cache.js';

/** The folder of this copy of the package. Every built file is directly in its `dist`. */
export const OWN_ROOT = fileURLToPath(new URL('..', import.meta.url));

/** This command line's own script. */
export const BIN = join(OWN_ROOT, 'dist', 'cli.js');

/** The copy that a user's file gets: the one that its project installed, or else this one. */
export function packageFor(file: string): string {
  return realpathSync(installedFor(file) ?? OWN_ROOT);
}

/** The command line of that copy, by a path that an upgrade keeps. */
export function binFor(file: string): string {
  return join(installedFor(file) ?? OWN_ROOT, 'dist', 'cli.js');
}

function installedFor(file: string): string | undefined {
  return findAbove(file, 'node_modules/tsugite');
}

export const OUR_IMPORTS = /^tsugite(?:\/|$)/;

/** The built file behind `tsugite` or `tsugite/<subpath>`. */
export function entryFile(root: string, specifier: string): string {
  return join(root, 'dist', `${specifier.slice('tsugite/'.length).replaceAll('/', '-') || 'index'}.js`);
}

export function importEntry<Module>(root: string, specifier: string): Promise<Module> {
  return import(pathToFileURL(entryFile(root, specifier)).href);
}
