import { connect } from 'tsugite/testing';
import { expect, test } from 'vitest';
import server from './server.js';

test('a click on the page finishes a chore', async () => {
  const client = await connect(server);
  expect((await client.call('show_chores')).structuredContent).toEqual({ open: 2 });
  const page = await client.call('show_chores_action', { method: 'POST', path: '/chores/1' });
  expect(page.text).toContain('Undo');
  expect((await client.call('show_chores')).structuredContent).toEqual({ open: 1 });
  await client.close();
});
