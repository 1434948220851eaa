import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PlainLines } from '../src/core/audit/plain-line.js';
import { recordsIn } from '../src/core/audit/record.js';
import { audit } from '../src/index.js';
import { auditOf, event, granted, logOf, rightsIn } from './support/audit.js';
import { cli, filesIn, folder, objectsOf } from './support/files.js';
import { account, ACCOUNT, binding, role, rule } from './support/manifests.js';

const auditText = (text, options) => audit({ log: { text }, projectConfig: false, ...options });
const usersOf = ({ identities }) => identities.map(({ user }) => user);
const by = (...users) => users.map((user) => event('list pods', { user }));

describe('reading', () => {
  const events = [event('get pods lab a'), event('delete pods lab a', { requestObject: { items: by('decoy') } })];
  const lines = events.map((each) => JSON.stringify(each));
  const list = { kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items: events, metadata: {} };
  const indented = (value) => JSON.stringify(value, undefined, 2);

  test.each([
    ['gzip', gzipSync(logOf(events))],
    ['CRLF with a mark', `\ufeff${lines.join('\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${logOf(events)}`, 'utf16le')],
    ['an EventList', JSON.stringify(list)],
    ['an indented EventList', indented(list)],
    ['an array', JSON.stringify(events)],
    ['an indented array', indented(events)],
    ['an array with an event on each line', `[${lines.join(',\n')}]`],
    ["jq's output", events.map(indented).join('\n')],
    ['lines after a time or a pod', `2026-03-01T10:00:00.000Z ${lines[0]}\n[pod/api/api] ${lines[1]}\n`],
    ["CloudWatch's export", indented({ events: lines.map((message) => ({ timestamp: 1, message })), nextToken: 'a' })],
    ["Azure's export", logOf(lines.map((log) => ({ category: 'kube-audit', properties: { log } })))],
  ])('%s', async (_, content) => {
    const report = await audit({ cwd: folder({ log: content }), log: 'log' });
    expect(report.log).toEqual({ name: 'log', events: 2, skippedLines: 0, users: [{ user: ACCOUNT, requests: 2 }] });
    expect(rightsIn(report.identities[0].objects)).toEqual(['delete pods in lab', 'get pods in lab']);
  });

  test('lines without an event are counted and said', async () => {
    const { log, notChecked } = await auditText(['I0301 a line', '{', lines[0], '', lines[1].slice(0, 200)].join('\n'));
    expect(log).toMatchObject({ events: 1, skippedLines: 3 });
    expect(notChecked.filter(({ code }) => code === 'log-lines').map(({ what, why }) => `${what}: ${why}`)).toEqual([
      '1 line of log, from line 5: the event there is cut off or damaged',
      '2 lines of log, from line 1: no audit event is there',
    ]);
  });

  test('a request counts once, at however many stages it was written', async () => {
    const stages = (auditID, ...names) => names.map((stage) => event('watch pods', { auditID, stage }));
    const text = logOf([
      ...stages('a', 'RequestReceived', 'ResponseStarted'),
      ...stages('b', 'ResponseComplete'),
      ...stages('c', 'ResponseStarted'),
      ...stages('a', 'ResponseComplete'),
    ]);
    expect((await auditText(text)).identities[0].requests).toBe(3);
  });

  test('the period is from the first event to the last, and does not go back to the start of a watch', async () => {
    const text = logOf([
      event('get pods lab a', { time: '2026-03-04T12:00:00+02:00' }),
      event('watch pods', { requestReceivedTimestamp: '2026-02-01T00:00:00Z' }),
    ]);
    expect((await auditText(text)).period).toEqual({
      from: '2026-03-01T10:00:00Z',
      to: '2026-03-04T10:00:00Z',
      seconds: 259_200,
    });
  });

  test('a log that ends early changes no file', async () => {
    const many = Array.from({ length: 3000 }, () => 'get pods lab a');
    const cwd = folder({ ...granted(rule('get delete', 'pods')), 'log.gz': gzipSync(logOf(many)).subarray(0, -20) });
    const { findings, changes } = await audit({ cwd, log: 'log.gz', paths: ['rbac.yaml'], fix: true });
    expect([findings[0].assumptions[0].assumed, changes]).toEqual(['the rest of log.gz shows no other use', []]);
  });

  test.each([
    ['a broken last line does not keep a right', `${logOf(['get pods lab a'])}{"kind":"Event","auditID":"`, 1],
    [
      'several broken events change no file',
      logOf(['get pods lab a', 'list pods', 'list nodes']).replaceAll('\n', ''),
      0,
    ],
  ])('%s', async (_, text, changed) => {
    const cwd = folder(granted(rule('get delete', 'pods')));
    const { findings, changes } = await auditText(text, { cwd, paths: ['.'], diff: true });
    expect([findings[0].args.rights, changes.length]).toEqual([['delete pods'], changed]);
  });

  test('the pattern for plain lines reads what JSON.parse reads, or nothing', () => {
    const tricks = ['","verb":"delete', '"}', '\\', '\n', 'é', '&', 'authorization.k8s.io/decision', '"code":403', ''];
    const word = fc.oneof({ weight: 12, arbitrary: fc.stringMatching(/^[a-z:/-]{1,9}$/) }, fc.constantFrom(...tricks));
    const inOrder = (model, requiredKeys = []) =>
      fc
        .record(model, { requiredKeys })
        .map((value) => Object.fromEntries(Object.keys(model).map((key) => [key, value[key]])));
    const words = (...keys) => Object.fromEntries(keys.map((key) => [key, word]));
    const parts = {
      ...words('auditID', 'stage', 'requestURI', 'verb', 'userAgent'),
      user: inOrder(
        {
          ...words('username', 'uid'),
          groups: fc.array(word, { maxLength: 2 }),
          extra: fc.dictionary(word, fc.array(word, { minLength: 1, maxLength: 2 }), { maxKeys: 2 }),
        },
        ['username'],
      ),
      objectRef: fc.option(
        inOrder(words('resource', 'namespace', 'name', 'uid', 'apiGroup', 'apiVersion', 'subresource'), ['resource']),
        { nil: undefined },
      ),
      responseStatus: inOrder({ ...words('status', 'message'), code: fc.constantFrom(200, 403) }),
      annotations: fc
        .tuple(word, word, word, word)
        .map(([a, b, c, d]) => ({ [a]: b, 'authorization.k8s.io/decision': c, [d]: a })),
    };
    const inserted = [
      '"verb":"delete",',
      '"requestObject":{"verb":"x","user":{}},',
      '"impersonatedUser":{"username":"x"},',
      '"authorization.k8s.io/decision":"forbid",',
      '"authorization.k8s.io\\u002fdecision":"forbid",',
      '"name":"x",',
      ' ',
      '}',
    ];
    const change = fc.option(fc.tuple(fc.nat(), fc.constantFrom(...inserted)), { freq: 2 });
    const plain = (record) => ({ ...record, groups: record.groups() });
    const plainRecord = new PlainLines().read;
    let taken = 0;
    fc.assert(
      fc.property(fc.record(parts), change, ({ user, ...rest }, spoilt) => {
        const pieces = JSON.stringify({ ...event('get pods', rest), user })
          .replaceAll('&', '\\u0026')
          .split(/(?<=,)/);
        if (spoilt) pieces.splice(spoilt[0] % pieces.length, 0, spoilt[1]);
        const record = plainRecord(pieces.join(''));
        taken += Number(record !== undefined);
        if (record) expect([plain(record)]).toEqual(recordsIn(pieces.join('')).map(plain));
      }),
      { numRuns: 1500 },
    );
    expect(taken).toBeGreaterThan(100);
  });

  test('the pattern skips bodies, and follows another order of keys and spaces', () => {
    const decoy = { ...event('delete secrets lab b'), note: '"}{' };
    const { annotations, ...first } = event('update pods lab a');
    const sorted = (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
    const line = JSON.stringify({ ...first, requestObject: decoy, annotations }, sorted).replaceAll('":', '": ');
    const plain = new PlainLines();
    expect(plain.read(line)).toBeUndefined();
    plain.adaptTo(line);
    expect(plain.read(line)).toMatchObject({ verb: 'update', resource: 'pods', name: 'a', decision: 'allow' });
    expect(plain.read(line.slice(0, -1))).toBeUndefined();
  });
});

describe('who is audited', () => {
  const OWN = ['system:apiserver', 'system:kube-scheduler', 'system:serviceaccount:kube-system:job-controller'];

  test.each([
    ['the only user', ['system:apiserver'], ['system:apiserver']],
    ["those that are not Kubernetes' own", [...OWN, 'ann', ACCOUNT], ['ann', ACCOUNT]],
    ['or else the scheduler', OWN, ['system:kube-scheduler']],
  ])('%s', async (_, users, chosen) => expect(usersOf(await auditText(logOf(by(...users))))).toEqual(chosen));

  test('many are listed, the busiest first', async () => {
    const report = await auditText(logOf(by(...'abcdefghijkk')));
    expect(report).toMatchObject({
      identities: [],
      findings: [{ code: 'choose-user', message: expect.stringMatching(/11 users from .*: k \(2\), a \(1\)/) }],
    });
  });

  test('with manifests their accounts, in the namespace that the log shows', async () => {
    const files = { 'a.yaml': [{ ...account(), metadata: { name: 'batch' } }] };
    expect(usersOf(await auditOf(by('ann', ACCOUNT), files))).toEqual([ACCOUNT]);
  });

  test('two users do not get roles of one name', async () => {
    const { identities } = await auditText(logOf(by('a b', 'a@b')));
    expect(identities.map(({ objects }) => objects[0].metadata.name)).toEqual(['a-b-least', 'a-b-least-2']);
  });
});

test.each(
  [
    ['', {}, 'found no audit event in log, which is empty'],
    ['{"level":"info","msg":"a"}\n', {}, 'found no audit event in log, of which 1 line'],
    [logOf(by(ACCOUNT)), { as: 'lab/batch' }, `no request of lab/batch. Did you mean ${ACCOUNT}?`],
    [logOf(by(ACCOUNT)), { as: `${ACCOUNT}s` }, `Did you mean ${ACCOUNT}?`],
    [logOf(by('ann')), { as: 'robert' }, 'It has ann.'],
    [logOf(by('ann')), { fix: true }, 'give them after the log'],
  ].map(([text, options, message]) => [message, text, options]),
)('stops with: %s', (message, text, options) => expect(auditText(text, options)).rejects.toThrow(message));

describe('the command', () => {
  test('--role-only prints YAML alone, in which a name stays text', () => {
    const user = 'ann\nkind: Secret\u001b[2J';
    const input = logOf([...by(user), event('get secrets lab a', { user, code: 403, decision: 'forbid' })]);
    const { status, stdout, stderr } = cli(['audit', '-', '--role-only'], { input });
    expect([status, objectsOf(stdout).map(({ kind, subjects }) => subjects?.[0].name ?? kind)]).toEqual([
      0,
      ['ClusterRole', user],
    ]);
    expect(stdout).toMatch(/^# ann.* made 2 requests from 2026-03-01/);
    expect(stderr).toContain('was denied');
    expect(stdout + stderr).not.toContain('\u001b');
  });

  test('SARIF has the fix', () => {
    const { stdout } = cli(['audit', 'examples/audit/audit.log', 'examples/audit/rbac.yaml', '--format', 'sarif'], {
      cwd: '.',
    });
    expect(JSON.parse(stdout).runs[0].results[0]).toMatchObject({
      ruleId: 'unused-permission',
      fixes: [{ artifactChanges: [{ artifactLocation: { uri: 'examples/audit/rbac.yaml' } }] }],
    });
  });

  test('--diff changes no file, and no body of a request reaches the report', () => {
    const log = logOf([event('update secrets lab a', { requestObject: { data: { key: 'hunter2' } } })]);
    const cwd = folder({
      log,
      'a.yaml': [role('own', 'lab', rule('update delete', 'secrets')), binding('Role/own', 'lab')],
    });
    const before = filesIn(cwd);
    const { status, stdout } = cli(['audit', 'log', 'a.yaml', '--diff', '--fail-on', 'warning', '--format', 'json'], {
      cwd,
    });
    expect([status, filesIn(cwd), stdout.includes('hunter2')]).toEqual([1, before, false]);
    expect(JSON.parse(stdout)).toMatchObject({
      schemaVersion: 1,
      changes: [{ diff: expect.stringContaining('-      - delete') }],
    });
  });
});
