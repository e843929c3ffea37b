import { redisStore } from 'tsugite/redis';
import { storeTests } from 'tsugite/testing';
import { describe, expect, test } from 'vitest';
import { MemoryStorage } from '../../src/store/memory.js';
import { ownRedis } from '../support/cluster.js';
import { needs } from '../support/programs.js';
import { listening, MODERN, newServer, rawClient, TASKS } from '../support/wire.js';

/** The default storage, kept for each server's name. `change` makes a faulty one of it. */
function inMemory(change = (_) => ({})) {
  const all = new Map();
  return {
    open({ name, bytes }) {
      if (!all.has(name)) all.set(name, new MemoryStorage(bytes));
      const storage = all.get(name);
      return { get: (key) => storage.get(key), write: (one) => storage.write(one), ...change(storage) };
    },
  };
}

describe('in memory', () => {
  for (const { name, run } of storeTests(inMemory())) test(name, run);
});

describe('on Redis', () => {
  const redisServer = needs('redis-server');
  let port: number;
  const store = { open: (opening) => redisStore(`redis://127.0.0.1:${port}`).open(opening) };
  for (const { name, run } of storeTests(store, { shared: true }))
    test(name, async () => {
      ({ port } = await ownRedis(redisServer));
      await run();
    });
});

test.each([
  [
    'checks its condition in a step of its own',
    'race',
    (storage) => ({
      async write({ ...change }) {
        if ('ifStill' in change && (await storage.get(change.key)) !== change.ifStill) return false;
        delete change.ifStill;
        return storage.write(change);
      },
    }),
  ],
  [
    'takes ifStill: undefined for no condition',
    'ifStill',
    (storage) => ({ write: (change) => storage.write(JSON.parse(JSON.stringify(change))) }),
  ],
  ['ignores the case of keys', 'exactly', (storage) => ({ get: (key) => storage.get(key.toLowerCase()) })],
  ['keeps values for good', 'expires', (storage) => ({ write: (change) => storage.write({ ...change, ttlMs: 1e9 }) })],
  ['counts no owners', 'room', (storage) => ({ write: (change) => storage.write({ ...change, owner: undefined }) })],
])('the suite fails a store that %s', async (_, word, change) => {
  await expect(
    storeTests(inMemory(change))
      .find(({ name }) => name.includes(word))
      .run(),
  ).rejects.toThrow();
});

test('instances share state and finished tasks through a store that has no messages', async () => {
  const [server, store] = [newServer(), inMemory()];
  server.tool('count', { task: true }, (_, { state }) => state.update('n', (n = 0) => n + 1));
  const auth = { header: 'host', verify: () => ({ subject: 'ann', scopes: [] }) };
  const [one, other] = await Promise.all(
    [1, 2].map(async () => rawClient(await listening(server, { store, auth }), MODERN, TASKS)),
  );
  for (const [here, there, text] of [
    [one, other, '1'],
    [other, one, '2'],
  ]) {
    const { taskId } = (await here.request('tools/call', { name: 'count' })).result;
    await expect
      .poll(async () => (await there.request('tasks/get', { taskId })).result?.result?.content[0].text)
      .toBe(text);
  }
});
