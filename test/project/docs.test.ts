import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, ROOT, run, tsugite } from '../support/processes.js';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const samples = (page) => [...read(page).matchAll(/^```tsx?\n(.*?)^```/gms)].map(([, code]) => code);

/** A page's samples continue one another, until one imports McpServer again. */
const programs = (page) =>
  samples(page)
    .join('\0\n')
    .split(/\0(?=[^\0]*^import \{[^}]*\bMcpServer\b)/m)
    .map((code) => code.replaceAll('\0', '\n'));

test("every sample type-checks against the package's types", async () => {
  // Inside the project, so that the samples find the package and its development dependencies.
  const folder = join(ROOT, 'test', '.samples');
  mkdirSync(folder, { recursive: true });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const page of PAGES) {
    for (const [at, code] of programs(page).entries())
      writeFileSync(join(folder, `${page.replace(/\W/g, '-')}-${at}.tsx`), code);
  }
  const config = {
    extends: '../../tsconfig.json',
    compilerOptions: { noUnusedLocals: false, noUnusedParameters: false },
    include: ['*.tsx'],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  expect(await run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder])).toMatchObject({
    code: 0,
    stdout: '',
  });
});

test("the README's first sample runs as it says", async () => {
  const cwd = folderWith({ 'server.ts': samples('README.md')[0] }, ['zod']);
  expect((await tsugite(['call', 'server.ts', 'add', 'a=40', 'b=2'], { cwd })).stdout).toBe('42\n');
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const prose = read(page).replace(/^```.*?^```/gms, '');
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(join(ROOT, target))) return true;
    const anchors = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    return anchor && !anchors.includes(anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
