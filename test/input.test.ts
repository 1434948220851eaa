import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml, toYamlDocuments } from '../src/core/documents/emit.js';
import { check } from '../src/index.js';
import { checkFiles, cli, filesIn, folder, summaryOf } from './support/files.js';
import {
  account,
  binding,
  config,
  connected,
  object,
  role,
  rule,
  schedulerRbac,
  second,
  staticPod,
  workload,
} from './support/manifests.js';

const tenant = filesIn('examples/hosted-control-plane');
const placeOf = ({ findings }) => findings.map(({ rule: name, line, column }) => `${name} ${line}:${column}`);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('input as people save it', () => {
  const forms = {
    'a byte order mark': (text) => `\ufeff${text}`,
    'UTF-16 from PowerShell': (text) => utf16(text.replaceAll('\n', '\r\n')),
    'big-endian UTF-16': (text) => utf16(text).swap16(),
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
    'empty documents': (text) => `${text}---\n---\n# nothing\n...\n`,
    'no last line end': (text) => text.trimEnd(),
  };
  test.each(Object.entries(forms))('%s', async (_, save) => {
    const files = Object.fromEntries(
      Object.entries(tenant).map(([name, text]) => [`dé jà/${name.replace('.yaml', '.YML')}`, save(text)]),
    );
    expect(placeOf(await checkFiles(files))).toEqual(['kubeconfig-flag-ignored 11:5']);
  });

  const objects = Object.values(second({ fields: { parallelism: 0 } })).flat();
  test.each(
    Object.entries({
      'a List': toYaml({ apiVersion: 'v1', kind: 'List', items: objects }),
      'a JSON List': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }, null, 2),
      'a stream of JSON objects': objects.map((each) => JSON.stringify(each)).join('\n'),
    }),
  )('%s on standard input, with the position inside the embedded config', async (_, stdin) => {
    const { findings } = await check({ paths: ['-'], stdin });
    expect(findings.map(({ rule: name }) => name)).toEqual(['config-invalid']);
    expect(stdin.split('\n')[findings[0].line - 1].slice(findings[0].column - 1)).toMatch(/^parallelism/);
  });

  test('a config in a Secret', async () => {
    const data = { 'config.yaml': Buffer.from(toYaml(config({ parallelism: 0 }))).toString('base64') };
    const files = {
      ...second({ volumes: [{ name: 'config', secret: { secretName: 'batch' } }] }),
      'config.yaml': object('Secret', 'batch', 'lab', { data }),
    };
    expect(summaryOf(await checkFiles(files))).toContain('error config-invalid');
  });
});

describe('node files', () => {
  test('without a root, the longest suffix wins', async () => {
    const files = {
      ...staticPod({ fields: { parallelism: 0 } }),
      'old/kube-scheduler-config.yaml': connected('/etc/kubernetes/scheduler.conf'),
    };
    const report = await checkFiles(files, { hostRoot: undefined });
    expect(report.findings.map(({ file }) => file)).toEqual(['host/etc/kubernetes/kube-scheduler-config.yaml']);
    expect(report.schedulers[0].identity).toEqual({
      user: 'system:kube-scheduler',
      source: 'well-known-file',
      assumed: true,
      cluster: 'own',
    });
  });

  test('one that is not in the input is listed as not checked', async () => {
    const report = await checkFiles({ 'pod.yaml': Object.values(staticPod())[1] });
    expect(report.findings).toEqual([]);
    expect(report.notChecked.map(({ why }) => why).join()).toContain(
      '/etc/kubernetes/kube-scheduler-config.yaml is on the node',
    );
  });

  test('--host-root alone finds the standard locations', async () => {
    expect(summaryOf(await checkFiles(staticPod({ serviceAccountName: 'a' }), { paths: [] }))).toEqual([
      'error static-pod-api-reference',
    ]);
  });

  test.each(['../../../secret.yaml', '/link.yaml'])('%s does not lead out of the root', async (path) => {
    const files = {
      'host/etc/rancher/k3s/config.yaml': { 'kube-scheduler-arg': `config=/${path}` },
      'secret.yaml': config({ parallelism: 0 }),
    };
    const cwd = folder(files);
    symlinkSync(join(cwd, 'secret.yaml'), join(cwd, 'host/link.yaml'));
    expect(summaryOf(await checkFiles(files, { paths: [] }, cwd))).toEqual(['error file-not-found']);
  });
});

describe('several clusters', () => {
  const under = (prefix, files) =>
    Object.fromEntries(Object.entries(files).map(([name, content]) => [`${prefix}/${name}`, content]));

  test('objects of one name are not mixed', async () => {
    const { findings } = await checkFiles({
      ...under('dev', second({ rbac: schedulerRbac().toSpliced(1, 1) })),
      ...under('prod', second()),
    });
    expect(findings.map(({ rule: name, file }) => `${name} ${file}`)).toEqual(['missing-permission dev/rbac.yaml']);
  });

  test('what they have in common counts for each', async () => {
    const { 'rbac.yaml': rbac, ...own } = second();
    const report = await checkFiles({ 'common/rbac.yaml': rbac, ...under('dev', own), ...under('prod', own) });
    expect([report.findings, report.schedulers.length]).toEqual([[], 2]);
  });

  test('a fault of only one pairing of rival files is no error', async () => {
    const files = {
      ...second(),
      'old-config.yaml': object('ConfigMap', 'batch', 'lab', { data: { 'policy.cfg': '{}' } }),
    };
    expect(summaryOf(await checkFiles(files))).toEqual(['warning file-not-found']);
  });
});

describe('bad input gives a message', () => {
  const bomb = `kind: a\na0: &a0 [x, x]\n${Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`).join('')}`;
  test.each([
    ['alias expansion', bomb, /big.yaml: aliases expand past the limit/],
    ['YAML nesting', `kind: ${'['.repeat(100_000)}`, /big.yaml: nested past the limit/],
    ['JSON nesting', `{"kind":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, /big.yaml: nested past the limit/],
    ['size', `kind: a\n${'# padding\n'.repeat(4_000_000)}`, /big.yaml: \d+ MiB of input does not fit/],
    ['a binary file', '\0\x01\x02', /big.yaml: it is a binary file/],
    ['an unrelated file', 'a: 1', /found no Kubernetes object/],
  ])('%s, under a 256 MB heap', (_, text, message) => {
    const { status, stderr } = cli(['check', 'big.yaml'], {
      cwd: folder({ 'big.yaml': text }),
      node: ['--max-old-space-size=256'],
    });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test('a missing path', () =>
    expect(cli(['check', 'no-such'])).toMatchObject({
      status: 2,
      stderr: 'schedkit: cannot read no-such: no such file or folder\n',
    }));

  test('a named file of another kind is no error', async () => {
    const report = await checkFiles(
      { 'README.md': 'a: b: c', 'a.yaml': account() },
      { paths: ['README.md', 'a.yaml'] },
    );
    expect([report.findings, report.notChecked.map(({ what }) => what)]).toEqual([[], ['README.md']]);
  });

  test('a loop of links', async () => {
    const cwd = folder({ 'a.yaml': account() });
    symlinkSync('.', join(cwd, 'again'));
    symlinkSync('self.yaml', join(cwd, 'self.yaml'));
    expect((await checkFiles({}, {}, cwd)).notChecked).toEqual(
      ['again', 'self.yaml'].map((what) => ({ what, why: 'a loop of symbolic links', code: 'unreadable' })),
    );
  });

  test('an unreadable file', () => {
    const cwd = folder({ 'a.yaml': account(), 'b.yaml': account('b') });
    chmodSync(cwd, 0o755);
    chmodSync(join(cwd, 'b.yaml'), 0);
    mkdirSync(join(cwd, 'c.yaml'));
    const { stdout } = cli(['check', '.'], { cwd, unprivileged: true });
    expect(stdout).toContain('not checked  b.yaml: permission denied');
  });

  test('__proto__ is a key like any other', async () => {
    const text = `${toYaml(config())}__proto__: {polluted: 1}\n`;
    const { findings } = await checkFiles({
      'a.yaml': text,
      'b.yaml': toYamlDocuments([
        role('__proto__', 'constructor', rule('get', '__proto__')),
        binding('Role/__proto__', 'constructor'),
        workload(),
      ]),
    });
    expect(findings.map(({ message }) => message)).toEqual(['Unknown field __proto__.']);
    expect({}.polluted).toBeUndefined();
  });
});
