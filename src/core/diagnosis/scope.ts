import type { Certificates } from '../config/certificates.js';
import type { Inventory } from '../documents/objects.js';
import type { SyntaxProblem } from '../documents/parse.js';
import type { Source } from '../documents/source.js';
import type { Policy } from '../rbac/policy.js';
import type { Release } from '../releases/release.js';
import type { NodeFiles } from '../setup/files.js';
import type { NotChecked } from '../setup/launch.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';

/** All that is known of one cluster. */
export interface Scope {
  readonly sources: readonly Source[];
  readonly broken: readonly SyntaxProblem[];
  readonly inventory: Inventory;
  readonly node: NodeFiles;
  readonly workloads: readonly Workload[];
  /** The workloads that run as a user. */
  readonly runAs: (user: string) => readonly Workload[];
  readonly setups: readonly SchedulerSetup[];
  /** The API server's release, where an option, the cluster or its own scheduler states it. */
  readonly clusterRelease?: Release;
  /** The best guess where none does. */
  readonly release: Release;
  readonly policy: Policy;
  /** The policy with the built-in roles that this scheduler will meet. */
  readonly policyFor: (setup: SchedulerSetup) => Policy;
  /** `whole`: a cluster's RBAC was read. `partial`: some of the input's could not be. */
  readonly rbac: 'whole' | 'input' | 'partial';
  readonly certificates: Certificates;
  readonly live: boolean;
  /** A folder has several files that define one object, and this is one guess at which go together. */
  readonly guessed: boolean;
  readonly skip: (entry: NotChecked) => void;
}
