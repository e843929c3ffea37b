// mcp-proxy as a library, since its command line cannot turn on JSON responses. Usage: node mcp-proxy.mjs COMMAND...
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Server } from '@modelcontextprotocol/server';
import { proxyServer, startHTTPServer } from 'mcp-proxy';
import { onFreePort } from './listen.mjs';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'mcp-proxy', version: '1.0.0' });
await client.connect(new StdioClientTransport({ command, args }));

async function createServer() {
  const serverCapabilities = client.getServerCapabilities();
  const server = new Server(client.getServerVersion(), { capabilities: serverCapabilities });
  await proxyServer({ client, server, serverCapabilities });
  return server;
}

await onFreePort((address) =>
  startHTTPServer({ ...address, createServer, enableJsonResponse: true, eventStore: false, modern: false }),
);
