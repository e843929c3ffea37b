// Bare Node with the same schemas and no protocol checks: what no framework can beat by much.
import * as z from 'zod';
import { listen, overHttp, tools, wired } from './tools.mjs';

const byName = new Map(tools.map((tool) => [tool.name, { input: tool.input, call: wired(tool) }]));
const list = JSON.stringify({
  tools: tools.map(({ name, description, input }) => ({ name, description, inputSchema: z.toJSONSchema(input) })),
});

function answer(text, send) {
  const { id, method, params } = JSON.parse(text);
  const reply = (result) => send(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (id === undefined) return send('');
  if (method === 'tools/list') return send(`{"jsonrpc":"2.0","id":${id},"result":${list}}`);
  if (method !== 'tools/call') return reply({ protocolVersion: params.protocolVersion });
  const { input, call } = byName.get(params.name);
  const result = call(input.parse(params.arguments));
  return result instanceof Promise ? result.then(reply) : reply(result);
}

if (overHttp) {
  await listen((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () =>
      answer(Buffer.concat(chunks).toString(), (body) => {
        response
          .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
          .end(body);
      }),
    );
  });
} else {
  let partial = '';
  let out = '';
  const flush = () => {
    process.stdout.write(out);
    out = '';
  };
  const send = (line) => {
    if (line && !out) process.nextTick(flush);
    if (line) out += `${line}\n`;
  };
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) answer(line, send);
  });
}
