import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { command } from 'tsugite/sources';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { folderWith, until } from '../support/processes.js';
import { callOnce, clientOf, newServer } from '../support/wire.js';

const input = z.object({ text: z.string().optional() });
const script = (code) => join(folderWith({ 'a.cjs': code }), 'a.cjs');
const node = (code, options?, toArguments = (_) => []) => {
  const file = script(code);
  return command(process.execPath, (args) => [file, ...toArguments(args)], options);
};
const ECHO = 'console.log(JSON.stringify(process.argv.slice(2)))';

test('arguments stay text, and stdin is only what is given', async () => {
  const text = `$(id); "a b" 日本 * -x`;
  const echo = node(ECHO, { output: 'json' }, ({ text }) => ['-r', text, undefined, 3]);
  expect((await callOnce({ input }, echo, { text })).structuredContent).toEqual({ result: ['-r', text, '3'] });
  const cat = 'process.stdin.pipe(process.stdout)';
  expect((await callOnce({ input }, node(cat, { stdin: ({ text }) => text }), { text })).text).toBe(text);
  expect((await callOnce({}, node(cat))).text).toBe('');
});

test.each([
  ['-rf', ({ text }) => [text], true],
  ['--', ({ text }) => [text, '--'], true],
  ['--output=x', ({ text }) => [`${text}.txt`], true],
  [' -x', ({ text }) => [text.trim()], true],
  ['a -x', ({ text }) => text.split(' '), true],
  ['-r', ({ text }) => ['-rn', '--', text], false],
  ['-r', ({ text }) => [`--name=${text}`], false],
  ['2030-01-31', ({ text }) => ['-d', new Date(text).toISOString()], false],
])('whether %j becomes an option is seen (%#)', async (text, toArguments, refused) => {
  const result = await callOnce({ input }, node(ECHO, {}, toArguments), { text });
  expect([Boolean(result.isError), result.text.includes('for an option')]).toEqual([refused, refused]);
});

test('output is read in its encoding, and JSON without rounding', async () => {
  expect(
    (await callOnce({}, node('process.stdout.write(Buffer.from("93fa967b", "hex"))', { encoding: 'shift_jis' }))).text,
  ).toBe('日本');
  expect((await callOnce({}, node('', { encoding: 'shift_jis', stdin: () => '日本' }))).text).toContain('as bytes');
  expect((await callOnce({}, node(`console.log('{"id":12345678901234567890}')`, { output: 'json' }))).text).toContain(
    '12345678901234567890',
  );
  expect((await callOnce({}, node('console.log("oops")', { output: 'json' }))).text).toContain('not JSON');
});

test('exit codes, limits and a missing program are tool errors', async () => {
  const failing = 'console.error("x".repeat(1e5) + "the cause"); process.exitCode = 3';
  expect((await callOnce({}, node(failing))).text).toMatch(/code 3\.\nx{1991}the cause$/);
  expect((await callOnce({}, node(failing, { okExitCodes: [3] }))).isError).toBeUndefined();
  const bytes = (count) => callOnce({}, node(`process.stdout.write("x".repeat(${count}))`));
  expect([(await bytes(2 ** 20)).text.length, (await bytes(2 ** 20 + 1)).text]).toEqual([
    2 ** 20,
    expect.stringContaining('after 1 MiB'),
  ]);
  expect((await callOnce({}, node('setInterval(() => {}, 9)', { timeoutMs: 200 }))).text).toContain('after 0.2 s');
  expect(
    (
      await callOnce(
        {},
        command('no-such-program', () => []),
      )
    ).text,
  ).toContain('no program no-such-program');
});

test.skipIf(process.platform !== 'linux')('cancellation ends the whole tree', async () => {
  const file = join(folderWith({ pid: '' }), 'pid');
  const server = newServer();
  server.tool(
    't',
    {},
    command('sh', () => ['-c', 'sleep 100 & echo $! > "$0"; wait', file]),
  );
  const controller = new AbortController();
  const calling = (await clientOf(server)).call('t', {}, { signal: controller.signal });
  const pid = await until(() => readFileSync(file, 'utf8').trim());
  controller.abort();
  await expect(calling).rejects.toThrow();
  const isAlive = () => {
    try {
      return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    } catch {
      return false;
    }
  };
  await until(() => !isAlive());
});
