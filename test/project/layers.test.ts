import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { build } from 'esbuild';
import { ts } from 'ts-morph';
import { expect, test } from 'vitest';
import { ROOT, run } from '../support/processes.js';

const SRC = join(ROOT, 'src');
const FILES = readdirSync(SRC, { recursive: true })
  .filter((file) => /(?<!\.d)\.tsx?$/.test(file))
  .map((file) => file.replaceAll(sep, '/'));
const sourceOf = (file) => readFileSync(join(SRC, file), 'utf8');

/** What each file imports, with types, re-exports and lazy imports: a path in src/, or a package's name. */
const IMPORTS = new Map(
  FILES.map((file) => [
    file,
    ts.preProcessFile(sourceOf(file), true, true).importedFiles.map(({ fileName }) => {
      if (!fileName.startsWith('.')) return fileName;
      const path = posix.join(posix.dirname(file), fileName);
      return FILES.find((one) => one.replace(/\.tsx?$/, '.js') === path) ?? path;
    }),
  ]),
);
const localImports = (file) =>
  IMPORTS.get(file).flatMap((target) => (target === 'tsugite' ? 'index.ts' : IMPORTS.has(target) ? target : []));
const importsUnder = (pattern) =>
  [...IMPORTS].flatMap(([file, targets]) => (pattern.test(file) ? targets.map((target) => [file, target]) : []));

test('each layer imports only from those above it in docs/architecture.md', () => {
  const table = /^## Layers$(.*?)^## /ms.exec(readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8'))[1];
  const layers = table.match(/^\| `[^|]+/gm).map((cell) => cell.match(/(?<=`)[\w./-]+(?=`)/g));
  const rowOf = (path) => layers.findIndex((paths) => paths.includes(path));
  const layerOf = (file) => (rowOf(file) < 0 ? rowOf(`${posix.dirname(file)}/`) : rowOf(file));
  expect(FILES.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(layers.flat().filter((path) => !FILES.some((file) => file.startsWith(path)))).toEqual([]);
  const upwards = FILES.flatMap((file) =>
    localImports(file).flatMap((target) => (layerOf(target) > layerOf(file) ? `${file} -> ${target}` : [])),
  );
  expect(upwards).toEqual([]);
});

test('no circle of imports has more than four files', () => {
  const reached = new Map(
    FILES.map((file) => {
      const found = new Set([file]);
      for (const one of found) for (const target of localImports(one)) found.add(target);
      return [file, found];
    }),
  );
  const circles = FILES.map((file) => [...reached.get(file)].filter((other) => reached.get(other).has(file)).sort());
  expect(circles.some(({ length }) => length > 1)).toBe(true);
  expect([...new Set(circles.filter(({ length }) => length > 4).map(String))]).toEqual([]);
});

test('the core names no feature, in its code or its comments', () => {
  const feature = /\b(?!queueMicrotask)\w*(?:task|replay|rerun|relay|skill)\w*|\b(?:apps?|search|site)\b/gi;
  const named = FILES.filter((file) => file.startsWith('server/')).flatMap((file) =>
    (sourceOf(file).match(feature) ?? []).map((word) => `${file}: ${word}`),
  );
  expect(named).toEqual([]);
});

test('extensions use nothing of the core but its contract and its results', () => {
  const inner = importsUnder(/^extensions\//).filter(([, target]) =>
    /^server\/(?!contract\/|results\/|extension\.ts)/.test(target),
  );
  expect(inner).toEqual([]);
});

test('Skills is written with public imports only', () => {
  const all = importsUnder(/^extensions\/skills\//);
  expect(all.map(([, target]) => target)).toContain('tsugite');
  expect(
    all.filter(([, target]) => !/^(?:tsugite|node:\w+|js-yaml|mrmime|extensions\/skills\/.*)$/.test(target)),
  ).toEqual([]);
});

test('of libraries, only those that a stdio server starts with are bundled', () => {
  const files = readdirSync(join(ROOT, 'dist')).filter((file) => file.endsWith('.js'));
  const bundled = files.flatMap(
    (file) => readFileSync(join(ROOT, 'dist', file), 'utf8').match(/(?<=^\/\/ node_modules\/)[^/]+/gm) ?? [],
  );
  expect([...new Set(bundled)].sort()).toEqual(['commander', 'js-base64']);
});

/** All that importing an entry loads from outside the package. */
async function importsOf(entry) {
  const { metafile } = await build({
    entryPoints: [join(ROOT, `dist/${entry}.js`)],
    bundle: true,
    packages: 'external',
    format: 'esm',
    write: false,
    metafile: true,
    platform: 'node',
  });
  const { imports } = Object.values(metafile.outputs)[0];
  return [...new Set(imports.map(({ path, kind }) => (kind === 'dynamic-import' ? `later ${path}` : path)))];
}

test('dist/apps.js needs only Hono and a sorting library', async () => {
  expect((await importsOf('apps')).filter((path) => !/^(?:hono\b|quickselect$|later @cfworker)/.test(path))).toEqual(
    [],
  );
});

test('a server with no app loads nothing of apps', async () => {
  const code = `
    import { register } from 'node:module';
    register('data:text/javascript,import fs from "node:fs"; export const load = (url, c, next) => (fs.writeSync(2, url + "\\\\n"), next(url, c))');
    for (const entry of ['', '/http', '/stdio', '/fetch']) await import('tsugite' + entry);`;
  const { stderr } = await run(process.execPath, ['--input-type=module', '-e', code]);
  const loaded = stderr.match(/^file:.*/gm).map((url) => readFileSync(new URL(url), 'utf8'));
  expect(loaded.join()).toContain('function dispatch(');
  expect(loaded.join()).not.toMatch(/function (?:showApp|skillsServer|jwtVerifier|fromOpenApi)\(|RedisStorage/);
  expect(stderr).not.toContain('node_modules');
});

test.each(['index', 'fetch'])('dist/%s.js needs nothing of Node, and no package to start', async (entry) => {
  expect(await importsOf(entry)).toEqual(['later @cfworker/json-schema']);
});
