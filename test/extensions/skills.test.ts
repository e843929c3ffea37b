import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { dump } from 'js-yaml';
import { ToolError } from 'tsugite';
import { fromSkills } from 'tsugite/sources';
import { describe, expect, test } from 'vitest';
import { folderWith, ROOT, run, tsugite } from '../support/processes.js';
import { fc } from '../support/seeded.js';
import { clientOf, MODERN, newServer } from '../support/wire.js';

const manifest = (name, more = '') => `---\nname: ${name}\ndescription: About ${name}.\n${more}---\n\nThe steps.\n`;

async function reading(folder, options?, connecting?) {
  const server = newServer();
  server.mount(fromSkills(folder, options));
  return new SkillsClient(await clientOf(server, connecting));
}

/** Every file of every skill, as the official client has verified it. */
async function loadAll(reader) {
  const files = {};
  for (const skill of (await reader.list()).skills) {
    expect((await reader.get(skill.uri)).skill).toEqual(skill);
    for (const { uri } of skill.resources) files[uri] = await reader.read(skill, uri);
  }
  return files;
}

test.each(['2025-06-18', MODERN])('the official client verifies every file, in %s', async (protocol) => {
  const files = {
    'scripts/run.py': '\ufeffprint("é")\r\n',
    'scripts/run.ts': 'export {};',
    'assets/logo.png': Buffer.from([0x89, 0x50, 0, 0xff]),
    'assets/latin1.txt': Buffer.from([0xe9]),
    'empty.md': '',
    'Q&A #1 {100%}?.md': 'Asked.',
    '注文/手順.md': '手順',
  };
  const folder = folderWith({
    'pdf/SKILL.md': manifest('pdf'),
    ...Object.fromEntries(Object.entries(files).map(([path, content]) => [`pdf/${path}`, content])),
  });
  const reader = await reading(folder, {}, { protocol });
  expect(Object.keys(await loadAll(reader))).toHaveLength(8);
  const [skill] = (await reader.list()).skills;
  for (const [path, content] of Object.entries(files)) {
    const read = await reader.read(skill, path.split('/').map(encodeURIComponent).join('/'));
    expect([read.verified, Buffer.from(read.bytes)]).toEqual([true, Buffer.from(content)]);
  }
  expect(await reader.read(skill, 'scripts/run.ts')).toMatchObject({ mimeType: 'text/plain', text: 'export {};' });
  expect(await reader.read(skill)).toMatchObject({ mimeType: 'text/markdown', text: manifest('pdf') });
});

test('skills are found at any depth and inside one another, and their folders can be read', async () => {
  const reader = await reading(
    folderWith({
      'README.md': 'Not part of any skill.',
      'My Team/billing/refunds/SKILL.md': manifest('refunds'),
      'pdf/SKILL.md': manifest('pdf'),
      'pdf/forms/SKILL.md': manifest('forms'),
      'pdf/forms/a.md': 'A',
    }),
  );
  expect((await reader.list()).skills.map(({ uri, resources }) => [uri, resources.length])).toEqual([
    ['skill://My%20Team/billing/refunds/SKILL.md', 1],
    ['skill://pdf/SKILL.md', 3],
    ['skill://pdf/forms/SKILL.md', 2],
  ]);
  await loadAll(reader);
  const children = async (uri) =>
    (await reader.readDirectory(uri)).resources.map(({ uri, mimeType }) => `${uri} ${mimeType}`);
  expect(await children('skill://pdf')).toEqual([
    'skill://pdf/SKILL.md text/markdown',
    'skill://pdf/forms inode/directory',
  ]);
  expect(await children('skill://My%20Team')).toEqual(['skill://My%20Team/billing inode/directory']);
  for (const uri of ['skill://pdf/SKILL.md', 'skill://none', 'skill://pdf/..', '%'])
    await expect(reader.readDirectory(uri)).rejects.toMatchObject({ code: -32602 });
  await expect(reader.get('skill://pdf/forms/a.md')).rejects.toMatchObject({ code: -32602 });
});

describe('a folder as people save it', () => {
  const CLEAN = { name: 'a', description: 'One two.' };

  test.each([
    ['a byte-order mark and CRLF', '\ufeff---\r\nname: a\r\ndescription: >-\r\n  One\r\n  two.\r\n---\r\nSteps'],
    ['blank lines and spaces', '\n\n---  \nname: a \ndescription: One two.\n--- \nSteps'],
    ['quotes over two lines', '---\nname: a\ndescription: "One\n  two."\n---\nSteps'],
    ['anchors', '---\nname: &n a\ndescription: One two.\nalias: *n\n---\nSteps', { alias: 'a' }],
    [
      'brackets over two lines',
      '---\nname: a\ndescription: One two.\ntags: [x,\n  {y: 1}]\n---\nSteps',
      { tags: ['x', { y: 1 }] },
    ],
    [
      'a bare version',
      '---\nname: a\ndescription: One two.\nmetadata:\n  version: 1.10\n  beta: true\n---\nSteps',
      { metadata: { version: '1.10', beta: 'true' } },
    ],
    ['empty metadata', '---\nname: a\ndescription: One two.\nmetadata:\n---\nSteps', { metadata: {} }],
    ['a date', '---\nname: a\ndescription: One two.\ncreated: 2026-01-02\n---\nSteps', { created: '2026-01-02' }],
  ])('may have %s', async (_, text, more = {}) => {
    const [read] = Object.values(await loadAll(await reading(folderWith({ 'a/SKILL.md': text }))));
    expect([read.frontmatter, read.body]).toEqual([{ ...CLEAN, ...more }, 'Steps']);
  });

  test('may have any frontmatter that a YAML library writes', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab 1.:#-"\'\\\n\t[]{},&*!|>?é'), maxLength: 30 });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        text,
        fc.integer(),
        fc.boolean(),
        fc.constant(null),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(text, tie('value'), { maxKeys: 3, noNullPrototype: true }),
      ),
    }));
    const style = fc.record({
      lineWidth: fc.constantFrom(-1, 20),
      flowLevel: fc.constantFrom(-1, 0, 1, 2),
      indent: fc.constantFrom(2, 4),
      seqNoIndent: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(value, style, async (extra, options) => {
        const frontmatter = { ...CLEAN, extra };
        const folder = folderWith({ 'a/SKILL.md': `---\n${dump(frontmatter, options)}---\n` });
        expect(Object.values(await loadAll(await reading(folder)))[0].frontmatter).toEqual(frontmatter);
      }),
    );
  });

  test('keeps its secrets and its litter to itself', async () => {
    const litter = [
      '.env',
      '.git/config',
      'node_modules/x/SKILL.md',
      '__pycache__/a.pyc',
      'Thumbs.db',
      'a.md~',
      '~$a.docx',
      'Icon\r',
      'a.md:Zone.Identifier',
    ];
    const folder = folderWith({
      'a/skill.md': manifest('a'),
      'a/cafe\u0301.md': '',
      ...Object.fromEntries(litter.map((path) => [`a/${path}`, 'x'])),
    });
    expect(Object.keys(await loadAll(await reading(folder)))).toEqual(['skill://a/SKILL.md', 'skill://a/caf%C3%A9.md']);
  });

  test('may be one skill, under any name', async () => {
    const folder = folderWith({ 'SKILL.md': manifest('pdf'), 'notes/a.md': '' });
    expect(Object.keys(await loadAll(await reading(folder)))).toEqual([
      'skill://pdf/SKILL.md',
      'skill://pdf/notes/a.md',
    ]);
  });

  test('may link to skills elsewhere, and to files that skills share', async () => {
    const folder = folderWith({
      'skills/b/SKILL.md': manifest('b'),
      'skills/shared.md': 'S',
      '.agents/a/SKILL.md': manifest('a'),
    });
    symlinkSync(join(folder, '.agents/a'), join(folder, 'skills/a'));
    symlinkSync('../shared.md', join(folder, 'skills/b/shared.md'));
    expect(Object.keys(await loadAll(await reading(join(folder, 'skills'))))).toEqual([
      'skill://a/SKILL.md',
      'skill://b/SKILL.md',
      'skill://b/shared.md',
    ]);
  });
});

describe('a bad skill fails at start-up, with its file', () => {
  test.each([
    ['# Steps', 'It must start with a line "---"'],
    ['---\nname: a\n', 'Its frontmatter has no closing line'],
    ['---\n---\n', 'Its frontmatter needs "name:"'],
    ['---\n- a\n---\n', 'Its frontmatter must be lines of "key: value"'],
    ['---\nname: a\n---\n', 'Its frontmatter needs "description:"'],
    ['---\nname: a\ndescription: Use when: late\n---\n', /Line 3 is not valid YAML: .* Put that value in quotes/],
    [manifest('a', 'name: b\n'), 'Line 4 is not valid YAML: duplicated'],
    [manifest('b'), 'Its name "b" must be that of its folder, "a"'],
    [manifest('A_b'), 'Its name "A_b" may have only a-z'],
    [`---\nname: a\ndescription: ${'語'.repeat(1025)}\n---\n`, 'Its description has 1025 characters'],
    [manifest('a', 'metadata:\n  tags: [x]\n'), 'Its metadata.tags must be text'],
    [manifest('a', 'author: {{name}}\n'), /Line 4 .* in quotes/],
    [manifest('a', 'license:\u00a0MIT\nb: c\n'), 'It has a no-break space'],
    [manifest('a', 'id: 12345678901234567890\n'), 'Its frontmatter has "id"'],
    [manifest('a', 'size: .inf\n'), 'Its frontmatter has "size"'],
    [Buffer.from(`\ufeff${manifest('a')}`, 'utf16le'), 'It is not UTF-8 text'],
  ])('%#: %s', (text, fault) => {
    const folder = folderWith({ 'a/SKILL.md': text });
    expect(() => fromSkills(folder)).toThrow(`${join(folder, 'a/SKILL.md')}: `);
    expect(() => fromSkills(folder)).toThrow(fault);
  });

  test.each([
    ['../../secret.txt', 'It links to a hidden file, or out of the skills'],
    ['.env', 'It links to a hidden file, or out of the skills'],
    ['missing', 'It links to something that is not there'],
    ['.', 'It links to a folder that it is inside'],
  ])('a link to %s', (target, fault) => {
    const folder = folderWith({ 'skills/a/SKILL.md': manifest('a'), 'skills/a/.env': 'KEY=1', 'secret.txt': 'secret' });
    symlinkSync(target, join(folder, 'skills/a/link'));
    expect(() => fromSkills(join(folder, 'skills'))).toThrow(`${join(folder, 'skills/a/link')}: ${fault}`);
  });

  test('one that is larger than hosts must accept', () => {
    const many = (count) =>
      folderWith({
        'a/SKILL.md': manifest('a'),
        ...Object.fromEntries(Array.from({ length: count - 1 }, (_, n) => [`a/${n}.md`, ''])),
      });
    expect(() => fromSkills(many(512))).not.toThrow();
    expect(() => fromSkills(many(513))).toThrow('over 512 files');
    expect(() => fromSkills(folderWith({ 'a/SKILL.md': manifest('a'), 'a/big.bin': Buffer.alloc(2 ** 24) }))).toThrow(
      /big\.bin: .* over 16 MiB/,
    );
  });

  test('a file that no reply could hold', () => {
    const holding = (content) => () => fromSkills(folderWith({ 'a/SKILL.md': manifest('a'), 'a/big.csv': content }));
    expect(holding('a'.repeat(7_000_000))).not.toThrow();
    expect(holding('"'.repeat(6_000_000))).toThrow(/big\.csv: As a reply it would be over 10 MiB/);
  });

  test('a broken link that may be a skill, unless it is not picked', async () => {
    const folder = folderWith({ 'a/SKILL.md': manifest('a'), 'a/references/skill.md': 'About skills.' });
    symlinkSync('missing', join(folder, 'b'));
    expect(() => fromSkills(folder)).toThrow(/pick:\n- \S+b: It links to something that is not there\.$/);
    expect(Object.keys(await loadAll(await reading(folder, { pick: ['a'] })))).toHaveLength(2);
  });

  test('all are named at once, and pick leaves them out', async () => {
    const folder = folderWith({ 'a/SKILL.md': 'x', 'a/b/SKILL.md': 'x', 'c/SKILL.md': manifest('c') });
    expect(() => fromSkills(folder)).toThrow(/a.SKILL\.md: .*\n.*b.SKILL\.md: /);
    expect(Object.keys(await loadAll(await reading(folder, { pick: ['c'] })))).toEqual(['skill://c/SKILL.md']);
    expect(() => fromSkills(folder, { pick: ['d'] })).toThrow('pick has "d", but the skills are a, a/b, c');
    expect(() => fromSkills(folderWith())).toThrow('has no skill');
    expect(() => fromSkills(join(folder, 'none'))).toThrow('there is no folder');
  });
});

test('folders from several libraries are listed together, each behind its scopes and middleware', async () => {
  const folder = (name) => folderWith({ [`${name}/SKILL.md`]: manifest(name), [`${name}/more.md`]: '' });
  const [server, library] = [newServer(), newServer()];
  library.use('resources/read', () => Promise.reject(new ToolError('Not today.'))).mount(fromSkills(folder('guarded')));
  const mounted = server.mount(library, { prefix: 'lib' });
  server.mount(fromSkills(folder('open')));
  server.mount(fromSkills(folder('staff'), { scopes: ['staff'] }));
  expect(() => server.mount(fromSkills(folder('open')))).toThrow('already a resource "skill://open/SKILL.md"');
  const client = await clientOf(server, { auth: { subject: 'bob' } });
  const reader = new SkillsClient(client);
  const { skills } = await reader.list();
  expect(skills.map(({ frontmatter }) => frontmatter.name)).toEqual(['guarded', 'open']);
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual(skills.map(({ uri }) => uri));
  await expect(reader.read(skills[0])).rejects.toThrow('Not today.');
  await expect(reader.get('skill://staff/SKILL.md')).rejects.toThrow('needs the scopes staff');
  await expect(client.readResource({ uri: 'skill://staff/more.md' })).rejects.toThrow('needs the scopes staff');
  await expect(reader.readDirectory('skill://staff')).rejects.toThrow('There is no directory');
  mounted.remove();
  expect((await reader.list()).skills).toHaveLength(1);
});

test('a list that is longer than a reply comes in pages', async () => {
  const names = Array.from({ length: 100 }, (_, n) => `s${n}`);
  const server = newServer({ limits: { resultBytes: 10_000 } });
  server.mount(
    fromSkills(folderWith(Object.fromEntries(names.map((name) => [`all/${name}/SKILL.md`, manifest(name)])))),
  );
  const reader = new SkillsClient(await clientOf(server));
  expect((await reader.list()).skills.map(({ frontmatter }) => frontmatter.name).sort()).toEqual(names.sort());
  expect((await reader.readDirectory('skill://all')).resources).toHaveLength(100);
  await expect(reader.list({ cursor: 'nonsense' })).rejects.toMatchObject({ code: -32602 });
});

describe('on the command line', () => {
  const project = (more = '') =>
    folderWith({
      'src/skills/a/SKILL.md': manifest('a'),
      'src/skills/a/more.md': 'More.',
      'src/server.ts': `import { McpServer } from 'tsugite'; import { fromSkills } from 'tsugite/sources';
        const server = new McpServer({ name: 'shop' }); server.mount(fromSkills('./skills')); ${more}; export default server;`,
    });

  test("a library whose folder is missing does not serve the application's", async () => {
    const cwd = folderWith({
      'skills/a/SKILL.md': manifest('a'),
      'node_modules/library/index.mjs': `import { fromSkills } from '${pathToFileURL(join(ROOT, 'dist/sources.js'))}'; fromSkills('./skills');`,
    });
    expect((await run(process.execPath, ['node_modules/library/index.mjs'], { cwd })).stderr).toContain(
      'there is no folder',
    );
  });

  test('list shows them, and check verifies them', async () => {
    const cwd = project();
    expect((await tsugite(['list', 'src/server.ts'], { cwd })).stdout).toMatch(
      /\nSkills\n {2}skill:\/\/a\/SKILL\.md \(2 files\)\n +About a\.\n$/,
    );
    expect(JSON.parse((await tsugite(['list', 'src/server.ts', '--json'], { cwd })).stdout).skills).toHaveLength(1);
    expect(await tsugite(['check', 'src/server.ts'], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 skill,'),
    });
  });

  test.each([
    [
      "server.use('resources/read', (ctx, next) => (ctx.name.endsWith('more.md') ? 'Other' : next()))",
      /cannot be loaded: .*more\.md has digest/,
    ],
    [
      "server.use('skills/list', async (_, next) => { (await next()).skills[0].frontmatter.name = 'b' })",
      /is refused: .*must match/,
    ],
    ["server.use('skills/list', () => Promise.reject(new Error('No.')))", /skills\/list fails/],
  ])('check finds what a host would refuse: %s', async (fault, problem) => {
    const { code, stdout } = await tsugite(['check', 'src/server.ts', '--json'], { cwd: project(fault) });
    expect([code, JSON.parse(stdout).findings]).toMatchObject([
      1,
      [{ rule: 'skill', problem: expect.stringMatching(problem) }],
    ]);
  });
});
