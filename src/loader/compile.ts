import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, extname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildFailure, type BuildOptions, build, formatMessages, type Loader, type Plugin } from 'esbuild';
import { type Cached, foldersAbove } from './cache.js';
import { entryFile } from './package.js';

const LOADERS: Record<string, Loader> = { '.ts': 'ts', '.mts': 'ts', '.cts': 'ts', '.tsx': 'tsx', '.jsx': 'jsx' };

const META = '__tsugite_meta';

/**
 * Joins a user's own files into one ES module, whatever their tsconfig or "type" says. Packages stay where
 * they are, and are imported by absolute path.
 */
export async function compile(entry: string, root: string, cached: Cached): Promise<void> {
  const inputs = new Set(
    foldersAbove(entry).flatMap((folder) => ['tsconfig.json', 'package.json'].map((name) => join(folder, name))),
  );
  const requireFrom = `import { createRequire as ${META}_require } from 'node:module'; const require = ${META}_require(${JSON.stringify(entry)});`;
  const { text, map, files } = await bundle({
    entryPoints: [entry],
    outfile: cached.path,
    target: `node${process.versions.node}`,
    sourcemap: 'external',
    sourcesContent: false,
    banner: { js: requireFrom },
    define: { 'import.meta': META, __dirname: `${META}.dirname`, __filename: `${META}.filename` },
    plugins: [leavePackages(root, inputs), keepLocations(entry)],
  });
  // Absolute, so that the map still holds if the output has to be stored elsewhere.
  const sourceMap = JSON.parse(map) as { sources: string[] };
  sourceMap.sources = sourceMap.sources.map((source) => new URL(source, pathToFileURL(cached.path)).href);
  const inline = Buffer.from(JSON.stringify(sourceMap)).toString('base64');
  cached.store(`${text}//# sourceMappingURL=data:application/json;base64,${inline}\n`, [...inputs, ...files]);
}

/** Runs esbuild with the settings that every bundle of a user's server shares. */
export async function bundle(options: BuildOptions): Promise<{ text: string; map: string; files: string[] }> {
  try {
    const { outputFiles, metafile } = await build({
      bundle: true,
      platform: 'node',
      format: 'esm',
      // What Node itself would pick from a package.
      conditions: [],
      mainFields: ['main'],
      jsx: 'automatic',
      jsxImportSource: 'tsugite/apps',
      keepNames: true,
      charset: 'utf8',
      logLevel: 'silent',
      ...options,
      write: false,
      metafile: true,
    });
    const textOf = (isMap: boolean): string =>
      outputFiles.find(({ path }) => path.endsWith('.map') === isMap)?.text ?? '';
    return { text: textOf(false), map: textOf(true), files: Object.keys(metafile.inputs).map((file) => resolve(file)) };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const plain = errors.map((one) =>
      one.text.startsWith('Could not resolve')
        ? { ...one, notes: [{ text: 'Check the path, or install the package.' }] }
        : one,
    );
    const report = await formatMessages(plain, { kind: 'error', color: false });
    const files = errors.flatMap(({ location }) => (location ? resolve(location.file) : []));
    throw Object.assign(new Error(`The server does not compile.\n\n${report.join('').trimEnd()}`), { files });
  }
}

function leavePackages(root: string, inputs: Set<string>): Plugin {
  return {
    name: 'packages',
    setup(builder) {
      builder.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (pluginData === META || kind === 'entry-point') return undefined;
        if (isBuiltin(path) || /^(?:bun|node|npm|jsr)(?::|$)/.test(path)) return { path, external: true };
        const ours = /^tsugite(?:\/|$)/.test(path);
        const file = ours
          ? entryFile(root, path)
          : (await builder.resolve(path, { kind, importer, resolveDir, pluginData: META })).path;
        // TypeScript behind a path alias or a workspace link is the user's own code.
        if (!/\.(?:[cm]?js|node)$/.test(file) || !(ours ? existsSync(file) : /[/\\]node_modules[/\\]/.test(file)))
          return undefined;
        inputs.add(file);
        return { path: kind.startsWith('require') ? file : pathToFileURL(file).href, external: true };
      });
    },
  };
}

/** Gives each file its own `import.meta` and `__dirname`, so that it finds what lies beside it. */
function keepLocations(entry: string): Plugin {
  return {
    name: 'locations',
    setup(builder) {
      builder.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
        const bytes = await readFile(path);
        if (!isUtf8(bytes)) return { errors: [{ text: `${path} is not UTF-8 text. Save it as UTF-8.` }] };
        const source = new TextDecoder().decode(bytes);
        const loader = LOADERS[extname(path)] ?? 'js';

        if (!/import\.meta|__dirname|__filename/.test(source)) return { contents: source, loader };
        const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path), main: path === entry };
        const resolver = `(name) => /^\\.{0,2}\\//.test(name) ? new URL(name, ${META}.url).href : require('node:url').pathToFileURL(require.resolve(name)).href`;
        // On the first line, so that line numbers stay as they are.
        const declaration = `const ${META} = { ...${JSON.stringify(meta)}, resolve: ${resolver} };`;
        return { contents: declaration + source.replace(/^#!/, '//'), loader };
      });
    },
  };
}
