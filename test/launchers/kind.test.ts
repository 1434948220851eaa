import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { renderInto } from '../../src/index.js';
import { checkFiles, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { ruleCases } from '../support/rule-cases.js';

const header = (version) => ({
  ...(version && { apiVersion: `kubeadm.k8s.io/${version}` }),
  kind: 'ClusterConfiguration',
});
const patch = (extraArgs, version?) => toYaml({ ...header(version), scheduler: { extraArgs } });
const plane = (release, more = {}) => ({ role: 'control-plane', image: `kindest/node:v${release}.1`, ...more });
const cluster = (kubeadmConfigPatches, nodes?, more = {}) => ({
  'kind.yaml': { apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', kubeadmConfigPatches, nodes, ...more },
});
const operations = (...each) => ({
  kubeadmConfigPatchesJSON6902: [
    { group: 'kubeadm.k8s.io', version: 'v1beta3', kind: 'ClusterConfiguration', patch: toYaml(each) },
  ],
});
const twins = (older, newer) => [patch({ [older]: '1' }, 'v1beta3'), patch([{ name: newer, value: '1' }], 'v1beta4')];
const podPatches = toYaml({ kind: 'InitConfiguration', patches: { directory: '/patches' } });

ruleCases('launcher-setting', {
  valid: {
    'a patch for each version': cluster(twins('v', 'v')),
    'a map without a version, on a node that gets v1beta4': cluster([patch({ v: '2' })], [plane('1.36')]),
    'a patch for v1beta4 without a node image': cluster([patch([{ name: 'v', value: '2' }], 'v1beta4')]),
    'a patch of another component for another version': cluster([
      toYaml({ ...header('v1beta2'), apiServer: {} }),
      patch({ v: '2' }),
    ]),
    'the same patch on each control plane node': cluster(
      undefined,
      [1, 2].map(() => plane('1.34', { kubeadmConfigPatches: [patch({ v: '2' })] })),
    ),
    'an operation on the flags that featureGates brings': cluster(undefined, [plane('1.34')], {
      featureGates: { ContextualLogging: true },
      ...operations(
        { op: 'add', path: '/scheduler/extraArgs/v', value: '2' },
        { op: 'add', path: '/apiServer/certSANs/-', value: 'a' },
      ),
    }),
    'v1beta3 for the release of an option': {
      files: cluster([patch({ v: '2' }, 'v1beta3')]),
      options: { kubernetesVersion: '1.34' },
    },
    'a template': cluster([`kind: ClusterConfiguration\nscheduler:\n{{ if .A }}\n  extraArgs: {}\n{{ end }}\n`]),
  },
  invalid: {
    'v1beta3 on a node that gets v1beta4': {
      files: cluster([patch({ v: '2' }, 'v1beta3')], [plane('1.36')]),
      says: /generates v1beta4/,
      marks: 'apiVersion: kubeadm.k8s.io/v1beta3',
      fixed: (text) => !text.includes('v1beta3'),
    },
    'v1beta4 for the release of an option': {
      files: cluster([patch([{ name: 'v', value: '2' }], 'v1beta4')]),
      options: { kubernetesVersion: '1.34' },
      says: /generates v1beta3/,
      marks: 'apiVersion: kubeadm.k8s.io/v1beta4',
    },
    'v1beta3 before an upgrade': {
      files: cluster([toYaml({ ...header('v1beta3'), scheduler: {}, apiServer: {} })], [plane('1.35')]),
      options: { upgradeTo: '1.36' },
      says: /matches nothing/,
      marks: 'apiVersion: kubeadm.k8s.io/v1beta3',
    },
    'v1beta3 without a node image': {
      files: cluster([patch({ v: '2' }, 'v1beta3')]),
      severity: 'warning',
      says: /default node image/,
      marks: 'apiVersion: kubeadm.k8s.io/v1beta3',
      fixed: (text) => !text.includes('v1beta3'),
    },
    'a map that kind drops': {
      files: cluster([patch({ v: '2' }, 'v1beta4')], [plane('1.36')]),
      says: /drops extraArgs/,
      marks: 'extraArgs:',
      fixed: 'name: v',
    },
    'a list on a node that gets v1beta3': {
      files: cluster([patch([{ name: 'v', value: '2' }])], [plane('1.34')]),
      says: /as a map/,
      marks: 'extraArgs:',
    },
    'a section under another kind': {
      files: cluster([patch({ v: '2' }).replace('Cluster', 'Init')]),
      says: /Write kind: ClusterConfiguration/,
      marks: 'kind: InitConfiguration',
    },
    'a patch that is no text': {
      files: cluster([{ ...header(), scheduler: {} }]),
      says: /Start it with "- \|"/,
      marks: 'kind: ClusterConfiguration',
    },
    'a patch on a worker': {
      files: cluster(undefined, [plane('1.34'), { role: 'worker', kubeadmConfigPatches: [patch({ nope: '2' })] }]),
      severity: 'warning',
      says: /Only the first control plane node/,
      marks: 'scheduler:',
    },
    'an operation on flags that are not there': {
      files: cluster(undefined, [plane('1.34')], operations({ op: 'add', path: '/scheduler/extraArgs/v', value: '2' })),
      says: /kind refuses this patch/,
      marks: 'path: /scheduler/extraArgs/v',
    },
    'a folder of patches that nothing mounts': {
      files: cluster([patch({ v: '2' }), podPatches]),
      says: /No extraMounts entry/,
      marks: 'directory: /patches',
    },
  },
});

test('a patch that is no YAML is refused', async () => {
  const { findings } = await checkFiles(cluster(['kind: ClusterConfiguration\nscheduler: a: b\n']));
  expect(findings).toMatchObject([{ severity: 'error', code: 'patch-refused', line: 6 }]);
});

describe('the flags', () => {
  const unknownIn = async (files, options = {}) =>
    (await checkFiles(files, options)).findings.map(({ severity, args }) => `${severity} ${args.flag}`).sort();

  test.each(['1.34', '1.36'])('of all patches are merged on %s, the node last', async (release) => {
    const node = plane(release, { kubeadmConfigPatches: [patch({ gone: null, third: '1' })] });
    const files = cluster([`${patch({ first: '1' })}---\n${patch({ gone: '1' })}`, patch({ second: '1' })], [node]);
    expect(await unknownIn(files)).toEqual(['error first', 'error second', 'error third']);
  });

  test('are those of the patch for the release', async () => {
    const files = cluster(twins('older', 'newer'));
    expect(await unknownIn(files, { kubernetesVersion: '1.35' })).toEqual(['error older']);
    expect(await unknownIn(files, { kubernetesVersion: '1.36' })).toEqual(['error newer']);
    expect(await unknownIn(files)).toEqual(['warning newer']);
  });

  test('are changed by operations after the merge', async () => {
    const more = operations(
      { op: 'remove', path: '/scheduler/extraArgs/gone' },
      { op: 'add', path: '/scheduler/extraArgs/own', value: '1' },
    );
    expect(await unknownIn(cluster([patch({ gone: '1' })], [plane('1.34')], more))).toEqual(['error own']);
  });

  test("come from the pod's patches that a mount brings", async () => {
    const node = plane('1.34', { extraMounts: [{ hostPath: './mine', containerPath: '/patches' }] });
    const own = { spec: { containers: [{ name: 'kube-scheduler', args: ['--own'] }] } };
    expect(await unknownIn({ ...cluster([podPatches], [node]), 'mine/kube-scheduler.yaml': own })).toEqual([
      'error own',
    ]);
  });

  test("hold the cluster's featureGates, which no fix rewrites as a flag", async () => {
    const { findings } = await checkFiles(
      cluster([patch({ v: '2' })], [plane('1.34')], { featureGates: { NoSuchGate: true } }),
    );
    expect(findings.map(({ rule, fix }) => [rule, fix])).toEqual([['feature-gate', undefined]]);
  });
});

describe('render --into', () => {
  const other = { name: 'other', hostPath: '/kind/other', mountPath: '/other' };

  test.each([
    ['nothing', cluster()],
    ['only nodes', cluster(undefined, [{ role: 'worker' }, { role: 'control-plane' }, { role: 'control-plane' }])],
    ['a patch with a volume', cluster([toYaml({ ...header(), scheduler: { extraVolumes: [other] } })])],
    ['a patch for each version', cluster(twins('v', 'v'))],
    ['featureGates', cluster([patch({ v: '2' })], undefined, { featureGates: { ContextualLogging: true } })],
  ])('wires a cluster that has %s, once and for every release', async (_, files) => {
    const cwd = folder(files);
    const options = { cwd, into: 'kind.yaml', presets: ['single-node'] };
    expect((await renderInto('kind', options)).notes).toEqual([]);
    for (const kubernetesVersion of ['1.34', '1.36']) {
      const report = await checkFiles({}, { kubernetesVersion }, cwd);
      expect([summaryOf(report), report.schedulers.map(({ distribution }) => distribution)]).toEqual([[], ['kind']]);
    }
    const [{ nodes, kubeadmConfigPatches }] = objectsOf(read(cwd, 'kind.yaml'));
    expect(nodes.map(({ extraMounts }) => extraMounts?.length)).toEqual(
      nodes.map(({ role }) => (role === 'worker' ? undefined : 1)),
    );
    expect(kubeadmConfigPatches).toHaveLength(files['kind.yaml'].kubeadmConfigPatches?.length ?? 1);
    expect((await renderInto('kind', options)).changes).toEqual([]);
  });
});
