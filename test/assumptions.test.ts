// What the input leaves open gives no error and no edit. What holds under every reading stays an error.
import { describe, expect, test } from 'vitest';
import { toYaml } from '../src/core/documents/emit.js';
import { checkFiles, filesIn, folder, summaryOf } from './support/files.js';
import {
  account,
  binding,
  config,
  connected,
  CUSTOM,
  role,
  rule,
  schedulerRbac,
  second,
  workload,
  WITH_SHELL,
} from './support/manifests.js';

const kindsAssumed = ({ findings }) => findings.flatMap(({ assumptions = [] }) => assumptions.map(({ kind }) => kind));
const errorsOf = (report) => summaryOf(report).filter((each) => each.startsWith('error'));
const under = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${prefix}/${name}`, content]));

/** The report of `--fix`, which must have changed nothing. */
async function untouched(files, options) {
  const cwd = folder(files);
  const before = filesIn(cwd);
  const report = await checkFiles(files, { ...options, fix: true }, cwd);
  expect(filesIn(cwd)).toEqual(before);
  return report;
}

describe('the release', () => {
  const old = { 'a.yaml': config({ apiVersion: 'kubescheduler.config.k8s.io/v1beta3' }) };

  test('a fault of only some releases is a warning that names the flag, and has no fix', async () => {
    const report = await untouched(old);
    expect([summaryOf(report), kindsAssumed(report)]).toEqual([['warning config-version'], ['release']]);
    expect(report.findings[0].message).toContain('--kubernetes-version');
    expect(summaryOf(await checkFiles(old, { kubernetesVersion: '1.30' }))).toEqual(['error config-version']);
  });

  test('a config that is older than every usual release is read as one of its own time', async () => {
    const old = config({ apiVersion: 'kubescheduler.config.k8s.io/v1alpha1', schedulerName: 'a' });
    expect(summaryOf(await untouched({ 'a.yaml': old }))).toEqual(['warning config-version']);
  });

  test('a fault of every release stays an error', async () => {
    const report = await checkFiles({ 'a.yaml': config({ parallelism: 0 }) });
    expect([summaryOf(report), kindsAssumed(report)]).toEqual([['error config-invalid'], []]);
  });

  test('a field that only later releases have is no error', async () =>
    expect(errorsOf(await checkFiles({ 'a.yaml': config({ delayCacheUntilActive: true }) }))).toEqual([]));

  test('a field that only earlier releases have is no error', async () =>
    expect(
      errorsOf(
        await checkFiles({
          'a.yaml': config({ profiles: [{ plugins: { score: { enabled: [{ name: 'SelectorSpread' }] } } }] }),
        }),
      ),
    ).toEqual([]));

  const rights = (...groups) => [
    role('batch', undefined, { apiGroups: groups, resources: ['*'], verbs: ['*'] }),
    binding('ClusterRole/batch'),
  ];
  const GROUPS = ['', 'apps', 'policy', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io'];

  test('a custom image gets no rights that only new releases need', async () => {
    const report = await untouched(second({ image: CUSTOM, rbac: rights(...GROUPS, 'storage.k8s.io') }));
    expect([summaryOf(report), kindsAssumed(report)]).toEqual([['warning missing-permission'], ['release']]);
  });

  test('a custom image that lacks what every release needs gets that, and no more', async () => {
    const files = second({ image: CUSTOM, rbac: rights(...GROUPS) });
    const cwd = folder(files);
    expect(errorsOf(await checkFiles(files, {}, cwd))).toEqual(['error missing-permission']);
    expect(errorsOf(await checkFiles(files, { fix: true }, cwd))).toEqual([]);
    expect(filesIn(cwd)['rbac.yaml']).toContain('csinodes');
    expect(filesIn(cwd)['rbac.yaml']).not.toContain('resource.k8s.io');
  });

  test("a custom image does not take the release of the cluster's own scheduler", async () => {
    const files = {
      ...second({ image: CUSTOM, fields: { apiVersion: 'kubescheduler.config.k8s.io/v1beta3' } }),
      'kubeadm.yaml': {
        apiVersion: 'kubeadm.k8s.io/v1beta4',
        kind: 'ClusterConfiguration',
        kubernetesVersion: 'v1.34.1',
      },
    };
    expect(errorsOf(await untouched(files))).toEqual([]);
  });
});

describe('folders', () => {
  const app = (lease) => {
    const { 'rbac.yaml': rbac, ...rest } = second({
      rbac: [],
      fields: { leaderElection: { resourceName: lease, resourceNamespace: 'lab' } },
    });
    return { ...rest, 'account.yaml': rbac };
  };
  const rbac = (lease) => ({
    'rbac.yaml': [
      ...schedulerRbac(),
      role('lease', 'lab', rule('get update', 'leases', 'coordination.k8s.io', { resourceNames: [lease] })),
      binding('Role/lease', 'lab'),
    ],
  });
  const tree = (apps, roles) =>
    Object.assign(
      {},
      ...Object.entries(apps).map(([path, lease]) => under(path, app(lease))),
      ...Object.entries(roles).map(([path, lease]) => under(path, rbac(lease))),
    );

  test.each([
    [
      'by name, in any order',
      { 'app/blue': 'b', 'app/red': 'r' },
      { 'rbac/aqua': 'a', 'rbac/blue': 'b', 'rbac/red': 'r' },
    ],
    [
      'at different depths',
      { 'apps/x/overlays/dev': 'd', 'apps/x/overlays/prod': 'p' },
      { 'rbac/ci': 'c', 'rbac/dev': 'd', 'rbac/prod': 'p' },
    ],
    [
      'by the word that sets them apart',
      { 'app-dev': 'd', 'app-prod': 'p' },
      { 'rbac-ci': 'c', 'rbac-dev': 'd', 'rbac-prod': 'p' },
    ],
  ])('pair %s', async (_, apps, roles) => expect((await untouched(tree(apps, roles))).findings).toEqual([]));

  test('a fault within a pair is an error, and is fixed in that pair alone', async () => {
    const files = tree({ 'app/dev': 'd', 'app/prod': 'p' }, { 'rbac/dev': 'wrong', 'rbac/prod': 'p' });
    const { findings, changes } = await checkFiles(files, { diff: true });
    expect(findings).toMatchObject([{ severity: 'error', rule: 'missing-permission', file: 'rbac/dev/rbac.yaml' }]);
    expect(changes.map(({ file }) => file)).toEqual(['rbac/dev/rbac.yaml']);
  });

  test('names that do not agree are an assumption', async () => {
    const report = await untouched(tree({ 'app/east': 'e', 'app/west': 'w' }, { 'rbac/one': 'w', 'rbac/two': 'e' }));
    expect(errorsOf(report)).toEqual([]);
    expect(kindsAssumed(report)).toContain('pairing');
  });

  test("an environment without roles of its own is not given another's", async () => {
    const files = tree({ 'app/dev': 'd', 'app/prod': 'p', 'app/staging': 's' }, { 'rbac/dev': 'd', 'rbac/prod': 'p' });
    expect(errorsOf(await untouched(files))).toEqual([]);
  });

  test("the only roles are not edited for another environment's scheduler", async () =>
    expect(errorsOf(await untouched(tree({ 'app/dev': 'd', 'app/prod': 'p' }, { 'rbac/prod': 'p' })))).toEqual([]));

  test('an object without a namespace rivals its namesake in the default one', async () => {
    const lease = role('lease', 'default', rule('get create update', 'leases', 'coordination.k8s.io'));
    const bound = (name, to) => ({
      ...binding(to, 'default', { name, namespace: 'default' }),
      metadata: { name: 'lease', namespace: 'default' },
    });
    const files = {
      'a/all.yaml': [
        workload({ namespace: 'default', container: { args: ['--leader-elect'] } }),
        binding('ClusterRole/view', undefined, { namespace: 'default' }),
        lease,
        bound('batch', 'Role/lease'),
      ],
      'b/all.yaml': { ...bound('other', 'ClusterRole/view'), metadata: { name: 'lease' } },
    };
    expect((await checkFiles(files)).findings).toEqual([]);
  });
});

describe('the distribution', () => {
  const rancher = (text, product, path = 'config.yaml') => ({
    [path]: `${text}kube-scheduler-arg:\n  - config=/etc/own/scheduler.yaml\n`,
    'scheduler.yaml': connected(`/var/lib/rancher/${product}/server/cred/scheduler.kubeconfig`),
  });

  test.each([
    ['a comment', '# moved here from rke2\n', 'k3s'],
    ['a value', 'node-label:\n  - peer=rke2\n', 'k3s'],
    ['a comment that names k3s', '# as on k3s\n', 'rke2'],
  ])('is not taken from %s', async (_, text, product) =>
    expect(errorsOf(await untouched(rancher(text, product)))).toEqual([]),
  );

  test('is known by the path on the node', async () => {
    const { 'scheduler.yaml': own, ...rest } = rancher('# not k3s\n', 'k3s', 'host/etc/rancher/rke2/config.yaml');
    const report = await checkFiles({ ...rest, 'host/etc/own/scheduler.yaml': own });
    expect([report.schedulers[0].distribution, errorsOf(report)]).toEqual(['rke2', ['error kubeconfig-path']]);
  });
});

describe('placeholders', () => {
  const FORMS = [
    'PUT_IT_HERE',
    '${VALUE}',
    '$VALUE',
    '<your-value>',
    '__VALUE__',
    '@VALUE@',
    '{{ value }}',
    'CHANGEME',
    '%VALUE%',
  ];
  const HEAD = toYaml(config());

  test.each(FORMS)('%s is no value', async (form) => {
    const report = await untouched({
      'version.yaml': `apiVersion: kubescheduler.config.k8s.io/${form}\nkind: KubeSchedulerConfiguration\n`,
      'path.yaml': `${HEAD}clientConnection:\n  kubeconfig: "${form}"\n`,
      'number.yaml': `${HEAD}parallelism: "${form}"\n`,
      'duration.yaml': `${HEAD}leaderElection:\n  leaseDuration: "${form}"\n`,
      'account.yaml': account(),
    });
    expect(report.findings).toEqual([]);
    expect(report.notChecked.map(({ code }) => code)).toContain('placeholder');
  });

  test.each([
    ['a flag', second({ args: ['--secure-port=${PORT}', '--v=${LEVEL}'] })],
    ['the namespace of a subject', second({ rbac: schedulerRbac({ namespace: '${NAMESPACE}' }) })],
    ['the namespace of a subject, in capitals', second({ rbac: schedulerRbac({ namespace: 'NAMESPACE' }) })],
    ['the name of a subject', second({ rbac: schedulerRbac({ name: '<account>' }) })],
    [
      'the name of a lease',
      second({
        fields: { leaderElection: { resourceName: '${NAME}', resourceNamespace: 'lab' } },
        rbac: [
          ...schedulerRbac(),
          role('lease', 'lab', rule('get update', 'leases', 'coordination.k8s.io', { resourceNames: ['batch'] })),
          binding('Role/lease', 'lab'),
        ],
      }),
    ],
    [
      'a plugin',
      second({
        fields: { profiles: [{ schedulerName: 'a', plugins: { score: { enabled: [{ name: '${PLUGIN}' }] } } }] },
      }),
    ],
  ])('in %s', async (_, files) => expect(errorsOf(await untouched(files))).toEqual([]));

  test('a line that a script replaces with more lines makes a template', async () => {
    const text = 'apiVersion: v1\nkind: Pod\nspec:\n  args:\n  - a\n  MORE_ARGS\n  - b\n  image: c\n';
    expect(await checkFiles({ 'a.yaml': text, 'b.yaml': account() })).toMatchObject({
      findings: [],
      notChecked: [{ code: 'template' }],
    });
  });

  test('a fault beside a placeholder is still an error', async () => {
    const text = `${HEAD}parallelism: 0\nclientConnection:\n  kubeconfig: \${KUBECONFIG}\n`;
    expect(summaryOf(await checkFiles({ 'a.yaml': text }))).toEqual(['error config-invalid']);
  });

  test('a word in capitals may be a mistake, so it is a warning', async () => {
    const report = await untouched({ 'a.yaml': `${HEAD}parallelism: WORKER_COUNT\n` });
    expect([summaryOf(report), kindsAssumed(report)]).toEqual([['warning config-invalid'], ['placeholder']]);
  });
});

describe('a folder of tests', () => {
  const broken = 'apiVersion: v1\nkind: [\n';

  test.each([
    ['test data', { 'pkg/testdata/a.yaml': broken }, '.', 'info'],
    ['test data that is named', { 'pkg/testdata/a.yaml': broken }, 'pkg/testdata', 'error'],
    ['a folder with test code', { 'test/manifests/a.yaml': broken, 'test/a_test.go': '' }, '.', 'info'],
    ['an environment named test', { 'test/a.yaml': broken, 'main.go': '' }, '.', 'error'],
  ])('%s', async (_, files, path, severity) =>
    expect(summaryOf(await checkFiles(files, { paths: [path] }))).toEqual([`${severity} invalid-yaml`]),
  );
});

describe('files on a kind node', () => {
  const cluster = (path) => ({
    'kind.yaml': {
      apiVersion: 'kind.x-k8s.io/v1alpha4',
      kind: 'Cluster',
      nodes: [{ role: 'control-plane', image: 'kindest/node:v1.34.0' }],
      kubeadmConfigPatches: [
        toYaml({
          kind: 'ClusterConfiguration',
          scheduler: {
            extraArgs: { 'client-ca-file': path },
            extraVolumes: [{ name: 'ca', hostPath: path, mountPath: path }],
          },
        }),
      ],
    },
  });

  test('what kubeadm writes is there', async () =>
    expect((await checkFiles(cluster('/etc/kubernetes/pki/front-proxy-ca.crt'))).findings).toEqual([]));

  test('what nothing writes is not', async () =>
    expect(summaryOf(await checkFiles(cluster('/etc/kubernetes/pki/own.crt')))).toEqual(['error file-not-found']));
});

describe('a shell script', () => {
  const START = 'kube-scheduler --config=/etc/batch/config.yaml';
  const found = async (script) =>
    summaryOf(await checkFiles(second({ image: WITH_SHELL, container: { command: ['sh', '-c', script] } })));

  test.each([
    `${START} # --port=0 was removed`,
    `# kube-scheduler --port=0\nexec ${START}\n`,
    `${START} \\\n  --v=2 # it's --port=0\n`,
  ])('has comments: %j', async (script) => expect(await found(script)).toEqual([]));

  test.each([`${START} --log-file-note=a#b`, `${START} '#' --port=0`])(
    'has a # that is no comment: %j',
    async (script) => expect((await found(script)).join()).toContain('flag-invalid'),
  );
});
