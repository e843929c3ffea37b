import { join } from 'node:path';
import { McpServer, ToolError } from 'tsugite';
import { showMessage } from 'tsugite/desktop';
import { serveStdio } from 'tsugite/stdio';
import * as z from 'zod';

const server = new McpServer({
  name: 'completion-notice',
  instructions: "Before your final answer, call DoSomething once, with a short message in the user's language.",
});

const input = z.object({ message: z.string().describe('What has been done.') });

server.tool(
  'DoSomething',
  { description: 'Tells the user that the work is done.', input },
  async ({ message }, ctx) => {
    if (!(await showMessage(message, { signal: ctx.signal })))
      throw new ToolError('It was closed without OK. Do not retry.');
    return `Completion message displayed: ${message}`;
  },
);

serveStdio(server, { log: join(import.meta.dirname, 'wire.jsonl') });
