import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { canI, check, explain, whoCan } from '../../src/index.js';
import { addPod } from '../../src/sandbox/fixtures.js';
import { checkFiles, cli, folder, objectsOf, read, summaryOf } from '../support/files.js';
import {
  ACCOUNT,
  binding,
  denial,
  kubeconfig,
  object,
  role,
  rule,
  schedulerRbac,
  second,
  workload,
} from '../support/manifests.js';
import { create, describeReal, usePlane } from '../support/real.js';

describeReal('--live', (real) => {
  const plane = usePlane(real, { users: [{ name: 'auditor', groups: ['system:masters'] }, { name: 'nobody' }] });
  const token = () => plane.tokenOf({ name: 'auditor', groups: ['system:masters'] });
  const live = () => ({ kubeconfig: plane.kubeconfigFor(token()) });
  const stale = second({ rbac: schedulerRbac().toSpliced(1, 1) });

  beforeAll(async () => {
    const many = Array.from({ length: 510 }, (_, index) =>
      role(`r${String(index).padStart(3, '0')}`, 'lab', rule('get', `r${index}s`, 'example.com')),
    );
    await create(plane, [
      object('Namespace', 'lab'),
      ...Object.values(stale).flat(),
      ...many,
      binding('Role/r509', 'lab'),
    ]);
    await addPod(plane.admin, 'waits', { schedulerName: 'bach' });
  });

  test('finds a stale role and a waiting pod, reads only, and asks for no Secret', async () => {
    const report = await check({ live: live() });
    expect(summaryOf(report).sort()).toEqual(['error missing-permission', 'error unserved-scheduler-name']);
    expect(report.schedulers).toMatchObject([{ profiles: ['batch'], file: 'Deployment lab/batch in the cluster' }]);
    const events = read(plane.auditLog)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ user }) => user.username === 'auditor');
    expect(new Set(events.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
    expect(events.filter(({ requestURI }) => requestURI.includes('secrets'))).toEqual([]);
  });

  test('local files overlay the cluster, which settles what was open', async () => {
    expect(summaryOf(await checkFiles({ 'a.yaml': schedulerRbac()[1] }, { live: live() }))).toEqual([
      'error unserved-scheduler-name',
    ]);
    const dangling = {
      'a.yaml': [workload({ name: 'web' }), binding('ClusterRole/elsewhere', undefined, { name: 'web' })],
    };
    expect(summaryOf(await checkFiles(dangling))).toEqual(['warning role-not-found']);
    expect(summaryOf(await checkFiles(dangling, { live: live() }))).toContain('error role-not-found');
  });

  test('can-i, who-can and explain use it, past the first page', async () => {
    const question = { live: live(), verb: 'get', resource: 'r509s.example.com', namespace: 'lab' };
    expect(await canI({ ...question, as: ACCOUNT })).toMatchObject({ allowed: true, path: { role: 'Role r509' } });
    expect((await whoCan(question)).holders.map(({ subject }) => subject.name)).toContain('batch');
    const { findings } = await explain({
      live: live(),
      log: { text: denial(ACCOUNT, 'list', 'r509s.example.com', { namespace: 'lab' }) },
      fix: true,
    });
    expect(findings).toMatchObject([
      {
        message: expect.stringContaining('Role lab/r509 allows get on r509s, but not list'),
        grant: expect.any(String),
      },
    ]);
  });

  test('carries on with a note where it is denied', async () => {
    const report = await checkFiles(stale, {
      live: { kubeconfig: plane.kubeconfigFor(plane.tokenOf({ name: 'nobody' })) },
    });
    expect(summaryOf(report)).toEqual(['warning missing-permission']);
    expect(report.notChecked).toContainEqual({
      code: 'cluster',
      what: "the cluster's clusterroles",
      why: expect.stringContaining('User "nobody" cannot list'),
    });
  });

  test("follows kubectl's conventions: a list in KUBECONFIG, --context and an exec plugin", () => {
    const { clusters } = objectsOf(read(plane.kubeconfig))[0];
    const credential = JSON.stringify({
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token: token() },
    });
    const cwd = folder({
      plugin: `#!/bin/sh\necho '${credential}'\n`,
      first: {
        'current-context': 'gone',
        clusters,
        contexts: [{ name: 'here', context: { cluster: 'schedkit', user: 'me' } }],
      },
    });
    chmodSync(join(cwd, 'plugin'), 0o755);
    const other = folder({
      second: {
        users: [
          {
            name: 'me',
            user: { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: join(cwd, 'plugin') } },
          },
        ],
      },
    });
    const env = { KUBECONFIG: [join(cwd, 'first'), join(cwd, 'missing'), join(other, 'second')].join(delimiter) };
    const ask = (...more) => cli(['can-i', 'list', 'nodes', '--as', ACCOUNT, '--live', ...more], { env });
    expect(ask()).toMatchObject({ status: 2, stderr: expect.stringContaining('no context "gone"') });
    expect(ask('--context', 'here')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^yes/), stderr: '' });
  });
});

async function serve(handle) {
  const server = createServer(handle);
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  return join(folder({ kubeconfig: kubeconfig({}, { clusters: [{ name: 'lab', cluster }] }) }), 'kubeconfig');
}

test('--live waits when it is told 429, and gives up on a silent server', async () => {
  let asked = 0;
  const throttling = await serve((request, response) => {
    if (request.url === '/version' && ++asked === 1) response.writeHead(429, { 'retry-after': '1' });
    response.end('{"gitVersion":"v1.31.0"}');
  });
  const { schedulers } = await checkFiles(
    { 'a.yaml': { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration' } },
    { live: { kubeconfig: throttling } },
  );
  expect([asked, schedulers[0].kubernetesVersion]).toEqual([2, '1.31']);
  await expect(check({ live: { kubeconfig: await serve(() => undefined), timeoutMs: 200 } })).rejects.toThrow(
    'no answer in 0.2 s',
  );
});

test('without --live, no cluster is contacted', async () => {
  let asked = 0;
  const KUBECONFIG = await serve((_, response) => response.end(String(++asked)));
  expect([(await checkFiles(second(), { env: { KUBECONFIG } })).schedulers.length, asked]).toEqual([1, 0]);
});
