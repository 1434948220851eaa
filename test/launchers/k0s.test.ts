import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { config, connected, object } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const CONF = '/var/lib/k0s/pki/scheduler.conf';
const PATH = '/etc/k0s/scheduler.yaml';
const VERSION = 'v1.34.1+k0s.0';
const HEADER = { apiVersion: 'k0s.k0sproject.io/v1beta1', kind: 'ClusterConfig' };
const CAPI = 'controlplane.cluster.x-k8s.io';

const clusterConfig = (spec) => ({ ...HEADER, spec });
const passing = (extraArgs, more = {}) => ({ scheduler: { extraArgs }, ...more });
const k0sctl = (spec, hosts = [{ role: 'controller' }], version = VERSION) => ({
  apiVersion: 'k0sctl.k0sproject.io/v1beta1',
  kind: 'Cluster',
  spec: { hosts, k0s: { version, config: spec && clusterConfig(spec) } },
});
const inK0sctl = (...args) => ({ 'k0sctl.yaml': k0sctl(...args) });
const unit = (command) => `[Service]\nExecStart=/usr/local/bin/k0s ${command}\n`;
const upload = (own, more = {}) => ({ dst: PATH, data: toYaml(own), perm: '0644', ...more });
const uploading = (file, host = {}) =>
  inK0sctl(passing({ config: PATH }), [{ role: 'controller', files: [file], ...host }]);
const gate = (name, more = {}) => ({ name, enabled: true, ...more });

const hosted = (spec, version = 'v1beta1') =>
  object('Cluster', 'marsh', 'fen', { spec: { version: 'v1.34.1-k0s.0', ...spec } }, `k0smotron.io/${version}`);
const MOUNTED = {
  k0sConfig: clusterConfig(passing({ config: '/etc/scheduler/config.yaml' })),
  mounts: [{ path: '/etc/scheduler', configMap: { name: 'own' } }],
};
const configMap = (own) => object('ConfigMap', 'own', 'fen', { data: { 'config.yaml': toYaml(own) } });
const machines = (k0sConfigSpec) =>
  object('K0sControlPlane', 'marsh', 'fen', { spec: { version: VERSION, k0sConfigSpec } }, `${CAPI}/v1beta1`);
const withFile = (file, more = {}) => ({
  'a.yaml': machines({ k0s: clusterConfig(passing({ config: PATH })), files: [{ path: PATH, ...file }], ...more }),
});

ruleCases('feature-gate', {
  valid: {
    'a gate for other components': inK0sctl({ featureGates: [gate('KubeletOnly', { components: ['kubelet'] })] }),
    'a gate that the scheduler has': inK0sctl({ featureGates: [gate('ContextualLogging')] }),
    'a placeholder': inK0sctl({ featureGates: [gate('${GATE}'), gate('ContextualLogging', { enabled: '${ON}' })] }),
    'a setting that a later item replaces': inK0sctl(
      { featureGates: [{ name: 'CSIMigrationAzureFile' }, gate('CSIMigrationAzureFile')] },
      undefined,
      'v1.29.1+k0s.0',
    ),
  },
  invalid: {
    'the one unknown gate among several, for all components': {
      files: inK0sctl(
        passing({ 'feature-gates': 'AllBeta=true' }, { featureGates: [gate('ContextualLogging'), gate('Nope')] }),
      ),
      says: /no feature gate Nope/,
      marks: 'name: Nope',
    },
    'an empty list of components, which means all': {
      files: inK0sctl({ featureGates: [gate('Nope', { components: [] })] }),
      says: /Nope/,
      marks: 'name: Nope',
    },
    'an item without enabled, which turns a locked gate off': {
      files: inK0sctl({ featureGates: [{ name: 'CSIMigrationAzureFile' }] }, undefined, 'v1.29.1+k0s.0'),
      says: /locked to true/,
      marks: 'name: CSIMigrationAzureFile',
    },
    'a removed gate, whose item goes': {
      files: inK0sctl({ featureGates: [gate('ContextualLogging'), gate('CSIMigrationAzureFile')] }),
      says: /last in 1.29/,
      marks: 'name: CSIMigrationAzureFile',
      fixed: (text) => !text.includes('Azure') && text.includes('ContextualLogging'),
    },
  },
});

ruleCases('launcher-setting', {
  valid: {
    'rawArgs on 1.34': inK0sctl({ scheduler: { rawArgs: ['--v', '4'] } }),
    'placeholders for a section and for a value': inK0sctl({
      scheduler: { extraArgs: { v: '${V}' }, rawArgs: '${RAW}' },
    }),
    'the same gate in both places': inK0sctl(
      passing({ 'feature-gates': 'ContextualLogging=true' }, { featureGates: [gate('ContextualLogging')] }),
    ),
    'an election on etcd': inK0sctl(passing({ 'leader-elect': 'true' })),
    'an election on SQLite before 1.33': inK0sctl(
      passing({ 'leader-elect': 'true' }, { storage: { type: 'kine' } }),
      undefined,
      'v1.32.1+k0s.0',
    ),
    'an election on a NATS of its own': inK0sctl(
      passing({ 'leader-elect': 'true' }, { storage: { type: 'kine', kine: { dataSource: 'nats://a?noEmbed' } } }),
    ),
    "a private file of the scheduler's user": uploading(
      upload(connected(CONF), { perm: '0600', user: 'kube-scheduler' }),
    ),
    "a file that root's group may read": uploading(upload(connected(CONF), { perm: '0640' })),
    'a worker without the config': inK0sctl(passing({ config: PATH }), [
      { role: 'controller', files: [upload(connected(CONF))] },
      { role: 'worker' },
    ]),
    'a mount that brings its own k0s.yaml': {
      'a.yaml': [
        hosted({ mounts: [{ path: '/etc/k0s', configMap: { name: 'own' } }] }),
        object('ConfigMap', 'own', 'fen', { data: { 'k0s.yaml': 'spec: {}' } }),
      ],
    },
  },
  invalid: {
    'a number in extraArgs': {
      files: inK0sctl(passing({ v: 4 })),
      says: /extraArgs.v is not a string/,
      marks: 'v: 4',
      fixed: (text) => /v: ["']4/.test(text),
    },
    'a gate that is enabled by a string': {
      files: inK0sctl({ featureGates: [gate('ContextualLogging', { enabled: 'true' })] }),
      says: /enabled is not a boolean/,
      marks: 'enabled: "true"',
    },
    "kubeadm's list": {
      files: inK0sctl(passing([{ name: 'v', value: '4' }])),
      says: /extraArgs is not a map/,
      marks: 'extraArgs:',
    },
    'an inline config': {
      files: inK0sctl({ scheduler: { config: { parallelism: 4 } } }),
      says: /no field config.*extraArgs.config/,
      marks: 'config:',
    },
    'rawArgs before 1.34': {
      files: inK0sctl({ scheduler: { rawArgs: ['--v=4'] } }, undefined, 'v1.33.4+k0s.0'),
      says: /comes with k0s 1.34/,
      marks: 'rawArgs:',
    },
    'a gate of extraArgs that featureGates turns round': {
      files: inK0sctl(
        passing({ 'feature-gates': 'ContextualLogging=false' }, { featureGates: [gate('ContextualLogging')] }),
      ),
      severity: 'warning',
      says: /ContextualLogging=true wins/,
      marks: 'feature-gates: ContextualLogging=false',
    },
    'a config that only root may read': {
      files: {
        'k0sctl.yaml': toYaml(uploading(upload(connected(CONF), { perm: 'MODE' }))['k0sctl.yaml']).replace(
          'MODE',
          '0600',
        ),
      },
      says: /user kube-scheduler/,
      marks: 'perm: 0600',
      fixed: '0644',
    },
    'the same on a machine': {
      files: withFile({ content: toYaml(connected(CONF)), permissions: '400' }),
      says: /Set permissions/,
      marks: 'permissions: "400"',
      fixed: '0644',
    },
    'a controller that does not get the config': {
      files: inK0sctl(passing({ config: PATH }), [
        { role: 'controller', files: [upload(connected(CONF))] },
        { role: 'controller+worker' },
      ]),
      severity: 'warning',
      says: /not to this one/,
      marks: 'role: controller+worker',
    },
    'a k0sConfig without a header': {
      files: { 'a.yaml': hosted({ k0sConfig: { spec: passing({ v: '4' }) } }) },
      says: /no apiVersion/,
      marks: 'k0sConfig:',
      fixed: 'kind: ClusterConfig',
    },
    "a mount over k0smotron's own config": {
      files: {
        'a.yaml': [
          hosted({
            k0sConfig: clusterConfig(passing({ config: '/etc/k0s/config.yaml' })),
            mounts: [{ configMap: { name: 'own' }, path: '/etc/k0s' }],
          }),
          configMap(connected(CONF)),
        ],
      },
      says: /cannot write/,
      marks: 'path: /etc/k0s',
    },
  },
});

const other = { 'b/scheduler.yaml': connected('/elsewhere') };

describe('the ways of a config to the scheduler', () => {
  test.each([
    ['inline data', (own) => uploading(upload(own))],
    [
      'data under its name',
      (own) => uploading(upload(own, { dst: undefined, dstDir: '/etc/k0s', name: 'scheduler.yaml' })),
    ],
    ['a file of another name', (own) => ({ ...uploading({ src: './a/own.yaml', dst: PATH }), 'a/own.yaml': own })],
    ...['a/scheduler.yaml', 'a', 'a/*.yaml'].map((src) => [
      `${src} into a folder`,
      (own) => ({ ...uploading({ src, dstDir: '/etc/k0s/' }), 'a/scheduler.yaml': own, ...other }),
    ]),
    ["a host's dataDir", (own) => uploading(upload(own), { dataDir: '/srv/k0s' }), '/srv/k0s/pki/scheduler.conf'],
    [
      'installFlags, which beat dataDir',
      (own) => uploading(upload(own), { dataDir: '/srv/k0s', installFlags: ['--data-dir "/opt/k0s"'] }),
      '/opt/k0s/pki/scheduler.conf',
    ],
    [
      "a controller after a worker with another's dataDir",
      (own) =>
        inK0sctl(passing({ config: PATH }), [
          { role: 'worker', dataDir: '/w' },
          { role: 'controller', files: [upload(own)] },
        ]),
    ],
    [
      'a ClusterConfig that k0sctl merges',
      (own) => ({
        'k0sctl.yaml': [
          k0sctl(passing({ v: '2' }), [{ role: 'single', files: [upload(own)] }]),
          clusterConfig(passing({ config: PATH })),
        ],
      }),
    ],
    [
      'the kind Cluster',
      (own) => ({ 'a.yaml': { ...clusterConfig(passing({ config: PATH })), kind: 'Cluster' }, 'scheduler.yaml': own }),
    ],
    [
      'a k0s.yaml without a header',
      (own) => ({ 'k0s.yaml': { spec: passing({ config: PATH }) }, 'scheduler.yaml': own }),
    ],
    [
      'a path that is relative to the data directory, in a file that only the unit names',
      (own) => ({
        'host/etc/systemd/system/k0scontroller.service': unit('controller -c /opt/own.yaml --data-dir=/srv/k0s'),
        'host/opt/own.yaml': clusterConfig({ scheduler: { rawArgs: ['--config', 'scheduler.yaml'] } }),
        'host/srv/k0s/scheduler.yaml': own,
      }),
      '/srv/k0s/pki/scheduler.conf',
    ],
    ['a mount of k0smotron', (own) => ({ 'a.yaml': [hosted({ ...MOUNTED, serviceAccount: 'own' }), configMap(own)] })],
    [
      'a manifest of k0smotron',
      (own) => ({
        'a.yaml': [
          hosted({
            k0sConfig: clusterConfig(passing({ config: '/var/lib/k0s/manifests/m/config.yaml' })),
            manifests: [{ name: 'm', configMap: { name: 'own' } }],
          }),
          configMap(own),
        ],
      }),
    ],
    ...Object.entries({ v1beta1: 'controllerPlaneFlags', v1beta2: 'controlPlaneFlags' }).map(([version, key]) => [
      key,
      (own) => ({ 'a.yaml': [hosted({ ...MOUNTED, [key]: ['--data-dir=/d'] }, version), configMap(own)] }),
      '/d/pki/scheduler.conf',
    ]),
    [
      "a machine's file",
      (own) => withFile({ content: toYaml(own) }, { args: ['--data-dir', '/d'] }),
      '/d/pki/scheduler.conf',
    ],
    [
      "a machine's file from a ConfigMap",
      (own) => ({
        ...withFile({ contentFrom: { configMapRef: { name: 'own', key: 'config.yaml' } } }),
        'b.yaml': configMap(own),
      }),
    ],
    [
      "a k0s.yaml among a machine's files",
      (own) => ({
        'a.yaml': machines({
          files: [
            { path: '/etc/k0s/k0s.yaml', content: toYaml(clusterConfig(passing({ config: PATH }))) },
            { path: PATH, content: toYaml(own) },
          ],
        }),
      }),
    ],
  ])('%s', async (_, filesWith, path = CONF) => {
    const started = ({ schedulers }) => schedulers.filter(({ distribution }) => distribution !== 'config');
    const healthy = await checkFiles(filesWith(connected(path)));
    expect(healthy.findings).toEqual([]);
    expect(started(healthy)).toMatchObject([{ identity: { user: 'system:kube-scheduler' } }]);
    expect((await checkFiles(filesWith(config()))).findings).toMatchObject([
      { severity: 'error', code: 'exits', fix: { summary: `Set clientConnection.kubeconfig: ${path}` } },
    ]);
  });
});

ruleCases('file-not-found', {
  valid: {
    'a ConfigMap that is not in the input': { 'a.yaml': hosted(MOUNTED) },
    'a patch that may mount it': {
      'a.yaml': hosted(
        { ...MOUNTED, mounts: [], patches: [podPatch({ containers: [{ volumeMounts: [] }] })] },
        'v1beta2',
      ),
    },
    'an upload from a URL': uploading({ src: 'https://example.com/scheduler.yaml', dstDir: '/etc/k0s' }),
  },
  invalid: {
    'a config that k0smotron does not mount': {
      files: { 'a.yaml': [hosted({ k0sConfig: MOUNTED.k0sConfig }), configMap(connected(CONF))] },
      says: /spec.mounts/,
      marks: 'config: /etc/scheduler/config.yaml',
      fixed: 'path: /etc/scheduler',
    },
    'one that a command may put on the machine': {
      files: withFile({ path: '/etc/motd' }),
      severity: 'warning',
      says: /k0sConfigSpec.files does not write/,
      marks: `config: ${PATH}`,
    },
  },
});

function podPatch(spec) {
  const content = toYaml({ spec: { template: { spec } } });
  return { target: { kind: 'StatefulSet', component: 'control-plane' }, patch: { type: 'strategic', content } };
}

test("a pod that a patch gives a token talks to k0smotron's own cluster", async () => {
  const patches = [podPatch({ automountServiceAccountToken: true })];
  const { findings } = await checkFiles({
    'a.yaml': [hosted({ ...MOUNTED, patches }, 'v1beta2'), configMap(config())],
  });
  expect(findings).toMatchObject([{ code: 'management-cluster', args: { user: 'system:serviceaccount:fen:default' } }]);
});

const BAD = clusterConfig(passing({ nope: '1' }));

test.each(
  ['v1beta1', 'v1beta2'].flatMap((version) => [
    ['K0smotronControlPlane', `${CAPI}/${version}`, { k0sConfig: BAD }],
    ['K0smotronControlPlaneTemplate', `${CAPI}/${version}`, { template: { spec: { k0sConfig: BAD } } }],
    ['K0sControlPlane', `${CAPI}/${version}`, { k0sConfigSpec: { k0s: BAD } }],
    ['K0sControlPlaneTemplate', `${CAPI}/${version}`, { template: { spec: { k0sConfigSpec: { k0s: BAD } } } }],
    ['K0sControllerConfig', `bootstrap.cluster.x-k8s.io/${version}`, { k0s: BAD }],
  ]),
)('%s of %s passes its flags', async (kind, apiVersion, spec) => {
  const report = await checkFiles({
    'a.yaml': object(kind, 'a', 'fen', { spec: { version: 'v1.31.2+k0s.0', ...spec } }, apiVersion),
  });
  expect(report.findings).toMatchObject([{ rule: 'flag-invalid', args: { flag: 'nope' } }]);
  expect(report.findings[0].message.includes('1.31')).toBe(!kind.endsWith('Template'));
});

test('a control plane and the Cluster that it owns are one scheduler', async () => {
  const owner = object('K0smotronControlPlane', 'a', 'fen', { spec: {} }, `${CAPI}/v1beta1`);
  const owned = hosted({});
  owned.metadata.ownerReferences = [{ kind: owner.kind, name: 'a' }];
  const names = async (objects) => (await checkFiles({ 'a.yaml': objects })).schedulers.map(({ name }) => name);
  expect(await names([owner, owned])).toEqual(['K0smotronControlPlane fen/a']);
  expect(await names([owned])).toEqual(['k0smotron Cluster fen/marsh']);
});

test("another tool's Cluster is not taken for one of these", async () => {
  const objects = [
    { kind: 'Cluster', spec: BAD.spec },
    object('Cluster', 'a', 'fen', { spec: {} }, 'cluster.x-k8s.io/v1beta1'),
  ];
  expect((await checkFiles({ 'a.yaml': objects })).schedulers).toEqual([]);
});

test.each([
  [
    'installFlags',
    inK0sctl(BAD.spec, [{ role: 'controller', installFlags: ['--disable-components helm,kube-scheduler'] }]),
  ],
  ['a unit', { 'k0s.yaml': BAD, 'k0scontroller.service': unit('controller --disable-components=kube-scheduler') }],
  [
    'k0smotron',
    { 'a.yaml': hosted({ k0sConfig: BAD, controllerPlaneFlags: ['--disable-components=kube-scheduler'] }) },
  ],
])('no scheduler is started where %s disables it', async (_, files) => {
  expect(await checkFiles(files)).toMatchObject({ findings: [], schedulers: [], notChecked: [{ code: 'disabled' }] });
});

test.each([
  ['the role single', inK0sctl(passing({ 'leader-elect': 'true' }), [{ role: 'single' }])],
  ['SQLite', inK0sctl(passing({ 'leader-elect': 'true' }, { storage: { type: 'kine' } }))],
  [
    "k0smotron's NATS",
    {
      'a.yaml': hosted(
        { k0sConfig: clusterConfig(passing({ 'leader-elect': 'true' })), storage: { type: 'nats' } },
        'v1beta2',
      ),
    },
  ],
])('%s turns the election off', async (_, files) => {
  expect((await checkFiles(files)).findings).toMatchObject([{ severity: 'info', code: 'overwritten' }]);
});

describe('render --into', () => {
  const renderIn = (cwd, presets = ['bin-packing']) => renderInto('k0s', { cwd, into: 'a.yaml', presets });
  const hosts = [{ role: 'controller', dataDir: '/d' }, { role: 'worker' }, { role: 'controller', dataDir: '/d' }];

  test.each([
    ['a ClusterConfig without settings', clusterConfig({ api: { port: 6443 } })],
    [
      'a ClusterConfig with flags',
      clusterConfig({ scheduler: { extraArgs: { 'kube-api-qps': '70' }, rawArgs: ['--v=2'] } }),
    ],
    ['a k0sctl file without a config', k0sctl(undefined, hosts)],
    ['a k0sctl file with a second document', [k0sctl(undefined, hosts), clusterConfig({})]],
    ['a k0sctl file with an upload', uploading(upload(config()))['k0sctl.yaml']],
    ['a hosted control plane without a config', hosted({})],
    ['a hosted control plane with one', [hosted(MOUNTED), configMap(config())]],
    ['machines', machines({ args: ['--enable-worker'] })],
  ])('%s', async (_, objects) => {
    const cwd = folder({
      'a.yaml': `# Mine\n${[objects]
        .flat()
        .map((each) => toYaml(each))
        .join('---\n')}`,
    });
    const { notes } = await renderIn(cwd);
    expect(notes.filter((note) => note.startsWith('The result has'))).toEqual([]);
    expect(read(cwd, 'a.yaml')).toMatch(/^# Mine/);
    expect(Object.values(filesIn(cwd)).join('')).toContain('MostAllocated');
    const report = await checkFiles({}, {}, cwd);
    expect(summaryOf(report)).toEqual([]);
    expect(report.schedulers).toMatchObject([{ identity: { user: 'system:kube-scheduler' } }]);
    expect((await renderIn(cwd)).changes).toEqual([]);
  });

  test('uploads to every controller, and turns the election off with a string', async () => {
    const cwd = folder({ 'a.yaml': k0sctl(undefined, hosts) });
    await renderIn(cwd, ['single-node']);
    const [{ spec }] = objectsOf(read(cwd, 'a.yaml'));
    expect(spec.hosts.map(({ files }) => files?.length)).toEqual([1, undefined, 1]);
    expect(spec.k0s.config).toEqual(
      clusterConfig(passing({ config: '/etc/k0s/scheduler-config.yaml', 'leader-elect': 'false' })),
    );
    expect(read(cwd, 'scheduler-config.yaml')).toContain('kubeconfig: /d/pki/scheduler.conf');
  });

  test('leaves to the user the files that hosts share through an anchor', async () => {
    const shared = '[{role: controller, files: &all [{src: a, dst: /a}]}, {role: controller, files: *all}]';
    const cwd = folder({ 'a.yaml': toYaml(k0sctl(undefined, 'HOSTS')).replace('HOSTS', shared) });
    expect((await renderIn(cwd)).steps[0]).toMatch(/^Add to the files of every controller/);
    expect(read(cwd, 'a.yaml')).toContain(shared);
  });
});
