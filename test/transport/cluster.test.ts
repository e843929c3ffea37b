import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ERAS, faults, runSuite } from '../conformance/suite.js';
import { startCluster } from '../support/cluster.js';
import { until } from '../support/processes.js';
import { needs } from '../support/programs.js';
import {
  events,
  MODERN,
  messagesOf,
  nextMessage,
  rawClient,
  retryOf,
  TASKS,
  textOf,
  withToken,
} from '../support/wire.js';

vi.setConfig({ testTimeout: 120_000 });
const redisServer = needs('redis-server', 'valkey-server');
const OLD = '2025-11-25';

/** One client, as each of these instances sees it. */
async function clientAt(instances, revision = MODERN, subject = 'ann') {
  const clients = await Promise.all(instances.map(({ url }) => rawClient(url, revision, TASKS, withToken(subject))));
  for (const { headers } of clients) Object.assign(headers, clients[0].headers);
  return clients;
}
const call = (name, tag?, more?) => ({ name, arguments: { tag }, ...more });
const taskAt = (client, taskId, status) =>
  until(async () => {
    const { result } = await client.request('tasks/get', { taskId });
    return result?.status === status && result;
  });

test.each(ERAS)(
  'two instances behind a round-robin proxy pass the official suite for %s',
  async (revision, _, extras) => {
    const { required, checks } = await runSuite((await startCluster(redisServer, { signIn: false })).url, revision);
    expect(faults(checks, [...required, ...extras])).toEqual([]);
  },
);

test('an answer reaches its handler from another instance, once, and only from its caller', async () => {
  const { a, b, journal } = await startCluster(redisServer);
  const [here, there] = await clientAt([a, b]);
  const [bob] = await clientAt([b], MODERN, 'bob');
  for (const params of [call('act', 'x'), call('act_replayed', 'y')]) {
    const retry = retryOf(params, (await here.request('tools/call', params)).result);
    expect((await bob.request('tools/call', retry)).error.code).toBe(-32602);
    const replies = await Promise.all([there, there, here].map((client) => client.request('tools/call', retry)));
    expect(replies.filter(({ result }) => result).map(textOf)).toEqual([`ann ${params.arguments.tag}`]);
  }
  expect(journal()).toEqual(['x', 'y']);
  await here.request('tools/call', call('keep', 'kept'));
  expect([
    textOf(await there.request('tools/call', call('keep'))),
    textOf(await bob.request('tools/call', call('keep'))),
  ]).toEqual(['kept', undefined]);
});

test("a session's cancellation, subscriptions, streams and end work across instances", async () => {
  const { a, b, journal, addInstance } = await startCluster(redisServer);
  const [here, there] = await clientAt([a, b], OLD);
  await nextMessage(
    events(await here.post('tools/call', call('hang', 'cancelled', { _meta: { progressToken: 1 } }), { id: 7 })),
  );
  await there.postMessage({ method: 'notifications/cancelled', params: { requestId: 7 } });
  await until(() => journal().includes('cancelled'));

  const cut = events(await here.post('tools/call', call('later')));
  const { id } = (await cut.next()).value;
  await cut.return();
  expect(textOf((await messagesOf(await there.http({ headers: { 'last-event-id': id } })))[0])).toBe('later');

  await here.request('resources/subscribe', { uri: 'a://b' });
  const [, late] = await clientAt([a, await addInstance()], OLD);
  Object.assign(late.headers, here.headers);
  const listening = events(await late.http({}));
  await there.request('tools/call', call('touch', 'a://b'));
  expect((await nextMessage(listening)).message.params.uri).toBe('a://b');
  await there.http({ method: 'DELETE' });
  expect(await nextMessage(listening)).toBeUndefined();
  await until(async () => (await here.post('ping')).status === 404);
});

test('a plain call sends nothing to Redis, keys carry a version, and limits count every instance', async () => {
  const { a, b, redis } = await startCluster(redisServer);
  const clients = [...(await clientAt([a, b])), ...(await clientAt([a, b], OLD))];
  await redis('config', 'resetstat');
  for (const client of clients) expect(textOf(await client.request('tools/call', call('plain', 'x')))).toBe('ann x');
  expect((await redis('info', 'commandstats')).match(/cmdstat_(?!config|ping)\w+/g)).toBeNull();
  await clients[0].request('tools/call', call('keep', 'x'));
  expect((await redis('keys', '*')).trim().split('\n').sort()).toEqual(
    ['held-until:subject ann', 'held:subject ann', 'state:["subject","ann","k"]'].map(
      (key) => `tsugite:v1:conformance:${key}`,
    ),
  );

  const limited = await startCluster(redisServer, { rateLimit: { calls: 4, perMs: 3600_000, concurrent: 1 } });
  const [here, there] = await clientAt([limited.a, limited.b]);
  const running = await here.post('tools/call', call('later'));
  expect((await there.post('tools/list')).status).toBe(429);
  await running.text();
  const statuses = [];
  for (const client of [there, here, there, here, there])
    statuses.push(await sleep(300).then(async () => (await client.post('tools/list')).status));
  expect(statuses).toEqual([200, 200, 200, 429, 429]);
});

test('a call that is carried to another instance keeps its headers, and leaves its token', async () => {
  const { a, b } = await startCluster(redisServer);
  const [asker] = await clientAt([a]);
  const { requestState } = (await asker.request('tools/call', call('act', 'x'))).result;
  // An older revision has no such parameter, so the instance that it names starts a new call.
  const [there] = await clientAt([b], OLD);
  const { result } = await there.request('tools/call', call('headers', undefined, { requestState }), {
    headers: { 'x-tenant': 'a' },
  });
  expect(result.structuredContent['x-tenant']).toBe('a');
  expect(result.structuredContent).not.toHaveProperty('authorization');
});

test('what format 1 stored is still read', async () => {
  const { a, redis } = await startCluster(redisServer);
  const [modern] = await clientAt([a]);
  const [old] = await clientAt([a], OLD);
  const taskId = '0123456789ab_7b1c0e0c-52f6-4c58-9d0b-1f1f6c0c9a11';
  const times = {
    createdAt: '2027-01-04T00:00:00.000Z',
    lastUpdatedAt: '2027-01-04T00:00:01.000Z',
    ttlMs: 3601000,
    pollIntervalMs: 1000,
  };
  const task = {
    taskId,
    status: 'completed',
    ...times,
    result: { resultType: 'complete', content: [{ type: 'text', text: 'old' }] },
  };
  const prefix = 'tsugite:v1:conformance:';
  await redis('set', `${prefix}state:["subject","ann","k"]`, '"kept"');
  await redis(
    'set',
    `${prefix}task:${taskId}:end`,
    JSON.stringify({ subject: 'ann', tool: 'act_task', keepMs: 3600000, task }),
  );
  await redis(
    'hset',
    `${prefix}session:["ann","${old.headers['mcp-session-id'].slice(2, 38)}"]`,
    'uri:a://b',
    'a://b',
    'level',
    'error',
  );
  expect(textOf(await modern.request('tools/call', call('keep')))).toBe('kept');
  expect((await modern.request('tasks/get', { taskId })).result).toMatchObject(task);
  const listening = events(await old.http({}));
  await modern.request('tools/call', call('touch', 'a://b'));
  expect((await nextMessage(listening)).message.params.uri).toBe('a://b');
});

test("a finished task survives restarts, and a dead instance's task and stream fail", async () => {
  const { a, b, journal, stopRedis, startRedis, storeIs } = await startCluster(redisServer);
  const [here, there] = await clientAt([a, b]);
  const start = async (tag) => (await here.request('tools/call', call('act_task', tag))).result.taskId;
  const [done, cancelled] = [await start('done'), await start('cancelled')];
  await there.request('tasks/update', retryOf({ taskId: done }, await taskAt(there, done, 'input_required')));
  await taskAt(there, done, 'completed');
  await there.request('tasks/cancel', { taskId: cancelled });
  await taskAt(here, cancelled, 'cancelled');

  await stopRedis();
  await storeIs('down');
  expect(textOf(await there.request('tools/call', call('plain', 'x')))).toBe('ann x');
  for (const name of ['act', 'act_task', 'keep'])
    expect(textOf(await there.request('tools/call', call(name, 'x')))).toContain('store cannot be reached');
  await startRedis();
  await storeIs('up');

  const doomed = await start('doomed');
  const [oldHere, oldThere] = await clientAt([a, b], OLD);
  const { id } = (await events(await oldHere.post('tools/call', call('hang'), { id: 'mine' })).next()).value;
  await a.kill();
  expect((await taskAt(there, doomed, 'failed')).error.message).toContain('has stopped');
  expect(textOf(await taskAt(there, done, 'completed'))).toBe('ann done');
  expect(await messagesOf(await oldThere.http({ headers: { 'last-event-id': id } }))).toMatchObject([
    { id: 'mine', error: { code: -32603 } },
  ]);
  expect(journal()).toEqual(['done']);
});

test('under load, with an instance killed and Redis restarted, no reply strays, no action runs twice and nothing hangs', async () => {
  const { url, a, addInstance, journal, stopRedis, startRedis } = await startCluster(redisServer);
  const flows = {
    plain: (client, params) => client.request('tools/call', params),
    async asked(client, params) {
      const first = await client.request('tools/call', params);
      if (!first.result?.requestState) return first;
      // An impatient client sends its answer twice.
      const both = await Promise.all([1, 2].map(() => client.request('tools/call', retryOf(params, first.result))));
      return both.find((reply) => reply?.result) ?? both[0];
    },
    async askedInSession(client, params, id) {
      for await (const { message } of events(await client.post('tools/call', params, { id }))) {
        if (message?.method === 'elicitation/create') {
          if (message.params.message !== params.arguments.tag)
            return { result: { content: [{ text: 'a stray question' }] } };
          const answer = () => client.postMessage({ id: message.id, result: { action: 'accept' } });
          await answer().catch(answer);
        } else if (message && !message.method) return message;
      }
    },
    async task(client, params) {
      const { taskId } = (await client.request('tools/call', params)).result ?? {};
      while (taskId) {
        const { result: task } = await client.request('tasks/get', { taskId });
        if (task?.inputRequests) await client.request('tasks/update', retryOf({ taskId }, task));
        else if (task?.status !== 'working') return task;
        await sleep(20);
      }
    },
  };
  const kinds = [
    ['plain', 'plain'],
    ['asked', 'act'],
    ['asked', 'act_replayed'],
    ['askedInSession', 'act'],
    ['task', 'act_task'],
  ];
  const [strays, hung, answered] = [[], [], []];
  let running = true;
  const callers = [...kinds, ...kinds].map(async ([flow, tool], n) => {
    const [client] = await clientAt([{ url }], flow === 'askedInSession' ? OLD : MODERN, `caller${n}`);
    for (let id = 0; running; id++) {
      const tag = `${n}-${id}`;
      const reply = await Promise.race([
        flows[flow](client, call(tool, tag), id).catch(() => undefined),
        sleep(20_000, 'hung', { ref: false }),
      ]);
      if (reply === 'hung') hung.push(`${flow} ${tag}`);
      else if (!reply?.result || reply.result.isError) await sleep(50);
      else if (textOf(reply) === `caller${n} ${tag}`) answered.push({ n, tag, tool });
      else strays.push(reply);
    }
  });
  const everyoneIsServed = async () => {
    const from = answered.length;
    await until(
      () => new Set(answered.slice(from).map(({ n }) => n)).size === callers.length && answered.length > from + 200,
      40_000,
    );
  };
  await everyoneIsServed();
  await a.kill();
  await addInstance();
  await everyoneIsServed();
  for (const downMs of [100, 2500]) {
    await stopRedis();
    await sleep(downMs);
    await startRedis();
    await everyoneIsServed();
  }
  running = false;
  await Promise.all(callers);
  const ran = new Set(journal());
  expect({ strays, hung, runs: journal().length }).toEqual({ strays: [], hung: [], runs: ran.size });
  expect(answered.filter(({ tag, tool }) => tool !== 'plain' && !ran.has(tag))).toEqual([]);
});

test('on Redis, updates through two instances lose nothing, and a set after a get never overwrites', async () => {
  const { a, b } = await startCluster(redisServer);
  const clients = await clientAt([a, b]);
  const tags = Array.from({ length: 40 }, (_, n) => `item ${n}`);
  const sendAll = (name) => Promise.all(tags.map((tag, n) => clients[n % 2].request('tools/call', call(name, tag))));
  const kept = async () => JSON.parse(textOf(await clients[0].request('tools/call', call('keep'))));
  await sendAll('append');
  expect((await kept()).sort()).toEqual([...tags].sort());
  const saved = (await sendAll('append_by_set')).flatMap(({ result }, n) => (result.isError ? [] : tags[n]));
  expect(saved.length).toBeGreaterThan(0);
  expect((await kept()).slice(tags.length).sort()).toEqual(saved.sort());
});

test('on Redis, a caller has a share of the store, which expiry and deletion give back', async () => {
  const { a, b, redis } = await startCluster(redisServer, { storeBytes: 100_000 });
  const [[ann, annThere], [bob]] = [await clientAt([a, b]), await clientAt([a], MODERN, 'bob')];
  const fill = async (client, tag, _meta?) =>
    textOf(await client.request('tools/call', call('fill', tag, { _meta: { size: 20_000, ..._meta } })));
  expect([await fill(ann, 'a'), await fill(annThere, 'b', { ttlMs: 1500 })]).toEqual(['kept', 'kept']);
  expect(await fill(ann, 'c')).toMatch(/your share .*limits\.storeBytes/);
  expect([await fill(bob, 'c'), await fill(ann, 'a')]).toEqual(['kept', 'kept']);
  await until(async () => (await fill(ann, 'c')) === 'kept');
  expect([await fill(ann, 'a', { size: 0 }), await fill(ann, 'd')]).toEqual(['kept', 'kept']);
  for (const key of (await redis('keys', '*')).trim().split('\n'))
    expect(Number(await redis('pttl', key))).toBeGreaterThan(0);
});

test('state that 0.1.0 stored is read and updated', async () => {
  const { a, redis } = await startCluster(redisServer);
  await redis('set', 'tsugite:v1:conformance:state:["subject","ann","k"]', '["old"]', 'px', '60000');
  const [client] = await clientAt([a]);
  expect(textOf(await client.request('tools/call', call('append', 'new')))).toBe('["old","new"]');
});
