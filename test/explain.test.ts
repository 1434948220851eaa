import { PassThrough, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { explain, formatReport } from '../src/index.js';
import { readLog } from '../src/node/input/read-log.js';
import { cli, explainText, folder, startCli, summaryOf } from './support/files.js';
import { ACCOUNT, denial, klog } from './support/manifests.js';

const said = denial(ACCOUNT, 'patch', 'jobs.batch/status', { namespace: 'lab', name: 'x' });
const escaped = JSON.stringify(said);
const line = klog(`"Failed" err=${escaped}`);
const audit = (fields) =>
  `${JSON.stringify({ kind: 'Event', auditID: 'a', verb: 'patch', user: { username: ACCOUNT }, objectRef: { resource: 'jobs', apiGroup: 'batch', subresource: 'status', namespace: 'lab', name: 'x' }, responseStatus: { code: 403 }, ...fields })}\n`;
const eventsIn = async (...chunks) => (await readLog('log', Readable.from(chunks))).events;

describe('log formats', () => {
  test.each(
    Object.entries({
      klog: line,
      'klog JSON': `{"ts":1741770847201.1,"msg":"Failed","err":${escaped}}\n`,
      zap: `2025-03-12T09:14:07.201Z\tERROR\tFailed\t{"error": ${escaped}}\n`,
      logrus: `time="2025-03-12T09:14:07Z" level=error msg=${escaped}\n`,
      journald: `Mar 12 09:14:07 cp-1 app[1]: ${line}`,
      "Docker's JSON, escaped twice": `${JSON.stringify({ log: line, time: '2025-03-12T09:14:07Z' })}\n`,
      'CRI, split into partial lines': `2025-03-12T09:14:07.1Z stderr P ${line.slice(0, 130)}\n2025-03-12T09:14:07.1Z stderr F ${line.slice(130)}`,
      colours: line.replace('User', '\x1b[31mUser\x1b[0m'),
      'a paste wrapped by a terminal': line.replace(/.{60}/g, '$&\n'),
      'a paste wrapped at spaces': line.replace(/(.{40,}?) /g, '$1\n  '),
      'curly quotes': said.replace(/"([^"]*)"/g, '“$1”'),
      'the wording before 1.12': `jobs.batch "x" is forbidden: User "${ACCOUNT}" cannot patch jobs.batch/status in the namespace "lab"`,
      'UTF-16': Buffer.from(`\ufeff${line.replace('\n', '\r\n')}`, 'utf16le'),
      gzip: gzipSync(line),
      'an audit log': audit({ responseStatus: { code: 200 }, verb: 'get' }).repeat(3) + audit(),
    }),
  )('%s', async (_, log) => {
    const request = {
      verb: 'patch',
      group: 'batch',
      resource: 'jobs',
      subresource: 'status',
      namespace: 'lab',
      name: 'x',
    };
    expect(await eventsIn(log)).toMatchObject([{ kind: 'denial', user: ACCOUNT, request, count: 1 }]);
  });

  test.each([
    ['requires one of ["container.pods.list"] permission(s).', { authorizer: 'GKE IAM' }],
    [
      'User does not have access to the resource in Azure. Update role assignment to allow access.',
      { authorizer: 'Azure RBAC' },
    ],
    [
      'RBAC: [clusterrole.rbac.authorization.k8s.io "a" not found, role.rbac.authorization.k8s.io "b" not found]',
      { missingRoles: ['ClusterRole a', 'Role b'] },
    ],
  ])('the reason %s', async (reason, read) =>
    expect(await eventsIn(klog(denial('a&amp;b', 'list', 'pods', { reason })))).toMatchObject([
      { user: 'a&b', ...read },
    ]),
  );

  test('a non-resource URL', async () =>
    expect(await eventsIn('forbidden: User "a" cannot get path "/metrics"')).toMatchObject([
      { request: { verb: 'get', path: '/metrics' } },
    ]));

  test("admission's 403 is no denial", async () =>
    expect(await eventsIn(audit({ annotations: { 'authorization.k8s.io/decision': 'allow' } }))).toEqual([]));
});

test('one cause is one finding, with its count and times', async () => {
  const { findings } = await explainText(
    klog('start') + klog(said, '09:00:01').repeat(2) + klog(denial(ACCOUNT, 'get', 'pods'), '09:05:00'),
  );
  expect(findings).toMatchObject([
    { line: 2, log: { count: 3, line: 2, first: '03-12 09:00:01', last: '03-12 09:05:00' } },
  ]);
});

test('denials that the log does not show ending are an error, even for a built-in right', async () => {
  expect(summaryOf(await explainText(klog(denial('system:kube-scheduler', 'list', 'nodes'))))).toEqual([
    'error missing-permission',
  ]);
});

test('a log without a known failure is never called healthy', () => {
  expect(cli(['explain', '-'], { input: klog('all is well') })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('does not show health'),
  });
});

test('control characters of a log do not reach the terminal', async () => {
  const report = await explainText(audit({ user: { username: 'a\x1b[2J\x9b' } }));
  expect(formatReport(report)).toContain('a\\u001b[2J\\u009b is denied');
  expect(formatReport(report).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test('a gzip file that ends early is explained as far as it goes', async () => {
  const report = await explain({ log: Readable.from([gzipSync(line.repeat(50)).subarray(0, -8)]) });
  expect([summaryOf(report), report.notChecked[0].why]).toEqual([
    ['error missing-permission'],
    'the gzip data ends early',
  ]);
});

test('an aborted stream is explained as far as it came', async () => {
  const [log, control] = [new PassThrough(), new AbortController()];
  const report = explain({ log, signal: control.signal });
  log.write(line);
  await vi.waitUntil(() => log.readableLength === 0);
  control.abort();
  expect(summaryOf(await report)).toEqual(['error missing-permission']);
});

test('Ctrl-C prints what was read, while the writer goes on', async () => {
  const running = startCli(['explain', '-']);
  // More than a pipe holds, so the write ends only once the command is reading.
  await new Promise((done) => running.child.stdin.write(line.repeat(5000), done));
  running.child.kill('SIGINT');
  expect([await running.status, running.output]).toEqual([1, expect.stringContaining(`${ACCOUNT} is denied`)]);
});

test.each([
  ['line length', () => 'x'.repeat(17 * 2 ** 20), 'has a line longer than the limit'],
  [
    'distinct denials',
    () => Array.from({ length: 20_001 }, (_, index) => klog(denial(`u${index}`, 'get', 'pods'))).join(''),
    'more than the limit of 20000',
  ],
])('the limit on %s, under a 256 MB heap', (_, text, message) => {
  const { status, stderr } = cli(['explain', 'big.log'], {
    cwd: folder({ 'big.log': text() }),
    node: ['--max-old-space-size=256'],
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining(`big.log: ${message}`)]);
});
