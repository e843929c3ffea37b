// How long each way of starting takes.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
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
