import { spawnSync } from 'node:child_process';
import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TARGETS } from '../src/core/distributions/index.js';
import { applyEdits } from '../src/core/documents/edit.js';
import { toYaml } from '../src/core/documents/emit.js';
import { firstRoot } from '../src/core/documents/parse.js';
import { editsToward } from '../src/core/documents/toward.js';
import { check, render, renderInto, writeRendering } from '../src/index.js';
import { cli, filesIn, folder, objectsOf, read } from './support/files.js';
import { CONF, config, connected, object, second, staticPod } from './support/manifests.js';

const POD = 'host/etc/kubernetes/manifests/kube-scheduler.yaml';
const COMMENTED = `# Owned by the platform team.
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
parallelism: 8 # measured in March
profiles:
  # For everything else.
  - schedulerName: default-scheduler
    pluginConfig:
      - name: NodeResourcesFit # the one that matters
        args:
          ignoredResources: [example.com/a] # counted elsewhere
`;
const COMMENTS = COMMENTED.match(/#.*/g);

const shownConfig = async (cwd, options) => {
  const { findings, schedulers } = await check({ cwd, paths: ['.'], showConfig: true, ...options });
  expect(findings.filter(({ severity }) => severity !== 'info').map(({ message }) => message)).toEqual([]);
  expect(schedulers).toHaveLength(1);
  return schedulers[0].config;
};

test.each([...TARGETS.keys()])('%s: a second change keeps the first, and a repeat changes nothing', async (target) => {
  const cwd = folder();
  const kubernetesVersion = '1.34';
  writeRendering(render(target, { set: ['parallelism=3'], kubernetesVersion }), cwd);
  const options = { cwd, into: '.', presets: ['bin-packing', 'high-throughput'], kubernetesVersion };
  expect((await renderInto(target, options)).changes).not.toEqual([]);
  const written = filesIn(cwd);
  expect(await renderInto(target, options)).toMatchObject({ changes: [], steps: [] });
  expect(filesIn(cwd)).toEqual(written);
  const shown = await shownConfig(cwd, { kubernetesVersion });
  expect(shown).toMatchObject({ parallelism: 3, clientConnection: { qps: 400 } });
  expect(JSON.stringify(shown)).toContain('MostAllocated');
});

test.each([...TARGETS.keys()])('%s keeps the comments of --config, or says that it does not', (target) => {
  const { files, notes } = render(target, { config: { text: COMMENTED }, presets: ['bin-packing'] });
  const text = files.map(({ content }) => content).join('');
  const lost = COMMENTS.filter((comment) => !text.includes(comment));
  expect(notes.some((note) => note.includes('comments'))).toBe(lost.length > 0);
  if (target !== 'kubespray') expect(lost).toEqual([]);
  expect(JSON.stringify(files.map(({ content }) => objectsOf(content)))).toMatch(/example.com\/a.*MostAllocated/);
});

test('any value is reached by edits, and a value that is there needs none', () => {
  const key = fc.constantFrom('a', 'b', 'name');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('x', 'y', 'no', 1, true),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
  }));
  const property = fc.property(value, value, (from, to) => {
    const source = { name: 'a.yaml', origin: 'file', text: toYaml({ kept: 1, own: from }) };
    const edits = editsToward(firstRoot(source).get('own'), to);
    const text = edits.length ? applyEdits(edits)?.get(source) : source.text;
    expect(objectsOf(text)).toEqual([{ kept: 1, own: to }]);
    expect(editsToward(firstRoot({ ...source, text }).get('own'), to)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

describe('a config', () => {
  test('keeps its comments, its line ends and its mode', async () => {
    const cwd = folder({ 'a.yaml': COMMENTED.replaceAll('\n', '\r\n') });
    chmodSync(join(cwd, 'a.yaml'), 0o600);
    await renderInto('config', { cwd, into: 'a.yaml', presets: ['bin-packing'], set: ['parallelism=4'] });
    const text = read(cwd, 'a.yaml');
    expect([text.match(/#.*/g), /[^\r]\n/.test(text)]).toEqual([COMMENTS, false]);
    expect(text).toContain('parallelism: 4 # measured in March');
    expect(statSync(join(cwd, 'a.yaml')).mode & 0o777).toBe(0o600);
  });

  test('gets --config laid over it, profile by profile', async () => {
    const cwd = folder({ 'a.yaml': COMMENTED });
    const profiles = [{ percentageOfNodesToScore: 9 }, { schedulerName: 'batch' }];
    await renderInto('config', { cwd, into: 'a.yaml', config: { profiles } });
    expect(objectsOf(read(cwd, 'a.yaml'))[0]).toMatchObject({
      parallelism: 8,
      profiles: [{ percentageOfNodesToScore: 9, pluginConfig: [{ name: 'NodeResourcesFit' }] }, profiles[1]],
    });
  });
});

describe('a static pod that has only flags', () => {
  const command = [
    'kube-scheduler',
    `--kubeconfig=${CONF}`,
    '--leader-elect=true',
    '--profiling=false',
    '--kube-api-qps',
    '120',
  ];
  const volumeMounts = [{ name: 'kubeconfig', mountPath: CONF }];
  const manifest = staticPod({ container: { command, volumeMounts } })[POD];
  manifest.spec.volumes.pop();

  test('gets a config in its own tree, into which the silenced flags move', async () => {
    const cwd = folder({ [POD]: manifest });
    const { changes } = await renderInto('static-pod', { cwd, into: POD, presets: ['single-node'] });
    expect(changes.map(({ file }) => file)).toEqual([POD, 'host/etc/kubernetes/scheduler-config.yaml']);
    expect(read(cwd, POD)).not.toMatch(/profiling|qps|120/);
    expect(await shownConfig(cwd, { hostRoot: 'host' })).toMatchObject({
      enableProfiling: false,
      leaderElection: { leaderElect: false },
      clientConnection: { qps: 120, kubeconfig: CONF },
    });
  });

  test('takes up a config that lies there unused', async () => {
    const cwd = folder({ [POD]: manifest, 'host/etc/kubernetes/scheduler-config.yaml': COMMENTED });
    await renderInto('static-pod', { cwd, into: POD, presets: ['bin-packing'] });
    expect(read(cwd, 'host/etc/kubernetes/scheduler-config.yaml').match(/#.*/g)).toEqual(COMMENTS);
    expect(await shownConfig(cwd, { hostRoot: 'host' })).toMatchObject({ parallelism: 8 });
  });

  test('gets no RBAC file in the folder that the kubelet reads', async () => {
    const cwd = folder({ [POD]: manifest });
    await renderInto('static-pod', { cwd, into: POD, grants: ['list:configmaps'] });
    expect(Object.keys(filesIn(cwd))).toEqual([
      POD,
      'host/etc/kubernetes/scheduler-config.yaml',
      'scheduler-rbac.yaml',
    ]);
  });

  test('is told that its generator will erase the change', async () => {
    const settings = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' };
    const cwd = folder({ [POD]: manifest, 'host/etc/kubernetes/kubeadm-config.yaml': settings });
    const { notes } = await renderInto('static-pod', { cwd, into: POD, presets: ['bin-packing'] });
    expect(notes.join('\n')).toMatch(/--config=.* next kubeadm upgrade erases/);
  });
});

describe('a second scheduler', () => {
  test('whose election is turned on gets a lease of its own, and the right to it', async () => {
    const files = second();
    const cwd = folder(files);
    await renderInto('deployment', { cwd, into: 'deployment.yaml', presets: ['scale-from-zero'] });
    expect(await shownConfig(cwd)).toMatchObject({ leaderElection: { leaderElect: true, resourceName: 'batch' } });
  });

  test('keeps the rights of an earlier run', async () => {
    const cwd = folder(second());
    for (const grant of ['list:configmaps', 'list:limitranges', 'list:configmaps'])
      await renderInto('deployment', { cwd, into: '.', grants: [grant] });
    const added = Object.entries(filesIn(cwd)).filter(([name]) => name.startsWith('scheduler-rbac'));
    expect(added.map(([, text]) => objectsOf(text)[0].rules[0].resources)).toEqual([['limitranges'], ['configmaps']]);
  });

  test('under a kustomization is changed in its own files', async () => {
    const files = second();
    const cwd = folder({ ...files, 'kustomization.yaml': { resources: Object.keys(files) } });
    const { changes } = await renderInto('deployment', { cwd, into: '.', presets: ['bin-packing'] });
    expect(changes.map(({ file }) => file)).toEqual(['config.yaml']);
  });
});

describe('nothing is written', () => {
  const plane = (name) =>
    object(
      'TenantControlPlane',
      name,
      'lab',
      { spec: { kubernetes: { version: 'v1.34.3' } } },
      'kamaji.clastix.io/v1alpha1',
    );
  const shared = `${toYaml(config())}profiles:\n  - schedulerName: a\n    plugins: &same {score: {disabled: [{name: ImageLocality}]}}\n  - schedulerName: b\n    plugins: *same\n`;

  test.each([
    ['for a file that is not there', 'kamaji', {}, /cannot read a.yaml/],
    ['for a file of another kind', 'kubeadm', { 'a.yaml': plane('a') }, /nothing that the target kubeadm.*kamaji/],
    ['for a broken file', 'kamaji', { 'a.yaml': 'kind: TenantControlPlane\n spec: [\n' }, /a.yaml:2/],
    ['for several schedulers', 'kamaji', { 'a.yaml': [plane('a'), plane('b')] }, /several.*--name[^]*lab\/a[^]*lab\/b/],
    ['for a config that is invalid', 'config', { 'a.yaml': config({ parallelism: 0 }) }, /a.yaml:3: parallelism/],
    ['where the config is not in the input', 'static-pod', { 'a.yaml': staticPod()[POD] }, /--host-root/],
    ['for lines that end in CR alone', 'config', { 'a.yaml': shared.replaceAll('\n', '\r') }, /carriage return/],
    ['where an anchor would spread the change', 'config', { 'a.yaml': shared }, /a.yaml:\d.*anchor/],
  ])('%s', async (_, target, files, message) => {
    const cwd = folder(files);
    const before = filesIn(cwd);
    const set = ['profiles[0].plugins.score.disabled[0].name=TaintToleration'];
    await expect(renderInto(target, { cwd, into: 'a.yaml', set })).rejects.toThrow(message);
    expect(filesIn(cwd)).toEqual(before);
  });

  test("into a config that is only guessed to be the scheduler's", async () => {
    const files = staticPod();
    const cwd = folder({ 'a.yaml': files[POD], 'other/cluster/kube-scheduler-config.yaml': connected(CONF) });
    await expect(renderInto('static-pod', { cwd, into: 'a.yaml' })).rejects.toThrow(/only a guess that other/);
  });

  test('through a link in the place of host/, and the other files stay too', async () => {
    const [cwd, elsewhere] = [folder({ 'a.yaml': 'kube-scheduler-arg: [v=2]\n' }), folder()];
    symlinkSync(elsewhere, join(cwd, 'host'));
    await expect(renderInto('k3s', { cwd, into: 'a.yaml', presets: ['bin-packing'] })).rejects.toThrow('symbolic link');
    expect([read(cwd, 'a.yaml'), filesIn(elsewhere)]).toEqual(['kube-scheduler-arg: [v=2]\n', {}]);
  });

  test('with --diff, whose output applies as a patch', async () => {
    const cwd = folder({ 'a.yaml': [plane('a'), plane('b')], 'b.yaml': connected(CONF, { parallelism: 2 }) });
    const args = ['render', 'kamaji', '--into', 'a.yaml', '--name', 'b', '--config', 'b.yaml'];
    const before = filesIn(cwd);
    const { status, stdout, stderr } = cli([...args, '--diff'], { cwd });
    expect([status, stderr, filesIn(cwd)]).toEqual([0, expect.stringContaining('would write a.yaml'), before]);
    expect(spawnSync('patch', ['-p0'], { cwd, input: stdout }).status).toBe(0);
    expect(cli(args, { cwd })).toMatchObject({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining('needs no change'),
    });
    expect(objectsOf(read(cwd, 'a.yaml'))[0]).toEqual(plane('a'));
  });
});

describe("a silenced flag's comments move with it", () => {
  const kubeadm = (more = '') => `apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
scheduler:
  extraArgs:
    v: "2" # stays
    # Asked for by the audit.
    profiling: "false" # since May
${more}`;
  const MOVED = '# Asked for by the audit.\n# since May\nenableProfiling: false\n';
  const PATH = '/etc/kubernetes/scheduler-config.yaml';

  test('into a new config', async () => {
    const cwd = folder({ 'a.yaml': kubeadm() });
    await renderInto('kubeadm', { cwd, into: 'a.yaml', presets: ['bin-packing'] });
    expect([read(cwd, 'a.yaml').match(/#.*/g), read(cwd, 'host', PATH)]).toEqual([
      ['# stays'],
      expect.stringContaining(MOVED),
    ]);
  });

  test.each([
    ['by render', (cwd) => renderInto('kubeadm', { cwd, into: 'a.yaml' })],
    ['by --fix', (cwd) => check({ cwd, paths: ['.'], fix: true })],
  ])('into the config that is there, %s', async (_, change) => {
    const wired = `    config: ${PATH}\n  extraVolumes: [{name: own, hostPath: ${PATH}, mountPath: ${PATH}}]\n`;
    const cwd = folder({ 'a.yaml': kubeadm(wired), [`host${PATH}`]: connected(CONF) });
    await change(cwd);
    expect([read(cwd, 'a.yaml').match(/#.*/g), read(cwd, 'host', PATH)]).toEqual([
      ['# stays'],
      expect.stringContaining(MOVED),
    ]);
  });

  test.each([
    ['talos', 'cluster:\n  scheduler:\n    extraArgs:\n      # why\n      kube-api-qps: "70" # so\n'],
    ['kubespray', 'kube_version: 1.34.3\nkube_kubeadm_scheduler_extra_args:\n  # why\n  kube-api-qps: 70 # so\n'],
    [
      'kops',
      'apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nspec:\n  kubeScheduler:\n    # why\n    enableProfiling: false # so\n',
    ],
    ['k3s', 'kube-scheduler-arg:\n  # why\n  - kube-api-qps=70 # so\n'],
  ])('under %s', async (target, text) => {
    const cwd = folder({ 'a.yaml': text });
    await renderInto(target, { cwd, into: 'a.yaml', presets: ['bin-packing'] });
    expect(Object.values(filesIn(cwd)).join('')).toMatch(/# why\n *# so\n *(qps: 70|enableProfiling: false)\n/);
  });
});

test('a config that was given to the pod by hand is the start of the one that kubeadm gets', async () => {
  const settings = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' };
  const cwd = folder({ ...staticPod({ fields: { parallelism: 5 } }), 'kubeadm.yaml': settings });
  const { notes } = await renderInto('kubeadm', { cwd, into: 'kubeadm.yaml', presets: ['high-throughput'] });
  expect(objectsOf(read(cwd, 'host/etc/kubernetes/scheduler-config.yaml'))).toMatchObject([
    { parallelism: 5, percentageOfNodesToScore: 5 },
  ]);
  expect(notes[0]).toContain('starts from host/etc/kubernetes/kube-scheduler-config.yaml');
});
