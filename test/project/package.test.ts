import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Project, ts } from 'ts-morph';
import { expect, test } from 'vitest';
import { installPacked } from '../support/package.js';
import { folderWith, ROOT, run } from '../support/processes.js';

const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const ENTRIES = Object.keys(exports)
  .filter((path) => exports[path].types)
  .map((path) => `tsugite${path.slice(1)}`);

/** A library whose exports have inferred types, which its declarations must be able to name. */
const LIBRARY = `
  ${ENTRIES.map((entry, at) => `export * as entry${at} from '${entry}';`).join('')}
  import { type Context, defineExtension, image, McpServer, result, type ToolOptions } from 'tsugite';
  import { App } from 'tsugite/apps';
  import { apiKeys } from 'tsugite/auth';
  import { toFetch } from 'tsugite/fetch';
  import { type HttpOptions, serveHttp } from 'tsugite/http';
  import { redisStore } from 'tsugite/redis';
  import { fromSkills, withSearch } from 'tsugite/sources';
  import { connect, storeTests } from 'tsugite/testing';
  import { serveTransport } from 'tsugite/transport';
  export const server = new McpServer<{ user: string }>({ name: 'a' });
  export const answer = () => [result({ data: { n: 1 } }), image('', 'image/png')] as const;
  export const ofContext = (ctx: Context) => ({ ...ctx });
  export const ofTool = (options: ToolOptions) => ({ ...options });
  export const ofHttp = (options: HttpOptions) => ({ ...options });
  export const made = [
    server.tool('a', { task: true, replay: false }, () => {}), withSearch(server), fromSkills('.'), new App({ name: 'a' }), apiKeys([]),
    toFetch(server), serveHttp(server), serveTransport(server), connect(server), storeTests(redisStore('')), redisStore('').open,
    defineExtension({ id: 'a.b/c', methods: { 'a/b': { run: () => {} } } }),
  ] as const;`;

test('installed from its tarball into an empty folder, it runs the calculator and its types resolve', async () => {
  const cwd = folderWith({
    'package.json': '{"type":"module"}',
    'wrong.ts': "import { McpServer } from 'tsugite';\n// @ts-expect-error\nnew McpServer({ nome: 'x' });",
    'library.ts': LIBRARY,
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
    '--declaration',
    '--outDir',
    'out',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    'server.ts',
    'wrong.ts',
    'library.ts',
  ];
  expect(await run(process.execPath, tsc, { cwd })).toMatchObject({ code: 0, stdout: '' });
  // TypeScript 7 no longer has this resolution, and many projects still do.
  const older = new Project({
    compilerOptions: {
      strict: true,
      declaration: true,
      skipLibCheck: true,
      esModuleInterop: true,
      ignoreDeprecations: '6.0',
      types: ['node'],
      typeRoots: [join(cwd, 'node_modules/@types')],
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.CommonJS,
      moduleResolution: ts.ModuleResolutionKind.Node10,
    },
  });
  for (const file of ['library.ts', 'wrong.ts']) older.addSourceFileAtPath(join(cwd, file));
  expect(older.formatDiagnosticsWithColorAndContext(older.getPreEmitDiagnostics())).toBe('');
}, 180_000);
