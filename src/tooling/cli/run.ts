import { resolve } from 'node:path';
import { findSource, load, prepare } from '../../loader/load.js';
import { importEntry, OWN_ROOT, packageFor } from '../../loader/package.js';
import { isServer, leftToServe, serving } from '../../transport/serving.js';
import { prepareToServe, type ServeOptions, type Sources, serve } from './serve.js';

export interface RunOptions extends ServeOptions {
  functions?: boolean;
  openapi?: boolean;
  baseUrl?: string;
  header?: Record<string, string>;
  forDevHost?: boolean;
}

export async function run(file: string, options: RunOptions, serverArguments: string[]): Promise<void> {
  const { functions, openapi, baseUrl, header: headers } = options;
  if (!openapi && (baseUrl ?? headers)) throw new Error('--base-url and --header need --openapi.');
  prepareToServe(options);
  if (openapi) {
    const { fromOpenApi } = await importEntry<Sources>(OWN_ROOT, 'tsugite/sources');
    return serve(
      await fromOpenApi(/^https?:/i.test(file) ? file : resolve(file), { baseUrl, headers }),
      OWN_ROOT,
      options,
    );
  }
  const source = findSource(file);
  const root = packageFor(source);
  // The file sees the command line that `node file` would give it.
  process.argv.splice(1, Number.POSITIVE_INFINITY, source, ...serverArguments);
  if (functions)
    return serve(await (await importEntry<Sources>(root, 'tsugite/sources')).fromFunctions(source), root, options);

  const exported = await loadDefault(source);
  const served = isServer(exported) ? exported : [...serving().values()][0];
  if (options.forDevHost && served) return (await import('../devhost/child.js')).serveForDevHost(served, root);
  if (serving().size > 0 && (options.http !== undefined || options.search))
    console.error(`tsugite: ${file} serves itself, so --http and --search have no effect.`);
  const server = leftToServe(exported, file);
  if (server) await serve(server, root, options);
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
