// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// The output goes to stderr, so that a server started through npm keeps its stdout clean.
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (changedAt('node_modules/.package-lock.json') + 2000 < changedAt('package-lock.json')) run('npm ci --include=dev');

const sources = [
  'package.json',
  'scripts/build.mjs',
  ...readdirSync('src', { recursive: true }).map((file) => join('src', file)),
];
if (sources.some((file) => changedAt(file) > changedAt('dist/THIRD-PARTY-NOTICES.txt'))) run('node scripts/build.mjs');
