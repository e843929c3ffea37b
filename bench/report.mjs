import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const WARM_UP_MS = 500;
const MEASURE_MS = 800;

/** Replies per second from a warmed-up server, which is then stopped. */
export async function rate(starting, request, inFlight) {
  const client = await starting;
  try {
    await client.drive(request, inFlight, WARM_UP_MS);
    return await client.drive(request, inFlight, MEASURE_MS);
  } finally {
    await client.stop();
  }
}

/** Measures each subject in turn, round after round, so that a slow spell hits them alike. Gives the medians. */
export async function interleave(subjects, measure, rounds = 3) {
  const samples = new Map(subjects.map((subject) => [subject, []]));
  for (let round = 0; round < rounds; round++)
    for (const subject of subjects) samples.get(subject).push(await measure(subject));
  return Object.fromEntries(
    [...samples].map(([subject, all]) => [subject, all.sort((a, b) => a - b)[all.length >> 1]]),
  );
}

export function row(cells) {
  const show = (cell) =>
    typeof cell === 'number' ? cell.toLocaleString('en', { maximumSignificantDigits: 3 }) : (cell ?? '–');
  console.log(`| ${cells.map(show).join(' | ')} |`);
}

/** Gives a function that prints a Markdown table's heading the first time that it is called. */
export function table(columns) {
  let printed = false;
  return () => {
    if (printed) return;
    printed = true;
    console.log();
    row(columns);
    row(columns.map(() => '---'));
  };
}

/** A folder that goes with the process. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tsugite-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
