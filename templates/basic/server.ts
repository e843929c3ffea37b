import { McpServer } from 'tsugite';
import * as z from 'zod';

const server = new McpServer({ name: 'my-server', version: '0.1.0' });

server.tool(
  'greet',
  {
    description: 'Greets a person by name.',
    input: z.object({ name: z.string().min(1).describe('Who to greet.') }),
    annotations: { readOnlyHint: true },
  },
  ({ name }) => `Hello ${name}!`,
);

export default server;
