import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import {
  type BuildFailure,
  type BuildOptions,
  build,
  formatMessages,
  type Loader,
  type Metafile,
  type Plugin,
} from 'esbuild';
import { type Bake, resolveReferences } from './references.js';

const LOADERS: Record<string, Loader> = { '.ts': 'ts', '.mts': 'ts', '.cts': 'ts', '.tsx': 'tsx', '.jsx': 'jsx' };
const META = '__tsugite_meta';

/** Runs esbuild with the settings that every bundle of a user's server shares. */
export async function bundle(options: BuildOptions): Promise<{ text: string; map: string; metafile: Metafile }> {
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
      define: { 'import.meta': META, __dirname: `${META}.dirname`, __filename: `${META}.filename` },
      ...options,
      write: false,
      metafile: true,
    });
    const textOf = (isMap: boolean): string =>
      outputFiles.find(({ path }) => path.endsWith('.map') === isMap)?.text ?? '';
    return { text: textOf(false), map: textOf(true), metafile };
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

/** Gives each file its own `import.meta` and `__dirname`. `locate` writes the code for a file's `url`, `filename` and `dirname`. */
export function locations(entry: string, locate: (path: string) => string, bake?: Bake): Plugin {
  return {
    name: 'locations',
    setup(builder) {
      builder.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
        const bytes = await readFile(path);
        if (!isUtf8(bytes) && !path.includes('node_modules'))
          return { errors: [{ text: `${path} is not UTF-8 text. Save it as UTF-8.` }] };
        const text = new TextDecoder().decode(bytes);
        const source = path.includes('node_modules') ? text : await resolveReferences(text, path, bake);
        const loader = LOADERS[extname(path)] ?? 'js';
        if (!/import\.meta|__dirname|__filename/.test(source)) return { contents: source, loader };
        const resolver = `(name) => /^\\.{0,2}\\//.test(name) ? new URL(name, ${META}.url).href : require('node:url').pathToFileURL(require.resolve(name)).href`;
        // On the first line, so that line numbers stay as they are.
        const declaration = `const ${META} = { ...${locate(path)}, main: ${path === entry}, resolve: ${resolver} };`;
        return { contents: declaration + source.replace(/^#!/, '//'), loader };
      });
    },
  };
}
