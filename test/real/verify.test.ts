import { chmodSync, cpSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/node/cluster/connect.js';
import { check, explain, render, startControlPlane, verify } from '../../src/index.js';
import { folder, startCli } from '../support/files.js';
import { CUSTOM, imageOf, second } from '../support/manifests.js';
import { binaries, describeReal, processesUsing, realRelease } from '../support/real.js';

const PATIENT = { timeout: 60_000, interval: 20 };
const failedOf = ({ steps }) => steps.filter(({ status }) => status !== 'passed');
const twoProfiles = ['profiles[0].schedulerName=a', 'profiles[1].schedulerName=b'];
const deployment = (set = twoProfiles) => ({ 'a.yaml': render('deployment', { set }).files[0].content });

describeReal('verify', (real) => {
  const verifyCase = (name, state) =>
    verify({ ...real, paths: [join('test/cases', name, state)], kubernetesVersion: '1.34' });

  /** The command, with a temporary folder of its own by which its processes are found. */
  function start(files, ...args) {
    const temporary = folder();
    const running = startCli(['verify', '.', '--bin-dir', real.binDir, '--format', 'json', ...args], {
      cwd: folder(files),
      env: { TMPDIR: temporary },
    });
    const pidOf = (program) =>
      vi.waitUntil(
        () => processesUsing(temporary).find(({ command }) => command.split(' ')[0].endsWith(program))?.pid,
        PATIENT,
      );
    const leftNothing = () =>
      vi.waitUntil(() => !processesUsing(temporary).length && !readdirSync(temporary).length, PATIENT);
    return Object.assign(running, { pidOf, leftNothing });
  }

  test('a stand-in that refuses a newer field skips the scheduler, and does not fail it', async () => {
    const files = second({ image: imageOf('1.37'), fields: { profiles: [{ plugins: { podGroupPostFilter: {} } }] } });
    const report = await verify({ ...real, cwd: folder(files), paths: ['.'] });
    expect([report.findings, failedOf(report)]).toMatchObject([
      [],
      [
        {
          status: 'skipped',
          messages: [expect.stringMatching(/stood in and refused it, which says nothing of 1\.37/), expect.any(String)],
        },
      ],
    ]);
  });

  test('turns on in the API server the gates whose API the scheduler lists', async () => {
    const release = await realRelease();
    const gates = `DRADeviceTaints=true${release === '1.34' ? '' : ',DRADeviceTaintRules=true'}`;
    const files = second({ image: imageOf(release), args: [`--feature-gates=${gates}`] });
    const report = await verify({ ...real, cwd: folder(files), paths: ['.'] });
    expect([report.findings, failedOf(report), report.steps.length]).toEqual([[], [], 4]);
  });

  test('keeps a secret that the scheduler quotes out of the report', async () => {
    const cwd = folder(second({ args: ['--token=CANARY1'], image: CUSTOM }));
    const schedulerBinary = join(
      folder({ own: '#!/bin/sh\necho "Error: cannot log in with $(echo "$*" | sed s/--token=//)" >&2; exit 1' }),
      'own',
    );
    chmodSync(schedulerBinary, 0o755);
    for (const command of [check, verify]) {
      const printed = JSON.stringify(await command({ ...real, cwd, paths: ['.'], schedulerBinary }));
      expect(printed).toMatch(/cannot log in with .*<redacted>/);
      expect(printed).not.toContain('CANARY');
    }
  });

  test.each(['workload-change-notifier', 'node-health-probe'])(
    'agrees with check once %s is fixed from its log',
    async (name) => {
      const cwd = folder();
      cpSync(join('test/cases', name, 'broken'), cwd, { recursive: true });
      const input = { cwd, paths: ['.'], kubernetesVersion: '1.34' };
      const { fixes } = await explain({ ...input, log: join(process.cwd(), 'test/cases', name, 'log.txt'), fix: true });
      const [checked, proof] = [await check(input), await verify({ ...real, ...input })];
      expect([fixes.length, checked.findings, failedOf(proof), proof.steps.length > 2]).toEqual([1, [], [], true]);
    },
  );

  test.each([
    [
      'core-tenant-control-plane',
      'kubeconfig-flag-ignored',
      'User "system:serviceaccount:tenant-blue:default" cannot list resource "nodes"',
    ],
    ['core-node-agent-topology', 'cluster-scoped-resource-in-role', 'cannot get resource "noderesourcetopologies"'],
    ['bin-packing-second-scheduler', 'unknown-plugin', 'NodeResourcesMostAllocated'],
    ['ci-runners-second-scheduler', 'forgotten-service-account', 'User "system:serviceaccount:ci:default" cannot list'],
    ['ml-platform-chart-upgraded', 'missing-permission', 'cannot list resource "resourceslices"'],
    ['multi-cluster-second-scheduler', 'shared-lease', 'the lease kube-system/kube-scheduler is held'],
    ['storage-operator-bundled-scheduler', 'flag-invalid', 'unknown flag: --scheduler-name'],
  ])('fails on the broken %s, as check predicts, and passes on the fixed', async (name, rule, words) => {
    const [failed, ...more] = failedOf(await verifyCase(name, 'broken'));
    expect([failed.status, failed.predictedBy, failed.messages.join('\n'), more]).toEqual([
      'failed',
      [rule],
      expect.stringContaining(words),
      [],
    ]);
    const fixed = await verifyCase(name, 'fixed');
    expect([failedOf(fixed), fixed.steps.length > 2]).toEqual([[], true]);
  });

  test("shows the real refusal of a static pod's account, and skips its custom image", async () => {
    expect(failedOf(await verifyCase('core-static-pod-with-account', 'broken'))).toMatchObject([
      { status: 'failed', messages: [expect.stringContaining('a mirror pod may not reference service accounts')] },
      { status: 'skipped', messages: [expect.stringContaining('--scheduler-binary')] },
    ]);
  });

  test('fails at once for a kubeconfig without a user', async () => {
    const [failed] = failedOf(await verifyCase('systemd-unit-hand-built-control-plane', 'broken'));
    expect(failed).toMatchObject({
      predictedBy: ['kubeconfig-invalid'],
      messages: expect.arrayContaining([expect.stringContaining('Unauthorized')]),
    });
  });

  test('credits a failure to the finding that predicts it, and not to another of the same scheduler', async () => {
    const files = second({
      args: ['--no-such-flag'],
      container: { livenessProbe: { httpGet: { path: '/healthz', port: 10251 } } },
    });
    const report = await verify({ ...real, cwd: folder(files), paths: ['.'] });
    expect(report.findings.map(({ rule }) => rule)).toContain('probe-mismatch');
    expect(failedOf(report)).toMatchObject([{ status: 'failed', predictedBy: ['flag-invalid'] }]);
  });

  test('proves the rendered Deployment, twice at once, and leaves nothing', async () => {
    for (const running of [start(deployment()), start(deployment())]) {
      expect(await running.status).toBe(0);
      expect(JSON.parse(running.output).steps.slice(-2)).toMatchObject(
        ['a', 'b'].map((name) => ({ name: `a pod for the profile ${name} is bound`, status: 'passed' })),
      );
      await running.leftNothing();
    }
  });

  test('touches no address or path of the input, and lists what it left out', async () => {
    let requests = 0;
    const server = createServer((_, response) => response.end(String(++requests)));
    await new Promise((done) => server.listen(0, '127.0.0.1', done));
    onTestFinished(() => server.close());
    const [cwd, url] = [folder(), `http://127.0.0.1:${server.address().port}`];
    const files = second({
      image: CUSTOM,
      args: [`--cert-dir=${cwd}/certs`, `--log-to=${url}`],
      fields: { extenders: [{ urlPrefix: url, filterVerb: 'filter' }] },
    });
    const report = await verify({
      ...real,
      cwd: folder(files),
      paths: ['.'],
      schedulerBinary: binaries['kube-scheduler'],
    });
    expect([failedOf(report), requests, readdirSync(cwd)]).toEqual([[], 0, []]);
    expect(report.notChecked.map(({ what }) => what)).toContain(
      '--cert-dir, --log-to, extenders of Deployment lab/batch',
    );
  });

  // A profile that fits no node keeps the proof waiting.
  const waiting = () =>
    deployment([
      'profiles[0].pluginConfig[0]={name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [other]}]}]}}}}',
    ]);

  test.each([
    ['etcd', 2, 'the control plane failed, so nothing was proved: etcd was ended by SIGKILL'],
    ['kube-apiserver', 2, 'kube-apiserver was ended by SIGKILL'],
    ['kube-scheduler', 1, 'kube-scheduler was ended by SIGKILL'],
  ])('has a clear result when %s is killed', async (program, status, words) => {
    const running = start(waiting());
    await running.pidOf('kube-scheduler');
    process.kill(await running.pidOf(program), 'SIGKILL');
    expect([await running.status, running.output + running.errors]).toEqual([status, expect.stringContaining(words)]);
    await running.leftNothing();
  });

  test.each([
    ['SIGINT', 2],
    ['SIGKILL', null],
  ])('leaves nothing after %s', async (signal, status) => {
    const running = start(waiting());
    await running.pidOf('kube-scheduler');
    running.child.kill(signal);
    expect(await running.status).toBe(status);
    await running.leftNothing();
  });

  test('says so when its port is taken', async () => {
    const other = createServer();
    await new Promise((done) => other.listen(0, '127.0.0.1', done));
    onTestFinished(() => other.close());
    const taken = `--secure-port=${other.address().port}`;
    await expect(startControlPlane({ ...real, apiServerArgs: [taken] })).rejects.toThrow('address already in use');
    expect(processesUsing(taken)).toEqual([]);
  });

  test('--keep leaves the cluster up', async () => {
    const running = start(deployment(), '--keep');
    expect(await running.status).toBe(0);
    const [{ kubeconfig, directory, pids }] = JSON.parse(running.output).kept;
    try {
      expect((await connect({ kubeconfig }, {}).request('GET', '/api/v1/nodes/schedkit-node')).status).toBe(200);
    } finally {
      for (const pid of pids) process.kill(pid, 'SIGKILL');
      await vi.waitUntil(() => !processesUsing(directory).length, PATIENT);
      rmSync(directory, { recursive: true });
    }
    await running.leftNothing();
  });
});
