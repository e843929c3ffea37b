import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { listen, overHttp, tools, wired } from './tools.mjs';

const server = new McpServer(
  { name: 'bench', version: '1.0.0', description: '' },
  { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: {} } },
);
for (const tool of tools)
  server.tool({ name: tool.name, description: tool.description, schema: tool.input }, wired(tool));

if (overHttp) {
  const transport = new (await import('@tmcp/transport-http')).HttpTransport(server, { path: '/mcp' });
  await listen((await import('@hono/node-server')).getRequestListener((request) => transport.respond(request)));
} else {
  new (await import('@tmcp/transport-stdio')).StdioTransport(server).listen();
}
