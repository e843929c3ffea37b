import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BUN, stdioServer, until } from '../support/processes.js';
import { handshake, modernMeta } from '../support/wire.js';

const FIXTURE = 'test/fixtures/server.ts';
const callOf = (id, name, args) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } });
const textOf = (reply) => reply.result.content[0].text;

async function started(options?) {
  const server = stdioServer(FIXTURE, options);
  await server.request('initialize', handshake('2025-06-18', { elicitation: {} }));
  server.messages.length = 0;
  return server;
}

test.each([
  ['Node', process.execPath],
  ['Bun', BUN],
])('on %s, what the program prints goes to stderr', async (_, runtime) => {
  const server = await started({ runtime });
  expect(textOf(await server.request('tools/call', { name: 'noisy' }))).toBe('done');
  server.child.stdin.end();
  const { code, stdout, stderr } = await server.exited;
  expect([code, stdout.trim().split('\n').length]).toEqual([0, 2]);
  for (const text of ['a banner at load', 'from console.log', 'console.table', '50%', 'from a pipe'])
    expect(stderr).toContain(text);
});

test('at the end of input, calls get a few seconds, and then it exits although a timer is alive', async () => {
  const server = await started();
  server.send(callOf(1, 'sleep', { ms: 200, label: 'quick' }));
  server.send(callOf(2, 'sleep', { ms: 60_000, label: 'slow' }));
  server.send(callOf(3, 'delete'));
  server.child.stdin.end();
  const { code, stderr } = await server.exited;
  expect(code).toBe(0);
  expect(textOf(await server.reply(1))).toBe('slept quick');
  for (const id of [2, 3]) expect((await server.reply(id)).error.message).toContain('shut down');
  expect(stderr).toContain('aborted slow');
  expect(stderr).not.toContain('aborted quick');
});

test('SIGTERM is the same quiet shutdown', async () => {
  const server = await started();
  server.send(callOf(1, 'sleep', { ms: 300 }));
  await server.request('ping');
  server.child.kill('SIGTERM');
  expect(await server.exited).toMatchObject({ code: 0, stderr: 'a banner at load\n' });
  expect(textOf(await server.reply(1))).toBe('slept ');
});

test('so is a closed stdout', async () => {
  const server = await started();
  server.child.stdout.destroy();
  server.send(callOf(1, 'echo', { text: 'x'.repeat(1_000_000) }));
  expect(await server.exited).toMatchObject({ code: 0, stderr: 'a banner at load\n' });
});

test('a byte-order mark, CRLF, blank lines, split characters and no final newline are accepted', async () => {
  const server = stdioServer(FIXTURE);
  await until(() => server.output.stderr);
  const line = (id) => JSON.stringify(callOf(id, 'echo', { text: '税😀\u2028' }));
  for (const byte of Buffer.from(`\ufeff${line(1)}\r\n\r\n  \n${line(2)}`)) {
    server.child.stdin.write(Buffer.of(byte));
    if (byte > 127) await sleep(2);
  }
  server.child.stdin.end();
  const { stdout } = await server.exited;
  expect(stdout.split('\n').map((text) => text && textOf(JSON.parse(text)))).toEqual(['税😀\u2028', '税😀\u2028', '']);
  expect(stdout).not.toMatch(/[\r\ufeff]/);
});

test('what is no request gets an error, and service goes on', async () => {
  const server = await started();
  const nested = (levels) =>
    `{"jsonrpc":"2.0","id":9,"method":"ping","params":{"a":${'['.repeat(levels - 2)}${']'.repeat(levels - 2)}}}`;
  const cases = [
    ['{"jsonrpc":', null, -32700],
    ['42', null, -32600],
    ['null', null, -32600],
    ['{}', null, -32600],
    ['{"id":1,"method":"ping"}', 1, -32600],
    ['{"jsonrpc":"2.0","id":2}', 2, -32600],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', null, -32600],
    ['{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}', null, -32600],
    ['{"jsonrpc":"2.0","id":3,"method":"ping","params":[]}', 3, -32600],
    ['{"jsonrpc":"2.0","id":4,"method":"nope"}', 4, -32601],
    ['{"jsonrpc":"2.0","id":5,"method":"tools/call"}', 5, -32602],
    ['{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"echo","arguments":[]}}', 6, -32602],
    [nested(256), 9, undefined],
    [nested(257), 9, -32600],
    [nested(200_000), 9, -32600],
  ];
  const ignored = '{"jsonrpc":"2.0","method":"notifications/unknown"}\n{"jsonrpc":"2.0","id":77,"result":{}}\n';
  server.child.stdin.write(`${ignored}${cases.map(([line]) => line).join('\n')}\n`);
  await server.request('ping');
  expect(server.messages.slice(0, -1).map(({ id, error }) => [id, error?.code])).toEqual(
    cases.map(([, ...expected]) => expected),
  );
});

test('a message of exactly 16 MiB is served, and a longer one gets one error', async () => {
  const server = await started();
  const padding = 2 ** 24 - JSON.stringify(callOf(1, 'length', { text: '' })).length;
  server.send(callOf(1, 'length', { text: 'x'.repeat(padding) }));
  server.send(callOf(2, 'length', { text: 'x'.repeat(padding + 1) }));
  server.child.stdin.write('x'.repeat(50_000_000));
  await until(() => server.messages.length === 3);
  server.child.stdin.write('\n');
  await server.request('ping');
  expect(server.messages.map(({ result, error }) => error?.message ?? result.structuredContent?.result)).toEqual([
    padding,
    expect.stringContaining('16 MiB'),
    expect.stringContaining('16 MiB'),
    undefined,
  ]);
});

test('when the host stops reading so do we, and no reply is lost', async () => {
  const server = await started();
  server.child.stdout.pause();
  for (let id = 0; id < 60; id++) server.send(callOf(id, 'big'));
  server.child.stdin.end();
  await sleep(700);
  expect(server.output.stderr).not.toContain('big 10.');
  server.child.stdout.resume();
  expect((await server.exited).code).toBe(0);
  expect(server.messages.map(({ id }) => id)).toEqual([...Array(60).keys()]);
});

test('discover and initialize are both answered on one pipe, and both eras go on', async () => {
  const server = stdioServer(FIXTURE);
  server.send({ id: 1, method: 'server/discover', params: { _meta: modernMeta() } });
  server.send({ id: 2, method: 'initialize', params: handshake('2024-11-05') });
  expect((await server.reply(1)).result.supportedVersions).toHaveLength(5);
  expect((await server.reply(2)).result.protocolVersion).toBe('2024-11-05');
  const params = { name: 'length', arguments: { text: 'ab' } };
  expect((await server.request('tools/call', params)).result).toEqual({ content: [{ type: 'text', text: '2' }] });
  expect((await server.request('tools/call', { ...params, _meta: modernMeta() })).result.resultType).toBe('complete');
});

test('a cancel stops only its own call, which gets no reply', async () => {
  const server = await started();
  server.send(callOf(0, 'sleep', { ms: 100, label: 'number' }));
  server.send(callOf('0', 'sleep', { ms: 300, label: 'string' }));
  for (const requestId of [0, 0, 99, null]) server.send({ method: 'notifications/cancelled', params: { requestId } });
  await server.reply('0');
  server.send({ method: 'notifications/cancelled', params: { requestId: '0' } });
  await server.request('ping');
  expect(server.messages.map(({ id }) => id)).toEqual(['0', 1002]);
  expect(server.output.stderr.match(/aborted \w+/g)).toEqual(['aborted number']);
});

test('a subscription ends gracefully at shutdown', async () => {
  const server = stdioServer(FIXTURE);
  server.send({
    id: 1,
    method: 'subscriptions/listen',
    params: { _meta: modernMeta(), notifications: { toolsListChanged: true } },
  });
  server.child.stdin.end();
  await server.exited;
  expect(server.messages).toMatchObject([
    { method: 'notifications/subscriptions/acknowledged' },
    { id: 1, result: { resultType: 'complete', _meta: { 'io.modelcontextprotocol/subscriptionId': 1 } } },
    { method: 'notifications/cancelled', params: { requestId: 1 } },
  ]);
});
