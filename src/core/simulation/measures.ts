// From where each pod ended to the figures of one repeat.
import { maxBy } from 'es-toolkit/array';
import { groupBy, type KubeObject } from '../documents/objects.js';
import { amountsIn, isGpu, leftOf, sumOf, type Amounts } from '../placement/amounts.js';
import { barringTaints, zoneOf } from '../placement/node-match.js';
import {
  gpuNamesOf,
  isPending,
  type LargestPod,
  type Preemption,
  type Scoring,
  type SimulatedNode,
  type SimulatedPod,
  type SimulatedRun,
  type Spread,
  type Timing,
} from './simulation.js';
import type { PlannedPod } from './start.js';

/** What became of a pod. */
export interface Fate {
  readonly pod: PlannedPod;
  readonly requests: Amounts;
  readonly node?: string;
  readonly reason?: string;
  readonly preempted?: boolean;
  readonly scoring?: Scoring;
  /** When it was created and bound, in milliseconds, if this run did both. */
  readonly times?: readonly [created: number, bound: number];
}

export interface Ending {
  /** Those that the server took. */
  readonly nodes: readonly KubeObject[];
  readonly fates: readonly Fate[];
  readonly preemptions: readonly Preemption[];
}

export type Repeat = Omit<SimulatedRun, 'name' | 'repeats' | 'differences'>;

/** A pod that asks for a GPU is taken to tolerate the taints that reserve a GPU node, but not those of a sick node. */
function largestPods(nodes: readonly SimulatedNode[], objects: readonly KubeObject[]): LargestPod[] {
  const rooms = nodes
    .map(({ name, allocatable, requested }, index) => {
      const { field } = objects[index] ?? {};
      const taints = field ? barringTaints(field).map((taint) => taint.get('key').text ?? '') : [];
      return { node: name, free: leftOf(allocatable, requested), taints };
    })
    .filter(({ free, taints }) => free.pods && !taints.some((key) => key.startsWith('node.kubernetes.io/')));
  const gpus = gpuNamesOf(nodes);
  return ['cpu', 'memory', ...gpus].flatMap((resource) => {
    const open = rooms.filter(({ free, taints }) => free[resource] && (gpus.has(resource) || !taints.length));
    const best = maxBy(open, ({ free }) => free[resource] ?? 0);
    const free = Object.fromEntries(['cpu', 'memory', resource].map((name) => [name, best?.free[name] ?? 0]));
    return best ? { resource, node: best.node, free } : [];
  });
}

function spreadsOf(fates: readonly Fate[], nodes: readonly SimulatedNode[]): Spread[] {
  const zones = new Map(nodes.map(({ name, zone }) => [name, zone]));
  const zoneCount = new Set([...zones.values()].filter(Boolean)).size;
  const placed = fates.filter(({ pod, node }) => node !== undefined && pod.workload !== undefined && !pod.isOfNode);
  return [...groupBy(placed, ({ pod }) => `${pod.object.namespace ?? ''} ${pod.workload ?? ''}`).values()].flatMap(
    (same) => {
      const [pod, replicas] = [same[0]?.pod, same.length];
      if (!pod || replicas < 2) return [];
      const sizes = (places: readonly (string | undefined)[]) =>
        [...groupBy(places.filter(Boolean), String).values()].map(({ length }) => length);
      const [byNode, byZone] = [
        sizes(same.map(({ node }) => node)),
        sizes(same.map(({ node = '' }) => zones.get(node))),
      ];
      const [mostOnOneNode, mostInOneZone] = [Math.max(...byNode), Math.max(0, ...byZone)];
      const shares = [
        ...(mostOnOneNode > Math.ceil(replicas / nodes.length) ? (['node'] as const) : []),
        ...(mostInOneZone > Math.ceil(replicas / zoneCount) ? (['zone'] as const) : []),
      ];
      const [namespace, workload] = [pod.object.namespace ?? '', pod.workload ?? ''];
      return {
        namespace,
        workload,
        replicas,
        nodes: byNode.length,
        zones: byZone.length,
        mostOnOneNode,
        mostInOneZone,
        shares,
      };
    },
  );
}

function timingOf(fates: readonly Fate[]): Timing | undefined {
  const times = fates.flatMap(({ times: own }) => (own ? [own] : []));
  if (!times.length) return undefined;
  const waits = times.map(([created, bound]) => bound - created).sort((a, b) => a - b);
  const first = times.reduce((least, [created]) => Math.min(least, created), Infinity);
  const last = times.reduce((most, [, bound]) => Math.max(most, bound), 0);
  const at = (share: number) => Math.round(waits[Math.ceil(share * waits.length) - 1] ?? 0);
  return {
    podsPerSecond: Math.round((10_000 * times.length) / (last - first)) / 10,
    bindMs: { median: at(0.5), p99: at(0.99), max: at(1) },
  };
}

function podOf({ pod, requests, node, reason, preempted, scoring }: Fate): SimulatedPod {
  const { namespace = '', name } = pod.object;
  return {
    namespace,
    name,
    workload: pod.workload,
    node: node ?? null,
    reason: node === undefined ? reason : undefined,
    stayed: (pod.node !== undefined && !preempted) || undefined,
    preempted: preempted ? true : undefined,
    gone: preempted && !pod.isReplaced ? true : undefined,
    requests,
    scoring,
  };
}

export function repeatOf({ nodes: objects, fates, preemptions }: Ending, isTimed: boolean): Repeat {
  const byNode = groupBy(fates, ({ node }) => node);
  const nodes = objects.map(({ name, field }): SimulatedNode => {
    const here = byNode.get(name) ?? [];
    const allocatable = amountsIn(field.get('status', 'allocatable'));
    const nothing = Object.fromEntries(
      ['cpu', 'memory', ...Object.keys(allocatable).filter(isGpu)].map((key) => [key, 0]),
    );
    const requested = sumOf([nothing, ...here.map(({ requests }) => requests), { pods: here.length }]);
    return { name, zone: zoneOf(field), used: here.some(({ pod }) => !pod.isOfNode), requested, allocatable };
  });
  const pods = fates.map(podOf);
  const nodesUsed = nodes.filter(({ used }) => used).length;
  return {
    nodesUsed,
    nodesEmpty: nodes.length - nodesUsed,
    placed: pods.filter(({ node }) => node !== null).length,
    pending: pods.filter(isPending).length,
    nodes,
    pods,
    preemptions,
    largestPods: largestPods(nodes, objects),
    workloads: spreadsOf(fates, nodes),
    timing: isTimed ? timingOf(fates) : undefined,
  };
}
