import fc from 'fast-check';

// The same cases on every run, unless FUZZ_SEED and FUZZ_RUNS ask for others.
fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 400) });

export { fc };
