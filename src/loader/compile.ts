import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { type Cached, foldersAbove } from './cache.js';
import { bundle, locations } from './esbuild.js';
import { entryFile, OUR_IMPORTS } from './package.js';

/** Marks the lookups that the plugin makes itself. */
const NESTED = 'nested';

/**
 * Joins a user's own files into one ES module, whatever their tsconfig or "type" says. Packages stay where
 * they are, and are imported by absolute path.
 */
export async function compile(entry: string, root: string, cached: Cached): Promise<void> {
  const inputs = new Set(
    foldersAbove(entry).flatMap((folder) => ['tsconfig.json', 'package.json'].map((name) => join(folder, name))),
  );
  const requireFrom = `import { createRequire as __tsugite_require } from 'node:module'; const require = __tsugite_require(${JSON.stringify(entry)});`;
  const { text, map, metafile } = await bundle({
    entryPoints: [entry],
    outfile: cached.path,
    target: `node${process.versions.node}`,
    sourcemap: 'external',
    sourcesContent: false,
    banner: { js: requireFrom },
    plugins: [leavePackages(root, inputs), locations(entry, whereItIs)],
  });
  // Absolute, so that the map still holds if the output has to be stored elsewhere.
  const sourceMap = JSON.parse(map) as { sources: string[] };
  sourceMap.sources = sourceMap.sources.map((source) => new URL(source, pathToFileURL(cached.path)).href);
  const files = Object.keys(metafile.inputs).map((file) => resolve(file));
  const inline = Buffer.from(JSON.stringify(sourceMap)).toString('base64');
  cached.store(`${text}//# sourceMappingURL=data:application/json;base64,${inline}\n`, [...inputs, ...files]);
}

function leavePackages(root: string, inputs: Set<string>): Plugin {
  return {
    name: 'packages',
    setup(builder) {
      builder.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (pluginData === NESTED || kind === 'entry-point') return undefined;
        if (isBuiltin(path) || /^(?:bun|node|npm|jsr)(?::|$)/.test(path)) return { path, external: true };
        const ours = OUR_IMPORTS.test(path);
        const file = ours
          ? entryFile(root, path)
          : (await builder.resolve(path, { kind, importer, resolveDir, pluginData: NESTED })).path;
        // TypeScript behind a path alias or a workspace link is the user's own code.
        if (!/\.(?:[cm]?js|node)$/.test(file) || !(ours ? existsSync(file) : /[/\\]node_modules[/\\]/.test(file)))
          return undefined;
        inputs.add(file);
        return { path: kind.startsWith('require') ? file : pathToFileURL(file).href, external: true };
      });
    },
  };
}

/** Each file finds what lies beside its source. */
function whereItIs(path: string): string {
  return JSON.stringify({ url: pathToFileURL(path).href, filename: path, dirname: dirname(path) });
}
