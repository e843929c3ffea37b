// What recording costs a server, and what reading a log costs.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { httpClient, LEGACY, MODERN, stdioClient } from './clients.mjs';
import { ADD, BIN, commandOf } from './peers.mjs';
import { interleave, rate, row, scratchFolder, table } from './report.mjs';

const WORKLOADS = {
  [`stdio, 64 in flight, ${LEGACY}`]: ['stdio', LEGACY, 64],
  [`stdio, 64 in flight, ${MODERN}`]: ['stdio', MODERN, 64],
  'stdio, one at a time': ['stdio', LEGACY, 1],
  [`HTTP, ${LEGACY}`]: ['http', LEGACY, 16],
  [`HTTP, ${MODERN}`]: ['http', MODERN, 16],
};

const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

export async function timeLog(wanted) {
  const file = join(scratchFolder(), 'wire.jsonl');
  const heading = table(['Wire log', 'Calls/s without', 'With', 'Ratio']);
  const measure = ([transport, revision, inFlight], log) => {
    rmSync(file, { force: true });
    const command = ['env', `TSUGITE_LOG=${log === 'on' ? file : ''}`, ...commandOf('tsugite', transport)];
    return rate((transport === 'http' ? httpClient : stdioClient)(command, revision), ADD, inFlight);
  };
  for (const [title, workload] of Object.entries(WORKLOADS)) {
    if (!wanted(`Wire log: ${title}`)) continue;
    const { off, on } = await interleave(['off', 'on'], (log) => measure(workload, log));
    heading();
    row([title, off, on, `${(on / off).toFixed(2)}×`]);
  }
  if (wanted('Wire log: reading')) {
    await measure(['stdio', LEGACY, 1], 'on');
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
