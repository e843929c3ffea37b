import { expect, test } from 'vitest';
import calculator from '../../examples/calculator/server.js';
import greeter from '../../examples/greeter/server.js';
import { clientOf, REVISIONS } from '../support/wire.js';

test.each(REVISIONS)('the calculator works in %s', async (protocol) => {
  const client = await clientOf(calculator, { protocol });
  expect((await client.call('add', { a: 40, b: 2 })).text).toBe('42');
  expect((await client.call('consumption_tax', { price: 9876 })).text).toBe('{"tax":987.6,"total":10863.6}');
  expect((await client.readResource({ uri: 'greeting://Ann%20Lee' })).contents[0].text).toBe('Hello Ann Lee!');
});

test('tax has no floating-point noise', async () => {
  const client = await clientOf(calculator);
  for (const [price, tax, total] of [
    [3, 0.3, 3.3],
    [100, 10, 110],
    [19.99, 1.999, 21.989],
    [999_999_999_999, 99_999_999_999.9, 1_099_999_999_998.9],
  ]) {
    expect((await client.call('consumption_tax', { price })).structuredContent).toEqual({ tax, total });
  }
});

test('the greeter has four greetings, and states its range', async () => {
  const client = await clientOf(greeter);
  const greetings = await Promise.all(
    [7, 12, 19, 23, 0].map(async (hour) => (await client.call('greet', { hour })).text),
  );
  expect(greetings).toEqual([
    'おはようございます。',
    'こんにちは。',
    'こんばんは。',
    '夜遅くまでお疲れさまです。',
    '夜遅くまでお疲れさまです。',
  ]);
  expect(await client.call('greet', { hour: 24 })).toMatchObject({
    isError: true,
    text: expect.stringContaining('from 0 to 23'),
  });
});
