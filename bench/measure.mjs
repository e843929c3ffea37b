// How every figure is taken.
import { execFileSync } from 'node:child_process';
import { httpClient, LEGACY, stdioClient } from './clients.mjs';
import { list } from './requests.mjs';

const WARM_UP = { stepMs: 400, rise: 1.03, flatSteps: 4, maxSteps: 25 };
const SAMPLE = { rounds: 5, ms: 300 };

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/**
 * Calls each named function in turn, round after round, so that a slow spell hits them alike. Gives the medians.
 * A first round is not counted: it fills caches, and wakes the servers that have been waiting.
 */
export async function interleave(subjects, rounds) {
  const samples = mapValues(subjects, () => []);
  for (let round = 0; round <= rounds; round++)
    for (const [name, measure] of Object.entries(subjects)) samples[name].push(await measure());
  return mapValues(samples, (all) => all.slice(1).sort((a, b) => a - b)[rounds >> 1]);
}

/** A load for `rates`: a server, and the request to repeat. */
export const stdioLoad = (command, revision, request, inFlight = 64) => ({
  connect: () => stdioClient(command, revision),
  request,
  inFlight,
});

export const httpLoad = (command, revision, request, moreHeaders) => ({
  connect: () => httpClient(command, revision, moreHeaders),
  request,
  inFlight: 16,
});

/** Drives a server until its rate stops rising. */
async function warmUp(drive) {
  let best = 0;
  for (let step = 0, flat = 0; step < WARM_UP.maxSteps && flat < WARM_UP.flatSteps; step++) {
    const rate = await drive(WARM_UP.stepMs);
    if (rate > best * WARM_UP.rise) [best, flat] = [rate, 0];
    else flat++;
  }
}

/** Replies per second under each named load. The servers stay up between rounds, so each is warmed only once. */
export async function rates(loads) {
  const clients = [];
  const subjects = {};
  for (const [name, { connect, request, inFlight }] of Object.entries(loads)) {
    const client = await connect();
    clients.push(client);
    const drive = (ms) => client.drive(request, inFlight, ms);
    await warmUp(drive);
    subjects[name] = () => drive(SAMPLE.ms);
  }
  const figures = await interleave(subjects, SAMPLE.rounds);
  await Promise.all(clients.map((client) => client.stop()));
  return figures;
}

export const megabytesOf = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024;

/** Starts a server, asks for its tools, and gives the milliseconds that took and its memory in MB. */
async function startUp(command, request) {
  const start = performance.now();
  const client = await stdioClient(command, LEGACY);
  await client.drive(request, 1, 0);
  const ms = performance.now() - start;
  const mb = megabytesOf(client.pid);
  await client.stop();
  return { ms, mb };
}

/** The `ms` or the `mb` of starting each named command. */
export function starts(commands, { unit = 'ms', rounds = 15, request = list(20) } = {}) {
  const subjects = mapValues(commands, (command) => async () => (await startUp(command, request))[unit]);
  return interleave(subjects, rounds);
}
