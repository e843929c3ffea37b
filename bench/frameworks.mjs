// tsugite beside the other frameworks and bare Node, on the same tools.
import { bundled } from './bundle.mjs';
import { LEGACY, MODERN } from './clients.mjs';
import { httpLoad, mapValues, rates, starts, stdioLoad } from './measure.mjs';
import { commandOf, ON_HTTP, ON_STDIO } from './peers.mjs';
import { meritsOf, ratio, row, table } from './report.mjs';
import { ADD, ECHO, list, ORDER, ROWS } from './requests.mjs';

const BEST = 'Best peer';

/** Measures those of a transport's subjects that can answer the request. Only tsugite is ever given middleware. */
const driving =
  (load) =>
  (revision, request, { tools = 20, guarded, changed, inFlight } = {}) =>
  (subjects) => {
    const loads = {};
    for (const [name, { file, modern, textOnly, variant = '' }] of Object.entries(subjects)) {
      if ((revision === MODERN && !modern) || (request === ROWS && textOnly)) continue;
      const ours = name === 'tsugite' && ((guarded && 'guarded') || (changed && 'changing'));
      const command = commandOf(file, tools, ours || variant);
      loads[name] = load(command, revision, request, inFlight);
    }
    return rates(loads);
  };
const http = driving(httpLoad);
const stdio = driving(stdioLoad);
const msEach = (measure) => async (subjects) => mapValues(await measure(subjects), (rate) => 1000 / rate);
const starting = (toCommand, options) => (subjects) =>
  starts(
    mapValues(subjects, ({ file }) => toCommand(file)),
    options,
  );

/** Each workload has its measurement, and the subject that tsugite is compared with. */
const HTTP = {
  [`HTTP calls/s, ${MODERN}`]: [http(MODERN, ADD), 'Floor'],
  [`HTTP calls/s, ${LEGACY}`]: [http(LEGACY, ADD), 'Floor'],
  [`HTTP rows/s, guarded, ${MODERN}`]: [http(MODERN, ROWS, { guarded: true }), BEST],
  [`HTTP rows/s, guarded, ${LEGACY}`]: [http(LEGACY, ROWS, { guarded: true }), BEST],
  [`HTTP rows/s, changed, ${LEGACY}`]: [http(LEGACY, ROWS, { changed: true }), BEST],
  'HTTP lists/s, 500 tools, changed': [http(LEGACY, list(500), { tools: 500, changed: true }), BEST],
  'HTTP lists/s, 500 tools, guarded': [http(LEGACY, list(500), { tools: 500, guarded: true }), BEST],
  'HTTP lists/s, 500 tools, unguarded': [http(LEGACY, list(500), { tools: 500 }), BEST],
};

const STDIO = {
  [`stdio calls/s, ${MODERN}`]: [stdio(MODERN, ADD), 'tmcp'],
  [`stdio calls/s, ${LEGACY}`]: [stdio(LEGACY, ADD), 'tmcp'],
  'stdio calls/s, one at a time': [stdio(LEGACY, ADD, { inFlight: 1 }), 'Floor'],
  'stdio rows/s, guarded': [stdio(LEGACY, ROWS, { guarded: true }), 'tmcp'],
  'stdio calls/s, a 50-line order': [stdio(LEGACY, ORDER), 'Floor'],
  'stdio echo of 8 MB, ms': [msEach(stdio(LEGACY, ECHO, { inFlight: 1 })), 'Floor'],
};

const START = {
  'Spawn to tool list, unbundled, ms': [starting(commandOf), 'Floor'],
  'Spawn to tool list, bundled, ms': [starting(bundled), BEST],
  'Memory at start, unbundled, MB': [starting(commandOf, { unit: 'mb', rounds: 3 }), 'Floor'],
};

async function compare(wanted, caption, subjects, workloads) {
  const names = Object.keys(subjects);
  const heading = table([caption, ...names, 'Compared with', 'Ratio', 'To best peer']);
  for (const [title, [measure, other]] of Object.entries(workloads)) {
    if (!wanted(title)) continue;
    const figures = await measure(subjects);
    const merits = meritsOf(title, figures);
    const { tsugite, Floor, ...peers } = merits;
    merits[BEST] = Math.max(...Object.values(peers));
    heading();
    row([
      title,
      ...names.map((name) => figures[name]),
      other,
      ratio(tsugite, merits[other]),
      ratio(tsugite, merits[BEST]),
    ]);
  }
}

export async function compareFrameworks(wanted) {
  await compare(wanted, 'Over HTTP', ON_HTTP, HTTP);
  await compare(wanted, 'On stdio', ON_STDIO, STDIO);
  await compare(wanted, 'Starting', ON_STDIO, START);
}
