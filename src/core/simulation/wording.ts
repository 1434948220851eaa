// The words and figures that the terminal and the page have in common.
import { once } from 'es-toolkit/function';
import { listed, plural } from '../documents/suggest.js';
import { formatBytes, gpusIn, isGpu, type Amounts } from '../placement/amounts.js';
import {
  gpuNamesOf,
  type Measure,
  type Preemption,
  type Scoring,
  type SimulatedNode,
  type SimulatedPod,
  type SimulatedRun,
  type Simulation,
  type Spread,
} from './simulation.js';

export const keyOfPod = ({ namespace, name }: SimulatedPod): string => `${namespace}/${name}`;

const collator = once(() => new Intl.Collator('en', { numeric: true }));
export const byZoneAndName = (a: SimulatedNode, b: SimulatedNode): number =>
  collator().compare(a.zone ?? '', b.zone ?? '') || collator().compare(a.name, b.name);

export interface Gauge {
  readonly label: string;
  readonly of: (amounts: Amounts) => number;
}

/** CPU and memory, and GPUs if any node has one. */
export function gaugesOf({ runs: [baseline] }: Simulation): Gauge[] {
  const gauges: Gauge[] = [
    { label: 'CPU', of: ({ cpu = 0 }) => cpu },
    { label: 'memory', of: ({ memory = 0 }) => memory },
  ];
  return baseline?.nodes.some(({ allocatable }) => gpusIn(allocatable))
    ? [...gauges, { label: 'GPU', of: gpusIn }]
    : gauges;
}

/** The requested share, from 0 on. Nothing, if the node does not have the resource. */
export const shareOf = ({ of }: Gauge, { requested, allocatable }: SimulatedNode): number | undefined =>
  of(allocatable) ? of(requested) / of(allocatable) : undefined;

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export function describeAmounts(amounts: Amounts): string {
  const gpus = Object.entries(amounts).filter(([name, count]) => isGpu(name) && count);
  return [...gpus.map(([, count]) => `${count} GPU`), `${amounts.cpu ?? 0} CPU`, formatBytes(amounts.memory ?? 0)].join(
    ', ',
  );
}

export function headlineOf({ runs: [baseline], kubernetesVersion }: Simulation): string {
  const { nodes = [], pods = [], repeats } = baseline ?? {};
  const stayed = pods.filter((pod) => pod.stayed).length;
  const times = repeats?.pending.length ?? 1;
  return [
    `${plural(pods.length, 'pod')} on ${plural(nodes.length, 'node')}${stayed ? `, of which ${stayed} stayed where they were` : ''}`,
    `kube-scheduler ${kubernetesVersion}`,
    ...(times > 1 ? [`the median of ${times} repeats`] : []),
  ].join('; ');
}

/** The figures of the runs, side by side: a label, and then a cell for each run. */
export function summaryRows({ runs }: Simulation): string[][] {
  const row = (label: string, cell: (run: SimulatedRun) => string | number | undefined) => [
    label,
    ...runs.map((run) => String(cell(run) ?? 'none')),
  ];
  const ranged = (figure: number, all: readonly number[]) =>
    all.some((other) => other !== figure) ? `${figure} (${Math.min(...all)} to ${Math.max(...all)})` : figure;
  const resources = ['cpu', 'memory', ...gpuNamesOf(runs[0]?.nodes ?? [])];
  const largest = resources.map((resource) =>
    row(`largest pod, by ${resource === 'cpu' ? 'CPU' : resource}`, ({ largestPods }) => {
      const room = largestPods.find((each) => each.resource === resource);
      return room && describeAmounts(room.free);
    }),
  );
  const timed = [
    row('pods a second', ({ timing }) => timing?.podsPerSecond),
    row('time to bind, median', ({ timing }) => timing && `${timing.bindMs.median} ms`),
    row('time to bind, 99%', ({ timing }) => timing && `${timing.bindMs.p99} ms`),
  ];
  return [
    row('nodes used', ({ nodesUsed, repeats }) => ranged(nodesUsed, repeats.nodesUsed)),
    row('nodes empty', ({ nodesEmpty }) => nodesEmpty),
    row('pods placed', ({ placed }) => placed),
    row('pods pending', ({ pending, repeats }) => ranged(pending, repeats.pending)),
    row('preemptions', ({ preemptions, repeats }) => ranged(preemptions.length, repeats.preemptions)),
    ...largest,
    ...(runs.some(({ timing }) => timing) ? timed : []),
  ];
}

const MEASURED: Record<Measure, string> = { nodesUsed: 'used node', pending: 'pending pod', preemptions: 'preemption' };

/** A sentence for each candidate. */
export function verdictsOf({ runs: [baseline, ...candidates] }: Simulation): string[] {
  const verdicts = candidates.map(({ name, differences }) => {
    const changes = differences.map(({ measure, change, withinNoise }) => {
      const words = plural(Math.abs(change), `${change > 0 ? 'more' : 'fewer'} ${MEASURED[measure]}`);
      return withinNoise === undefined
        ? words
        : `${words} (${withinNoise ? 'within' : 'beyond'} the noise of random ties)`;
    });
    return changes.length
      ? `${name} has ${listed(changes)} than ${baseline?.name ?? ''}.`
      : `${name} has as many used nodes, pending pods and preemptions as ${baseline?.name ?? ''}.`;
  });
  const isOpen = candidates.some(({ differences }) => differences.some(({ withinNoise }) => withinNoise === undefined));
  return isOpen
    ? [...verdicts, 'Ties are broken at random; --runs 5 shows whether a difference is only noise.']
    : verdicts;
}

export const describePreemption = ({ victim, by, node }: Preemption): string =>
  `${victim} on ${node}${by ? `, for ${by}` : ''}`;

export const sharingTitle = (isCandidate: boolean): string =>
  `Replicas that ${isCandidate ? 'now ' : ''}share a node or zone`;

export function describeSpread(spread: Spread): string {
  const { namespace, workload, replicas, nodes, zones, mostOnOneNode, mostInOneZone, shares } = spread;
  const parts = [
    ...(shares.includes('node') ? [`on ${plural(nodes, 'node')}, up to ${mostOnOneNode} on one`] : []),
    ...(shares.includes('zone') ? [`in ${plural(zones, 'zone')}, up to ${mostInOneZone} in one`] : []),
  ];
  return `${workload.replace('/', ` ${namespace}/`)}: ${replicas} replicas ${parts.join('; ')}`;
}

function describeScoring({ scored, tied, decidedBy }: Scoring): string {
  if (!scored) return 'No node was scored, as happens when only one fits.';
  const lead =
    decidedBy && `${decidedBy.plugin} decided, with ${plural(decidedBy.lead, 'point')} more than on ${decidedBy.over}`;
  if (tied === 1) return `${lead ?? ''}.`;
  return lead
    ? `${lead}; chance chose among the ${tied} best nodes.`
    : `All ${scored} nodes that were scored tied, so chance decided.`;
}

/** Where a pod went and why, in a sentence or two. */
export function describeFate({ node, reason = '', stayed, preempted, scoring }: SimulatedPod): string {
  if (node === null) return `It has no node: ${reason}`;
  const subject = preempted ? 'It was preempted, and its replacement' : 'It';
  if (stayed) return `It was on ${node} from the start. --repack places movable pods afresh.`;
  return `${subject} went to ${node}. ${scoring ? describeScoring(scoring) : 'Its scores were not logged; --explain logs those of any pod.'}`;
}

/** A column for each of the best nodes, and a row for each plugin that scored. */
export function scoreRows({ best }: Scoring): string[][] {
  const [first] = best;
  if (!first) return [];
  return [
    ['', ...best.map(({ node, count }) => (count > 1 ? `${node} and ${count - 1} more` : node))],
    ...Object.keys(first.plugins).map((plugin) => [plugin, ...best.map(({ plugins }) => String(plugins[plugin] ?? 0))]),
    ['total', ...best.map(({ total }) => String(total))],
  ];
}
