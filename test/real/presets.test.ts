// Each preset has its effect on the real scheduler, and each warning of config-ineffective is true of it.
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { withPresets } from '../../src/core/config/presets.js';
import { launch } from '../../src/node/processes/process.js';
import {
  GPU,
  MOST,
  node,
  nodes,
  nodesOf,
  pod,
  podsOf,
  replicated,
  scoring,
  simulateObjects,
  times,
  UNSPREAD,
  ZONE,
} from '../support/cluster.js';
import { checkFiles, folder } from '../support/files.js';
import { connected } from '../support/manifests.js';
import { binaries, describeReal, realRelease, usePlane } from '../support/real.js';

const weighted = (name, weight) => ({ score: { enabled: [{ name, weight }] } });
const without = (point, name) => ({ [point]: { disabled: [{ name }] } });
const RISING = {
  shape: [
    { utilization: 0, score: 0 },
    { utilization: 100, score: 10 },
  ],
};
const curve = (type) => ({ NodeResourcesFit: { scoringStrategy: { type, requestedToCapacityRatio: RISING } } });

describeReal('presets and the warnings about scores', (real) => {
  /** For each config, the codes that check gives it, and its run. */
  async function judged(objects, configs) {
    const { runs } = await simulateObjects(objects, { ...real, configs: Object.values(configs) });
    const results = { stock: { run: runs[0] } };
    for (const [index, [name, config]] of Object.entries(configs).entries()) {
      const { findings } = await checkFiles(
        { 'a.yaml': objects, 'b.yaml': config },
        { kubernetesVersion: await realRelease() },
      );
      results[name] = { codes: findings.map(({ code }) => code), run: runs[index + 1] };
    }
    return results;
  }

  test('bin-packing puts 100 pods on the 7 nodes that they need, and check warns of each config that does not', async () => {
    const requests = { cpu: '500m', memory: '1Gi' };
    const objects = [
      ...nodes(20, { cpu: '8', memory: '32Gi' }),
      ...times(5, (index) => replicated(`app${index}`, 20, { requests })),
    ];
    const results = await judged(objects, {
      preset: withPresets(scoring({}), ['bin-packing']),
      alone: scoring({ args: MOST }),
      curve: scoring({ args: curve('RequestedToCapacityRatio') }),
      light: scoring({ args: MOST, plugins: weighted('NodeResourcesFit', 9) }),
      heavy: scoring({ args: MOST, plugins: weighted('NodeResourcesFit', 100) }),
      unspread: scoring({ args: { ...MOST, ...UNSPREAD } }),
      unscored: scoring({ args: { ...MOST, ...UNSPREAD }, plugins: without('score', 'NodeResourcesFit') }),
    });
    const wastes = expect.toSatisfy((used) => used >= 12);
    expect(Object.entries(results).map(([name, { codes, run }]) => [name, codes, run.nodesUsed])).toEqual([
      ['stock', undefined, 20],
      ['preset', [], 7],
      ['alone', ['outweighed-by-spreading'], 20],
      ['curve', ['outweighed-by-spreading'], wastes],
      ['light', ['outweighed-by-spreading'], wastes],
      ['heavy', [], expect.toSatisfy((used) => used <= 10)],
      ['unspread', [], 7],
      ['unscored', ['strategy-not-scored'], wastes],
    ]);
    expect(results.preset.run.workloads.map(({ shares }) => shares)).toEqual(times(5, () => ['node']));
  });

  test('gpu-packing leaves room for a pod with eight GPUs, and packing that is blind to them does not', async () => {
    // Before each pair of GPU pods, another node becomes the fullest by CPU.
    const objects = [
      ...nodes(3, { cpu: '16', [GPU]: '8' }),
      ...times(3, (index) => [
        pod(`other-${index}`, {
          nodeSelector: { 'kubernetes.io/hostname': `n${index}` },
          requests: { cpu: 4 * (index + 1) },
        }),
        replicated(`infer${index}`, 2, { requests: { [GPU]: '1', cpu: '500m' } }),
      ]).flat(),
      pod('train', { requests: { [GPU]: '8' } }),
    ];
    const results = await judged(objects, {
      preset: withPresets(scoring({}), ['gpu-packing']),
      blind: withPresets(scoring({}), ['bin-packing']),
    });
    expect(
      [results.preset, results.blind].map(({ codes, run }) => [codes, nodesOf(run, 'infer'), run.pending]),
    ).toEqual([
      [[], ['n0'], 0],
      [['blind-to-gpus'], ['n0', 'n1', 'n2'], 1],
    ]);
  });

  test('the other warnings are true too', async ({ skip }) => {
    skip(Number((await realRelease()).split('.')[1]) >= 36);
    const zones = ['east', 'east', 'east', 'west'];
    const objects = [
      ...zones.map((zone, index) => node(`n${index}`, { zone })),
      replicated('web', 4, { requests: { cpu: '1', memory: '1Gi' } }),
    ];
    const byZone = {
      PodTopologySpread: {
        defaultingType: 'List',
        defaultConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }],
      },
    };
    const results = await judged(objects, {
      balanced: scoring({ args: { ...MOST, ...UNSPREAD }, plugins: weighted('NodeResourcesBalancedAllocation', 2) }),
      ignored: scoring({ args: { ...curve('LeastAllocated'), ...UNSPREAD } }),
      read: scoring({
        args: { ...curve('RequestedToCapacityRatio'), ...UNSPREAD },
        plugins: without('score', 'NodeResourcesBalancedAllocation'),
      }),
      unapplied: scoring({ args: { ...MOST, ...byZone }, plugins: without('filter', 'PodTopologySpread') }),
      applied: scoring({ args: { ...MOST, ...byZone } }),
    });
    expect(
      Object.values(results)
        .slice(1)
        .map(({ codes, run }) => [codes, run.nodesUsed]),
    ).toEqual([
      [['outweighed-by-balance'], 4],
      [['shape-ignored'], 4],
      [[], 1],
      [['constraint-not-applied'], 1],
      [[], 2],
    ]);
  });

  test('high-throughput scores fewer nodes', async () => {
    const { runs } = await simulateObjects([...nodes(250), pod('web')], {
      ...real,
      presets: ['high-throughput'],
      explain: ['web'],
    });
    expect(runs.map((run) => podsOf(run).web.scoring.scored)).toEqual([120, 100]);
  });

  describe('on a control plane', () => {
    const plane = usePlane(real, { audit: false });
    beforeAll(() => plane.addNode('a', { allocatable: { cpu: 2 } }));
    const leaseOf = (name) =>
      plane.admin.request('GET', `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`);

    /** A scheduler whose profile and lease have this name. */
    function start(name, ...presets) {
      const config = connected(plane.kubeconfig, {
        profiles: [{ schedulerName: name }],
        leaderElection: { resourceName: name },
      });
      const cwd = folder({ 'config.yaml': withPresets(config, presets) });
      const log = [];
      const child = launch(binaries['kube-scheduler'], ['--config=config.yaml', '--secure-port=0', '--v=3'], {
        cwd,
        onLine: (line) => log.push(line),
      });
      onTestFinished(() => child.stop(0));
      return { child, log };
    }

    test('scale-from-zero takes over from a dead leader first, and single-node needs no lease', async () => {
      const leaders = [start('slow'), start('quick', 'scale-from-zero')];
      for (const name of ['slow', 'quick']) await vi.waitUntil(async () => (await leaseOf(name)).ok, 60_000);
      for (const { child } of leaders) process.kill(child.pid, 'SIGKILL');
      await Promise.all(leaders.map(({ child }) => child.stop(0)));
      for (const name of ['slow', 'quick']) await plane.addPod(name, { schedulerName: name });
      start('slow');
      start('quick', 'scale-from-zero');
      expect(await plane.waitForBinding('quick')).toBe('a');
      await expect(plane.waitForBinding('slow', { timeoutMs: 100 })).rejects.toThrow('no scheduler has looked at it');

      const holder = async () => (await leaseOf('slow')).body.get('spec', 'holderIdentity').text;
      const dead = await holder();
      start('slow', 'single-node');
      expect([await plane.waitForBinding('slow'), await holder()]).toEqual(['a', dead]);
    });

    test('high-throughput binds a burst of pods without being throttled', async () => {
      const throttled = [];
      for (const [name, ...presets] of [['stock'], ['fast', 'high-throughput']]) {
        await plane.addNode(name, { labels: { name } });
        const options = { schedulerName: name, spec: { nodeSelector: { name } } };
        const pods = await Promise.all(times(200, (index) => plane.addPod(`${name}-${index}`, options)));
        const { log } = start(name, ...presets);
        for (const each of pods) await plane.waitForBinding(each);
        throttled.push(log.some((line) => line.includes('client-side throttling')));
      }
      expect(throttled).toEqual([true, false]);
    });

    test('a first pod is bound, in any namespace, and one that does not fit has its reason', async () => {
      start('default-scheduler', 'single-node');
      await plane.addNode('gpu', { allocatable: { [GPU]: 1 }, taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
      const options = { namespace: 'new', requests: { [GPU]: 1 }, spec: { tolerations: [{ operator: 'Exists' }] } };
      expect(await plane.waitForBinding(await plane.addPod('one', options))).toBe('gpu');
      await expect(plane.waitForBinding(await plane.addPod('two', options), { timeoutMs: 3000 })).rejects.toThrow(
        /the pod new\/two was not bound in 3 s: .*Insufficient nvidia.com\/gpu/,
      );
    });
  });
});
