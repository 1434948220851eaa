import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toFlowYaml, toYaml, toYamlDocuments } from '../src/core/documents/emit.js';
import { toSarif } from '../src/core/report/sarif.js';
import { check, formatReport } from '../src/index.js';
import { checkFiles, cli, filesIn, folder, objectsOf } from './support/files.js';
import {
  ACCOUNT,
  account,
  binding,
  config,
  denial,
  object,
  role,
  rule,
  second,
  workload,
} from './support/manifests.js';
import { toolsPath } from './support/real.js';

const runOf = (report) => JSON.parse(formatReport(report, 'sarif')).runs[0];
const misbound = (name) =>
  toYamlDocuments([
    account(name),
    workload({ name }),
    binding('ClusterRole/view', undefined, { name, namespace: 'default' }),
  ]);
const dead = (name) => role(name, 'lab', rule('get', 'nodes'));

/** Applies fixes as SARIF defines them: each region is one of the file as it was, and a byte order mark has no column. */
function applied(files, fixes) {
  const changes = fixes.flatMap(({ artifactChanges }) => artifactChanges);
  const entries = Object.entries(files).map(([name, text]) => {
    const lines = text.split(/(?<=\n)/);
    const offset = (line, column) =>
      lines.slice(0, line - 1).join('').length + column - 1 + Number(line === 1 && text.startsWith('\ufeff'));
    const own = changes
      .filter(({ artifactLocation }) => decodeURIComponent(artifactLocation.uri) === name)
      .flatMap(({ replacements }) => replacements)
      .map(({ deletedRegion: at, insertedContent }) => ({
        start: offset(at.startLine, at.startColumn),
        end: offset(at.endLine, at.endColumn),
        ...insertedContent,
      }))
      .sort((a, b) => b.start - a.start);
    return [name, own.reduce((all, each) => all.slice(0, each.start) + each.text + all.slice(each.end), text)];
  });
  return Object.fromEntries(entries);
}

describe('the fixes give what --fix writes', () => {
  const lacking = second({
    rbac: [
      role('own', undefined, rule('get', 'pods')),
      {
        ...second()['rbac.yaml'][1],
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'own' },
      },
    ],
  });
  const inputs = {
    'a changed value': misbound('a'),
    'a removed flag': toYamlDocuments(Object.values(second({ args: ['--port=0'] })).flat()),
    'new rules and objects': toYamlDocuments(Object.values(lacking).flat().reverse()),
    'two findings in one file': `${misbound('a')}---\n${misbound('b')}`,
  };
  const forms = {
    plain: (text) => text,
    'CRLF, without a last line end': (text) => text.trimEnd().replaceAll('\n', '\r\n'),
    'one line for each document, after a byte order mark and an emoji': (text) =>
      `\ufeff${objectsOf(text)
        .map((value) => toFlowYaml({ ...value, metadata: { annotations: { a: '🙂' }, ...value.metadata } }))
        .join('\n---\n')}\n`,
  };
  const cases = Object.entries(inputs).flatMap(([input, text]) =>
    Object.entries(forms).map(([form, saved]) => [`${input}: ${form}`, { 'a b/é.yaml': saved(text) }]),
  );

  test.each([...cases, ['lines in an embedded config', filesIn('examples/hosted-control-plane')]])(
    '%s',
    async (_, files) => {
      const cwd = folder(files);
      const fixes = runOf(await checkFiles(files, { replacements: true }, cwd)).results.flatMap(
        (each) => each.fixes ?? [],
      );
      expect(filesIn(cwd)).toEqual(files);
      await checkFiles(files, { fix: true }, cwd);
      expect(filesIn(cwd)).not.toEqual(files);
      expect(applied(files, fixes)).toEqual(filesIn(cwd));
    },
  );

  test.skipIf(!toolsPath)('in the file of a kustomization', async () => {
    const files = { 'a.yaml': misbound('a'), 'kustomization.yaml': 'resources: [a.yaml]\nlabels: [{pairs: {a: b}}]\n' };
    const [cwd, env] = [folder(files), { PATH: toolsPath }];
    const [{ fixes }] = runOf(await checkFiles(files, { env, replacements: true }, cwd)).results;
    await checkFiles(files, { env, fix: true }, cwd);
    expect(filesIn(cwd)).not.toEqual(files);
    expect(applied(files, fixes)).toEqual(filesIn(cwd));
  });

  test.each([[['check', '.']], [['explain', 'log', '.']]])('from the command %j', (args) => {
    const files = { 'a.yaml': misbound('batch'), log: denial(ACCOUNT, 'list', 'pods') };
    const cwd = folder(files);
    const [{ fixes }] = JSON.parse(cli([...args, '--format', 'sarif'], { cwd }).stdout).runs[0].results;
    cli([...args, '--fix'], { cwd });
    expect(applied(files, fixes)).toEqual(filesIn(cwd));
    expect(fixes[0].description.text).toMatch(/This widens access\.$/);
  });
});

test('there is no fix for standard input, or where it would show a secret', async () => {
  const stdin = misbound('a');
  const old = toYaml({ ...config(), apiVersion: 'kubescheduler.config.k8s.io/v1beta3' });
  const secret = object('Secret', 's', 'lab', { data: { config: Buffer.from(old).toString('base64') } });
  const options = { replacements: true, kubernetesVersion: '1.34' };
  for (const report of [
    await check({ ...options, paths: ['-'], stdin }),
    await checkFiles({ 'a.yaml': secret }, options),
  ]) {
    expect(report.findings[0].fix).toBeDefined();
    expect(runOf(report).results[0]).not.toHaveProperty('fixes');
  }
});

describe('fingerprints', () => {
  const fingerprints = (report) =>
    runOf(report).results.map((result) => result.partialFingerprints['schedkitIdentity/v1']);

  test('stay when lines move and the command runs elsewhere in another checkout', async () => {
    const before = await checkFiles({ '.git/HEAD': '', 'deploy/a.yaml': [dead('a'), dead('b')] });
    const root = folder({ '.git/HEAD': '', 'deploy/a.yaml': [dead('c'), dead('b'), dead('a')] });
    const [added, ...others] = fingerprints(await check({ cwd: join(root, 'deploy'), paths: ['.'] }));
    expect(others.reverse()).toEqual(fingerprints(before));
    expect(others).not.toContain(added);
  });

  test('differ for two findings of one identity', async () => {
    const verbless = { apiGroups: [''], resources: ['pods'] };
    const [first, other] = fingerprints(await checkFiles({ 'a.yaml': role('a', 'lab', verbless, verbless) }));
    expect([first, other]).toEqual([expect.stringMatching(/^[\da-f]{32}:1$/), first.replace(':1', ':2')]);
  });
});

test('each rule has the descriptions that code scanning requires, within its limit', async () => {
  const report = await checkFiles({ 'a.yaml': dead('a') });
  for (const { shortDescription, fullDescription, help } of runOf(report).tool.driver.rules) {
    for (const { text } of [shortDescription, fullDescription]) expect(text).toMatch(/^.{10,1024}$/s);
    expect(help.text).not.toBe('');
  }
  const long = { name: 'a', summary: 'b', about: 'One more sentence. '.repeat(60) };
  expect(toSarif(report, '1', [long]).runs[0].tool.driver.rules[0].fullDescription.text).toBe(
    'One more sentence. '.repeat(53).trim(),
  );
});

test('a finding in a file has no related location outside one', async () => {
  const report = await checkFiles({ 'a.yaml': dead('a') });
  const related = [
    { message: 'a', file: 'built-in', inFile: false },
    { message: 'b', file: 'b.yaml', line: 2, column: 3 },
  ];
  const [{ relatedLocations }] = runOf({ ...report, findings: [{ ...report.findings[0], related }] }).results;
  expect(relatedLocations.map(({ physicalLocation }) => physicalLocation.region)).toEqual([
    { startLine: 2, startColumn: 3, endLine: 2, endColumn: 4 },
  ]);
});
