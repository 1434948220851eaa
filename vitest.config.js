import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/binaries-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    isolate: false,
    chaiConfig: { truncateThreshold: 600 },
    reporters: ['default', './test/support/tally-reporter.ts'],
  },
});
