import { expect, test } from 'vitest';
import { run } from '../support/processes.js';

test('a short soak: each request that was not cancelled gets exactly one reply', async () => {
  expect(await run(process.execPath, ['bench/soak.mjs', '10000'])).toMatchObject({ code: 0, stderr: '' });
}, 120_000);
