import { defineConfig } from 'vitest/config';

export default defineConfig({
  oxc: { jsx: { runtime: 'automatic', importSource: 'tsugite/apps' } },
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    silent: 'passed-only',
    // Tests import the built package, as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
