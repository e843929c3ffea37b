import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveHttp } from 'tsugite/http';
import { describe, expect, test } from 'vitest';
import { BIN, folderWith, ROOT, run, start, stdioServer, tsugite, until, urlOf } from '../support/processes.js';
import { MODERN, newServer, rawClient } from '../support/wire.js';

const CALCULATOR = join(ROOT, 'examples/calculator/server.ts');
const STORED = join(ROOT, 'test/fixtures/wire-format-1.jsonl');
const newLog = () => join(folderWith(), 'wire.jsonl');
const records = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const line = (id, method, params?) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
const add = (id, a) => line(id, 'tools/call', { name: 'add', arguments: { a, b: 2 } });

describe('recording', () => {
  test('stdio: each message, broken ones too, in a private file', async () => {
    const log = newLog();
    writeFileSync(log, '');
    chmodSync(log, 0o644);
    await tsugite(['run', CALCULATOR, '--log', log], { input: `\ufeff${add(1, 40).trim()}\r\n{"broken\n` });
    expect(records(log)).toMatchObject([
      { v: 1, from: 'client', message: { id: 1 }, time: expect.stringMatching(/^\d{4}-.*Z$/) },
      { from: 'server', message: { result: { content: [{ text: '42' }] } } },
      { from: 'client', text: '{"broken' },
      { from: 'server', message: { error: { code: -32700 } } },
    ]);
    expect(statSync(log).mode & 0o777).toBe(0o600);
  });

  test('HTTP: a session is one connection, streams are recorded, and no header is', async () => {
    const log = newLog();
    const server = newServer();
    server.tool('t', {}, (_, ctx) => ctx.log('info', 'working'));
    const { url, close } = await serveHttp(server, { port: 0, log });
    const legacy = await rawClient(url, '2025-06-18');
    await legacy.request('tools/call', { name: 't' }, { headers: { authorization: 'Bearer secret' } });
    await (await rawClient(url)).http({ method: 'POST', body: '{\r\n "a": 1\n}' });
    await close();
    const all = records(log);
    expect(all.map(({ from, conn }) => `${from} ${conn === all[0].conn}`).join()).toBe(
      'client true,server true,client true,server true,server true,client false,server false',
    );
    expect(readFileSync(log, 'utf8')).not.toMatch(
      new RegExp(`secret|${legacy.headers['mcp-session-id'].slice(0, 30)}`),
    );
  });

  test('processes that share a file tear no line', async () => {
    const log = newLog();
    const input = Array.from({ length: 3000 }, (_, n) => add(n, 'x'.repeat(n % 700))).join('');
    await Promise.all([1, 2, 3].map(() => tsugite(['run', CALCULATOR], { input, env: { TSUGITE_LOG: log } })));
    expect(records(log)).toHaveLength(18_000);
  });

  test('it stops at its cap and says so, and starts again once the file is moved away', async () => {
    const log = newLog();
    const { url, close } = await serveHttp(newServer({ limits: { logBytes: 2000 } }), { port: 0, log });
    const client = await rawClient(url);
    for (let n = 0; n < 20; n++) expect(await client.request('tools/list')).toHaveProperty('result');
    expect(statSync(log).size).toBeLessThanOrEqual(2000);
    expect(records(log).at(-1)).toMatchObject({ from: 'note', text: expect.stringContaining('limit of 2 KiB') });
    rmSync(log);
    await until(() => client.request('tools/list').then(() => existsSync(log)));
    await close();
  });

  test('a full disk, a missing folder or another kind of file never stops the server', async () => {
    const other = join(folderWith({ 'notes.txt': 'mine' }), 'notes.txt');
    const problems = [
      [`${other}/x`, 'ENOTDIR'],
      [other, 'is not a wire log'],
      ...(existsSync('/dev/full') ? [['/dev/full', 'ENOSPC']] : []),
    ];
    for (const [log, problem] of problems) {
      const { stdout, stderr, code } = await tsugite(['run', CALCULATOR, '--log', log], { input: add(1, 40) });
      expect([code, stdout, stderr]).toEqual([0, expect.stringContaining('42'), expect.stringContaining(problem)]);
    }
    expect(readFileSync(other, 'utf8')).toBe('mine');
  });

  test('tap passes any bytes and the exit code through', async () => {
    const log = newLog();
    const input = Buffer.concat([
      Buffer.from('{"n": 12345678901234567890}\r\n'),
      Buffer.from([0xff, 0xfe, 10]),
      Buffer.from('end'),
    ]);
    const echo = 'process.stdin.pipe(process.stdout); process.exitCode = 7';
    const { child, exited } = start(process.execPath, [BIN, 'tap', '--log', log, '--', process.execPath, '-e', echo]);
    child.stdout.setEncoding('hex');
    child.stdin.end(input);
    expect(await exited).toMatchObject({ code: 7, stdout: input.toString('hex') });
    expect(records(log)).toHaveLength(6);
    expect((await tsugite(['log', log])).stdout).toContain('{"n": 12345678901234567890}');
    expect((await tsugite(['tap', '--log', log, '--', 'no-such-program'])).stderr).toContain('There is no program');
  });
});

describe('tsugite log', () => {
  const headings = async (...args) =>
    (await tsugite(['log', ...args])).stdout
      .split('\n')
      .flatMap((text) => /^\S+Z (.*?)(?: \(\d+ ms\))? \[/.exec(text)?.[1] ?? []);

  test('it pairs replies with requests, and filters', async () => {
    const log = newLog();
    await tsugite(['run', CALCULATOR, '--log', log], { input: add(1, 1) + add('1', 'x') + line(3, 'ping') });
    const calls = ['AI -> SERVER tools/call add #1', 'SERVER -> AI tools/call add #1'];
    const failed = calls.map((text) => text.replace('#1', '#"1"'));
    expect(await headings(log, '--tool', 'add')).toEqual([...calls, ...failed]);
    expect(await headings(log, '--errors')).toEqual(failed);
    expect(await headings(log, '--method', 'ping')).toEqual(['AI -> SERVER ping #3', 'SERVER -> AI ping #3']);
  });

  test('a byte-order mark, CRLF and a torn line lose nothing else, and the next writer starts a new line', async () => {
    const log = newLog();
    writeFileSync(log, `\ufeff${readFileSync(STORED, 'utf8').replaceAll('\n', '\r\n')}{"v":1,"time":"20`);
    const { stdout, stderr } = await tsugite(['log', log]);
    expect([stdout, stderr]).toEqual([(await tsugite(['log', STORED])).stdout, expect.stringContaining('skipped')]);
    await tsugite(['run', CALCULATOR, '--log', log], { input: line(9, 'ping') });
    expect(await headings(log, '--method', 'ping')).toHaveLength(2);
  });

  test('it refuses what is no log, or is of a later format, and cannot be made to drive the terminal', async () => {
    const record = { v: 1, time: 't', conn: 'c', from: 'server', text: '\x1b[2J' };
    const cwd = folderWith({ a: 'hello', b: JSON.stringify({ v: 2 }), c: JSON.stringify(record) });
    expect(await tsugite(['log', 'a'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not a wire log'),
    });
    expect(await tsugite(['log', 'b'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('format 2'),
    });
    expect((await tsugite(['log', 'c'], { cwd })).stdout).toContain('\\x1b[2J');
  });

  test('--follow waits for the file, for the rest of a line, and for a new file', async () => {
    const log = newLog();
    const { output } = start(process.execPath, [BIN, 'log', log, '--follow']);
    const [first, second] = readFileSync(STORED, 'utf8').split('\n');
    await until(() => output.stderr.includes('Waiting'));
    writeFileSync(log, `${first}\n${second.slice(0, 20)}`);
    await until(() => output.stdout.includes('AI -> SERVER'));
    appendFileSync(log, `${second.slice(20)}\n`);
    await until(() => output.stdout.includes('SERVER -> AI'));
    writeFileSync(log, `${first}\n`);
    await until(() => output.stdout.match(/AI -> SERVER/g).length === 2);
  });
});

describe('tsugite replay', () => {
  const shop = (question = 'Delete?', extra = '1') => `
    import { appendFileSync } from 'node:fs';
    import { McpServer } from 'tsugite';
    const server = new McpServer({ name: 'shop' });
    const input = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
    server.tool('remove', { input }, async (_, ctx) => {
      if (!(await ctx.confirm('${question}'))) return 'Kept.';
      appendFileSync('ran', 'x');
      return { done: true, extra: ${extra} };
    });
    server.tool('hang', { annotations: { readOnlyHint: true } }, () => new Promise(() => {}));
    export default server;`;

  async function recorded(protocol) {
    const cwd = folderWith({
      'a.ts': shop(),
      'question.ts': shop('Delete everything?'),
      'varies.ts': shop('Delete?', 'Math.random()'),
    });
    await tsugite(['call', 'a.ts', 'remove', 'region=関西', '--protocol', protocol], {
      cwd,
      input: 'y\n',
      env: { TSUGITE_LOG: 'log' },
    });
    return {
      cwd,
      replay: (args, input = '') => tsugite(['replay', 'log', ...args], { cwd, input }),
      runs: () => readFileSync(join(cwd, 'ran'), 'utf8').length,
    };
  }

  test.each(['2025-11-25', MODERN])(
    '%s: it needs a yes, gives recorded answers only to the same question, and shows what changed',
    async (protocol) => {
      const { replay, runs } = await recorded(protocol);
      expect(await replay(['a.ts'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('not marked read-only: remove'),
      });
      expect(await replay(['question.ts', '--yes'])).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('Delete everything?'),
      });
      expect(runs()).toBe(1);
      expect(await replay(['a.ts'], 'y\n')).toMatchObject({ code: 0, stdout: expect.stringContaining('are the same') });
      expect(runs()).toBe(2);
      expect(await replay(['varies.ts', '--yes'])).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('result.structuredContent.extra\n  - 1\n  + 0.'),
      });
      expect(await replay(['varies.ts', '--yes', '--ignore', 'extra'])).toMatchObject({ code: 0 });
    },
  );

  test.each(['2025-11-25', MODERN])('%s: a recording replays on the other transport', async (protocol) => {
    const { cwd, replay } = await recorded(protocol);
    const http = start(process.execPath, [BIN, 'run', 'a.ts', '--http', '0', '--log', 'http-log'], { cwd });
    expect(await replay([await urlOf(http), '--yes'])).toMatchObject({ code: 0 });
    http.child.kill();
    await http.exited;
    expect(await tsugite(['replay', 'http-log', 'a.ts', '--yes'], { cwd })).toMatchObject({ code: 0 });
  });

  test('a cancelled call is not run, and a server that ends is a difference', async () => {
    const cwd = folderWith({ 'a.ts': shop() });
    const server = stdioServer('a.ts', { cwd, args: ['--log', 'log'] });
    server.send({ id: 1, method: 'tools/call', params: { name: 'hang' } });
    server.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
    await server.request('ping');
    server.child.stdin.end();
    await server.exited;
    expect(await tsugite(['replay', 'log', 'a.ts'], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Not sent: 1'),
    });
    const ended = await run(process.execPath, [BIN, 'replay', 'log', '--yes', '--', process.execPath, '-e', ''], {
      cwd,
    });
    expect(ended).toMatchObject({ code: 1, stdout: expect.stringContaining('The server ended.') });
  });

  test('a stored conversation with Codex CLI, in format 1, still replays', async () => {
    expect(await tsugite(['replay', STORED, CALCULATOR, '--yes'])).toMatchObject({ code: 0 });
  });
});
