// One feature of a server, at a size. Usage: node features.mjs SIZE FEATURE
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { McpServer } from 'tsugite';
import { fromSkills } from 'tsugite/sources';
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
  wrappers() {
    const wrap = (tool) => ({ run: async (args, call) => await tool.run(args, call) });
    times((n) => server.extend({ id: `com.example/w${n}`, wrap }));
    server.tool('add', { input }, add);
  },
  method: () =>
    server.extend({ id: 'com.example/sums', methods: { 'sums/add': { input, run: (args) => ({ sum: add(args) }) } } }),
  skills() {
    const folder = mkdtempSync(join(tmpdir(), 'tsugite-bench-'));
    for (const name of times((n) => `s${n}`)) {
      mkdirSync(join(folder, name));
      const files = {
        'SKILL.md': `---\nname: ${name}\ndescription: A skill.\n---\n`,
        'a.md': 'text',
        'b.md': 'text 42',
      };
      for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, name, file), text);
    }
    server.mount(fromSkills(folder));
    rmSync(folder, { recursive: true });
  },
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
