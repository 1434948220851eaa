// What every part of the core reports in: what is wrong, what was assumed, and what was not checked.

/** The worst comes first. */
export const SEVERITIES = ['error', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

export type AssumptionKind =
  | 'release'
  | 'release-facts'
  | 'cluster-release'
  | 'build'
  | 'program'
  | 'launcher'
  | 'distribution'
  | 'static-pod'
  | 'node'
  | 'file-match'
  | 'pairing'
  | 'namespace'
  | 'placeholder'
  | 'test-folder'
  | 'audit-log'
  | 'cluster-objects'
  | 'unread-rbac';

/** A guess at something that the input leaves open. */
export interface Assumption {
  readonly kind: AssumptionKind;
  /** A clause that follows "This assumes that". */
  readonly assumed: string;
  /** A clause that follows "To settle it,". */
  readonly settle: string;
}

/**
 * The names that a finding is about. They go into the report, so they hold no value that could be a secret. A baseline knows
 * a finding by them, so `report/identity.ts` lists those that hold a path of the input.
 */
export type Args = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** Something wrong. Its code and args say what; the message and the remedy are only for people. */
export interface Statement {
  readonly code: string;
  readonly args: Args;
  /** How bad it is if all that it assumes is true. */
  readonly severity: Severity;
  /** The fact. */
  readonly message: string;
  /** The way out. */
  readonly remedy: string;
  readonly assumes?: readonly Assumption[];
  /** The texts of the input that it takes at their word. If one is a placeholder, it cannot be known. Never reported. */
  readonly values?: readonly (string | undefined)[];
}

/** Whether it is an error under every reading of the input. */
export const isCertainError = ({ severity, assumes = [] }: Statement): boolean =>
  severity === 'error' && !assumes.length;

/** The assumptions of some kinds that a launch, a binary, a look-up or a scope carries. */
export const assuming = (
  { assumes = [] }: { readonly assumes?: readonly Assumption[] },
  ...kinds: AssumptionKind[]
): Assumption[] => assumes.filter(({ kind }) => kinds.includes(kind));

export interface NotChecked {
  readonly what: string;
  readonly why: string;
  /** Names the reason, and stays the same when the wording changes. */
  readonly code?: string;
}

/** Something that was not checked, as the core hands it on. */
export interface Gap extends Required<NotChecked> {
  /** The name of the scheduler that it is about. */
  readonly scheduler?: string;
}

export const isGap = (value: object): value is Gap => 'why' in value;

/** A statement's message, followed by what it assumes and how to settle that. */
export function withAssumptions({ message, assumes = [] }: Pick<Statement, 'message' | 'assumes'>): string {
  return [
    message,
    ...assumes.map(({ assumed, settle }) => `This assumes that ${assumed}; to settle it, ${settle}.`),
  ].join(' ');
}
