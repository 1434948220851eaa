// From the repeats of each config to the runs of the report.
import { groupBy } from '../documents/objects.js';
import type { Repeat } from './measures.js';
import {
  MEASURES,
  type Difference,
  type Measure,
  type SimulatedRun,
  type Simulation,
  type Spread,
} from './simulation.js';

const figureOf = (repeat: Repeat, measure: Measure) =>
  measure === 'preemptions' ? repeat.preemptions.length : repeat[measure];

/** Two sets of figures differ beyond noise if the gap between them is wider than either is. */
function isWithinNoise(ours: readonly number[], theirs: readonly number[]): boolean {
  const width = (figures: readonly number[]) => Math.max(...figures) - Math.min(...figures);
  const gap = Math.max(Math.min(...ours) - Math.max(...theirs), Math.min(...theirs) - Math.max(...ours));
  return gap <= Math.max(width(ours), width(theirs));
}

const keyOf = ({ namespace, workload }: Spread) => `${namespace} ${workload}`;

/** A workload of which the baseline placed less than two pods has nothing to be compared with. */
function againstBaseline(spreads: readonly Spread[], baseline: readonly Repeat[]): Spread[] {
  const before = groupBy(
    baseline.flatMap(({ workloads }) => workloads),
    keyOf,
  );
  return spreads.map((spread) => {
    const earlier = before.get(keyOf(spread));
    const exceeds = (place: 'node' | 'zone') => {
      const most = place === 'node' ? 'mostOnOneNode' : 'mostInOneZone';
      return earlier?.every((other) => spread[most] > other[most]) ?? spread.shares.includes(place);
    };
    return { ...spread, shares: (['node', 'zone'] as const).filter(exceeds) };
  });
}

/** The first config is the baseline. */
export function runsOf(
  configs: readonly { readonly name: string; readonly repeats: readonly Repeat[] }[],
): SimulatedRun[] {
  const runs: SimulatedRun[] = [];
  for (const { name, repeats: all } of configs) {
    const median = all.toSorted((a, b) => a.pending - b.pending || a.nodesUsed - b.nodesUsed)[
      Math.floor(all.length / 2)
    ];
    if (!median) continue;
    const figures = (measure: Measure) => all.map((repeat) => figureOf(repeat, measure));
    const repeats = {
      nodesUsed: figures('nodesUsed'),
      pending: figures('pending'),
      preemptions: figures('preemptions'),
    };
    const [baseline] = runs;
    const differences = MEASURES.flatMap((measure): Difference | [] => {
      const change = baseline && figureOf(median, measure) - figureOf(baseline, measure);
      if (!baseline || !change) return [];
      return {
        measure,
        change,
        withinNoise: all.length > 1 ? isWithinNoise(repeats[measure], baseline.repeats[measure]) : undefined,
      };
    });
    const workloads = baseline ? againstBaseline(median.workloads, configs[0]?.repeats ?? []) : median.workloads;
    runs.push({ name, ...median, workloads, repeats, differences });
  }
  return runs;
}

/** Whether a candidate leaves more pods pending than the baseline, beyond noise. Without one, whether any pod is pending. */
export const leavesMorePending = ({ runs }: Simulation): boolean =>
  runs.length === 1
    ? runs.some(({ pending }) => pending > 0)
    : runs.some(({ differences }) =>
        differences.some(({ measure, change, withinNoise }) => measure === 'pending' && change > 0 && !withinNoise),
      );
