import { ToolError } from 'tsugite';
import { withSearch } from 'tsugite/sources';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { clientOf, newServer } from '../support/wire.js';

async function shop() {
  const inner = newServer();
  inner.tool(
    'listOrders',
    { description: '注文の一覧を返す。', input: z.object({ n: z.number() }), annotations: { readOnlyHint: true } },
    ({ n }) => n + 1,
  );
  inner.tool('deleteOrder', { annotations: { readOnlyHint: true, destructiveHint: true } }, (_, ctx) =>
    ctx.confirm('Sure?'),
  );
  inner.tool('secretOrder', {}, () => 'secret');
  inner.tool('lockedOrder', {}, () => 'locked');
  inner.use((ctx, next) => {
    if (ctx.name === 'lockedOrder') throw new ToolError('Locked.');
    return next();
  });
  const outer = newServer();
  outer.tool('own', {}, () => 'own');
  outer.mount(withSearch(inner), { prefix: 's' });
  outer.use(async (ctx, next) => {
    if (ctx.name === 's_secretOrder') throw new ToolError('Not for you.');
    const result = await next();
    return ctx.method === 'tools/list'
      ? { tools: result.tools.filter(({ name }) => name !== 's_secretOrder') }
      : result;
  });
  const client = await clientOf(outer, { answer: () => true });
  const find = async (query) =>
    (await client.call('s_search_tools', { query })).structuredContent.tools.map(({ name }) => name).sort();
  return {
    inner,
    client,
    find,
    call: async (via, name, args?) => (await client.call(`s_${via}`, { name, arguments: args })).text,
  };
}

test('three tools stand for the rest, which are found in any language and as they change', async () => {
  const { inner, client, find } = await shop();
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'own',
    's_search_tools',
    's_call_read_only_tool',
    's_call_tool',
  ]);
  expect(await find('注文')).toEqual(['s_listOrders']);
  inner.tool('ship_order', {}, () => {});
  expect(await find('orders')).toEqual(['s_deleteOrder', 's_listOrders', 's_lockedOrder', 's_ship_order']);
});

test('hidden tools keep their validation, questions and guards, and none that writes is reached as read-only', async () => {
  const { call } = await shop();
  expect(await call('call_read_only_tool', 's_listOrders', '{"n":"1"}')).toBe('2');
  expect(await call('call_tool', 's_listOrders')).toContain('n: Missing');
  expect(await call('call_tool', 's_deleteOrder')).toBe('true');
  expect([await call('call_tool', 's_secretOrder'), await call('call_tool', 's_lockedOrder')]).toEqual([
    'Not for you.',
    'Locked.',
  ]);
  for (const name of ['s_deleteOrder', 's_lockedOrder', 's_call_tool', 'own'])
    expect(await call('call_read_only_tool', name)).toContain('no read-only tool');
});
