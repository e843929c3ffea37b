import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installPacked } from './support/package.js';
import { folderWith, ROOT, run } from './support/processes.js';

test('installed from its tarball into an empty folder, it runs the calculator and its types resolve', async () => {
  const cwd = folderWith({
    'package.json': '{"type":"module"}',
    'wrong.ts': "import { McpServer } from 'tsugite';\n// @ts-expect-error\nnew McpServer({ nome: 'x' });",
  });
  rmSync(join(cwd, 'node_modules'), { recursive: true });
  copyFileSync(join(ROOT, 'examples/calculator/server.ts'), join(cwd, 'server.ts'));
  await installPacked(cwd, ['zod', '@types/node@20']);
  const called = await run(
    join(cwd, 'node_modules/.bin/tsugite'),
    ['call', 'server.ts', 'consumption_tax', 'price=9876'],
    { cwd },
  );
  expect(called.stdout).toBe('{"tax":987.6,"total":10863.6}\n');
  const tsc = [
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    'server.ts',
    'wrong.ts',
  ];
  expect(await run(process.execPath, tsc, { cwd })).toMatchObject({ code: 0, stdout: '' });
}, 180_000);
