import { chmodSync, cpSync, lstatSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml, toYamlDocuments } from '../src/core/documents/emit.js';
import { findingIdentity } from '../src/core/report/identity.js';
import { check, formatReport } from '../src/index.js';
import { checkFiles, cli, filesIn, folder, objectsOf, read, summaryOf } from './support/files.js';
import { account, binding, config, role, rule, second, staticPod, workload } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const FILE = 'baseline.json';
const dead = (name, resources = 'nodes') => role(name, 'lab', rule('get', resources));
const verbless = (name, count) =>
  role(
    name,
    'lab',
    ...Array.from({ length: count }, (_, index) => ({
      apiGroups: [''],
      resources: ['pods', 'secrets'].slice(index % 2),
    })),
  );

/** The report on `after`, in another folder, with the baseline of `before`. */
async function changed(before, after, options = {}, laterOptions = options) {
  const cwd = folder(before);
  const { baseline } = await checkFiles(before, { ...options, writeBaseline: FILE }, cwd);
  expect(baseline.heldBack).toBeGreaterThan(0);
  return checkFiles({ ...after, [FILE]: read(cwd, FILE) }, { ...laterOptions, baseline: FILE });
}
const countsOf = ({ findings, baseline }) => ({
  shown: findings.length,
  held: baseline.heldBack,
  gone: baseline.notFound.length,
});

describe('a finding stays held back', () => {
  const rival = (name) =>
    second({
      name,
      fields: { leaderElection: { leaderElect: true, resourceName: 'same' }, profiles: [{ schedulerName: name }] },
      rbac: [binding('ClusterRole/cluster-admin', undefined, { name })],
    });
  const [one, other] = ['batch', 'other'].map((name) =>
    objectsOf(toYamlDocuments(Object.values(rival(name)).flat()).replaceAll('batch', name)),
  );
  const lacking = Object.values(
    second({
      rbac: ['a', 'b'].flatMap((name) => [
        role(name, undefined, rule('get', 'limitranges')),
        binding(`ClusterRole/${name}`),
      ]),
    }),
  ).flat();
  const twoVictims = ['a', 'b'].flatMap((name) => [
    account(name),
    workload({ name }),
    binding('Role/r', 'lab', { name }),
  ]);
  const misspelt = { ...rule('get', 'pods'), resourceName: ['a'] };

  test.each([
    ['roles', [dead('a'), dead('b')]],
    ['two schedulers with one lease', [...one, ...other]],
    ['a scheduler with two roles', lacking],
    ['a role with two users', [dead('r'), ...twoVictims]],
  ])('when the documents of %s are reordered', async (_, objects) => {
    const report = await changed(
      { 'a.yaml': objects },
      { 'a.yaml': `# moved\n\n${toYamlDocuments(objects.toReversed())}` },
    );
    expect(countsOf(report)).toMatchObject({ shown: 0, gone: 0 });
  });

  test.each([
    ['an item is put before it', role('a', 'lab', misspelt), role('a', 'lab', rule('get', 'secrets'), misspelt)],
    ['its object goes into a List', dead('a'), { apiVersion: 'v1', kind: 'List', items: [account(), dead('a')] }],
    ['its names are reordered', dead('a', 'nodes persistentvolumes'), dead('a', 'persistentvolumes nodes')],
    ['it is corrected in part', dead('a', 'nodes persistentvolumes'), dead('a', 'persistentvolumes')],
  ])('when %s', async (_, before, after) =>
    expect(countsOf(await changed({ 'a.yaml': before }, { 'a.yaml': after }))).toEqual({ shown: 0, held: 1, gone: 0 }),
  );

  test('when it is reworded', () => {
    const fault = { rule: { name: 'a' }, code: 'b', args: { c: 'd' }, message: 'Old.', remedy: 'Old.' };
    expect(findingIdentity({ ...fault, message: 'New.', remedy: 'New.' })).toEqual(findingIdentity(fault));
  });

  test.each([
    ['in a git checkout', { 'one/.git/HEAD': '' }, 'one/ci', 'two/ci'],
    ['without git', {}, 'one/ci', 'two/ci'],
    ['with the baseline outside the checkout', { 'one/.git/HEAD': '' }, '.', '.'],
  ])('from any folder of another copy, %s', async (_, more, from, to) => {
    const files = {
      'one/deploy/a.yaml': dead('a'),
      'one/deploy/k/kustomization.yaml': { resources: [] },
      'one/ci/x': '',
    };
    const root = folder({ ...files, ...more });
    await check({ cwd: join(root, 'one'), paths: ['.'], writeBaseline: join(root, from, FILE) });
    cpSync(join(root, 'one'), join(root, 'two'), { recursive: true });
    symlinkSync('two', join(root, 'link'));
    for (const [cwd, path] of [
      ['.', 'two'],
      ['two/deploy', '.'],
      ['two/ci', '../deploy/'],
      ['.', join(root, 'link/deploy')],
    ]) {
      const report = await check({ cwd: join(root, cwd), paths: [path], baseline: join(root, to, FILE) });
      expect(countsOf(report)).toEqual({ shown: 0, held: 2, gone: 0 });
    }
  });

  test.skipIf(!toolsPath)('when it is about a file that a kustomization leaves out', async () => {
    const left = [binding('ClusterRole/view'), binding('ClusterRole/edit')];
    const cwd = folder({ 'k/kustomization.yaml': { resources: ['a.yaml'] }, 'k/a.yaml': account(), 'k/b.yaml': left });
    const env = { PATH: toolsPath };
    await check({ cwd, env, paths: ['.'], writeBaseline: FILE });
    writeFileSync(join(cwd, 'k/b.yaml'), toYamlDocuments(left.toReversed()));
    const report = await check({ cwd: join(cwd, 'k'), env, paths: ['.'], baseline: `../${FILE}` });
    expect(countsOf(report)).toEqual({ shown: 0, held: 1, gone: 0 });
  });

  test.skipIf(!toolsPath)('when kustomize gives its ConfigMap another hash', async () => {
    const generator = { configMapGenerator: [{ name: 'batch', namespace: 'lab', files: ['config.yaml'] }] };
    const files = (comment) => ({
      ...second(),
      'config.yaml':
        comment +
        toYaml(
          config({ parallelism: 0, leaderElection: { leaderElect: false }, profiles: [{ schedulerName: 'batch' }] }),
        ),
      'kustomization.yaml': { resources: ['rbac.yaml', 'deployment.yaml'], ...generator },
    });
    const report = await changed(files(''), files('# moved\n'), { env: { PATH: toolsPath } });
    expect(countsOf(report)).toEqual({ shown: 0, held: 1, gone: 0 });
  });
});

describe('a finding is new', () => {
  test.each([
    ['in another object of the file', dead('a'), [dead('b'), dead('a')], /lab\/b/, { held: 1, gone: 0 }],
    ['in the place of a corrected one', dead('a'), dead('b'), /lab\/b/, { held: 0, gone: 1 }],
    [
      'when it is about more',
      dead('a'),
      dead('a', 'nodes persistentvolumes'),
      /persistentvolumes/,
      { held: 0, gone: 0 },
    ],
    [
      'in another field',
      config({ parallelism: 0 }),
      config({ podInitialBackoffSeconds: 0 }),
      /Backoff/,
      { held: 0, gone: 1 },
    ],
    [
      'beside one just like it',
      verbless('a', 1),
      verbless('a', 2),
      /no verbs.*holds back 1 more/,
      { held: 1, gone: 0 },
    ],
  ])('%s', async (_, before, after, message, counts) => {
    const report = await changed({ 'a.yaml': before }, { 'a.yaml': after });
    expect(countsOf(report)).toEqual({ shown: 1, ...counts });
    expect(report.findings[0].message).toMatch(message);
  });

  test('in another file', async () => {
    const report = await changed({ 'dev/a.yaml': dead('a') }, { 'dev/a.yaml': dead('a'), 'prod/a.yaml': dead('a') });
    expect(report.findings.map(({ file }) => file)).toEqual(['prod/a.yaml']);
  });

  test('when a warning becomes an error, but not the other way round', async () => {
    const mild = { 'a.yaml': dead('a') };
    const strict = { ...mild, '.schedkit.yaml': { rules: { 'cluster-scoped-resource-in-role': 'error' } } };
    expect(countsOf(await changed(mild, strict))).toEqual({ shown: 1, held: 0, gone: 0 });
    expect(countsOf(await changed(strict, mild))).toEqual({ shown: 0, held: 1, gone: 0 });
  });
});

describe('the file', () => {
  test('has a version, and one sorted line for each finding', async () => {
    const cwd = folder({ 'b.yaml': verbless('a', 1), 'a.yaml': [dead('z'), dead('y')] });
    await checkFiles({}, { writeBaseline: FILE }, cwd);
    const ofRole = (name) =>
      `{"file":"a.yaml","object":"Role lab/${name}","rule":"cluster-scoped-resource-in-role","code":"in-role","field":"rules[].resources","args":{"resources":["nodes"],"role":"Role lab/${name}"},"severity":"warning"}`;
    const last =
      '{"file":"b.yaml","object":"Role lab/a","rule":"invalid-rbac","code":"no-verbs","field":"rules[]","args":{"object":"Role lab/a","path":"rules[]"},"severity":"error"}';
    expect(read(cwd, FILE)).toBe(
      `{\n  "schedkitBaseline": 1,\n  "findings": [\n    ${[ofRole('y'), ofRole('z'), last].join(',\n    ')}\n  ]\n}\n`,
    );
  });

  test('is not taken for input', async () => {
    const files = staticPod({ fields: { parallelism: 0 } });
    const [plain, held] = [await checkFiles(files), await changed(files, files)];
    expect([held.notChecked, held.read, held.findings]).toEqual([plain.notChecked, plain.read, []]);
  });

  test.each([
    ['with CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['as UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['by a formatter', (text) => JSON.stringify({ findings: [], ...JSON.parse(text) }, null, '\t')],
  ])('can be saved %s', async (_, saved) => {
    const cwd = folder({ 'a.yaml': dead('é') });
    await checkFiles({}, { writeBaseline: FILE }, cwd);
    writeFileSync(join(cwd, FILE), saved(read(cwd, FILE)));
    expect(countsOf(await checkFiles({}, { baseline: FILE }, cwd))).toEqual({ shown: 0, held: 1, gone: 0 });
  });

  const HEAD = '{\n  "schedkitBaseline": 1,\n  "findings": [\n';
  const conflicted = `${HEAD}<<<<<<< HEAD\n=======\n>>>>>>> other\n]}\n`;
  test.each([
    [undefined, 'the baseline baseline.json does not exist; make it with --write-baseline'],
    ['', 'cannot use baseline.json: it is no baseline'],
    ['{"schemaVersion": 1, "findings": []}', 'cannot use baseline.json: it is no baseline'],
    ['{"schedkitBaseline": 2, "other": {}}', 'version 2, and this schedkit knows version 1; upgrade schedkit'],
    ['{"schedkitBaseline": 1}', 'baseline.json:1: the baseline is damaged: it has no list of findings'],
    [`${HEAD}{"rule": "a"`, /^baseline.json:\d: the baseline is damaged/],
    [
      `${HEAD}{"rule": "a", "code": "b", "severity": "fatal"}]}`,
      'baseline.json:4: the baseline is damaged: an entry needs',
    ],
    [`${HEAD}7]}`, 'baseline.json:4: the baseline is damaged: findings[0] must be a mapping'],
    [conflicted, 'baseline.json:4: the baseline is damaged: it has a merge conflict'],
  ])('is refused if it is %j', (text, message) =>
    expect(
      checkFiles({ 'a.yaml': dead('a'), ...(text !== undefined && { [FILE]: text }) }, { baseline: FILE }),
    ).rejects.toThrow(message),
  );

  test.each([
    ['rbac.yaml', 'it is no baseline'],
    ['notes.md', 'it is no baseline'],
    ['newer.json', 'upgrade schedkit'],
    ['sub', 'not a regular file'],
    ['gone/a.json', 'its folder does not exist'],
    ['-', 'give the path of a file'],
  ])('is not written over %s, and nothing is fixed then', async (name, message) => {
    const cwd = folder({
      'rbac.yaml': second({ args: ['--port=0'] })['deployment.yaml'],
      'notes.md': 'Start it with\n{"schedkitBaseline": 1}\n',
      'newer.json': '{"schedkitBaseline": 2}',
      'sub/a': '',
    });
    const before = filesIn(cwd);
    await expect(checkFiles({}, { writeBaseline: name, fix: true }, cwd)).rejects.toThrow(message);
    expect(filesIn(cwd)).toEqual(before);
  });

  test.each(['', conflicted])('replaces %j, through a link and with its mode', async (text) => {
    const cwd = folder({ 'a.yaml': dead('a'), 'kept.json': text });
    chmodSync(join(cwd, 'kept.json'), 0o640);
    symlinkSync('kept.json', join(cwd, FILE));
    await checkFiles({}, { writeBaseline: FILE }, cwd);
    expect(JSON.parse(read(cwd, 'kept.json')).findings).toHaveLength(1);
    expect([lstatSync(join(cwd, FILE)).isSymbolicLink(), statSync(join(cwd, FILE)).mode & 0o777]).toEqual([
      true,
      0o640,
    ]);
  });

  test('keeps its entries for what was not checked, unless their files are gone', async () => {
    const cwd = folder({ 'a/a.yaml': dead('a'), 'b/b.yaml': dead('b'), 'c/c.yaml': dead('c') });
    await checkFiles({}, { writeBaseline: FILE }, cwd);
    rmSync(join(cwd, 'c'), { recursive: true });
    const { baseline } = await check({ cwd, paths: ['a'], writeBaseline: FILE });
    expect(baseline).toMatchObject({ written: true, heldBack: 1, notFound: [{ file: 'c/c.yaml' }] });
    expect(JSON.parse(read(cwd, FILE)).findings.map(({ file }) => file)).toEqual(['a/a.yaml', 'b/b.yaml']);
  });
});

test('an input whose only finding is held back passes', async () => {
  const files = { 'a.yaml': 'apiVersion: v1\nkind: [\n' };
  expect(countsOf(await changed(files, files))).toEqual({ shown: 0, held: 1, gone: 0 });
});

test('--fix leaves alone what is held back', async () => {
  const old = { 'old.yaml': { ...config(), apiVersion: 'kubescheduler.config.k8s.io/v1beta3' } };
  const options = { kubernetesVersion: '1.34' };
  const report = await changed(old, { ...old, 'new.yaml': old['old.yaml'] }, options, { ...options, fix: true });
  expect(report).toMatchObject({ findings: [], changes: [{ file: 'new.yaml' }], baseline: { heldBack: 1 } });
});

test("the project's baseline applies from any folder, but not to an upgrade or with baseline: false", async () => {
  const cwd = folder({ '.schedkit.yaml': { baseline: FILE }, 'deploy/a.yaml': dead('a') });
  await checkFiles({}, { writeBaseline: FILE }, cwd);
  const run = (options) => check({ cwd: join(cwd, 'deploy'), paths: ['.'], ...options });
  expect(await run()).toMatchObject({ findings: [], baseline: { file: `../${FILE}`, heldBack: 1 } });
  expect(summaryOf(await run({ baseline: false }))).toEqual(['warning cluster-scoped-resource-in-role']);
  expect(await run({ upgradeTo: '1.36' })).not.toHaveProperty('baseline');
});

test('each format says what was held back, and what is no longer found', async () => {
  const report = await changed(
    { 'a.yaml': ['a', 'b', 'c'].map((name) => dead(name)) },
    { 'a.yaml': [dead('a'), dead('b')] },
  );
  for (const format of ['text', 'github', 'sarif'])
    expect(formatReport(report, format)).toContain('baseline.json holds back 2 findings; 1 entry is no longer found');
  expect(formatReport(report, 'text', { verbose: true })).toMatch(/^no longer found .* a.yaml {2}Role lab\/c/m);
});

test('the exit status follows the new findings alone', () => {
  const cwd = folder({ 'a.yaml': verbless('a', 1) });
  const status = (...args) => cli(['check', ...args], { cwd }).status;
  expect([
    status('--write-baseline', FILE),
    status('--baseline', FILE),
    status('--baseline', FILE, '--no-baseline'),
  ]).toEqual([0, 0, 1]);
  writeFileSync(join(cwd, 'b.yaml'), toYaml(verbless('b', 1)));
  expect([status('--baseline', FILE), status('--baseline', 'a.yaml')]).toEqual([1, 2]);
});
