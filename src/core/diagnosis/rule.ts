import type { ConfigFault } from '../config/fault.js';
import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import type { Facts, LogEvent, SignalKind, Symptom } from '../logs/events.js';
import type { AccessRequest } from '../rbac/request.js';
import type { Step } from '../setup/files.js';
import type { Problem } from '../setup/launch.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { isGap, type Assumption, type Gap, type Statement } from '../statement.js';
import type { Cause, CauseKind } from './causes.js';
import { symptom, type Failure, type Prediction } from './failure.js';
import type { Scope } from './scope.js';

export interface Fix {
  readonly summary: string;
  readonly edits: readonly Edit[];
  /** Where the edits are in the files of a build: what its output must hold afterwards. */
  readonly expected?: readonly Field[];
  /** The rights that someone has afterwards, and may not have had before. The summary states them. */
  readonly grants?: readonly AccessRequest[];
  /** A scheduler is known to need those, or a rule names them but for a slip, so a warning is reason enough to give them. */
  readonly isKnownNeed?: boolean;
}

/** What a rule finds. A report shows it as a `Finding`. */
export interface Fault extends Statement {
  /** The name of an object whose absence from the input is all that is wrong. */
  readonly absent?: string;
  /** Absent when only a log shows it. */
  readonly at?: Place;
  /** A few words beside the marked text. */
  readonly label?: string;
  readonly chain?: readonly Step[];
  readonly fix?: Fix;
  /** RBAC objects to print. They come from a log alone, so they are never applied. */
  readonly grant?: readonly object[];
  readonly setup?: SchedulerSetup;
  /** The failures that follow from it. `explain`, `verify` and superseding all go by this. */
  readonly predicts?: Prediction;
  /** A build that loads the config without complaint does not have this fault. */
  readonly disprovedByLoading?: boolean;
}

/** A fault as the engine holds it. */
export interface RaisedFault extends Fault {
  readonly rule: Rule;
  /** What its fix assumes, beyond what the fault does. */
  readonly fixAssumes?: readonly Assumption[];
  /** The events of the log that follow from it. */
  readonly evidence?: readonly LogEvent[];
  /** A log, or the user's own binary, shows that it stops something from working. */
  readonly isProven?: boolean;
}

/** Whether a fault of a rule that supersedes this one already predicts a failure, of this scheduler if one is given. */
export type IsExplained = (failure: Failure, setup?: SchedulerSetup) => boolean;

/** What a rule may go by when it words a line of a log that no fault in the input predicts. */
export interface LogContext {
  readonly facts: Facts;
  /** The schedulers of the input, none of which has a fault that predicts the line. */
  readonly setups: readonly SchedulerSetup[];
  readonly scopes: readonly Scope[];
}

export interface Rule {
  readonly name: string;
  readonly summary: string;
  /** Why it happens, and when it is an error. Markdown. */
  readonly about: string;
  readonly traits?: {
    /** Its faults are input that is refused as it is written, so no fix may bring one about. */
    readonly malformedInput?: boolean;
    /** Its faults are about today's releases, and end when everything moves to one. */
    readonly endsWithUpgrade?: boolean;
    /** Its faults are there today, and do their harm when the cluster is upgraded. */
    readonly strikesAtUpgrade?: boolean;
    /** Its warning is itself a guess at what was meant, so under a guess at which files go together it is only a note. */
    readonly guessesIntent?: boolean;
    /** Its faults are in a launcher's own settings, whatever the pod that it wrote has. */
    readonly ofLauncher?: boolean;
    /** A scheduler with one of its faults still places pods. */
    readonly leavesSchedulingAlone?: boolean;
    /** `why` finds faults of it that no other command does. */
    readonly ofWhy?: boolean;
    /** `audit` finds its faults. */
    readonly ofAudit?: boolean;
  };
  /** The rules that stay silent about a failure which a fault of this one predicts. */
  readonly supersedes?: readonly Rule[];
  /** Finds the faults of the input, and says what it could not check. */
  readonly check?: (scope: Scope, isExplained: IsExplained) => Iterable<Fault | Gap>;
  /** What to say of log lines that nothing in the input accounts for. */
  readonly signals?: Partial<Record<SignalKind, SignalWording>>;
  readonly causes?: Partial<Record<CauseKind, CauseWording>>;
}

/** What a log shows is certain, and its subject is untrusted text, so a wording needs no more than this. `signal` sums up `all`. */
export type SignalWording = (
  signal: Symptom,
  context: LogContext,
  all: readonly Symptom[],
) => Pick<Fault, 'message' | 'remedy'> & Partial<Pick<Fault, 'severity' | 'args' | 'at' | 'fix' | 'grant'>>;
export type CauseWording = (cause: Cause) => Omit<Fault, 'code' | 'args'>;

/** A user who wrote no flag needs the name of what they did write. */
function withOrigin(fault: Fault, { launch }: SchedulerSetup): Fault {
  const setting = launch.args.find(({ at }) => at === fault.at)?.setting;
  return setting ? { ...fault, message: `${fault.message} The flag comes from ${setting}.` } : fault;
}

/** Checks each scheduler as it runs, and as its generator will write it. */
export function eachSetup(
  check: (setup: SchedulerSetup, scope: Scope, isExplained: (failure: Failure) => boolean) => Iterable<Fault | Gap>,
): NonNullable<Rule['check']> {
  return (scope, isExplained) => {
    const resultsOf = (setup: SchedulerSetup, within: Scope) =>
      [...check(setup, within, (failure) => isExplained(failure, setup))].map((result) =>
        isGap(result) ? { ...result, scheduler: setup.launch.name } : { ...withOrigin(result, setup), setup },
      );
    return scope.setups.flatMap((setup) => {
      const toCome = scope.lineages.flatMap(({ running, generated }) =>
        running === setup
          ? resultsOf(generated, { ...scope, setups: scope.setups.with(scope.setups.indexOf(setup), generated) })
          : [],
      );
      return [...resultsOf(setup, scope), ...toCome];
    });
  };
}

export function fixOf(summary: string, edits: readonly Edit[] | undefined): Fix | undefined {
  return edits?.length ? { summary, edits } : undefined;
}

export const widensAccess = (fix: Fix | undefined): boolean => Boolean(fix?.grants?.length);

export function fromProblem({ edits, signal, since: _, ...problem }: Problem): Fault {
  return { ...problem, fix: fixOf(problem.remedy, edits), predicts: signal && symptom(signal) };
}

export const configFaults = ({ loaded }: SchedulerSetup, topic: ConfigFault['topic']): ConfigFault[] =>
  loaded?.faults.filter((fault) => fault.topic === topic) ?? [];
