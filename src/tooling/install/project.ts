import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { createTarGzip } from 'nanotar';
import { VERSION } from '../../base/version.js';
import { OWN_ROOT } from '../../loader/package.js';

export const TEMPLATES = {
  basic: { about: 'tools that a host starts on this machine', server: 'server.ts', main: 'server.ts' },
  app: { about: 'a tool that answers with a page', server: 'server.tsx', main: 'server.tsx' },
  http: { about: 'a server that hosts reach at a URL', server: 'server.ts', main: 'main.ts' },
} as const;

export type Template = keyof typeof TEMPLATES;

/** What the templates call the project. */
const PLACEHOLDER = 'my-server';
const TARBALL = `vendor/tsugite-${VERSION}.tgz`;

type Files = Map<string, string | Uint8Array>;

/** Every file of a new project, by its path within it. */
export async function projectFiles(template: Template, name: string): Promise<Files> {
  const { server, main } = TEMPLATES[template];
  const { scripts: _, ...ours } = JSON.parse(readFileSync(join(OWN_ROOT, 'package.json'), 'utf8'));
  const versions = (...names: string[]): object =>
    Object.fromEntries(names.map((one) => [one, ours.devDependencies[one]]));
  const manifest = {
    name,
    private: true,
    type: 'module',
    scripts: {
      dev: `tsugite dev ${server}`,
      start: `tsugite run ${main}`,
      test: 'tsc && vitest run',
      check: `tsugite check ${server}`,
      build: `tsugite build ${main} --out dist/server.cjs`,
    },
    dependencies: { tsugite: `file:${TARBALL}`, ...versions('zod') },
    devDependencies: versions('@types/node', 'typescript', 'vitest'),
  };
  const compilerOptions = {
    target: 'es2022',
    module: 'nodenext',
    types: ['node'],
    strict: true,
    jsx: 'react-jsx',
    jsxImportSource: 'tsugite/apps',
    skipLibCheck: true,
    noEmit: true,
  };
  const files: Files = new Map();
  for (const [path, bytes] of filesIn(join(OWN_ROOT, 'templates', template)))
    files.set(path, bytes.toString().replaceAll(PLACEHOLDER, name));
  files.set('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
  files.set('tsconfig.json', `${JSON.stringify({ compilerOptions }, null, 2)}\n`);
  files.set('.gitignore', 'node_modules/\ndist/\n.env\n*.jsonl\n*.bak\n');
  return files.set(TARBALL, await packOurselves(ours));
}

/** The project holds this very copy, so it needs no registry and outlives the folder that this runs from. */
function packOurselves(manifest: object): Promise<Uint8Array> {
  const files = ['dist', 'docs', 'templates'].flatMap((folder) =>
    filesIn(join(OWN_ROOT, folder)).map(([path, data]) => ({ name: `package/${folder}/${path}`, data })),
  );
  const license = { name: 'package/LICENSE', data: readFileSync(join(OWN_ROOT, 'LICENSE')) };
  return createTarGzip([{ name: 'package/package.json', data: JSON.stringify(manifest, null, 2) }, license, ...files]);
}

function filesIn(folder: string): [path: string, bytes: Buffer][] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path))]);
}
