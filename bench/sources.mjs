// What each source costs, beside doing the same by hand.
import { fileURLToPath } from 'node:url';
import { LEGACY, stdioClient } from './clients.mjs';
import { ADD, BIN, call, commandOf, ORDER, serverFile } from './peers.mjs';
import { interleave, rate, row, table } from './report.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const GITHUB = path('../node_modules/@octokit/openapi/generated/api.github.com.json');
const cli = (...args) => [process.execPath, BIN, ...args];
const FUNCTIONS = cli('run', '--functions', path('servers/functions.ts'));
const BY_HAND = cli('run', serverFile('by-hand'));
const SOURCES = [process.execPath, serverFile('sources'), GITHUB];
const DIRECT = commandOf('tsugite', 'stdio');

const calls = (command, request, inFlight) => () => rate(stdioClient(command, LEGACY), request, inFlight);
const start = (command) => async () => {
  const started = performance.now();
  const client = await stdioClient(command, LEGACY);
  await client.drive({ method: 'tools/list', params: {}, expected: 'inputSchema' }, 1, 0);
  const ms = performance.now() - started;
  await client.stop();
  return ms;
};
const ISSUE = call(
  'call_read_only_tool',
  { name: 'issues_get', arguments: { owner: 'o', repo: 'r', issue_number: 1 } },
  '42',
);

const ROWS = {
  'Functions: cached start, ms': [start(FUNCTIONS), start(BY_HAND), 11],
  'Functions: calls/s': [calls(FUNCTIONS, ADD, 64), calls(BY_HAND, ADD, 64)],
  'Functions: calls/s, a 50-line order': [calls(FUNCTIONS, ORDER, 64), calls(BY_HAND, ORDER, 64)],
  'Command: calls/s': [calls(SOURCES, call('command', {}, '42'), 4), calls(SOURCES, call('execFile', {}, '42'), 4)],
  "OpenAPI: start on GitHub's description, ms": [start(cli('run', '--openapi', GITHUB, '--search'))],
  'OpenAPI: calls/s, through search': [calls(SOURCES, ISSUE, 16), calls(SOURCES, call('fetch', {}, '42'), 16)],
  "Search: searches/s in GitHub's tools": [
    calls(SOURCES, call('search_tools', { query: 'create an issue' }, 'issues_create'), 1),
  ],
  'Proxy: calls/s, 2026-07-28 behind': [calls(cli('proxy', '--', ...DIRECT), ADD, 64), calls(DIRECT, ADD, 64)],
  'Proxy: calls/s, SDK 1 behind': [
    calls(cli('proxy', '--', ...commandOf('sdk1', 'stdio')), ADD, 64),
    calls(commandOf('sdk1', 'stdio'), ADD, 64),
  ],
};

export async function timeSources(wanted) {
  const heading = table(['Source', 'tsugite', 'By hand, or direct', 'Ratio']);
  for (const [title, [ours, plain, rounds]] of Object.entries(ROWS)) {
    if (!wanted(`Source: ${title}`)) continue;
    const ways = { ours, ...(plain && { plain }) };
    const figures = await interleave(Object.keys(ways), (way) => ways[way](), rounds);
    heading();
    row([title, figures.ours, figures.plain, plain && `${(figures.ours / figures.plain).toFixed(2)}×`]);
  }
}
