// The other ways to serve, each beside what one would use instead.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LEGACY, MODERN } from './clients.mjs';
import { httpLoad, rates, starts } from './measure.mjs';
import { cli, commandOf, inRepository, serverFile } from './peers.mjs';
import { meritsOf, ratio, row, table } from './report.mjs';
import { ADD, ROWS } from './requests.mjs';
import { scratchProject } from './scratch.mjs';

const BUN = inRepository('node_modules/.bin/bun');
const TSX = fileURLToPath(import.meta.resolve('tsx/cli'));
const TSX_LOADER = import.meta.resolve('tsx');
const BEHIND = commandOf('tsugite/stdio');

const overHttp = (revision, request, ours, theirs) =>
  rates({ ours: httpLoad(ours, revision, request), theirs: httpLoad(theirs, revision, request) });
const fetchOn = (runtime) => overHttp(MODERN, ADD, [runtime, serverFile('tsugite/fetch')], commandOf('tsugite/http'));

/** The path of a server.ts with 20 tools, of which `register` writes one. */
function typeScriptServer(opening, register, closing) {
  const tool = (_, n) =>
    register(`search_${n}`, 'z.object({ query: z.string(), limit: z.number().optional() })', '{ query }: Search');
  const lines = [
    "import * as z from 'zod';",
    opening,
    'interface Search { query: string }',
    "const server = new McpServer({ name: 'bench', version: '1.0.0' });",
    ...Array.from({ length: 20 }, tool),
    closing,
  ];
  return join(scratchProject({ 'server.ts': lines.join('\n') }), 'server.ts');
}

function runBeside(...nodeArgs) {
  const ours = typeScriptServer(
    "import { McpServer } from 'tsugite';",
    (name, input, args) => `server.tool('${name}', { input: ${input} }, (${args}) => query);`,
    'export default server;',
  );
  const theirs = typeScriptServer(
    "import { McpServer } from '@modelcontextprotocol/server'; import { serveStdio } from '@modelcontextprotocol/server/stdio';",
    (name, input, args) =>
      `server.registerTool('${name}', { inputSchema: ${input} }, (${args}) => ({ content: [{ type: 'text', text: query }] }));`,
    'serveStdio(() => server);',
  );
  return starts({ ours: cli('run', ours), theirs: [process.execPath, ...nodeArgs, theirs] });
}

const RUN = '`tsugite run server.ts`, warm, ms';
const PAIRS = [
  ['`toFetch` under `@hono/node-server` 2, calls/s', '`serveHttp`', () => fetchOn(process.execPath)],
  ['`toFetch` on Bun, calls/s', '`serveHttp` on Node', () => fetchOn(BUN)],
  [
    '`tsugite proxy --http`, rows/s',
    'mcp-proxy',
    () => overHttp(LEGACY, ROWS, cli('proxy', '--http', 0, '--', ...BEHIND), commandOf('mcp-proxy', ...BEHIND)),
  ],
  [RUN, '`tsx server.ts` on SDK 2', () => runBeside(TSX)],
  [RUN, '`node --import tsx server.ts` on SDK 2', () => runBeside('--import', TSX_LOADER)],
];

export async function compareServing(wanted) {
  const heading = table(['Way to serve', 'tsugite', 'Compared with', 'Its figure', 'Ratio']);
  for (const [title, other, measure] of PAIRS) {
    if (!wanted(title)) continue;
    const figures = await measure();
    const { ours, theirs } = meritsOf(title, figures);
    heading();
    row([title, figures.ours, other, figures.theirs, ratio(ours, theirs)]);
  }
}
