import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { render, startControlPlane } from '../../src/index.js';
import { SchedulerProcess } from '../../src/node/processes/scheduler-process.js';
import { addAccount } from '../../src/sandbox/fixtures.js';
import { Asker } from '../../src/sandbox/learn/asker.js';
import { startAuthorizer } from '../../src/sandbox/learn/authorizer.js';
import { readOwnPlugins } from '../../src/sandbox/learn/own-plugins.js';
import { setStage } from '../../src/sandbox/learn/requests.js';
import { MARK, SCENARIOS, Stage } from '../../src/sandbox/learn/scenarios.js';
import { Watcher } from '../../src/sandbox/learn/watcher.js';
import { checkFiles, folder, objectsOf, read, startCli } from '../support/files.js';
import { CUSTOM, second } from '../support/manifests.js';
import { binaries, create, describeReal, processesUsing, realRelease } from '../support/real.js';

const PATIENT = { timeout: 60_000, interval: 20 };

describeReal('learn', (real) => {
  async function planeWith(options) {
    const plane = await startControlPlane({ ...real, audit: false, ...options });
    onTestFinished(() => plane.stop());
    return plane;
  }

  test('gives the facts that schedkit ships, and finds a plugin that a build lacks', { timeout: 480_000 }, async () => {
    const files = second({
      image: CUSTOM,
      fields: { profiles: [{ plugins: { score: { enabled: [{ name: 'EvenLoad' }] } } }] },
    });
    const cwd = folder(files);
    const own = ['.', '--scheduler-binary', binaries['kube-scheduler']];
    const running = startCli(['learn', ...own, '--bin-dir', real.binDir, '--out', 'facts.json'], { cwd });
    expect([await running.status, running.errors.match(/^\[\d\/6\] Learning/gm)?.length], running.errors).toEqual([
      0, 6,
    ]);
    expect(running.output).toContain('plugin EvenLoad: the input enables it, and this build does not have it');

    const learnt = JSON.parse(read(cwd, 'facts.json'));
    expect(learnt).toEqual({
      ...JSON.parse(read(`src/core/releases/data/${await realRelease()}.json`)),
      version: learnt.version,
      custom: { images: ['example.com/own-scheduler'], plugins: {}, lacks: ['EvenLoad'] },
    });
    expect((await checkFiles(files, { facts: join(cwd, 'facts.json') })).findings).toMatchObject([
      { rule: 'unknown-plugin', severity: 'error' },
    ]);
  });

  test("sees a plugin's extension points, what it lists, and which of its requests are vital", async () => {
    const authorizer = await startAuthorizer(folder());
    onTestFinished(() => authorizer.stop());
    const plane = await planeWith({ apiServerArgs: authorizer.apiServerArgs });
    const learnee = { binary: binaries['kube-scheduler'], args: [], secrets: [], signal: plane.supervisor.failed };
    const watcher = new Watcher(learnee, plane, authorizer);
    await setStage(watcher);
    // In-tree plugins stand in for a build's own.
    const use = (name, args) => ({ name, args, flags: [], pods: [] });
    const uses = [
      use('VolumeRestrictions'),
      use('DefaultBinder'),
      use('NodeResourcesFit', { scoringStrategy: { type: 'None' } }),
    ];
    const bench = {
      asker: new Asker(learnee, folder()),
      watcher,
      points: ['preFilter', 'filter', 'score', 'bind'],
      stock: [],
    };
    const { custom, points, notObserved } = await readOwnPlugins({ images: [], uses, objects: [] }, bench);
    expect(points).toEqual({ VolumeRestrictions: ['filter', 'preFilter'], DefaultBinder: ['bind'] });
    expect(custom.plugins).toEqual({
      VolumeRestrictions: ['list', 'watch'].map((verb) => ({
        verb,
        group: '',
        resource: 'persistentvolumeclaims',
        blocks: true,
      })),
      DefaultBinder: [{ verb: 'create', group: '', resource: 'pods/binding', blocks: true }],
    });
    expect(notObserved).toEqual([{ what: 'the plugin NodeResourcesFit', why: expect.stringContaining('None') }]);
  });

  test('a rendered role lets the real scheduler preempt, and bind a pod with a claim', async () => {
    const [plane, kubernetesVersion] = [await planeWith(), await realRelease()];
    const objects = objectsOf(render('deployment', { kubernetesVersion, name: MARK }).files[0].content);
    await create(
      plane,
      objects.filter(({ kind }) => /Role|Account/.test(kind)),
    );
    const kubeconfig = plane.kubeconfigFor((await addAccount(plane.admin, 'kube-system', MARK)).token);
    const config = `${objects.find(({ kind }) => kind === 'ConfigMap').data['config.yaml']}clientConnection: {kubeconfig: ${kubeconfig}}`;
    const scheduler = new SchedulerProcess(binaries['kube-scheduler'], ['--config=a.yaml', '--secure-port=0'], {
      cwd: folder({ 'a.yaml': config }),
    });
    onTestFinished(() => scheduler.child.stop(0));
    const stage = new Stage(
      plane.admin,
      { sees: (_, ask) => vi.waitUntil(ask, PATIENT) },
      await setStage({ plane }),
      MARK,
    );
    const purposes = ['binding', 'preemption', 'devices'];
    for (const { play } of SCENARIOS.filter(({ purpose }) => purposes.includes(purpose))) await play(stage);
    expect(scheduler.log().events).toEqual([]);
  });

  test('writes nothing and leaves nothing when it is interrupted', async () => {
    const [cwd, temporary] = [folder(), folder()];
    const running = startCli(['learn', '--bin-dir', real.binDir, '--out', 'facts.json'], {
      cwd,
      env: { TMPDIR: temporary },
    });
    await vi.waitUntil(() => running.errors.includes('[1/5]'), PATIENT);
    running.child.kill('SIGINT');
    expect([await running.status, running.errors.includes('interrupted; nothing was written')]).toEqual([2, true]);
    await vi.waitUntil(() => !processesUsing(temporary).length, PATIENT);
    expect([readdirSync(cwd), readdirSync(temporary)]).toEqual([[], []]);
  });
});
