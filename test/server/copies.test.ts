import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ToolError } from 'tsugite';
import { fromSkills } from 'tsugite/sources';
import { expect, test } from 'vitest';
import { folderWith, ROOT } from '../support/processes.js';
import { clientOf, listening, MODERN, newServer, rawClient, TASKS } from '../support/wire.js';

/** Another copy of the package, as a library has it in its own node_modules. */
async function anotherCopy(change = (code) => code) {
  const folder = folderWith({ 'package/package.json': '{"type":"module"}' });
  const dist = join(folder, 'package/dist');
  cpSync(join(ROOT, 'dist'), dist, {
    recursive: true,
    filter: (path) => !/types|devhost|cli/.test(path.slice(ROOT.length)),
  });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'package/node_modules'), 'junction');
  for (const file of readdirSync(dist)) writeFileSync(join(dist, file), change(readFileSync(join(dist, file), 'utf8')));
  const parts = await Promise.all(['index', 'apps', 'sources'].map((name) => import(join(dist, `${name}.js`))));
  return Object.assign({}, ...parts);
}

test("a library's errors, results and middleware mean the same", async () => {
  const other = await anotherCopy();
  expect(other.ToolError).not.toBe(ToolError);
  const [server, library] = [newServer(), new other.McpServer({ name: 'library' })];
  const results = {
    refuses: () => Promise.reject(new other.ToolError('Out of stock.')),
    protocol: () => Promise.reject(new other.ProtocolError(7, 'Seven.')),
    combined: () => other.result({ text: 'One.', data: { n: 1 } }),
    picture: () => ['Look:', other.image(new Uint8Array(3), 'image/png')],
  };
  // A library may also export helpers, which the outer server's own tools call.
  for (const [name, handler] of Object.entries(results))
    for (const one of [server, library]) one.tool(name, {}, handler);
  library.use(async (_, next) => await next());
  server.use(async (_, next) => await next());
  server.mount(library, { prefix: 'lib' });
  const raw = await rawClient(await listening(server));
  for (const prefix of ['', 'lib_']) {
    const call = (name) => raw.request('tools/call', { name: prefix + name });
    expect((await call('refuses')).result).toMatchObject({ isError: true, content: [{ text: 'Out of stock.' }] });
    expect((await call('protocol')).error).toEqual({ code: 7, message: 'Seven.' });
    expect((await call('combined')).result).toMatchObject({
      content: [{ text: 'One.' }, {}],
      structuredContent: { n: 1 },
    });
    expect((await call('picture')).result.content.map(({ type }) => type)).toEqual(['text', 'image']);
  }
  class OutOfStock extends ToolError {}
  expect([new OutOfStock() instanceof other.ToolError, new other.ToolError() instanceof OutOfStock]).toEqual([
    true,
    false,
  ]);
});

test.each(['first', 'last'])(
  'its tasks, apps, skills and changes work beside ours, when it is mounted %s',
  async (when) => {
    const other = await anotherCopy();
    const [server, library] = [newServer(), new other.McpServer({ name: 'library' })];
    const skill = (name) => folderWith({ [`${name}/SKILL.md`]: `---\nname: ${name}\ndescription: A skill.\n---\n` });
    const app = new other.App({ name: 'board' }).get('/', (c) => c.html('<p>Board</p>'));
    const job = async (_, ctx) => ctx.startTask().then(() => ctx.name);
    library.tool('board', { app }, () => 'Shown.');
    library.tool('job', { task: { start: 'manual' } }, job);
    library.mount(other.fromSkills(skill('theirs')));
    if (when === 'first') server.mount(library, { prefix: 'lib' });
    server.tool('own', { task: { start: 'manual' } }, job);
    server.mount(fromSkills(skill('ours')));
    if (when === 'last') server.mount(library, { prefix: 'lib' });
    library.tool('late', {}, () => 'late');
    const url = await listening(server, { pages: true });
    const raw = await rawClient(url, MODERN, TASKS);
    for (const [name, text] of [
      ['own', 'own'],
      ['lib_job', 'job'],
    ]) {
      const { taskId } = (await raw.request('tools/call', { name })).result;
      await expect
        .poll(async () => (await raw.request('tasks/get', { taskId })).result.result?.content[0].text)
        .toBe(text);
    }
    expect((await raw.request('skills/list')).result.skills.map(({ frontmatter }) => frontmatter.name)).toEqual([
      'ours',
      'theirs',
    ]);
    expect((await raw.request('tools/call', { name: 'lib_board' })).result._meta['tsugite/page']).toContain('Board');
    expect(await (await fetch(new URL('/apps/lib_board/', url))).text()).toContain('<p>Board</p>');
    expect((await (await clientOf(other.withSearch(server))).call('call_tool', { name: 'lib_late' })).text).toBe(
      'late',
    );
  },
);

test('a copy that does not fit is refused, with both versions', async () => {
  const other = await anotherCopy((code) =>
    code.replace(/var SEAM = \d+/, 'var SEAM = 0').replace(/var VERSION = "[^"]*"/, 'var VERSION = "9.0.0"'),
  );
  expect(() => newServer().mount(new other.McpServer({ name: 'library' }))).toThrow(
    /from tsugite 9\.0\.0, which tsugite \S+ cannot use/,
  );
});
