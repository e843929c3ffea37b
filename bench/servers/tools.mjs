// The tools that every server in the benchmark offers. Usage: node SERVER [COUNT] [VARIANT]
import * as z from 'zod';

export const [count = 20, variant] = process.argv.slice(2);
export const info = { name: 'bench', version: '1.0.0' };

const line = z.object({ sku: z.string(), name: z.string(), quantity: z.number().int().positive(), price: z.number() });

export const tools = [
  { name: 'add', input: z.object({ a: z.number(), b: z.number() }), run: ({ a, b }) => String(a + b) },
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
      rows: Array.from({ length: limit }, (_, id) => ({
        id,
        title: `${query} ${id}`,
        status: id % 3 ? 'open' : 'closed',
        total: id * 12.5,
        placed: '2026-07-28T09:30:00Z',
      })),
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
  if (typeof value === 'string') return { content: [{ type: 'text', text: value }] };
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}

/** A tool's function as a handler that returns a wire result, which the peers need. */
export const wired =
  ({ run }) =>
  (args) => {
    const value = run(args);
    return value instanceof Promise ? value.then(toResult) : toResult(value);
  };
