// How long the command line and the type checker take.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { BARE_ENV } from './clients.mjs';
import { interleave, mapValues } from './measure.mjs';
import { BIN, inRepository } from './peers.mjs';
import { row, table } from './report.mjs';
import { scratchFolder, scratchProject } from './scratch.mjs';

const CALCULATOR = inRepository('examples/calculator/server.ts');
const LOG = inRepository('test/fixtures/wire-format-1.jsonl');

function msToRun(args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { env: BARE_ENV, stdio: 'ignore' });
  return performance.now() - start;
}

export async function timeCommands(wanted) {
  if (!wanted('Command line')) return;
  const folder = scratchFolder();
  let projects = 0;
  const ways = {
    'node, with an empty file': () => ['-e', ''],
    '--help': () => [BIN, '--help'],
    list: () => [BIN, 'list', CALCULATOR],
    call: () => [BIN, 'call', CALCULATOR, 'add', 'a=40', 'b=2'],
    check: () => [BIN, 'check', CALCULATOR],
    'install --print': () => [BIN, 'install', CALCULATOR, '--print'],
    build: () => [BIN, 'build', CALCULATOR, '--out', join(folder, 'server.cjs')],
    'new --no-install': () => [BIN, 'new', join(folder, `p${projects++}`), '--no-install'],
    log: () => [BIN, 'log', LOG],
  };
  const ms = await interleave(
    mapValues(ways, (args) => () => msToRun(args())),
    9,
  );
  table(['Command, on the calculator', 'ms'])();
  for (const pair of Object.entries(ms)) row(pair);
}

export function timeTypes(wanted) {
  if (!wanted('Type-checking')) return;
  const tool = (_, n) =>
    `server.tool('t${n}', { input: z.object({ a${n}: z.number(), tags: z.array(z.enum(['x', 'y${n}'])) }), output: z.object({ n: z.number() }) }, (input) => ({ n: input.a${n} + input.tags.length }));`;
  table(['Tools to type-check', 'Seconds'])();
  for (const length of [30, 300]) {
    const opening =
      "import { McpServer } from 'tsugite'; import * as z from 'zod'; const server = new McpServer({ name: 'a' });";
    const folder = scratchProject({
      'tsconfig.json': '{"compilerOptions":{"strict":true,"noEmit":true,"skipLibCheck":true,"module":"nodenext"}}',
      'server.ts': [opening, ...Array.from({ length }, tool)].join('\n'),
    });
    row([length, msToRun([inRepository('node_modules/typescript/bin/tsc'), '-p', folder]) / 1000]);
  }
}
