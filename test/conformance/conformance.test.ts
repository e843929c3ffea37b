import { afterAll, beforeAll, expect, test } from 'vitest';
import { BIN, launch, urlOf } from '../support/processes.js';
import { ERAS, faults, runScenarios, runSuite } from './suite.js';

let fixture: ReturnType<typeof launch>;
let url: string;

beforeAll(async () => {
  fixture = launch(process.execPath, [BIN, 'run', 'test/conformance/server.ts', '--http', '0']);
  url = await urlOf(fixture);
});
afterAll(() => void fixture.child.kill());

test.each(ERAS)(
  'the official suite passes for %s',
  async (revision, count, extras) => {
    const { required, checks } = await runSuite(url, revision);
    expect(required).toHaveLength(count);
    expect(faults(checks, [...required, ...extras])).toEqual([]);
  },
  120_000,
);

test.each(['enumeration', 'manifest', 'directory'])(
  'the skills %s scenario passes, with nothing skipped',
  async (name) => {
    const scenario = `sep-2640-skills-${name}`;
    expect(faults(await runScenarios(url, '--scenario', scenario), [scenario])).toEqual([]);
  },
);
