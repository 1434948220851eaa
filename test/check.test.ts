import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { configJsonSchema, formatReport, render } from '../src/index.js';
import { checkFiles, cli, explainText, folder, objectsOf, summaryOf } from './support/files.js';
import {
  account,
  CONF,
  config,
  connected,
  CUSTOM,
  klog,
  kubeconfig,
  object,
  role,
  rule,
  second,
  staticPod,
  STOCK,
  workload,
} from './support/manifests.js';

describe('--upgrade-to', () => {
  const old = { 'a.yaml': render('deployment', { kubernetesVersion: '1.31' }).files[0].content };

  test('finds what a copied role will lack', async () => {
    expect((await checkFiles(old, { upgradeTo: '1.31' })).findings).toEqual([]);
    const { findings } = await checkFiles(old, { upgradeTo: '1.34' });
    expect(findings).toMatchObject([
      {
        rule: 'missing-permission',
        severity: 'error',
        message: expect.stringMatching(/resourceslices.*volumeattachments/),
      },
    ]);
  });

  test('leaves out what is broken today', async () => {
    const files = second({
      image: STOCK.replace('34.3', '28.1'),
      fields: { apiVersion: 'kubescheduler.config.k8s.io/v1beta3', parallelism: 0 },
    });
    expect(summaryOf(await checkFiles(files, { upgradeTo: '1.29' }))).toEqual(['error config-version']);
  });

  test('refuses an older release', () =>
    expect(checkFiles(old, { upgradeTo: '1.29' })).rejects.toThrow('is older than the 1.31'));
});

test('a release beyond the data gives no error on a guess, and says so', async () => {
  const report = await checkFiles(
    second({ image: STOCK.replace('34.3', '40.0'), args: ['--new-flag=1'], fields: { newField: 1 } }),
  );
  expect(summaryOf(report)).toEqual(['warning config-invalid', 'warning flag-invalid']);
  expect(report.notChecked.map(({ what }) => what)).toContain('what is particular to 1.40');
});

test.each([
  ['no header', 'parallelism: 2\n', true],
  ['nothing', '', true],
  ['a second config, which the binary does not read', toYamlDocuments([config(), config({ parallelism: 0 })]), false],
])('with --image, a file with %s is judged as the config', async (_, text, refused) => {
  const report = await checkFiles({ 'a.yaml': text }, { paths: ['a.yaml'], image: STOCK });
  expect(summaryOf(report).includes('error config-invalid')).toBe(refused);
});

test('--show-config prints the effective config alone on standard output', () => {
  const { stdout, status } = cli(['check', 'a.yaml', '--show-config', '--image', STOCK], {
    cwd: folder({ 'a.yaml': config({ parallelism: 3 }) }),
  });
  expect([status, objectsOf(stdout)]).toMatchObject([
    0,
    [{ parallelism: 3, leaderElection: { leaseDuration: '15s' }, profiles: [{ schedulerName: 'default-scheduler' }] }],
  ]);
});

test('the JSON Schema takes a valid config, and refuses what the decoder refuses', () => {
  const valid = new Ajv({ strict: false }).compile(configJsonSchema());
  const args = (value) => config({ profiles: [{ pluginConfig: [{ name: 'NodeResourcesFit', args: value }] }] });
  expect(
    [
      args({ scoringStrategy: { type: 'MostAllocated' } }),
      args({ scoringStrategie: {} }),
      config({ parallelism: '1' }),
    ].map((each) => valid(each)),
  ).toEqual([true, false, false]);
});

describe('the project file', () => {
  const nodes = role('a', 'lab', rule('get', 'nodes'));

  test('version 1 sets the release, ignores paths, changes severities and declares plugins', async () => {
    const project = [
      'version: 1',
      'kubernetesVersion: "1.33"',
      'ignore: [vendor, "*.old.yaml"]',
      'rules: {cluster-scoped-resource-in-role: error, flag-ignored: off}',
      'plugins:',
      '  EvenLoad: {extensionPoints: [score], permissions: ["list,watch:loads.example.com"]}',
    ].join('\n');
    const fields = { profiles: [{ schedulerName: 'batch', plugins: { score: { enabled: [{ name: 'EvenLoad' }] } } }] };
    const files = {
      '.schedkit.yaml': project,
      ...second({ image: CUSTOM, fields, args: ['--kube-api-qps=1'] }),
      'role.yaml': nodes,
      'a/vendor/a.yaml': 'kind: [',
      'b.old.yaml': 'kind: [',
    };
    const report = await checkFiles(files);
    expect(summaryOf(report)).toEqual(['error missing-permission', 'error cluster-scoped-resource-in-role']);
    expect(report.findings[0].message).toMatch(/1.33 scheduler.*loads \(example.com\)/);
  });

  test.each([
    ['version: 2', ':1: this schedkit reads version 1'],
    ['rules: {shared-leas: off}', 'Did you mean shared-lease'],
    ['\nkubernetesVersion: 1.30', ':2: kubernetesVersion must be a string'],
    ['plugins: {A: {permissions: ["*:pods"]}}', 'a wildcard is never granted'],
  ])('refuses %j', (project, message) =>
    expect(checkFiles({ '.schedkit.yaml': project, 'a.yaml': nodes })).rejects.toThrow(message),
  );

  test('an ignored finding is listed with its reason', async () => {
    const annotated = {
      ...nodes,
      metadata: { name: 'a', annotations: { 'schedkit/ignore': 'cluster-scoped-resource-in-role: unused' } },
    };
    expect(await checkFiles({ 'a.yaml': annotated })).toMatchObject({
      findings: [],
      ignored: [{ rule: 'cluster-scoped-resource-in-role', reason: 'unused', file: 'a.yaml' }],
    });
  });
});

describe('formats', () => {
  test('SARIF has the real position, and a rule for each result', async () => {
    const { runs } = JSON.parse(formatReport(await checkFiles({ 'a b/é.yaml': config({ parallelism: 0 }) }), 'sarif'));
    const [result] = runs[0].results;
    expect(result.locations).toEqual([
      {
        physicalLocation: {
          artifactLocation: { uri: 'a%20b/%C3%A9.yaml' },
          region: { startLine: 3, startColumn: 1, endLine: 3, endColumn: 15 },
        },
      },
    ]);
    expect([result.level, runs[0].tool.driver.rules[result.ruleIndex].id]).toEqual(['error', 'config-invalid']);
  });

  test('a GitHub annotation stays one command', async () => {
    const report = await checkFiles({ 'a,b:c.yaml': config({ 'x%\n::error::y': 1 }) }, { kubernetesVersion: '1.34' });
    expect(formatReport(report, 'github')).toMatch(
      /^::error file=a%2Cb%3Ac.yaml,line=3,col=\d+,endColumn=\d+,title=config-invalid::Unknown field x%25%0A::error::y\.%0A[^\n]+\n$/,
    );
  });

  test.each(['text', 'json', 'sarif', 'github'])('no control character reaches %s', async (format) => {
    const report = await checkFiles({ 'a\x1b[2J.yaml': config({ '\x1b]0;x\x07\x9b\u202e': 1 }) });
    expect(report.findings).toHaveLength(1);
    expect(formatReport(report, format).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  test('no token or key reaches any format, diff or shown config', async () => {
    const secret = 'hunter2hunter2';
    const base64 = Buffer.from(secret.repeat(3)).toString('base64');
    const plugins = {
      profiles: [
        {
          plugins: { score: { enabled: [{ name: 'Own' }] } },
          pluginConfig: [{ name: 'Own', args: { token: secret, address: `http://me:${secret}@a.lab.svc` } }],
        },
      ],
    };
    const files = {
      ...staticPod({
        image: CUSTOM,
        fields: { ...plugins, extenders: [{ urlPrefix: 'https://a', tlsConfig: { keyData: base64 } }] },
      }),
      [`host${CONF}`]: `users:\n- name: me\n  user:\n    token: >-\n      ${secret}\ncurrent-context: gone\n`,
      'broken.yaml': `apiVersion: v1\nkind: Secret\nstringData:\n  a: ${secret}\n  b: ${secret}: c\n`,
      'flow.json': JSON.stringify(
        workload({ container: { env: [{ name: 'API_TOKEN', value: secret }], args: [1, `--token=${secret}`] } }),
      ),
      'old.yaml': `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  key: ${secret}\n  config: |\n    apiVersion: kubescheduler.config.k8s.io/v1beta3\n    kind: KubeSchedulerConfiguration\n`,
    };
    const reports = [
      await checkFiles(files, { diff: true, showConfig: true, kubernetesVersion: '1.34' }),
      await explainText(klog(`"command failed" err="bad: Bearer ${secret} token=${secret}"`)),
    ];
    expect(reports[0].findings.length).toBeGreaterThan(4);
    expect(reports[0].changes).toHaveLength(1);
    for (const format of ['text', 'json', 'sarif', 'github']) {
      for (const report of reports)
        expect(formatReport(report, format)).not.toMatch(new RegExp(`${secret}|${base64.slice(0, 16)}`));
    }
  });
});

test("a kubeconfig's exec plugin is not run", async () => {
  const cwd = folder();
  const files = {
    ...staticPod(),
    [`host${CONF}`]: kubeconfig({ exec: { command: 'mkdir', args: [join(cwd, 'ran')] } }),
  };
  expect((await checkFiles(files)).schedulers[0].identity.assumed).toBe(true);
  expect(cli(['check', join(cwd, 'ran')]).stderr).toContain('no such file');
});

test('the report has the published shape', async () => {
  const report = JSON.parse(
    formatReport(
      await checkFiles(
        { ...staticPod({ fields: connected('a') }), 'a.yaml': [account(), object('Service', 'a')] },
        { diff: true },
      ),
      'json',
    ),
  );
  const keys = (value) => Object.keys(value).join(' ');
  expect(
    [
      report,
      report.findings[0],
      report.findings[0].related[0],
      report.schedulers[0],
      report.schedulers[0].identity,
      report.fixes[0],
      report.changes[0],
    ].map(keys),
  ).toEqual([
    'schemaVersion findings schedulers notChecked ignored read fixes changes',
    'rule code args severity message remedy file line column endColumn related scheduler excerpt fix fingerprint',
    'file line column message',
    'name distribution kubernetesVersion versionFrom identity profiles file line column chain',
    'user source assumed cluster',
    'rule summary widensAccess applied',
    'file diff written',
  ]);
});
