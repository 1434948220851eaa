import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read } from '../support/files.js';
import { CONF, config, connected, kubeconfig, object } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const ARG = 'kube-scheduler-arg';
const MOUNT = 'kube-scheduler-extra-mount';
const AUTHORIZED = 'rke.cattle.io/object-authorized-for-clusters';
const PATH = '/etc/own/sched.yaml';
const DATA = '/var/lib/rancher/rke2';
const cred = (dataDir = DATA) => `${dataDir}/server/cred/scheduler.kubeconfig`;
const passed = { [ARG]: [`config=${PATH}`] };
const POOLS = [
  { name: 'main', controlPlaneRole: true, etcdRole: true, labels: { tier: 'gold' } },
  { name: 'work', workerRole: true },
];

const cluster = (rkeConfig, kubernetesVersion = 'v1.33.4+rke2r1') =>
  object('Cluster', 'prod', 'fleet-default', { spec: { kubernetesVersion, rkeConfig } }, 'provisioning.cattle.io/v1');
const holder = (own, kind = 'ConfigMap', annotations = { [AUTHORIZED]: 'dev,prod' }) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'sched', namespace: 'fleet-default', annotations },
  data: { a: kind === 'Secret' ? Buffer.from(toYaml(own)).toString('base64') : toYaml(own) },
});
const written = (key = 'configMap', item = {}) => ({
  machineSelectorFiles: [{ fileSources: [{ [key]: { name: 'sched', items: [{ key: 'a', path: PATH, ...item }] } }] }],
});
const selecting = (matchLabels, settings) => ({ machineLabelSelector: { matchLabels }, config: settings });
const controlPlane = (kind, spec) =>
  object(kind, 'prod', 'fleet-default', { spec }, 'controlplane.cluster.x-k8s.io/v1beta2');
const wired = { machineGlobalConfig: passed, ...written() };
const server = (settings, product = 'rke2') => ({ [`host/etc/rancher/${product}/config.yaml`]: settings });

const SETUPS = {
  'machineGlobalConfig and a ConfigMap': [cred(), (own) => [cluster(wired), holder(own)]],
  'k3s, a string and a Secret': [
    cred('/var/lib/rancher/k3s'),
    (own) => [
      cluster({ machineGlobalConfig: { [ARG]: `--config=${PATH}` }, ...written('secret') }, 'v1.33.4+k3s1'),
      holder(own, 'Secret'),
    ],
  ],
  'the last selector that fits a pool': [
    cred(),
    (own) => [
      cluster({
        machinePools: POOLS,
        machineSelectorConfig: [{ config: { [ARG]: ['config=/gone.yaml'] } }, selecting({ tier: 'gold' }, passed)],
        ...written(),
      }),
      holder(own),
    ],
  ],
  'dataDirectories, and not the key that Rancher drops': [
    cred('/data'),
    (own) => [
      cluster({
        ...wired,
        machineGlobalConfig: { ...passed, 'data-dir': '/other' },
        dataDirectories: { k8sDistro: '/data' },
      }),
      holder(own),
    ],
  ],
  'a Cluster beside its RKEControlPlane': [cred(), (own) => [cluster(wired), rkeControlPlane(), holder(own)]],
  RKEControlPlane: [cred(), (own) => [rkeControlPlane(), holder(own)]],
  RKE2ControlPlane: [
    cred('/data'),
    (own) => [
      controlPlane('RKE2ControlPlane', {
        version: 'v1.33.4+rke2r1',
        agentConfig: { dataDir: '/data' },
        serverConfig: { kubeScheduler: { extraArgs: ['config=/in/sched.yaml'], extraMounts: { '/etc/own': '/in' } } },
        files: [{ path: PATH, contentFrom: { secret: { name: 'sched', key: 'a' } } }],
      }),
      holder(own, 'Secret', {}),
    ],
  ],
  'KThreesControlPlane with a drop-in': [
    cred('/var/lib/rancher/k3s'),
    (own) =>
      controlPlane('KThreesControlPlane', {
        version: 'v1.33.4+k3s1',
        kthreesConfigSpec: {
          serverConfig: { kubeSchedulerArgs: ['v=2'] },
          files: [
            { path: PATH, content: toYaml(own) },
            { path: '/etc/rancher/k3s/config.yaml.d/a.yaml', content: `${ARG}+: config=${PATH}\n` },
          ],
        },
      }),
  ],
};

function rkeControlPlane() {
  const spec = { kubernetesVersion: 'v1.33.4+rke2r1', ...wired };
  return object('RKEControlPlane', 'prod', 'fleet-default', { spec }, 'rke.cattle.io/v1');
}

test.each(Object.entries(SETUPS))('follows the config through %s', async (_, [path, objectsWith]) => {
  const healthy = await checkFiles({
    'a.yaml': objectsWith(connected(path, { leaderElection: { leaderElect: true } })),
  });
  expect(healthy).toMatchObject({ findings: [], notChecked: [], schedulers: [{ kubernetesVersion: '1.33' }] });
  const cwd = folder({ 'a.yaml': objectsWith(config()) });
  expect((await checkFiles({}, {}, cwd)).findings).toMatchObject([
    { severity: 'error', fix: { summary: `Set clientConnection.kubeconfig: ${path}` } },
  ]);
  await checkFiles({}, { fix: true }, cwd);
  expect((await checkFiles({}, {}, cwd)).findings).toEqual([]);
});

test('an imported cluster has no scheduler to check', async () => {
  const { schedulers, notChecked } = await checkFiles({ 'a.yaml': [cluster(undefined), object('Namespace', 'a')] });
  expect([schedulers, notChecked]).toEqual([[], []]);
});

test('a fault under a selector that may match no machine is a warning', async () => {
  const rkeConfig = { machineSelectorConfig: [selecting({ tier: 'gold' }, { [ARG]: ['port=1'] })] };
  expect((await checkFiles({ 'a.yaml': cluster(rkeConfig) })).findings).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('matches tier=gold') },
  ]);
  expect((await checkFiles({ 'a.yaml': cluster({ ...rkeConfig, machinePools: POOLS }) })).findings).toMatchObject([
    { severity: 'error' },
  ]);
});

test('a version that is a placeholder leaves the product open', async () => {
  const objects = [cluster(wired, '${VERSION}'), holder(connected(cred('/var/lib/rancher/k3s')))];
  expect((await checkFiles({ 'a.yaml': objects })).findings.map(({ severity }) => severity)).toEqual(['warning']);
});

test.each([
  ['a ConfigMap that is not in the input', [cluster(wired)], 'config'],
  ['a file on a machine that is registered by hand', [cluster({ machineGlobalConfig: passed })], 'config'],
  [
    'a hash',
    [cluster({ ...wired, ...written('configMap', { hash: 'YQ==' }) }), holder(connected(cred()))],
    'file-hash',
  ],
])('%s is said to be unchecked', async (_, objects, code) => {
  expect(await checkFiles({ 'a.yaml': objects })).toMatchObject({ findings: [], notChecked: [{ code }] });
});

const global = (settings, more = {}) => ({ 'a.yaml': cluster({ machineGlobalConfig: settings, ...more }) });

ruleCases('launcher-setting', {
  valid: {
    'an object without the annotation whose file the scheduler does not read': {
      'a.yaml': [cluster(written()), holder({ a: 1 }, 'ConfigMap', {})],
    },
    'a selector that changes a value': global(
      { [ARG]: ['v=2'] },
      { machineSelectorConfig: [{ config: { [ARG]: 'v=4' } }] },
    ),
    'empty lists for the workers': global(
      { [ARG]: [] },
      { machinePools: POOLS, machineSelectorConfig: [selecting({ tier: 'none' }, { [ARG]: [] })] },
    ),
    "Rancher's own port, with dashes": global({ [ARG]: ['--secure-port=10259'] }),
    'each form of a mount': server({ [MOUNT]: ['/a:/a', '/b:/b:RO', '/c:/c:ro:File', '${MOUNT}'] }),
    'a list with commas': server({ [ARG]: 'feature-gates=AllAlpha=false,AllBeta=true' }, 'k3s'),
  },
  invalid: {
    'a ConfigMap that is not authorized': {
      files: { 'a.yaml': [cluster(wired), holder(connected(cred()), 'ConfigMap', { [AUTHORIZED]: 'dev, prod' })] },
      says: /not authorized for the cluster prod/,
      marks: `${AUTHORIZED}: dev, prod`,
      fixed: 'dev,prod',
    },
    'a Secret without the annotation': {
      files: { 'a.yaml': [cluster({ ...wired, ...written('secret') }), holder(connected(cred()), 'Secret', {})] },
      says: /object-authorized-for-clusters: prod/,
      marks: 'name: sched',
    },
    'a key with a plus in a Cluster': {
      files: global({ [`${ARG}+`]: ['v=2'] }),
      severity: 'warning',
      says: /drops/,
      marks: `${ARG}+:`,
      fixed: `${ARG}:`,
    },
    'a selector that replaces the list': {
      files: global({ [ARG]: ['v=2'] }, { machineSelectorConfig: [{ config: { [ARG]: ['bind-address=0.0.0.0'] } }] }),
      severity: 'warning',
      says: /v from there is lost/,
      marks: `${ARG}:`,
    },
    'a selector for the workers': {
      files: global(
        {},
        {
          machinePools: POOLS,
          machineSelectorConfig: [selecting({ 'rke.cattle.io/worker-role': 'true' }, { [ARG]: ['port=1'] })],
        },
      ),
      severity: 'warning',
      says: /no control plane machine/,
      marks: 'machineLabelSelector:',
    },
    'a port that Rancher does not see': {
      files: global({ [ARG]: ['--secure-port=10300'] }),
      severity: 'warning',
      says: /adds secure-port=10259/,
      marks: '--secure-port=10300',
    },
    'a map as an item': {
      files: server({ [ARG]: [{ v: 2 }] }),
      says: /name=value/,
      marks: 'v: 2',
      fixed: 'v=2',
    },
    'a mount with an unknown option': {
      files: server({ [MOUNT]: ['/a:/a:readonly'] }),
      severity: 'warning',
      says: /without it/,
      marks: '/a:/a:readonly',
    },
  },
});

ruleCases('file-not-found', {
  invalid: {
    'a key that the ConfigMap lacks': {
      files: { 'a.yaml': [cluster({ ...wired, ...written('configMap', { key: 'b' }) }), holder({ a: 1 })] },
      says: /has no key b/,
      marks: `config=${PATH}`,
    },
    "a config that nothing writes on a pool's machines": {
      files: global(passed, { machinePools: POOLS }),
      severity: 'warning',
      says: /machineSelectorFiles/,
      marks: `config=${PATH}`,
    },
  },
});

ruleCases('probe-mismatch', {
  valid: {
    'another port under k3s': server({ [ARG]: ['secure-port=10300'] }, 'k3s'),
    'a port that goes before the default': server({ [ARG]: ['secure-port-=10300'] }),
  },
  invalid: {
    'another port under RKE2': {
      files: server({ [ARG]: ['secure-port+=10300'] }),
      says: /RKE2 keeps probing 10259/,
      marks: 'secure-port+=10300',
    },
  },
});

test('an item with one dash gets two more, which the scheduler refuses', async () => {
  expect((await checkFiles(server({ [ARG]: ['-v=2'] }))).findings).toMatchObject([
    { severity: 'error', message: expect.stringContaining('---v') },
  ]);
});

test('RKE2 mounts the certificates of --kubeconfig, and no others', async () => {
  const own = kubeconfig({ 'client-certificate': '/pki/me.crt', 'client-key': '/pki/me.key' });
  const files = (settings) => ({
    ...server(settings),
    'host/etc/me.conf': own,
    [`host${PATH}`]: connected('/etc/me.conf'),
  });
  const unmounted = async (settings) =>
    (await checkFiles(files(settings))).findings.filter(({ message }) => message.includes('no mount covers it'));
  expect(await unmounted({ [ARG]: [`config=${PATH}`, 'kubeconfig=/etc/me.conf'] })).toEqual([]);
  expect(await unmounted({ ...passed, [MOUNT]: '/etc/me.conf:/etc/me.conf' })).not.toEqual([]);
});

describe("RKE2's static pod", () => {
  const tls = `${DATA}/server/tls`;
  const serving = [`${tls}/kube-scheduler/kube-scheduler.crt`, `${tls}/kube-scheduler/kube-scheduler.key`];
  const pod = (more = [], mounted = []) => {
    const own = ['client-scheduler.crt', 'client-scheduler.key', 'server-ca.crt'].map((name) => `${tls}/${name}`);
    const paths = [`${DATA}/server/db/etcd/name`, cred(), ...own, ...serving, ...mounted];
    const container = {
      name: 'kube-scheduler',
      image: 'index.docker.io/rancher/hardened-kubernetes:v1.33.4-rke2r1-build20250814',
      command: ['kube-scheduler'],
      args: [
        '--permit-port-sharing=true',
        ...['authentication-', 'authorization-', ''].map((start) => `--${start}kubeconfig=${cred()}`),
        ...['--bind-address=127.0.0.1', '--profiling=false', '--secure-port=10259'],
        ...[`--tls-cert-file=${serving[0]}`, `--tls-private-key-file=${serving[1]}`, ...more],
      ],
      env: [{ name: 'FILE_HASH', value: 'ab' }],
      volumeMounts: paths.map((mountPath, index) => ({ name: `file${index}`, mountPath })),
    };
    const volumes = paths.map((path, index) => ({ name: `file${index}`, hostPath: { path, type: 'File' } }));
    return object('Pod', 'kube-scheduler', 'kube-system', {
      spec: { hostNetwork: true, containers: [container], volumes },
    });
  };
  const node = (settings, manifest) => ({
    ...server(settings),
    [`host${DATA}/agent/pod-manifests/kube-scheduler.yaml`]: manifest,
  });

  test('is one scheduler with the settings that it was written from', async () => {
    const files = node({ ...passed, v: 2 }, pod([`--config=${PATH}`, '--v=2'], [PATH]));
    const report = await checkFiles({ ...files, [`host${PATH}`]: connected(cred()) });
    expect(report).toMatchObject({ findings: [], schedulers: [{ distribution: 'rke2', kubernetesVersion: '1.33' }] });
  });

  test("is one with a Cluster too, with Rancher's own flag and mount", async () => {
    const manifest = pod([`--cert-dir=${tls}/kube-scheduler`], [`${tls}/kube-scheduler`]);
    const report = await checkFiles({ 'cluster.yaml': cluster({ machinePools: POOLS }), 'pod.yaml': manifest });
    expect(report).toMatchObject({ findings: [], schedulers: [{ distribution: 'rancher' }] });
  });

  test('is found as a mirror pod', async () => {
    const metadata = {
      name: 'kube-scheduler-one',
      namespace: 'kube-system',
      uid: 'a',
      annotations: { 'kubernetes.io/config.mirror': 'a' },
    };
    const report = await checkFiles({ ...server({ cni: 'cilium' }), 'pod.yaml': { ...pod(['--v=4']), metadata } });
    expect(report).toMatchObject({ findings: [{ rule: 'hand-edit-lost' }], schedulers: [{ distribution: 'rke2' }] });
  });

  test('loses a flag and a mount that were added by hand', async () => {
    const { findings } = await checkFiles(node({ cni: 'cilium' }, pod(['--v=4'], ['/srv'])));
    expect(findings).toMatchObject([
      { rule: 'hand-edit-lost', remedy: `Add v=4 to ${ARG}. Add /srv:/srv:ro to ${MOUNT}.` },
    ]);
  });
});

describe('render --into', () => {
  const NEW = `config=${DATA}/server/kube-scheduler.yaml`;
  const first = (cwd, name) => objectsOf(read(cwd, name))[0];

  /** Renders, and sees that the result passes and that a second run changes nothing. */
  async function rendered(files, into, options = {}, target = 'rke2') {
    const cwd = folder(files);
    const run = () => renderInto(target, { cwd, into, presets: ['bin-packing'], ...options });
    await run();
    expect((await checkFiles({}, {}, cwd)).findings).toEqual([]);
    expect(Object.values(filesIn(cwd)).join()).toContain('MostAllocated');
    expect((await run()).changes).toEqual([]);
    return cwd;
  }

  test.each([
    ['an empty file', '', { [ARG]: [NEW] }],
    ['a file with only a marker', '---\n', { [ARG]: [NEW] }],
    ['a file with only a comment', '# Mine\n', { [ARG]: [NEW] }],
    ['a file without scheduler settings', 'token: a\n', { token: 'a', [ARG]: [NEW] }],
    ['a key without a value', `${ARG}:\n`, { [ARG]: [NEW] }],
    ['a string', `${ARG}: v=2\n`, { [ARG]: ['v=2', NEW] }],
    ['a string that the config silences', `${ARG}: kube-api-qps=80\n`, { [ARG]: [NEW] }],
    ['a key with a plus', `${ARG}+:\n- v=2\n`, { [`${ARG}+`]: ['v=2', NEW] }],
    ['a data directory', 'data-dir: /d\n', { 'data-dir': '/d', [ARG]: ['config=/d/server/kube-scheduler.yaml'] }],
  ])('%s', async (_, text, expected) => {
    expect(first(await rendered({ 'config.yaml': text }, 'config.yaml'), 'config.yaml')).toEqual(expected);
  });

  test('an election flag in a string is changed too', async () => {
    const files = { 'config.yaml': `${ARG}: --leader-elect=true\n` };
    const cwd = await rendered(files, 'config.yaml', { presets: ['bin-packing', 'single-node'] });
    expect(first(cwd, 'config.yaml')).toEqual({ [ARG]: ['--leader-elect=false', NEW] });
  });

  test.each(['.', 'config.yaml', 'config.yaml.d/b.yaml'])(
    'by %s, adds to the last list of the drop-ins',
    async (into) => {
      const files = {
        'config.yaml': { 'tls-san': 'a' },
        'config.yaml.d/a.yaml': { [ARG]: ['v=2'] },
        'config.yaml.d/b.yaml': { cni: 'none' },
      };
      expect(first(await rendered(files, into), 'config.yaml.d/a.yaml')).toEqual({ [ARG]: ['v=2', NEW] });
    },
  );

  test.each([
    ['k3s.service', '[Service]\nExecStart=/bin/k3s server\n', 'host/'],
    ['etc/rancher/k3s/config.yaml.d/50-rancher.yaml', `{"${ARG}": ["v=2"]}`, ''],
  ])('leaves %s alone, and adds a drop-in', async (name, text, root) => {
    const cwd = await rendered({ [name]: text }, name, {}, 'k3s');
    expect(read(cwd, name)).toBe(text);
    expect(Object.keys(first(cwd, `${root}etc/rancher/k3s/config.yaml.d/90-scheduler.yaml`))).toEqual([`${ARG}+`]);
  });

  test.each([
    ["the user's own", '/etc/me.conf', '/etc/me.conf'],
    ['one under a data directory that the files do not show', cred('/data'), cred('/data')],
    ["kubeadm's", CONF, cred('/var/lib/rancher/k3s')],
  ])('a kubeconfig that is %s', async (_, before, after) => {
    const cwd = folder({ 'config.yaml': passed, 'sched.yaml': connected(before) });
    await renderInto('k3s', { cwd, into: 'config.yaml', presets: ['bin-packing'] });
    expect(first(cwd, 'sched.yaml').clientConnection.kubeconfig).toBe(after);
  });

  test('gives the config to every pool of a Cluster', async () => {
    const machinePools = [...POOLS, { name: 'spare', controlPlaneRole: true }];
    const machineSelectorConfig = [selecting({ tier: 'gold' }, { [ARG]: 'v=2' })];
    const cwd = await rendered({ 'a.yaml': cluster({ machinePools, machineSelectorConfig }) }, 'a.yaml');
    const { rkeConfig } = first(cwd, 'a.yaml').spec;
    const item = 'config=/etc/rancher/rke2/kube-scheduler.yaml';
    expect([rkeConfig.machineGlobalConfig[ARG], rkeConfig.machineSelectorConfig[0].config[ARG]]).toEqual([
      [item],
      ['v=2', item],
    ]);
  });

  test("edits a Cluster's ConfigMap where it is", async () => {
    const cwd = await rendered({ 'a.yaml': cluster(wired), 'b.yaml': holder(config()) }, 'a.yaml');
    expect(first(cwd, 'a.yaml')).toEqual(cluster(wired));
  });

  test.each([
    ['RKE2ControlPlane', 'rke2'],
    ['KThreesControlPlane', 'k3s'],
  ])('a %s', async (kind, target) => {
    const cwd = await rendered({ 'a.yaml': controlPlane(kind, { version: 'v1.33.4' }) }, 'a.yaml', {}, target);
    expect(Object.keys(filesIn(cwd))).toEqual(['a.yaml']);
  });

  test.each([
    ['the other product', cluster({}, 'v1.33.4+k3s1'), {}, /nothing that the target rke2/],
    ["a chart's values", { server: { replicas: 1 } }, {}, /nothing that the target rke2/],
    ['a relative data directory', { 'data-dir': 'data' }, {}, /give --data-dir/],
    ['another data directory', { 'data-dir': '/a' }, { dataDir: '/b' }, /leave out --data-dir/],
  ])('refuses %s', async (_, content, options, message) => {
    const cwd = folder({ 'a.yaml': content });
    await expect(renderInto('rke2', { cwd, into: 'a.yaml', presets: ['bin-packing'], ...options })).rejects.toThrow(
      message,
    );
  });
});
