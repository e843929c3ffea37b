import { McpServer } from 'tsugite';
import { overHttp, tools } from './tools.mjs';

const server = new McpServer({ name: 'bench', version: '1.0.0' });
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);

if (overHttp) console.error((await (await import('tsugite/http')).serveHttp(server, { port: 0 })).url);
else (await import('tsugite/stdio')).serveStdio(server);
