import { groupBy } from '../documents/objects.js';
import { listed, plural } from '../documents/suggest.js';
import type { NotChecked, Severity } from '../statement.js';
import type { BaselineOutcome, Coverage, Report } from './report.js';

/** Templates are many and say little, so they come last, and only a few are named unless all are asked for. */
const isMinor = ({ code }: NotChecked) => code === 'template';
const NAMED_MINOR = 3;

/** One line for each reason why something was not checked. */
export function groupedByReason(notChecked: readonly NotChecked[], namesAll = false): string[] {
  const inOrder = notChecked.toSorted((a, b) => Number(isMinor(a)) - Number(isMinor(b)));
  return [...groupBy(inOrder, ({ why }) => why)].map(([why, same]) => {
    const names = same.map(({ what }) => what);
    if (names.length === 1) return `${names.join()}: ${why}`;
    const shown = namesAll || !same.every(isMinor) ? names : names.slice(0, NAMED_MINOR);
    const rest = names.length - shown.length;
    return `${why} (${names.length}): ${shown.join('; ')}${rest ? `; and ${rest} more, which --verbose names` : ''}`;
  });
}

function describeCoverage({
  files,
  charts,
  kustomizations,
  cluster,
  objects,
  workloads,
  rbacObjects,
  logLines,
}: Coverage): string {
  const counted = (count: number | undefined, word: string) => (count ? [plural(count, word)] : []);
  const origins = [
    ...counted(logLines, 'log line'),
    ...counted(files, 'file'),
    ...counted(charts, 'chart'),
    ...counted(kustomizations, 'kustomization'),
    ...(cluster ? ['the cluster'] : []),
  ];
  const kinds = [...counted(workloads, 'workload'), ...counted(rbacObjects, 'RBAC object')];
  const contents = objects ? `: ${plural(objects, 'object')}${kinds.length ? `, of which ${listed(kinds)}` : ''}` : '';
  return `read ${listed(origins) || 'no manifest'}${contents}`;
}

/** What a baseline held back, and how much of it is out of date. */
export function describeBaseline({ file, written, heldBack, notFound: { length } }: BaselineOutcome): string {
  const entries = length === 1 ? '1 entry is' : `${length} entries are`;
  const stale = length
    ? `; ${entries} no longer found, and ${written ? 'gone from it' : '--write-baseline removes such entries'}`
    : '';
  return `${written ? `wrote the baseline ${file}, which` : `the baseline ${file}`} holds back ${plural(heldBack, 'finding')}${stale}`;
}

/** What was read, and what was found in it. */
export function summaryOf({ findings, schedulers, notChecked, ignored, read }: Report): string[] {
  const count = (wanted: Severity) => findings.filter(({ severity }) => severity === wanted).length;
  const totals = [plural(count('error'), 'error'), plural(count('warning'), 'warning')];
  if (notChecked.length) totals.push(`${notChecked.length} not checked`);
  if (ignored.length) totals.push(`${ignored.length} ignored`);
  const ofSchedulers = schedulers.length
    ? `; ${plural(schedulers.length, 'scheduler')}`
    : read?.objects
      ? '; no kube-scheduler'
      : '';
  return [...(read ? [describeCoverage(read)] : []), totals.join(', ') + ofSchedulers];
}
