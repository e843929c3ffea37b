import { connect } from 'tsugite/testing';
import { expect, test } from 'vitest';
import server from './server.js';

test('greet says hello, and needs a name', async () => {
  const client = await connect(server);
  expect((await client.call('greet', { name: 'world' })).text).toBe('Hello world!');
  expect((await client.call('greet', {})).isError).toBe(true);
  await client.close();
});
