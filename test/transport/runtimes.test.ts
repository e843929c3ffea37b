import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectTarget } from '../../src/transport/client/target.js';
import { BUN, folderWith, ROOT, start, tsugite, until, urlOf } from '../support/processes.js';
import { needs } from '../support/programs.js';

const FROM = `import { fetch, options, server } from './test/fixtures/portable.tsx';`;
const ON_NODE = `${FROM} import { serveHttp } from 'tsugite/http'; console.error((await serveHttp(server, { port: 0, ...options })).url);`;
const WORKERD = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (modules = [(name = "main", esModule = embed "main.mjs")], compatibilityDate = "2025-01-01"))],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]
);`;
const DENO = join(ROOT, 'node_modules/.bin/deno');
const env = { DENO_NO_UPDATE_CHECK: '1' };

async function bundled(contents, platform = 'node') {
  const cwd = folderWith({ 'config.capnp': WORKERD });
  const jsx = { jsx: 'automatic', jsxImportSource: 'tsugite/apps', tsconfigRaw: {} };
  await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    format: 'esm',
    platform,
    outfile: join(cwd, 'main.mjs'),
    ...jsx,
  });
  return cwd;
}

async function smoke(target) {
  const client = await connectTarget(target, {
    capabilities: { elicitation: {} },
    prepare: (connecting) =>
      connecting.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} })),
  });
  onTestFinished(() => client.close());
  const text = async (name, args?) => (await client.callTool({ name, arguments: args })).content[0].text;
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['add', 'ask', 'rows']);
  expect([await text('add', { a: '40', b: 2 }), await text('ask')]).toEqual(['42', 'true']);
  expect((await client.readResource({ uri: tools[2]._meta.ui.resourceUri })).contents[0].text).toContain(
    '<!doctype html>',
  );
  expect((await client.callTool({ name: 'rows' }))._meta['tsugite/page']).toContain('杉');
  expect(await text('rows_page', { path: '/?table_search=x' })).not.toContain('杉');
}

const overHttp = (url) => smoke({ url, headers: { authorization: 'Bearer key-0123456789abcdef' } });

async function onBothTransports(command, args, source) {
  const cwd = await bundled(source);
  await overHttp(await urlOf(start(command, [...args, 'main.mjs'], { cwd, env })));
  const project = folderWith({
    'server.ts': `export { server as default } from ${JSON.stringify(join(ROOT, 'test/fixtures/portable.tsx'))};`,
  });
  await tsugite(['build', 'server.ts'], { cwd: project });
  await smoke({ command, args: [...args, 'dist/server.cjs'], cwd: project, env });
}

test('this Node', () => onBothTransports(process.execPath, [], ON_NODE));

describe('a current Node', () => {
  const node = needs('node-current');
  test('serves', () => onBothTransports(node, [], ON_NODE));
});

test('Bun', () =>
  onBothTransports(BUN, [], `${FROM} console.error(Bun.serve({ hostname: '127.0.0.1', port: 0, fetch }).url.href);`));

test('Bun, which follows a tsconfig, runs an example of this repository as it is', async () => {
  const source = `import server from './examples/calculator/server.ts'; import { serveStdio } from 'tsugite/stdio'; serveStdio(server);`;
  const client = await connectTarget({ command: BUN, args: ['-e', source], cwd: ROOT });
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('add');
});

test('Deno', () =>
  onBothTransports(DENO, ['run', '-A'], `${FROM} Deno.serve({ hostname: '127.0.0.1', port: 0 }, fetch);`));

test('workerd', async () => {
  const cwd = await bundled(`${FROM} export default { fetch };`, 'browser');
  const { default: workerd } = await import('workerd');
  const { output } = start(workerd.default ?? workerd, ['serve', 'config.capnp', '--control-fd', '1'], { cwd });
  await overHttp(`http://127.0.0.1:${await until(() => /"port":(\d+)/.exec(output.stdout)?.[1])}/mcp`);
});
