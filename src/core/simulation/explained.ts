// Whose scores are logged. They take about 700 bytes for each pod and node, so a large cluster cannot have them all.
import { distinct, groupBy } from '../documents/objects.js';
import { didYouMean, listed } from '../documents/suggest.js';
import { SchedkitError } from '../errors.js';
import type { PlannedPod } from './start.js';

const MAX_SCORED_PAIRS = 20_000;

/** The key of the pod that `NAME`, `NAMESPACE/NAME` or `KIND/NAME` means. Of several, one in `namespace` is meant. */
export function podMeant(written: string, pods: readonly PlannedPod[], namespace: string): string {
  const name = written.replace(/^pods?\//, '');
  const byName = pods.filter(({ key, object }) => key === written || object.name === name);
  const toPlaceFirst = pods.toSorted((a, b) => Number(a.node !== undefined) - Number(b.node !== undefined));
  const ofWorkload = toPlaceFirst.filter(
    ({ workload = '' }) => workload.toLowerCase() === written.toLowerCase() || workload.endsWith(`/${written}`),
  );
  const found = byName.length ? byName : distinct(ofWorkload, ({ object }) => object.namespace);
  const meant = found.length === 1 ? found[0] : found.find(({ object }) => object.namespace === namespace);
  if (meant) return meant.key;
  const names = pods.map(({ key, object }) => (name.includes('/') ? key : object.name));
  const why = found.length
    ? `that fits ${listed(found.slice(0, 5).map(({ key }) => key))}; give the namespace too`
    : `there is no such pod or workload.${didYouMean(name, names)}`;
  throw new SchedkitError('usage', `--explain ${written}: ${why}`);
}

/** How many pods' scores can be logged. A scheduler scores at least 100 nodes, and by default at most half of them. */
export const roomForScores = (nodes: number): number =>
  Math.floor(MAX_SCORED_PAIRS / Math.min(nodes, Math.max(100, nodes / 2)));

/** Every pod to place, if that is affordable. If not, the second replica of as many workloads: the first has no sibling to avoid. */
export function affordablePods(pods: readonly PlannedPod[], nodes: number): string[] {
  const room = roomForScores(nodes);
  const moving = pods.filter(({ node }) => node === undefined);
  if (moving.length <= room) return moving.map(({ key }) => key);
  const byWorkload = groupBy(moving, ({ object, workload = object.name }) => `${object.namespace ?? ''} ${workload}`);
  return [...byWorkload.values()].slice(0, room).flatMap(([first, second = first]) => second?.key ?? []);
}
