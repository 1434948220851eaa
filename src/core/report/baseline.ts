// Which findings a baseline holds back.
import type { RaisedFault } from '../diagnosis/rule.js';
import { cached, groupBy } from '../documents/objects.js';
import { SEVERITIES } from '../statement.js';
import { locationOf } from './describe.js';
import { findingIdentity, type PathNamer } from './identity.js';
import type { BaselineEntry } from './report.js';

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
  /** An entry for each finding. */
  readonly found: readonly BaselineEntry[];
  /** The faults that are not held back. */
  readonly fresh: readonly RaisedFault[];
  readonly held: ReadonlySet<RaisedFault>;
  /** How many findings those are. */
  readonly heldBack: number;
  /** The entries of which nothing was found. */
  readonly unused: readonly BaselineEntry[];
}

/** One line of a file is one finding, however many charts or overlays render it. */
function findingsOf(faults: readonly RaisedFault[], nameOf: PathNamer) {
  const findings = new Map<string, { found: BaselineEntry; same: RaisedFault[] }>();
  for (const fault of faults) {
    const found = { ...findingIdentity(fault, nameOf), severity: fault.severity };
    const key = JSON.stringify([found, fault.at && locationOf(fault.at)]);
    cached(findings, key, () => ({ found, same: [] })).same.push(fault);
  }
  return [...findings.values()];
}

function withDoubt(fault: RaisedFault, twins: number): RaisedFault {
  const doubt = `The baseline holds back ${twins} more that it cannot tell from this one, so the new one may be on another line.`;
  return twins ? { ...fault, message: `${fault.message} ${doubt}` } : fault;
}

/** Each entry holds back one finding at most. */
export function matchBaseline(
  entries: readonly BaselineEntry[],
  faults: readonly RaisedFault[],
  nameOf: PathNamer,
): BaselineMatch {
  const known = groupBy(entries, kindOf);
  const unused = new Set(entries);
  const candidatesFor = (found: BaselineEntry) => known.get(kindOf(found)) ?? [];
  const take = (found: BaselineEntry, fits: typeof holds) => {
    const entry = candidatesFor(found).find((each) => unused.has(each) && fits(each, found));
    return entry !== undefined && unused.delete(entry);
  };
  const all = findingsOf(faults, nameOf);
  // An unchanged finding takes its entry first, so that a new and lesser one cannot.
  const fresh = new Set(all.filter(({ found }) => !take(found, isSame)).filter(({ found }) => !take(found, holds)));
  // The entry of a finding that has grown worse is still found.
  for (const { found } of fresh) take(found, (entry) => holds(found, entry));
  return {
    found: all.map(({ found }) => found),
    fresh: [...fresh].flatMap(({ found, same }) => {
      const twins = candidatesFor(found).filter((entry) => isSame(entry, found)).length;
      return same.map((fault) => withDoubt(fault, twins));
    }),
    held: new Set(all.flatMap((finding) => (fresh.has(finding) ? [] : finding.same))),
    heldBack: all.length - fresh.size,
    unused: [...unused],
  };
}
