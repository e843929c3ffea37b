// Usage: npm run bench [-- PATTERN], where the pattern picks workloads by their titles.
import { availableParallelism, cpus } from 'node:os';
import { timeApps } from './apps.mjs';
import { timeCommands, timeTypes } from './commands.mjs';
import { timeFeatures } from './features.mjs';
import { compareFrameworks } from './frameworks.mjs';
import { timeLog } from './log.mjs';
import { timeProduction } from './production.mjs';
import { compareServing } from './serving.mjs';
import { timeSources } from './sources.mjs';

const pattern = new RegExp(process.argv[2] ?? '', 'i');
const wanted = (title) => pattern.test(title);

console.log(`Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0].model}`);
await compareFrameworks(wanted);
await compareServing(wanted);
await timeCommands(wanted);
timeTypes(wanted);
await timeFeatures(wanted);
await timeApps(wanted);
await timeSources(wanted);
await timeProduction(wanted);
await timeLog(wanted);
