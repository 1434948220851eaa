import type { IdentitySource } from '../setup/connection.js';
import type { Args, Assumption, NotChecked, Severity } from '../statement.js';

export interface Location {
  readonly file: string;
  /** Counted from 1, as is `column`. */
  readonly line: number;
  readonly column: number;
  /** False for an object of the cluster, or a built-in one. `file` then names it, and the line and column are 1. */
  readonly inFile?: false;
}

/** A link in a chain of causes. One that stands in no file has no location. */
export interface Related extends Partial<Location> {
  readonly message: string;
}

export interface Excerpt {
  /** The marked line, after the one above it, with credentials hidden. */
  readonly lines: readonly string[];
  readonly label?: string;
  /** Where the mark is, if something in its line is hidden or left out. Otherwise the finding's columns hold. */
  readonly column?: number;
  readonly endColumn?: number;
}

/** A range of a file, whose end is not part of it, and the text that takes its place. */
export interface Replacement extends Location {
  readonly endLine: number;
  readonly endColumn: number;
  readonly text: string;
}

/** What stays the same of a finding when lines move, documents are reordered or its message is reworded. */
export interface FindingIdentity {
  /** `-` for standard input. Absent for an object of the cluster, and for a finding about several folders. */
  readonly file?: string;
  readonly object?: string;
  readonly rule: string;
  readonly code: string;
  /** The path within the object, without indexes. */
  readonly field?: string;
  readonly args?: Readonly<Record<string, string | readonly string[]>>;
}

export interface BaselineEntry extends FindingIdentity {
  readonly severity: Severity;
}

export interface BaselineOutcome {
  readonly file: string;
  readonly written: boolean;
  /** How many findings were left out of the report. */
  readonly heldBack: number;
  /** The entries for what was checked that are no longer found. Writing the file has removed them. */
  readonly notFound: readonly BaselineEntry[];
}

export interface Finding extends Location {
  readonly rule: string;
  /** Which of the rule's faults it is, and the names that it is about. Unlike the message, these keep their form. */
  readonly code?: string;
  readonly args?: Args;
  readonly severity: Severity;
  readonly message: string;
  readonly remedy: string;
  readonly endColumn: number;
  readonly related: readonly Related[];
  /** The guesses that it rests on. With any, `check` gives no error and no fix. */
  readonly assumptions?: readonly Assumption[];
  /** The name of the scheduler that it is about. */
  readonly scheduler?: string;
  readonly excerpt?: Excerpt;
  /** What `--fix` would do. One that is not `inPlace` is for standard input or a tool's output, and gets a diff only. */
  readonly fix?: {
    readonly summary: string;
    readonly widensAccess: boolean;
    readonly inPlace: boolean;
    /** With the option `replacements`: what `--fix` writes for it, unless that would show what may be a secret. */
    readonly replacements?: readonly Replacement[];
  };
  /** YAML to review and apply by hand, where only a log asks for it. */
  readonly grant?: string;
  /** How often and when a log shows it. */
  readonly log?: { readonly count: number; readonly line: number; readonly first?: string; readonly last?: string };
  /** A hash of its identity, which findings share that differ in nothing but their lines. */
  readonly fingerprint?: string;
}

export interface Scheduler extends Location {
  readonly name: string;
  readonly distribution: string;
  readonly kubernetesVersion: string;
  /** Where that came from; `default` is an assumption. */
  readonly versionFrom: 'option' | 'input' | 'default';
  readonly identity: {
    /** Null when there is none, or it is not known. */
    readonly user: string | null;
    readonly source: IdentitySource;
    readonly assumed: boolean;
    readonly cluster: 'own' | 'management' | 'unknown';
    /** The address in its kubeconfig, if that was read. */
    readonly server?: string;
  };
  readonly profiles: readonly string[];
  /** How it comes to that identity. */
  readonly chain: readonly Related[];
  /** What was guessed in reading it. */
  readonly assumptions?: readonly Assumption[];
  /** With `showConfig`: what `--write-config-to` would write. Absent if the config is refused or not known. */
  readonly config?: unknown;
}

export interface Change {
  readonly file: string;
  /** A unified diff, with credentials hidden. */
  readonly diff: string;
  readonly written: boolean;
  /** For an object of the cluster: shell commands that make the change. schedkit never runs them. */
  readonly apply?: string;
}

/** What was read. */
export interface Coverage {
  /** Those that hold an object, or start or configure a scheduler. */
  readonly files: number;
  /** Those that were rendered. */
  readonly charts: number;
  readonly kustomizations: number;
  readonly cluster: boolean;
  readonly objects: number;
  readonly workloads: number;
  /** Roles and bindings. */
  readonly rbacObjects: number;
  readonly logLines?: number;
}

export interface Report {
  readonly schemaVersion: 1;
  readonly findings: readonly Finding[];
  readonly schedulers: readonly Scheduler[];
  readonly notChecked: readonly NotChecked[];
  /** Findings that a comment or an annotation silences. */
  readonly ignored: readonly (Location & { readonly rule: string; readonly reason: string })[];
  readonly read?: Coverage;
  /** With `fix` or `diff`: each fix, and each file that they change. */
  readonly fixes?: readonly {
    readonly rule: string;
    readonly summary: string;
    readonly widensAccess: boolean;
    readonly applied: boolean;
  }[];
  readonly changes?: readonly Change[];
  readonly baseline?: BaselineOutcome;
}

export interface ProofStep {
  readonly name: string;
  readonly status: 'passed' | 'failed' | 'skipped';
  readonly ms: number;
  /** For a failure, the server's or the scheduler's own words. */
  readonly messages: readonly string[];
  /** For a failure: the rules of `check` that foresaw it. */
  readonly predictedBy?: readonly string[];
}

export interface VerifyReport extends Report {
  readonly steps: readonly ProofStep[];
  /** With `keep`: each control plane that is still up. */
  readonly kept?: readonly {
    readonly kubeconfig: string;
    readonly directory: string;
    readonly pids: readonly number[];
  }[];
}
