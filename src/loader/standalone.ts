import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, join } from 'node:path';
import type { BuildOptions, Metafile, Plugin } from 'esbuild';
import { VERSION } from '../base/version.js';
import { bundle, locations } from './esbuild.js';
import { BUNDLE_START } from './load.js';
import { entryFile, OUR_IMPORTS, packageFor } from './package.js';
import { type Bake, resolveReferences } from './references.js';

/**
 * The file has no `import` or `export`, so it runs under any extension and any "type". As CommonJS it starts
 * sooner, since Node then does not set up its loader for ES modules.
 */
const OPENING = `${BUNDLE_START} ${VERSION}. It needs Node 20.16 or later, and nothing else.
'use strict';
(async (builtin, filename) => {
const __tsugite_here = { filename, dirname: builtin('path').dirname(filename), url: builtin('url').pathToFileURL(filename).href };
const require = builtin('module').createRequire(filename);
await (async () => {`;
const CLOSING = `})();
})(process.getBuiltinModule, typeof __filename === 'string' ? __filename : process.getBuiltinModule('fs').realpathSync(process.argv[1]))
.catch((error) => { console.error(error); process.exit(1); });`;

/** A module that runs before any of the user's. Its import puts up the stdout guard. */
const FIRST = 'tsugite:first';

/** What only reads sources. A build has no sources, so it leaves these out. */
const COMPILERS = ['esbuild', 'ts-morph'];
const NOT_IN_A_BUILD = 'In a built server, fromFunctions() needs its path written out in the call.';

/** A server with its packages, as one file. With `functions`, the entry is a module whose functions are served. */
export async function standalone(entry: string, bake: Bake, functions?: boolean): Promise<string> {
  const path = JSON.stringify(entry);
  const served = functions
    ? await resolveReferences(
        `import { fromFunctions } from 'tsugite/sources';\nconst file = { default: fromFunctions(${JSON.stringify(`./${basename(entry)}`)}) };`,
        entry,
        bake,
      )
    : `import * as file from ${path};`;
  const contents = `import '${FIRST}';
import { serveExported } from 'tsugite/stdio';
${served}
serveExported(await file.default, ${JSON.stringify(basename(entry))});`;
  const plugins = [
    inlineEverything(packageFor(entry)),
    locations(functions ? '' : entry, () => '__tsugite_here', bake),
  ];
  const options: BuildOptions = {
    stdin: { contents, resolveDir: dirname(entry), sourcefile: 'start.js' },
    target: 'node20',
    banner: { js: OPENING },
    footer: { js: CLOSING },
    legalComments: 'eof',
    // Less to scan at each start. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 120,
    plugins,
  };
  const first = await bundle(options);
  return (mixesImports(first.metafile) ? await bundle({ ...options, ignoreAnnotations: true }) : first).text;
}

/**
 * esbuild can leave out the start of a module that is imported both lazily and not, if its package says that it has no
 * side effects, as zod does. Every server has one lazy import, of the formats, which is safe while it is the only way there.
 */
function mixesImports({ inputs }: Metafile): boolean {
  const isFormats = (file: string): boolean => file.includes('@cfworker/json-schema/');
  return Object.entries(inputs).some(
    ([file, { imports }]) =>
      !isFormats(file) &&
      imports.some(
        ({ kind, path }) => inputs[path]?.format === 'esm' && (kind !== 'import-statement') !== isFormats(path),
      ),
  );
}

function inlineEverything(root: string): Plugin {
  return {
    name: 'standalone',
    setup(builder) {
      builder.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
        if (path === FIRST) return { path, namespace: 'first' };
        if (COMPILERS.includes(path) && dirname(importer) === join(root, 'dist'))
          return { path, namespace: 'left-out' };
        if (OUR_IMPORTS.test(path) && existsSync(entryFile(root, path))) return { path: entryFile(root, path) };
        return isBuiltin(path) && kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined;
      });
      builder.onLoad({ filter: /./, namespace: 'first' }, () => ({
        contents: "import { ownProcess } from 'tsugite/stdio'; ownProcess();",
        resolveDir: root,
      }));
      builder.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
        contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
      }));
      builder.onLoad({ filter: /./, namespace: 'left-out' }, () => ({
        contents: `module.exports = 0; throw new Error(${JSON.stringify(NOT_IN_A_BUILD)});`,
      }));
      builder.onLoad({ filter: /\.node$/ }, ({ path }) => ({
        errors: [
          { text: `${path} is native code, which one JavaScript file cannot hold. Use "tsugite run" for this server.` },
        ],
      }));
    },
  };
}
