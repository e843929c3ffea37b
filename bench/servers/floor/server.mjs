// Bare Node with the same schemas and no protocol checks: what no framework can beat by much.
import * as z from 'zod';
import { tools, wired } from '../tools.mjs';

const byName = new Map(tools.map((tool) => [tool.name, { input: tool.input, call: wired(tool) }]));
const list = JSON.stringify({
  tools: tools.map(({ name, description, input }) => ({ name, description, inputSchema: z.toJSONSchema(input) })),
});

export function answer(text, send) {
  const { id, method, params } = JSON.parse(text);
  const reply = (result) => send(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (id === undefined) return send('');
  if (method === 'tools/list') return send(`{"jsonrpc":"2.0","id":${id},"result":${list}}`);
  if (method !== 'tools/call') return reply({ protocolVersion: params.protocolVersion });
  const { input, call } = byName.get(params.name);
  const result = call(input.parse(params.arguments));
  return result instanceof Promise ? result.then(reply) : reply(result);
}
