import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { listen, overHttp, tools, wired } from './tools.mjs';

const server = new McpServer({ name: 'bench', version: '1.0.0' });
for (const tool of tools)
  server.registerTool(tool.name, { description: tool.description, inputSchema: tool.input }, wired(tool));

if (overHttp) {
  // One session with JSON responses, which is this SDK's fastest form.
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: () => crypto.randomUUID(),
    enableJsonResponse: true,
  });
  await server.connect(transport);
  await listen((request, response) => transport.handleRequest(request, response));
} else {
  await server.connect(new (await import('@modelcontextprotocol/sdk/server/stdio.js')).StdioServerTransport());
}
