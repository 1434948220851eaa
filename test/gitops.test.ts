import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { canI } from '../src/index.js';
import { checkFiles, filesIn, folder, read, summaryOf } from './support/files.js';
import { accountsIn, application, CHART, flux, gapsOf, helmRelease, REPOSITORY } from './support/gitops.js';
import { withTools } from './support/kustomize.js';
import { account, binding, object, role, rule, second, workload } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const run = (files, options, cwd) => checkFiles(files, { ...withTools, ...options }, cwd);
const under = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${prefix}/${name}`, text]));
const lineOf = (text, word) => text.split('\n').findIndex((line) => line.includes(word)) + 1;
const settings = (data, kind = 'ConfigMap') =>
  object(kind, 'settings', 'flux-system', { [kind === 'Secret' ? 'stringData' : 'data']: data });
const from = (kind = 'ConfigMap') => ({ postBuild: { substituteFrom: [{ kind, name: 'settings' }] } });
const gitRepository = (name, url) =>
  object('GitRepository', name, 'flux-system', { spec: { url } }, 'source.toolkit.fluxcd.io/v1');
const RULES_FROM_VALUES = {
  ...CHART,
  'charts/app/templates/role.yaml':
    'apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: reader\nrules:\n{{- toYaml .Values.rules | nindent 2 }}\n',
  'charts/app/values.yaml': { a: 'own', b: 'own', rules: [rule('get', 'pods')] },
};
const invalidRules = [rule('get', 'pods'), { verbs: [], apiGroups: [''], resources: ['secrets'] }];

describe.skipIf(!toolsPath)('a Flux Kustomization', () => {
  const apps = {
    'apps/a.yaml': account('a', null),
    'apps/b/kustomization.yaml': { resources: ['b.yaml'] },
    'apps/b/b.yaml': account('b', 'old'),
    'apps/b/unlisted.txt': '',
  };

  test('installs its folder in its namespace and with its prefix, and the folder is not read a second time', async () => {
    const files = {
      ...apps,
      'clusters/prod/apps.yaml': flux('apps', './apps', { targetNamespace: 'shop', namePrefix: 'x-' }),
    };
    expect(await accountsIn(files)).toEqual(['shop/x-a', 'shop/x-b']);
    expect(gapsOf(await run(files))).toEqual([]);
  });

  test('is followed from a part of a checkout to the rest of it', async () => {
    const files = { ...apps, '.git/HEAD': '', 'clusters/prod/apps.yaml': flux('apps', 'apps/b') };
    expect(await accountsIn(files, { paths: ['clusters/prod'] })).toEqual(['old/b']);
  });

  test('patches the Kustomizations that it installs, also when it installs itself', async () => {
    const patch = {
      target: { kind: 'Kustomization', name: 'b' },
      patch: '[{"op":"add","path":"/spec/targetNamespace","value":"new"}]',
    };
    expect(
      await accountsIn({
        ...apps,
        'clusters/prod/b.yaml': flux('b', './apps/b'),
        'clusters/prod/flux-system/kustomization.yaml': { resources: ['sync.yaml'] },
        'clusters/prod/flux-system/sync.yaml': flux('flux-system', './clusters/prod', { patches: [patch] }),
      }),
    ).toEqual(['/a', 'new/b']);
  });

  test('shares its variables with those that the same FluxInstance installs', async () => {
    const spec = { sync: { url: REPOSITORY, path: 'cluster' } };
    const files = {
      'start/flux.yaml': object('FluxInstance', 'flux', 'flux-system', { spec }, 'fluxcd.controlplane.io/v1'),
      'cluster/a/k.yaml': flux('apps', './apps', from()),
      'cluster/b/settings.yaml': settings({ who: 'map' }),
      'apps/a.yaml': account('${who}'),
    };
    expect(await accountsIn(files)).toEqual(['lab/map']);
  });

  test('ends where two install each other', async () => {
    expect(
      await accountsIn({ 'a/k.yaml': [flux('b', 'b'), account('a')], 'b/k.yaml': [flux('a', 'a'), account('b')] }),
    ).toEqual(['lab/a', 'lab/b']);
  });

  test('adds its components', async () => {
    const files = {
      ...apps,
      'parts/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        resources: ['c.yaml'],
      },
      'parts/c.yaml': account('c'),
      'k.yaml': flux('b', './apps/b', { components: ['../../parts'] }),
    };
    expect(await accountsIn(files)).toEqual(['/a', 'lab/c', 'old/b']);
    expect(gapsOf(await run(files))).toEqual([]);
  });

  test('follows the copies of an ArtifactGenerator', async () => {
    const spec = {
      sources: [{ alias: 'all', kind: 'GitRepository', name: 'flux-system' }],
      artifacts: [{ name: 'made', copy: [{ from: '@all/apps/**', to: '@artifact/inner/' }] }],
    };
    const generator = object('ArtifactGenerator', 'g', 'flux-system', { spec }, 'source.extensions.fluxcd.io/v1beta1');
    const installer = flux('b', './inner/b', {
      sourceRef: { kind: 'ExternalArtifact', name: 'made' },
      targetNamespace: 'new',
    });
    expect(await accountsIn({ ...apps, 'cluster/k.yaml': [generator, installer] })).toEqual(['/a', 'new/b']);
  });

  test.each([
    [
      'its own value over that of a ConfigMap',
      { postBuild: { ...from().postBuild, substitute: { who: 'own' } } },
      settings({ who: 'map' }),
      'own-fallback',
    ],
    ['a ConfigMap that another Kustomization installs', from(), settings({ who: 'map' }), 'map-fallback'],
    [
      'no default while a source is absent',
      { postBuild: { ...from().postBuild, substitute: { who: 'own' } } },
      [],
      'own-${other:=fallback}',
    ],
    [
      'nothing of a Secret',
      from('Secret'),
      settings({ who: 'hunter2', other: 'hunter2' }, 'Secret'),
      '${who}-${other:=fallback}',
    ],
    ['nothing without postBuild', {}, settings({ who: 'map' }), '${who}-${other:=fallback}'],
  ])('fills in %s', async (_, spec, holder, name) => {
    const files = {
      'apps/a.yaml': account('${who}-${other:=fallback}'),
      'settings/s.yaml': holder,
      'cluster/k.yaml': [flux('apps', './apps', spec), flux('settings', './settings')],
    };
    expect(await accountsIn(files)).toEqual([`lab/${name}`]);
  });

  test('fills in nothing where an object opts out, or a variable is escaped', async () => {
    const optedOut = {
      ...account(),
      metadata: { name: '${who}', labels: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } },
    };
    const files = {
      'apps/a.yaml': [optedOut, account('$${who}'), account('${who}')],
      'k.yaml': flux('apps', 'apps', { postBuild: { substitute: { who: 'a' } } }),
    };
    expect(await accountsIn(files)).toEqual(['/${who}', 'lab/$${who}', 'lab/a']);
  });

  test("finds the fault that one cluster's variable makes, on its line, and changes no file", async () => {
    const rbac = `# ${'${long}'}\n${toYamlDocuments([account(), role('reader', 'lab', rule('get', 'deployments', '${group}')), binding('Role/reader', 'lab')])}`;
    const cluster = (group) => flux('apps', './apps', { postBuild: { substitute: { group, long: 'x'.repeat(300) } } });
    const cwd = folder({
      'apps/rbac.yaml': rbac,
      'clusters/a/k.yaml': cluster('apps'),
      'clusters/b/k.yaml': cluster('batch'),
    });
    const before = filesIn(cwd);
    const { findings } = await run({}, { fix: true }, cwd);
    expect(findings).toMatchObject([{ rule: 'wrong-api-group', file: 'apps/rbac.yaml' }]);
    expect(rbac.split('\n')[findings[0].line - 1]).toMatch(/deployments|\$\{group\}|apiGroups/);
    expect(filesIn(cwd)).toEqual(before);
  });

  test('shows which folders go together, whatever their names', async () => {
    const { 'rbac.yaml': rbac, ...scheduler } = second();
    const files = (rbacOfB) => ({
      ...under('scheduler', scheduler),
      'rights/full/rbac.yaml': rbac,
      'rights/less/rbac.yaml': rbac.filter(({ roleRef }) => roleRef?.name !== 'system:volume-scheduler'),
      'clusters/a/k.yaml': [flux('scheduler', './scheduler'), flux('rights', './rights/full')],
      'clusters/b/k.yaml': [...rbacOfB, flux('rights', './rights/less')],
    });
    expect(summaryOf(await run(files([])))).toEqual([]);
    expect(summaryOf(await run(files([flux('scheduler', './scheduler')])))).toEqual(['error missing-permission']);
  });

  test('leaves a plain file fixable', async () => {
    const cwd = folder({
      'apps/a.yaml': [role('reader', 'lab', rule('get', 'deployments')), binding('Role/reader', 'lab')],
      'k.yaml': flux('apps', 'apps'),
    });
    await run({}, { fix: true }, cwd);
    expect(read(cwd, 'apps/a.yaml')).toContain('apps');
  });

  test('is not followed into another repository that has a path of this one', async () => {
    const theirs = flux('theirs', './apps/b', {
      sourceRef: { kind: 'GitRepository', name: 'theirs' },
      targetNamespace: 'wrong',
    });
    const sources = [
      gitRepository('flux-system', REPOSITORY),
      gitRepository('theirs', 'https://git.example.test/other/tool'),
    ];
    const files = {
      ...apps,
      'cluster/k.yaml': [...sources, flux('apps', './apps'), flux('self', './cluster'), theirs],
    };
    expect(await accountsIn(files)).toEqual(['/a', 'old/b']);
    expect(gapsOf(await run(files))).toEqual([
      'Kustomization flux-system/theirs: what it installs is in another repository',
    ]);
  });

  test.each(['../outside', 'link', '/etc'])('reads nothing outside the input by the path %s', async (path) => {
    const cwd = folder({ 'outside/a.yaml': account(), 'repo/k.yaml': flux('apps', path) });
    symlinkSync('../outside', join(cwd, 'repo/link'));
    const report = await run({}, { paths: ['repo/k.yaml'] }, cwd);
    expect([report.read.objects, gapsOf(report)]).toEqual([
      1,
      ['Kustomization flux-system/apps: the path that it installs is not in the input'],
    ]);
  });

  test('leaves its files to be read as they lie where no tool can build them', async () => {
    const files = { 'apps/a.yaml': account('a'), 'k.yaml': flux('apps', 'apps', { targetNamespace: 'shop' }) };
    expect(await accountsIn(files, { env: {} })).toEqual(['lab/a']);
    expect(gapsOf(await run(files, { env: {} }))).toEqual([expect.stringContaining('neither kustomize nor kubectl')]);
  });
});

describe.skipIf(!toolsPath)('a HelmRelease', () => {
  const values = (data) => object('ConfigMap', 'values', 'lab', { data });
  const valuesFrom = (more) => [{ kind: 'ConfigMap', name: 'values', ...more }];

  test.each([
    [{}, {}, 'lab/shop.own.own'],
    [{ targetNamespace: 'web' }, {}, 'web/web-shop.own.own'],
    [{ releaseName: 'r', valuesFrom: valuesFrom(), values: { a: 'inline' } }, {}, 'lab/r.inline.map'],
    [
      { valuesFrom: valuesFrom({ valuesKey: 'one', targetPath: 'a' }), values: { a: 'inline' } },
      { valuesFiles: ['env.yaml'] },
      'lab/shop.set.file',
    ],
  ])('with %j and %j gives %s', async (spec, chart, name) => {
    const files = {
      ...CHART,
      'env.yaml': { b: 'file' },
      'apps/r.yaml': [helmRelease(spec, chart), values({ 'values.yaml': 'a: map\nb: map\n', one: 'set' })],
    };
    expect(await accountsIn(files)).toEqual([name]);
  });

  test('from a Bucket, with a name that is too long for Helm, is rendered under a shorter one', async () => {
    const release = helmRelease({ targetNamespace: 'x'.repeat(50) }, { sourceRef: { kind: 'Bucket', name: 'b' } });
    expect(await accountsIn({ ...CHART, 'r.yaml': release })).toEqual([
      expect.stringMatching(/\/x{40}-[\da-f]{12}\.own/),
    ]);
  });

  test('has a fault of its values reported where they stand', async () => {
    const text = toYamlDocuments([helmRelease({ values: { rules: invalidRules } })]);
    expect((await run({ ...RULES_FROM_VALUES, 'apps/r.yaml': text })).findings).toMatchObject([
      { severity: 'error', rule: 'invalid-rbac', file: 'apps/r.yaml', line: lineOf(text, 'verbs: []') },
    ]);
  });

  test('has no error while some of its values are absent, and says which', async () => {
    const report = await run({
      ...RULES_FROM_VALUES,
      'r.yaml': helmRelease({ values: { rules: invalidRules }, valuesFrom: valuesFrom({ kind: 'Secret' }) }),
    });
    expect(summaryOf(report)).toEqual(['warning invalid-rbac']);
    expect(gapsOf(report)).toEqual([
      'HelmRelease lab/shop: what it installs was checked without the values of Secret values',
    ]);
  });

  test.each([
    ['shop-viewer', []],
    ['system:grafana:viewer', []],
    ['other-viewer', ['warning role-not-found']],
  ])('of a registry may bring the role %s: %j', async (name, findings) => {
    const release = helmRelease({}, { chart: 'grafana', sourceRef: { kind: 'HelmRepository', name: 'r' } });
    const report = await run({ 'r.yaml': [release, binding(`ClusterRole/${name}`)] });
    expect(summaryOf(report)).toEqual(findings);
    expect(gapsOf(report).join().includes(`${name} may come from HelmRelease lab/shop`)).toBe(!findings.length);
  });

  test('of a registry is not taken for a folder of that name', async () => {
    const files = {
      ...CHART,
      'r.yaml': helmRelease(
        { values: { a: 'x' } },
        { chart: 'charts/app', sourceRef: { kind: 'HelmRepository', name: 'r' } },
      ),
    };
    expect(await accountsIn(files)).toEqual(['default/app.own.own']);
  });
});

describe.skipIf(!toolsPath)('an Argo CD Application', () => {
  const chart = (helm) => ({ repoURL: REPOSITORY, path: 'charts/app', helm });
  const plain = {
    'app/a.yaml': account('a', null),
    'app/b.json': JSON.stringify(account('b', null)),
    'app/deep/c.yaml': account('c', null),
  };

  test.each([
    [chart(), 'shop/web.own.own'],
    [chart({ releaseName: 'r', valueFiles: ['../../env.yaml'], values: 'a: text' }), 'shop/r.text.file'],
    [
      chart({
        valueFiles: ['/env.yaml', 'none.yaml'],
        ignoreMissingValueFiles: true,
        values: 'b: text',
        valuesObject: { a: 'object' },
      }),
      'shop/web.object.file',
    ],
    [
      chart({
        valuesObject: { a: 'object' },
        parameters: [
          { name: 'a', value: 'x,b=y' },
          { name: 'b', value: '$ARGOCD_APP_NAME', forceString: true },
        ],
      }),
      'shop/web.x,b=y.web',
    ],
    [
      [chart({ valueFiles: ['$env/env.yaml'] }), { repoURL: 'git@git.example.test:team/fleet', ref: 'env' }],
      'shop/web.file.file',
    ],
  ])('renders %j as %s', async (source, name) => {
    const files = { ...CHART, 'env.yaml': { a: 'file', b: 'file' }, 'argo/web.yaml': application('web', source) };
    expect(await accountsIn(files)).toEqual([name]);
  });

  test.each([
    [undefined, ['/c', 'shop/a', 'shop/b']],
    [{ recurse: true, exclude: '*.json' }, ['/b', 'shop/a', 'shop/c']],
    [{ recurse: true, include: '{*c.yaml,b.json}' }, ['/a', 'shop/b', 'shop/c']],
  ])('takes of a folder, under %j: %j', async (directory, names) => {
    expect(await accountsIn({ ...plain, 'web.yaml': application('web', { path: 'app', directory }) })).toEqual(names);
  });

  test.each([
    [{ values: 'a: [' }, /the values in web\.yaml:\d+ cannot be read/],
    [{ parameters: [{ name: 'a', value: 'x\0' }] }, /NUL/],
    [{ releaseName: '--output-dir=out' }, /invalid release name/],
  ])('with %j is not rendered, and says why', async (helm, message) => {
    const { findings } = await run({ ...CHART, 'web.yaml': application('web', chart(helm)) });
    expect(findings).toMatchObject([{ rule: 'render-failed', message: expect.stringMatching(message) }]);
  });

  test('builds a kustomization with its settings', async () => {
    const kustomize = { nameSuffix: '-x', images: ['example.com/controller=registry.k8s.io/kube-scheduler:v1.33.2'] };
    const files = {
      'app/kustomization.yaml': { resources: ['a.yaml'] },
      'app/a.yaml': [account('batch', null), workload({ namespace: null, container: { command: ['kube-scheduler'] } })],
      'web.yaml': application('web', { path: 'app', kustomize }),
    };
    expect((await run(files)).schedulers).toMatchObject([
      { kubernetesVersion: '1.33', identity: { user: 'system:serviceaccount:shop:batch-x' } },
    ]);
  });

  test('shows that a binding names another namespace than the one it is installed in', async () => {
    const { 'rbac.yaml': rbac, ...rest } = second({ namespace: null });
    const unplaced = (each) => ({ ...each, metadata: { name: each.metadata.name } });
    const files = (namespace) => ({
      ...under('app', {
        ...rest,
        'config.yaml': unplaced(rest['config.yaml']),
        'rbac.yaml': [unplaced(rbac[0]), ...rbac.slice(1)],
      }),
      'argo.yaml': application('web', { path: 'app' }, { namespace }),
    });
    expect(summaryOf(await run(files('lab')))).toEqual([]);
    expect(summaryOf(await run(files('shop')))).toContain('error subject-namespace');
  });

  test('is read for each of two namespaces, and has the fault of each on its line', async () => {
    const objects = [{ ...role('reader', 'x', ...invalidRules), metadata: { name: 'reader' } }, account('a', null)];
    const files = {
      'app/a.yaml': objects,
      'argo.yaml': ['one', 'two'].map((namespace) => application(namespace, { path: 'app' }, { namespace })),
    };
    expect(await accountsIn(files)).toEqual(['one/a', 'two/a']);
    const places = (await run(files)).findings.map(({ file, line }) => `${file}:${line}`);
    expect(places).toEqual(Array(2).fill(`app/a.yaml:${lineOf(toYamlDocuments(objects), 'verbs: []')}`));
  });

  test('is followed out of the chart that makes it', async () => {
    const files = {
      ...CHART,
      'apps/Chart.yaml': { apiVersion: 'v2', name: 'apps', version: '1.0.0' },
      'apps/values.yaml': { space: 'unset' },
      'apps/templates/web.yaml': application('web', chart(), { namespace: '{{ .Values.space }}' }),
      'root.yaml': application('root', { path: 'apps', helm: { valuesObject: { space: 'set' } } }),
    };
    expect(await accountsIn(files)).toEqual(['set/web.own.own']);
  });

  test('gives can-i its namespace', async () => {
    const unplaced = [role('reader', 'x', rule('get', 'pods')), binding('Role/reader', 'x')].map((each) => ({
      ...each,
      metadata: { name: 'reader' },
    }));
    const cwd = folder({ 'app/a.yaml': unplaced, 'argo.yaml': application('web', { path: 'app' }) });
    const may = async (namespace) =>
      (
        await canI({
          cwd,
          paths: ['.'],
          as: 'system:serviceaccount:lab:batch',
          verb: 'get',
          resource: 'pods',
          namespace,
        })
      ).allowed;
    expect([await may('shop'), await may('other')]).toEqual([true, false]);
  });
});

describe.skipIf(!toolsPath)('an ApplicationSet', () => {
  const set = (generators, name, source, namespace) => {
    const { metadata, spec } = application(name, source, { namespace });
    return object(
      'ApplicationSet',
      'all',
      'argocd',
      { spec: { generators, template: { metadata, spec } } },
      'argoproj.io/v1alpha1',
    );
  };
  const folders = {
    'apps/One_1/a.yaml': account('a', null),
    'apps/two/b.yaml': account('b', null),
    'apps/off/c.yaml': account('c', null),
  };
  const git = { repoURL: REPOSITORY, directories: [{ path: 'apps/*' }, { path: 'apps/off', exclude: true }] };
  const list = { elements: [{ env: 'dev' }, { env: 'prod', size: 'big' }] };

  test.each([
    ['{{path}}', '{{path.basenameNormalized}}', ['/c', 'one-1/a', 'two/b']],
    [
      '{{ .path.path }}',
      '{{ index .path.segments 0 }}-{{ .path.basename | lower | replace "_" "" }}',
      ['/c', 'apps-one1/a', 'apps-two/b'],
    ],
    ['{{path}}', '{{ if .x }}y{{ end }}', ['/a', '/b', '/c']],
  ])('installs each folder at %s in %s', async (path, namespace, names) => {
    expect(await accountsIn({ ...folders, 'set.yaml': set([{ git }], 'x', { path }, namespace) })).toEqual(names);
  });

  test('takes a glob from the top of the repository, and never from above it', async () => {
    const directories = [{ path: '/' }, {}, { path: '../apps/t*' }];
    const files = { ...folders, 'set.yaml': set([{ git: { directories } }], 'x', { path: '{{path}}' }, 'shop') };
    expect(await accountsIn(files)).toEqual(['/a', '/c', 'shop/b']);
  });

  test('multiplies a list with the files that it names', async () => {
    const files = { repoURL: REPOSITORY, files: [{ path: 'envs/{{ .env }}/*.json' }] };
    const helm = { valuesObject: { a: '{{ .team.name }}', b: '{{ .size | default "small" }}' } };
    expect(
      await accountsIn({
        ...CHART,
        'envs/dev/a.json': '{"team": {"name": "red"}}',
        'envs/prod/a.json': '{"team": {"name": "blue"}}',
        'set.yaml': set(
          [{ matrix: { generators: [{ list }, { git: files }] } }],
          'web-{{ .env }}',
          { path: 'charts/app', helm },
          '{{ .env }}',
        ),
      }),
    ).toEqual(['dev/web-dev.red.small', 'prod/web-prod.blue.big']);
  });

  test('says what only the cluster knows', async () => {
    const generators = [{ clusters: {} }];
    const report = await run({
      ...CHART,
      'a.yaml': set(
        generators,
        'web-{{name}}',
        { path: 'charts/app', helm: { valueFiles: ['{{name}}.yaml'] } },
        'shop',
      ),
      'b.yaml': { ...set(generators, 'x', { path: 'apps/{{name}}' }, 'shop'), metadata: { name: 'other' } },
    });
    expect(gapsOf(report).sort()).toEqual([
      'ApplicationSet argocd/all: what it installs was checked without the values file {{name}}.yaml',
      'ApplicationSet other: its path has a part that only the cluster or a script fills in',
    ]);
  });
});
