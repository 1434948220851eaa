import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { CONF, connected, object, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const [V3, V4] = ['kubeadm.k8s.io/v1beta3', 'kubeadm.k8s.io/v1beta4'];
const PATH = '/etc/kubernetes/own.yaml';
const PATCHES = '/etc/kubernetes/patches';

const cluster = (scheduler = {}, more = {}) => ({
  apiVersion: V4,
  kind: 'ClusterConfiguration',
  kubernetesVersion: 'v1.34.3',
  scheduler,
  ...more,
});
const alone = (...args) => ({ 'kubeadm.yaml': cluster(...args) });
const init = { apiVersion: V4, kind: 'InitConfiguration', patches: { directory: PATCHES } };
const patched = (patches, scheduler = {}, ...documents) => ({
  'kubeadm.yaml': [cluster(scheduler), init, ...documents],
  ...Object.fromEntries(Object.entries(patches).map(([name, patch]) => [`patches/${name}`, patch])),
});
const container = (fields, spec = {}) => ({ spec: { containers: [{ name: 'kube-scheduler', ...fields }], ...spec } });
const flags = (...pairs) => ({ extraArgs: pairs.map(([name, value]) => ({ name, value })) });
const volume = (name, path = '/etc/own', more = {}) => ({ name, hostPath: path, mountPath: path, ...more });
const addFlag = (value) => toYaml([{ op: 'add', path: '/spec/containers/0/command/-', value }]);
const controlPlane = (kubeadmConfigSpec) => ({
  'a.yaml': object(
    'KubeadmControlPlane',
    'a',
    'lab',
    { spec: { version: 'v1.34.1', kubeadmConfigSpec } },
    'controlplane.cluster.x-k8s.io/v1beta2',
  ),
});
const gapsOf = ({ notChecked }) => notChecked.map(({ code }) => code);
const placesOf = ({ findings }) =>
  findings.map(({ severity, rule, file, line }) => `${severity} ${rule} ${file}:${line}`);

ruleCases('launcher-setting', {
  valid: {
    'a volume called kubeconfig that still brings the kubeconfig': alone({
      extraVolumes: [volume('kubeconfig', '/etc/kubernetes')],
    }),
    'repeats that a later patch release leaves in order': alone(flags(['v', '5'], ['v', '2']), {
      kubernetesVersion: 'v1.34.4',
    }),
    'repeats that add up': alone(
      flags(['feature-gates', 'ContextualLogging=true'], ['feature-gates', 'AllAlpha=false']),
    ),
    'a variable of extraEnvs in a flag': alone({
      ...flags(['v', '$(LEVEL)']),
      extraEnvs: [{ name: 'LEVEL', value: '2' }],
    }),
    'a placeholder for a volume': alone({ extraVolumes: [volume('${NAME}', '/a', { pathType: '${TYPE}' })] }),
    'a patch with the header of a Pod': patched({
      'kube-scheduler.yaml': {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'kube-scheduler' },
        ...container({ args: ['--v=2'] }),
      },
    }),
    'a port that a patch moves the probes to': patched(
      {
        'kube-scheduler.yaml': container({
          ports: [{ $patch: 'replace' }, { name: 'probe-port', containerPort: 1234 }],
        }),
      },
      flags(['secure-port', '1234']),
    ),
    'a strategic patch with a document of comments': patched({
      'kube-scheduler.yaml': `# a\n---\n${toYaml(container({}))}`,
    }),
    'a worker that joins without the patches': patched(
      { 'kube-scheduler.yaml': container({}) },
      {},
      { apiVersion: V4, kind: 'JoinConfiguration' },
    ),
  },
  invalid: {
    "a volume named like kubeadm's own": {
      files: alone({ extraVolumes: [volume('kubeconfig')] }),
      says: /scheduler\.conf is not mounted/,
      marks: 'name: kubeconfig',
      fixed: 'name: own',
    },
    'two volumes of one name': {
      files: alone({ extraVolumes: [volume('a'), volume('a', '/b')] }),
      severity: 'warning',
      says: /only the last/,
      marks: 'name: a',
    },
    'a name that the kubelet refuses': {
      files: alone({ extraVolumes: [volume('own.yaml')] }),
      says: /DNS label/,
      marks: 'name: own.yaml',
    },
    'an unknown pathType': {
      files: alone({ extraVolumes: [volume('a', '/a', { pathType: 'file' })] }),
      says: /Did you mean File/,
      marks: 'pathType: file',
    },
    "a second mount at the kubeconfig's path": {
      files: alone({ extraVolumes: [volume('a', CONF)] }),
      says: /two volumes/,
      marks: `mountPath: ${CONF}`,
    },
    'a quoted boolean': {
      files: alone({ extraVolumes: [volume('a', '/a', { readOnly: 'true' })] }),
      says: /kubeadm refuses/,
      marks: 'readOnly: "true"',
    },
    'a misspelt key': {
      files: alone({ extraargs: [] }),
      severity: 'warning',
      says: /Did you mean extraArgs/,
      marks: 'extraargs:',
    },
    'a misspelt section': {
      files: alone({}, { schedular: flags(['v', '2']) }),
      severity: 'warning',
      says: /ignores it/,
      marks: 'schedular:',
    },
    'extraEnvs under v1beta3': {
      files: alone({ extraEnvs: [] }, { apiVersion: V3 }),
      severity: 'warning',
      says: /came with v1beta4/,
      marks: 'extraEnvs:',
    },
    'repeats that are sorted': {
      files: alone(flags(['v', '5'], ['v', '2'])),
      severity: 'warning',
      says: /sorts the values/,
      marks: 'name: v',
    },
    'v1beta4 two releases early': {
      files: alone({}, { kubernetesVersion: 'v1.29.1' }),
      says: /only from 1\.31/,
      marks: `apiVersion: ${V4}`,
    },
    'v1beta4 for a release that the next kubeadm can set up': {
      files: alone(),
      options: { kubernetesVersion: '1.30' },
      severity: 'warning',
      says: /assumes that kubeadm is of the same release/,
      marks: `apiVersion: ${V4}`,
    },
    'a version that never was': {
      files: alone({}, { apiVersion: 'kubeadm.k8s.io/v1beta9' }),
      says: /no API version/,
      marks: 'apiVersion: kubeadm.k8s.io/v1beta9',
    },
    'a patch named .yml': {
      files: patched({ 'kube-scheduler.yml': container({ args: ['--nope'] }) }),
      severity: 'warning',
      says: /ignores the patch/,
      marks: 'spec:',
    },
    'a patch with an unknown type': {
      files: patched({ 'kube-scheduler+smp.yaml': container({}) }),
      says: /no known type/,
      marks: 'spec:',
    },
    'a JSON patch without +json': {
      files: patched({ 'kube-scheduler.yaml': addFlag('--v=2') }),
      says: /put \+json/,
      marks: '- op: add',
    },
    'a JSON patch into a list that is not there': {
      files: patched({ 'kube-scheduler+json.yaml': addFlag('--v=2').replace('command', 'args') }),
      says: /leads to nothing/,
      marks: 'path: /spec/containers/0/args/-',
    },
    'a merge patch with a document of comments': {
      files: patched({ 'kube-scheduler+merge.yaml': '# a\n---\nspec: {}\n' }),
      says: /only comments/,
      marks: '# a',
    },
    'a patch for another container': {
      files: patched({ 'kube-scheduler.yaml': container({ name: 'scheduler', args: ['--v=2'] }) }),
      says: /has no image/,
      marks: 'name: scheduler',
    },
    'a command that drops extraArgs': {
      files: patched(
        {
          'kube-scheduler.yaml': container({
            command: ['kube-scheduler', `--kubeconfig=${CONF}`, '--bind-address=127.0.0.1'],
          }),
        },
        flags(['v', '2']),
      ),
      severity: 'warning',
      says: /does not get --v/,
      marks: 'command:',
    },
    'an upgrade without the patches': {
      files: patched(
        { 'kube-scheduler.yaml': container({}) },
        {},
        { apiVersion: V4, kind: 'UpgradeConfiguration', apply: { forceUpgrade: true } },
      ),
      severity: 'warning',
      says: /apply\.patches\.directory is not set/,
      marks: 'apply:',
      fixed: `    directory: ${PATCHES}`,
    },
    'a name that Cluster API gets twice': {
      files: controlPlane({ clusterConfiguration: { scheduler: flags(['v', '2'], ['v', '3']) } }),
      says: /more than once/,
      marks: 'name: v',
    },
  },
});

describe('the patched pod', () => {
  test.each([
    ['a flag', 'kube-scheduler+json.yaml', addFlag('--nope=1'), 'error flag-invalid', 3],
    [
      'a probe',
      'kube-scheduler.yaml',
      container({ livenessProbe: { httpGet: { scheme: 'HTTP' } } }),
      'error probe-mismatch',
      6,
    ],
    [
      'a user',
      'kube-scheduler.yaml',
      container({ securityContext: { runAsUser: 1000 } }),
      'warning container-cannot-start',
      5,
    ],
    ['an image', 'kube-scheduler.yaml', container({ image: 'Not An Image' }), 'error container-cannot-start', 4],
  ])('has %s of the patch, and the finding points there', async (_, name, patch, found, line) => {
    expect(placesOf(await checkFiles(patched({ [name]: patch })))).toEqual([`${found} patches/${name}:${line}`]);
  });

  test('reads a config that only patches pass and mount, and is the one scheduler', async () => {
    const mount = container(
      { volumeMounts: [{ name: 'own', mountPath: PATH }] },
      { volumes: [{ name: 'own', hostPath: { path: PATH } }] },
    );
    const files = patched({
      'kube-scheduler0.yaml': { kind: 'Pod', ...mount },
      'kube-scheduler1+json.yaml': addFlag(`--config=${PATH}`),
    });
    const report = await checkFiles({
      ...files,
      'own.yaml': connected(CONF, { profiles: [{ schedulerName: 'mine' }, { schedulerName: 'default-scheduler' }] }),
    });
    expect([summaryOf(report), gapsOf(report), report.schedulers.map(({ profiles }) => profiles)]).toEqual([
      [],
      [],
      [['mine', 'default-scheduler']],
    ]);
  });

  test('gets the files in the order of their names', async () => {
    const files = patched({
      'kube-scheduler10.yaml': container({ args: ['--nope'] }),
      'kube-scheduler9.yaml': container({ args: ['--v=2'] }),
    });
    expect(summaryOf(await checkFiles(files))).toEqual([]);
  });

  test('is only a guess where nothing names the folder', async () => {
    const { findings } = await checkFiles({ ...alone(), 'patches/kube-scheduler+json.yaml': addFlag('--nope=1') });
    expect(findings).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('kubeadm is given the patches in patches') },
    ]);
  });

  test("comes from the node's folder", async () => {
    const files = { ...patched({}), [`host${PATCHES}/kube-scheduler+json.yaml`]: addFlag('--nope=1') };
    expect(summaryOf(await checkFiles(files, { paths: ['kubeadm.yaml'] }))).toEqual(['error flag-invalid']);
  });

  test("comes from Cluster API's files", async () => {
    const { patches } = init;
    const files = [{ path: `${PATCHES}/kube-scheduler+json.yaml`, content: addFlag('--nope=1') }];
    const report = await checkFiles(
      controlPlane({ files, initConfiguration: { patches }, joinConfiguration: { patches } }),
    );
    expect(report.findings).toMatchObject([
      { rule: 'flag-invalid', excerpt: { lines: expect.arrayContaining([expect.stringContaining('--nope')]) } },
    ]);
  });

  test.each([
    ['that are not in the input', patched({})],
    ['that are a template', patched({ 'kube-scheduler+json.yaml.j2': addFlag('--nope={{ a }}') })],
    [
      'that nothing uses',
      {
        'a.yaml': object('Namespace', 'a'),
        'patches/kube-scheduler.yaml': { kind: 'Pod', ...container({ args: ['--nope'] }) },
      },
    ],
  ])('is not known with patches %s', async (_, files) => {
    const report = await checkFiles(files);
    expect([summaryOf(report), gapsOf(report)]).toEqual([[], ['patches']]);
  });

  test('shows no hand edit where a patch explains the difference', async () => {
    const pod = staticPod({ args: ['--v=4'] });
    const path = '/etc/kubernetes/kube-scheduler-config.yaml';
    const section = { ...flags(['config', path]), extraVolumes: [volume('config', path)] };
    const rules = async (flag) =>
      summaryOf(await checkFiles({ ...pod, ...patched({ 'kube-scheduler+json.yaml': addFlag(flag) }, section) }));
    expect(await rules('--v=4')).not.toContain('warning hand-edit-lost');
    expect(await rules('--v=3')).toContain('warning hand-edit-lost');
  });
});

describe('render --into', () => {
  const stored = object('ConfigMap', 'kubeadm-config', 'kube-system', {
    data: { ClusterConfiguration: toYaml(cluster(null)) },
  });
  const image = 'registry.k8s.io/scheduler-plugins/kube-scheduler:v0.34.7';

  test.each([
    [
      'a config with flags',
      `# mine\n${toYaml(cluster(flags(['kube-api-qps', '80']), { clusterName: 'lab' }))}`,
      /kubeadm init --config a\.yaml/,
    ],
    ['v1beta3 without a section', cluster(null, { apiVersion: V3 }), /upload-config/],
    ['an InitConfiguration alone', { apiVersion: V4, kind: 'InitConfiguration' }, /kubeadm init/],
    ['the stored ConfigMap', stored, /kubectl apply -f a\.yaml/],
    ['a KubeadmControlPlane', controlPlane({})['a.yaml'], /management cluster/],
  ])('wires %s, once', async (_, content, step) => {
    const cwd = folder({ 'a.yaml': content });
    const options = { cwd, into: 'a.yaml', presets: ['single-node'], image };
    const { steps, notes } = await renderInto('kubeadm', options);
    expect(steps.join('\n')).toMatch(step);
    expect(notes.join('\n')).not.toMatch(/The result has|could not/);
    expect(Object.values(filesIn(cwd)).join('')).toMatch(/leader-elect[^]*"false"/);
    const report = await checkFiles({}, {}, cwd);
    expect([summaryOf(report), gapsOf(report), report.schedulers.length]).toEqual([[], [], 1]);
    expect(Object.values(filesIn(cwd)).join('')).toContain(image);
    expect((await renderInto('kubeadm', options)).changes).toEqual([]);
  });

  test('keeps the other settings and the comments, and moves a flag that the config silences', async () => {
    const cwd = folder({
      'a.yaml': `# mine\n${toYaml(cluster(flags(['kube-api-qps', '80'], ['v', '2']), { clusterName: 'lab' }))}`,
    });
    await renderInto('kubeadm', { cwd, into: 'a.yaml', presets: ['bin-packing'] });
    const path = '/etc/kubernetes/scheduler-config.yaml';
    expect(read(cwd, 'a.yaml')).toMatch(/^# mine/);
    expect(objectsOf(read(cwd, 'a.yaml'))).toMatchObject([
      { clusterName: 'lab', scheduler: flags(['v', '2'], ['config', path]) },
    ]);
    expect(objectsOf(read(cwd, 'host', path))[0].clientConnection).toEqual({ kubeconfig: CONF, qps: 80 });
  });

  test('puts the patch for an image beside the others, and later changes it there', async () => {
    const cwd = folder(patched({ 'kube-scheduler.yaml': container({ args: ['--v=2'] }) }));
    for (const tag of [1, 2])
      await renderInto('kubeadm', { cwd, into: 'kubeadm.yaml', image: `example.com/own:${tag}` });
    expect(read(cwd, 'patches/kube-scheduler-image+strategic.yaml')).toContain('example.com/own:2');
  });
});
