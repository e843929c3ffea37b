import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { until } from '../support/processes.js';
import { callOnce, clientOf, newServer, stderrLines } from '../support/wire.js';

const ITEMS = ['stool', 'shelf', 'tray', 'bench', 'box'];

/** Calls a handler once for each item, all at once. */
async function race(handler, items = ITEMS) {
  const server = newServer();
  server.tool('add', { input: z.object({ item: z.string() }) }, ({ item }, { state }) => handler(state, item));
  server.tool('cart', {}, async (_, { state }) => ({ cart: await state.get('cart') }));
  const client = await clientOf(server);
  const results = await Promise.all(items.map((item) => client.call('add', { item })));
  return { results, client, ...(await client.call('cart')).structuredContent };
}

test.each([
  ['at once', (cart, item) => [...cart, item]],
  ['after a wait', (cart, item) => sleep(2, [...cart, item])],
])('updates that race lose nothing, with a change that answers %s', async (_, change) => {
  const items = Array.from({ length: 200 }, (__, n) => `item ${n}`);
  const { cart, results } = await race((state, item) => state.update('cart', (old = []) => change(old, item)), items);
  expect([cart, results.at(-1).structuredContent.result]).toEqual([items, items]);
});

test('of calls that get and then set, each is saved or fails', async () => {
  const { cart, results } = await race(async (state, item) => {
    const old = (await state.get('cart')) ?? [];
    await sleep(1);
    await state.set('cart', [...old, item]);
  });
  expect(cart).toEqual(ITEMS.filter((_, at) => !results[at].isError));
  expect(results.at(-1).text).toContain('"cart" was not saved, because it has changed');
});

test('a delete after a get does not take an item that was added meanwhile', async () => {
  let hasRead = false;
  let hasAdded = false;
  const { cart, results } = await race(
    async (state, item) => {
      if (item !== 'checkout') {
        await until(() => hasRead);
        hasAdded = await state.update('cart', () => [item]);
        return;
      }
      hasRead = !(await state.get('cart'));
      await until(() => hasAdded);
      await state.delete('cart');
    },
    ['checkout', 'stool'],
  );
  expect([cart, results[0].isError]).toEqual([['stool'], true]);
});

test("a call's own writes never conflict, and happen in order without being awaited", async () => {
  const { cart, results } = await race(
    async (state) => {
      await state.get('cart');
      state.set('cart', ['a']);
      state.update('cart', (old) => [...old, 'b']);
      state.set('cart', [...(await state.get('cart')), 'c']);
    },
    ['one'],
  );
  expect([cart, results[0].isError]).toEqual([['a', 'b', 'c'], undefined]);
});

test('sets without a get replace the value, and none fails', async () => {
  const { cart, results } = await race((state, item) => state.set('cart', item));
  expect([cart, results.some(({ isError }) => isError)]).toEqual(['box', false]);
});

test.each([
  ['throws', () => Promise.reject(new Error('No stock.')), 'No stock.'],
  ['returns nothing', (old) => void old.push('b'), 'must return the new value'],
])('a change that %s leaves the value as it was', async (_, change, message) => {
  stderrLines();
  const { cart, results } = await race(
    (state) => state.set('cart', ['a']).then(() => state.update('cart', change)),
    ['x'],
  );
  expect([cart, results[0].text]).toEqual([['a'], expect.stringContaining(message)]);
});

test('a write that fails without being awaited fails its call, and one that is caught does not', async () => {
  const big = 'x'.repeat(2 ** 20);
  const { results } = await race(
    (state, item) => {
      const write = state.set('cart', big);
      if (item === 'caught') write.catch(() => {});
      return 'Saved.';
    },
    ['ignored', 'caught'],
  );
  expect(results.map(({ text }) => text)).toEqual([expect.stringContaining('at most 1 MiB'), 'Saved.']);
});

test('a write that fails after its call has ended is logged', async () => {
  const logged = stderrLines();
  await race((state) => void setTimeout(() => state.set('cart', Number.NaN), 5), ['x']);
  await until(() => logged.join().includes('A write to ctx.state failed'));
});

test('a second get does not let a value from the first overwrite another call, and a retry then works', async () => {
  let refusals = 0;
  const { cart } = await race(async (state, item) => {
    for (;;) {
      const old = (await state.get('cart')) ?? [];
      await sleep(5 * ITEMS.indexOf(item));
      await state.get('cart');
      if (
        await state.set('cart', [...old, item]).then(
          () => true,
          () => !++refusals,
        )
      )
        return;
    }
  });
  expect([cart.sort(), refusals > 0]).toEqual([[...ITEMS].sort(), true]);
});

test('two parts of one call that get and set side by side do not overwrite each other', async () => {
  const add = async (state, item) => state.set('cart', [...((await state.get('cart')) ?? []), item]);
  const { cart, results } = await race((state) => Promise.all([add(state, 'a'), add(state, 'b')]), ['x']);
  expect([cart, results[0].isError]).toEqual([['a'], true]);
  expect((await race((state) => add(state, 'a').then(() => add(state, 'b')), ['x'])).cart).toEqual(['a', 'b']);
});

test('a bigint is refused, since it would come back as a string', async () => {
  stderrLines();
  const { cart, results } = await race((state) => state.update('cart', () => ({ total: 1n })), ['x']);
  expect([cart, results[0].text]).toEqual([undefined, expect.stringContaining('cannot keep a bigint')]);
});

test('a timeout answers while an update hangs', async () => {
  const { text } = await callOnce({ timeoutMs: 20 }, (_, { state }) => state.update('k', () => new Promise(() => {})));
  expect(text).toContain('was stopped');
});

test.each([
  ['an update that was under way', (state) => state.update('cart', (old = []) => sleep(20, [...old, 'a']))],
  [
    'a set that read a moment earlier',
    async (state) => state.set('cart', await sleep(20, [...((await state.get('cart')) ?? []), 'a'])),
  ],
])('a set from an earlier get does not overwrite %s in the same call', async (_, first) => {
  const { cart, results } = await race(
    async (state) => {
      const writing = first(state);
      const old = (await sleep(5).then(() => state.get('cart'))) ?? [];
      await writing;
      await state.set('cart', [...old, 'b']);
    },
    ['x'],
  );
  expect([cart, results[0].isError]).toEqual([['a'], true]);
});

test('a set inside an update of the same key is an error, and no deadlock', async () => {
  stderrLines();
  const { results } = await race((state) => state.update('cart', () => state.set('cart', 1).then(() => 2)), ['x']);
  expect(results[0].text).toContain('was set while');
});
