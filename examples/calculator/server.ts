import { McpServer } from 'tsugite';
import * as z from 'zod';

const server = new McpServer({ name: 'calculator', version: '1.0.0' });

server.tool(
  'add',
  {
    description: 'Adds two numbers.',
    input: z.object({ a: z.number(), b: z.number() }),
    annotations: { readOnlyHint: true },
  },
  ({ a, b }) => a + b,
);

// A double holds 15 decimal digits exactly. Anything after them is noise from binary fractions.
const decimal = (value: number): number => Number(value.toPrecision(15));

server.tool(
  'consumption_tax',
  {
    description: "Works out Japan's 10% consumption tax on a price, and the total.",
    input: z.object({ price: z.number().min(0).max(1e12).describe('The price before tax, in yen.') }),
    output: z.object({ tax: z.number(), total: z.number() }),
    annotations: { readOnlyHint: true },
  },
  ({ price }) => ({ tax: decimal(price * 0.1), total: decimal(price * 1.1) }),
);

server.resource('greeting://{name}', { name: 'greeting', description: 'A greeting.' }, ({ name }) => `Hello ${name}!`);

export default server;
