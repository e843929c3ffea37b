import { connect } from 'tsugite/testing';
import { expect, test } from 'vitest';
import server from './server.js';

test('a note that was added is listed', async () => {
  const client = await connect(server);
  await client.call('add_note', { text: 'Oil the hinges' });
  expect((await client.call('list_notes')).structuredContent).toEqual({ notes: ['Oil the hinges'] });
  await client.close();
});
