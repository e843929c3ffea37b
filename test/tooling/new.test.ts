import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryHome } from '../support/home.js';
import { folderWith, run, start, tsugite, urlOf } from '../support/processes.js';

test.each([
  ['basic', ['greet', 'name=Ann'], 'Hello Ann!'],
  ['app', ['show_chores', '--json'], 'Sharpen the chisels'],
  ['http', ['add_note', 'text=x'], '{"count":1}'],
])(
  'a new %s project installs, passes its test and check, and builds a file that needs only Node',
  async (template, call, expected) => {
    const { home, env: homeEnv } = temporaryHome();
    // npm keeps the real home, for its settings and cache.
    const env = { npm_config_prefer_offline: 'true', CODEX_HOME: join(home, '.codex') };
    const host = template === 'basic' ? ['--host', 'codex'] : [];
    expect(
      await tsugite(['new', 'My Shop', '--template', template, '--yes', ...host], { cwd: home, env }),
    ).toMatchObject({ code: 0 });
    const cwd = join(home, 'My Shop');
    if (host.length)
      expect(readFileSync(join(home, '.codex/config.toml'), 'utf8')).toContain(
        join(cwd, 'node_modules/tsugite/dist/cli.js'),
      );
    for (const script of ['test', 'check', 'build'])
      expect(await run('npm', ['run', script], { cwd })).toMatchObject({ code: 0 });

    const elsewhere = folderWith();
    rmSync(join(elsewhere, 'node_modules'), { recursive: true });
    copyFileSync(join(cwd, 'dist/server.cjs'), join(elsewhere, 'server.cjs'));
    rmSync(cwd, { recursive: true });
    const options = { cwd: elsewhere, env: { ...homeEnv, PORT: '0' } };
    const args =
      template === 'http'
        ? [await urlOf(start(process.execPath, ['server.cjs'], options)), ...call]
        : [...call, '--', process.execPath, 'server.cjs'];
    expect((await tsugite(['call', ...args], options)).stdout).toContain(expected);
  },
  240_000,
);

test('new overwrites nothing', async () => {
  const cwd = folderWith({ 'README.md': 'mine' });
  expect(await tsugite(['new', '.', '--yes'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already has README.md'),
  });
  expect(readdirSync(cwd).sort()).toEqual(['README.md', 'node_modules']);
});
