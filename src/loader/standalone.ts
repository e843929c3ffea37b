import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname } from 'node:path';
import type { Plugin } from 'esbuild';
import { VERSION } from '../version.js';
import { bundle, locations } from './esbuild.js';
import { BUNDLE_START } from './load.js';
import { entryFile, OUR_IMPORTS, packageFor } from './package.js';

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

/** A server with its packages, as one file. `files` are those that went into it. */
export function standalone(entry: string, plugins: Plugin[] = []): Promise<{ text: string; files: string[] }> {
  // The first import puts up the stdout guard.
  const contents = `import { serveExported } from 'tsugite/stdio';
import * as file from ${JSON.stringify(entry)};
serveExported(await file.default, ${JSON.stringify(basename(entry))});`;
  return bundle({
    stdin: { contents, resolveDir: dirname(entry), sourcefile: 'start.js' },
    target: 'node20',
    banner: { js: OPENING },
    footer: { js: CLOSING },
    legalComments: 'eof',
    plugins: [...plugins, inlineEverything(packageFor(entry)), locations(entry, () => '__tsugite_here')],
  });
}

function inlineEverything(root: string): Plugin {
  return {
    name: 'standalone',
    setup(builder) {
      builder.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
        if (OUR_IMPORTS.test(path) && existsSync(entryFile(root, path))) return { path: entryFile(root, path) };
        return isBuiltin(path) && kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined;
      });
      builder.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
        contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
      }));
      builder.onLoad({ filter: /\.node$/ }, ({ path }) => ({
        errors: [
          { text: `${path} is native code, which one JavaScript file cannot hold. Use "tsugite run" for this server.` },
        ],
      }));
    },
  };
}
