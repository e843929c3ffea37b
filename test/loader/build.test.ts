import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unpackExtension, validateManifest } from '@anthropic-ai/mcpb';
import { expect, test } from 'vitest';
import { BUN, folderWith, ROOT, run, tsugite } from '../support/processes.js';

const FILES = {
  'node_modules/old/index.js': `console.log('banner'); exports.sep = require('path').sep;`,
  'helper.ts': `if (import.meta.main) throw new Error('not the entry'); export const here = import.meta.dirname;`,
  'server.ts': `
    import { sep } from 'old';
    import { basename } from 'node:path';
    import { McpServer } from 'tsugite';
    import { here } from './helper.ts';
    const { EOL } = await import('node:os');
    const server = new McpServer({ name: 'a' });
    server.tool('where', {}, () => basename(here) + sep + EOL.length);
    export default server;`,
};

test.each([
  ['out/a.cjs', process.execPath],
  ['out/a.mjs', process.execPath],
  ['out/a.js', BUN],
])('%s runs, with the guard up before any import', async (out, runtime) => {
  const cwd = folderWith(FILES);
  for (const _ of [1, 2]) expect((await tsugite(['build', 'server.ts', '--out', out], { cwd })).code).toBe(0);
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"where"}}\n';
  const { stdout, stderr } = await run(runtime, [join(cwd, out)], { input });
  expect([JSON.parse(stdout).result.content[0].text, stderr]).toEqual(['out/1', 'banner\n']);
});

test('build overwrites only an earlier build, and a file that serves nothing says so', async () => {
  const cwd = folderWith({ 'server.js': 'export {};', 'mine.js': '// mine' });
  for (const out of ['server.js', 'mine.js'])
    expect((await tsugite(['build', 'server.js', '--out', out], { cwd })).stderr).toContain(
      'not from an earlier build',
    );
  await tsugite(['build', 'server.js'], { cwd });
  expect(await run(process.execPath, ['dist/server.cjs'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('served nothing'),
  });
});

test('the official tool unpacks and validates an MCP Bundle, whose app works', async () => {
  const cwd = folderWith();
  await tsugite(['build', join(ROOT, 'examples/orders/server.tsx'), '--mcpb'], { cwd });
  const outputDir = join(cwd, 'unpacked');
  expect(await unpackExtension({ mcpbPath: join(cwd, 'dist/server.mcpb'), outputDir, silent: true })).toBe(true);
  expect(validateManifest(outputDir)).toBe(true);
  const { server, tools } = JSON.parse(readFileSync(join(outputDir, 'manifest.json'), 'utf8'));
  expect(tools.map(({ name }) => name)).toEqual(['orders_board', 'sales_dashboard']);
  const script = server.mcp_config.args[0].replace(/\$\{__dirname\}/, outputDir);
  expect((await tsugite(['call', script, 'orders_board', '--json'])).stdout).toContain('山の木工所');
});

test.each([
  ['by a source that is not used', '', "server.tool('t', { input }, command('echo', ({ n }) => [n]));"],
  [
    'by the server',
    "server.tool('later', {}, () => import('./later.ts').then(() => 1));",
    "server.tool('t', { input }, ({ n }) => n);",
  ],
  [
    'by a relay',
    "server.tool('relay', {}, () => fromServer({ command: 'x' }));",
    "server.tool('t', { input }, ({ n }) => n);",
  ],
])('a package works that is also imported lazily, %s', async (_, extra, tool) => {
  const source = `
    import { McpServer } from 'tsugite';
    import { command, fromServer } from 'tsugite/sources';
    import * as z from 'zod';
    const server = new McpServer({ name: 'a' });
    const input = z.object({ n: z.number() });
    ${extra} ${tool}
    export default server;`;
  const cwd = folderWith(
    { 'server.ts': source, 'later.ts': "import * as z from 'zod/v4'; export const s = z.string();" },
    ['zod'],
  );
  await tsugite(['build', 'server.ts'], { cwd });
  expect((await tsugite(['call', 'dist/server.cjs', 't', 'n=7'], { cwd })).stdout.trim()).toBe('7');
});
