import { distinct } from '../documents/objects.js';
import { describeFinding, describeScheduler, type FindingContext } from '../report/describe.js';
import type { Finding, Report } from '../report/report.js';
import { SEVERITIES } from '../statement.js';
import type { Judgement } from './judge.js';

const inOrder = (a: Finding, b: Finding) =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
  (a.file < b.file ? -1 : Number(a.file > b.file)) ||
  a.line - b.line ||
  a.column - b.column;

export function reportOf(
  { scopes, faults, gaps, ignored, read }: Judgement,
  { showConfig = false, ...context }: FindingContext & { readonly showConfig?: boolean } = {},
): Report {
  const schedulers = scopes.flatMap((scope) =>
    scope.setups.map((setup) => describeScheduler(setup, scope, showConfig)),
  );
  return {
    schemaVersion: 1,
    // One template may be rendered on its own, and again as a dependency.
    findings: distinct(
      faults.map((fault) => describeFinding(fault, context)),
      ({ fingerprint: _, ...shown }) => JSON.stringify(shown),
    ).sort(inOrder),
    schedulers: distinct(schedulers, ({ config: _, ...rest }) => JSON.stringify(rest)),
    notChecked: distinct(gaps.map(({ what, why, code }) => ({ what, why, code }))),
    ignored,
    read,
  };
}
