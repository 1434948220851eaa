import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { accessReviewer, diff, formatDiff } from '../src/index.js';
import { cli, folder, read } from './support/files.js';
import { account, binding, config, crd, imageOf, object, role, rule, second, workload } from './support/manifests.js';
import { contradictions, policyPairs, REQUESTS, reviewOf, USERS } from './support/policies.js';
import { toolsPath } from './support/real.js';

const env = { PATH: `${toolsPath}:/usr/bin:/bin` };

/** Each side is a list of objects, or files by their names. */
function sides(old, next) {
  const under = (name, files) =>
    Object.entries(Array.isArray(files) ? { 'all.yaml': files } : files).map(([path, text]) => [
      `${name}/${path}`,
      text,
    ]);
  return folder(Object.fromEntries([...under('old', old), ...under('new', next)]));
}
async function compared(old, next, options = {}) {
  const cwd = sides(old, next);
  return { cwd, ...(await diff({ cwd, env, old: 'old', new: 'new', ...options })) };
}

const wordsOf = ({ verbs, resource, resourceName, nonResourceURL, unknownRole, namespace }) =>
  [verbs.join(), resource, resourceName, nonResourceURL, unknownRole, namespace && `in ${namespace}`]
    .filter(Boolean)
    .join(' ');
const changesOf = ({ subjects }) =>
  subjects.flatMap(({ subject: { name }, renamedFrom, gained, lost }) => [
    ...(renamedFrom ? [`${name} was ${renamedFrom.name}`] : []),
    ...gained.map((right) => `${name} + ${wordsOf(right)}`),
    ...lost.map((right) => `${name} - ${wordsOf(right)}`),
  ]);
const variantsOf = ({ subjects }) =>
  subjects.flatMap(({ gained, lost }) => [
    ...gained.map((right) => `+ ${wordsOf(right)}: ${right.variants}`),
    ...lost.map((right) => `- ${wordsOf(right)}: ${right.variants}`),
  ]);
const lineAt = (cwd, { file, line }) => read(cwd, file).split('\n')[line - 1].trim();

const cluster = (...rules) => [role('r', undefined, ...rules), binding('ClusterRole/r')];
const local = (...rules) => [role('r', 'lab', ...rules), binding('Role/r', 'lab')];
const labelled = (each, labels) => ({ ...each, metadata: { ...each.metadata, labels } });
const named = (each, name) => ({ ...each, metadata: { ...each.metadata, name } });
const group = (name) => ({ kind: 'Group', name });
const url = (path) => ({ verbs: ['get'], nonResourceURLs: [path] });
const PODS = rule('get', 'pods');
const SECRETS = rule('get', 'secrets');
const VIEW = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
const WIDGETS = role('widgets', undefined, rule('get', 'widgets', 'example.com'));

describe('rights', () => {
  test.each([
    ['a renamed role and binding', cluster(PODS), [role('s', undefined, PODS), binding('ClusterRole/s')]],
    ['moved files', cluster(PODS), { 'a/role.yaml': cluster(PODS)[0], 'b/binding.yaml': cluster(PODS)[1] }],
    [
      'split rules',
      cluster(rule('get list', 'pods nodes')),
      cluster(rule('list', 'nodes pods'), rule('get', 'nodes'), PODS),
    ],
    [
      'a rule split by its groups',
      cluster({ ...rule('get', 'pods deployments'), apiGroups: ['', 'apps'] }),
      cluster(PODS, rule('get', 'deployments', 'apps')),
    ],
    ['what a wildcard covers', cluster(rule('*', 'pods')), cluster(rule('*', 'pods'), PODS)],
    ['what a cluster-wide grant covers', cluster(PODS), [...cluster(PODS), ...local(PODS)]],
    [
      'what */scale covers',
      cluster(rule('get', '*/scale', '*')),
      cluster(rule('get', '*/scale deployments/scale', '*')),
    ],
    ['what all users may do', cluster(PODS), cluster(PODS, url('/healthz'))],
    ['a role that no one has', cluster(PODS), [...cluster(PODS), role('spare', undefined, SECRETS)]],
    ['cluster-scoped resources in a Role', local(PODS), local(PODS, rule('list', 'nodes namespaces'))],
    ['the same of a new CRD', local(rule('get', 'owls', 'example.com')), [...local(), crd('owls', 'Cluster')]],
    ['a URL behind a RoleBinding', [account()], [role('r', undefined, url('/x')), binding('ClusterRole/r', 'lab')]],
    ['an unknown role that stays', [binding('ClusterRole/x')], [named(binding('ClusterRole/x'), 'other')]],
  ])('nothing changes with %s', async (_, old, next) =>
    expect(await compared(old, next)).toMatchObject({ subjects: [], schedulers: [], notChecked: [] }),
  );

  test.each([
    [cluster(rule('*', 'pods')), cluster(PODS), ['batch - * pods']],
    [cluster(PODS), cluster(rule('*', 'pods'), rule('list', 'pods')), ['batch + * pods']],
    [cluster(PODS), cluster(rule('get', 'pods pods/log')), ['batch + get pods/log']],
    [cluster({ ...PODS, resourceNames: ['a'] }), cluster(PODS), ['batch + get pods']],
    [
      cluster({ ...PODS, resourceNames: ['*'] }),
      cluster({ ...PODS, resourceNames: ['*', 'b'] }),
      ['batch + get pods b'],
    ],
    [local(PODS), cluster(PODS), ['batch + get pods']],
    [cluster(PODS), local(PODS), ['batch - get pods']],
    [cluster(url('/x/*')), cluster(url('/x/y'), url('/x')), ['batch + get /x', 'batch - get /x/*']],
    [[account()], [binding('ClusterRole/x', 'lab')], ['batch + ClusterRole x in lab']],
    [[binding('ClusterRole/x', 'lab')], [binding('ClusterRole/x')], ['batch + ClusterRole x']],
    [cluster(PODS), [binding('ClusterRole/r')], ['batch - get pods']],
    [
      cluster(PODS),
      [cluster(PODS)[0], binding('ClusterRole/r', undefined, group('system:serviceaccounts'))],
      ['system:serviceaccounts + get pods'],
    ],
    [
      [WIDGETS, binding('ClusterRole/edit', 'lab')],
      [labelled(WIDGETS, VIEW), binding('ClusterRole/edit', 'lab')],
      ['batch + get widgets in lab', 'admin + get widgets', 'edit + get widgets', 'view + get widgets'],
    ],
  ])('change %#', async (old, next, changes) => expect(changesOf(await compared(old, next))).toEqual(changes));

  test.each([
    [[role('r', undefined, PODS)], [role('r', undefined, PODS, SECRETS)], ['r + get secrets']],
    [[role('r', 'lab', PODS, SECRETS)], [role('r', 'lab', PODS)], ['r - get secrets in lab']],
    [[role('r', 'lab', PODS)], [role('s', 'lab', PODS)], []],
    [[role('r', undefined, PODS)], [role('s', undefined, PODS, SECRETS)], ['s + get secrets']],
    [[account()], [role('r', undefined, PODS)], ['r + get pods']],
  ])('without any binding, a role stands for its holders %#', async (old, next, changes) =>
    expect(changesOf(await compared(old, next))).toEqual(changes),
  );

  test('beside bindings, a role that changes and that no one has is named', async () => {
    const side = (...rules) => [...cluster(PODS), role('spare', undefined, ...rules)];
    expect(await compared(side(PODS), side(SECRETS))).toMatchObject({
      subjects: [],
      notChecked: [{ code: 'unbound-role', what: 'ClusterRole spare' }],
    });
  });

  test("a group's gain is shown once, with its members", async () => {
    const both = [account('a'), account('b'), account('c', 'zoo'), role('r', undefined, PODS)];
    const { subjects } = await compared(both, [
      ...both,
      binding('ClusterRole/r', 'lab', group('system:serviceaccounts:lab')),
    ]);
    expect(subjects).toMatchObject([{ subject: { kind: 'Group' }, members: ['lab/a', 'lab/b'] }]);
  });

  const twoSubjects = { ...binding('ClusterRole/r'), subjects: [...binding('ClusterRole/r').subjects, group('late')] };
  const whole = (...keys) => ({
    ...role('r'),
    aggregationRule: { clusterRoleSelectors: keys.map((key) => ({ matchLabels: { [key]: 'on' } })) },
  });
  const parts = [labelled(WIDGETS, { second: 'on' }), binding('ClusterRole/r')];
  test.each([
    ['rule', /secrets/, cluster(PODS), cluster(rule('get', 'pods secrets'))],
    ['rule', /delete/, cluster(PODS), cluster(rule('get delete', 'pods'))],
    ['rule', /late/, cluster({ ...PODS, resourceNames: ['a'] }), cluster({ ...PODS, resourceNames: ['a', 'late'] })],
    ['rule', /secrets/, cluster(PODS), [role('s', undefined, PODS, SECRETS), binding('ClusterRole/s')]],
    ['subject', /name: late/, cluster(PODS), [cluster(PODS)[0], twoSubjects]],
    ['binding', /name: batch-view/, [account()], [binding('ClusterRole/view')]],
    ['role-ref', /name: edit/, [named(binding('ClusterRole/view'), 'b')], [named(binding('ClusterRole/edit'), 'b')]],
    [
      'label',
      /aggregate-to-view/,
      [WIDGETS, binding('ClusterRole/admin')],
      [labelled(WIDGETS, VIEW), binding('ClusterRole/admin')],
    ],
    ['selector', /matchLabels/, [whole('first'), ...parts], [whole('first', 'second'), ...parts]],
  ])('the cause is the %s, at %s, on the side that has the right', async (kind, text, old, next) => {
    for (const [result, key, side] of [
      [await compared(old, next), 'gained', 'new'],
      [await compared(next, old), 'lost', 'old'],
    ]) {
      const { cause } = result.subjects[0][key][0];
      expect(cause).toMatchObject({ kind, file: `${side}/all.yaml` });
      expect(lineAt(result.cwd, cause)).toMatch(text);
    }
  });

  test.each([
    [local(), local(rule('list', 'secrets')), /read Secrets/],
    [local(), local(rule('patch', 'cronjobs', 'batch')), /run a pod/],
    [local(), local(rule('create', '*/exec')), /run commands/],
    [local(), local(rule('*', 'serviceaccounts')), /act as a service account/],
    [
      cluster(),
      cluster(rule('bind', 'clusterroles', 'rbac.authorization.k8s.io', { resourceNames: ['admin'] })),
      /bind a role/,
    ],
    [cluster(), cluster(rule('get', '*', '*')), /through the kubelet/],
    [local(), local(rule('get list delete', 'pods serviceaccounts')), /^$/],
    [local(), local(rule('get', 'secrets', 'example.com')), /^$/],
    [local(rule('create update patch', 'pods')), local(rule('*', 'pods')), /^$/],
  ])('the way to more rights %#', async (old, next, why) => {
    const [{ gained }] = (await compared(old, next)).subjects;
    expect(gained.flatMap(({ escalation = [] }) => escalation).join()).toMatch(why);
  });

  test('a right is listed exactly where the authorizer answers otherwise', async () => {
    let differing = 0;
    const holds = async ({ old, next }) => {
      const result = await compared(old, next);
      const [before, after] = await Promise.all(
        ['old', 'new'].map((path) => accessReviewer({ cwd: result.cwd, paths: [path] })),
      );
      const found = USERS.flatMap((user) =>
        REQUESTS.flatMap((request) => {
          const answers = [before, after].map((allows) => allows(reviewOf(user, request)));
          differing += Number(answers[0] !== answers[1]);
          return contradictions(result, user, request, ...answers);
        }),
      );
      expect(found.slice(0, 1)).toEqual([]);
    };
    await fc.assert(fc.asyncProperty(policyPairs(), holds), { numRuns: 60 });
    expect(differing).toBeGreaterThan(100);
  });
});

describe('accounts', () => {
  const app = (name, ...rules) => [
    account(name),
    workload({ name }),
    role(name, undefined, ...rules),
    binding(`ClusterRole/${name}`, undefined, { name }),
  ];
  const idle = (name) => app(name, PODS).filter(({ kind }) => kind !== 'Deployment');
  const strong = [
    account('strong'),
    role('s', undefined, PODS, SECRETS),
    binding('ClusterRole/s', undefined, { name: 'strong' }),
  ];
  const as = (serviceAccountName, name = 'a') => workload({ name, serviceAccountName });

  test.each([
    ['a new prefix', app('a', PODS), app('x-a', PODS), ['x-a was a']],
    ['a new prefix and a right', app('a', PODS), app('x-a', PODS, SECRETS), ['x-a was a', 'x-a + get secrets']],
    [
      'a new prefix for two',
      [...app('a', PODS), ...app('b', SECRETS)],
      [...app('x-b', SECRETS), ...app('x-a', PODS)],
      ['x-a was a', 'x-b was b'],
    ],
    ['a new name without a workload', idle('a'), idle('b'), ['b was a']],
    ['a binding that goes to another account', idle('a'), idle('b').slice(1), ['b + get pods', 'a - get pods']],
    ['a second account', app('a', PODS), [...app('a', PODS), ...app('b', PODS)], ['b + get pods']],
    [
      'another program',
      app('a', PODS),
      [...idle('b'), workload({ name: 'b', container: { image: 'example.com/other' } })],
      ['b + get pods', 'a - get pods'],
    ],
    [
      'a stronger account',
      [...idle('a'), ...strong, as('a')],
      [...idle('a'), ...strong, as('strong')],
      ['a + get secrets'],
    ],
    [
      'the same under a new name',
      [...idle('a'), ...strong, as('a')],
      [...strong, as('strong', 'b')],
      ['b + get secrets', 'a - get pods'],
    ],
  ])('%s', async (_, old, next, changes) => expect(changesOf(await compared(old, next))).toEqual(changes));
});

describe('overlays', () => {
  const overlays = (rules) =>
    Object.fromEntries(Object.entries(rules).map(([name, own]) => [`${name}/rbac.yaml`, cluster(...own)]));

  test.each([
    [{ dev: [SECRETS], prod: [SECRETS] }, ['+ get secrets: prod', '- get pods: prod']],
    [{ dev: [SECRETS, url('/x')], prod: [PODS, url('/x')] }, ['+ get /x: dev,prod']],
    [{ a: [PODS], b: [SECRETS] }, []],
    [{ a: [SECRETS], b: [SECRETS] }, ['+ get secrets: a', '- get pods: prod']],
    [{ dev: [SECRETS], prod: [PODS], qa: [SECRETS] }, ['+ get secrets: qa']],
    [{ dev: [SECRETS] }, ['- get pods: prod']],
  ])('each is compared with its own past %#', async (next, changes) =>
    expect(variantsOf(await compared(overlays({ dev: [SECRETS], prod: [PODS] }), overlays(next)))).toEqual(changes),
  );

  test('a new overlay of one app changes nothing in another', async () => {
    const other = (name, own) => ({
      [`b/${name}/rbac.yaml`]: [role('b', undefined, own), binding('ClusterRole/b', undefined, { name: 'b' })],
    });
    const old = { ...overlays({ 'a/m': [PODS], 'a/n': [SECRETS] }), ...other('x', PODS), ...other('y', SECRETS) };
    expect(changesOf(await compared(old, { ...overlays({ 'a/k': [url('/x')] }), ...old }))).toEqual(['batch + get /x']);
  });

  test.skipIf(!toolsPath)("a change in a base is shown once, at the base's line", async () => {
    const tree = (...rules) => ({
      'base/rbac.yaml': cluster(...rules),
      'base/kustomization.yaml': 'resources: [rbac.yaml]\n',
      'dev/kustomization.yaml': 'resources: [../base]\n',
      'prod/kustomization.yaml': 'resources: [../base]\n',
    });
    const { subjects } = await compared(tree(PODS), tree(PODS, SECRETS));
    expect(subjects).toMatchObject([
      { gained: [{ cause: { file: 'new/base/rbac.yaml' }, variants: ['dev', 'prod'] }], lost: [] },
    ]);
  });
});

describe.skipIf(!toolsPath)('what is installed', () => {
  const chart = (...objects) => ({
    'Chart.yaml': 'apiVersion: v2\nname: c\nversion: 1.0.0\n',
    'templates/a.yaml': toYamlDocuments(objects).replace('WHO', '{{ .Release.Name }}'),
  });

  test("two charts are rendered under one name, whatever their folders'", async () => {
    const same = chart(...cluster({ ...PODS, resourceNames: ['WHO'] }));
    expect(await compared(same, same)).toMatchObject({ subjects: [], notChecked: [] });
  });

  const applying = (name, substitute) =>
    object(
      'Kustomization',
      name,
      'flux-system',
      {
        spec: {
          path: `./apps/${name}`,
          sourceRef: { kind: 'GitRepository', name: 'flux-system' },
          postBuild: { substitute },
        },
      },
      'kustomize.toolkit.fluxcd.io/v1',
    );
  const fleet = (clusters, more = {}) => ({
    '.git/HEAD': '',
    'apps/reader/rbac.yaml': cluster(rule('get', '${what}')),
    'apps/logger/rbac.yaml': local(rule('get', 'pods/log')),
    ...more,
    ...Object.fromEntries(
      Object.entries(clusters).map(([name, [what, ...others]]) => [
        `clusters/${name}/apps.yaml`,
        [applying('reader', { what }), ...others.map((app) => applying(app))],
      ]),
    ),
  });
  const [dev, prod] = [['secrets', 'logger'], ['pods']];

  test.each([
    [{ dev, prod }, []],
    [{ dev, prod: ['secrets'] }, ['+ get secrets: prod', '- get pods: prod']],
    [{ dev, prod: ['pods', 'logger'] }, ['+ get pods/log in lab: prod']],
    [{ dev, prod, qa: ['pods'] }, ['+ get pods: qa']],
    [{ dev, live: prod }, []],
    [{ dev }, ['- get pods: prod']],
  ])('each cluster of Flux is compared with its own past %#', async (next, changes) =>
    expect(variantsOf(await compared(fleet({ dev, prod }), fleet(next)))).toEqual(changes),
  );

  test('a scheduler that two clusters install is compared in each', async () => {
    const app = { 'apps/reader/rbac.yaml': Object.values(second({ fields: { parallelism: '${what}' } })).flat() };
    const { schedulers } = await compared(
      fleet({ dev: ['2'], prod: ['3'] }, app),
      fleet({ dev: ['2'], prod: ['4'] }, app),
    );
    expect(schedulers).toMatchObject([{ changes: [{ path: 'parallelism', old: 3, new: 4 }] }]);
  });
});

describe('what cannot be read', () => {
  const template = (verb) => `{{- if .x }}\n${toYamlDocuments(cluster(rule(verb, 'pods')))}{{- end }}\n`;
  const chart = (text) => ({ 'c/Chart.yaml': 'apiVersion: v2\nname: c\nversion: 1.0.0\n', 'c/templates/a.yaml': text });
  const BROKEN = 'apiVersion: v1\nkind: Role\nrules: [\n';
  const refused = [{ ...cluster(PODS)[0], apiVersion: 'rbac.authorization.k8s.io/v1beta1' }, cluster(PODS)[1]];
  const release = (version) =>
    object(
      'HelmRelease',
      'a',
      'lab',
      { spec: { chart: { spec: { chart: 'a', version } } } },
      'helm.toolkit.fluxcd.io/v2',
    );

  test.each([
    ['a new template', cluster(PODS), { 'all.yaml': template('get') }],
    ['a changed template', { 'a.yaml': template('get') }, { 'a.yaml': template('list') }],
    ['a new chart without helm', cluster(PODS), chart('')],
    ['a changed chart without helm', chart(template('get')), chart(template('list'))],
    ['a refused role', cluster(PODS), refused],
    ['a broken file', cluster(PODS), { 'all.yaml': BROKEN }],
    ['an encrypted file', cluster(PODS), { 'all.yaml': '\0GITCRYPT\0' }],
    ['another version of a chart from elsewhere', [release('1.0.0')], [release('2.0.0')]],
    ['a chart from elsewhere', cluster(PODS), { 'release.yaml': [release('1.0.0')] }],
    [
      'a file that is now ignored',
      cluster(PODS),
      { 'all.yaml': cluster(SECRETS), '.schedkit.yaml': 'ignore: [all.yaml]\n' },
    ],
  ])('%s may hide a gain, and is no loss', async (_, old, next) => {
    const result = await compared(old, next, { env: {} });
    expect(result.subjects).toEqual([]);
    expect(result.notChecked[0].mayHideGain).toBe(true);
    expect(formatDiff(result)).toMatch(/in what was read; .*may hide a gain\.\n$/);
  });

  test('what is unchanged hides nothing', async () => {
    const both = { 'a.yaml': template('get'), 'broken.yaml': BROKEN, ...chart(template('get')) };
    const result = await compared({ ...both, 'b.yaml': local(PODS) }, { ...both, 'b.yaml': local() }, { env: {} });
    expect(changesOf(result)).toEqual(['batch - get pods in lab']);
    expect(result.notChecked.map(({ side, mayHideGain }) => [side, mayHideGain])).toEqual(
      Array(3).fill(['both', undefined]),
    );
  });

  test('a loss in a file that was read is unconfirmed beside one that may have taken it over', async () => {
    const result = await compared(cluster(PODS), { 'all.yaml': cluster(), 'b.yaml': template('get') });
    expect(result.subjects).toMatchObject([{ lost: [{ resource: 'pods', isUnconfirmed: true }] }]);
    expect(formatDiff(result)).toContain('- get pods cluster-wide (unconfirmed)');
  });

  test('what is mended may have given the same before', async () =>
    expect(await compared({ 'all.yaml': BROKEN }, cluster(PODS))).toMatchObject({
      subjects: [{ gained: [{ isUnconfirmed: true }] }],
      notChecked: [{ code: 'broken', side: 'old', why: expect.stringMatching(/^old\/all.yaml:\d/), mayHideLoss: true }],
    }));

  test('a role that is not in the input may allow what its predecessor did', async () =>
    expect(await compared(cluster(PODS), [binding('ClusterRole/r')])).toMatchObject({
      subjects: [{ lost: [{ resource: 'pods', isUnconfirmed: true }] }],
      notChecked: [{ code: 'unknown-role', what: 'ClusterRole r', side: 'new' }],
    }));

  describe.skipIf(!toolsPath)('a chart that is rendered in part', () => {
    const partial = ({ version = '1.0.0', values = 'own: 1\n', rbac = toYamlDocuments(cluster(PODS)) }) => ({
      'c/Chart.yaml': `apiVersion: v2\nname: c\nversion: 1.0.0\ndependencies: [{name: db, version: ${version}}]\n`,
      'c/values.yaml': values,
      'c/templates/account.yaml': [account()],
      'c/templates/rbac.yaml': rbac,
    });
    test.each([
      ['a value of its own', { values: 'own: 2\n' }, [], false],
      ['a rule', { rbac: cluster() }, ['batch - get pods'], false],
      ["a dependency's version", { version: '2.0.0' }, [], true],
      ["a dependency's value", { values: 'db: { rbac: true }\n' }, [], true],
      ['a template that now fails', { rbac: `{{ fail "no" }}\n${toYamlDocuments(cluster(PODS))}` }, [], true],
    ])('with a change of %s', async (_, change, changes, mayHideGain) => {
      const result = await compared(partial({}), partial(change));
      expect(changesOf(result)).toEqual(changes);
      expect(result.notChecked.some((gap) => gap.mayHideGain)).toBe(mayHideGain);
    });
  });

  test.skipIf(!toolsPath).each([
    ['# A comment moves the line.\n', 'v1', undefined],
    ['', 'v2', true],
  ])('a remote base is compared by its address %#', async (head, ref, mayHideGain) => {
    const tree = (above, version) => ({
      'kustomization.yaml': `${above}resources:\n  - https://example.com/base?ref=${version}\n  - a.yaml\n`,
      'a.yaml': cluster(PODS),
    });
    const { notChecked } = await compared(tree('', 'v1'), tree(head, ref));
    expect(notChecked[0].code).toBe('left-out');
    expect(notChecked[0].mayHideGain).toBe(mayHideGain);
  });

  test('a broken file that is named is an error with its place', async () => {
    await expect(compared(cluster(PODS), { 'all.yaml': BROKEN }, { new: 'new/all.yaml' })).rejects.toThrow(
      /^on the new side \(new\/all.yaml\): new\/all.yaml:\d/,
    );
    await expect(compared({ a: '' }, { a: '' })).rejects.toThrow('found no Kubernetes object');
  });
});

describe('schedulers', () => {
  const profile = (fields) => ({ fields: { profiles: [{ schedulerName: 'batch', ...fields }] } });
  const fit = (type) => profile({ pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type } } }] });
  const settingsOf = ({ cwd, schedulers }) =>
    schedulers.flatMap(({ changes }) =>
      changes.map((each) => [each.path, each.old, each.new, each.at && lineAt(cwd, each.at)]),
    );

  test.each([
    [{ fields: { parallelism: 16 }, args: ['--secure-port=10259', '--feature-gates=SchedulerQueueingHints=true'] }, []],
    [fit('LeastAllocated'), []],
    [{ fields: { parallelism: 4 } }, [['parallelism', 16, 4, 'parallelism: 4']]],
    [
      fit('MostAllocated'),
      [
        [
          'profiles[batch].pluginConfig[NodeResourcesFit].args.scoringStrategy.type',
          'LeastAllocated',
          'MostAllocated',
          'type: MostAllocated',
        ],
      ],
    ],
    [
      profile({ plugins: { multiPoint: { disabled: [{ name: 'ImageLocality' }] } } }),
      [
        [
          'profiles[batch].plugins.multiPoint.enabled[ImageLocality]',
          { name: 'ImageLocality', weight: 1 },
          undefined,
          '- name: ImageLocality',
        ],
      ],
    ],
    [
      profile({ schedulerName: 'other' }),
      [['profiles[other].schedulerName', 'batch', 'other', '- schedulerName: other']],
    ],
    [
      { args: ['--leader-elect=true'] },
      [['leaderElection.leaderElect', false, true, expect.stringContaining('--leader-elect=true')]],
    ],
    [
      { serviceAccountName: 'other' },
      [
        [
          'identity.user',
          'system:serviceaccount:lab:batch',
          'system:serviceaccount:lab:other',
          'serviceAccountName: other',
        ],
      ],
    ],
  ])('change %#', async (change, settings) =>
    expect(settingsOf(await compared(second(), second(change)))).toEqual(settings),
  );

  test("a new release changes no one's rights", async () => {
    const { subjects, schedulers } = await compared(
      second({ image: imageOf('1.31') }),
      second({ image: imageOf('1.34') }),
    );
    expect(subjects).toEqual([]);
    expect(schedulers[0].changes[0]).toMatchObject({ topic: 'release', old: '1.31', new: '1.34' });
  });

  test('one is added, removed, or has a config that is not there', async () => {
    const { 'config.yaml': missing, ...rest } = second();
    expect((await compared([account()], second())).schedulers).toMatchObject([
      { status: 'added', file: 'new/deployment.yaml' },
    ]);
    expect((await compared(second(), [missing])).schedulers).toContainEqual(
      expect.objectContaining({ status: 'removed' }),
    );
    expect(await compared(second(), rest)).toMatchObject({ notChecked: [{ code: 'config', side: 'new' }] });
  });

  test('a config that the scheduler would refuse is compared as it is written', async () => {
    const result = await compared(second(), second({ fields: { parallelism: -1 } }));
    expect(settingsOf(result)).toEqual([['parallelism', undefined, -1, 'parallelism: -1']]);
    expect(result.notChecked).toMatchObject([{ code: 'config', side: 'new' }]);
  });

  test('a secret that changes is named, and not shown', async () => {
    const side = (word) => ({
      [`${word.length}.yaml`]: config({
        extenders: [{ urlPrefix: `https://me:${word}@example.com`, filterVerb: 'filter' }],
        profiles: [
          {
            pluginConfig: [{ name: 'Own', args: { token: word } }],
            plugins: { score: { enabled: [{ name: 'Own' }] } },
          },
        ],
      }),
    });
    const result = await compared(side('hunter2-one'), side('hunter2-three'), { image: 'example.com/own:1' });
    expect(result.schedulers[0].changes.map(({ path }) => path)).toEqual([
      'extenders[0].urlPrefix',
      'profiles[default-scheduler].pluginConfig[Own].args.token',
    ]);
    expect(formatDiff(result, 'json')).not.toContain('hunter2');
  });
});

describe('revisions', () => {
  const git = (cwd, ...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd, env, stdio: 'pipe' });
  function write(cwd, files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), typeof content === 'string' ? content : toYamlDocuments(content));
    }
  }
  function repository(...commits) {
    const cwd = folder();
    git(cwd, 'init', '--initial-branch=main');
    for (const files of commits) {
      write(cwd, files);
      git(cwd, 'add', '.');
      git(cwd, 'commit', '--message=a');
    }
    return cwd;
  }
  const history = () =>
    repository(
      { 'config/a.yaml': cluster(PODS) },
      { 'config/a.yaml': cluster(PODS, SECRETS), 'more/b.yaml': local(rule('list', 'pods')) },
    );
  const [IN_CONFIG, IN_MORE] = ['batch + get secrets', 'batch + list pods in lab'];

  test.each([
    ['.', ['HEAD~1', '.'], [IN_CONFIG, IN_MORE]],
    ['config', ['HEAD~1', '.'], [IN_CONFIG]],
    ['config', ['HEAD~1', 'main'], [IN_CONFIG]],
    ['.', ['HEAD~1', 'config/'], [IN_CONFIG]],
    ['.', ['HEAD~1', 'main', 'more/'], [IN_MORE]],
    ['more', ['HEAD~1:config/a.yaml', 'main:../config'], [IN_CONFIG]],
  ])('from %s, %j', async (from, [old, next, ...paths], changes) => {
    const result = await diff({ cwd: join(history(), from), env, old, new: next, paths });
    expect(changesOf(result)).toEqual(changes);
    expect(result.subjects[0].gained[0].cause.file).toMatch(/^(config\/a|more\/b)\.yaml$/);
  });

  test('a path wins over a revision, and one that is gone is an empty side', async () => {
    const cwd = history();
    write(cwd, { 'main/a.yaml': cluster(SECRETS) });
    rmSync(join(cwd, 'more'), { recursive: true });
    expect(changesOf(await diff({ cwd, env, old: 'main', new: 'config' }))).toEqual(['batch + get pods']);
    expect(changesOf(await diff({ cwd, env, old: 'HEAD', new: 'more' }))).toEqual(['batch - list pods in lab']);
  });

  test('the repository stays as it is, and its hooks, filters and attributes have no say', () => {
    const cwd = repository({ 'a.yaml': cluster(PODS), '.gitattributes': '* export-ignore filter=own\n' });
    const temporary = folder();
    git(cwd, 'config', 'filter.own.smudge', `touch ${cwd}/ran`);
    for (const hook of ['post-checkout', 'post-index-change'])
      writeFileSync(join(cwd, '.git/hooks', hook), `#!/bin/sh\ntouch ${cwd}/ran\n`, { mode: 0o755 });
    write(cwd, { 'a.yaml': cluster() });
    const index = readFileSync(join(cwd, '.git/index'));
    expect(cli(['diff', 'HEAD', '.'], { cwd, env: { TMPDIR: temporary } }).stdout).toContain('- get pods cluster-wide');
    expect([existsSync(join(cwd, 'ran')), readdirSync(temporary)]).toEqual([false, []]);
    expect(readFileSync(join(cwd, '.git/index'))).toEqual(index);
  });

  test.skipIf(!toolsPath)('a chart at the top keeps its name, and takes the values of its revision', async () => {
    const text = toYamlDocuments([
      role('r', undefined, rule('get', 'WHAT')),
      binding('ClusterRole/r', undefined, { name: 'who' }),
    ]);
    const cwd = repository({
      'Chart.yaml': 'apiVersion: v2\nname: c\nversion: 1.0.0\n',
      'templates/a.yaml': text.replace('WHAT', '{{ .Values.what }}').replaceAll('who', '{{ .Release.Name }}'),
      'ci.yaml': 'what: pods\n',
    });
    write(cwd, { 'ci.yaml': 'what: nodes\n' });
    const { subjects } = await diff({ cwd, env, old: 'HEAD', new: '.', values: ['ci.yaml'] });
    expect(subjects).toMatchObject([
      { gained: [{ resource: 'nodes' }], lost: [{ resource: 'pods', cause: { file: 'ci.yaml' } }] },
    ]);
  });

  test('what git ignores is not compared with a revision, unless it is named', async () => {
    const cwd = repository({ 'a.yaml': [account()], '.gitignore': 'dist/\n' });
    write(cwd, { 'dist/all.yaml': cluster(PODS), 'new.yaml': local(rule('list', 'pods')) });
    expect(changesOf(await diff({ cwd, env, old: 'HEAD', new: '.' }))).toEqual([IN_MORE]);
    expect(changesOf(await diff({ cwd, env, old: 'HEAD', new: 'dist' }))).toEqual(['batch + get pods']);
  });

  test.skipIf(!toolsPath)('a revision takes the downloaded dependencies, if it asks for the same', async () => {
    const chart = (name, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;
    const asking = (version) => ({
      'c/Chart.yaml': chart('c', `dependencies: [{name: db, version: ${version}}]\n`),
      'c/templates/a.yaml': [account()],
      '.gitignore': '*.tgz\n',
    });
    const cwd = repository(asking('0.9.0'), asking('1.0.0'));
    const db = folder({ 'db/Chart.yaml': chart('db'), 'db/templates/a.yaml': cluster(PODS) });
    mkdirSync(join(cwd, 'c/charts'));
    execFileSync('tar', ['-czf', join(cwd, 'c/charts/db-1.0.0.tgz'), 'db'], { cwd: db });
    expect(await diff({ cwd, env, old: 'HEAD', new: '.' })).toMatchObject({ subjects: [], notChecked: [] });
    expect((await diff({ cwd, env, old: 'HEAD~1', new: '.' })).subjects).toMatchObject([
      { gained: [{ resource: 'pods', isUnconfirmed: true }] },
    ]);
  });

  test('a submodule is read at its commit, or else named', async () => {
    const cwd = repository({ 'a.yaml': [account()] });
    git(cwd, 'clone', history(), 'inner');
    git(cwd, 'add', 'inner');
    git(cwd, 'commit', '--message=a');
    expect(await diff({ cwd, env, old: 'HEAD', new: '.' })).toMatchObject({ subjects: [], notChecked: [] });
    rmSync(join(cwd, 'inner'), { recursive: true });
    expect((await diff({ cwd, env, old: 'HEAD~1', new: 'HEAD' })).notChecked).toMatchObject([
      { what: 'inner', mayHideGain: true },
    ]);
  });

  test('what cannot be had is an error', async () => {
    const [cwd, clones] = [history(), folder()];
    git(cwd, 'config', 'uploadpack.allowFilter', 'true');
    git(clones, 'clone', '--depth=1', `file://${cwd}`, 'shallow');
    git(clones, 'clone', '--filter=blob:none', `file://${cwd}`, 'partial');
    for (const [options, message] of [
      [{ old: 'mian' }, /^mian is no file or folder, and no revision/],
      [{ new: 'confg' }, /^confg is no file or folder/],
      [{ paths: ['confg'] }, /^neither HEAD~1 nor \. has confg$/],
      [{ paths: ['..'] }, /outside the repository/],
      [{ env: {} }, /git is not on PATH/],
      [{ cwd: clones }, /outside a git repository/],
      [{ cwd: join(clones, 'shallow') }, /fetch-depth: 0/],
      [{ cwd: join(clones, 'partial') }, /HEAD~1.*has not fetched config\/a.yaml/],
      [
        { cwd: repository({ '.schedkit.yaml': 'x: 1\n' }), old: 'HEAD' },
        /^on the old side \(HEAD\): \.schedkit.yaml:1/,
      ],
    ])
      await expect(diff({ cwd, env, old: 'HEAD~1', new: '.', ...options })).rejects.toThrow(message);
  });
});

describe('the command', () => {
  test.each([
    [cluster(), cluster(SECRETS), [], 0],
    [cluster(), cluster(PODS), ['--fail-on=gain'], 1],
    [cluster(), cluster(PODS), ['--fail-on=escalation,loss,not-checked'], 0],
    [cluster(), cluster(SECRETS), ['--fail-on=escalation'], 1],
    [cluster(PODS), cluster(), ['--fail-on=gain'], 0],
    [cluster(PODS), cluster(), ['--fail-on=loss'], 1],
    [second(), second({ fields: { parallelism: 4 } }), ['--fail-on=change'], 1],
    [cluster(), { 'a.yaml': '{{ if .x }}\nkind: Role\n{{ end }}\n' }, ['--fail-on=gain'], 1],
    [cluster(), cluster(), ['--fail-on=error'], 2],
  ])('exit status %#', (old, next, flags, status) =>
    expect(cli(['diff', 'old', 'new', ...flags], { cwd: sides(old, next) }).status).toBe(status),
  );

  test('one side may be standard input', () => {
    const input = toYamlDocuments(cluster(PODS, SECRETS));
    const { stdout } = cli(['diff', 'old', '-', '--format=json'], { cwd: sides(cluster(PODS), []), input });
    expect(JSON.parse(stdout)).toMatchObject({
      schemaVersion: 1,
      subjects: [{ gained: [{ cause: { file: 'stdin' } }] }],
    });
  });

  test('the resources of a new binding share a line', async () =>
    expect(formatDiff(await compared([account()], [binding('ClusterRole/view', 'lab')]))).toMatch(
      /\+ get, list, watch \S+, \S+, \S+ and \S+ \(apps\) in lab\n/,
    ));

  test('names stay text', async () => {
    const name = '`` @team | <img src=x>\n# [a](b)\x1b[2J`';
    const result = await compared(
      [account()],
      [role('r', undefined, { ...PODS, resourceNames: [name] }), binding('ClusterRole/r', name, group(name))],
    );
    const markdown = formatDiff(result, 'markdown');
    expect(markdown).toContain('@team');
    expect(markdown.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '')).not.toMatch(/[`@|<[]/);
    expect(markdown + formatDiff(result)).not.toContain('\x1b');
  });

  test('Markdown fits into a comment, with what leads to more rights first', async () => {
    const resourceNames = Array.from({ length: 900 }, (_, index) => `pod-${index}`);
    const markdown = formatDiff(await compared(cluster(), cluster({ ...PODS, resourceNames }, SECRETS)), 'markdown');
    expect(markdown.length).toBeLessThan(65_536);
    expect(markdown).toMatch(/901 gains[^]*read Secrets[^]*pod-0[^]*\d+ more did not fit/);
  });
});
