import { distinct } from '../documents/objects.js';
import { describeFinding, describeScheduler } from '../report/describe.js';
import type { Finding, Report } from '../report/report.js';
import type { Judgement } from './judge.js';

const RANK = { error: 0, warning: 1, info: 2 };

const inOrder = (a: Finding, b: Finding) =>
  RANK[a.severity] - RANK[b.severity] ||
  (a.file < b.file ? -1 : Number(a.file > b.file)) ||
  a.line - b.line ||
  a.column - b.column;

/** `elsewhere` names the log, or the proof, for a fault that has no place in the input. */
export function reportOf(
  { scopes, faults, gaps, ignored, read }: Judgement,
  { showConfig = false, elsewhere = '' } = {},
): Report {
  const schedulers = scopes.flatMap((scope) =>
    scope.setups.map((setup) => describeScheduler(setup, scope, showConfig)),
  );
  return {
    schemaVersion: 1,
    // One template may be rendered on its own, and again as a dependency.
    findings: distinct(faults.map((fault) => describeFinding(fault, elsewhere))).sort(inOrder),
    schedulers: distinct(schedulers, ({ config: _, ...rest }) => JSON.stringify(rest)),
    notChecked: distinct(gaps.map(({ what, why, code }) => ({ what, why, code }))),
    ignored,
    read,
  };
}
