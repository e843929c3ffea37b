// A program and a REST API as tools, each beside the least that a hand-written tool could do.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { McpServer } from 'tsugite';
import { command, fromOpenApi } from 'tsugite/sources';
import { serveStdio } from 'tsugite/stdio';

const api = createServer((_, response) => response.setHeader('content-type', 'application/json').end('{"id":42}'));
await once(api.listen(0, '127.0.0.1'), 'listening');
const baseUrl = `http://127.0.0.1:${api.address().port}`;

const server = new McpServer({ name: 'sources' });
server.tool(
  'command',
  {},
  command('echo', () => ['42']),
);
server.tool('execFile', {}, async () => (await promisify(execFile)('echo', ['42'])).stdout);
server.tool('fetch', {}, async () => (await fetch(`${baseUrl}/repos/o/r/issues/1`)).json());
server.mount(await fromOpenApi(process.argv[2], { baseUrl, search: true }));
serveStdio(server);
