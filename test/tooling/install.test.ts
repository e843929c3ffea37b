import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { describe, expect, test } from 'vitest';
import { JSONC } from '../../src/tooling/install/json.js';
import { TOML } from '../../src/tooling/install/toml.js';
import { temporaryHome } from '../support/home.js';
import { BIN, BUN, ROOT, run, tsugite } from '../support/processes.js';
import { fc } from '../support/seeded.js';
import { listening, newServer } from '../support/wire.js';

const CALCULATOR = join(ROOT, 'examples/calculator/server.ts');
const QUICK = [CALCULATOR, '--no-check', '--name', 'calc'];

function machine(files = {}, variables = {}) {
  const { home, env } = temporaryHome(files);
  const cli = (...args) => tsugite(args, { cwd: home, env: { ...env, ...variables } });
  return { home, cli, read: (path) => readFileSync(join(home, path), 'utf8') };
}

describe.skipIf(process.platform !== 'linux')('install', () => {
  test.each([
    ['vscode', '.config/Code/User/mcp.json', 'servers', '.vscode/mcp.json'],
    ['claude-desktop', '.config/Claude/claude_desktop_config.json', 'mcpServers'],
    ['claude-code', '.claude.json', 'mcpServers', '.mcp.json'],
    ['cursor', '.cursor/mcp.json', 'mcpServers', '.cursor/mcp.json'],
    ['codex', '.codex/config.toml', 'mcp_servers', '.codex/config.toml'],
    ['gemini', '.gemini/settings.json', 'mcpServers', '.gemini/settings.json'],
    ['zed', '.config/zed/settings.json', 'context_servers', '.zed/settings.json'],
  ])('writes an entry that starts, once, for %s', async (host, path, section, projectPath) => {
    const { home, cli, read } = machine();
    const args = ['install', CALCULATOR, '--host', host, '--env', 'KEY=a=b "c"\\'];
    expect(await cli(...args)).toMatchObject({ code: 0, stderr: expect.stringContaining('has 2 tools') });
    const servers = () => (host === 'codex' ? TOML.parse : JSON.parse)(read(path))[section];
    const entry = servers().calculator;
    expect(entry.env).toEqual({ KEY: 'a=b "c"\\' });
    expect(isAbsolute(entry.command)).toBe(true);
    expect((await cli('call', 'add', 'a=40', 'b=2', '--', entry.command, ...entry.args)).stdout).toBe('42\n');
    const first = read(path);
    expect((await cli(...args, '--no-check', '--name', 'calculator')).stdout).toContain('already has');
    expect(read(path)).toBe(first);
    await cli('uninstall', 'calculator', '--host', host);
    expect(servers() ?? {}).toEqual({});
    const inProject = await cli('install', ...QUICK, '--host', host, '--scope', 'project');
    if (projectPath) expect(readFileSync(join(home, projectPath), 'utf8')).toContain('calc');
    else expect(inProject.stderr).toContain('has no settings for a project');
  });

  test('keeps comments, tabs, CRLF, a byte-order mark, the mode and a link, and leaves a private backup', async () => {
    const before =
      '\ufeff// mine\r\n{\r\n\t"big": 12345678901234567890,\r\n\t"context_servers": {\r\n\t\t"old": { "command": "x" }, // why\r\n\t},\r\n}';
    const { home, cli, read } = machine({ 'dotfiles/zed.json': before });
    const link = join(home, '.config/zed/settings.json');
    mkdirSync(join(home, '.config/zed'), { recursive: true });
    symlinkSync('../../dotfiles/zed.json', link);
    chmodSync(link, 0o640);
    const { stdout } = await cli('install', ...QUICK, '--host', 'zed');
    expect(read('dotfiles/zed.json')).toContain('// why\r\n\t\t"calc": {\r\n\t\t\t"command"');
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(statSync(link).mode & 0o777).toBe(0o640);
    const backup = /is in (.*)\.$/m.exec(stdout)[1];
    expect([readFileSync(backup, 'utf8'), statSync(backup).mode & 0o777]).toEqual([before, 0o600]);
    await cli('uninstall', 'calc', '--host', 'zed');
    expect(read('dotfiles/zed.json')).toBe(before);
  });

  test('drops a byte-order mark for a host that it breaks', async () => {
    const path = '.config/Claude/claude_desktop_config.json';
    const { cli, read } = machine({ [path]: '\ufeff{"a":1}' });
    await cli('install', ...QUICK, '--host', 'claude-desktop');
    expect(Object.keys(JSON.parse(read(path)))).toEqual(['a', 'mcpServers']);
  });

  test.each([
    ['cursor', '.cursor/mcp.json', '{\n  "a": 1\n  "b": 2\n}', 'line 3: comma expected'],
    ['cursor', '.cursor/mcp.json', '[]', 'line 1: an object is expected'],
    ['cursor', '.cursor/mcp.json', '{"mcpServers":[1]}', 'is not an object'],
    ['cursor', '.cursor/mcp.json', Buffer.from('{"a":"\xe9"}', 'latin1'), 'not UTF-8'],
    ['codex', '.codex/config.toml', 'a = 1\nb = \n', 'line 2'],
  ])('leaves a broken file, and every other, untouched (%#)', async (host, path, content, message) => {
    const { home, cli } = machine({ [path]: content });
    const outcome = await cli('install', ...QUICK, '--host', 'gemini', '--host', host);
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(readFileSync(join(home, path))).toEqual(Buffer.from(content));
    expect(existsSync(join(home, '.gemini'))).toBe(false);
  });

  test('replacing a different entry needs a yes, and the question shows no secret', async () => {
    const before = '{"mcpServers":{"calc":{"command":"other","env":{"TOKEN":"s3cret"}}}}';
    const { cli, read } = machine({ '.cursor/mcp.json': before });
    const { code, stderr } = await cli('install', ...QUICK, '--host', 'cursor');
    expect([code, stderr.includes('--yes'), stderr.includes('s3cret')]).toEqual([2, true, false]);
    expect((await cli('install', ...QUICK, '--host', 'cursor', '--dry-run', '--yes')).stdout).toContain('Would write');
    expect(read('.cursor/mcp.json')).toBe(before);
    await cli('install', ...QUICK, '--host', 'cursor', '--yes');
    expect(JSON.parse(read('.cursor/mcp.json')).mcpServers.calc.args).toContain(CALCULATOR);
  });

  test('runs at the same time lose nothing', async () => {
    const { cli, read } = machine({ '.cursor/mcp.json': '{}' });
    const names = ['a', 'b', 'c', 'd'];
    const outcomes = await Promise.all(
      names.map((name) => cli('install', ...QUICK, '--name', name, '--host', 'cursor')),
    );
    expect(Object.keys(JSON.parse(read('.cursor/mcp.json')).mcpServers).sort()).toEqual(
      names.filter((_, at) => outcomes[at].code === 0),
    );
  });

  test("a server that needs the shell's variables is not written", async () => {
    const source = `import { McpServer } from 'tsugite'; if (!process.env.TOKEN) throw new Error('no token'); export default new McpServer({ name: 'a b' });`;
    const { home, cli, read } = machine({ 'server.ts': source }, { TOKEN: 'x' });
    expect(await cli('install', 'server.ts', '--host', 'cursor')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no token.*--env/s),
    });
    expect(readdirSync(home)).not.toContain('.cursor');
    await cli('install', 'server.ts', '--host', 'cursor', '--env', 'TOKEN=x');
    expect(read('.cursor/mcp.json')).toContain('"a-b"');
  });

  test('takes a URL, prints for other hosts, uses Bun, and names the hosts that it finds', async () => {
    const url = await listening(newServer());
    const { cli, read } = machine({ '.gemini/settings.json': '' }, { PATH: `${join(BUN, '..')}:${process.env.PATH}` });
    expect((await cli('install', CALCULATOR)).stderr).toContain('on this machine: gemini.');
    await cli('install', url, '--host', 'gemini', '--host', 'claude-desktop');
    expect(JSON.parse(read('.gemini/settings.json')).mcpServers.test).toEqual({ type: 'http', url });
    expect(JSON.parse(read('.config/Claude/claude_desktop_config.json')).mcpServers.test.args).toEqual([
      BIN,
      'proxy',
      url,
    ]);
    const { stdout } = await cli('install', CALCULATOR, '--print', '--runtime', 'bun');
    expect(stdout).toMatch(/"command": ".*bun.*\nStart command: \S*bun\S* \S+cli.js run \S+server.ts\n$/s);
  });

  test('the notifier gets the display variables that hosts drop', async () => {
    const { cli, read } = machine({}, { DISPLAY: ':7' });
    await cli(
      'install',
      '--notifier',
      '--webhook',
      'https://ntfy.example/topic',
      ...['codex', 'gemini', 'claude-desktop'].flatMap((host) => ['--host', host]),
    );
    expect(TOML.parse(read('.codex/config.toml')).mcp_servers.notifier).toMatchObject({
      args: [BIN, 'notifier', '--webhook', 'https://ntfy.example/topic', '--webhook-format', 'ntfy'],
      env_vars: expect.arrayContaining(['DISPLAY', 'DBUS_SESSION_BUS_ADDRESS']),
    });
    expect(read('.gemini/settings.json')).toMatch(/"DISPLAY": "\$\{DISPLAY\}"/);
    expect(read('.config/Claude/claude_desktop_config.json')).toContain('"DISPLAY": ":7"');
  });

  test.each([
    ['darwin', 'claude-desktop', 'Library/Application Support/Claude/claude_desktop_config.json'],
    ['darwin', 'vscode', 'Library/Application Support/Code/User/mcp.json'],
    ['darwin', 'zed', '.config/zed/settings.json'],
    ['win32', 'zed', 'Roaming/Zed/settings.json'],
    ['win32', 'claude-desktop', 'Local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json'],
  ])('on %s, the file of %s is %s', async (platform, host, path) => {
    const { home, env } = temporaryHome({ [path]: '{}' });
    writeFileSync(join(home, 'as.cjs'), `Object.defineProperty(process, 'platform', { value: '${platform}' });`);
    const { stdout } = await run(process.execPath, ['-r', './as.cjs', BIN, 'uninstall', 'x', '--host', host], {
      cwd: home,
      env,
    });
    expect(stdout).toContain(join(home, path));
  });
});

describe('edits', () => {
  const ENTRY = { command: 'C:\\a "b"\\日本', args: ['\n'], env: { A: '' } };
  const isSubsequence = (part, whole) => {
    let at = 0;
    return part.split('').every((character) => {
      at = whole.indexOf(character, at) + 1;
      return at > 0;
    });
  };

  test('of JSON in any layout keep every other character', () => {
    const gap = fc.constantFrom('', ' ', '\n', '\n  ', '\r\n\t', ' /* , } */ ', ' // "x": {,\n');
    const object = (members) =>
      fc.tuple(members, fc.infiniteStream(gap), fc.boolean()).map(([all, gaps, trailing]) => {
        const next = () => gaps.next().value;
        const texts = all.map(([key, value]) => `${next()}"${key}"${next()}:${next()}${value}${next()}`);
        return `{${texts.join(',')}${trailing && all.length ? ',' : ''}${next()}}`;
      });
    const others = fc.array(
      fc.tuple(
        fc.constantFrom('a', 'b', 'toString'),
        fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.stringify(value).replaceAll('__proto__', 'p')),
      ),
      { maxLength: 3 },
    );
    const around = (middle) =>
      fc.tuple(others, fc.array(middle, { maxLength: 1 }), others).map((parts) => parts.flat());
    const document = object(around(fc.tuple(fc.constant('servers'), object(around(fc.constant(['x', '{"old":1}']))))));
    const read = (text) => {
      const errors = [];
      const value = parse(text, errors, { allowTrailingComma: true });
      expect(errors).toEqual([]);
      return value;
    };
    fc.assert(
      fc.property(document, (text) => {
        const before = read(text);
        const { x, ...rest } = before.servers ?? {};
        const added = JSONC.edit(text, 'servers', 'x', ENTRY);
        expect(read(added)).toEqual({ ...before, servers: { ...rest, x: ENTRY } });
        if (!x) expect(isSubsequence(text, added)).toBe(true);
        const removed = JSONC.edit(added, 'servers', 'x', undefined);
        expect(read(removed)).toEqual({ ...before, servers: rest });
        if (!x) expect(isSubsequence(text.replace(/\s/g, ''), removed)).toBe(true);
      }),
    );
  });

  test('of TOML in any layout keep every other value and comment', () => {
    const tops = ['', 'mcp_servers.x.command = "old" # kept\n', 'mcp_servers.y.command = "y"\n'];
    const tables = [
      '[mcp_servers.z]\ncommand = "z" # kept\n',
      '[other]\ntext = """\n[mcp_servers.x]\n"""\n',
      '[[list]]\nn = 1e3\n',
      '# kept\n\n',
    ];
    const ours = [
      '[mcp_servers."x"]\ncommand = "old"\n[mcp_servers.x.env]\nA = "b"\n',
      '[mcp_servers]\nx = { command = "old" }\nw.command = "w"\n',
    ];
    const document = fc.oneof(
      fc.tuple(fc.constantFrom(...tops), fc.shuffledSubarray(tables)).map(([top, rest]) => top + rest.join('')),
      fc.constantFrom(...ours).chain((one) => fc.shuffledSubarray([one, ...tables]).map((all) => all.join(''))),
      fc.constantFrom('mcp_servers = {}', 'mcp_servers = { x = { a = 1 }, y = { b = 2 } } # kept\n'),
    );
    fc.assert(
      fc.property(document, fc.constantFrom('\n', '\r\n'), fc.boolean(), (plain, eol, trimmed) => {
        const text = (trimmed ? plain.trimEnd() : plain).replaceAll('\n', eol);
        const { mcp_servers: { x: _, ...rest } = {}, ...before } = TOML.parse(text);
        const added = TOML.edit(text, 'mcp_servers', 'x', ENTRY);
        expect(TOML.parse(added)).toEqual({ ...before, mcp_servers: { ...rest, x: ENTRY } });
        const removed = TOML.edit(added, 'mcp_servers', 'x', undefined);
        expect({ mcp_servers: {}, ...TOML.parse(removed) }).toEqual({ ...before, mcp_servers: rest });
        expect(removed.split('# kept').length).toBe(text.split('# kept').length);
        if (text.includes('\r')) expect(added).not.toMatch(/(?<!\r)\n/);
      }),
    );
  });

  test('of TOML are undone exactly', () => {
    const text = '# mine\nmodel = "o"\n\n[a]\nb = 1\n';
    expect(TOML.edit(TOML.edit(text, 's', 'x', ENTRY), 's', 'x', undefined)).toBe(text);
  });
});
