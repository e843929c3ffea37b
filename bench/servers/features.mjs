// One feature of a server, at a size. Usage: node features.mjs SIZE FEATURE
import { McpServer } from 'tsugite';
import { serveStdio } from 'tsugite/stdio';
import * as z from 'zod';

const [size, feature] = process.argv.slice(2);
const times = (make) => Array.from({ length: Number(size) }, (_, n) => make(n));
const input = z.object({ a: z.number(), b: z.number() });
const add = ({ a, b }) => String(a + b);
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

serveStdio(server);
