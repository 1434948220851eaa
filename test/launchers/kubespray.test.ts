import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { render, renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { CONF, connected, object, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const MAIN = 'lab/group_vars/k8s_cluster/k8s-cluster.yml';
const ALL = 'lab/group_vars/all/all.yml';
const CONFIG = '/etc/kubernetes/kubescheduler-config.yaml';
const START = 'kube_version: 1.34.3\nkube_network_plugin: calico\n';

const inventory = (variables = '', more = {}) => ({
  [MAIN]: START + (typeof variables === 'string' ? variables : toYaml(variables)),
  ...more,
});
const volume = (path) => ({ name: 'own', hostPath: path, mountPath: path });
const configOf = async (files, cwd) => (await checkFiles(files, { showConfig: true }, cwd)).schedulers[0].config;

ruleCases('launcher-setting', {
  valid: {
    'an inventory without scheduler settings': inventory(),
    'every variable': inventory({
      kube_scheduler_profiles: [{ schedulerName: 'default-scheduler' }],
      kube_scheduler_extenders: [],
      kube_scheduler_config_extra_opts: { parallelism: '8', enableProfiling: false },
      kube_scheduler_client_conn_extra_opts: { qps: 80 },
      kube_scheduler_leader_elect_extra_opts: { retryPeriod: '1s' },
      kube_scheduler_leader_elect_lease_duration: '20s',
      kube_kubeadm_scheduler_extra_args: { v: 4, profiling: false },
      kube_scheduler_feature_gates: ['SchedulerAsyncPreemption=True'],
      kube_feature_gates: ['OnlyForOthers=true'],
      kube_scheduler_bind_address: '127.0.0.1',
      kube_profiling: false,
      tls_min_version: 'VersionTLS12',
      scheduler_extra_volumes: {},
    }),
    'Jinja and encrypted values': inventory(
      [
        'kube_scheduler_profiles: "{{ profiles | default([]) }}"',
        'kube_scheduler_config_extra_opts:\n  parallelism: "{{ cores * 2 }}"',
        'kube_scheduler_client_conn_extra_opts: "{{ other }}"',
        'kube_kubeadm_scheduler_extra_args: "{{ base | combine(more) }}"',
        'kube_feature_gates:\n  - "{{ gate }}"',
        'kube_scheduler_bind_address: "{{ ip }}"',
        'kube_scheduler_leader_elect_lease_duration: "{{ lease }}"',
        'scheduler_extra_volumes: "{{ volumes }}"',
        'tls_min_version: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162\n',
      ].join('\n'),
    ),
    'profiles among the further keys': inventory({ kube_scheduler_config_extra_opts: { profiles: [{}] } }),
    "a variable of the user's own": inventory({
      kube_scheduler_profile: { schedulerName: 'default-scheduler' },
      kube_scheduler_profiles: ['{{ kube_scheduler_profile }}'],
    }),
    "a host's own value": inventory(
      { kube_kubeadm_scheduler_extra_args: { v: 2 } },
      { 'lab/host_vars/a.yml': { kube_kubeadm_scheduler_extra_args: { v: 5 } } },
    ),
    'two inventories': inventory('', { [MAIN.replace('lab', 'prod')]: START }),
    'a config of its own, mounted': inventory(
      {
        kube_kubeadm_scheduler_extra_args: { config: '{{ kube_config_dir }}/own.yaml' },
        scheduler_extra_volumes: [volume('{{ kube_config_dir }}/own.yaml')],
      },
      { 'host/etc/kubernetes/own.yaml': connected(CONF) },
    ),
  },
  invalid: {
    'a kubeconfig among the further keys': {
      files: inventory({ kube_scheduler_client_conn_extra_opts: { kubeconfig: CONF, qps: 9 } }),
      says: /has that key twice/,
      marks: `kubeconfig: ${CONF}`,
      fixed: (text) => !text.includes('kubeconfig'),
    },
    'a key that has a variable of its own': {
      files: inventory({ kube_scheduler_leader_elect_extra_opts: { leaseDuration: '30s' } }),
      says: /Use kube_scheduler_leader_elect_lease_duration/,
      marks: 'leaseDuration: 30s',
    },
    'flags as a list': {
      files: inventory({ kube_kubeadm_scheduler_extra_args: ['--v=2'] }),
      says: /must be a mapping/,
      marks: 'kube_kubeadm_scheduler_extra_args:',
    },
    'gates as a string': {
      files: inventory({ kube_feature_gates: 'A=true' }),
      says: /must be a list/,
      marks: 'kube_feature_gates: A=true',
    },
    'a volume without its path': {
      files: inventory({ scheduler_extra_volumes: [{ name: 'own', hostPath: '/a' }] }),
      says: /needs mountPath/,
      marks: 'name: own',
    },
    'a misspelt variable': {
      files: inventory({ kube_scheduler_extra_args: { v: 2 } }),
      severity: 'warning',
      says: /Did you mean kube_kubeadm_scheduler_extra_args/,
      marks: 'kube_scheduler_extra_args:',
    },
    'a mapping that another file replaces': {
      files: inventory(
        { kube_kubeadm_scheduler_extra_args: { v: 2 } },
        { [ALL]: { kube_kubeadm_scheduler_extra_args: { 'logging-format': 'json' } } },
      ),
      severity: 'warning',
      says: /replaced as a whole by the one at lab\/group_vars\/k8s_cluster\/k8s-cluster.yml:3/,
      marks: 'kube_kubeadm_scheduler_extra_args:',
    },
    'profiles beside a config of its own': {
      files: inventory({
        kube_scheduler_profiles: [{}],
        kube_kubeadm_scheduler_extra_args: { config: '/own.yaml' },
        scheduler_extra_volumes: [volume('/own.yaml')],
      }),
      severity: 'warning',
      says: /kube_scheduler_profiles has no effect/,
      marks: 'kube_scheduler_profiles:',
    },
  },
});

ruleCases('config-invalid', {
  invalid: {
    'a profile in another file of the inventory': {
      files: inventory('', { [ALL]: { kube_scheduler_profiles: [{ percentageOfNodesToScore: 101 }] } }),
      says: /kube_scheduler_profiles\[0\].percentageOfNodesToScore is 101/,
      marks: 'percentageOfNodesToScore: 101',
    },
    "a host's variable": {
      files: inventory('', { 'lab/host_vars/a/main.yml': { kube_scheduler_client_conn_extra_opts: { QPS: 9 } } }),
      says: /Did you mean qps/,
      marks: 'QPS: 9',
    },
    'a variable that another refers to': {
      files: inventory({ mine: { parallelism: 0 }, kube_scheduler_config_extra_opts: '{{ mine }}' }),
      says: /mine.parallelism is 0/,
      marks: 'parallelism: 0',
    },
    'the variables of an inventory file': {
      files: {
        'hosts.yml': {
          all: { children: { k8s_cluster: { vars: { kube_scheduler_leader_elect_lease_duration: 15 } } } },
        },
      },
      says: /must be a duration/,
      marks: 'kube_scheduler_leader_elect_lease_duration: 15',
    },
  },
});

ruleCases('lease-timing', {
  invalid: {
    'a deadline past the default lease': {
      files: inventory({ kube_scheduler_leader_elect_renew_deadline: '20s' }),
      says: /must be longer than renewDeadline/,
      marks: 'kube_scheduler_leader_elect_renew_deadline: 20s',
    },
  },
});

ruleCases('feature-gate', {
  invalid: {
    'a gate for all components': {
      files: inventory({ kube_feature_gates: ['SchedulerAsyncPreemption=true', 'Absent=true'] }),
      says: /no feature gate Absent/,
      marks: 'Absent=true',
    },
  },
});

ruleCases('flag-ignored', {
  invalid: {
    'kube_profiling, which stays for the other components': {
      files: inventory({ kube_profiling: false }),
      severity: 'warning',
      says: /--profiling is ignored/,
      marks: 'kube_profiling: false',
      fixed: 'kube_profiling: false\nkube_scheduler_config_extra_opts:\n  enableProfiling: false',
    },
    'a rate among the flags': {
      files: inventory({ kube_kubeadm_scheduler_extra_args: { 'kube-api-qps': 70 } }),
      severity: 'warning',
      says: /--kube-api-qps is ignored/,
      marks: 'kube-api-qps: 70',
      fixed: 'extra_args: {}\nkube_scheduler_client_conn_extra_opts:\n  qps: 70',
    },
  },
});

test.each([
  ['v1.30.4', '1.30'],
  ['1.33.1', '1.33'],
])("the control plane's kube_version %s beats that of all", async (version, kubernetesVersion) => {
  const { schedulers } = await checkFiles({
    [ALL]: 'kube_version: 1.29.1\n',
    'lab/group_vars/kube_control_plane': `kube_version: ${version}\nkube_scheduler_bind_address: 0.0.0.0\n`,
    'lab/group_vars/kube_node.yml': 'kube_version: 1.31.1\n',
  });
  expect(schedulers).toMatchObject([
    { distribution: 'kubespray', kubernetesVersion, identity: { user: 'system:kube-scheduler' } },
  ]);
});

test("a role's defaults and another playbook's variables describe no scheduler", async () => {
  const { schedulers, findings } = await checkFiles({
    'a.yaml': object('Namespace', 'lab'),
    'roles/a/defaults/main/a.yml': {
      kube_scheduler_profiles: [],
      kube_scheduler_bind_address: '::',
      kube_profiling: false,
    },
    'other/group_vars/all.yml': { kube_version: '1.34.3' },
  });
  expect([...schedulers, ...findings]).toEqual([]);
});

test('what only Ansible or kubeadm can tell is listed', async () => {
  const gaps = async (variables) => (await checkFiles(inventory(variables))).notChecked.map(({ code }) => code);
  expect(await gaps({ kube_scheduler_config_extra_opts: '{{ a | b }}' })).toEqual(['placeholder']);
  expect(await gaps({ kubeadm_patches: [{ target: 'kube-scheduler', patch: {} }] })).toEqual(['patches']);
  expect(await gaps({ kubeadm_patches: [{ target: 'etcd', patch: {} }] })).toEqual([]);
});

test('an unmounted config has its remedy in the inventory', async () => {
  const { findings } = await checkFiles(inventory({ kube_kubeadm_scheduler_extra_args: { config: '/own.yaml' } }));
  expect(findings).toMatchObject([
    { rule: 'file-not-found', line: 4, remedy: expect.stringContaining('scheduler_extra_volumes') },
  ]);
});

describe('with its pod', () => {
  function node(flags = [], fields = {}) {
    const own = ['kubeconfig', 'authentication-kubeconfig', 'authorization-kubeconfig'].map(
      (name) => `--${name}=${CONF}`,
    );
    const command = [
      'kube-scheduler',
      ...own,
      '--bind-address=::',
      `--config=${CONFIG}`,
      '--profiling=False',
      ...flags,
    ];
    const paths = Object.entries({ kubeconfig: CONF, 'kubescheduler-config': CONFIG });
    const volumeMounts = paths.map(([name, mountPath]) => ({ name, mountPath }));
    const spec = {
      hostNetwork: true,
      containers: [{ name: 'kube-scheduler', image: STOCK, command, volumeMounts }],
      volumes: paths.map(([name, path]) => ({ name, hostPath: { path } })),
    };
    return {
      'host/etc/kubernetes/manifests/kube-scheduler.yaml': object('Pod', 'kube-scheduler', 'kube-system', { spec }),
      [`host${CONFIG}`]: connected(CONF, { leaderElection: { leaseDuration: '15s', renewDeadline: '10s' }, ...fields }),
    };
  }

  test('they are one scheduler', async () => {
    const variables = {
      kube_scheduler_config_extra_opts: { parallelism: 2 },
      kube_kubeadm_scheduler_extra_args: { v: 3 },
    };
    const report = await checkFiles(inventory(variables, node(['--v=3'], { parallelism: 2 })));
    expect(summaryOf(report)).toEqual([]);
    expect(report.schedulers).toMatchObject([{ distribution: 'kubespray' }]);
  });

  test.each([
    [node(['--v=3']), 'kube_kubeadm_scheduler_extra_args'],
    [node(['--bind-address=0.0.0.0']), 'kube_scheduler_bind_address'],
  ])('a hand edit is reported, with the variable that keeps it', async (pod, remedy) => {
    const { findings } = await checkFiles(inventory('', pod));
    expect(findings).toMatchObject([{ severity: 'warning', remedy: expect.stringContaining(remedy) }]);
  });
});

describe('render', () => {
  test('puts each setting into the variable that the template reads for it', () => {
    const { files } = render('kubespray', { presets: ['scale-from-zero'], set: ['clientConnection.qps=9'] });
    expect(objectsOf(files[0].content)[0]).toEqual({
      kube_scheduler_config_extra_opts: { podInitialBackoffSeconds: 1, podMaxBackoffSeconds: 1 },
      kube_scheduler_client_conn_extra_opts: { qps: 9 },
      kube_scheduler_leader_elect_lease_duration: '4s',
      kube_scheduler_leader_elect_renew_deadline: '3s',
      kube_scheduler_leader_elect_extra_opts: { leaderElect: true, retryPeriod: '1s' },
    });
  });

  const settings = {
    kube_scheduler_profiles: [{ schedulerName: 'default-scheduler' }],
    kube_scheduler_config_extra_opts: { parallelism: '2' },
    kube_scheduler_client_conn_extra_opts: {},
    kube_kubeadm_scheduler_extra_args: { 'kube-api-qps': 9 },
  };
  test.each([
    ['a file without settings', MAIN, inventory('# keep\n')],
    ['a file with settings', MAIN, inventory(`# keep\n${toYaml(settings)}`)],
    ['an inventory, where each variable is', 'lab', inventory('# keep\n', { [ALL]: settings })],
  ])('changes %s, once', async (_, into, files) => {
    const cwd = folder(files);
    const options = { into, cwd, presets: ['bin-packing', 'high-throughput', 'single-node'] };
    await renderInto('kubespray', options);
    expect(Object.keys(filesIn(cwd))).toEqual(Object.keys(files).sort());
    expect(read(cwd, MAIN)).toContain('# keep');
    expect(await configOf({}, cwd)).toMatchObject({
      clientConnection: { qps: 400, burst: 600 },
      leaderElection: { leaderElect: false },
      percentageOfNodesToScore: 5,
    });
    expect((await checkFiles({}, {}, cwd)).findings).toEqual([]);
    expect((await renderInto('kubespray', options)).changes).toEqual([]);
  });

  test.each(['kube_scheduler_profiles', 'kube_scheduler_config_extra_opts'])(
    'does not write over Jinja in %s',
    async (name) => {
      const cwd = folder(inventory({ [name]: '{{ a | b }}' }));
      const options = { into: MAIN, cwd, presets: ['bin-packing', 'high-throughput'] };
      await expect(renderInto('kubespray', options)).rejects.toThrow(/only Ansible knows/);
    },
  );
});

test('every file of an inventory counts as read, and may be named to render', async () => {
  const files = inventory(
    { kube_scheduler_profiles: [{}] },
    { [MAIN.replace('k8s-cluster', 'more')]: { kube_scheduler_client_conn_extra_opts: { qps: 9 } } },
  );
  expect((await checkFiles(files)).notChecked).toEqual([]);
  const { changes } = await renderInto('kubespray', { into: MAIN, cwd: folder(files), presets: ['bin-packing'] });
  expect(changes).toMatchObject([{ file: MAIN }]);
});

test('a field of a later release is known in a variable', async () => {
  const { findings } = await checkFiles(inventory({ kube_scheduler_profiles: [{ plugins: { placementScore: {} } }] }));
  expect(findings).toMatchObject([{ remedy: 'It comes with Kubernetes 1.36.' }]);
});
