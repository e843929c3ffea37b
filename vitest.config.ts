import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    silent: 'passed-only',
    // Tests import the built package, as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
