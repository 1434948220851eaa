// The parts of simulate that need no binary.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withPresets } from '../src/core/config/presets.js';
import { Field } from '../src/core/documents/field.js';
import { requestsOf } from '../src/core/placement/requests.js';
import { leavesMorePending, runsOf } from '../src/core/simulation/compare.js';
import { podMeant } from '../src/core/simulation/explained.js';
import { placementKinds, readAnnotations } from '../src/core/simulation/kinds.js';
import { repeatOf } from '../src/core/simulation/measures.js';
import { madeObject, placementObjects } from '../src/core/simulation/objects.js';
import { startOf } from '../src/core/simulation/start.js';
import { formatSimulation } from '../src/index.js';
import {
  claim,
  GPU,
  mounting,
  node,
  nodes,
  pod,
  podSpec,
  priorityClass,
  replicated,
  scoring,
  storageClass,
  volume,
  ZONE,
} from './support/cluster.js';
import { cli, folder, objectsOf, read } from './support/files.js';
import { config, object, second } from './support/manifests.js';

function started(objects, repackFor) {
  const given = JSON.parse(JSON.stringify(objects)).map((each) => madeObject(each));
  const chosen = placementObjects(given, placementKinds(), readAnnotations, 'default');
  const start = startOf(chosen.objects, repackFor);
  return { ...start, gaps: [...chosen.gaps, ...start.gaps], names: start.pods.map(({ object: { name } }) => name) };
}
const ownedBy = (kind, name, labels) => ({
  labels,
  ownerReferences: [{ apiVersion: 'apps/v1', kind, name, controller: true }],
});

describe('the start of a simulation', () => {
  test("tops a Deployment up to its replicas, under its pods' ReplicaSet", () => {
    const running = (name, status) =>
      pod(name, {
        nodeName: 'n0',
        status,
        metadata: ownedBy('ReplicaSet', 'web-abc', { app: 'web', 'pod-template-hash': 'abc' }),
      });
    const { names, inventory } = started([
      ...nodes(1),
      replicated('web', 3),
      running('web-abc-x'),
      running('web-abc-y', { phase: 'Failed' }),
    ]);
    expect(names).toEqual(['web-0', 'web-1', 'web-abc-x']);
    expect(
      inventory.ofKind('ReplicaSet').map(({ name, field }) => [name, field.get('spec', 'selector').value]),
    ).toEqual([['web-abc', { matchLabels: { app: 'web', 'pod-template-hash': 'abc' } }]]);
  });

  test.each([
    ['no replicas', [replicated('a', 0)], []],
    ['unstated replicas', [replicated('a')], ['a-0']],
    ['a job with fewer completions', [replicated('a', 5, { kind: 'Job', own: { completions: 2 } })], ['a-0', 'a-1']],
    ['a suspended job', [replicated('a', 5, { kind: 'Job', own: { suspend: true } })], []],
    ['a first ordinal', [replicated('a', 2, { kind: 'StatefulSet', own: { ordinals: { start: 7 } } })], ['a-7', 'a-8']],
    ['two workloads of one name', [replicated('a', 1), replicated('a', 1, { kind: 'StatefulSet' })], ['a-1', 'a-0']],
  ])('makes the pods for %s', (_, objects, names) => expect(started(objects).names).toEqual(names));

  test.each([
    [replicated('a', 'many'), 'no whole number'],
    [pod('a', { priorityClassName: 'gone' }), 'no PriorityClass with name gone'],
    [{ ...replicated('a', 1), kind: 'deployment' }, 'Deployment may be meant'],
    [pod('a', { nodeName: 'gone' }), 'that node is not in the input'],
    [object('CronJob', 'a', 'lab', {}, 'batch/v1'), 'only the pods that it has in the input'],
    [{ ...replicated('a', 1), apiVersion: 'extensions/v1beta1' }, 'has no Deployment in extensions/v1beta1'],
  ])('says why it has no pod for %j', (given, why) =>
    expect(started([given])).toMatchObject({ pods: [], gaps: [{ why: expect.stringContaining(why) }] }),
  );

  test('applies a default priority, a runtime class and a limit range', () => {
    const { pods } = started([
      priorityClass('usual', 7, { globalDefault: true }),
      object('RuntimeClass', 'vm', undefined, { overhead: { podFixed: { cpu: '250m' } } }, 'node.k8s.io/v1'),
      object('LimitRange', 'a', undefined, {
        spec: { limits: [{ type: 'Container', default: { cpu: 2, memory: '1Ki' } }] },
      }),
      pod('a', { runtimeClassName: 'vm' }),
    ]);
    expect([pods[0].priority, requestsOf(pods[0].object.field.get('spec'))]).toEqual([7, { cpu: 1.25, memory: 1024 }]);
  });

  test('repacks only the pods that a scheduler could place again', () => {
    const on = (name, fields) => pod(name, { nodeName: 'n0', ...fields });
    const { pods, gaps } = started(
      [
        ...nodes(1),
        on('free'),
        on('daemon', { metadata: ownedBy('DaemonSet', 'agent') }),
        on('static', { metadata: { annotations: { 'kubernetes.io/config.mirror': 'a' } } }),
        on('foreign', { schedulerName: 'volcano' }),
        on('claimless', mounting('gone')),
      ],
      new Set(['default-scheduler']),
    );
    expect(pods.map((each) => each.node)).toEqual([undefined, 'n0', 'n0', 'n0', 'n0']);
    expect(gaps.map(({ what }) => what)).toEqual(['Pod default/foreign', 'Pod default/claimless']);
  });

  test('binds at once the claims whose class does not wait, each to the smallest volume that suits it', () => {
    const { inventory } = started([
      storageClass('waits'),
      storageClass('now', { volumeBindingMode: 'Immediate' }),
      ...[
        ['large', '9Gi'],
        ['tiny', '1Mi'],
        ['fits', '2Gi'],
      ].map(([name, size]) => volume(name, '', 'n0', size)),
      ...['waits', 'now', ''].map((name) => claim(`of${name}`, name)),
    ]);
    expect(inventory.ofKind('PersistentVolumeClaim').map(({ field }) => field.get('spec', 'volumeName').text)).toEqual([
      undefined,
      'provisioned-1',
      'fits',
    ]);
  });
});

test("a pod's requests count its sidecars beside each later container", () => {
  const container = (cpu, restartPolicy) => ({ restartPolicy, resources: { requests: { cpu } } });
  const cpuOf = (initContainers) => requestsOf(Field.of({ ...podSpec(), initContainers }, 'a', 'generated')).cpu;
  expect([
    cpuOf([container('2'), container('100m', 'Always')]),
    cpuOf([container('100m', 'Always'), container('2')]),
    cpuOf([container('100m', 'Always'), container('200m', 'Always')]),
  ]).toEqual([2, 2.1, 1.3]);
});

test('--explain takes a pod or a workload, and asks for the namespace where two fit', () => {
  const { pods } = started(['a', 'b'].map((namespace) => replicated('web', 2, { namespace })));
  expect(['b/web-1', 'pod/web-1', 'deployment/web'].map((name) => podMeant(name, pods, 'a'))).toEqual([
    'b/web-1',
    'a/web-1',
    'a/web-0',
  ]);
  expect(() => podMeant('web-1', pods, 'c')).toThrow('fits a/web-1 and b/web-1');
  expect(() => podMeant('wbe-1', pods, 'a')).toThrow('Did you mean web-1');
});

describe('the report', () => {
  /** One repeat, in which the pods got these nodes. */
  function repeat(places, given = [node('a', { zone: 'east' }), node('b', { zone: 'west' })]) {
    const { pods, inventory } = started([...given, replicated('web', places.length)]);
    const fates = pods.map((each, index) => ({
      pod: each,
      requests: { cpu: 1 },
      node: places[index],
      reason: 'no\u001b[2J room',
    }));
    return repeatOf({ nodes: inventory.ofKind('Node'), fates, preemptions: [] }, false);
  }
  const simulationOf = (...configs) => ({
    kubernetesVersion: '1.34',
    runs: runsOf(configs.map((repeats, index) => ({ name: `run${index}`, repeats }))),
    explained: [],
    notChecked: [],
  });
  const pending = (...counts) => counts.map((count) => repeat(['a', ...Array(count).fill(undefined)]));

  test.each([
    [[0], [1], undefined, true],
    [[0, 0], [1, 1], false, true],
    [[0, 2, 0], [1, 1, 1], true, false],
    [[0, 1, 0], [2, 2, 2], true, false],
    [[0, 1, 0], [3, 4, 3], false, true],
    [[3, 3], [0, 0], false, false],
  ])('judges %j pending pods against %j', (before, after, withinNoise, fails) => {
    const simulation = simulationOf(pending(...before), pending(...after));
    expect([simulation.runs[1].differences[0].withinNoise, leavesMorePending(simulation)]).toEqual([
      withinNoise,
      fails,
    ]);
    expect(formatSimulation(simulation)).toContain(
      withinNoise === undefined ? '--runs 5 shows' : `(${withinNoise ? 'within' : 'beyond'} the noise`,
    );
  });

  test('names a workload only if its replicas lie closer than they did', () => {
    const [apart, together] = [[repeat(['a', 'b'])], [repeat(['a', 'a'])]];
    const shares = (...configs) => simulationOf(...configs).runs.map(({ workloads }) => workloads[0].shares);
    expect([shares(apart, together), shares(together, together)]).toEqual([
      [[], ['node', 'zone']],
      [['node', 'zone'], []],
    ]);
  });

  test('finds the largest pod on no cordoned node, and on a tainted one only for its GPUs', () => {
    const given = [
      node('a'),
      node('cordoned', { cpu: 64, [GPU]: 8, spec: { unschedulable: true } }),
      node('gpu', { cpu: 32, [GPU]: 2, spec: { taints: [{ key: GPU, effect: 'NoSchedule' }] } }),
    ];
    expect(repeat(['a'], given).largestPods).toMatchObject([
      { resource: 'cpu', node: 'a', free: { cpu: 3 } },
      { resource: 'memory', node: 'a' },
      { resource: GPU, node: 'gpu', free: { [GPU]: 2 } },
    ]);
  });

  test('draws many nodes as a strip, and prints no control character', () => {
    const text = formatSimulation(simulationOf([repeat(['n0', 'n0', 'n0', 'n0', 'n1', undefined], nodes(40))]));
    expect(text).toMatch(/CPU +run0 +█▂·{38}\n/);
    expect([text.includes('default/web-5: no'), text.includes('\u001b')]).toEqual([true, false]);
  });
});

test('the packing presets keep the default constraints that are not against packing', () => {
  const constraint = (topologyKey) => ({ maxSkew: 1, topologyKey, whenUnsatisfiable: 'ScheduleAnyway' });
  const defaultConstraints = [constraint('kubernetes.io/hostname'), constraint(ZONE)];
  const packed = withPresets(scoring({ args: { PodTopologySpread: { defaultingType: 'List', defaultConstraints } } }), [
    'gpu-packing',
  ]);
  expect(packed.profiles[0].pluginConfig[0].args.defaultConstraints).toEqual([constraint(ZONE)]);
  expect(withPresets(packed, ['gpu-packing'])).toEqual(packed);
});

describe('the command', () => {
  // It saves before it looks for binaries, and there are none here.
  const attempt = (cwd, ...args) => cli(['simulate', 'in', '--bin-dir', cwd, ...args], { cwd });

  test.each([
    [{ 'in/a.yaml': pod('a') }, [], 'kubectl get nodes -o yaml'],
    [{ 'in/a.yaml': nodes(1), 'in/b.yaml': 'kind: Pod\napiVersion: v1\nmetadata: [\n' }, [], 'in/b.yaml:'],
    [{ 'in/a.yaml': nodes(1), 'in/b.yaml': config({ paralelism: 1 }) }, ['--config', 'gone.yaml'], 'gone.yaml'],
    [{ 'in/a.yaml': nodes(1) }, ['--runs', '0'], 'a whole number from 1'],
    [
      { 'in/a.yaml': [...nodes(1), { kind: 'SchedkitSnapshot', schemaVersion: 2 }] },
      [],
      'this snapshot is of version 2',
    ],
  ])('refuses bad input %#', (files, args, words) =>
    expect(attempt(folder(files), ...args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    }),
  );

  const SECRET = 'hunter2';
  const container = {
    command: [SECRET],
    args: [SECRET],
    env: [{ name: 'A', value: SECRET }],
    livenessProbe: { exec: { command: [SECRET] } },
  };
  const talkative = [
    node('a', { spec: { providerID: SECRET } }),
    replicated('web', 1, {
      container,
      volumes: [{ name: 'a', csi: { driver: 'a', volumeAttributes: { a: SECRET } } }],
    }),
    pod('a', {
      container,
      metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': SECRET } },
      status: { message: SECRET },
    }),
    storageClass('a', { parameters: { a: SECRET } }),
    object('Secret', 'a', 'lab', { stringData: { a: SECRET } }),
    object('ConfigMap', 'a', 'lab', { data: { a: SECRET } }),
    ...Object.values(
      second({ fields: { parallelism: 3, extenders: [{ urlPrefix: `https://a:${SECRET}@example.com` }] } }),
    ).flat(),
  ];

  test.each(['saved.yaml', 'saved.json'])('saves %s without secret text, and reads it back whole', (name) => {
    const cwd = folder({ 'in/a.yaml': talkative });
    attempt(cwd, '--save', name);
    const text = read(cwd, name);
    expect([text.includes(SECRET), statSync(join(cwd, name)).mode & 0o777]).toEqual([false, 0o600]);
    expect(objectsOf(text)[0].items).toMatchObject([
      {
        kind: 'SchedkitSnapshot',
        schemaVersion: 1,
        kubernetesVersion: '1.34',
        schedulers: [{ config: { parallelism: 3 } }],
      },
      ...['Node', 'Deployment', 'Pod', 'StorageClass', 'Deployment'].map((kind) => ({ kind })),
    ]);
    const again = folder({ [`in/${name}`]: text });
    attempt(again, '--save', name);
    expect(read(again, name)).toBe(text);
  });

  test('replaces a snapshot, and another file only with --force', () => {
    const cwd = folder({ 'in/a.yaml': nodes(1), 'notes.txt': 'mine' });
    expect([attempt(cwd, '--save', 'notes.txt').stderr, read(cwd, 'notes.txt')]).toEqual([
      expect.stringContaining('--force'),
      'mine',
    ]);
    attempt(cwd, '--save', 'notes.txt', '--force');
    expect(attempt(cwd, '--save', 'notes.txt').stderr).not.toContain('--force');
    expect(read(cwd, 'notes.txt')).toContain('SchedkitSnapshot');
  });
});
