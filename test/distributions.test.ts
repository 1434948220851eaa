import { expect, test } from 'vitest';
import { toYaml } from '../src/core/documents/emit.js';
import { checkFiles, summaryOf } from './support/files.js';
import { CONF, config, connected, kubeconfig, object, second, workload } from './support/manifests.js';

const PATH = '/etc/kubernetes/own.yaml';
const volume = { name: 'own', hostPath: PATH, mountPath: PATH };
const section = { extraArgs: { config: PATH }, extraVolumes: [volume] };
const unit = (command, more = '') => `[Unit]\nDescription=x\n[Service]\n${more}ExecStart=${command}\n`;
const cred = (dataDir) => `${dataDir}/server/cred/scheduler.kubeconfig`;

/** Each distribution, with the kubeconfig that it keeps and a setup that passes it a config. */
const SETUPS = {
  kubeadm: [
    CONF,
    (own) => ({
      'a.yaml': { apiVersion: 'kubeadm.k8s.io/v1beta3', kind: 'ClusterConfiguration', scheduler: section },
      [`host${PATH}`]: own,
    }),
  ],
  'kubeadm, as stored in a cluster': [
    CONF,
    (own) => ({
      'a.yaml': object('ConfigMap', 'kubeadm-config', 'kube-system', {
        data: { ClusterConfiguration: toYaml({ apiVersion: 'kubeadm.k8s.io/v1beta3', scheduler: section }) },
      }),
      'own.yaml': own,
    }),
  ],
  kind: [
    CONF,
    (own) => ({
      'kind.yaml': {
        apiVersion: 'kind.x-k8s.io/v1alpha4',
        kind: 'Cluster',
        nodes: [
          {
            role: 'control-plane',
            kubeadmConfigPatches: [toYaml({ kind: 'ClusterConfiguration', scheduler: section })],
            extraMounts: [{ hostPath: './mine.yaml', containerPath: PATH }],
          },
        ],
      },
      'mine.yaml': own,
    }),
  ],
  'cluster-api': [
    CONF,
    (own) => ({
      'a.yaml': object(
        'KubeadmControlPlane',
        'a',
        'lab',
        {
          spec: {
            version: 'v1.33.1',
            kubeadmConfigSpec: {
              files: [{ path: PATH, content: toYaml(own) }],
              clusterConfiguration: { scheduler: { ...section, extraArgs: [{ name: 'config', value: PATH }] } },
            },
          },
        },
        'controlplane.cluster.x-k8s.io/v1beta2',
      ),
    }),
  ],
  kamaji: [
    CONF,
    (own) => ({
      'a.yaml': [
        object('ConfigMap', 'own', 'lab', { data: { 'own.yaml': toYaml(own) } }),
        object(
          'TenantControlPlane',
          'a',
          'lab',
          {
            spec: {
              controlPlane: {
                deployment: {
                  extraArgs: { scheduler: ['--config=/own/own.yaml'] },
                  additionalVolumeMounts: { scheduler: [{ name: 'own', mountPath: '/own' }] },
                  additionalVolumes: [{ name: 'own', configMap: { name: 'own' } }],
                },
              },
            },
          },
          'kamaji.clastix.io/v1alpha1',
        ),
      ],
    }),
  ],
  'k3s, by its unit': [
    cred('/data'),
    (own) => ({
      'host/etc/systemd/system/k3s.service': unit(
        `/usr/local/bin/k3s \\\n  server \\\n\t'--data-dir' '/data' \\\n\t'--kube-scheduler-arg' '--config=${PATH}'`,
      ),
      [`host${PATH}`]: own,
    }),
  ],
  'k3s, not as root': [
    cred('/home/edge/.rancher/k3s'),
    (own) => ({
      'k3s.service': unit(`/bin/k3s server --kube-scheduler-arg=config=${PATH}`, 'User=edge\n'),
      'own.yaml': own,
    }),
  ],
  'rke2, by a drop-in': [
    cred('/var/lib/rancher/rke2'),
    (own) => ({
      'host/etc/rancher/rke2/config.yaml': { 'kube-scheduler-arg': ['v=2'] },
      'host/etc/rancher/rke2/config.yaml.d/9.yaml': { 'kube-scheduler-arg+': `config=${PATH}` },
      [`host${PATH}`]: own,
    }),
  ],
  k0s: [
    '/var/lib/k0s/pki/scheduler.conf',
    (own) => ({
      'host/etc/k0s/k0s.yaml': object(
        'ClusterConfig',
        'k0s',
        undefined,
        { spec: { scheduler: { extraArgs: { config: PATH } } } },
        'k0s.k0sproject.io/v1beta1',
      ),
      [`host${PATH}`]: own,
    }),
  ],
  microshift: [
    '/var/lib/microshift/resources/kube-scheduler/kubeconfig',
    (own) => ({ 'host/var/lib/microshift/resources/kube-scheduler/config/config.yaml': own }),
  ],
  'systemd, with a drop-in and an environment file': [
    CONF,
    (own) => ({
      'host/lib/systemd/system/kube-scheduler.service': unit('/bin/false'),
      'host/etc/systemd/system/kube-scheduler.service.d/a.conf': `[Service]\nEnvironmentFile=-/etc/default/scheduler\nExecStart=\nExecStart=/usr/bin/kube-scheduler $ARGS --kubeconfig=${CONF}\n`,
      'host/etc/default/scheduler': `ARGS="--v=2 --config=${PATH}"\n`,
      [`host${PATH}`]: own,
    }),
  ],
};

test.each(Object.entries(SETUPS))('%s', async (name, [path, filesWith]) => {
  const healthy = await checkFiles(filesWith(connected(path)));
  expect(healthy.findings).toEqual([]);
  expect(healthy.schedulers).toMatchObject([
    { distribution: name.split(',')[0], identity: { user: 'system:kube-scheduler', assumed: true } },
  ]);
  const { findings } = await checkFiles(filesWith(config()));
  expect(findings).toMatchObject([{ severity: 'error', fix: { summary: `Set clientConnection.kubeconfig: ${path}` } }]);
});

test.each([
  ['a machine config', (scheduler) => ({ version: 'v1alpha1', cluster: { scheduler } })],
  [
    'a KubeSchedulerConfig document',
    (scheduler) => ({ apiVersion: 'v1alpha1', kind: 'KubeSchedulerConfig', ...scheduler }),
  ],
])('Talos supplies the header and the kubeconfig in %s', async (_, wrap) => {
  const report = await checkFiles({ 'a.yaml': wrap({ config: { parallelism: 0 } }) });
  expect(summaryOf(report)).toEqual(['error config-invalid']);
  expect(report.schedulers).toMatchObject([{ distribution: 'talos', identity: { user: 'system:kube-scheduler' } }]);
});

test('a kind node has only what extraMounts brings', async () => {
  const cluster = {
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    kind: 'Cluster',
    kubeadmConfigPatches: [toYaml({ kind: 'ClusterConfiguration', scheduler: section })],
  };
  expect((await checkFiles({ 'kind.yaml': cluster })).findings).toMatchObject([
    { severity: 'error', remedy: expect.stringContaining('extraMounts') },
  ]);
});

test('RKE2 does not mount a kubeconfig that only the config names', async () => {
  const files = SETUPS['rke2, by a drop-in'][1](connected('/etc/mine.conf'));
  expect(summaryOf(await checkFiles({ ...files, 'host/etc/mine.conf': kubeconfig({ token: 'a' }) }))).toEqual([
    'error kubeconfig-path',
  ]);
});

test('the identity comes from a token that names its account', async () => {
  const token = `eyJhbGciOiJub25lIn0.${Buffer.from('{"sub":"system:serviceaccount:lab:batch"}').toString('base64url')}.c2ln`;
  const files = { ...SETUPS.kubeadm[1](connected(CONF)), [`host${CONF}`]: kubeconfig({ token }) };
  expect((await checkFiles(files)).schedulers[0].identity).toMatchObject({
    user: 'system:serviceaccount:lab:batch',
    source: 'token',
    assumed: false,
  });
});

test('a program is a scheduler by its config, and not by a name', async () => {
  const names = async (files) => (await checkFiles(files)).schedulers.map(({ name }) => name);
  expect(
    await names(
      second({
        image: 'example.com/koord:1',
        container: { command: ['/koord', '--config', '/etc/batch/config.yaml'] },
      }),
    ),
  ).toEqual(['Deployment lab/batch']);
  expect(
    await names({
      'a.yaml': workload({ container: { image: 'projecthami/hami:v2', command: ['scheduler', '--http_bind=:443'] } }),
    }),
  ).toEqual([]);
});
