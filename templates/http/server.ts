import { McpServer } from 'tsugite';
import * as z from 'zod';

const server = new McpServer({ name: 'my-server', version: '0.1.0' });
const notes: string[] = [];

server.tool('add_note', { description: 'Keeps a note.', input: z.object({ text: z.string().min(1) }) }, ({ text }) => ({
  count: notes.push(text),
}));
server.tool('list_notes', { description: 'Lists the notes.', annotations: { readOnlyHint: true } }, () => ({ notes }));

export default server;
