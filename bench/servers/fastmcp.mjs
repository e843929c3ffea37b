import { once } from 'node:events';
import { createServer } from 'node:net';
import { FastMCP } from 'fastmcp';
import { overHttp, tools } from './tools.mjs';

const quiet = { debug() {}, error() {}, info() {}, log() {}, warn() {} };
const server = new FastMCP({ name: 'bench', version: '1.0.0', logger: quiet });
for (const { name, description, input, run } of tools) {
  const execute = async (args) => {
    const value = await run(args);
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
  server.addTool({ name, description, parameters: input, execute });
}

if (overHttp) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  await server.start({
    transportType: 'httpStream',
    httpStream: { host: '127.0.0.1', port, enableJsonResponse: true },
  });
  console.error(`http://127.0.0.1:${port}/mcp`);
} else {
  await server.start({ transportType: 'stdio' });
}
