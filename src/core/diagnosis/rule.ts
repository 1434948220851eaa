import type { ConfigFault } from '../config/fault.js';
import type { Edit } from '../documents/edit.js';
import type { Place } from '../documents/locate.js';
import type { Denial, LogEvent, LogSummary, Signal, SignalKind } from '../logs/events.js';
import type { Step } from '../setup/files.js';
import type { Problem, Severity } from '../setup/launch.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Cause, CauseKind } from './causes.js';
import type { Scope } from './scope.js';

export interface Fix {
  readonly summary: string;
  readonly edits: readonly Edit[];
  /** Someone can do more afterwards than before. */
  readonly widens?: boolean;
}

export interface Fault {
  readonly severity: Severity;
  /** The fact. */
  readonly message: string;
  /** The way out. */
  readonly remedy: string;
  /** Absent when only a log shows it. */
  readonly at?: Place;
  /** A few words beside the marked text. */
  readonly label?: string;
  readonly chain?: readonly Step[];
  readonly fix?: Fix;
  /** RBAC objects to print. They come from a log alone, so they are never applied. */
  readonly grant?: readonly object[];
  readonly setup?: SchedulerSetup;
  /** Whether this is why a request was denied. */
  readonly explains?: (denial: Denial) => boolean;
}

export interface RaisedFault extends Fault {
  readonly rule: Rule;
  /** The events of the log that follow from it. */
  readonly evidence?: readonly LogEvent[];
}

export interface Rule {
  readonly name: string;
  readonly summary: string;
  /** Why it happens, and when it is an error. Markdown. */
  readonly about: string;
  readonly check?: (context: Scope) => Iterable<Fault>;
  /** The log lines that a finding of `check` accounts for, beside those in `signals`. */
  readonly accountsFor?: readonly SignalKind[];
  /** What to say of log lines that nothing in the input accounts for. */
  readonly signals?: Partial<Record<SignalKind, (signal: Signal, log: LogSummary) => Fault>>;
  readonly causes?: Partial<Record<CauseKind, (cause: Cause) => Fault>>;
}

export function eachSetup(
  check: (setup: SchedulerSetup, context: Scope) => Iterable<Fault>,
): NonNullable<Rule['check']> {
  return (context) =>
    context.setups.flatMap((setup) => [...check(setup, context)].map((finding) => ({ ...finding, setup })));
}

export const errorIf = (certain: boolean | undefined): Severity => (certain ? 'error' : 'warning');

export function fixOf(summary: string, edits: readonly Edit[] | undefined, widens?: boolean): Fix | undefined {
  return edits?.length ? { summary, edits, widens } : undefined;
}

export function fromProblem({ edits, ...problem }: Problem): Fault {
  return { ...problem, fix: fixOf(problem.remedy, edits) };
}

export function configFaults({ loaded }: SchedulerSetup, ...kinds: ConfigFault['kind'][]): Fault[] {
  const faults = loaded?.faults.filter(({ kind }) => kinds.includes(kind)) ?? [];
  return faults.map(({ at, message, remedy, fatal }) => ({ at, message, remedy, severity: errorIf(fatal) }));
}

/** `a`, `a and b`, `a, b and c`. */
export const listed = (words: readonly string[]): string =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} and ${words.at(-1) ?? ''}` : (words[0] ?? '');
