// What `simulate` returns. Keys are only ever added while `schemaVersion` is 1.
import { isGpu, type Amounts } from '../placement/amounts.js';
import type { NotChecked } from '../statement.js';

export interface SimulatedNode {
  readonly name: string;
  readonly zone?: string;
  /** It has a pod that is neither a DaemonSet's nor static. */
  readonly used: boolean;
  /** With the number of `pods`. */
  readonly requested: Amounts;
  readonly allocatable: Amounts;
}

/** Nodes to which every plugin gave the same score. */
export interface ScoredNodes {
  /** One of them. In the first entry, it is the pod's. */
  readonly node: string;
  readonly count: number;
  readonly total: number;
  /** Each plugin's score, times its weight. */
  readonly plugins: Readonly<Record<string, number>>;
}

export interface Scoring {
  /** How many nodes were scored. None is when only one fits. */
  readonly scored: number;
  /** How many had the best total. The scheduler takes one of them at random. */
  readonly tied: number;
  /** The best first. */
  readonly best: readonly ScoredNodes[];
  /** The plugin that gave the pod's node the largest lead over the best node with a lower total. */
  readonly decidedBy?: { readonly plugin: string; readonly lead: number; readonly over: string };
}

export interface SimulatedPod {
  readonly namespace: string;
  readonly name: string;
  /** `Kind/name`. */
  readonly workload?: string;
  readonly node: string | null;
  /** Why it has no node. */
  readonly reason?: string;
  /** It was on its node from the start. */
  readonly stayed?: true;
  /** It was preempted. Unless it is `gone`, the rest describes the pod that its controller made in its place. */
  readonly preempted?: true;
  /** It has no controller to replace it, so it is neither placed nor pending. */
  readonly gone?: true;
  readonly requests: Amounts;
  readonly scoring?: Scoring;
}

export interface Preemption {
  /** Each pod as `namespace/name`. */
  readonly victim: string;
  readonly by?: string;
  readonly node: string;
}

/** The room on the node that has the most of one resource free. */
export interface LargestPod {
  /** `cpu`, `memory` or the name of a GPU. */
  readonly resource: string;
  readonly node: string;
  readonly free: Amounts;
}

/** How the placed replicas of a workload lie. */
export interface Spread {
  readonly namespace: string;
  readonly workload: string;
  readonly replicas: number;
  readonly nodes: number;
  readonly zones: number;
  readonly mostOnOneNode: number;
  readonly mostInOneZone: number;
  /** More replicas share one than in any repeat of the baseline; in the baseline, than the cluster's size forces. */
  readonly shares: readonly ('node' | 'zone')[];
}

export interface Timing {
  readonly podsPerSecond: number;
  /** From a pod's creation to its binding. */
  readonly bindMs: { readonly median: number; readonly p99: number; readonly max: number };
}

export const MEASURES = ['nodesUsed', 'pending', 'preemptions'] as const;
export type Measure = (typeof MEASURES)[number];

export interface Difference {
  readonly measure: Measure;
  /** This run's figure less the baseline's. */
  readonly change: number;
  /** The repeats of one of the two vary as much. Absent without repeats, which leaves it unknown. */
  readonly withinNoise?: boolean;
}

export interface SimulatedRun {
  readonly name: string;
  readonly nodesUsed: number;
  readonly nodesEmpty: number;
  /** The pods that are on a node, with those that stayed. */
  readonly placed: number;
  readonly pending: number;
  readonly nodes: readonly SimulatedNode[];
  readonly pods: readonly SimulatedPod[];
  readonly preemptions: readonly Preemption[];
  readonly largestPods: readonly LargestPod[];
  readonly workloads: readonly Spread[];
  readonly timing?: Timing;
  /** Each measure in each repeat. The rest describes the median repeat, by pending pods and then by nodes used. */
  readonly repeats: Readonly<Record<Measure, readonly number[]>>;
  /** Where a candidate differs from the baseline. */
  readonly differences: readonly Difference[];
}

export interface Simulation {
  readonly schemaVersion: 1;
  /** The release of the binaries that ran. */
  readonly kubernetesVersion: string;
  /** The baseline, and then each candidate. */
  readonly runs: readonly SimulatedRun[];
  /** The pods that `explain` named, as `namespace/name`. */
  readonly explained: readonly string[];
  readonly notChecked: readonly NotChecked[];
}

export const isPending = ({ node, gone }: SimulatedPod): boolean => node === null && !gone;

/** The kinds of GPU that the nodes have. */
export const gpuNamesOf = (nodes: readonly SimulatedNode[]): Set<string> =>
  new Set(
    nodes.flatMap(({ allocatable }) => Object.keys(allocatable).filter((name) => isGpu(name) && allocatable[name])),
  );
