// One cause is one finding. A likely cause is offered only if the input does not rule it out.
import { describe, expect, test } from 'vitest';
import { toYaml, toYamlDocuments } from '../src/core/documents/emit.js';
import { checkFiles, explainText, summaryOf } from './support/files.js';
import {
  account,
  ACCOUNT,
  binding,
  config,
  denial,
  klog,
  object,
  role,
  rule,
  schedulerRbac,
  second,
  workload,
} from './support/manifests.js';

const said = ({ findings }) => findings.map(({ message, remedy }) => `${message} ${remedy}`).join('\n');
const informerLog = (user) => ['nodes', 'pods', 'services'].map((each) => klog(denial(user, 'list', each))).join('');

describe('a log of a default account', () => {
  const tenant = {
    'plane.yaml': object(
      'TenantControlPlane',
      'one',
      'one',
      {
        spec: {
          kubernetes: { version: 'v1.34.1' },
          controlPlane: {
            deployment: {
              extraArgs: { scheduler: ['--config=/etc/own/config.yaml'] },
              additionalVolumes: [{ name: 'own', configMap: { name: 'own' } }],
              additionalVolumeMounts: { scheduler: [{ name: 'own', mountPath: '/etc/own' }] },
            },
          },
        },
      },
      'kamaji.clastix.io/v1alpha1',
    ),
    'config.yaml': object('ConfigMap', 'own', 'one', { data: { 'config.yaml': toYaml(config()) } }),
  };

  test.each(['one', 'two'])(
    'of the namespace %s is put down to the config of a hosted scheduler',
    async (namespace) => {
      const report = await explainText(informerLog(`system:serviceaccount:${namespace}:default`), tenant);
      expect(summaryOf(report)).toEqual(['error kubeconfig-flag-ignored']);
      expect(report.findings[0].grant).toBeUndefined();
      expect(said(report).includes('another installation')).toBe(namespace === 'two');
    },
  );

  test('is put down to it too where each tenant has an account named after it', async () => {
    const files = structuredClone(tenant);
    files['plane.yaml'].spec.controlPlane.deployment.serviceAccountName = 'one-plane';
    const rulesFor = async (account) =>
      summaryOf(await explainText(informerLog(`system:serviceaccount:two:${account}`), files));
    expect(await rulesFor('two-plane')).toEqual(['error kubeconfig-flag-ignored']);
    expect(await rulesFor('exporter')).toEqual(['error missing-permission']);
  });

  test('alone, names both causes', async () =>
    expect(said(await explainText(informerLog('system:serviceaccount:lab:default')))).toMatch(
      /^(?=.*serviceAccountName)(?=.*clientConnection\.kubeconfig)/s,
    ));

  test('of requests that no scheduler makes does not speak of a scheduler config', async () => {
    const report = await explainText(
      klog(denial('system:serviceaccount:lab:default', 'create', 'jobs.batch', { namespace: 'lab' })),
    );
    expect(said(report)).toContain('serviceAccountName');
    expect(said(report)).not.toContain('clientConnection');
  });

  test('with the pod that forgot its account, names that alone', async () => {
    const files = second({ serviceAccountName: undefined });
    const report = await explainText(informerLog('system:serviceaccount:lab:default'), files);
    expect(summaryOf(report)).toEqual(['error forgotten-service-account']);
    expect(said(report)).not.toContain('clientConnection');
  });
});

test.each([
  ['volume-scheduler', 'system:volume-scheduler'],
  ['system:volume-schedular', 'system:volume-scheduler'],
  ['system:volumescheduler', 'system:volume-scheduler'],
])('a binding to %s is one finding, which names the binding and %s', async (written, meant) => {
  const rbac = schedulerRbac().with(1, binding(`ClusterRole/${written}`));
  const report = await checkFiles(second({ rbac }));
  expect(report.findings).toHaveLength(1);
  expect(said(report)).toContain(meant);
  expect(said(report)).toContain(rbac[1].metadata.name);
});

test('a near miss on the subresource ranks above one on its parent', async () => {
  const files = {
    'a.yaml': [
      account(),
      workload(),
      role('parent', undefined, rule('get patch', 'pods')),
      binding('ClusterRole/parent'),
    ],
    'b.yaml': [role('exact', undefined, rule('update', 'pods/status')), binding('ClusterRole/exact')],
  };
  const report = await explainText(
    klog(denial(ACCOUNT, 'patch', 'pods/status', { namespace: 'lab', name: 'web' })),
    files,
  );
  expect(report.findings).toMatchObject([{ rule: 'missing-permission', file: 'b.yaml' }]);
  expect(said(report)).toContain('ClusterRole exact');
});

test.each([
  ['permission denied', /runAsUser/, /absolute path|does not exist/],
  ['is a directory', /folder/, /runAsUser/],
  ['no such file or directory', /mount/, /runAsUser/],
])('a file that fails with "%s" gets the advice for that', async (reason, wanted, unwanted) => {
  const text = said(await explainText(klog(`"command failed" err="open /etc/own/config.yaml: ${reason}"`)));
  expect(text).toMatch(wanted);
  expect(text).not.toMatch(unwanted);
});

test('a plugin that makes its own client is named', async () => {
  const report = await explainText(
    klog(
      '"command failed" err="initializing profiles: creating profile for scheduler name a: initializing plugin \\"Own\\": invalid configuration: no configuration has been provided, try setting KUBERNETES_MASTER environment variable"',
    ),
  );
  expect(report.findings).toMatchObject([{ code: 'log-plugin-client', message: expect.stringContaining('Own') }]);
});

test.each([
  ['leaderElection:\nleaderElect: false\nresourceName: a\n', ['lost-indentation']],
  ['leaderElection:\nparallelism: 4\n', []],
  ['profiles: null\n', []],
  ['profiles:\nworkers: 4\n', ['unknown-field']],
])('a config that ends in %j has the faults %j', async (text, codes) => {
  const { findings } = await checkFiles({ 'a.yaml': toYaml(config()) + text });
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test('a paste without indentation is one finding, however many documents it has', async () => {
  const text = toYamlDocuments(Object.values(second()).flat()).replace(/^ +/gm, '');
  const report = await checkFiles({ 'paste.yaml': text });
  expect(report.findings).toHaveLength(1);
  expect(said(report)).toContain('indentation');
});
