// Which findings a baseline holds back.
import type { RaisedFault } from '../diagnosis/rule.js';
import { groupBy } from '../documents/objects.js';
import { SEVERITIES } from '../statement.js';
import { findingIdentity, type PathNamer } from './identity.js';
import type { BaselineEntry } from './report.js';

export const entryOf = (fault: RaisedFault, nameOf: PathNamer): BaselineEntry => ({
  ...findingIdentity(fault, nameOf),
  severity: fault.severity,
});

/** All of an entry but its severity and the items of its lists. */
function kindOf({ file, object, rule, code, field, args = {} }: BaselineEntry): string {
  const names = Object.entries(args).map(([key, value]) => JSON.stringify([key, typeof value === 'string' && value]));
  return JSON.stringify([file, object, rule, code, field, names.sort()]);
}

const itemsOf = ({ args = {} }: BaselineEntry) =>
  Object.entries(args).flatMap(([key, value]) =>
    typeof value === 'string' ? [] : value.map((item) => `${key} ${item}`),
  );

/** An entry still holds a finding that has become milder, or that was corrected in part. */
function holds(entry: BaselineEntry, found: BaselineEntry): boolean {
  const known = new Set(itemsOf(entry));
  const isMilder = SEVERITIES.indexOf(found.severity) >= SEVERITIES.indexOf(entry.severity);
  return isMilder && itemsOf(found).every((item) => known.has(item));
}

const isSame = (entry: BaselineEntry, found: BaselineEntry) => holds(entry, found) && holds(found, entry);

export interface BaselineMatch {
  readonly held: ReadonlySet<RaisedFault>;
  /** The other faults. */
  readonly fresh: readonly RaisedFault[];
  /** The entries of which nothing was found. */
  readonly unused: readonly BaselineEntry[];
}

/** Each entry holds back one fault at most. */
export function matchBaseline(
  entries: readonly BaselineEntry[],
  faults: readonly RaisedFault[],
  nameOf: PathNamer,
): BaselineMatch {
  const known = groupBy(entries, kindOf);
  const unused = new Set(entries);
  const all = faults.map((fault) => {
    const found = entryOf(fault, nameOf);
    return { fault, found, candidates: known.get(kindOf(found)) ?? [] };
  });
  const held = new Set<RaisedFault>();
  // An unchanged fault takes its entry first, so that a new and lesser one cannot.
  for (const fits of [isSame, holds]) {
    for (const { fault, found, candidates } of all) {
      const entry = held.has(fault) ? undefined : candidates.find((each) => unused.has(each) && fits(each, found));
      if (entry && unused.delete(entry)) held.add(fault);
    }
  }
  const fresh = all
    .filter(({ fault }) => !held.has(fault))
    .map(({ fault, found, candidates }) => {
      // The entry of a fault that has grown worse is still found.
      const outgrown = candidates.find((each) => unused.has(each) && holds(found, each));
      if (outgrown) unused.delete(outgrown);
      const twins = candidates.filter((each) => isSame(each, found)).length;
      const doubt = `The baseline holds back ${twins} more that it cannot tell from this one, so the new one may be on another line.`;
      return twins ? { ...fault, message: `${fault.message} ${doubt}` } : fault;
    });
  return { held, fresh, unused: [...unused] };
}
