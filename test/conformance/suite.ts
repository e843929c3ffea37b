import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUN, folderWith, ROOT, run } from '../support/processes.js';

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance');

/** Runs the official suite, which needs Node 22 or Bun. It gives the required scenarios, and every scenario's checks. */
export async function runSuite(url, revision) {
  const out = join(folderWith(), 'results');
  await run(BUN, [join(SUITE, 'dist/index.js'), 'server', '--url', url, '--requirements', revision, '-o', out]);
  const requirements = readFileSync(join(SUITE, `requirements/${revision}.yaml`), 'utf8');
  const required = /^server:$(.*?)^client:$/ms.exec(requirements)[1].match(/(?<=^ {2}- ).+/gm);
  const checks = Object.fromEntries(
    readdirSync(out).map((folder) => [
      /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)[1],
      JSON.parse(readFileSync(join(out, folder, 'checks.json'), 'utf8')),
    ]),
  );
  return { required, checks };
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
