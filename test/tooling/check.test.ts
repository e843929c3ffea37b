import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, tsugite } from '../support/processes.js';
import { listening, newServer } from '../support/wire.js';

test.each(readdirSync(join(ROOT, 'examples')))('the %s example passes', async (name) => {
  const cwd = folderWith({}, ['zod']);
  cpSync(join(ROOT, 'examples', name), cwd, { recursive: true });
  const file = readdirSync(cwd).find((one) => one.startsWith('server.'));
  expect(await tsugite(['check', file, '--strict'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('0 errors, 0 warnings'),
  });
});

test('each fault of a bad server is found, with its hosts and a fix', async () => {
  const { code, stdout } = await tsugite(['check', '--json', '--', process.execPath, 'test/fixtures/bad-server.mjs']);
  const { findings } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(findings.map(({ level, rule, hosts }) => `${level} ${rule}: ${hosts}`)).toEqual([
    'error stray-stdout: Every host',
    'error discover: Claude Code, Codex',
    'error no-exit: Every host',
    'error list-size: VS Code',
    'error name: Claude Desktop',
    'error schema: Gemini CLI',
    'error schema: VS Code',
    'error schema: Claude Code, Claude Desktop',
    'error app-network: Every host that shows apps',
    'warning slow-start: Claude Code',
    'warning list-size: Every host',
    'warning description: Every host',
    'warning schema: Gemini CLI, VS Code',
    'warning app-network: Every host that shows apps',
  ]);
  expect(findings.every(({ fix }) => fix)).toBe(true);
  expect(findings[8].problem).toContain('loads from cdn.example.com, which');
}, 60_000);

test('a URL is checked, no tool is called, and a warning fails only with --strict', async () => {
  const server = newServer();
  const methods = [];
  server.use((ctx, next) => methods.push(ctx.method) && next());
  server.tool('t', {}, () => {});
  const url = await listening(server);
  expect(await tsugite(['check', url])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('0 errors, 1 warning'),
  });
  expect(methods).toEqual(['initialize', 'tools/list', 'server/discover']);
  expect((await tsugite(['check', url, '--strict'])).code).toBe(1);
});

test('a program that is no server is reported with its last words', async () => {
  const outcome = await tsugite(['check', '--', process.execPath, '-e', 'throw new Error("no database")']);
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringMatching(/does not speak MCP.*no database/s) });
});
