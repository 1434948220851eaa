import { causesOf, endedByItself, type Cause } from '../diagnosis/causes.js';
import type { RaisedFault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { groupBy } from '../documents/objects.js';
import type { LogEvent, LogSummary, Signal, SignalKind } from '../logs/events.js';

/** A client retries these, and at boot they pass. */
const RETRIED: readonly SignalKind[] = [
  'unreachable',
  'watch-refused',
  'unauthorized',
  'x509',
  'not-served',
  'lease-held',
];
/** These follow from any other fault, so they are told only when there is none. */
const SYMPTOMS: readonly SignalKind[] = ['lease-held', 'lease-lost', 'probe', 'watch-refused'];

function accountsFor({ rule, explains }: RaisedFault, event: LogEvent): boolean {
  if (event.kind === 'denial') return explains?.(event) ?? false;
  return rule.signals?.[event.kind] !== undefined || (rule.accountsFor?.includes(event.kind) ?? false);
}

/** Signals of one kind as one, with up to three of their subjects. */
function merged(signals: readonly Signal[], first: Signal): Signal {
  const subjects = signals.map(({ subject }) => subject).filter(Boolean);
  return {
    ...first,
    subject: subjects.slice(0, 3).join('; ') + (subjects.length > 3 ? `; and ${subjects.length - 3} more` : ''),
  };
}

/** The causes of a log's events: a finding of `check` where one accounts for them, and else what the log itself shows. */
export function diagnose(
  log: LogSummary,
  contexts: readonly Scope[],
  checked: readonly RaisedFault[],
  rules: readonly Rule[],
): RaisedFault[] {
  const causes = causesOf(log, contexts);
  const signals = log.events.filter((event) => event.kind !== 'denial');
  const { lease, working } = log.facts;
  if (lease && (working?.line ?? 0) < lease.at.line && !signals.some(({ kind }) => kind === 'lease-held')) {
    signals.push({ kind: 'lease-held', subject: '', count: 1, first: lease.at, last: lease.at });
  }
  // Any later success ends a failure to connect, and at a boot also a refused watch.
  const endedBySuccess: SignalKind[] = ['unreachable', 'unauthorized', 'x509'];
  if (causes.some(({ kind }) => kind === 'startup')) endedBySuccess.push('watch-refused');
  const passed = new Set<LogEvent>([
    ...signals.filter(({ kind, last }) => endedBySuccess.includes(kind) && (log.facts.success?.line ?? 0) > last.line),
    ...causes.flatMap(({ kind, denials }) => (kind === 'startup' ? denials : [])),
    ...signals.filter((signal) => RETRIED.includes(signal.kind) && endedByItself(signal, log)),
  ]);
  const open = new Set([...causes.flatMap(({ denials }) => denials), ...signals].filter((event) => !passed.has(event)));

  const findings: RaisedFault[] = [];
  for (const finding of ['error', 'warning'].flatMap((level) => checked.filter(({ severity }) => severity === level))) {
    const evidence = [...open].filter((event) => accountsFor(finding, event));
    for (const event of evidence) open.delete(event);
    // The log shows that what the input only made likely has happened.
    const proven = evidence.some((event) =>
      event.kind === 'denial' ? event.request.resource !== 'configmaps' : event.kind !== 'lease-held',
    );
    if (evidence.length) findings.push({ ...finding, evidence, severity: proven ? 'error' : finding.severity });
  }

  const tell = (cause: Cause) => {
    const rule = rules.find((each) => each.causes?.[cause.kind]);
    const finding = cause.denials.length ? rule?.causes?.[cause.kind]?.(cause) : undefined;
    if (rule && finding) findings.push({ ...finding, rule, evidence: cause.denials });
  };
  for (const cause of causes)
    tell({ ...cause, denials: cause.denials.filter((denial) => cause.kind === 'startup' || open.has(denial)) });

  const byKind = [
    ...groupBy(
      signals.filter((signal) => open.has(signal) || passed.has(signal)),
      (signal) => `${signal.kind} ${passed.has(signal)}`,
    ).values(),
  ];
  const isSymptom = ([signal]: readonly Signal[]) => Number(signal !== undefined && SYMPTOMS.includes(signal.kind));
  for (const same of byKind.sort((a, b) => isSymptom(a) - isSymptom(b))) {
    const [first] = same;
    const rule = first && rules.find((each) => each.signals?.[first.kind]);
    const finding = first && rule?.signals?.[first.kind]?.(merged(same, first), log);
    if (!finding || !rule || (isSymptom(same) && findings.some(({ severity }) => severity === 'error'))) continue;
    const ended = {
      severity: 'info',
      message: `${finding.message} This ended by itself: the log later shows it at work.`,
      remedy: 'Nothing to do.',
    } as const;
    findings.push({ ...finding, ...(passed.has(first) ? ended : {}), rule, evidence: same });
  }
  return findings;
}
