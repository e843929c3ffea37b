import { readFileSync, realpathSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Cached } from './cache.js';
import { packageFor } from './package.js';

export const SOURCE_FILE = /\.[cm]?[jt]sx?$/;

export function findSource(file: string): string {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Error(`There is no file ${file}.`);
  if (!SOURCE_FILE.test(file)) throw new Error(`${file} is not a .ts, .tsx, .js or .mjs file.`);
  return realpathSync(file);
}

/** How a file from `tsugite build` starts. */
export const BUNDLE_START = '#!/usr/bin/env node\n// Built by tsugite';

export function isBundle(file: string): boolean {
  return readFileSync(file).subarray(0, BUNDLE_START.length).toString() === BUNDLE_START;
}

/** Compiles a user's file unless that is done already. esbuild is loaded only if it has work to do. */
export async function prepare(source: string): Promise<Cached> {
  const root = packageFor(source);
  const cached = new Cached(source, '.mjs', `${root} ${process.versions.node}`);
  if (!cached.isFresh) await (await import('./compile.js')).compile(source, root, cached);
  return cached;
}

/** Imports what `prepare` made. Stack traces show the lines of the source. */
export function load({ path }: Cached): Promise<Record<string, unknown>> {
  process.setSourceMapsEnabled?.(true);
  return import(pathToFileURL(path).href);
}
