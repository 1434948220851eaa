import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { checkFiles } from './support/files.js';
import { accountsIn, application, CHART, flux, gapsOf } from './support/gitops.js';
import { account, second } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const project = (paths, more) => ({ '.schedkit.yaml': { version: 1, paths, ...more } });
const chart = { ...CHART, 'env/dev.yaml': { a: 'dev' }, 'env/prod.yaml': { a: 'prod' } };
const scheduler = (folder, namespace) => ({
  [`${folder}/all.yaml`]: toYamlDocuments(
    Object.values(second({ image: 'example.com/kube-scheduler:main' })).flat(),
  ).replaceAll('batch', namespace),
});

describe.skipIf(!toolsPath)('the settings of a chart', () => {
  const settings = { values: ['env/prod.yaml'], set: ['b=set'], releaseName: 'r', namespace: 'shop' };

  test.each(['charts/app', './charts/app/', 'charts', 'charts/*', '.'])('apply under the key %s', async (key) => {
    expect(await accountsIn({ ...chart, ...project({ [key]: settings }) })).toEqual(['shop/r.prod.set']);
  });

  test('do not apply to a folder whose name only starts alike', async () => {
    expect(await accountsIn({ ...chart, ...project({ 'charts/ap': settings }) })).toEqual(['default/app.own.own']);
  });

  test('add up, and a list is one installation for each item', async () => {
    const ways = ['dev', 'prod'].map((name) => ({ values: [`env/${name}.yaml`], namespace: name }));
    const files = { ...chart, ...project({ charts: { set: ['b=all'], namespace: 'none' }, 'charts/app': ways }) };
    expect(await accountsIn(files)).toEqual(['dev/app.dev.all', 'prod/app.prod.all']);
  });

  test('yield to the flags, from any folder', async () => {
    const options = { paths: ['charts/app'], namespace: 'given', values: ['env/dev.yaml'], setValues: ['b=flag'] };
    expect(await accountsIn({ ...chart, ...project({ charts: settings }) }, options)).toEqual(['given/r.dev.flag']);
  });

  test('fill in what an Application leaves open', async () => {
    const argo = application(
      'web',
      { path: 'charts/app', helm: { valuesObject: { b: 'argo' } } },
      { namespace: 'argo' },
    );
    expect(await accountsIn({ ...chart, 'argo.yaml': argo, ...project({ charts: { ...settings, set: [] } }) })).toEqual(
      ['argo/web.prod.argo'],
    );
  });
});

test('substitutions replace each form of a name, and leave other text', async () => {
  const names = ['${A}', '$A-x', '$AB', 'A', '__B__', '${C:-c}', 'd${D}'];
  const files = { 'a/a.yaml': names.map((name) => account(name, null)), 'b/b.yaml': account('${A}') };
  const substitutions = { A: 'one', __B__: '$&two', '${D}': 4 };
  expect(await accountsIn({ ...files, ...project({ a: { namespace: 'shop', substitutions } }) })).toEqual(
    ['lab/${A}', ...['one', 'one-x', '$AB', 'A', '$&two', '${C:-c}', 'd4'].map((name) => `shop/${name}`)].sort(),
  );
});

test("a cluster's substitutions and version hold for all that it applies", async () => {
  const cluster = (who, kubernetesVersion) => ({ kubernetesVersion, substitutions: { who } });
  const { schedulers } = await checkFiles({
    ...scheduler('apps', '${who}'),
    'clusters/a/k.yaml': flux('apps', './apps'),
    'clusters/b/k.yaml': flux('apps', './apps'),
    ...project({ 'clusters/a': cluster('old', '1.31'), 'clusters/b': cluster('new', '1.34') }),
  });
  expect(schedulers.map(({ name, kubernetesVersion }) => `${name} ${kubernetesVersion}`).sort()).toEqual([
    'Deployment lab/new 1.34',
    'Deployment lab/old 1.31',
  ]);
});

test.each([
  [undefined, ['1.31', '1.33']],
  ['1.34', ['1.34', '1.34']],
])("a path's version wins over the file's, and the flag %s over both", async (kubernetesVersion, releases) => {
  const files = {
    ...scheduler('a', 'a'),
    ...scheduler('b', 'b'),
    ...project({ a: { kubernetesVersion: '1.31' } }, { kubernetesVersion: '1.33' }),
  };
  expect((await checkFiles(files, { kubernetesVersion })).schedulers.map((each) => each.kubernetesVersion)).toEqual(
    releases,
  );
});

test('settings for a path that does not exist are listed', async () => {
  expect(gapsOf(await checkFiles({ 'a.yaml': account(), ...project({ gone: { namespace: 'a' } }) }))).toEqual([
    "the project file's settings for gone: there is no such path",
  ]);
});

test.each([
  ['namspace: a', /:3: .*namespace/],
  ['namespace: Not A Name', /:3: write a name/],
  ['values: [none.yaml]', /:3: cannot read none\.yaml/],
  ['values: one.yaml', /:3: .*list/],
  ['kubernetesVersion: 1.30', /:3: /],
  ['kubernetesVersion: new', /:3: write a version/],
  ['substitutions: {A: 1.10}', /:3: .*in quotes/],
])('%s is refused at its line', async (line, message) => {
  await expect(checkFiles({ 'a.yaml': account(), '.schedkit.yaml': `paths:\n  .:\n    ${line}\n` })).rejects.toThrow(
    message,
  );
});
