// What each source costs, beside doing the same by hand.
import { LEGACY } from './clients.mjs';
import { mapValues, rates, starts, stdioLoad } from './measure.mjs';
import { cli, commandOf, inRepository, serverFile } from './peers.mjs';
import { meritsOf, ratio, row, table } from './report.mjs';
import { ADD, call, ORDER } from './requests.mjs';

const GITHUB = inRepository('node_modules/@octokit/openapi/generated/api.github.com.json');
const FUNCTIONS = cli('run', '--functions', inRepository('bench/servers/functions.ts'));
const BY_HAND = cli('run', serverFile('by-hand'));
const SOURCES = commandOf('sources', GITHUB);
const DIRECT = commandOf('tsugite/stdio');
const SDK_1 = commandOf('sdk1/stdio');

const calls = (inFlight, ways) => () =>
  rates(mapValues(ways, ([command, request]) => stdioLoad(command, LEGACY, request, inFlight)));
const start = (rounds, ways) => () =>
  starts(ways, { rounds, request: { method: 'tools/list', params: {}, expected: ['inputSchema'] } });
const proxied = (command) => calls(64, { ours: [cli('proxy', '--', ...command), ADD], plain: [command, ADD] });
const ISSUE = call(
  'call_read_only_tool',
  { name: 'issues_get', arguments: { owner: 'o', repo: 'r', issue_number: 1 } },
  '42',
);

const ROWS = {
  'Functions: cached start, ms': start(11, { ours: FUNCTIONS, plain: BY_HAND }),
  'Functions: calls/s': calls(64, { ours: [FUNCTIONS, ADD], plain: [BY_HAND, ADD] }),
  'Functions: calls/s, a 50-line order': calls(64, { ours: [FUNCTIONS, ORDER], plain: [BY_HAND, ORDER] }),
  'Command: calls/s': calls(4, {
    ours: [SOURCES, call('command', {}, '42')],
    plain: [SOURCES, call('execFile', {}, '42')],
  }),
  "OpenAPI: start on GitHub's description, ms": start(3, { ours: cli('run', '--openapi', GITHUB, '--search') }),
  'OpenAPI: calls/s, through search': calls(16, { ours: [SOURCES, ISSUE], plain: [SOURCES, call('fetch', {}, '42')] }),
  "Search: searches/s in GitHub's tools": calls(1, {
    ours: [SOURCES, call('search_tools', { query: 'create an issue' }, 'issues_create')],
  }),
  'Proxy: calls/s, 2026-07-28 behind': proxied(DIRECT),
  'Proxy: calls/s, SDK 1 behind': proxied(SDK_1),
};

export async function timeSources(wanted) {
  const heading = table(['Source', 'tsugite', 'By hand, or direct', 'Ratio']);
  for (const [title, measure] of Object.entries(ROWS)) {
    if (!wanted(`Source: ${title}`)) continue;
    const figures = await measure();
    const { ours, plain } = meritsOf(title, figures);
    heading();
    row([title, figures.ours, figures.plain, plain && ratio(ours, plain)]);
  }
}
