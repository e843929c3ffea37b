// What recording costs a server, and what reading a log costs.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LEGACY, MODERN, stdioClient } from './clients.mjs';
import { httpLoad, rates, stdioLoad } from './measure.mjs';
import { BIN, commandOf } from './peers.mjs';
import { ratio, row, table } from './report.mjs';
import { ADD } from './requests.mjs';
import { scratchFolder } from './scratch.mjs';

const logging = (transport, file) => ['env', `TSUGITE_LOG=${file}`, ...commandOf(`tsugite/${transport}`)];

const WORKLOADS = {
  [`stdio, 64 in flight, ${LEGACY}`]: (file) => stdioLoad(logging('stdio', file), LEGACY, ADD),
  [`stdio, 64 in flight, ${MODERN}`]: (file) => stdioLoad(logging('stdio', file), MODERN, ADD),
  'stdio, one at a time': (file) => stdioLoad(logging('stdio', file), LEGACY, ADD, 1),
  [`HTTP, ${LEGACY}`]: (file) => httpLoad(logging('http', file), LEGACY, ADD),
  [`HTTP, ${MODERN}`]: (file) => httpLoad(logging('http', file), MODERN, ADD),
};

const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

export async function timeLog(wanted) {
  const file = join(scratchFolder(), 'wire.jsonl');
  const heading = table(['Wire log', 'Calls/s without', 'With', 'Ratio']);
  for (const [title, load] of Object.entries(WORKLOADS)) {
    if (!wanted(`Wire log: ${title}`)) continue;
    const { off, on } = await rates({ off: load(''), on: load(file) });
    rmSync(file);
    heading();
    row([title, off, on, ratio(on, off)]);
  }
  if (wanted('Wire log: reading')) {
    const client = await stdioClient(logging('stdio', file), LEGACY);
    await client.drive(ADD, 1, 1500);
    await client.stop();
    const recorded = readFileSync(file);
    const sample = recorded.subarray(0, recorded.lastIndexOf('\n', 2e6) + 1);
    table(['tsugite log, MB read', 'Seconds', 'Peak memory, MB'])();
    for (const megabytes of [100, 1000]) {
      rmSync(file);
      for (let size = 0; size < megabytes * 1e6; size += sample.length) appendFileSync(file, sample);
      const start = performance.now();
      const { stderr } = spawnSync(process.execPath, ['--import', REPORT_MEMORY, BIN, 'log', file], {
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      row([megabytes, (performance.now() - start) / 1000, Number(stderr) / 1024]);
    }
  }
}
