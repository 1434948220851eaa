import { describe, expect, test } from 'vitest';
import { verify } from '../../src/index.js';
import { checkFiles, folder, summaryOf } from '../support/files.js';
import { account, role, rule } from '../support/manifests.js';
import { toolsPath } from '../support/real.js';

const ACCOUNT = 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Release.Name }}\n';
const chart = (template, more = {}, fields = {}) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'own', version: '1.0.0', ...fields },
  'chart/templates/a.yaml': template,
  ...more,
});
const listing = (content, resources = ['role.yaml']) => ({
  'config/kustomization.yaml': { resources },
  'config/role.yaml': content,
});
const sound = role('a', 'lab', rule('get', 'pods'));
const HEAD = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n';
const run = (files) => checkFiles({ ...files, 'other.yaml': account('other') }, { env: { PATH: toolsPath } });

describe.skipIf(!toolsPath)('render-failed', () => {
  test.each(
    Object.entries({
      'a chart': chart(ACCOUNT),
      'a library chart': chart('', {}, { type: 'library' }),
      'a kustomization': listing(sound),
    }),
  )('passes %s', async (_, files) => expect((await run(files)).findings).toEqual([]));

  test.each([
    [
      'a listed file that is no YAML',
      listing(`${HEAD}metadata:\n  name: a\n rules: []\n`),
      'invalid-yaml',
      'config/role.yaml',
    ],
    [
      'a listed file with a key twice',
      listing(`${HEAD}metadata:\n  name: a\n  name: b\n`),
      'render-failed',
      'config/role.yaml',
    ],
    ['a listed object without a name', listing(`${HEAD}metadata: {}\n`), 'render-failed', 'config/role.yaml'],
    [
      'a kustomization that is no YAML',
      { 'config/kustomization.yaml': 'resources:\n- a.yaml\n b: [\n' },
      'invalid-yaml',
      'config/kustomization.yaml',
    ],
    [
      'a file in a base',
      {
        ...listing(`${HEAD}metadata: [\n`),
        'dev/kustomization.yaml': { resources: ['../config'] },
        'prod/kustomization.yaml': { resources: ['../config'] },
      },
      'invalid-yaml',
      'config/role.yaml',
    ],
    [
      'a template with an open block',
      chart(`{{ if .Values.a }}\n${ACCOUNT}`),
      'render-failed',
      'chart/templates/a.yaml',
    ],
    ['a template with an open action', chart(ACCOUNT.replace(' }}', '')), 'render-failed', 'chart/templates/a.yaml'],
    [
      'a template whose own text is no YAML',
      chart(`${ACCOUNT} labels: a\n`),
      'render-failed',
      'chart/templates/a.yaml',
    ],
    ['values that are no YAML', chart(ACCOUNT, { 'chart/values.yaml': 'a: [\n' }), 'invalid-yaml', 'chart/values.yaml'],
  ])('%s is one error', async (_, files, name, file) =>
    expect((await run(files)).findings).toMatchObject([{ severity: 'error', rule: name, file }]),
  );

  test.each([
    ['a required value', chart('{{ required "set the image" .Values.image }}'), 'tool-failed', /set the image$/],
    [
      'a value that breaks the YAML',
      chart(`${ACCOUNT}  namespace: {{ .Values.a }}\n`, { 'chart/values.yaml': { a: 'a: b' } }),
      'tool-failed',
      /YAML parse error/,
    ],
    [
      'a kustomization whose only file is generated later',
      { 'config/kustomization.yaml': { resources: ['crds/a.yaml'] } },
      'missing-file',
      /lists config\/crds\/a.yaml, which does not exist/,
    ],
    [
      'a kustomization that has nothing but a remote base',
      { 'config/kustomization.yaml': { resources: ['https://127.0.0.1:1/base'] } },
      'remote',
      /from the network/,
    ],
  ])('%s is a warning', async (_, files, code, says) => {
    const { findings, notChecked } = await run(files);
    expect(findings).toMatchObject([
      { severity: 'warning', rule: 'render-failed', code, message: expect.stringMatching(says) },
    ]);
    expect(notChecked.map((each) => each.code)).toContain('not-rendered');
  });

  test('overlays that fail for one reason are one warning', async () => {
    const overlays = Array.from({ length: 9 }, (_, index) => [
      `o${index}/kustomization.yaml`,
      { resources: ['../config'] },
    ]);
    const report = await run({ ...listing(sound, ['gone.yaml']), ...Object.fromEntries(overlays) });
    expect(summaryOf(report)).toEqual(['warning render-failed']);
    expect(report.findings[0].message).toContain('o4 and 4 more were not checked');
    expect(report.findings[0].args.folders).toHaveLength(9);
  });
});

test('a syntax error in a listed file is seen without kustomize', async () => {
  const report = await checkFiles(
    { ...listing(`${HEAD}metadata: [\n`), 'other.yaml': account() },
    { env: { PATH: '' } },
  );
  expect(summaryOf(report)).toEqual(['error invalid-yaml']);
});

test('a chart that was met is a warning even if nothing else was read, and one that was named stops the command', async () => {
  expect(summaryOf(await checkFiles(chart(ACCOUNT)))).toEqual(['warning render-failed']);
  await expect(checkFiles(chart(ACCOUNT), { paths: ['chart'] })).rejects.toThrow('cannot read chart');
});

test('verify does not pass a folder of which nothing was rendered', () =>
  expect(verify({ cwd: folder(chart(ACCOUNT)), paths: ['.'] })).rejects.toThrow(
    /found no Kubernetes object.*helm is not on PATH/s,
  ));

test.skipIf(!toolsPath)('a kustomization that is itself a template is only listed as not checked', async () => {
  const files = {
    'new/kustomization.yaml': 'namespace: {{ .name }}\nresources: [a.yaml]\n',
    'new/a.yaml': account(),
    'b.yaml': account(),
  };
  expect(await checkFiles(files, { env: { PATH: toolsPath } })).toMatchObject({
    findings: [],
    notChecked: [{ code: 'not-rendered', what: 'new' }],
  });
});
