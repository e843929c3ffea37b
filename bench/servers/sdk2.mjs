import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { listen, overHttp, tools, wired } from './tools.mjs';

function create() {
  const server = new McpServer({ name: 'bench', version: '1.0.0' });
  for (const tool of tools)
    server.registerTool(tool.name, { description: tool.description, inputSchema: tool.input }, wired(tool));
  return server;
}

if (overHttp) await listen((await import('@modelcontextprotocol/node')).toNodeHandler(createMcpHandler(create)));
else (await import('@modelcontextprotocol/server/stdio')).serveStdio(create);
