import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUN, folderWith, ROOT, run } from '../support/processes.js';

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance');

/** Runs the official suite, which needs Node 22 or Bun. It gives every scenario's checks. */
export async function runScenarios(url, ...choice) {
  const out = join(folderWith(), 'results');
  await run(BUN, [join(SUITE, 'dist/index.js'), 'server', '--url', url, ...choice, '-o', out]);
  return Object.fromEntries(
    readdirSync(out).map((folder) => [
      /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)[1],
      JSON.parse(readFileSync(join(out, folder, 'checks.json'), 'utf8')),
    ]),
  );
}

/** The same for all of a revision, with the scenarios that it requires. */
export async function runSuite(url, revision) {
  const requirements = readFileSync(join(SUITE, `requirements/${revision}.yaml`), 'utf8');
  const required = /^server:$(.*?)^client:$/ms.exec(requirements)[1].match(/(?<=^ {2}- ).+/gm);
  return { required, checks: await runScenarios(url, '--requirements', revision) };
}

/** Every failure, warning and skip in these scenarios, and each scenario that proved nothing. */
export function faults(checks, scenarios) {
  return scenarios.flatMap((scenario) => {
    const all = checks[scenario] ?? [];
    const bad = all.filter(({ status }) => status !== 'SUCCESS' && status !== 'INFO');
    if (bad.length === 0 && !all.some(({ status }) => status === 'SUCCESS')) return `${scenario}: no check passed`;
    return bad.map(({ id, status, errorMessage }) => `${scenario} ${id}: ${status} ${errorMessage}`);
  });
}

const TASKS =
  'lifecycle capability-negotiation wire-fields request-state-removal mrtr-input request-headers dispatch-and-envelope required-task-error mrtr-composition';

/** For each era: how many scenarios it requires, and the optional ones that pass too. */
export const ERAS = [
  ['2025-11-25', 30, ['json-schema-2020-12', 'server-session-lifecycle', 'server-sse-polling']],
  [
    '2026-07-28',
    37,
    [
      'json-schema-2020-12',
      'http-header-validation',
      'http-custom-header-server-validation',
      ...TASKS.split(' ').map((name) => `tasks-${name}`),
    ],
  ],
];
