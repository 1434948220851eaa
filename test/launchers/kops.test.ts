import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { render, renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { config, connected, object, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const STATE = '/var/lib/kube-scheduler';
const KUBECONFIG = `${STATE}/kubeconfig`;
const API = 'kops.k8s.io/v1alpha2';

const cluster = (kubeScheduler, spec = {}, apiVersion = API) =>
  object(
    'Cluster',
    'lab.example',
    undefined,
    { spec: { kubernetesVersion: '1.34.3', kubeScheduler, ...spec } },
    apiVersion,
  );
const file = (...documents) => ({ 'cluster.yaml': documents });
const asset = (fields, more) => ({ name: 'own', path: `${STATE}/config.yaml`, content: toYaml(fields), ...more });
const configOf = async (files, cwd) => (await checkFiles(files, { showConfig: true }, cwd)).schedulers[0].config;

function manifest(flags = [], name = 'kube-scheduler', metadata = {}) {
  const paths = [STATE, '/srv/kubernetes/kube-scheduler', '/var/log/kube-scheduler.log'];
  const args = [
    '--log-file=/var/log/kube-scheduler.log',
    '/usr/local/bin/kube-scheduler',
    `--authentication-kubeconfig=${KUBECONFIG}`,
    '--authentication-skip-lookup=false',
    `--authorization-kubeconfig=${KUBECONFIG}`,
    `--config=${STATE}/config.yaml`,
    '--leader-elect=true',
    '--tls-cert-file=/srv/kubernetes/kube-scheduler/server.crt',
    '--tls-private-key-file=/srv/kubernetes/kube-scheduler/server.key',
    '--v=2',
    ...flags,
  ];
  const volumeMounts = paths.map((mountPath, index) => ({ name: `v${index}`, mountPath }));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'kube-system', labels: { 'k8s-app': 'kube-scheduler' }, ...metadata },
    spec: {
      hostNetwork: true,
      containers: [{ name: 'kube-scheduler', image: STOCK, command: ['/go-runner'], args, volumeMounts }],
      volumes: paths.map((path, index) => ({ name: `v${index}`, hostPath: { path } })),
    },
  };
}
const node = (flags, fields) => ({
  'host/etc/kubernetes/manifests/kube-scheduler.manifest': manifest(flags),
  [`host${STATE}/config.yaml`]: connected(KUBECONFIG, fields),
});

ruleCases('launcher-setting', {
  valid: {
    'a Cluster without scheduler settings': file(cluster()),
    'every kind of field': file(
      cluster({
        logLevel: 4,
        logFormat: 'json',
        qps: '1500m',
        burst: 5,
        cpuRequest: '1',
        maxPersistentVolumes: 20,
        featureGates: { SchedulerAsyncPreemption: 'true' },
        authorizationAlwaysAllowPaths: ['/healthz', '/metrics'],
        leaderElection: { leaderElect: true, leaderElectLeaseDuration: '60s' },
      }),
    ),
    placeholders: file(cluster({ logLevel: '${LEVEL}', qps: '${QPS}', featureGates: { A: '${ON}' } })),
    'a policy that is off, for a kOps that may be old': file(
      cluster({ usePolicyConfigMap: false }, { kubernetesVersion: '1.28.4' }),
    ),
    'the same rate in both places': file(cluster({ qps: '80' }), config({ clientConnection: { qps: 80 } })),
    'a config in a file asset': file(cluster(undefined, { fileAssets: [asset(connected(KUBECONFIG))] })),
    'a file asset for other nodes': file(cluster({ qps: 9 }, { fileAssets: [asset(config(), { roles: ['Node'] })] })),
    'a certificate from file assets': file(
      cluster(
        { tlsCertFile: `${STATE}/a.crt`, tlsPrivateKeyFile: `${STATE}/a.key` },
        { fileAssets: ['a.crt', 'a.key'].map((name) => ({ name, path: `${STATE}/${name}`, content: '${PEM}' })) },
      ),
    ),
  },
  invalid: {
    'a misspelt field': {
      files: file(cluster({ loglevel: 3 })),
      severity: 'warning',
      says: /no field spec.kubeScheduler.loglevel.*Did you mean logLevel/,
      marks: 'loglevel: 3',
    },
    'a field of the config': {
      files: file(cluster({ percentageOfNodesToScore: 5 })),
      severity: 'warning',
      says: /further document/,
      marks: 'percentageOfNodesToScore: 5',
    },
    'a gate without quotes': {
      files: file(cluster({ featureGates: { SchedulerAsyncPreemption: true } })),
      says: /must be a string/,
      marks: 'SchedulerAsyncPreemption: true',
      fixed: (text) => /Preemption: ["']true/.test(text),
    },
    'a policy': {
      files: file(cluster({ usePolicyConfigMap: true })),
      says: /usePolicyConfigMap is refused/,
      marks: 'usePolicyConfigMap: true',
    },
    'a policy once, though the pod has its flags': {
      files: {
        ...file(cluster({ usePolicyConfigMap: true })),
        ...node(['--policy-configmap=scheduler-policy', '--policy-configmap-namespace=kube-system']),
      },
      says: /--policy-configmap/,
      marks: 'usePolicyConfigMap: true',
    },
    'a policy that is off': {
      files: file(cluster({ usePolicyConfigMap: false, logLevel: 2 })),
      says: /even when false/,
      marks: 'usePolicyConfigMap: false',
      fixed: (text) => !text.includes('usePolicy'),
    },
    'a kubeconfig in the config': {
      files: file(cluster(), connected(KUBECONFIG)),
      says: /sets that itself/,
      marks: `kubeconfig: ${KUBECONFIG}`,
      fixed: (text) => !text.includes('kubeconfig'),
    },
    'two configs': {
      files: file(cluster(), config(), config({ parallelism: 2 })),
      says: /takes one/,
      marks: 'kind: KubeSchedulerConfiguration',
    },
    'a rate in both places': {
      files: file(cluster({ burst: 9 }), config({ clientConnection: { burst: 80 } })),
      severity: 'warning',
      says: /overwrites clientConnection.burst with spec.kubeScheduler.burst/,
      marks: 'burst: 80',
    },
    'a key without its certificate': {
      files: file(cluster({ tlsPrivateKeyFile: '/a.key' })),
      severity: 'warning',
      says: /overwrites tlsPrivateKeyFile/,
      marks: 'tlsPrivateKeyFile: /a.key',
    },
    'a rate that a file asset displaces': {
      files: file(cluster({ qps: 9 }, { fileAssets: [asset(connected(KUBECONFIG))] })),
      severity: 'warning',
      says: /spec.kubeScheduler.qps has no effect/,
      marks: 'qps: 9',
    },
  },
});

ruleCases('config-invalid', {
  invalid: {
    'a fault of the further document': {
      files: file(cluster({ qps: 9 }), config({ parallelism: 0 })),
      says: /parallelism is 0/,
      marks: 'parallelism: 0',
    },
    'a field of the Cluster that goes into the config': {
      files: file(cluster({ burst: -1 }), config()),
      says: /spec.kubeScheduler.burst is -1/,
      marks: 'burst: -1',
    },
    'a fault in a file asset': {
      files: file(cluster(undefined, { fileAssets: [asset(connected(KUBECONFIG, { parallelism: 0 }))] })),
      says: /parallelism is 0/,
      marks: 'parallelism: 0',
    },
  },
});

ruleCases('feature-gate', {
  invalid: {
    'one gate of several, at its own line': {
      files: file(cluster({ featureGates: { SchedulerAsyncPreemption: 'true', Absent: 'T' } })),
      says: /no feature gate Absent/,
      marks: 'Absent: T',
    },
  },
});

ruleCases('flag-ignored', {
  valid: {
    'profiling that the config turns off too': file(
      cluster({ enableProfiling: false }),
      config({ enableProfiling: false }),
    ),
  },
  invalid: {
    'a rate that becomes a flag': {
      files: file(cluster({ kubeAPIQPS: 70 })),
      severity: 'warning',
      says: /--kube-api-qps is ignored/,
      marks: 'kubeAPIQPS: 70',
      fixed: 'kubeScheduler:\n    qps: 70',
    },
    'profiling, with a config to move it into': {
      files: file(cluster({ enableProfiling: false }), config()),
      severity: 'warning',
      says: /--profiling is ignored/,
      marks: 'enableProfiling: false',
      fixed: '\nenableProfiling: false',
    },
    'profiling, without one': {
      files: file(cluster({ enableProfiling: false })),
      severity: 'warning',
      says: /--profiling is ignored/,
      marks: 'enableProfiling: false',
    },
  },
});

test.each([
  ['v1.33.2', 'kops.k8s.io/v1alpha3'],
  ['https://dl.example/release/v1.33.2/', 'kops/v1alpha2'],
])('the version %s of a %s Cluster', async (kubernetesVersion, apiVersion) => {
  const { schedulers, notChecked } = await checkFiles(
    file(cluster({ qps: 9 }, { kubernetesVersion }, apiVersion), config()),
  );
  expect(schedulers).toMatchObject([
    { distribution: 'kops', kubernetesVersion: '1.33', identity: { user: 'system:kube-scheduler' } },
  ]);
  expect(notChecked).toEqual([]);
});

test('a config in a file beside the Cluster is taken, unless it is for another scheduler', async () => {
  const distributions = async (fields) =>
    (await checkFiles({ ...file(cluster()), 'a.yaml': config(fields) })).schedulers.map(
      ({ distribution }) => distribution,
    );
  expect(await distributions({ parallelism: 2 })).toEqual(['kops']);
  expect(await distributions({ profiles: [{ schedulerName: 'batch' }] })).toEqual(['kops', 'config']);
});

test("an instance group's file asset beats the Cluster's", async () => {
  const group = (role) => ({
    apiVersion: API,
    kind: 'InstanceGroup',
    metadata: { name: 'a', labels: { 'kops.k8s.io/cluster': 'lab.example' } },
    spec: { role, fileAssets: [asset(connected(KUBECONFIG, { parallelism: 3 }))] },
  });
  const own = cluster(undefined, { fileAssets: [asset(connected(KUBECONFIG, { parallelism: 2 }))] });
  expect(await configOf(file(own, group('Master')))).toMatchObject({ parallelism: 3 });
  expect(await configOf(file(own, group('Node')))).toMatchObject({ parallelism: 2 });
});

test('a file asset in base64 must have no padding', async () => {
  const text = toYaml(connected(KUBECONFIG)).padEnd(301, '#');
  const files = file(cluster(undefined, { fileAssets: [asset({}, { isBase64: true, content: btoa(text) })] }));
  expect((await checkFiles(files)).findings).toMatchObject([{ code: 'base64-padding', severity: 'error' }]);
  expect((await checkFiles(files, { fix: true })).findings).toEqual([]);
});

test('a certificate must lie where kOps mounts', async () => {
  const { findings } = await checkFiles(
    file(cluster({ tlsCertFile: '/etc/a.crt', tlsPrivateKeyFile: `${STATE}/a.key` })),
  );
  expect(findings).toMatchObject([{ rule: 'file-not-found', remedy: expect.stringContaining('spec.fileAssets') }]);
});

describe('with its pod', () => {
  const mirror = { uid: '1', annotations: { 'kubernetes.io/config.mirror': 'a' } };
  const gates = { SchedulerAsyncPreemption: 'true', DynamicResourceAllocation: 'true' };
  const flag = '--feature-gates=DynamicResourceAllocation=true,SchedulerAsyncPreemption=true';

  test.each([
    ['the manifest', node([flag], { parallelism: 2 })],
    ['a mirror pod', { 'pods.yaml': manifest([flag], 'kube-scheduler-a', mirror) }],
  ])('the Cluster and %s are one scheduler', async (_, pod) => {
    const report = await checkFiles({ ...file(cluster({ featureGates: gates }), config({ parallelism: 2 })), ...pod });
    expect(summaryOf(report)).toEqual([]);
    expect(report.schedulers).toMatchObject([{ distribution: 'kops' }]);
  });

  test.each([
    [node(['--leader-elect-retry-period=1s']), 'spec.kubeScheduler.leaderElection.leaderElectRetryPeriod'],
    [node([], { parallelism: 2 }), 'parallelism'],
  ])('a hand edit is reported, with the way to keep it', async (pod, remedy) => {
    const { findings } = await checkFiles({ ...file(cluster()), ...pod });
    expect(findings).toMatchObject([{ severity: 'warning', remedy: expect.stringContaining(remedy) }]);
  });
});

describe('render', () => {
  test('writes no kubeconfig, and turns off the election that kOps would pass', () => {
    const [own, written] = objectsOf(render('kops', { presets: ['single-node'] }).files[0].content);
    expect(own.spec.kubeScheduler).toEqual({ leaderElection: { leaderElect: false } });
    expect(written).toEqual(config({ leaderElection: { leaderElect: false } }));
  });

  const group = { apiVersion: API, kind: 'InstanceGroup', metadata: { name: 'nodes' }, spec: { role: 'Node' } };
  test.each([
    ['no settings', [cluster(), group]],
    ['rates of its own', [cluster({ qps: '9', burst: 9, enableProfiling: false })]],
    ['a config', [cluster({ burst: 9, kubeAPIQPS: 9 }), config({ parallelism: 2 }), group]],
    ['a file asset', [cluster(undefined, { fileAssets: [asset(connected(KUBECONFIG))] })]],
  ])('changes a Cluster with %s, once', async (_, documents) => {
    const cwd = folder({ 'cluster.yaml': documents.map((each) => `# keep\n${toYaml(each)}`).join('---\n') });
    const options = { into: 'cluster.yaml', cwd, presets: ['bin-packing', 'high-throughput', 'single-node'] };
    await renderInto('kops', options);
    expect(Object.keys(filesIn(cwd))).toEqual(['cluster.yaml']);
    expect(read(cwd, 'cluster.yaml').match(/# keep/g)).toHaveLength(documents.length);
    expect(await configOf({}, cwd)).toMatchObject({
      clientConnection: { qps: 400, burst: 600 },
      leaderElection: { leaderElect: false },
      percentageOfNodesToScore: 5,
    });
    expect((await checkFiles({}, {}, cwd)).findings).toEqual([]);
    expect((await renderInto('kops', options)).changes).toEqual([]);
  });
});

test("a finding about a flag names the Cluster's field, also where the pod has the flag", async () => {
  const files = file(cluster({ enableProfiling: false, featureGates: { Absent: 'true', AllBeta: 'true' } }));
  const pod = node(['--feature-gates=Absent=true,AllBeta=true', '--profiling=false']);
  for (const input of [files, { ...files, ...pod }])
    expect((await checkFiles(input)).findings).toMatchObject([
      { file: 'cluster.yaml', message: expect.stringContaining('spec.kubeScheduler.featureGates.Absent') },
      { file: 'cluster.yaml', remedy: expect.stringContaining('remove spec.kubeScheduler.enableProfiling') },
    ]);
});

test("kOps keeps the config's apiVersion", async () => {
  const old = config({ apiVersion: 'kubescheduler.config.k8s.io/v1beta3' });
  expect(summaryOf(await checkFiles(file(cluster({ qps: 9 }), old)))).toEqual(['error config-version']);
});

test('a config that is only taken to go with the Cluster is named', async () => {
  const { schedulers } = await checkFiles({ ...file(cluster()), 'a.yaml': config() });
  expect(schedulers).toMatchObject([{ assumptions: [{ kind: 'pairing' }] }]);
});

test('a gate that kOps adds is no hand edit, and any other is', async () => {
  const found = async (gates) =>
    summaryOf(await checkFiles({ ...file(cluster()), ...node([`--feature-gates=${gates}`]) }));
  expect(await found('CSIMigrationPortworx=true')).not.toContain('warning hand-edit-lost');
  expect(await found('CSIMigrationPortworx=true,AllBeta=true')).toContain('warning hand-edit-lost');
});
