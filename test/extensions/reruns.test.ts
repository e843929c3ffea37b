import { setTimeout as sleep } from 'node:timers/promises';
import { bearer } from 'tsugite/auth';
import { toFetch } from 'tsugite/fetch';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { skipTime } from '../support/clock.js';
import { clientOf, MODERN, newServer, rawClient, retryOf } from '../support/wire.js';

const [SECRET, NEWER] = ['a'.repeat(32), 'b'.repeat(32)];
const CALL = { name: 'order', arguments: { item: 'stool' } };

function shop(world, { annotations = { idempotentHint: true }, limits = {} } = {}) {
  const server = newServer({ limits });
  server.tool('order', { replay: true, annotations, input: z.object({ item: z.string() }) }, async ({ item }, ctx) => {
    try {
      const ticket = await ctx.once('reserve', () => sleep(5).then(() => `secret-${++world.reserved}`));
      if (!(await ctx.confirm(`A ${item} for ${world.price}?`))) return 'No.';
      const [a, b] = await Promise.all([1, 2].map(() => ctx.ask('How many?', z.object({ n: z.number().max(9) }))));
      return [ticket, a.n + b.n];
    } catch (error) {
      world.caught = error;
      throw error;
    }
  });
  return server;
}

/** Every request reaches a new server, as where no process outlives one. */
function forgetful(world, { secret = SECRET, subject = 'ann', revision = MODERN, ...settings } = {}) {
  return rawClient('http://localhost/mcp', revision, { elicitation: {} }, (request) => {
    request.headers.set('authorization', 'Bearer x');
    return toFetch(shop(world, settings), { secret, auth: bearer(() => ({ subject })) })(request);
  });
}

const newWorld = () => ({ reserved: 0, price: 100 });
const count = (n) => ({ action: 'accept', content: { n } });

test('questions work across servers that share only a secret, and earlier work is done once', async () => {
  const world = newWorld();
  const client = await forgetful(world);
  const first = (await client.request('tools/call', CALL)).result;
  expect(Buffer.from(first.requestState.split('.')[1], 'base64url').toString()).not.toContain('secret-');
  const second = (await client.request('tools/call', retryOf(CALL, first))).result;
  expect(Object.keys(second.inputRequests)).toHaveLength(2);
  const third = (await client.request('tools/call', retryOf(CALL, second, count(10)))).result;
  expect(JSON.stringify(third.inputRequests)).toContain('at most 9');
  const rotated = await forgetful(world, { secret: [NEWER, SECRET] });
  expect((await rotated.request('tools/call', retryOf(CALL, third, count(2)))).result.content[0].text).toBe(
    '["secret-1",4]',
  );
  expect(world).toEqual({ reserved: 1, price: 100 });
});

test('a state is bound to its secret, caller, arguments, time and question', async () => {
  const world = newWorld();
  const client = await forgetful(world);
  const retry = retryOf(CALL, (await client.request('tools/call', CALL)).result);
  const hasty = await forgetful(world, { limits: { questionMs: 1 } });
  const expired = retryOf(CALL, (await hasty.request('tools/call', CALL)).result);
  skipTime(5);
  for (const [who, params] of [
    [await forgetful(world, { secret: NEWER }), retry],
    [await forgetful(world, { subject: 'bob' }), retry],
    [client, { ...retry, arguments: { item: 'table' } }],
    [client, { ...retry, requestState: `${retry.requestState}AAAA` }],
    [client, expired],
  ])
    expect((await who.request('tools/call', params)).error.code).toBe(-32602);
  const { requestState, ...stateless } = retry;
  expect(JSON.stringify((await client.request('tools/call', stateless)).result)).toContain('for 100?');
  world.price = 900;
  expect(JSON.stringify((await client.request('tools/call', retry)).result)).toContain('for 900?');
});

test('it needs a secret, a store or idempotence, and 2026-07-28; in tests it needs none', async () => {
  expect(() => toFetch(shop(newWorld()))).toThrow('needs the option secret');
  expect(() => toFetch(shop(newWorld()), { secret: 'short' })).toThrow('32 or more');
  expect(() => toFetch(shop(newWorld(), { annotations: {} }), { secret: SECRET })).toThrow('idempotentHint');
  const old = await forgetful(newWorld(), { revision: '2025-11-25' });
  expect((await old.request('tools/call', CALL)).result.isError).toBe(true);
  const client = await clientOf(shop(newWorld(), { annotations: {} }), { answer: () => ({ n: 1 }) });
  expect((await client.call('order', { item: 'stool' })).text).toBe('["secret-1",2]');
});
