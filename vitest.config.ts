import { defineConfig } from 'vitest/config';

export default defineConfig({
  // For the tests that import a part of the source, which the build would give this.
  define: { TSUGITE_VERSION: '"0.0.0"' },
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
