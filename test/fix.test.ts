import { chmodSync, chownSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { check } from '../src/index.js';
import { writeAtomically } from '../src/node/files/atomic-write.js';
import { checkFiles, cli, explainText, filesIn, folder, objectsOf, read, summaryOf } from './support/files.js';
import { ACCOUNT, binding, denial, klog, role, rule, second, workload } from './support/manifests.js';

const tenant = filesIn('examples/hosted-control-plane');
const fixedText = `${tenant['configmap.yaml']}      kubeconfig: /etc/kubernetes/scheduler.conf\n`;
const fix = (cwd) => check({ cwd, paths: ['.'], fix: true });

test.each(
  Object.entries({
    'comments and indentation': (text) => Buffer.from(text),
    CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
    'a byte order mark': (text) => Buffer.from(`\ufeff${text}`),
    'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    'bytes of another encoding': (text) => Buffer.from(`# caf\xe9\n${text}`, 'latin1'),
  }),
)('a fix keeps %s, and the mode', async (_, save) => {
  const cwd = folder({ ...tenant, 'configmap.yaml': save(tenant['configmap.yaml']) });
  chmodSync(join(cwd, 'configmap.yaml'), 0o440);
  expect((await fix(cwd)).findings).toEqual([]);
  expect(readFileSync(join(cwd, 'configmap.yaml'))).toEqual(save(fixedText));
  expect(statSync(join(cwd, 'configmap.yaml')).mode & 0o777).toBe(0o440);
});

test('a link stays a link', async () => {
  const cwd = folder({ 'control-plane.yaml': tenant['control-plane.yaml'], target: tenant['configmap.yaml'] });
  symlinkSync('target', join(cwd, 'configmap.yaml'));
  await fix(cwd);
  expect([lstatSync(join(cwd, 'configmap.yaml')).isSymbolicLink(), read(cwd, 'target')]).toEqual([true, fixedText]);
});

test('standard input gets a diff that applies, and stays in error', async () => {
  const stdin = `${tenant['control-plane.yaml']}---\n${tenant['configmap.yaml']}`;
  const report = await check({ paths: ['-'], stdin, fix: true });
  expect([summaryOf(report), report.changes[0].written]).toEqual([['error kubeconfig-flag-ignored'], false]);
  expect(applyPatch(stdin, report.changes[0].diff)).toBe(`${tenant['control-plane.yaml']}---\n${fixedText}`);
});

test('one fix leads to the next, in JSON too', async () => {
  const items = Object.values(second({ serviceAccountName: undefined, fields: { leaderElection: undefined } })).flat();
  const cwd = folder({ 'all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2) });
  const { fixes, findings } = await fix(cwd);
  expect([fixes.map(({ rule: name }) => name), findings]).toEqual([
    ['forgotten-service-account', 'shared-lease', 'missing-permission'],
    [],
  ]);
  expect(JSON.parse(read(cwd, 'all.json')).items.length).toBe(items.length + 2);
});

test('an edit that an alias would spread is not made', async () => {
  const text = `apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a, namespace: lab}\nrules:\n- {apiGroups: [""], resources: [pods], verbs: &read [get]}\n- {apiGroups: [""], resources: [secrets], verbs: *read}\n`;
  const files = { 'role.yaml': text, 'a.yaml': [workload(), binding('Role/a', 'lab')] };
  const cwd = folder(files);
  await explainText(klog(denial(ACCOUNT, 'delete', 'pods', { namespace: 'lab' })), files, { fix: true }, cwd);
  expect(objectsOf(read(cwd, 'role.yaml'))[0].rules[1].verbs).toEqual(['get']);
});

test('a role that others share is not widened', async () => {
  const files = {
    'a.yaml': [
      workload(),
      role('a', 'lab', rule('get', 'pods')),
      binding('Role/a', 'lab'),
      binding('Role/a', 'lab', { name: 'other' }),
    ],
  };
  const cwd = folder(files);
  await explainText(klog(denial(ACCOUNT, 'delete', 'pods', { namespace: 'lab' })), files, { fix: true }, cwd);
  const roles = objectsOf(read(cwd, 'a.yaml')).filter(({ kind }) => kind === 'Role');
  expect(roles.map(({ rules }) => rules)).toEqual([[rule('get', 'pods')], [rule('delete', 'pods')]]);
});

test('a name from a log stays a string', async () => {
  const name = 'yes, *]} # &a';
  const { findings } = await explainText(klog(denial('on', 'get', 'secrets', { name, namespace: '1e3' })));
  expect(objectsOf(findings[0].grant)).toMatchObject([
    { metadata: { namespace: '1e3' }, rules: [{ resourceNames: [name] }] },
    { subjects: [{ name: 'on' }] },
  ]);
});

test('a finding that is turned off is not fixed', async () => {
  expect(
    (await checkFiles({ ...tenant, '.schedkit.yaml': 'rules: {kubeconfig-flag-ignored: off}' }, { fix: true })).changes,
  ).toEqual([]);
});

const isRoot = process.getuid?.() === 0;

test.runIf(isRoot)('a file keeps its owner and group, or the fix is refused', async () => {
  const cwd = folder(tenant);
  const path = join(cwd, 'configmap.yaml');
  chownSync(path, 1234, 4321);
  for (const each of [cwd, path]) chmodSync(each, 0o777);
  expect(cli(['check', '.', '--fix'], { cwd, unprivileged: true })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/configmap\.yaml: it would lose its owner and group, 1234:4321.*No file was changed/),
  });
  expect(filesIn(cwd)).toEqual(tenant);
  await fix(cwd);
  expect([statSync(path).uid, statSync(path).gid, read(path)]).toEqual([1234, 4321, fixedText]);
});

test('a write that fails partway says which files changed', () => {
  const cwd = folder({ a: 'old', 'b/in-the-way': '', c: 'old' });
  const files = ['a', 'b', 'c'].map((name) => ({ path: join(cwd, name), content: 'new', mode: 0o644 }));
  expect(() => writeAtomically(files)).toThrow(
    `it is a folder. Changed before that: ${join(cwd, 'a')}. No other file was changed.`,
  );
  expect(filesIn(cwd)).toEqual({ a: 'new', 'b/in-the-way': '', c: 'old' });
});
