import { expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { checkFiles, filesIn, folder, summaryOf } from '../support/files.js';
import { CONF, config, connected, CUSTOM, object, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const CONFIG = '/etc/kubernetes/tuned.yaml';
const POD = 'host/etc/kubernetes/manifests/kube-scheduler.yaml';
const kubeconfigFlags = ['authentication-kubeconfig', 'authorization-kubeconfig', 'kubeconfig'].map(
  (name) => `--${name}=${CONF}`,
);

const kubeadm = (flags = {}, paths = []) => ({
  apiVersion: 'kubeadm.k8s.io/v1beta4',
  kind: 'ClusterConfiguration',
  kubernetesVersion: 'v1.34.3',
  scheduler: {
    extraArgs: Object.entries(flags).map(([name, value]) => ({ name, value })),
    extraVolumes: paths.map((path) => ({ name: 'own', hostPath: path, mountPath: path, pathType: 'File' })),
  },
});

function pod(args = [], { paths = [], name = 'kube-scheduler', bind = ['--bind-address=127.0.0.1'], ...more } = {}) {
  const volumes = [CONF, ...paths].map((path, index) => ({ name: `v${index}`, hostPath: { path, type: 'File' } }));
  const container = {
    name: 'kube-scheduler',
    image: STOCK,
    command: ['kube-scheduler', ...kubeconfigFlags, ...bind, '--leader-elect=true', ...args],
    volumeMounts: volumes.map((volume) => ({ name: volume.name, mountPath: volume.hostPath.path })),
    resources: { requests: { cpu: '100m' } },
    ...more,
  };
  const metadata = { name, namespace: 'kube-system', labels: { component: name, tier: 'control-plane' } };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { hostNetwork: true, containers: [container], volumes } };
}

const node = (settings, manifest, more = {}) => ({ 'kubeadm.yaml': settings, [POD]: manifest, ...more });
const tuned = { [`host${CONFIG}`]: connected(CONF) };
const byHand = node(kubeadm(), pod([`--config=${CONFIG}`], { paths: [CONFIG] }), tuned);

function kamaji(given, running, { mounts = [], volumes = [], name = 'blue' } = {}) {
  const deployment = {
    extraArgs: { scheduler: given },
    additionalVolumeMounts: { scheduler: mounts },
    additionalVolumes: volumes,
  };
  const spec = { kubernetes: { version: 'v1.34.3' }, controlPlane: { deployment } };
  const container = {
    name: 'kube-scheduler',
    image: STOCK,
    command: ['kube-scheduler'],
    args: [...kubeconfigFlags, '--bind-address=0.0.0.0', '--leader-elect=true', ...running].sort(),
    volumeMounts: [...mounts, { name: 'own', mountPath: '/etc/kubernetes' }],
  };
  const labels = { 'kamaji.clastix.io/name': name };
  const all = [...volumes, { name: 'own', secret: { secretName: `${name}-scheduler-kubeconfig` } }];
  const template = { metadata: { labels }, spec: { containers: [container], volumes: all } };
  return {
    'plane.yaml': object('TenantControlPlane', 'blue', 'tenants', { spec }, 'kamaji.clastix.io/v1alpha1'),
    'deployment.yaml': object(
      'Deployment',
      name,
      'tenants',
      { spec: { selector: { matchLabels: labels }, template } },
      'apps/v1',
    ),
  };
}

ruleCases('hand-edit-lost', {
  valid: {
    'a pod as kubeadm wrote it': node(kubeadm(), pod()),
    'a config that both have': node(
      kubeadm({ config: CONFIG }, [CONFIG]),
      pod([`--config=${CONFIG}`], { paths: [CONFIG] }),
      tuned,
    ),
    'the same flags, written otherwise': node(
      kubeadm({ v: '4', profiling: 'False', 'feature-gates': 'AllAlpha=false,AllBeta=true' }),
      pod(['--v', '4', '--profiling=false', '--feature-gates=AllBeta=true', '--feature-gates=AllAlpha=false']),
    ),
    'a mirror of the image': node(kubeadm(), pod([], { image: 'mirror.example.com/k8s/kube-scheduler:v1.34.3' })),
    'a value that is a placeholder': node(kubeadm({ v: '${LEVEL}' }), pod(['--v=4'])),
    "the proxy of kubeadm's own environment": node(kubeadm(), pod([], { env: [{ name: 'HTTPS_PROXY', value: 'a' }] })),
    'a quantity in another form': node(kubeadm(), pod([], { resources: { requests: { cpu: 0.1 } } })),
    'a pod without its generator': { [POD]: pod(['--v=4']) },
    'a Deployment as Kamaji wrote it': kamaji(['--v=4'], ['--v=4']),
    "another tenant's Deployment": kamaji([], ['--v=4'], { name: 'green' }),
  },
  invalid: {
    'a config and its mount': {
      files: byHand,
      severity: 'warning',
      says: /--config=.* and the mount of .* next kubeadm upgrade erases .*scheduler.extraArgs.*scheduler.extraVolumes/,
      marks: `--config=${CONFIG}`,
    },
    'a default that was changed': {
      files: node(kubeadm(), pod([], { bind: ['--bind-address=0.0.0.0'] })),
      severity: 'warning',
      says: /Set bind-address to 0.0.0.0 in scheduler.extraArgs/,
      marks: '--bind-address=0.0.0.0',
    },
    'another image': {
      files: node(kubeadm(), pod([], { image: CUSTOM })),
      severity: 'warning',
      says: /the image example.com\/own-scheduler:1.* patch/,
      marks: `image: ${CUSTOM}`,
    },
    'a variable and a limit': {
      files: node(
        kubeadm(),
        pod([], { env: [{ name: 'GOGC', value: '200' }], resources: { limits: { memory: '1Gi' } } }),
      ),
      severity: 'warning',
      says: /resources.limits and the variable GOGC, .* erases them/,
      marks: 'limits:',
    },
    'a flag that the pod does not have yet': {
      files: node(kubeadm({ v: '4' }), pod()),
      severity: 'info',
      says: /passes --v=4, .* kubeadm init phase/,
      marks: 'name: v',
    },
    "a flag in Kamaji's Deployment": {
      files: kamaji([], ['--v=4']),
      severity: 'warning',
      says: /next reconcile erases .* spec.controlPlane.deployment.extraArgs.scheduler/,
      marks: '--v=4',
    },
  },
});

test('a generator and its pod are one scheduler, and a second static pod is another', async () => {
  const second = { 'host/etc/kubernetes/manifests/batch.yaml': pod(['--secure-port=10260'], { name: 'batch' }) };
  const names = async (files) =>
    (await checkFiles(files)).schedulers.map(({ name, distribution }) => `${name} ${distribution}`);
  expect(await names(node(kubeadm(), pod(), second))).toEqual([
    'Pod kube-system/batch static-pod',
    'Pod kube-system/kube-scheduler kubeadm',
  ]);
  expect(await names(kamaji([], []))).toEqual(['Deployment tenants/blue kamaji']);
  const spec = { version: '1.34.3' };
  const provider = object('KamajiControlPlane', 'blue', 'tenants', { spec }, 'controlplane.cluster.x-k8s.io/v1alpha2');
  expect(await names({ ...kamaji([], []), 'provider.yaml': provider })).toEqual(['Deployment tenants/blue kamaji']);
  expect(await names({ 'plane.yaml': kamaji([], [])['plane.yaml'], 'provider.yaml': provider })).toEqual([
    'TenantControlPlane tenants/blue kamaji',
  ]);
});

test('--upgrade-to reports the edit, and judges the pod that the upgrade writes', async () => {
  expect(summaryOf(await checkFiles(byHand, { upgradeTo: '1.35' }))).toEqual(['warning hand-edit-lost']);
  const files = node(kubeadm(), pod(['--no-such-flag=1']));
  expect(summaryOf(await checkFiles(files))).toEqual(['error flag-invalid', 'warning hand-edit-lost']);
  expect(summaryOf(await checkFiles(files, { upgradeTo: '1.35' }))).toEqual(['warning hand-edit-lost']);
});

test("a fault that both have is one finding in the generator's file, and --fix mends both", async () => {
  const files = node(kubeadm({ port: '0' }), pod(['--port=0']));
  expect((await checkFiles(files)).findings).toMatchObject([{ rule: 'flag-invalid', file: 'kubeadm.yaml' }]);
  const cwd = folder(files);
  expect(summaryOf(await checkFiles(files, { fix: true }, cwd))).toEqual([]);
  expect(Object.values(filesIn(cwd)).join('')).not.toMatch(/--port|name: port/);
});

test('a config that neither mounts is mounted in both', async () => {
  const files = node(kubeadm({ config: CONFIG }), pod([`--config=${CONFIG}`]), tuned);
  expect((await checkFiles(files)).findings).toMatchObject([
    { rule: 'file-not-found', file: 'kubeadm.yaml', remedy: expect.stringContaining('scheduler.extraVolumes') },
  ]);
  const { changes, findings } = await checkFiles(files, { fix: true });
  expect([findings, changes.map(({ file }) => file).sort()]).toEqual([[], [POD, 'kubeadm.yaml']]);
});

test('what only the generator has wrong is an error that says when it strikes', async () => {
  const files = node(kubeadm({ config: CONFIG }), pod([`--config=${CONFIG}`], { paths: [CONFIG] }), tuned);
  expect((await checkFiles(files)).findings).toMatchObject([
    { rule: 'file-not-found', message: expect.stringContaining('takes effect with the next kubeadm upgrade') },
  ]);
});

test("Kamaji's Deployment is known to run in the management cluster", async () => {
  const mounts = [{ name: 'config', mountPath: '/config' }];
  const volumes = [{ name: 'config', configMap: { name: 'tuning' } }];
  const files = {
    ...kamaji(['--config=/config/a.yaml'], ['--config=/config/a.yaml'], { mounts, volumes }),
    'config.yaml': object('ConfigMap', 'tuning', 'tenants', { data: { 'a.yaml': toYaml(config()) } }),
  };
  expect((await checkFiles(files)).findings).toMatchObject([{ code: 'management-cluster' }]);
});

test('a pod and a generator in unrelated folders go together only as an assumption', async () => {
  const { findings } = await checkFiles({ 'a/kubeadm.yaml': kubeadm(), 'b/pod.yaml': pod(['--v=4']) });
  expect(findings).toMatchObject([{ rule: 'hand-edit-lost', assumptions: [{ kind: 'pairing' }] }]);
});

test("the user's file, the cluster's copy of it and the pod are one scheduler, and each copy is compared", async () => {
  const stored = object('ConfigMap', 'kubeadm-config', 'kube-system', {
    data: { ClusterConfiguration: toYaml(kubeadm()) },
  });
  const { schedulers, findings } = await checkFiles(
    node(kubeadm({ v: '4' }), pod(['--v=4']), { 'stored.yaml': stored }),
  );
  expect(schedulers).toHaveLength(1);
  expect(findings).toMatchObject([{ rule: 'hand-edit-lost', message: expect.stringContaining('at stored.yaml:') }]);
});

test('settings that are ahead of the pod are judged by the roles of their own release', async () => {
  const files = node(kubeadm(), pod([], { image: 'registry.k8s.io/kube-scheduler:v1.33.4' }));
  expect(summaryOf(await checkFiles(files))).toEqual([]);
});

test('a second scheduler in the pod is a container that will go, and stays a scheduler of its own', async () => {
  const manifest = pod();
  const [own] = manifest.spec.containers;
  manifest.spec.containers.push({ ...own, name: 'batch', command: [...own.command, '--secure-port=0'] });
  const { findings, schedulers } = await checkFiles(node(kubeadm(), manifest));
  expect(findings.filter(({ rule }) => rule === 'hand-edit-lost')).toMatchObject([
    { args: { edits: ['the container batch'] } },
  ]);
  expect(schedulers.map(({ distribution }) => distribution)).toEqual(['kubeadm', 'static-pod']);
});
