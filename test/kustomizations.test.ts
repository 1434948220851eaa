import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describePlace } from '../src/core/documents/locate.js';
import { objectsOfFile } from '../src/core/documents/objects.js';
import { openSession } from '../src/node/session.js';
import { checkFiles, filesIn, folder, summaryOf } from './support/files.js';
import { changed, project, withTools } from './support/kustomize.js';
import { config, object, second } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const run = (files, options = {}, cwd = folder(files)) => checkFiles(files, { ...withTools, ...options }, cwd);
const placesOf = ({ findings }) => findings.map(({ rule, file, line }) => `${rule} ${file}:${line}`);
const misspelt = changed('role.yaml', '- watch', '- wacth');
const AT_VERB = 'unknown-verb config/rbac/role.yaml:16';
const role = misspelt['config/rbac/role.yaml'];
const withDefault = (more, files = project) =>
  changed('default/kustomization.yaml', '- ../manager\n', `- ../manager\n${more}`, files);
/** No test may get as far as this address. */
const REMOTE = 'https://127.0.0.1:1/base';

describe.skipIf(!toolsPath)('what is built', () => {
  const reaching = { 'common/role.yaml': role, 'site/kustomization.yaml': { resources: ['../common/role.yaml'] } };

  test('a file outside the folder is loaded if it is in the input, or in its repository', async () => {
    expect(placesOf(await run(reaching))).toEqual(['unknown-verb common/role.yaml:16']);
    expect(placesOf(await run({ ...reaching, '.git/HEAD': '' }, { paths: ['site'] }))).toEqual([
      'unknown-verb common/role.yaml:16',
    ]);
    await expect(run(reaching, { paths: ['site'] })).rejects.toThrow('outside the input');
  });

  test('a link does not lead a file out of the input, and no finding has a path through one', async () => {
    const cwd = folder({ ...reaching, 'site/kustomization.yaml': { resources: ['shared/role.yaml'] } });
    symlinkSync('../common', join(cwd, 'site/shared'));
    expect(placesOf(await run({}, {}, cwd))).toEqual(['unknown-verb common/role.yaml:16']);
    expect((await run({}, { paths: ['site'] }, cwd)).findings).toContainEqual(
      expect.objectContaining({ code: 'outside-file' }),
    );
  });

  test('a local chart is rendered with the values of its entry, and nothing is written', async () => {
    const files = {
      'kustomization.yaml': { namePrefix: 'a-', helmCharts: [{ name: 'c', valuesInline: { verb: 'wacth' } }] },
      'charts/c/Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' },
      'charts/c/values.yaml': { verb: 'watch' },
      'charts/c/templates/role.yaml': role.replace('wacth', '{{ .Values.verb }}'),
    };
    const cwd = folder(files);
    const before = filesIn(cwd);
    expect(placesOf(await run(files, { fix: true }, cwd))).toEqual(['unknown-verb charts/c/templates/role.yaml:16']);
    expect(filesIn(cwd)).toEqual(before);
  });

  test('a URL in an annotation or a literal loads nothing', async () => {
    const more = `commonAnnotations: {docs: "${REMOTE}"}\nconfigMapGenerator: [{name: c, literals: ["url=${REMOTE}"]}]\n`;
    const report = await run(withDefault(more, misspelt));
    expect([placesOf(report), report.notChecked]).toEqual([[AT_VERB], []]);
  });

  test('without a remote base the rest is checked, and what the base may hold is not missed', async () => {
    const dangling = changed('binding.yaml', '  name: manager\n', '  name: upstream\n', misspelt);
    expect(summaryOf(await run(dangling))).toContain('warning role-not-found');
    const report = await run(withDefault(`- ${REMOTE}\n`, dangling));
    expect(placesOf(report)).toEqual([AT_VERB]);
    expect(report.notChecked).toContainEqual(
      expect.objectContaining({ what: 'config/default/kustomization.yaml:6', why: expect.stringContaining('network') }),
    );
  });

  test('the changes to the objects of a remote base are left out with it', async () => {
    const more = `- ${REMOTE}
patchesStrategicMerge: [patch.yaml]
patches: [{patch: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: controller, namespace: theirs}, $patch: delete}'}]
replicas: [{name: theirs, count: 2}]
configMapGenerator: [{name: theirs, behavior: merge, literals: [a=b]}]
`;
    const patch = `${role.replace('manager', 'theirs')}---\n${role}`;
    const report = await run({ ...withDefault(more), 'config/default/patch.yaml': patch });
    expect(placesOf(report)).toEqual(['unknown-verb config/default/patch.yaml:33']);
  });

  test('a generator whose file is remote is left out', async () => {
    const report = await run(withDefault(`configMapGenerator: [{name: c, files: ["${REMOTE}"]}]`, misspelt));
    expect([placesOf(report), report.notChecked]).toMatchObject([[AT_VERB], [{ code: 'left-out' }]]);
  });

  test('a resource that does not exist is reported where it is listed, and the rest is checked', async () => {
    expect(placesOf(await run(withDefault('- crds.yaml\n', misspelt)))).toEqual([
      'render-failed config/default/kustomization.yaml:6',
      AT_VERB,
    ]);
  });

  test.each([
    ['a component', `components: [${REMOTE}]`],
    ['a patch', `patches: [{path: "${REMOTE}"}]`],
    [
      'a file that is merged into a ConfigMap',
      `configMapGenerator: [{name: c, behavior: merge, files: ["key=${REMOTE}"]}]`,
    ],
    [
      "a plugin's patch",
      `transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: "${REMOTE}"}']`,
    ],
  ])('%s from the network is refused', async (_, line) => {
    expect((await run(withDefault(line))).findings).toMatchObject([{ rule: 'render-failed', code: 'remote' }]);
  });
});

describe.skipIf(!toolsPath)('lines', () => {
  const files = {
    ...withDefault(`components: [../sidecar]
images:
- name: example.test/operator
  newTag: "2"
replicas:
- {name: operator, count: 3}
commonAnnotations:
  owner: till
patches:
- target: {kind: ClusterRole}
  patch: |-
    - op: remove
      path: /rules/0
    - op: add
      path: /rules/0/verbs/0
      value: delete
configMapGenerator:
- name: settings
  files: [app.conf]
  envs: [app.env]
  literals:
  - a=1
  - b=2
`),
    'config/default/app.conf': 'on\n',
    'config/default/app.env': '# A comment.\nC=3\n',
    'config/sidecar/kustomization.yaml':
      'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: patch.yaml}]\n',
    'config/sidecar/patch.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: system}
spec:
  template:
    spec:
      containers:
      - name: proxy
        image: example.test/proxy:1
      - name: main
        args: [--second]
`,
  };
  const POD = 'Deployment spec.template.spec';
  const lines = {
    'ClusterRole rules.0.verbs.0': 'default/kustomization.yaml:21',
    'ClusterRole rules.0.verbs.1': 'rbac/role.yaml:15',
    'ClusterRole rules.0.resourceNames': 'rbac/role.yaml:12',
    'ClusterRole metadata.name': 'rbac/role.yaml:4',
    'ClusterRole metadata.annotations.owner': 'default/kustomization.yaml:13',
    'ClusterRoleBinding roleRef.name': 'rbac/binding.yaml:8',
    'ClusterRoleBinding subjects.0.name': 'rbac/binding.yaml:11',
    'ClusterRoleBinding subjects.0.namespace': 'default/kustomization.yaml:1',
    'Deployment metadata.namespace': 'default/kustomization.yaml:1',
    'Deployment spec.replicas': 'default/kustomization.yaml:11',
    [`${POD}.serviceAccountName`]: 'manager/manager.yaml:11',
    [`${POD}.containers.0.image`]: 'sidecar/patch.yaml:9',
    [`${POD}.containers.1.name`]: 'manager/manager.yaml:13',
    [`${POD}.containers.1.args.0`]: 'sidecar/patch.yaml:11',
    [`${POD}.containers.1.image`]: 'default/kustomization.yaml:9',
    'ConfigMap metadata.name': 'default/kustomization.yaml:23',
    'ConfigMap data.b': 'default/kustomization.yaml:28',
    'ConfigMap data.C': 'default/app.env:2',
  };

  test.each([
    ['clean files', (text) => text],
    ['files with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ])('each field is found where it was written, in %s', async (_, saved) => {
    const cwd = folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, saved(text)])));
    const { input } = await openSession({ ...withTools, cwd, paths: ['.'] });
    const objects = input.sources.flatMap(objectsOfFile);
    const found = Object.keys(lines).map((key) => {
      const [kind, path] = key.split(' ');
      const keys = path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
      return [key, describePlace(objects.find((each) => each.kind === kind).field.get(...keys)).replace('config/', '')];
    });
    expect(Object.fromEntries(found)).toEqual(lines);
  });

  test('an ignore comment in a file silences a finding in the build', async () => {
    const report = await run(changed('role.yaml', '- wacth', '- wacth # schedkit-ignore unknown-verb: ours', misspelt));
    expect([report.findings, report.ignored]).toMatchObject([[], [{ file: 'config/rbac/role.yaml', line: 16 }]]);
  });

  test('an ignore comment that has no effect is reported', async () => {
    const report = await run(changed('role.yaml', '- watch', '- watch # schedkit-ignore unknown-verb'));
    expect(placesOf(report)).toEqual(['invalid-ignore config/rbac/role.yaml:16']);
  });
});

describe.skipIf(!toolsPath)('fixes', () => {
  const fixed = async (files, options = { fix: true }) => {
    const cwd = folder(files);
    return { report: await run(files, options, cwd), after: filesIn(cwd) };
  };
  const overlay = (name, more = '') => ({
    [`${name}/kustomization.yaml`]: `nameSuffix: -${name}\nresources: [../config/default]\n${more}`,
  });

  test('slips are corrected in their files, with the names from before the build', async () => {
    const files = [
      ['role.yaml', '- list', '- lsit'],
      ['binding.yaml', 'name: controller', 'name: controler'],
    ].reduce((before, change) => changed(...change, before), misspelt);
    const { report, after } = await fixed(files);
    expect([report.findings, after]).toEqual([[], project]);
    expect((await fixed(changed('manager.yaml', 'Name: controller', 'Name: controler'))).after).toEqual(project);
  });

  test('--diff shows the file, and writes nothing', async () => {
    const { report, after } = await fixed(misspelt, { diff: true });
    expect(after).toEqual(misspelt);
    expect([report.findings, report.changes]).toMatchObject([
      [{ fix: { inPlace: true } }],
      [{ file: 'config/rbac/role.yaml', written: false, diff: expect.stringContaining('-  - wacth\n+  - watch') }],
    ]);
  });

  test('a base outside the input is not changed', async () => {
    const { report, after } = await fixed(misspelt, { fix: true, paths: ['config/default'] });
    expect([placesOf(report), after]).toEqual([[AT_VERB], misspelt]);
  });

  test('a base is corrected once for all of its overlays', async () => {
    const overlays = { ...overlay('dev'), ...overlay('prod') };
    const { report, after } = await fixed({ ...misspelt, ...overlays });
    expect([report.findings, report.fixes.length, after]).toEqual([[], 1, { ...project, ...overlays }]);
  });

  test.each([
    [
      'a patch gives the value',
      withDefault(
        'patches: [{target: {kind: ClusterRole}, patch: "- {op: add, path: /rules/1/verbs/-, value: lsit}"}]',
      ),
    ],
    [
      'another overlay does not want the change',
      {
        ...misspelt,
        ...overlay('dev'),
        ...overlay('prod', 'patches: [{target: {kind: ClusterRole}, patch: "- {op: remove, path: /rules/1}"}]'),
      },
    ],
  ])('only the output gets a diff if %s', async (_, files) => {
    const { report, after } = await fixed(files);
    expect(after).toEqual(files);
    expect([report.findings, report.changes]).toMatchObject([
      [{ rule: 'unknown-verb', fix: { inPlace: false } }],
      [{ file: expect.stringContaining('(kustomize build)'), written: false }],
    ]);
  });

  test("a generator's file is corrected", async () => {
    const { 'rbac.yaml': rbac, 'deployment.yaml': deployment } = second();
    const settings = { leaderElection: { leaderElect: false }, profiles: [{ schedulerName: 'batch' }] };
    const files = {
      'kustomization.yaml': {
        resources: ['rbac.yaml', 'deployment.yaml', 'namespace.yaml'],
        configMapGenerator: [{ name: 'batch', namespace: 'lab', files: ['config.yaml'] }],
      },
      'rbac.yaml': rbac,
      'deployment.yaml': deployment,
      'namespace.yaml': object('Namespace', 'lab'),
      'config.yaml': { ...config(settings), apiVersion: 'kubescheduler.config.k8s.io/v1beta3' },
    };
    const { report, after } = await fixed(files, { fix: true });
    expect([report.findings, after['config.yaml']]).toEqual([[], expect.stringContaining('k8s.io/v1\n')]);
  });
});
