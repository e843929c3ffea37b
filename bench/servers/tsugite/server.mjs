import { McpServer } from 'tsugite';
import { info, tools, variant } from '../tools.mjs';

const server = new McpServer(info);
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);
if (variant === 'guarded') for (let n = 0; n < 3; n++) server.use(async (_, next) => await next());
if (variant === 'changing') {
  server.use('tools/list', async (_, next) => {
    const result = await next();
    return { ...result, tools: result.tools.filter(({ name }) => name !== 'echo') };
  });
  server.use('tools/call', async (_, next) => ({ ...(await next()), _meta: { region: 'eu' } }));
}

export default server;
