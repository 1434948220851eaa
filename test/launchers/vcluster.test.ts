import { expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { checkFiles, summaryOf } from '../support/files.js';
import { config, connected, object } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const CONF = '/data/pki/scheduler.conf';
const PATH = '/etc/scheduler/config.yaml';
const MOUNTS = {
  statefulSet: {
    persistence: {
      addVolumes: [{ name: 'own', configMap: { name: 'own' } }],
      addVolumeMounts: [{ name: 'own', mountPath: '/etc/scheduler' }],
    },
  },
};
const VIRTUAL = { advanced: { virtualScheduler: { enabled: true } } };

const values = (scheduler, more = {}, k8s = { version: 'v1.34.1' }) => ({
  controlPlane: { distro: { k8s: { ...k8s, scheduler: { enabled: true, ...scheduler } } }, ...more },
});
const ofDistro = (name, settings) => ({
  controlPlane: { distro: { [name]: { enabled: true, ...settings } }, ...VIRTUAL, ...MOUNTS },
});
const configMap = (own) => object('ConfigMap', 'own', 'fen', { data: { 'config.yaml': toYaml(own) } });
const secret = (own) =>
  object('Secret', 'vc-config-marsh', 'fen', { data: { 'config.yaml': Buffer.from(toYaml(own)).toString('base64') } });
const vCluster = (helmRelease) =>
  object('VCluster', 'marsh', 'fen', { spec: { helmRelease } }, 'infrastructure.cluster.x-k8s.io/v1alpha1');
const WIRED = values({ extraArgs: [`--config=${PATH}`] }, MOUNTS);
const K0S_CONFIG = toYaml({
  apiVersion: 'k0s.k0sproject.io/v1beta1',
  spec: { scheduler: { extraArgs: { config: PATH } } },
});

test.each([
  ['a values file', WIRED, 'vc-NAME'],
  ['the values of a chart that depends on it', { vcluster: WIRED }, 'vc-NAME'],
  [
    'values that name the account',
    values(
      { enabled: undefined, extraArgs: ['--config', PATH] },
      { ...MOUNTS, advanced: { ...VIRTUAL.advanced, serviceAccount: { name: 'mine' } } },
    ),
    'mine',
  ],
  [
    'private nodes',
    { ...values({ enabled: false, extraArgs: [`--config=${PATH}`] }, MOUNTS), privateNodes: { enabled: true } },
    'vc-NAME',
  ],
  ['a VCluster', vCluster({ values: toYaml(WIRED) })],
  ['the valuesObject of a VCluster', vCluster({ valuesObject: WIRED })],
  [
    'a VirtualClusterInstance',
    object(
      'VirtualClusterInstance',
      'marsh',
      'p-team',
      { spec: { template: { helmRelease: { values: toYaml(WIRED) } } } },
      'management.loft.sh/v1',
    ),
  ],
  ['a HelmRelease', object('HelmRelease', 'marsh', 'fen', { spec: { values: WIRED } }, 'helm.toolkit.fluxcd.io/v2')],
  [
    'an Application',
    object(
      'Application',
      'marsh',
      'argocd',
      { spec: { sources: [{}, { helm: { valuesObject: WIRED } }], destination: { namespace: 'fen' } } },
      'argoproj.io/v1alpha1',
    ),
  ],
  ['the rendered Secret', secret(WIRED)],
  [
    'the distro k3s',
    ofDistro('k3s', { extraArgs: [`--kube-scheduler-arg=config=${PATH}`] }),
    'vc-NAME',
    '/data/server/cred/scheduler.kubeconfig',
  ],
  ['the distro k0s', ofDistro('k0s', { config: K0S_CONFIG }), 'vc-NAME', '/data/k0s/pki/scheduler.conf'],
])(
  'in %s, a config without a kubeconfig talks to the host cluster',
  async (_, own, account = 'vc-marsh', path = CONF) => {
    const healthy = await checkFiles({ 'a.yaml': own, 'b.yaml': configMap(connected(path)) });
    expect(healthy.findings).toEqual([]);
    expect(healthy.schedulers).toMatchObject([
      { distribution: 'vcluster', identity: { user: 'system:kube-scheduler' } },
    ]);
    expect((await checkFiles({ 'a.yaml': own, 'b.yaml': configMap(config()) })).findings).toMatchObject([
      {
        severity: 'error',
        code: 'management-cluster',
        args: { user: `system:serviceaccount:fen:${account}` },
        fix: { summary: `Set clientConnection.kubeconfig: ${path}` },
      },
    ]);
  },
);

test('a standalone control plane has the files of its machine, and no token', async () => {
  const { findings } = await checkFiles({
    'host/etc/vcluster/vcluster.yaml': values({ enabled: undefined, extraArgs: [`--config=${PATH}`] }),
    [`host${PATH}`]: config(),
  });
  expect(findings).toMatchObject([
    { code: 'exits', remedy: expect.stringContaining('/var/lib/vcluster/pki/scheduler.conf') },
  ]);
});

ruleCases('flag-invalid', {
  valid: {
    'a placeholder': { 'a.yaml': values({ extraArgs: ['--v={{ .Values.level }}'] }) },
    'a flag of the command that extraArgs replaces': {
      'a.yaml': values({
        command: ['/binaries/kube-scheduler', `--kubeconfig=${CONF}`, '--v=x'],
        extraArgs: ['--v=2'],
      }),
    },
  },
  invalid: {
    'a flag inside the text of a VCluster': {
      files: { 'a.yaml': vCluster({ values: toYaml(values({ extraArgs: ['--v=2', '--nope'] })) }) },
      says: /1.34 has no flag --nope/,
      marks: '--nope',
    },
    "a flag in k3s's two words": {
      files: {
        'a.yaml': ofDistro('k3s', { image: { tag: 'v1.31.1-k3s1' }, extraArgs: ['--kube-scheduler-arg', 'nope=1'] }),
      },
      says: /1.31 has no flag --nope/,
      marks: 'nope=1',
    },
    'a flag of a scheduler that is not enabled, as a warning': {
      files: { 'a.yaml': values({ enabled: false, extraArgs: ['--nope'] }) },
      severity: 'warning',
      also: ['warning launcher-setting'],
      says: /assumes that the scheduler gets enabled/,
      marks: '--nope',
    },
  },
});

ruleCases('launcher-setting', {
  valid: {
    "the chart's defaults": { 'a.yaml': secret(values({ enabled: false, command: [], extraArgs: [] })) },
    'a switch that is a placeholder': {
      'a.yaml': vCluster({ valuesObject: values({ enabled: '${ON}', extraArgs: ['--v=2'] }) }),
    },
  },
  invalid: {
    'extraArgs as a map': {
      files: { 'a.yaml': values({ extraArgs: { v: '2' } }) },
      says: /not a list/,
      marks: 'extraArgs:',
    },
    'an inline config': {
      files: { 'a.yaml': values({ config: { parallelism: 4 } }) },
      says: /no setting config/,
      marks: 'config:',
    },
    'flags for another distro': {
      files: {
        'a.yaml': {
          controlPlane: {
            distro: { k3s: { enabled: true }, k8s: { scheduler: { extraArgs: ['--v=2'] } } },
            ...VIRTUAL,
          },
        },
      },
      severity: 'warning',
      says: /--kube-scheduler-arg/,
      marks: 'extraArgs:',
    },
    'settings for a scheduler that is not enabled': {
      files: { 'a.yaml': values({ enabled: undefined, extraArgs: ['--v=2'] }) },
      severity: 'warning',
      says: /distro.k8s.scheduler.enabled: true/,
      marks: 'scheduler:',
    },
  },
});

ruleCases('file-not-found', {
  valid: {
    'a file that an init container may copy': { 'a.yaml': values({ extraArgs: ['--config=/tmp/config.yaml'] }) },
  },
  invalid: {
    'a config that is not mounted': {
      files: {
        'a.yaml': vCluster({ values: toYaml(values({ extraArgs: [`--config=${PATH}`] })) }),
        'b.yaml': configMap(connected(CONF)),
      },
      says: /addVolumes and addVolumeMounts/,
      marks: `--config=${PATH}`,
      fixed: 'subPath: config.yaml',
    },
    'one that a second values file may mount': {
      files: {
        'a.yaml': values({ extraArgs: [`--config=${PATH}`] }),
        'b.yaml': { controlPlane: { ...MOUNTS, ...VIRTUAL } },
      },
      severity: 'warning',
      says: /no other values file/,
      marks: `--config=${PATH}`,
    },
  },
});

test("a command has none of vcluster's flags", async () => {
  const { schedulers } = await checkFiles({ 'a.yaml': secret(values({ command: ['/binaries/kube-scheduler'] })) });
  expect(schedulers).toMatchObject([{ identity: { user: 'system:serviceaccount:fen:vc-marsh' } }]);
});

test.each([
  ['version over the tag', { version: 'v1.31.0', image: { tag: 'v1.33.0' } }, {}, '1.31'],
  ['the tag', { image: { tag: 'v1.33.0' } }, {}, '1.33'],
  ["the scheduler's own image before v0.25", { version: 'v1.31.0' }, { image: { tag: 'v1.30.2' } }, '1.30'],
])('the release is %s', async (_, k8s, scheduler, release) => {
  const { findings } = await checkFiles({ 'a.yaml': values({ ...scheduler, extraArgs: ['--nope'] }, {}, k8s) });
  expect(findings).toMatchObject([
    { severity: 'error', message: expect.stringContaining(`kube-scheduler ${release} `) },
  ]);
});

test.each([
  ['0.26.1', []],
  ['0.27.0', ['warning flag-overrides-config']],
])('under the chart %s, a config that turns the election off gives %j', async (version, found) => {
  const own = configMap(connected(CONF, { leaderElection: { leaderElect: false } }));
  expect(
    summaryOf(await checkFiles({ 'a.yaml': [vCluster({ chart: { version }, valuesObject: WIRED }), own] })),
  ).toEqual(found);
});

test('values and the Secret that is rendered from them are one scheduler', async () => {
  const own = values({ extraArgs: ['--nope'] });
  const report = await checkFiles({ 'values.yaml': own, 'rendered.yaml': secret(own) });
  expect(report).toMatchObject({ findings: [{ file: 'values.yaml' }], schedulers: [{ distribution: 'vcluster' }] });
});

test.each([
  [
    'a template',
    '{{- if .Values.own }}\ncontrolPlane: {distro: {k8s: {scheduler: {enabled: true}}}}\n{{- end }}\n',
    'scheduler-template',
  ],
  ['values from before v0.20', 'sync:\n  nodes:\n    enableScheduler: true\n', 'unknown-launcher'],
  ['a command of its own', toYaml(values({ command: ['/tmp/start.sh'] })), 'script'],
])('%s is named as not checked', async (_, text, code) => {
  expect(await checkFiles({ 'a.yaml': vCluster({ values: text }) })).toMatchObject({
    findings: [],
    schedulers: [],
    notChecked: [{ code }],
  });
});

test.each([
  { controlPlane: { scheduler: { enabled: true, extraArgs: ['--nope'] } } },
  { controlPlane: { distro: 'k8s', replicas: 3 }, scheduler: { extraArgs: ['--nope'] } },
  { privateNodes: { enabled: true }, scheduler: {} },
])("another chart's values are not taken for vcluster's: %j", async (own) => {
  const release = object('HelmRelease', 'a', 'fen', { spec: { values: own } }, 'helm.toolkit.fluxcd.io/v2');
  expect((await checkFiles({ 'values.yaml': own, 'release.yaml': release })).schedulers).toEqual([]);
});
