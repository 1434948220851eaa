import posix from 'path-browserify';
import type { Certificates } from '../config/certificates.js';
import type { Field } from '../documents/field.js';
import { fileOf, type Place } from '../documents/locate.js';
import type { Inventory, KubeObject } from '../documents/objects.js';
import type { SyntaxProblem } from '../documents/parse.js';
import type { Source, Span } from '../documents/source.js';
import type { Policy } from '../rbac/policy.js';
import type { Learnt, Release } from '../releases/release.js';
import type { NodeFiles } from '../setup/files.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';
import type { Assumption } from '../statement.js';

/** A file that cannot be read, with the further places in it that have the same cause. */
export interface BrokenFile extends Omit<SyntaxProblem, 'code'> {
  /** `flattened` is YAML that parses, although it has lost its indentation. */
  readonly code: SyntaxProblem['code'] | 'flattened';
  readonly others: readonly Span[];
}

/** A chart or a kustomization that gave no manifests. */
export interface FailedRender {
  /** The name of its folder. */
  readonly name: string;
  /** The user named that folder, and did not only meet it. */
  readonly isNamed: boolean;
  readonly code: 'missing-tool' | 'remote' | 'missing-dependency' | 'missing-file' | 'outside-file' | 'tool-failed';
  /** A clause: the tool's own words, or why it was not run. */
  readonly why: string;
  /** The entry of which that is said, if it is said of one. */
  readonly at?: Span;
  /** Its Chart.yaml or kustomization. */
  readonly definition: Source;
  /** The files that the tool reads as YAML. */
  readonly files: readonly Source[];
  /** The file that breaks it whatever its values are, if the tool shows one. */
  readonly culprit?: { readonly at: Span; readonly cause: string };
}

/** A manifest that lies beside a kustomization, and that nothing in the input lists. */
export interface Unlisted {
  readonly source: Source;
  readonly kustomization: Source;
  readonly objects: readonly KubeObject[];
  /** It is left out by mistake, or on purpose, or it may be applied apart. Only in the last case is it read. */
  readonly reading: 'slip' | 'unused' | 'apart';
  /** What shows a slip: one of its objects names a listed one, as `Kind/name`, or the reverse. */
  readonly tie?: { readonly at: Field; readonly object: KubeObject; readonly names: string };
}

/** RBAC that is in the input but not in a scope's policy: a template, a broken file, or a variant that was left out. */
export interface UnreadRbac {
  readonly source: Source;
  /** Its objects, where they could be read. */
  readonly objects?: readonly KubeObject[];
}

/** One scheduler, of which the input has both the pod and the settings from which a tool writes that pod. */
export interface Lineage<Side = SchedulerSetup> {
  readonly running: Side;
  /** As it will be when the tool has written it again. */
  readonly generated: Side;
  /** What is assumed in taking the two to be one. */
  readonly assumes: readonly Assumption[];
}

/** All that is known of one cluster. Rules read it, and change nothing. */
export interface Scope {
  readonly sources: readonly Source[];
  readonly broken: readonly BrokenFile[];
  readonly failedRenders: readonly FailedRender[];
  readonly unlisted: readonly Unlisted[];
  readonly inventory: Inventory;
  readonly node: NodeFiles;
  readonly workloads: readonly Workload[];
  /** The workloads that run as a user. */
  readonly runAs: (user: string) => readonly Workload[];
  /** Of a lineage this has the running side, and after an upgrade the generated one. */
  readonly setups: readonly SchedulerSetup[];
  readonly lineages: readonly Lineage[];
  /** The API server's release, where an option, the cluster or its own scheduler states it. */
  readonly clusterRelease?: Release;
  /** The best guess where none does. */
  readonly release: Release;
  readonly learnt: Learnt;
  readonly policy: Policy;
  /** The policy with the built-in roles that this scheduler will meet. */
  readonly policyFor: (setup: SchedulerSetup) => Policy;
  readonly unreadRbac: readonly UnreadRbac[];
  /** A cluster was read, and with `whole` all of its RBAC. */
  readonly live: 'whole' | 'partial' | undefined;
  /** The inventory has every CustomResourceDefinition of the cluster. */
  readonly hasAllDefinitions: boolean;
  readonly certificates: Certificates;
  /** The moment of which the objects show the state. */
  readonly now: Date;
  /** What is assumed of the cluster itself. */
  readonly assumes: readonly Assumption[];
  /** What is assumed in taking an object to be in the namespace that it is read in. */
  readonly namespaceAssumed: (object: Field) => Assumption[];
}

/** The assumption that two places are for one cluster, unless they stand together in a folder, on a node or in a cluster. */
export function togetherAssumed({ node }: Scope, first: Place, second: Place): Assumption[] {
  const [one, other] = [fileOf(first), fileOf(second)];
  const homeOf = (source: Source) =>
    node.pathOf(source) ? 'the node' : source.renderer ? source.path : posix.dirname(source.path ?? '');
  if (homeOf(one) === homeOf(other) || [one, other].some(({ origin }) => origin === 'cluster')) return [];
  // A path with no extension is a rendered folder.
  const appliersOf = (source: Source) =>
    source.appliedFrom?.map((path) => (posix.extname(path) ? posix.dirname(path) : path)) ?? [homeOf(source)];
  const appliers = new Set(appliersOf(one));
  return appliersOf(other).some((place) => appliers.has(place)) ? [] : [pairing(one.name, other.name)];
}

export const pairing = (one: string, other: string): Assumption => ({
  kind: 'pairing',
  assumed: `${one} goes with ${other}`,
  settle: 'check only the paths that go together',
});

/** The setups with both sides of each lineage. */
export const everySetup = ({ setups, lineages }: Scope): SchedulerSetup[] => [
  ...new Set([...setups, ...lineages.flatMap(({ running, generated }) => [running, generated])]),
];
