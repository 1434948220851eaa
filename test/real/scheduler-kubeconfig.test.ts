import { expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { KUBECONFIGS } from '../../scripts/parity/kubeconfigs.js';
import { binaries, describeReal, realRelease } from '../support/real.js';

describeReal('kubeconfigs, against the real kube-scheduler', () => {
  test('50 random ones', async () => {
    const tally = await compare(KUBECONFIGS, binaries['kube-scheduler'], await realRelease(), 50, 7);
    expect(tally.disagreements).toEqual([]);
    expect(tally.accepted).toBeGreaterThan(5);
    expect(tally.accepted).toBeLessThan(40);
  });
});
