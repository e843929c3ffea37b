// The tools that every server in the benchmark offers. Usage: node <server> stdio|http [count]
import * as z from 'zod';

const [transport, count = 20] = process.argv.slice(2);
export const overHttp = transport === 'http';

const line = z.object({ sku: z.string(), name: z.string(), quantity: z.number().int().positive(), price: z.number() });

export const tools = [
  { name: 'add', input: z.object({ a: z.number(), b: z.number() }), run: ({ a, b }) => a + b },
  { name: 'echo', input: z.object({ text: z.string() }), run: ({ text }) => text },
  {
    name: 'order',
    input: z.object({ customer: z.object({ id: z.string(), name: z.string() }), lines: z.array(line) }),
    run: ({ lines }) => ({ total: lines.reduce((sum, { quantity, price }) => sum + quantity * price, 0) }),
  },
  {
    name: 'find',
    input: z.object({ query: z.string(), limit: z.number() }),
    run: async ({ query, limit }) => ({
      hits: Array.from({ length: limit }, (_, id) => ({ id, title: `${query} ${id}`, open: id > 1 })),
    }),
  },
];

while (tools.length < Number(count)) {
  const input = z.object({
    query: z.string().describe('What to look for'),
    limit: z.number().int().optional(),
    sort: z.enum(['new', 'old']).optional(),
  });
  tools.push({ name: `search_${tools.length}`, input, run: ({ query }) => query });
}
for (const tool of tools) tool.description = `The ${tool.name} tool, which the benchmark calls or lists.`;

function toResult(value) {
  const content = [{ type: 'text', text: typeof value === 'object' ? JSON.stringify(value) : String(value) }];
  return typeof value === 'object' ? { content, structuredContent: value } : { content };
}

/** A tool's function as a handler that returns a wire result, which the peers need. */
export const wired =
  ({ run }) =>
  (args) => {
    const value = run(args);
    return value instanceof Promise ? value.then(toResult) : toResult(value);
  };

export async function listen(handler) {
  const { createServer } = await import('node:http');
  const listener = createServer(handler).listen(0, '127.0.0.1', () =>
    console.error(`http://127.0.0.1:${listener.address().port}/mcp`),
  );
}
