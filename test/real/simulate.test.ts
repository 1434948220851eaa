import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { formatSimulation, simulate } from '../../src/index.js';
import {
  claim,
  claimSpec,
  MOST,
  mounting,
  node,
  nodes,
  nodesOf,
  pod,
  podsOf,
  podSpec,
  priorityClass,
  replicated,
  scoring,
  simulateObjects,
  storageClass,
  times,
  UNSPREAD,
  volume,
} from '../support/cluster.js';
import { cli, folder, objectsOf, read, startCli } from '../support/files.js';
import { config, object } from '../support/manifests.js';
import { create, describeReal, processesUsing, realRelease, usePlane } from '../support/real.js';
import { serve } from '../support/servers.js';

const inPool = (pool, name = pool, options = {}) => node(name, { labels: { pool }, ...options });
const near = (app) => ({
  podAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { labelSelector: { matchLabels: { app } }, topologyKey: 'kubernetes.io/hostname' },
    ],
  },
});
const WHOLE = { cpu: '4' };
const ONLY_N0 = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n0'] }] }],
  },
};

// Each test has a pool of nodes to itself, so that one simulation serves them all.
const POOLS = {
  order: [
    inPool('order'),
    ...['z', 'a', 'm'].map((name) => pod(`order-${name}`, { pool: 'order', requests: { cpu: '2' } })),
  ],
  replicas: [
    inPool('replicas'),
    replicated('first', 3, { pool: 'replicas' }),
    replicated('second', 3, { pool: 'replicas' }),
  ],
  affinity: [
    ...times(3, (index) => inPool('affinity', `affinity-${index}`)),
    pod('follower', { pool: 'affinity', affinity: near('leader') }),
    pod('leader', { pool: 'affinity' }),
  ],
  daemons: [
    inPool('daemons', 'daemons-open'),
    inPool('daemons', 'daemons-cordoned', { spec: { unschedulable: true } }),
    inPool('daemons', 'daemons-tainted', { spec: { taints: [{ key: 'own', effect: 'NoSchedule' }] } }),
    replicated('agent', undefined, { kind: 'DaemonSet', pool: 'daemons' }),
  ],
  held: [
    pod('gated', { schedulingGates: [{ name: 'example.com/wait' }] }),
    pod('foreign', { schedulerName: 'volcano' }),
  ],
  refused: [
    inPool('refused'),
    pod('Bad_Name', { pool: 'refused' }),
    replicated('imageless', 2, { pool: 'refused', container: { image: '' } }),
    node('no-quantity', { cpu: 'many' }),
    pod('after', { pool: 'refused' }),
  ],
  preemption: [
    priorityClass('high', 1000),
    priorityClass('polite', 1000, { preemptionPolicy: 'Never' }),
    inPool('bare'),
    pod('bare-victim', { nodeName: 'bare', requests: WHOLE }),
    pod('polite', { pool: 'bare', priorityClassName: 'polite' }),
    pod('urgent', { pool: 'bare', priorityClassName: 'high', requests: WHOLE }),
    inPool('owned'),
    replicated('batch', 4, { pool: 'owned' }),
    replicated('critical', 2, { pool: 'owned', priorityClassName: 'high' }),
  ],
  budgets: [
    ...times(4, (index) => inPool('budgets', `budgets-${index}`)),
    replicated('guarded', 3, { pool: 'budgets', requests: WHOLE }),
    object(
      'PodDisruptionBudget',
      'guarded',
      undefined,
      { spec: { minAvailable: 3, selector: { matchLabels: { app: 'guarded' } } } },
      'policy/v1',
    ),
    pod('unguarded', { pool: 'budgets', requests: WHOLE, priority: 5 }),
    pod('intruder', { pool: 'budgets', priorityClassName: 'high' }),
  ],
  volumes: [
    ...['east', 'west'].flatMap((zone) => times(2, (index) => inPool('volumes', `${zone}-${index}`, { zone }))),
    storageClass('zonal'),
    storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' }),
    volume('disk', 'local', 'west-1'),
    claim('static-1', 'local'),
    claim('static-2', 'local'),
    claim('shared', 'zonal'),
    ...[1, 2].map((index) => pod(`static-${index}`, { pool: 'volumes', ...mounting(`static-${index}`) })),
    replicated('sharer', 4, { pool: 'volumes', requests: { cpu: '100m' }, ...mounting('shared') }),
    replicated('db', 2, {
      kind: 'StatefulSet',
      pool: 'volumes',
      own: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('zonal') }] },
    }),
    pod('scratch', {
      pool: 'volumes',
      volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: { spec: claimSpec('zonal') } } }],
    }),
    pod('claimless', { pool: 'volumes', ...mounting('nowhere') }),
  ],
};

describeReal('simulate', (real) => {
  describe('plays a cluster', () => {
    let simulation, run, pods;
    beforeAll(async () => {
      const text = toYamlDocuments(Object.values(POOLS).flat());
      simulation = await simulate({ ...real, paths: ['-'], stdin: text });
      [run] = simulation.runs;
      pods = podsOf(run);
    });
    const placed = (prefix) =>
      run.pods.filter(({ name, node: own }) => name.startsWith(prefix) && own).map(({ name }) => name);

    test('in one run, if there is no candidate', () =>
      expect(simulation.runs.map(({ name }) => name)).toEqual(['stock']));

    test('with the pods in the order of the input', () => {
      expect([placed('order'), placed('first'), placed('second')]).toEqual([
        ['order-z', 'order-a'],
        ['first-0', 'first-1', 'first-2'],
        ['second-0'],
      ]);
      expect(pods['order-m']).toMatchObject({ node: null, reason: expect.stringContaining('1 Insufficient cpu') });
      expect(run.nodes.find(({ name }) => name === 'order')).toMatchObject({ requested: { cpu: 4, pods: 2 } });
    });

    test('until a refused pod that a later one makes room for is bound', () =>
      expect(pods.follower.node).toBe(pods.leader.node ?? 'a node'));

    test('with a pod of a DaemonSet where its controller would make one, which leaves the node empty', () => {
      expect(nodesOf(run, 'agent')).toEqual(['daemons-cordoned', 'daemons-open']);
      expect(run.nodes.find(({ name }) => name === 'daemons-open')).toMatchObject({
        used: false,
        requested: { cpu: 1 },
      });
    });

    test('and does not wait for pods that no scheduler will take', () =>
      expect([pods.gated.reason, pods.foreign.reason]).toEqual([
        expect.stringContaining('scheduling gates'),
        'no scheduler has the profile volcano',
      ]));

    test('and names each object that the server refuses', () => {
      const refused = simulation.notChecked.filter(({ code }) => code === 'refused');
      expect(refused.map(({ what, why }) => `${what}: ${why}`).sort()).toEqual([
        expect.stringMatching(/^Deployment default\/imageless \(stdin:\d+\): .*image: Required value/),
        expect.stringMatching(/^Node no-quantity \(stdin:\d+\): .*quantities must match/),
        expect.stringMatching(/^Pod default\/Bad_Name \(stdin:\d+\): .*Invalid value/),
      ]);
      expect(pods.after.node).toBe('refused');
    });

    test('where a preempted pod goes, and its controller makes another', () => {
      expect(pods['bare-victim']).toMatchObject({ node: null, preempted: true, gone: true });
      expect(run.preemptions).toContainEqual({ victim: 'default/bare-victim', by: 'default/urgent', node: 'bare' });
      expect([pods.urgent.node, pods.polite.node, placed('critical').length]).toEqual(['bare', null, 2]);
      expect(run.pods.filter(({ name, preempted }) => name.startsWith('batch') && preempted)).toMatchObject(
        times(2, () => ({ node: null, reason: expect.stringContaining('Insufficient cpu') })),
      );
    });

    test('where a disruption budget spares the pods of the lower priority', () =>
      expect(run.preemptions.filter(({ node: name }) => name.startsWith('budgets'))).toMatchObject([
        { victim: 'default/unguarded' },
      ]));

    test('where claims bind, and tie their pods to a node or a zone', () => {
      expect([pods['static-1'].node, pods['static-2'].reason, pods.claimless.reason]).toEqual([
        'west-1',
        expect.stringContaining("didn't find available persistent volumes"),
        expect.stringContaining('"nowhere" not found'),
      ]);
      expect([placed('sharer').length, placed('db'), placed('scratch')]).toEqual([4, ['db-0', 'db-1'], ['scratch']]);
      expect(new Set(nodesOf(run, 'sharer').map((name) => name.slice(0, 4))).size).toBe(1);
    });
  });

  test('allocates devices', async ({ skip }) => {
    skip(Number((await realRelease()).split('.')[1]) < 34);
    const of = (kind, name, spec) => object(kind, name, undefined, { spec }, 'resource.k8s.io/v1');
    const devices = { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] };
    const asking = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'one' }] };
    const { runs } = await simulateObjects(
      [
        ...nodes(3),
        of('DeviceClass', 'gpu', {}),
        of('ResourceSlice', 'n1', {
          driver: 'gpu.example.com',
          nodeName: 'n1',
          pool: { name: 'n1', generation: 1, resourceSliceCount: 1 },
          devices: [{ name: 'a' }, { name: 'b' }],
        }),
        of('ResourceClaimTemplate', 'one', { spec: { devices } }),
        replicated('train', 3, asking),
      ],
      real,
    );
    expect(runs[0].pods).toMatchObject([
      { node: 'n1' },
      { node: 'n1' },
      { node: null, reason: expect.stringContaining('cannot allocate all claims') },
    ]);
  });

  test('compares candidates with the config of the input, from one state, and calls no extender', async () => {
    const asked = [];
    const urlPrefix = await serve((request, response) => [asked.push(request.url), response.end()]);
    const today = { ...scoring({ args: { ...MOST, ...UNSPREAD } }), extenders: [{ urlPrefix, filterVerb: 'filter' }] };
    const cwd = folder({
      'in/cluster.yaml': [
        ...nodes(4),
        pod('old', { nodeName: 'n2' }),
        replicated('web', 3),
        pod('big', { requests: WHOLE }),
      ],
      'in/today.yaml': today,
      'stock.yaml': config({ clientConnection: { kubeconfig: '/nowhere' } }),
    });
    const progress = [];
    const simulation = await simulate({
      ...real,
      cwd,
      paths: ['in'],
      configs: ['stock.yaml'],
      runs: 2,
      explain: ['web-0'],
      onProgress: (each) => progress.push(each),
    });
    const [baseline, candidate] = simulation.runs;
    expect(baseline).toMatchObject({
      name: expect.stringContaining('today.yaml'),
      nodesUsed: 2,
      nodesEmpty: 2,
      placed: 5,
      pending: 0,
    });
    expect(candidate).toMatchObject({
      name: 'stock.yaml',
      repeats: { nodesUsed: [4, 4], pending: [1, 1] },
      differences: [
        { measure: 'nodesUsed', change: 2, withinNoise: false },
        { measure: 'pending', change: 1, withinNoise: false },
      ],
      largestPods: [{ resource: 'cpu', free: { cpu: 3 } }, { resource: 'memory' }],
    });
    expect(simulation.runs.map((each) => podsOf(each).old)).toMatchObject(
      times(2, () => ({ node: 'n2', stayed: true })),
    );
    expect(podsOf(baseline)['web-0']).toMatchObject({
      node: 'n2',
      scoring: { scored: 4, tied: 1, decidedBy: { plugin: 'NodeResourcesFit' } },
    });
    expect(formatSimulation(simulation)).toMatch(/It went to n2\. NodeResourcesFit decided[^]*\n {2}total +\d+ +\d+\n/);
    expect([asked, simulation.notChecked.map(({ code }) => code)]).toEqual([[], ['extender']]);
    expect(progress.at(-1)).toEqual({ run: 'stock.yaml', repeat: 4, repeats: 4, decided: 4, pods: 4 });
  });

  test('--timing keeps the rate limit, --scheduler-binary runs that program, and --fail-on sets the status', () => {
    const slow = {
      ...scoring({ args: { NodeAffinity: { addedAffinity: ONLY_N0 } } }),
      clientConnection: { qps: 4, burst: 1 },
    };
    const cwd = folder({
      'cluster.yaml': [...nodes(2), replicated('web', 6)],
      'slow.yaml': slow,
      own: `#!/bin/sh\necho "$1" >> "$(dirname "$0")/calls"\nexec ${real.binDir}/kube-scheduler "$@"\n`,
    });
    chmodSync(join(cwd, 'own'), 0o755);
    const flags = [
      '--timing',
      '--scheduler-binary=own',
      '--fail-on=pending',
      '--format=json',
      `--bin-dir=${real.binDir}`,
    ];
    const { status, stdout } = cli(['simulate', 'cluster.yaml', '--config=slow.yaml', ...flags], { cwd });
    const { runs } = JSON.parse(stdout);
    expect([status, runs.map(({ pending }) => pending), read(cwd, 'calls').match(/^--config/gm)]).toEqual([
      1,
      [0, 2],
      ['--config', '--config'],
    ]);
    // No machine binds four pods faster than the limit lets it.
    expect(runs[1].timing.podsPerSecond).toBeLessThan(6);
  });

  test.each(['SIGINT', 'SIGTERM'])('leaves no process and no file after %s', async (signal) => {
    const [cwd, TMPDIR] = [folder({ 'cluster.yaml': [...nodes(50), replicated('web', 20_000)] }), folder()];
    const running = startCli(['simulate', '--bin-dir', real.binDir], { cwd, env: { TMPDIR } });
    const awaited = signal === 'SIGINT' ? 'kube-scheduler' : 'kube-apiserver';
    await vi.waitUntil(() => processesUsing(TMPDIR).some(({ command }) => command.includes(awaited)), 60_000);
    running.child.kill(signal);
    expect([await running.status, running.output, readdirSync(TMPDIR), processesUsing(TMPDIR)]).toEqual([
      expect.toSatisfy((status) => status !== 0),
      '',
      [],
      [],
    ]);
  });

  describe('--live', () => {
    const auditor = { name: 'auditor', groups: ['system:masters'] };
    const plane = usePlane(real, { users: [auditor] });

    test('only reads, saves no secret text, and --repack moves what can move', async () => {
      const container = { args: ['--password=hunter2'], env: [{ name: 'A', value: 'hunter2' }] };
      await create(plane, [replicated('web', 3, { namespace: 'default', container })]);
      for (const name of ['a', 'b', 'c']) {
        await plane.addNode(name, { allocatable: { cpu: 4 } });
        const spec = { nodeName: name, ...podSpec({ container }) };
        await plane.addPod(`web-${name}`, { labels: { app: 'web' }, annotations: { note: 'hunter2' }, spec });
        const ownerReferences = [
          { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: '1', controller: true },
        ];
        await plane.admin.expect('PATCH', `/api/v1/namespaces/default/pods/web-${name}`, {
          body: { metadata: { ownerReferences } },
        });
      }
      const cwd = folder();
      const live = { kubeconfig: plane.kubeconfigFor(plane.tokenOf(auditor)) };
      const asItIs = await simulate({ ...real, cwd, live, save: 'saved.yaml' });
      expect(asItIs).toMatchObject({ runs: [{ nodesUsed: 3, placed: 3 }], notChecked: [{ code: 'nothing-to-place' }] });
      const events = objectsOf(read(plane.auditLog).replaceAll('\n', '\n---\n')).filter(
        (each) => each?.user.username === 'auditor',
      );
      expect(new Set(events.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
      expect(events.filter(({ requestURI }) => requestURI.includes('secrets'))).toEqual([]);
      expect(read(cwd, 'saved.yaml')).not.toContain('hunter2');

      const { runs } = await simulate({ ...real, cwd, paths: ['saved.yaml'], repack: true, presets: ['bin-packing'] });
      expect(runs[1]).toMatchObject({ nodesUsed: 1, placed: 3, workloads: [{ workload: 'Deployment/web', nodes: 1 }] });
    });
  });
});
