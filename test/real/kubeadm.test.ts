import { expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { KUBEADM } from '../../scripts/parity/kubeadm.js';
import { toYaml } from '../../src/core/documents/emit.js';
import { check } from '../../src/index.js';
import { summaryOf } from '../support/files.js';
import { object } from '../support/manifests.js';
import { binaries, create, describeReal, realRelease, usePlane } from '../support/real.js';

describeReal('configs and patches, against the real kubeadm', () => {
  test('30 random ones', async () => {
    const { accepted, disagreements } = await compare(KUBEADM, binaries.kubeadm, await realRelease(), 30, 7);
    expect(disagreements).toEqual([]);
    expect(accepted).toBeGreaterThan(10);
    expect(accepted).toBeLessThan(28);
  });
});

describeReal("kubeadm's pod and settings, as a real API server stores them", (real) => {
  const plane = usePlane(real, { audit: false });

  test('are one scheduler with --live, and only a hand edit is reported', async () => {
    const apiVersion = 'kubeadm.k8s.io/v1beta4';
    const cluster = { scheduler: { extraArgs: [{ name: 'v', value: '2' }] } };
    const { pod, version } = await KUBEADM.ask(binaries.kubeadm, { apiVersion, cluster, patches: {} });
    const settings = toYaml({ apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: `v${version}`, ...cluster });
    const mirror = (node, ...flags) => {
      const copy = structuredClone(pod);
      Object.assign(copy.metadata, {
        name: `kube-scheduler-${node}`,
        annotations: { 'kubernetes.io/config.mirror': 'a' },
      });
      copy.spec.nodeName = node;
      copy.spec.containers[0].command.push(...flags);
      return copy;
    };
    const driftIn = async () => {
      const report = await check({ live: { kubeconfig: plane.kubeconfig } });
      const findings = report.findings.filter(({ rule }) => rule !== 'scheduler-not-working');
      return [report.schedulers.map(({ distribution }) => distribution), summaryOf({ findings })];
    };
    await create(plane, [mirror('a')]);
    expect(await driftIn()).toEqual([['static-pod'], []]);
    await create(plane, [
      object('ConfigMap', 'kubeadm-config', 'kube-system', { data: { ClusterConfiguration: settings } }),
    ]);
    expect(await driftIn()).toEqual([['kubeadm'], []]);
    await create(plane, [mirror('b', '--bind-address=0.0.0.0')]);
    expect(await driftIn()).toEqual([['kubeadm', 'kubeadm'], ['warning hand-edit-lost']]);
  });
});
