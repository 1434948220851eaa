import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { define } from './scripts/page.js';

export default defineConfig({
  define,
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/binaries-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    isolate: false,
    // On two cores the default is one worker, and the real servers leave it waiting much of the time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    chaiConfig: { truncateThreshold: 600 },
    reporters: ['default', './test/support/tally-reporter.ts'],
  },
});
