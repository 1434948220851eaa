import type { RaisedFault } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { suppressionOf } from '../diagnosis/suppression.js';
import { keyOfPlace, sourceOf } from '../documents/locate.js';
import { groupBy } from '../documents/objects.js';
import { outermost } from '../documents/source.js';
import { describeFinding, describeScheduler, locationOf } from '../report/describe.js';
import { redactText } from '../report/redact.js';
import type { Report } from '../report/report.js';
import { RULES } from '../rules/index.js';
import type { Session } from './session.js';
import type { Surveyed } from './survey.js';

export function distinct<T>(items: readonly T[], keyOf: (item: T) => string = JSON.stringify): T[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(keyOf(item)).size);
}

export function runRules(contexts: readonly Scope[]): RaisedFault[] {
  const raised = contexts.flatMap((context) =>
    RULES.flatMap((rule) =>
      [...(rule.check?.(context) ?? [])].map((finding) => ({ context, finding: { ...finding, rule } })),
    ),
  );
  return [
    ...groupBy(raised, ({ finding: { rule, at, message } }) => `${rule.name} ${keyOfPlace(at)} ${message}`).values(),
  ].flatMap((same) => {
    const finding = same[0]?.finding;
    if (!finding?.at || finding.severity !== 'error' || !same.every(({ context }) => context.guessed))
      return finding ?? [];
    const file = outermost(sourceOf(finding.at));
    if (contexts.filter(({ sources }) => sources.includes(file)).length <= same.length) return finding;
    const message = `${finding.message} This holds with only some of the files that define the same objects; check those that go together.`;
    return { ...finding, severity: 'warning', message, fix: undefined };
  });
}

/** What a command has found in one state of the files. */
export interface Judgement extends Surveyed {
  readonly findings: readonly RaisedFault[];
  readonly ignored: Report['ignored'];
}

/** Applies the project's severities, and sets aside what the input asks to ignore. */
export function judgement({ project }: Session, surveyed: Surveyed, all: readonly RaisedFault[]): Judgement {
  const ignored: Report['ignored'][number][] = [];
  const findings = all.flatMap((finding) => {
    const severity = project.severities.get(finding.rule.name) ?? finding.severity;
    const suppression = severity === 'off' ? undefined : suppressionOf(finding);
    if (suppression)
      ignored.push({
        rule: finding.rule.name,
        reason: suppression.reason,
        ...locationOf(finding.at ?? suppression.at),
      });
    return severity === 'off' || suppression ? [] : { ...finding, severity };
  });
  return { ...surveyed, findings, ignored };
}

const RANK = { error: 0, warning: 1, info: 2 };

export function reportOf(
  { contexts, findings, notChecked, ignored }: Judgement,
  { showConfig = false, elsewhere = '' } = {},
): Report {
  const described = findings.map((finding) => describeFinding(finding, elsewhere));
  return {
    schemaVersion: 1,
    findings: described.sort(
      (a, b) =>
        RANK[a.severity] - RANK[b.severity] ||
        (a.file < b.file ? -1 : Number(a.file > b.file)) ||
        a.line - b.line ||
        a.column - b.column,
    ),
    schedulers: distinct(
      contexts.flatMap(({ setups }) => setups.map((setup) => describeScheduler(setup, showConfig))),
      ({ config: _, ...rest }) => JSON.stringify(rest),
    ),
    notChecked: distinct(notChecked).map(({ what, why }) => ({ what: redactText(what), why: redactText(why) })),
    ignored,
  };
}
