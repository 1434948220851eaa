import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { UNITS } from '../../scripts/parity/systemd.js';

const binary = ['/usr/bin/systemd-analyze', '/bin/systemd-analyze'].find((path) => existsSync(path));

test.skipIf(!binary && !process.env.CI)('units are read as systemd-analyze reads them', async () => {
  expect(binary, 'systemd-analyze, from the package systemd').toBeDefined();
  const { compared, accepted, disagreements } = await compare(UNITS, binary, 'systemd', 150, 1);
  expect(disagreements).toEqual([]);
  expect(accepted / compared).toBeGreaterThan(0.3);
  expect(accepted / compared).toBeLessThan(0.8);
});
