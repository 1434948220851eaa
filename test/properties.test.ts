import { spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TARGETS } from '../src/core/distributions/index.js';
import { assignmentsIn, wordsIn } from '../src/core/distributions/systemd/syntax.js';
import { formatDuration, parseDuration } from '../src/core/documents/duration.js';
import { applyEdits, changed } from '../src/core/documents/edit.js';
import { toYaml, toYamlDocuments } from '../src/core/documents/emit.js';
import { firstRoot } from '../src/core/documents/parse.js';
import { check, explain, formatReport, render, SchedkitError } from '../src/index.js';
import { readLog } from '../src/node/input/read-log.js';
import { releaseNamed } from '../src/core/releases/release.js';
import { shellCommands } from '../src/core/setup/argv.js';
import { Flags } from '../src/core/setup/flags.js';
import { folder, objectsOf } from './support/files.js';
import { binding, CONF, crd, denial, klog, kubeconfig, second, staticPod } from './support/manifests.js';

const holds = (property, numRuns = 300) => fc.assert(property, { seed: 1, numRuns });
/** fast-check takes whatever a predicate returns for its verdict, and an assertion returns itself. */
const forAll = (...args) =>
  fc.asyncProperty(...args.slice(0, -1), async (...values) => void (await args.at(-1)(...values)));
const sourceOf = (text) => ({ name: 'test', origin: 'stdin', text });
const word = fc.string({ unit: fc.constantFrom(...'ab -=#"\'\\:;é'), minLength: 1, maxLength: 8 });
const pathsIn = (value, path = []) => [
  path,
  ...(typeof value === 'object' && value
    ? Object.entries(value).flatMap(([key, item]) => pathsIn(item, [...path, Array.isArray(value) ? Number(key) : key]))
    : []),
];

test('a duration reads back as it was printed', () =>
  holds(
    forAll(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (value) =>
      expect(parseDuration(formatDuration(value))).toBe(value),
    ),
  ));

test('any string that is written reads back as that string', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.string({ unit: fc.constantFrom(...'01789eEoxb._:+-~yYnN') }),
    fc.constantFrom('yes', 'Off', 'null', '2001-01-01', '<<', '.inf'),
  );
  return holds(
    forAll(text, (value) => expect(firstRoot(sourceOf(toYaml({ value }))).get('value').value).toBe(value)),
    2000,
  );
});

test.each([
  ['yes', true],
  ['n', false],
  ['0400', 256],
  ['0o17', 15],
  ['08', 8],
  ['1_000', 1000],
  ['1e3', 1000],
  ['1:30', '1:30'],
  ['2001-01-01', '2001-01-01'],
  ['.', '.'],
  ['e3', 'e3'],
])('the scalar %s is %j, as for Kubernetes', (text, value) =>
  expect(firstRoot(sourceOf(`a: ${text}`)).get('a').value).toBe(value),
);

test('a script is split into the words that sh gives', () => {
  const quote = fc.constantFrom(
    (text) => `'${text.replaceAll("'", "'\\''")}'`,
    (text) => `"${text.replace(/["\\]/g, '\\$&')}"`,
    (text) => text.replace(/[^ab]/gu, '\\$&'),
  );
  const script = fc
    .array(fc.tuple(word, quote), { minLength: 1, maxLength: 4 })
    .map((words) => `printf '%s\\n' ${words.map(([text, quoted]) => quoted(text)).join(' \\\n ')}`);
  return holds(
    forAll(script, (text) =>
      expect(`${shellCommands(text)[0].slice(2).join('\n')}\n`).toBe(
        spawnSync('sh', ['-c', text], { encoding: 'utf8' }).stdout,
      ),
    ),
    100,
  );
});

test('a flag means the same in one word and in two', () => {
  const release = releaseNamed('1.34');
  const read = (...words) =>
    new Flags(
      words.map((text) => ({ text })),
      release,
    ).all.map(({ name, value }) => [name, value]);
  const names = Object.keys(release.data.flags).filter((name) => release.data.flags[name]);
  return holds(
    forAll(
      fc.constantFrom(...names),
      word.filter((text) => !text.includes(' ')),
      (name, value) => {
        expect(read(`--${name}`, value)).toEqual([[name, value]]);
        expect(read(`--${name}=${value}`)).toEqual([[name, value]]);
      },
    ),
  );
});

test("a unit's words read back, each at its own place", () =>
  holds(
    forAll(fc.array(word, { minLength: 1 }), fc.constantFrom(' ', ' \\\n  ', ' \\\r\n# note\n'), (words, gap) => {
      const source = sourceOf(`[Service]\nExecStart=${words.map((text) => JSON.stringify(text)).join(gap)}\n`);
      const read = wordsIn(assignmentsIn(source)[0]);
      expect(read.map(({ text }) => text)).toEqual(words);
      expect(read.map(({ at }) => JSON.parse(source.text.slice(at.start, at.end)))).toEqual(words);
    }),
  ));

test('a log gives the same events however it is cut into chunks', () => {
  const log = Buffer.from(
    klog(denial('é', 'get', 'pods')) + klog('x: Unauthorized') + klog(denial('b', 'list', 'nodes')).trimEnd(),
  );
  const events = async (cuts) =>
    (await readLog('log', Readable.from([0, ...cuts].map((from, index) => log.subarray(from, cuts[index]))))).events;
  return holds(
    forAll(fc.array(fc.nat(log.length)), async (cuts) =>
      expect(await events(cuts.sort((a, b) => a - b))).toEqual(await events([])),
    ),
  );
});

async function messageOrReport(work) {
  const outcome = await work.catch((error) => error);
  if (outcome instanceof Error && !(outcome instanceof SchedkitError)) throw outcome;
  expect(outcome instanceof Error ? outcome.message : formatReport(outcome)).toMatch(/\S/);
}

test('any bytes in a log give a report or a message', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom(
      'User "',
      '" cannot get ',
      'resource "',
      '" in API group "',
      '" at the cluster scope',
      '\n',
      '{"auditID":1,"verb":[],"responseStatus":{"code":403}}\n',
      '\\',
      '"ts":1e99',
      'x509: ',
    ),
  );
  return holds(
    forAll(fc.array(piece, { maxLength: 30 }), (pieces) =>
      messageOrReport(explain({ log: { text: pieces.join('') } })),
    ),
  );
});

test('a value of the wrong type in any field gives a report or a message', () => {
  const probe = { httpGet: { port: 1, path: '/a' } };
  const rendered = [...TARGETS.keys()].map((target) =>
    render(target, { presets: ['bin-packing'] }).files.map(({ path, content }) => [
      path.replace(/^\//, 'host/'),
      objectsOf(content),
    ]),
  );
  const written = [
    {
      ...second({ args: ['--feature-gates=A=true'], container: { livenessProbe: probe } }),
      'more.yaml': [crd('zones', 'Cluster'), binding('Role/x', 'lab')],
    },
    { ...staticPod(), [`host${CONF}`]: kubeconfig({ token: 'a' }) },
  ];
  const setups = [
    ...rendered,
    ...written.map((files) =>
      Object.entries(files).map(([name, content]) => [name, JSON.parse(JSON.stringify([content].flat()))]),
    ),
  ];
  const wrong = fc.constantFrom(null, 1, true, '', 'a', '\0', [], [null], [[1]], {}, JSON.parse('{"__proto__":1}'), {
    name: {},
  });
  return holds(
    forAll(fc.constantFrom(...setups), fc.nat(), wrong, (files, pick, value) => {
      const paths = pathsIn(files).filter((path) => path.length > 2);
      const cwd = folder(Object.fromEntries(changed(files, paths[pick % paths.length], { op: 'set', value })));
      return messageOrReport(check({ cwd, paths: ['.'], diff: true, showConfig: true }));
    }),
    400,
  );
});

test('an edit gives the changed value, and keeps the comments and the other documents', () => {
  const key = fc.constantFrom('a', 'b', 'c', 'yes');
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      word,
      fc.nat(),
      fc.array(tie('tree'), { maxLength: 3 }),
      fc.dictionary(key, tie('tree'), { noNullPrototype: true }),
    ),
  }));
  const layout = fc.constantFrom(
    toYaml,
    (value) => toYaml(value, { indentLists: false }),
    (value) => toYaml(value).replaceAll('\n', '\r\n'),
    (value) => `${JSON.stringify(value, null, 2)}\n`,
  );
  return holds(
    forAll(
      tree,
      layout,
      fc.nat(),
      fc.constantFrom('set', 'remove', 'append'),
      tree,
      (inner, write, pick, op, value) => {
        const before = { first: 1, inner };
        const paths = pathsIn(before).slice(1);
        const source = sourceOf(`# above\n${write(before)}# below\n---\n${toYamlDocuments([{ other: 1 }])}`);
        const at = firstRoot(source).get(...paths[pick % paths.length]);
        fc.pre(op !== 'append' || Array.isArray(at.value));
        const text = applyEdits([{ op, at, value }])?.get(source);
        expect(text).toMatch(/^# above\r?\n[^]*# below\n---\nother: 1\n$/);
        expect(firstRoot(sourceOf(text)).value).toEqual(changed(before, at.path, { op, value }));
      },
    ),
    1000,
  );
});
