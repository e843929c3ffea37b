// One feature of a server, at a size. Usage: node features.mjs stdio|http|fetch SIZE FEATURE
import { McpServer } from 'tsugite';
import * as z from 'zod';

const [transport, size, feature] = process.argv.slice(2);
const times = (make) => Array.from({ length: Number(size) }, (_, n) => make(n));
const input = z.object({ a: z.number(), b: z.number() });
const add = ({ a, b }) => a + b;
const server = new McpServer({ name: 'features' });

const FEATURES = {
  tools: () => [server.tool('add', { input }, add), times((n) => server.tool(`t${n}`, { input }, add))],
  plain: () => server.tool('add', { input: z.toJSONSchema(input) }, add),
  resources: () => times((n) => server.resource(`doc://items/${n}`, {}, () => 'text 42')),
  templates: () => times((n) => server.resource(`doc://kind${n}/{id}`, {}, ({ id }) => `text ${id}`)),
  prompts: () => times((n) => server.prompt(`p${n}`, { input: z.object({ code: z.string() }) }, ({ code }) => code)),
  middleware: () => [server.tool('add', { input }, add), times(() => server.use((_, next) => next()))],
  mounts() {
    let inner = new McpServer({ name: 'inner' });
    inner.tool('add', { input }, add);
    for (const outer of times(() => new McpServer({ name: 'outer' }))) {
      outer.mount(inner);
      inner = outer;
    }
    server.mount(inner);
  },
  questions() {
    server.tool('ask', {}, (_, ctx) => ctx.confirm('Sure?'));
    server.tool('replayed', { replay: true }, (_, ctx) => ctx.confirm('Sure?'));
  },
  state: () =>
    server.tool('add', { input }, async (args, { state }) => state.set('k', add(args)).then(() => state.get('k'))),
};
FEATURES[feature]();

if (transport === 'stdio') (await import('tsugite/stdio')).serveStdio(server);
else if (transport === 'http') console.error((await (await import('tsugite/http')).serveHttp(server, { port: 0 })).url);
else {
  const fetch = (await import('tsugite/fetch')).toFetch(server);
  const listen = { fetch, port: 0, hostname: '127.0.0.1' };
  const tell = ({ port }) => process.stderr.write(`http://127.0.0.1:${port}/mcp\n`);
  if (globalThis.Bun) tell(globalThis.Bun.serve(listen));
  else (await import('@hono/node-server')).serve(listen, tell);
}
