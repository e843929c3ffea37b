import { McpServer } from 'tsugite';
import { info, tools, variant } from '../tools.mjs';

const server = new McpServer(info);
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);
if (variant === 'guarded') for (let n = 0; n < 3; n++) server.use(async (_, next) => await next());

export default server;
