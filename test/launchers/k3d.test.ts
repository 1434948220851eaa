import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { renderInto } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { config, connected } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const CRED = '/var/lib/rancher/k3s/server/cred/scheduler.kubeconfig';
const PATH = '/etc/own/sched.yaml';
const PASSED = `--kube-scheduler-arg=config=${PATH}`;
const nodeFilters = ['server:*'];
const arg = (text, filters = nodeFilters) => ({ arg: text, nodeFilters: filters });
const volumes = (...all) => ({ volumes: all.map((volume) => ({ volume, nodeFilters })) });
const simple = (extraArgs, fields = {}) => ({
  apiVersion: 'k3d.io/v1alpha5',
  kind: 'Simple',
  metadata: { name: 'dev' },
  image: 'rancher/k3s:v1.33.4-k3s1',
  options: { k3s: { extraArgs } },
  ...fields,
});
const passing = (fields) => simple([arg(PASSED)], fields);
const mounted = volumes(`./sched.yaml:${PATH}`);

const SETUPS = {
  'a relative path': (own) => ({ 'k3d.yaml': passing(mounted), 'sched.yaml': own }),
  'a folder under $PWD': (own) => ({ 'k3d.yaml': passing(volumes('$PWD/a/b:/etc/own:ro')), 'a/b/sched.yaml': own }),
  'a variable with a default': (own) => ({
    'k3d.yaml': passing(volumes(`\${ROOT:-.}/mine.yaml:${PATH}`)),
    'mine.yaml': own,
  }),
  'a path from the root of the repository': (own) => ({
    'dev/k3d.yaml': passing(volumes(`\${PWD}/dev/mine.yaml:${PATH}`)),
    'dev/mine.yaml': own,
  }),
  'an absolute path': (own) => ({ 'k3d.yaml': passing(volumes(`/home/me/mine.yaml:${PATH}`)), 'mine.yaml': own }),
  'a Windows path': (own) => ({ 'k3d.yaml': passing(volumes(`C:\\me\\mine.yaml:${PATH}`)), 'mine.yaml': own }),
  'an embedded file behind a shortcut': (own) => ({
    'k3d.yaml': simple([arg('--kube-scheduler-arg=--config=/var/lib/rancher/k3s/storage/a.yaml')], {
      files: [{ source: toYaml(own), destination: 'k3s-storage/a.yaml' }],
    }),
  }),
  'a file from a source, and a value in its own item': (own) => ({
    'k3d.yaml': simple([arg('--kube-scheduler-arg'), arg(`config=${PATH}`)], {
      files: [{ source: 'conf/a.yaml', destination: PATH, nodeFilters: ['server:0'] }],
    }),
    'conf/a.yaml': own,
  }),
  'a mounted config.yaml': (own) => ({
    'k3d.yaml': simple([], volumes(`./sched.yaml:${PATH}`, './server.yaml:/etc/rancher/k3s/config.yaml')),
    'server.yaml': { 'kube-scheduler-arg': `config=${PATH}` },
    'sched.yaml': own,
  }),
  'a mounted folder with a drop-in': (own) => ({
    'k3d.yaml': simple([], volumes('./k3s:/etc/rancher/k3s')),
    'k3s/config.yaml': { 'kube-scheduler-arg': 'v=2' },
    'k3s/config.yaml.d/1.yaml': { 'kube-scheduler-arg+': 'config=/etc/rancher/k3s/sched.yaml' },
    'k3s/sched.yaml': own,
  }),
  v1alpha2: (own) => ({
    'k3d.yaml': simple([], {
      apiVersion: 'k3d.io/v1alpha2',
      options: { k3s: { extraServerArgs: [PASSED] } },
      volumes: [{ volume: `./sched.yaml:${PATH}`, nodeFilters: ['server[0]'] }],
    }),
    'sched.yaml': own,
  }),
};

test.each(Object.entries(SETUPS))('follows the config through %s', async (_, filesWith) => {
  const healthy = await checkFiles(filesWith(connected(CRED)));
  expect(healthy.findings).toEqual([]);
  expect(healthy.notChecked).toEqual([]);
  expect(healthy.schedulers).toMatchObject([{ distribution: 'k3d', kubernetesVersion: '1.33' }]);
  const cwd = folder(filesWith(config()));
  expect(summaryOf(await checkFiles({}, {}, cwd))).toEqual(['error kubeconfig-flag-ignored']);
  await checkFiles({}, { fix: true }, cwd);
  expect((await checkFiles({}, {}, cwd)).findings).toEqual([]);
});

test.each([
  ['one server', {}, ['info flag-overrides-config']],
  ['three servers', { servers: 3 }, []],
  ['a database', { env: [{ envVar: 'K3S_DATASTORE_ENDPOINT=postgres://db/k3s', nodeFilters }] }, []],
])('with %s, the election is as k3s has it', async (_, fields, expected) => {
  const own = connected(CRED, { leaderElection: { leaderElect: true } });
  const report = await checkFiles({ 'k3d.yaml': passing({ ...mounted, ...fields }), 'sched.yaml': own });
  expect(summaryOf(report)).toEqual(expected);
});

test.each([
  ['+v1.31', '1.31'],
  ['example.com/cuda:v1.30.2-k3s1-cuda12', '1.30'],
  ['docker.io/rancher/k3s:v1.32.1-k3s1@sha256:ab', '1.32'],
])('the image %s is of Kubernetes %s', async (image, kubernetesVersion) => {
  const { schedulers } = await checkFiles({ 'k3d.yaml': simple([arg('--kube-scheduler-arg=v=2')], { image }) });
  expect(schedulers).toMatchObject([{ kubernetesVersion }]);
});

test('what lies on the machine that runs k3d is said to be unchecked', async () => {
  const files = { 'k3d.yaml': passing(volumes(`\${FILE}:${PATH}`, '/srv/k3s.yaml:/etc/rancher/k3s/config.yaml')) };
  const { findings, notChecked } = await checkFiles(files);
  expect(findings).toEqual([]);
  expect(notChecked.map(({ code }) => code).sort()).toEqual(['config', 'server-settings']);
});

test('a cluster without settings for the scheduler describes none', async () => {
  const files = { 'k3d.yaml': simple([{ arg: '--disable=traefik' }]), 'sched.yaml': config() };
  expect((await checkFiles(files)).schedulers.map(({ distribution }) => distribution)).not.toContain('k3d');
});

const verbose = (filters, fields) => ({
  'k3d.yaml': simple([{ arg: '--kube-scheduler-arg=v=2', nodeFilters: filters }], fields),
});

ruleCases('launcher-setting', {
  valid: {
    'all nodes, where there is no agent': verbose(['all']),
    'a range and a list of servers': verbose(['servers:1-', 'server:0,1'], { servers: 3, agents: 1 }),
    'no filter, where there is one node': verbose(undefined, { network: 'host' }),
    'a filter that is a variable': verbose(['${NODES}']),
    'a number of servers that is a variable': verbose(['server:2'], { servers: '${SERVERS}' }),
  },
  invalid: {
    'a space in the place of =': {
      files: { 'k3d.yaml': simple([arg('--kube-scheduler-arg v=2')]) },
      says: /one word/,
      marks: 'arg: "--kube-scheduler-arg v=2"',
      fixed: '--kube-scheduler-arg=v=2',
    },
    'no filter': {
      files: verbose(undefined),
      says: /balancer/,
      marks: 'arg: "--kube-scheduler-arg=v=2"',
      fixed: 'server:*',
    },
    'a filter in the old form': { files: verbose(['server[0]']), says: /cannot read/, marks: 'nodeFilters:' },
    'an agent that gets the argument': {
      files: verbose(['all'], { agents: 1 }),
      says: /k3s agent exits/,
      marks: 'nodeFilters:',
      fixed: 'server:*',
    },
    'a filter for no server': {
      files: verbose(['agent:*']),
      severity: 'warning',
      says: /no server/,
      marks: 'nodeFilters:',
      fixed: 'server:*',
    },
    'a config on one server of three': {
      files: {
        'k3d.yaml': simple([arg(PASSED, ['server:0'])], { ...mounted, servers: 3 }),
        'sched.yaml': connected(CRED),
      },
      severity: 'warning',
      says: /Only some/,
      marks: `arg: "${PASSED}"`,
    },
  },
});

ruleCases('file-not-found', {
  valid: { 'a folder that is a Docker volume': { 'k3d.yaml': passing(volumes('shared:/etc/own')) } },
  invalid: {
    'a config that nothing brings in': {
      files: { 'k3d.yaml': passing() },
      says: /files or to volumes/,
      marks: `arg: "${PASSED}"`,
    },
    'a config that a custom image may hold': {
      files: { 'k3d.yaml': passing({ image: 'example.com/node:v1.33.4-k3s1' }) },
      severity: 'warning',
      says: /image does not hold/,
      marks: `arg: "${PASSED}"`,
    },
    'a volume for the agents': {
      files: { 'k3d.yaml': passing({ volumes: [{ volume: `/a:${PATH}`, nodeFilters: ['agent:*'] }] }) },
      says: /neither volumes nor files/,
      marks: `arg: "${PASSED}"`,
    },
    'a file name without a slash': {
      files: { 'k3d.yaml': passing(volumes(`sched.yaml:${PATH}`)) },
      says: /names a Docker volume/,
      marks: `arg: "${PASSED}"`,
    },
  },
});

describe('render k3s --into', () => {
  const into = (cwd) => renderInto('k3s', { cwd, into: 'k3d.yaml', presets: ['bin-packing'] });

  test.each(['v1alpha2', 'v1alpha4', 'v1alpha5'])('wires a config into %s, once', async (version) => {
    const text = `# Mine\napiVersion: k3d.io/${version}\nkind: Simple\nservers: 3\nimage: rancher/k3s:v1.33.4-k3s1\n`;
    const cwd = folder({ 'k3d.yaml': text });
    await into(cwd);
    expect(read(cwd, 'k3d.yaml')).toContain(text);
    expect(Object.values(filesIn(cwd)).join()).toContain('MostAllocated');
    expect(await checkFiles({}, {}, cwd)).toMatchObject({ findings: [], notChecked: [] });
    expect((await into(cwd)).changes).toEqual([]);
  });

  test('moves a flag that the config silences, and keeps the others', async () => {
    const cwd = folder({ 'k3d.yaml': simple([arg('--kube-scheduler-arg=kube-api-qps=80'), arg('--disable=traefik')]) });
    await into(cwd);
    const [{ options, files }] = objectsOf(read(cwd, 'k3d.yaml'));
    expect(options.k3s.extraArgs).toEqual([
      arg('--disable=traefik'),
      arg(`--kube-scheduler-arg=config=${files[0].destination}`),
    ]);
    expect(files[0].source).toContain('qps: 80');
  });

  test('edits a mounted config where it is', async () => {
    const cwd = folder({ 'k3d.yaml': passing(mounted), 'sched.yaml': config() });
    expect((await into(cwd)).changes.map(({ file }) => file)).toEqual(['sched.yaml']);
    expect(read(cwd, 'sched.yaml')).toContain(CRED);
  });
});
