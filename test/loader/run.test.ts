import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, stdioServer, tsugite } from '../support/processes.js';

const serverOf = (body, head = '') => `${head}
import { McpServer } from 'tsugite';
const server = new McpServer({ name: 's' });
server.tool('t', {}, ${body});
export default server;
`;

async function answer(cwd, file, options?) {
  const server = stdioServer(file, { cwd, ...options });
  const { result } = await server.request('tools/call', { name: 't' });
  server.child.stdin.end();
  return { text: result.content[0].text, ...(await server.exited) };
}

test.each(['ts', 'tsx', 'js', 'mjs'])(
  'a .%s file runs with top-level await, no tsconfig and no "type"',
  async (extension) => {
    const folder = folderWith({
      [`my server.${extension}`]: serverOf(
        '() => word',
        "#!/usr/bin/env node\nimport './noisy.js';\nconst word = await Promise.resolve('ok');",
      ),
      'noisy.js': "console.log('loading');",
    });
    expect(await answer(folder, `my server.${extension}`)).toMatchObject({ text: 'ok', code: 0, stderr: 'loading\n' });
  },
);

test('each file keeps its own location, and CommonJS, JSON, aliases and packages load', async () => {
  const folder = folderWith(
    {
      'package.json': '{"type":"commonjs"}',
      'tsconfig.json':
        '{ /* comment */ "compilerOptions": { "module": "commonjs", "target": "es5", "paths": { "@/*": ["./lib/*"] } } }',
      'server.ts': serverOf(
        '() => [read(), old, data.n, z.string().parse("z"), require("./data.json").n, process.argv[2]].join()',
        `import { read } from '@/read'; import old from './lib/old.cjs'; import data from './data.json'; import * as z from 'zod';
         import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);`,
      ),
      'lib/read.ts':
        "import fs from 'fs'; enum E { A = 'note.txt' } export const read = () => fs.readFileSync(new URL(E.A, import.meta.url), 'utf8');",
      'lib/old.cjs': "module.exports = require('path').basename(__dirname);",
      'lib/note.txt': 'note',
      'data.json': '{"n":5}',
    },
    ['zod'],
  );
  expect((await answer(folder, 'server.ts', { args: ['--', '--flag'] })).text).toBe('note,lib,5,z,5,--flag');
});

test('a change to an imported file is picked up', async () => {
  const folder = folderWith({
    'server.ts': serverOf('() => word', "import { word } from './word.js';"),
    'word.ts': "export const word = 'one';",
  });
  for (const word of ['one', 'one', 'two']) {
    if (word === 'two') writeFileSync(join(folder, 'word.ts'), "export const word = 'two';");
    expect((await answer(folder, 'server.ts')).text).toBe(word);
  }
});

test("stack traces show the source's lines, from the cache too", async () => {
  const folder = folderWith({
    'server.ts': serverOf('() => fail()', "import { fail } from './lib/fail.ts';"),
    'lib/fail.ts':
      '\ufeffinterface A {\r\n  a: string;\r\n}\r\nexport function fail(): A {\r\n  throw new Error(import.meta.url);\r\n}',
  });
  for (const _ of ['cold', 'warm'])
    expect((await answer(folder, 'server.ts')).stderr).toContain(`${join(folder, 'lib/fail.ts')}:5:9`);
});

test('a file that serves itself is served once', async () => {
  const folder = folderWith({
    'server.ts': `${serverOf("() => 'ok'", "import { serveStdio } from 'tsugite/stdio';")}serveStdio(server);`,
  });
  const { text, stdout } = await answer(folder, 'server.ts');
  expect([text, stdout.trim().split('\n').length]).toEqual(['ok', 1]);
});

test.each([
  [{}, 2, 'There is no file server.ts'],
  [{ 'server.ts': 'const a = 1;\nconst = ;' }, 2, 'server.ts:2:6'],
  [{ 'server.ts': "import 'left-pad';" }, 2, 'install the package'],
  [{ 'server.ts': Buffer.from('\ufeffexport {}', 'utf16le') }, 2, 'Save it as UTF-8'],
  [{ 'server.ts': Buffer.from([...Buffer.from('export default "'), 0x90, 0xc5, 0x22]) }, 2, 'Save it as UTF-8'],
  [{ 'server.ts': 'export const server = 1;' }, 2, 'export default server'],
  [{ 'server.ts': "\n\nthrow new Error('at load');" }, 1, 'server.ts:3:7'],
])('a file that cannot be served says why (%#)', async (files, code, message) => {
  expect(await tsugite(['run', 'server.ts'], { cwd: folderWith(files) })).toEqual({
    code,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('another interface needs --auth', async () => {
  const { code, stderr } = await tsugite(['run', 'examples/greeter/server.ts', '--http', '0', '--host', '0.0.0.0']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('--auth none')]);
});
