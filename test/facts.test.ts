// Facts files, as `--facts` and the project file bring them.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { changed } from '../src/core/documents/edit.js';
import { Field } from '../src/core/documents/field.js';
import { parseFacts } from '../src/core/releases/facts-file.js';
import { KNOWN_RELEASES, learn, render, SchedkitError } from '../src/index.js';
import { checkFiles, cli, folder, read, summaryOf } from './support/files.js';
import { config, imageOf, second, STOCK } from './support/manifests.js';

const shipped = (release) => read(`src/core/releases/data/${release}.json`);
/** What `learn` wrote of a real scheduler of 1.36 with three plugins and two flags of its own. */
const OWN_BUILD = read('test/recorded/own-build.json');

/** A release that schedkit has never heard of, with one new thing of each kind. */
function future() {
  const facts = JSON.parse(shipped('1.36'));
  facts.version = '1.39.2';
  facts.flags.patience = 'duration';
  facts.gates.Foresight = { default: true, stage: 'GA', locked: true };
  facts.fields.batchSize = 'int32';
  facts.fields.profiles[0].plugins.preReserve = facts.fields.profiles[0].plugins.filter;
  facts.plugins.Oracle = ['preReserve'];
  facts.argFields.Oracle = { apiVersion: 'string', kind: 'string', depth: 'int32' };
  facts.args.Oracle = { depth: 3 };
  facts.informers.push('omens.future.k8s.io');
  return JSON.stringify(facts);
}

const codesOf = ({ findings }) => findings.map(({ severity, code }) => `${severity} ${code}`);
const checkWith = (facts, files, options) =>
  checkFiles(files, { facts: `${folder({ 'facts.json': facts })}/facts.json`, ...options });

test.each(KNOWN_RELEASES)('the shipped facts of %s are a facts file with nothing unobserved', (release) => {
  const facts = parseFacts({ name: release, origin: 'file', text: shipped(release) });
  expect([facts.version.startsWith(`${release}.`), facts.notObserved, facts.custom]).toEqual([true, [], undefined]);
  expect(shipped(release)).not.toMatch(/openshift|over-localhost|RouteExternalCertificate|service-ca-cert/i);
});

describe('a release from a facts file', () => {
  const image = imageOf('1.39');
  const fields = { batchSize: 4, profiles: [{ plugins: { preReserve: { enabled: [{ name: 'Oracle' }] } } }] };

  test('is exact', async () => {
    const files = { 'a.yaml': config(fields) };
    const [without, exact] = [
      await checkFiles(files, { image }),
      await checkWith(future(), files, { image, showConfig: true }),
    ];
    expect([codesOf(without), without.notChecked.map(({ code }) => code)]).toEqual([
      ['warning unknown-field', 'warning unknown-field'],
      ['release-facts'],
    ]);
    expect([exact.findings, exact.notChecked, exact.schedulers[0].config.batchSize]).toEqual([[], [], 4]);
    expect(exact.schedulers[0].config.profiles[0].pluginConfig).toContainEqual({
      name: 'Oracle',
      args: expect.objectContaining({ depth: 3 }),
    });
  });

  test.each([
    [{ fields: { batchSize: 'many' } }, 'wrong-type'],
    [{ fields: { batchsize: 4 } }, 'unknown-field'],
    [{ fields: { profiles: [{ plugins: { filter: { enabled: [{ name: 'Oracle' }] } } }] } }, 'wrong-extension-point'],
    [{ args: ['--patience=4'] }, 'bad-value'],
    [{ args: ['--feature-gates=Foresight=false'] }, 'locked'],
    [{}, 'blocks-scheduling'],
  ])('has its own errors: %j', async (setup, code) => {
    expect(codesOf(await checkWith(future(), second({ image, ...setup })))).toContain(`error ${code}`);
  });

  test('is the default of check and render, also through the project file, whose paths start from its folder', () => {
    const cwd = folder({
      '.schedkit.yaml': 'facts: facts/new.json\n',
      'facts/new.json': future(),
      'app/a.yaml': config(fields),
    });
    const [checked, rendered] = [
      ['check', '.'],
      ['render', 'deployment'],
    ].map((args) => cli(args, { cwd: `${cwd}/app` }));
    expect([checked.status, rendered.status]).toEqual([0, 0]);
    expect(checked.stdout).toContain('Kubernetes 1.39, assumed');
    expect(rendered.stdout).toMatch(/omens[^]*kube-scheduler:v1\.39\.2/);
    expect(rendered.stderr).not.toContain('not exact');
    expect(cli(['render', 'deployment', '--no-project-config'], { cwd }).stdout).toContain('v1.36.3');
  });

  test('leaves other releases, and later calls, as they are', async () => {
    expect(summaryOf(await checkWith(future(), second()))).toEqual([]);
    expect(render('config', { kubernetesVersion: '1.39' }).notes).toEqual([expect.stringContaining('not exact')]);
  });
});

describe('the facts of a custom build', () => {
  const image = 'registry.example/quota-scheduler:7';
  const using = (point, name) => ({
    profiles: [{ schedulerName: 'batch', plugins: { [point]: { enabled: [{ name }] } } }],
  });

  test('settle its release, its flags and its plugins', async () => {
    const files = second({ image, args: ['--quota-workers', '4', '--quota-strict'] });
    const [without, settled] = [await checkFiles(files), await checkWith(OWN_BUILD, files)];
    expect(codesOf(without)).toEqual(['warning unknown', 'warning unknown']);
    expect([settled.findings, settled.notChecked, settled.schedulers[0].kubernetesVersion]).toEqual([[], [], '1.36']);
  });

  test.each([
    [{ args: ['--quota-workers=many'] }, ['error bad-value']],
    [{ args: ['--quota-wrokers=4'] }, ['error unknown']],
    [{ args: ['--logging-format=json'] }, ['error bad-value']],
    [{ fields: using('filter', 'Fifo') }, ['error wrong-extension-point']],
    [{ fields: using('score', 'NeverAskedFor') }, []],
  ])('judge %j', async (setup, codes) => {
    expect(codesOf(await checkWith(OWN_BUILD, second({ image, ...setup })))).toEqual(codes);
  });

  test('find the rights that a plugin lacks, and render and --fix give them', async () => {
    const fields = using('multiPoint', 'TeamQuota');
    const [files, facts] = [second({ image, fields }), `${folder({ 'facts.json': OWN_BUILD })}/facts.json`];
    expect((await checkFiles(files, { facts })).findings).toMatchObject([
      {
        severity: 'error',
        message: expect.stringMatching(
          /no pod, since it lacks: get configmaps "limits" in quota-system.* also lacks: patch nodes/,
        ),
      },
    ]);
    expect((await checkFiles(files, { facts, fix: true })).findings).toEqual([]);
    const [{ content }] = render('deployment', { image, config: fields, facts }).files;
    expect([content.includes('resourcequotas'), summaryOf(await checkFiles({ 'a.yaml': content }, { facts }))]).toEqual(
      [true, []],
    );
  });

  test('are not for a stock image, another image or another release', async () => {
    const fields = using('multiPoint', 'TeamQuota');
    expect(codesOf(await checkWith(OWN_BUILD, second({ image: STOCK, fields })))).toEqual(['error unknown-plugin']);
    for (const [other, options] of [['example.com/other:1'], [image, { kubernetesVersion: '1.35' }]]) {
      const { findings, notChecked } = await checkWith(OWN_BUILD, second({ image: other, fields }), options);
      expect([findings, notChecked.map(({ code }) => code)]).toEqual([
        [],
        expect.arrayContaining(['unused-facts', 'plugin']),
      ]);
    }
  });
});

describe('a facts file', () => {
  const text = shipped('1.36');

  test.each([
    ['cut short', text.slice(0, 5000), /facts\.json: the facts file is damaged\. It is no JSON/],
    [
      'of a newer format',
      text.replace('"schemaVersion":1', '"schemaVersion":2'),
      /has format 2, and this schedkit reads format 1\. Upgrade/,
    ],
    [
      'with a wrong type',
      text.replace('"default":true', '"default":"yes"'),
      /facts\.json:\d+: .* gates\.\w+\.default must be true or false/,
    ],
    ['without a part', text.replace('"informers"', '"informer"'), /damaged\. The key informers is missing/],
    ['empty', '', /facts\.json is no facts file/],
    ['of another kind', '{"schemaVersion":1,"findings":[]}', /is no facts file/],
  ])('that is %s gets a clear message', (_, content, says) => {
    const cwd = folder({ 'facts.json': content, 'a.yaml': config() });
    expect(cli(['check', 'a.yaml', '--facts', 'facts.json'], { cwd })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(says),
    });
  });

  test('reads the same after an editor has saved it', async () => {
    const saved = Buffer.from(
      `\ufeff${JSON.stringify(JSON.parse(future()), null, '\t').replaceAll('\n', '\r\n')}`,
      'utf16le',
    );
    expect(await checkWith(saved, { 'a.yaml': config({ batchSize: 1 }) })).toMatchObject({ findings: [] });
  });

  test('with any one part spoilt is refused or works, and never crashes', async () => {
    const whole = JSON.parse(OWN_BUILD);
    const placeBy = (choices) =>
      choices.reduce(
        (at, choice) => {
          const children = [...at.items, ...at.entries.map(([, child]) => child)];
          return children[choice % children.length] ?? at;
        },
        Field.of(whole, 'facts', 'file'),
      );
    const choices = fc.array(fc.noBias(fc.nat(1000)), { minLength: 1, maxLength: 5 });
    const values = fc.constantFrom(undefined, null, 0, 'text', true, [], {}, [null], [{}], { a: null });
    const files = second({
      image: 'quota-scheduler',
      args: ['--emulated-version=1.35', '--feature-gates=GenericWorkload=true'],
    });
    const property = fc.asyncProperty(choices, values, async (path, value) => {
      const spoilt = changed(whole, placeBy(path).path, value === undefined ? { op: 'remove' } : { op: 'set', value });
      const outcome = await checkWith(JSON.stringify(spoilt), files, { showConfig: true }).catch((error) => error);
      expect(outcome).toSatisfy((each) => each instanceof SchedkitError || each.schemaVersion === 1);
    });
    await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 50), seed: Number(process.env.SEED ?? 1) });
  });
});

test.each([
  [{ out: 'a.yaml' }, /a\.yaml exists and is no facts file; give --force/],
  [{ out: 'absent/facts.json' }, /cannot write absent\/facts\.json: no such file or folder/],
  [{ paths: ['a.yaml'] }, /only with --scheduler-binary/],
  [{ schedulerBinary: 'a.yaml' }, /is not an executable file/],
  [{}, /has no executable kube-apiserver/],
])('learn refuses %j before it starts anything', async (options, says) => {
  const cwd = folder({ 'a.yaml': config() });
  await expect(learn({ cwd, binDir: cwd, ...options })).rejects.toThrow(says);
});
