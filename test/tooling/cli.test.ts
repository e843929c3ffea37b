import { expect, test } from 'vitest';
import { BIN, BUN, start, tsugite, urlOf } from '../support/processes.js';
import { REVISIONS } from '../support/wire.js';

const CALCULATOR = 'examples/calculator/server.ts';
const FIXTURE = 'test/fixtures/server.ts';

test('list shows signatures, or JSON', async () => {
  const { stdout } = await tsugite(['list', CALCULATOR]);
  for (const text of ['calculator 1.0.0 (protocol 2026-07-28)', 'add(a: number, b: number)', 'greeting://{name}'])
    expect(stdout).toContain(text);
});

test.each(REVISIONS)('--protocol %s is spoken', async (protocol) => {
  const listed = JSON.parse((await tsugite(['list', CALCULATOR, '--json', '--protocol', protocol])).stdout);
  expect([listed.protocol, listed.tools.length]).toEqual([protocol, 2]);
});

test('a target is a file, a URL or a command, on Node or Bun', async () => {
  const url = await urlOf(start(BUN, [BIN, 'run', CALCULATOR, '--http', '0']));
  for (const args of [
    [CALCULATOR, 'add', 'a=40', 'b=2'],
    [url, 'add', '{"a":40,"b":2}'],
    ['add', 'a=44', 'b=-2', '--', BUN, BIN, 'run', CALCULATOR],
  ]) {
    expect(await tsugite(['call', ...args])).toEqual({ code: 0, stdout: '42\n', stderr: '' });
  }
});

test("it works on a server that is not ours and knows no server/discover, and converts by that server's schema", async () => {
  const { stdout } = await tsugite([
    'call',
    'double',
    'n=21',
    '--',
    process.execPath,
    'test/fixtures/sdk-v1-server.mjs',
  ]);
  expect(stdout).toBe('42\n');
});

test('key=value follows the schema, and the server starts once', async () => {
  const { stdout, stderr } = await tsugite(['call', FIXTURE, 'typed', 'id=007', 'n=1.5', 'tags=a=b', '--json']);
  expect(JSON.parse(stdout).structuredContent).toEqual({ id: '007', n: 1.5, tags: ['a=b'] });
  expect(stderr).toBe('a banner at load\n');
});

test('progress and logs go to stderr', async () => {
  const { stdout, stderr } = await tsugite(['call', FIXTURE, 'steps']);
  expect(stdout).toBe('stepped\n');
  expect(stderr).toMatch(/info: starting\n█+░+ 50% step 1\n█+ 100% step 2/);
});

test.each([
  ['delete', 'y\r\n', 'deleted after 1 effect'],
  ['delete', '\n', 'kept after 1 effect'],
  ['delete', '', 'kept after 1 effect'],
  ['form', '太郎\nold\n200\n30\ny\n', '{"name":"太郎","age":30,"admin":true}'],
])('%s is answered with %j at the terminal', async (tool, input, output) => {
  expect((await tsugite(['call', FIXTURE, tool], { input })).stdout).toBe(`${output}\n`);
});

test.each([
  [['call', FIXTURE, 'crash'], 1, '10.0.0.5'],
  [['call', CALCULATOR, 'ad'], 1, 'Did you mean "add"'],
  [['call', FIXTURE, 'typed', 'id=1', 'tag=a'], 1, 'Did you mean "tags"'],
  [['call', CALCULATOR, 'add', '{a:1}'], 2, 'not valid JSON'],
  [['call', CALCULATOR, 'add', '40'], 2, 'key=value'],
  [['call', CALCULATOR], 2, 'Name the tool'],
  [['list'], 2, 'Name a server'],
  [['list', 'server.py'], 2, 'after --'],
  [['list', '--', 'no-such-program-here'], 2, 'no such program'],
  [['list', CALCULATOR, '--protocol', '2020'], 2, '2026-07-28'],
])('%j exits with %d and says why', async (args, code, message) => {
  expect(await tsugite(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
});
