// Bundles src/ into a few flat files in dist/, because each file that Node loads adds to a server's start-up.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

/** Each export's types are at dist/types/<source>.d.ts, which names its source file. */
const entryPoints = Object.values(manifest.exports)
  .filter((entry) => entry.types)
  .map((entry) => ({
    in: entry.types.replace('./dist/types', 'src').replace('.d.ts', '.ts'),
    out: entry.default.slice('./dist/'.length, -'.js'.length),
  }));

/** Code for the browser is bundled first, and reaches the server's code as a constant. */
const assets = {
  APP_VIEW_JS: 'src/extensions/apps/browser/view.ts',
  APP_PAGE_JS: 'src/extensions/apps/browser/page.ts',
  APP_CSS: 'src/extensions/apps/browser/style.css',
};
const forBrowser = {
  bundle: true,
  minify: true,
  metafile: true,
  target: ['chrome123', 'firefox128', 'safari18'],
  tsconfigRaw: {},
  logLevel: 'warning',
};
const browserBuilds = await Promise.all(
  Object.values(assets).map((file) => build({ ...forBrowser, entryPoints: [file], write: false })),
);
const constants = Object.keys(assets).map((name, at) => [
  name,
  JSON.stringify(browserBuilds[at].outputFiles[0].text.trim()),
]);

const shared = {
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  mainFields: ['module', 'main'],
  target: 'node20',
  outdir: 'dist',
  loader: { '.ps1': 'text', '.applescript': 'text' },
  metafile: true,
  logLevel: 'warning',
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  define: { TSUGITE_VERSION: JSON.stringify(manifest.version), ...Object.fromEntries(constants) },
};

rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...shared,
    entryPoints,
    chunkNames: 'shared-[hash]',
    inject: ['src/start-up.ts'],
  }),
  // Apart from the library, so that what commands share does not split the library into more files.
  build({
    ...shared,
    entryPoints: [{ in: 'src/tooling/cli/main.ts', out: 'cli' }],
    chunkNames: 'cli-[name]-[hash]',
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  }),
  build({
    ...forBrowser,
    entryPoints: ['src/tooling/devhost/browser/main.tsx', 'src/tooling/devhost/browser/index.html'],
    outdir: 'dist/devhost',
    format: 'esm',
    loader: { '.html': 'copy' },
    jsx: 'automatic',
    jsxImportSource: 'preact',
  }),
]);
chmodSync('dist/cli.js', 0o755);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json'], { stdio: 'inherit' });

const inputs = [...builds, ...browserBuilds].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
const notices = [...bundled].sort().map((folder) => {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : `By ${author?.name ?? author}.\n`}`;
});
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices.join('\n\n'));
