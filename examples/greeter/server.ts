import { McpServer } from 'tsugite';
import * as z from 'zod';

const server = new McpServer({ name: 'greeter', version: '1.0.0' });

server.tool(
  'greet',
  {
    description: 'Gives the Japanese greeting for an hour of the day.',
    input: z.object({ hour: z.int().min(0).max(23).describe('The hour, from 0 to 23.') }),
    annotations: { readOnlyHint: true },
  },
  ({ hour }) => {
    if (hour < 5 || hour >= 22) return '夜遅くまでお疲れさまです。';
    if (hour < 11) return 'おはようございます。';
    return hour < 18 ? 'こんにちは。' : 'こんばんは。';
  },
);

export default server;
