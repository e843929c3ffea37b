// How long each way of starting takes.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BIN, commandOf, serverFile, startUp } from './peers.mjs';
import { interleave, row, scratchFolder, table } from './report.mjs';

const ROUNDS = 21;

export async function timeStarts(wanted) {
  if (!wanted('Start of a server')) return;
  const built = join(scratchFolder(), 'server.cjs');
  execFileSync(process.execPath, [BIN, 'build', serverFile('exported'), '--out', built]);
  const ways = {
    'tsugite build': [process.execPath, built],
    'tsugite run, cached': [process.execPath, BIN, 'run', serverFile('exported')],
    tmcp: commandOf('tmcp', 'stdio'),
    'SDK 2': commandOf('sdk2', 'stdio'),
  };
  const ms = await interleave(Object.keys(ways), async (way) => (await startUp(ways[way])).ms, ROUNDS);
  table(['Start of a server', 'Spawn to tool list, ms', 'To tmcp', 'To SDK 2'])();
  for (const [way, time] of Object.entries(ms))
    row([way, time, ...[ms.tmcp, ms['SDK 2']].map((other) => `${(time / other).toFixed(2)}×`)]);
}

const CALCULATOR = fileURLToPath(new URL('../examples/calculator/server.ts', import.meta.url));
const LOG = fileURLToPath(new URL('../test/fixtures/wire-format-1.jsonl', import.meta.url));

function msToRun(args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { env: { PATH: process.env.PATH, HOME: process.env.HOME }, stdio: 'ignore' });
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
  const ms = await interleave(Object.keys(ways), (way) => msToRun(ways[way]()), 9);
  table(['Command, on the calculator', 'ms'])();
  for (const pair of Object.entries(ms)) row(pair);
}

export function timeTypes(wanted) {
  if (!wanted('Type-checking')) return;
  const folder = scratchFolder();
  const root = fileURLToPath(new URL('..', import.meta.url));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(root, join(folder, 'node_modules/tsugite'), 'junction');
  symlinkSync(join(root, 'node_modules/zod'), join(folder, 'node_modules/zod'), 'junction');
  writeFileSync(
    join(folder, 'tsconfig.json'),
    '{"compilerOptions":{"strict":true,"noEmit":true,"skipLibCheck":true,"module":"nodenext"}}',
  );
  const tool = (_, n) =>
    `server.tool('t${n}', { input: z.object({ a${n}: z.number(), tags: z.array(z.enum(['x', 'y${n}'])) }), output: z.object({ n: z.number() }) }, (input) => ({ n: input.a${n} + input.tags.length }));`;
  table(['Tools to type-check', 'Seconds'])();
  for (const length of [30, 300]) {
    const opening =
      "import { McpServer } from 'tsugite'; import * as z from 'zod'; const server = new McpServer({ name: 'a' });";
    writeFileSync(join(folder, 'server.mts'), [opening, ...Array.from({ length }, tool)].join('\n'));
    row([length, msToRun([join(root, 'node_modules/typescript/bin/tsc'), '-p', folder]) / 1000]);
  }
}
