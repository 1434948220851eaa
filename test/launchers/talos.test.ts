import { describe, expect, test } from 'vitest';
import { toYaml, toYamlDocuments } from '../../src/core/documents/emit.js';
import { render, renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { object, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const DELETE = { $patch: 'delete' };
const section = (scheduler) => ({ cluster: { scheduler } });
const document = (settings) => ({ apiVersion: 'v1alpha1', kind: 'KubeSchedulerConfig', ...settings });
const profile = (schedulerName = 'default-scheduler') => ({ config: { profiles: [{ schedulerName }] } });
const machine = (scheduler, type = 'controlplane') => ({
  version: 'v1alpha1',
  machine: { type },
  cluster: { scheduler: scheduler && { image: STOCK, ...scheduler } },
});
const machine114 = (settings) => [machine(), document({ image: STOCK, ...settings })];
const operation = (op, path, value) => ({ op, path: `/cluster/scheduler/${path}`, value });
const inline = (...documents) => toYamlDocuments(documents).replaceAll('$patch', '$$$$patch');
const BOSS = { hostname: 'boss', ipAddress: '192.0.2.1', controlPlane: true };
const HAND = { hostname: 'hand', ipAddress: '192.0.2.2', controlPlane: false };
const talconfig = (patches, more) => ({
  'talconfig.yaml': {
    clusterName: 'lab',
    endpoint: 'https://192.0.2.1:6443',
    talosVersion: 'v1.11.5',
    kubernetesVersion: 'v1.33.2',
    nodes: [BOSS, HAND],
    controlPlane: patches && { patches },
    ...more,
  },
});
const OTHER = { 'other.yaml': object('Namespace', 'lab') };
const STATED = { kubernetesVersion: '1.34' };
const BAD = section({ extraArgs: { 'no-such-flag': '1' } });
const volume = { hostPath: '/var/a', mountPath: '/a', readonly: true };
const placesOf = ({ findings }) =>
  findings.map(({ severity, rule, file, line }) => `${severity} ${rule} ${file}:${line}`);

ruleCases('launcher-setting', {
  valid: {
    'every key of the section': {
      'a.yaml': machine({
        ...profile(),
        extraArgs: { v: 2, 'bind-address': '0.0.0.0', 'feature-gates': ['AllBeta=true'] },
        extraVolumes: [volume, { ...volume, mountPath: '/b' }],
        env: { GOGC: 50 },
        resources: { requests: { cpu: 1 }, limits: { memory: '1Gi' } },
      }),
    },
    'a config of Talos 1.14': { 'a.yaml': machine114({ enabled: true, ...profile() }) },
    'the address ::1': { 'a.yaml': section({ extraArgs: { 'bind-address': '::1' } }) },
    'a word that only Kubernetes takes for a boolean': {
      'a.yaml': 'cluster:\n  scheduler:\n    config:\n      leaderElection: {resourceName: no}\n',
    },
    'a flag that is filled from env': { 'a.yaml': section({ env: { level: '2' }, extraArgs: { v: '$(level)' } }) },
    'an empty value, which takes a flag away': { 'a.yaml': section({ extraArgs: { 'bind-address': '' } }) },
    "a chart's values": { 'values.yaml': section({ replicas: 2, extraArgs: { queue: 'a' } }), ...OTHER },
    'profiles of different names in two patches': talconfig([
      inline(section(profile())),
      inline(section(profile('b'))),
    ]),
    'a patch that deletes the config first': talconfig([
      inline(section(profile())),
      inline(section({ config: DELETE }), section(profile())),
    ]),
    'a deletion after the settings, which Talos applies first': talconfig([
      inline(section(profile())),
      inline(section(profile()), section({ config: DELETE })),
    ]),
    'a JSON patch that replaces the profiles': talconfig([
      inline(section(profile())),
      toYaml([operation('replace', 'config/profiles', profile().config.profiles)]),
    ]),
    'two patches that nothing joins': { 'a.yaml': section(profile()), 'b.yaml': section(profile()) },
    "a patch beside a worker's config": { 'a.yaml': machine(profile(), 'worker'), 'b.yaml': section(profile()) },
    "a patch in another cluster's folder": { 'a/a.yaml': machine(profile()), 'b/b.yaml': section(profile()) },
    'a deletion from a config that is not in the input': { 'a.yaml': section({ extraArgs: { v: DELETE } }) },
    'a deletion of a flag that is set': talconfig([
      inline(BAD),
      inline(section({ extraArgs: { 'no-such-flag': DELETE } })),
    ]),
    'a deletion of a volume that is there': talconfig([
      inline(section({ extraVolumes: [volume] })),
      inline(section({ extraVolumes: [{ mountPath: '/a', ...DELETE }] }), section({ extraVolumes: [volume] })),
    ]),
    'a move from the document to the section': talconfig(
      [inline(document(DELETE), section({ extraVolumes: [volume] }))],
      {
        talosVersion: 'v1.14.0',
      },
    ),
    'the document where the version of Talos is not known': talconfig([inline(document(profile()))], {
      talosVersion: '${talos}',
    }),
    "a worker's patch": { ...talconfig([], { worker: { patches: ['@w.yaml'] } }), 'w.yaml': BAD },
    'patches that a node overrides': talconfig([inline(BAD)], {
      nodes: [{ ...BOSS, overridePatches: true, patches: [inline(section(profile()))] }],
    }),
    'a variable that only the environment sets': talconfig([inline(section({ config: { parallelism: '${N}' } }))]),
    'a variable that is encrypted': {
      ...talconfig([inline(section({ config: { parallelism: '${N}' } }))]),
      'talenv.yaml': 'N: 0\n',
      'talenv.sops.yaml': 'N: ENC[AES256_GCM,data:AA,type:int]\n',
    },
  },
  invalid: {
    'a profile that two patches of a talconfig have': {
      files: {
        ...talconfig(['@./p/a.yaml'], { patches: [inline(section(profile()))] }),
        'p/a.yaml': section(profile()),
      },
      says: /default-scheduler is there twice.*appends the lists.*p\/a.yaml:5 has it too/,
      marks: 'schedulerName: default-scheduler',
    },
    'a patch that is listed twice': {
      files: { ...talconfig(['@a.yaml', '@a.yaml']), 'a.yaml': section(profile()) },
      says: /this patch is applied twice/,
      marks: 'schedulerName: default-scheduler',
    },
    'a profile that a JSON patch appends': {
      files: talconfig([
        inline(section(profile())),
        toYaml([operation('add', 'config/profiles/-', { schedulerName: 'default-scheduler' })]),
      ]),
      says: /is there twice/,
      marks: 'value:',
    },
    'a profile that the machine config beside a patch has': {
      files: { 'out/controlplane.yaml': machine(profile()), 'patches/a.yaml': section(profile()) },
      severity: 'warning',
      says: /is there twice.*assumes that patches\/a.yaml is yet to be applied to out\/controlplane.yaml/,
      marks: 'schedulerName: default-scheduler',
    },
    'a volume that two patches have': {
      files: talconfig([inline(section({ extraVolumes: [volume] })), inline(section({ extraVolumes: [volume] }))]),
      says: /Two volumes get the name a.*appends the lists/,
      marks: 'mountPath: /a',
    },
    'a misspelt key': {
      files: { 'a.yaml': section({ extraArg: { v: '2' } }) },
      says: /no key extraArg in cluster.scheduler.*Write extraArgs/,
      marks: 'extraArg:',
      fixed: 'extraArgs:',
    },
    "a volume with Kubernetes' spelling": {
      files: { 'a.yaml': section({ extraVolumes: [{ hostPath: '/a', mountPath: '/a', readOnly: true }] }) },
      says: /Write readonly/,
      marks: 'readOnly: true',
      fixed: 'readonly: true',
    },
    'a field of the config beside it': {
      files: { 'a.yaml': section({ parallelism: 2 }) },
      says: /Move it under config/,
      marks: 'parallelism: 2',
    },
    'volumes in the document': {
      files: { 'a.yaml': document({ extraVolumes: [volume] }) },
      says: /no key extraVolumes in a KubeSchedulerConfig document.*use cluster.scheduler/,
      marks: 'extraVolumes:',
    },
    'flags as a list': {
      files: { 'a.yaml': section({ extraArgs: ['--v=2'] }) },
      says: /extraArgs must be a mapping/,
      marks: 'extraArgs:',
    },
    'a list of values before Talos 1.13': {
      files: talconfig([inline(section({ extraArgs: { v: ['2'] } }))]),
      says: /only from 1.13 on/,
      marks: 'v:',
    },
    'a resource other than cpu and memory': {
      files: { 'a.yaml': section({ resources: { limits: { pods: '1' } } }) },
      says: /only cpu and memory/,
      marks: 'pods: "1"',
    },
    'both forms in one config': {
      files: { 'a.yaml': [machine({}), document({ image: STOCK })] },
      says: /refuses cluster.scheduler beside/,
      marks: 'scheduler:',
    },
    'the old switch beside the document': {
      files: { 'a.yaml': [{ machine: { controlPlane: { scheduler: { disabled: false } } } }, document({})] },
      says: /refuses machine.controlPlane.scheduler beside/,
      marks: 'scheduler:',
    },
    'the section in a talconfig for Talos 1.14': {
      files: talconfig([inline(section(profile()))], { talosVersion: 'v1.14.1' }),
      says: /generated for Talos 1.14 or later has the document/,
      marks: 'scheduler:',
    },
    'the rendered patch beside a config of Talos 1.14': {
      files: { 'a.yaml': machine114({}), 'b.yaml': render('talos').files[0].content },
      severity: 'warning',
      says: /refuses cluster.scheduler beside.*assumes/,
      marks: 'scheduler:',
    },
    'the document before Talos 1.14': {
      files: talconfig([inline(document(profile()))]),
      says: /only from 1.14 on/,
      marks: 'kind: KubeSchedulerConfig',
    },
    'the document in a global patch, with workers': {
      files: talconfig([], { talosVersion: 'v1.14.0', patches: [inline(document(profile()))] }),
      says: /config of a worker/,
      marks: 'kind: KubeSchedulerConfig',
    },
    'a whole config whose document has no image': {
      files: { 'a.yaml': [machine(), document({})] },
      says: /without an image/,
      marks: 'kind: KubeSchedulerConfig',
    },
    'an address that the probes do not ask': {
      files: { 'a.yaml': section({ extraArgs: { 'bind-address': '192.0.2.1' } }) },
      says: /probes localhost/,
      marks: 'bind-address: 192.0.2.1',
    },
    'a deletion of one profile': {
      files: { 'a.yaml': section({ config: { profiles: [{ schedulerName: 'a', ...DELETE }] } }) },
      says: /cannot delete from this list/,
      marks: '$patch: delete',
    },
    'settings beside a deletion': {
      files: { 'a.yaml': section({ config: { ...DELETE, parallelism: 2 } }) },
      severity: 'warning',
      says: /drops the settings/,
      marks: '$patch: delete',
    },
    'a deletion of what is not there': {
      files: { ...talconfig(['@a.yaml']), 'a.yaml': inline(section({ extraArgs: { v: DELETE } })) },
      says: /fails to delete cluster.scheduler.extraArgs.v/,
      marks: 'v:',
    },
    'a deletion that talhelper takes for a variable': {
      files: { ...talconfig(['@a.yaml']), 'a.yaml': section({ config: DELETE }) },
      says: /Write \$\$patch/,
      marks: '$patch: delete',
      fixed: '$$patch',
    },
    'two main documents in a patch': {
      files: { 'a.yaml': [section(profile()), { machine: { network: {} } }] },
      severity: 'warning',
      says: /second document.*older than 1.14/,
      marks: 'machine',
    },
    'values of two types': {
      files: talconfig([1, '500m'].map((cpu) => inline(section({ resources: { requests: { cpu } } })))),
      says: /cannot merge resources.requests.cpu, which is a string here and a whole number/,
      marks: 'cpu: 500m',
    },
    'a JSON patch without the parent': {
      files: talconfig([toYaml([operation('add', 'extraArgs/v', '2')])]),
      says: /need the parent/,
      marks: 'path: /cluster/scheduler/extraArgs/v',
    },
    'a JSON patch from Talos 1.12 on': {
      files: talconfig([toYaml([operation('add', 'extraArgs', { v: '2' })])], { talosVersion: 'v1.12.0' }),
      says: /several documents/,
      marks: 'op: add',
    },
    'a field that an older Talos drops': {
      files: talconfig([inline(section({ config: { paralelism: 2 } }))]),
      severity: 'warning',
      says: /drops the unknown field paralelism.*Did you mean parallelism/,
      marks: 'paralelism: 2',
    },
  },
});

describe('check', () => {
  test('the probes stay on 10259', async () => {
    const report = await checkFiles({ 'a.yaml': section({ extraArgs: { 'secure-port': '10260' } }) });
    expect(placesOf(report)).toEqual(['error probe-mismatch a.yaml:4']);
  });

  test('a talconfig and its patches are one scheduler, and each finding is in its own file', async () => {
    const report = await checkFiles({
      ...talconfig(['@./a.yaml', '@./empty.yaml', '@./disks.yaml'], { patches: ['@${DIR}/b.yaml'] }),
      'talenv.yaml': '---\nDIR: "more" # a folder\nN=0\n',
      'a.yaml': section({ config: { percentageOfNodesToScore: 101 } }),
      'more/b.yaml': 'cluster:\n  scheduler:\n    config:\n      parallelism: ${N}\n',
      'empty.yaml': '',
      'disks.yaml': 'machine:\n{{- if .Debug }}\n  disks: []\n{{- end }}\n',
    });
    expect(placesOf(report)).toEqual(['error config-invalid a.yaml:4', 'error config-invalid more/b.yaml:4']);
    expect(report.schedulers).toMatchObject([{ distribution: 'talos', kubernetesVersion: '1.33' }]);
    expect(report.notChecked).toEqual([]);
  });

  test("global patches come after the role's and the node's", async () => {
    const withPort = (port) => [inline(section({ extraArgs: { 'secure-port': port } }))];
    const run = async (...ports) => {
      const [role, own, patches] = ports.map(withPort);
      return summaryOf(await checkFiles(talconfig(role, { nodes: [{ ...BOSS, patches: own }], patches })));
    };
    expect(await run('1', '2', '10259')).toEqual([]);
    expect(await run('1', '10259')).toEqual([]);
    expect(await run('10259', '10259', '3')).toEqual(['error probe-mismatch']);
  });

  test('nodes whose patches differ have a scheduler each', async () => {
    const nodes = [BOSS, { ...BOSS, hostname: 'b' }, { ...BOSS, hostname: 'c', patches: [inline(BAD)] }];
    const report = await checkFiles(talconfig([], { nodes }));
    expect(report.schedulers.map(({ name }) => name)).toEqual([
      'Talos control plane on boss and b',
      'Talos control plane on c',
    ]);
    expect(summaryOf(report)).toEqual(['error flag-invalid']);
  });

  test('a fault that the machine config beside a patch may mend is a warning, and any other an error', async () => {
    const election = (leaderElection) => ({ config: { leaderElection } });
    const patch = section(election({ renewDeadline: '8s' }));
    const both = await checkFiles({
      'a.yaml': machine(election({ leaseDuration: '6s', renewDeadline: '4s' })),
      'b.yaml': patch,
    });
    expect(summaryOf(both)).toEqual(['warning lease-timing']);
    const own = await checkFiles({ 'a.yaml': machine({ config: { parallelism: 0 } }), 'b.yaml': BAD });
    expect(placesOf(own)).toEqual(['error config-invalid a.yaml:8', 'error flag-invalid b.yaml:4']);
  });

  test('a JSON patch by itself is read', async () => {
    const patch = JSON.stringify([operation('add', 'config/parallelism', 0)]);
    expect(placesOf(await checkFiles({ 'a.json': patch }))).toEqual(['error config-invalid a.json:1']);
  });

  test.each([
    [
      'a patch that is not in the input',
      talconfig(['@gone.yaml', inline(section({ env: { A: DELETE } }))]),
      'talos-patch',
    ],
    ['a template', talconfig(['cluster:\n{{- if .Debug }}\n  scheduler: {}\n{{- end }}\n']), 'talos-patch'],
    [
      'an item of a list that is not in the input',
      { 'a.yaml': toYaml([operation('add', 'config/profiles/0/plugins', {})]) },
      'talos-patch',
    ],
    ['settings under an old key', talconfig([], { controlPlane: { inlinePatch: BAD } }), 'unknown-launcher'],
    ["a worker's config", { 'a.yaml': machine(BAD.cluster.scheduler, 'worker') }, 'talos-worker'],
    [
      'a disabled section',
      { 'a.yaml': { ...BAD, machine: { controlPlane: { scheduler: { disabled: true } } } } },
      'talos-disabled',
    ],
    ['a disabled document', { 'a.yaml': document({ enabled: false, ...BAD.cluster.scheduler }) }, 'talos-disabled'],
  ])('%s is named as not checked', async (_, files, code) => {
    const { findings, notChecked } = await checkFiles({ ...files, ...OTHER }, STATED);
    expect(findings).toEqual([]);
    expect(notChecked.map((gap) => gap.code)).toEqual([code]);
  });
});

describe('the mirror pod', () => {
  const [secrets, configs] = ['secrets', 'config'].map((kind) => `/system/${kind}/kubernetes/kube-scheduler`);
  function mirrorPod(...flags) {
    const command = [
      '/usr/local/bin/kube-scheduler',
      `--authentication-kubeconfig=${secrets}/kubeconfig`,
      '--authentication-tolerate-lookup-failure=false',
      `--authorization-kubeconfig=${secrets}/kubeconfig`,
      '--bind-address=127.0.0.1',
      `--config=${configs}/scheduler-config.yaml`,
      ...['--leader-elect=true', '--profiling=false', '--tls-min-version=VersionTLS13', ...flags],
    ];
    const volumeMounts = Object.entries({ secrets, configs, tmp: '/tmp' }).map(([name, mountPath]) => ({
      name,
      mountPath,
    }));
    const volumes = volumeMounts.map(({ name, mountPath: path }) =>
      name === 'tmp' ? { name, emptyDir: {} } : { name, hostPath: { path } },
    );
    const containers = [{ name: 'kube-scheduler', image: STOCK, command, volumeMounts }];
    const annotations = { 'kubernetes.io/config.mirror': 'a', 'talos.dev/config-version': '1' };
    return object('Pod', '', '', {
      metadata: { name: 'kube-scheduler-boss', namespace: 'kube-system', annotations },
      spec: { hostNetwork: true, securityContext: { runAsUser: 65536 }, containers, volumes },
    });
  }

  test('is one scheduler with its machine config', async () => {
    const report = await checkFiles({
      'a.yaml': machine({ extraArgs: { v: '2' }, ...profile() }),
      'pod.yaml': mirrorPod('--v=2'),
    });
    expect(report).toMatchObject({ findings: [], notChecked: [], schedulers: [{ distribution: 'talos' }] });
  });

  test('has a flag that the machine config would erase', async () => {
    const { findings } = await checkFiles({ 'a.yaml': machine({}), 'pod.yaml': mirrorPod('--v=4') });
    expect(findings).toMatchObject([{ rule: 'hand-edit-lost', remedy: 'Set v in cluster.scheduler.extraArgs.' }]);
  });

  test('may have a flag from another patch', async () => {
    expect((await checkFiles({ 'a.yaml': section(profile()), 'pod.yaml': mirrorPod('--v=4') })).findings).toEqual([]);
  });
});

describe('render', () => {
  test.each([
    [undefined, section, machine(profile()), /give --kind KubeSchedulerConfig/],
    ['KubeSchedulerConfig', document, machine114(profile()), /leave out --kind/],
  ])('with the kind %s, the patch replaces the config that a node has', async (kind, wrap, config, note) => {
    const { files, notes } = render('talos', { presets: ['bin-packing'], kind });
    expect(objectsOf(files[0].content)).toMatchObject([wrap({ config: DELETE }), wrap({ config: { profiles: [{}] } })]);
    expect(notes.join()).toMatch(note);
    const report = await checkFiles({ 'a.yaml': config, 'b.yaml': files[0].content });
    expect(report).toMatchObject({ findings: [], notChecked: [] });
  });

  test('refuses a kind that there is not', () => {
    expect(() => render('talos', { kind: 'KubeSchedulerConfiguration' })).toThrow('--kind must be KubeSchedulerConfig');
  });
});

describe('render --into', () => {
  const presets = ['bin-packing', 'single-node'];
  const network = { machine: { network: { hostname: 'a' } } };
  const commented = (...documents) => `# Mine\n${toYamlDocuments(documents)}`;

  test.each([
    ['a machine config', { 'a.yaml': commented(machine({ extraArgs: { v: '2' } })) }, 'a.yaml', /apply-config/],
    ['one without the section', { 'a.yaml': commented(machine()) }, 'a.yaml', /apply-config/],
    ['one of Talos 1.14', { 'a.yaml': commented(...machine114(profile())) }, 'a.yaml', /apply-config/],
    ['a patch', { 'a.yaml': commented(section(profile())) }, 'a.yaml', /machineconfig --patch @a.yaml$/],
    [
      'one among others',
      { 'patches/a.yaml': commented(section(profile())) },
      'patches/a.yaml',
      /"\$patch":"delete".* --patch @patches/,
    ],
    [
      'one beside a patch with a config',
      { 'a.yaml': commented(network), 'b.yaml': section({ config: { parallelism: 2 } }) },
      'a.yaml',
      /"cluster".*delete/,
    ],
    ['a patch of other settings', { 'a.yaml': commented(network) }, 'a.yaml', /machineconfig --patch @a.yaml$/],
    [
      'such a patch for Talos 1.14',
      { 'a.yaml': commented(network), 'b.yaml': machine114({}) },
      'a.yaml',
      /"KubeSchedulerConfig".*delete/,
    ],
    ['a rendered patch', { 'a.yaml': render('talos').files[0].content }, 'a.yaml', /machineconfig --patch @a.yaml$/],
    [
      'a JSON patch',
      { 'a.yaml': commented([operation('add', 'config/parallelism', 4)]) },
      'a.yaml',
      /machineconfig --patch @a.yaml$/,
    ],
    ['a talconfig without patches', talconfig(), 'talconfig.yaml', /talhelper/],
    ['one for Talos 1.14', talconfig([inline(network)], { talosVersion: 'v1.14.0' }), 'talconfig.yaml', /talhelper/],
    ['one with an inline patch', talconfig([inline(section(profile()))]), 'talconfig.yaml', /talhelper/],
    [
      'one with a file',
      { ...talconfig(['@p/cp/a.yaml']), 'p/cp/a.yaml': commented(section(profile())) },
      '.',
      /talhelper/,
    ],
  ])('changes %s once, and check passes the result', async (_, files, into, step) => {
    const cwd = folder(files);
    const comments = () => Object.values(filesIn(cwd)).join().split('# Mine').length;
    const before = comments();
    const { changes, steps } = await renderInto('talos', { cwd, into, presets });
    expect(changes.map(({ diff }) => diff).join()).toMatch(/^(?=[^]*MostAllocated)(?=[^]*leader-elect)/);
    expect(steps.at(-1)).toMatch(step);
    expect([Object.keys(filesIn(cwd)), comments()]).toEqual([Object.keys(files).sort(), before]);
    expect(await checkFiles({}, STATED, cwd)).toMatchObject({ findings: [], notChecked: [] });
    expect((await renderInto('talos', { cwd, into, presets })).changes).toEqual([]);
  });

  test('changes each setting in the patch that has it', async () => {
    const cwd = folder({
      ...talconfig(['@a.yaml', '@b.yaml']),
      'a.yaml': section({ config: { parallelism: 2 } }),
      'b.yaml': section(profile()),
    });
    await renderInto('talos', {
      cwd,
      into: 'talconfig.yaml',
      set: ['parallelism=4', 'podMaxBackoffSeconds=5'],
      image: STOCK,
    });
    expect(objectsOf(read(cwd, 'a.yaml'))).toEqual([section({ config: { parallelism: 4 } })]);
    expect(objectsOf(read(cwd, 'b.yaml'))).toEqual([
      section({ image: STOCK, config: { ...profile().config, podMaxBackoffSeconds: 5 } }),
    ]);
  });

  test('says why a patch with lists is not safe to apply twice', async () => {
    const notesFor = async (preset) =>
      (
        await renderInto('talos', {
          cwd: folder({ 'patches/a.yaml': network }),
          into: 'patches/a.yaml',
          presets: [preset],
        })
      ).notes.join();
    expect(await notesFor('bin-packing')).toMatch(/not safe to apply twice/);
    expect(await notesFor('high-throughput')).toBe('');
  });

  test('says what a JSON patch does when it is applied', async () => {
    const cwd = folder({ 'a.yaml': toYaml([operation('add', 'config/profiles/-', {})]) });
    expect((await renderInto('talos', { cwd, into: 'a.yaml', presets })).notes.join()).toMatch(
      /into a list is not safe/,
    );
  });

  test.each([
    ['a talconfig with a patch that it cannot see', talconfig(['@gone.yaml']), /was not read/],
    ["a worker's config", { 'a.yaml': machine({}, 'worker') }, /has nothing that the target talos can change/],
    ['an encrypted file', { 'a.yaml': { ...machine({}), sops: { mac: 'a' } } }, /decrypt it first/],
  ])('refuses %s', async (_, files, message) => {
    await expect(renderInto('talos', { cwd: folder(files), into: '.', presets })).rejects.toThrow(message);
  });
});
