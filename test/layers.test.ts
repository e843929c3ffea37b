import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT, run } from './support/processes.js';

const SRC = join(ROOT, 'src');

test('each folder imports only from those above it in docs/architecture.md', () => {
  const order = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8').match(/(?<=^\| `src\/)\w+/gm);
  const files = readdirSync(SRC, { recursive: true }).filter((file) => file.includes(sep) && /\.tsx?$/.test(file));
  expect([...new Set(files.map((file) => file.split(sep)[0]))].sort()).toEqual([...order].sort());
  const upwards = files.flatMap((file) =>
    [...readFileSync(join(SRC, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)]
      .map(([, path]) => relative(SRC, join(SRC, dirname(file), path)))
      .filter((target) => order.indexOf(target.split(sep)[0]) > order.indexOf(file.split(sep)[0]))
      .map((target) => `${file} -> ${target}`),
  );
  expect(upwards).toEqual([]);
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
  return [...new Set(Object.values(metafile.outputs)[0].imports.map(({ path }) => path))];
}

test('dist/apps.js needs only Hono', async () => {
  expect((await importsOf('apps')).filter((path) => !/^hono\b/.test(path))).toEqual([]);
});

test('a server with no app loads nothing of apps', async () => {
  const code = `
    import { register } from 'node:module';
    register('data:text/javascript,import fs from "node:fs"; export const load = (url, c, next) => (fs.writeSync(2, url + "\\\\n"), next(url, c))');
    for (const entry of ['', '/http', '/stdio', '/fetch']) await import('tsugite' + entry);`;
  const { stderr } = await run(process.execPath, ['--input-type=module', '-e', code]);
  const loaded = stderr.match(/^file:.*/gm).map((url) => readFileSync(new URL(url), 'utf8'));
  expect(loaded.join()).toContain('function dispatch(');
  expect(loaded.join()).not.toMatch(/function (?:expandTool|jwtVerifier|fromOpenApi)\(|RedisStorage/);
  expect(stderr).not.toContain('node_modules');
});

test.each(['index', 'fetch'])('dist/%s.js needs neither Node nor any package', async (entry) => {
  expect(await importsOf(entry)).toEqual([]);
});
