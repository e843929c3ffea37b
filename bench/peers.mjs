// tsugite beside the other frameworks and bare Node, on the same tools.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { httpClient, LEGACY, MODERN, stdioClient } from './clients.mjs';
import { interleave, rate, row, table } from './report.mjs';

const PEERS = { sdk2: 'SDK 2', sdk1: 'SDK 1', tmcp: 'tmcp', fastmcp: 'fastmcp' };
const LEGACY_ONLY = ['sdk1', 'fastmcp'];

export const serverFile = (name) => fileURLToPath(new URL(`servers/${name}.mjs`, import.meta.url));
export const BIN = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
export const commandOf = (server, transport, tools = 20) => [process.execPath, serverFile(server), transport, tools];

export const call = (name, args, expected) => ({ method: 'tools/call', params: { name, arguments: args }, expected });
export const ADD = call('add', { a: 40, b: 2 }, '"text":"42"');
const FIND = call('find', { query: '消費税の計算', limit: 5 }, '\\"id\\":4');
const lines = Array.from({ length: 50 }, (_, n) => ({
  sku: `SKU-${n}`,
  name: `Item number ${n}`,
  quantity: 2,
  price: 1.5,
}));
export const ORDER = call('order', { customer: { id: 'c1', name: 'A customer' }, lines }, '\\"total\\":150');
const ECHO = call('echo', { text: `${'lorem ipsum '.repeat(666_666)}the end` }, 'the end');
export const list = (tools) => ({ method: 'tools/list', params: {}, expected: `search_${tools - 1}"` });

const http = (revision, request, tools) => ({
  revision,
  measure: (server) => rate(httpClient(commandOf(server, 'http', tools), revision), request, 16),
});
const stdio = (revision, request, inFlight) => ({
  revision,
  measure: (server) => rate(stdioClient(commandOf(server, 'stdio'), revision), request, inFlight),
});

export const megabytesOf = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024;

/** Starts a server, asks for its tools, and gives the milliseconds that took and its memory in MB. */
export async function startUp(command) {
  const start = performance.now();
  const client = await stdioClient(command, LEGACY);
  await client.drive(list(20), 1, 0);
  const ms = performance.now() - start;
  const mb = megabytesOf(client.pid);
  await client.stop();
  return { ms, mb };
}

const WORKLOADS = {
  [`HTTP calls/s, ${MODERN}`]: http(MODERN, ADD),
  [`HTTP calls/s, ${LEGACY}`]: http(LEGACY, ADD),
  'HTTP calls/s, async, non-ASCII, structured': http(MODERN, FIND),
  'HTTP tools/list per s, 500 tools': http(LEGACY, list(500), 500),
  [`stdio calls/s, 64 in flight, ${MODERN}`]: stdio(MODERN, ADD, 64),
  [`stdio calls/s, 64 in flight, ${LEGACY}`]: stdio(LEGACY, ADD, 64),
  'stdio calls/s, 64 in flight, async, non-ASCII, structured': stdio(LEGACY, FIND, 64),
  'stdio calls/s, one at a time': stdio(LEGACY, ADD, 1),
  'stdio calls/s, a 50-line order': stdio(LEGACY, ORDER, 64),
  '8 MB echo, ms': {
    lowerIsBetter: true,
    measure: async (server) => 1000 / (await stdio(LEGACY, ECHO, 1).measure(server)),
  },
  'Spawn to tool list, ms': {
    lowerIsBetter: true,
    rounds: 15,
    measure: async (server) => (await startUp(commandOf(server, 'stdio'))).ms,
  },
  'Memory at start, MB': {
    lowerIsBetter: true,
    measure: async (server) => (await startUp(commandOf(server, 'stdio'))).mb,
  },
};

export async function comparePeers(wanted) {
  const heading = table(['Workload', 'tsugite', 'Floor', ...Object.values(PEERS), 'To best peer', 'To floor']);
  for (const [title, { measure, revision, rounds, lowerIsBetter }] of Object.entries(WORKLOADS)) {
    if (!wanted(title)) continue;
    const peers = Object.keys(PEERS).filter((peer) => revision !== MODERN || !LEGACY_ONLY.includes(peer));
    const figures = await interleave(['tsugite', 'floor', ...peers], measure, rounds);
    const best = Math[lowerIsBetter ? 'min' : 'max'](...peers.map((peer) => figures[peer]));
    heading();
    row([
      title,
      figures.tsugite,
      figures.floor,
      ...Object.keys(PEERS).map((peer) => figures[peer]),
      ...[best, figures.floor].map((other) => `${(figures.tsugite / other).toFixed(2)}×`),
    ]);
  }
}
