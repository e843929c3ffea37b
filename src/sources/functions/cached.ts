import { readFileSync } from 'node:fs';
import { importPeer } from '../../base/optional.js';
import { Cached } from '../../loader/cache.js';
import type { Described } from './analyse.js';

/** A module's functions. The compiler is loaded only if a file that they depend on has changed. */
export async function describeModule(file: string): Promise<Described[]> {
  const cached = new Cached(file, '.json', 'functions');
  if (!cached.isFresh) {
    const { analyse } = await importPeer(() => import('./analyse.js'), 'ts-morph', 'Reading types');
    const { functions, inputs } = analyse(file);
    // What is missing may be a file or a package that is not there yet.
    if (functions.some(({ problem }) => problem?.includes('cannot be found'))) return functions;
    cached.store(JSON.stringify(functions), inputs);
  }
  return JSON.parse(readFileSync(cached.path, 'utf8'));
}
