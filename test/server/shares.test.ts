// One caller takes all that it can, and one message is as awkward as it can be. The heap is capped at 512 MB.
import { once } from 'node:events';
import { request } from 'node:http';
import { bearer } from 'tsugite/auth';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { start, stdioServer, until, urlOf } from '../support/processes.js';
import {
  events,
  listening,
  MODERN,
  newServer,
  nextMessage,
  rawClient,
  retryOf,
  TASKS,
  textOf,
  withToken,
} from '../support/wire.js';

vi.setConfig({ testTimeout: 120_000 });
const CAPPED = ['--max-old-space-size=512', 'test/fixtures/heavy.mjs'];
const OLD = '2025-11-25';
const auth = bearer((subject) => ({ subject }));
const isRefusal = ({ result, error }) => Boolean(error ?? result.isError);

/** Repeats a call until it is refused, and gives how many were served and the refusal. */
async function takeAll(client, paramsOf, most = 2000) {
  for (let taken = 0; taken < most; taken++) {
    const reply = await client.request('tools/call', paramsOf(taken));
    if (isRefusal(reply)) return [taken, textOf(reply)];
  }
  return [most];
}

test('a caller who takes all that they can leaves another one served', async () => {
  const started = start(process.execPath, [...CAPPED, 'http']);
  const url = await urlOf(started);
  const [hog, other] = await Promise.all(
    ['hog', 'other'].map((name) => rawClient(url, MODERN, TASKS, withToken(name))),
  );
  const large = { name: 'ask', arguments: { text: '税'.padEnd(5e6, 'x') } };
  const share = (limit) => expect.stringMatching(new RegExp(`your share .*limits\\.${limit}`));
  const kept = (key) => ({ name: 'keep', arguments: { key: `${key}`, size: 1e6 } });

  expect(await takeAll(hog, kept)).toEqual([134, share('storeBytes')]);
  const tasks = await Promise.all([1, 2].map(() => hog.request('tools/call', { name: 'job' })));
  expect(await takeAll(hog, () => ({ name: 'job' }))).toEqual([498, share('runningTasks')]);
  expect(await takeAll(hog, () => large)).toEqual([6, share('heldBytes')]);
  expect(await takeAll(hog, () => ({ name: 'ask' }))).toEqual([494, share('waitingCalls')]);

  const asked = (await other.request('tools/call', large)).result;
  expect(textOf(await other.request('tools/call', retryOf(large, asked)))).toBe('yes 5000000');
  expect((await other.request('tools/call', { name: 'job' })).result.status).toBe('working');
  expect(textOf(await other.request('tools/call', kept('a')))).toBe('kept');

  for (const { result } of tasks) await hog.request('tasks/cancel', { taskId: result.taskId });
  await until(async () => !isRefusal(await hog.request('tools/call', { name: 'job' })));
});

test('33 calls of 5 MB that come at once are served or refused, and the server lives', async () => {
  const url = await urlOf(start(process.execPath, [...CAPPED, 'http']));
  const raw = await rawClient(url, MODERN, TASKS, withToken('hog'));
  const large = { name: 'ask', arguments: { text: '税'.padEnd(5e6, 'x') } };
  const replies = await Promise.all(Array.from({ length: 33 }, () => raw.request('tools/call', large)));
  expect(replies.filter(isRefusal).map(textOf)).toEqual(Array(27).fill(expect.stringContaining('limits.heldBytes')));
  const { result } = replies.find((reply) => !isRefusal(reply));
  expect(textOf(await raw.request('tools/call', retryOf(large, result)))).toBe('yes 5000000');
});

describe('one message', () => {
  const repeat = (item, count) => `[${Array(count).fill(item)}]`;
  const nest = (levels, wrap, leaf) => Array(levels).fill(0).reduce(wrap, leaf);
  const filter = (levels, leaf = '{"field":"a"}') => nest(levels, (inner) => `{"of":[${inner}],"op":"not"}`, leaf);
  const fewIssues = /^Invalid arguments.*(?:\n- rows.*){10}\n- And more\.$/;

  // Whatever takes more than linear time here would take hours.
  test.each([
    ...['zod', 'valibot', 'arktype', 'plain', 'either', 'awaited'].map((tool) => [
      tool,
      'a million empty rows',
      () => repeat('{}', 1e6),
      fewIssues,
    ]),
    ['checked', 'eight million items that fail a check', () => repeat('0', 8e6), /^Invalid arguments.*\n- rows\[0\]/],
    ['valibot_filter', 'a deep filter', () => filter(100), /nests too deep/],
    ['valibot_filter', 'a usual filter', () => filter(6), /^ran$/],
    ['plain', '100,000 wrong items', () => repeat('1', 1e5), fewIssues],
    ['refined', 'eight million items that fail a refinement', () => repeat('0', 8e6), fewIssues],
    ['refined', 'three million strings that are no JSON', () => repeat('"1e"', 3e6), fewIssues],
    ['tree', 'a million faulty nodes', () => nest(19, (inner) => `{"l":${inner},"r":${inner}}`, '{}'), fewIssues],
    ['nest', 'a million valid nodes', () => repeat('{}', 1e6), /^ran$/],
    ['optional', 'five million objects', () => repeat('{}', 5e6), /more than 1,200,000 objects/],
    ['unique', 'a million integers', () => JSON.stringify(Array.from({ length: 1e6 }, (_, n) => n)), /^ran$/],
    [
      'unique',
      'an object twice',
      () => `[${Array.from({ length: 3e5 }, (_, n) => `{"a":${n},"b":0}`)},{"b":0,"a":7}]`,
      /twice/,
    ],
    ...['filter', 'zod_filter'].flatMap((tool) => [
      [tool, 'a deep filter', () => filter(100), /^ran$/],
      [tool, 'a deep faulty filter', () => filter(100, '{"field":1}'), /^Invalid arguments/],
      [tool, 'a wide filter', () => `{"op":"and","of":${repeat(filter(10), 50_000)}}`, /^ran$/],
    ]),
  ])('to %s, with %s, is answered', async (name, _, rows, expected) => {
    const { child, messages } = stdioServer(CAPPED[1], { env: { NODE_OPTIONS: CAPPED[0] } });
    child.stdin.write(
      `{"method":"tools/call","params":{"name":"${name}","arguments":{"rows":${rows()}}},"jsonrpc":"2.0","id":7}\n`,
    );
    const reply = await until(() => messages[0], 60_000);
    expect([reply.id, textOf(reply)]).toEqual([7, expect.stringMatching(expected)]);
  });
});

test('without auth, sessions have shares, and the user of this machine may take all that is left', async () => {
  const server = newServer({ limits: { storeBytes: 10_000, runningTasks: 4 } });
  server.tool('keep', {}, (_, { state, meta }) => state.set(`${meta.key}`, 'x'.repeat(2000)));
  server.tool(
    'job',
    { task: true },
    (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve)),
  );
  const url = await listening(server);
  const keep = (key) => ({ name: 'keep', _meta: { key } });
  expect((await takeAll(await rawClient(url, OLD), keep))[0]).toBe(2);
  expect((await takeAll(await rawClient(url, OLD), keep))[0]).toBe(1);
  expect(await takeAll(await rawClient(url, MODERN, TASKS), () => ({ name: 'job' }))).toEqual([
    4,
    expect.stringContaining('no more room'),
  ]);
});

test("a task's result that its caller has no room for is a failure that says so, and a small one is still told", async () => {
  const server = newServer({ limits: { storeBytes: 100_000 } });
  server.tool('job', { task: true }, (_, { meta }) => 'x'.repeat(meta.size));
  const raw = await rawClient(await listening(server, { auth }), MODERN, TASKS, withToken('ann'));
  const outcome = async (size) => {
    const { taskId } = (await raw.request('tools/call', { name: 'job', _meta: { size } })).result;
    const { result } = await raw.request('tasks/get', { taskId });
    return result.error?.message ?? result.result.content[0].text.length;
  };
  expect([await outcome(49_000), await outcome(49_000), await outcome(5000)]).toEqual([
    49_000,
    expect.stringMatching(/done its work, but its result is lost.*your share/),
    5000,
  ]);
});

test('bodies that are still arriving count against their caller', async () => {
  const server = newServer({ limits: { heldBytes: 2 ** 20 } });
  const url = await listening(server, { auth });
  const statuses = [];
  const stall = (subject) => {
    const headers = { authorization: `Bearer ${subject}`, 'content-type': 'application/json' };
    const outgoing = request(url, { method: 'POST', headers }, ({ statusCode }) =>
      statuses.push([subject, statusCode]),
    );
    onTestFinished(() => void outgoing.destroy());
    outgoing.on('error', () => {}).write(' '.repeat(300_000));
    return outgoing;
  };
  stall('hog');
  stall('hog');
  await until(() => statuses.length > 0);
  stall('other').end('{"jsonrpc":"2.0","method":"notifications/initialized"}');
  await until(() => statuses.length > 1);
  expect(statuses).toEqual([
    ['hog', 429],
    ['other', 202],
  ]);
});

test("a flood of events does not cost another caller their stream's resumption", async () => {
  const server = newServer();
  server.tool('t', {}, (_, ctx) => {
    ctx.log('info', 'begun');
    return 'x'.repeat(ctx.meta.size);
  });
  const url = await listening(server, { auth });
  const [hog, other] = await Promise.all(['hog', 'other'].map((name) => rawClient(url, OLD, {}, withToken(name))));
  const { id } = await nextMessage(events(await other.post('tools/call', { name: 't', _meta: { size: 1 } })));
  for (let n = 0; n < 5; n++) await hog.request('tools/call', { name: 't', _meta: { size: 9e6 } });
  expect(textOf((await nextMessage(events(await other.http({ headers: { 'last-event-id': id } })))).message)).toBe('x');
});

test("a caller's subscriptions are bounded across their sessions", async () => {
  const url = await listening(newServer(), { auth });
  const subscribe = (client, n) => client.request('resources/subscribe', { uri: `a://${n}`.padEnd(16_000, 'x') });
  const [one, two, other] = await Promise.all(
    ['hog', 'hog', 'other'].map((name) => rawClient(url, OLD, {}, withToken(name))),
  );
  let n = 0;
  while (n < 900 && !(await subscribe(one, n)).error) n++;
  expect([n < 900, (await subscribe(two, n)).error.message]).toEqual([true, expect.stringContaining('your share')]);
  expect((await subscribe(other, n)).error).toBeUndefined();
  await one.http({ method: 'DELETE' });
  expect((await subscribe(two, n)).error).toBeUndefined();
});

test('neither subscriptions nor one huge message take all the memory', async () => {
  const server = newServer({ limits: { heldBytes: 8 * 2 ** 20 } });
  server.tool('ask', {}, (_, ctx) => ctx.confirm('Sure?'));
  const url = await listening(server, { auth });
  const [hog, huge, other] = await Promise.all(
    ['hog', 'huge', 'other'].map((name) => rawClient(url, MODERN, TASKS, withToken(name))),
  );
  const padded = (size) => ({ _meta: { padding: 'x'.repeat(size) } });
  const listen = async () =>
    (await hog.post('subscriptions/listen', { notifications: {}, ...padded(200_000) })).headers.get('content-type');
  let streams = 0;
  while ((await listen()) === 'text/event-stream') streams++;
  expect([streams, textOf(await huge.request('tools/call', { name: 'ask', ...padded(1e6) }))]).toEqual([
    5,
    expect.stringContaining('your share'),
  ]);
  expect((await other.request('tools/call', { name: 'ask', ...padded(500_000) })).result.resultType).toBe(
    'input_required',
  );
});

test('for a host without tasks, a call that could get no handle is refused before it runs', async () => {
  const server = newServer({ limits: { runningTasks: 8 } });
  const running = [];
  server.tool('job', { task: true }, () => new Promise((resolve) => running.push(resolve)));
  const raw = await rawClient(await listening(server, { auth }), OLD, {}, withToken('ann'));
  for (const _ of ['first', 'once their places are free again']) {
    let refused = 0;
    const replies = Array.from({ length: 10 }, (__, id) =>
      raw.request('tools/call', { name: 'job' }, { id }).then((reply) => (refused += isRefusal(reply))),
    );
    await until(() => refused === 6);
    expect(running).toHaveLength(4);
    for (const finish of running.splice(0)) finish();
    await Promise.all(replies);
  }
});

test('a call that asks to become a task after it has ended keeps no place', async () => {
  const server = newServer({ limits: { runningTasks: 1 } });
  let start: () => Promise<void>;
  server.tool('late', { task: { start: 'manual' } }, (_, { startTask }) => {
    start = startTask;
  });
  server.tool('job', { task: true }, () => 'done');
  const raw = await rawClient(await listening(server), OLD);
  await raw.request('tools/call', { name: 'late' });
  await expect(start()).rejects.toThrow('after it has ended');
  expect(textOf(await raw.request('tools/call', { name: 'job' }))).toBe('done');
});

test('a caller who reads no replies is refused, and the server lives', async () => {
  const url = await urlOf(start(process.execPath, [...CAPPED, 'http']));
  const headers = { authorization: 'Bearer hog', 'content-type': 'application/json' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'large' } });
  const unread = [];
  const ask = async () => {
    const [response] = await once(request(url, { method: 'POST', headers, agent: false }).end(body), 'response');
    unread.push(response.on('error', () => {}));
    return response.statusCode;
  };
  while (unread.length < 60 && (await ask()) === 200);
  expect(unread.length).toBe(16);
  const other = await rawClient(url, MODERN, {}, withToken('other'));
  expect(textOf(await other.request('tools/call', { name: 'large' }))).toHaveLength(9e6);
  for (const response of unread) response.destroy();
  await until(async () => (await ask()) === 200);
});
