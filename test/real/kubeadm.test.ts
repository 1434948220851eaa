import { expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { KUBEADM } from '../../scripts/parity/kubeadm.js';
import { binaries, describeReal, realRelease } from '../support/real.js';

describeReal('configs and patches, against the real kubeadm', () => {
  test('30 random ones', async () => {
    const { accepted, disagreements } = await compare(KUBEADM, binaries.kubeadm, await realRelease(), 30, 7);
    expect(disagreements).toEqual([]);
    expect(accepted).toBeGreaterThan(10);
    expect(accepted).toBeLessThan(28);
  });
});
