import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { memoize } from '../memoize.mjs';
import { info, tools, wired } from '../tools.mjs';

// tmcp asks its adapter for the JSON Schema at every listing, and at every HTTP call in 2026-07-28.
const adapter = { toJsonSchema: memoize(new ZodJsonSchemaAdapter().toJsonSchema) };

export const server = new McpServer({ ...info, description: '' }, { adapter, capabilities: { tools: {} } });
for (const tool of tools)
  server.tool({ name: tool.name, description: tool.description, schema: tool.input }, wired(tool));
