// The same tools, as a file for `tsugite run` and `tsugite build`.
import { McpServer } from 'tsugite';
import { tools } from './tools.mjs';

const server = new McpServer({ name: 'bench', version: '1.0.0' });
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);

export default server;
