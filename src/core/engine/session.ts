import type { Certificates } from '../config/certificates.js';
import type { ExternalPlugin } from '../config/scheduler-plugins.js';
import type { FailedRender, Unlisted } from '../diagnosis/scope.js';
import type { KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { Unfollowed } from '../gitops/delivery.js';
import type { Learnt } from '../releases/release.js';
import type { NodeFiles } from '../setup/files.js';
import type { Gap, Severity } from '../statement.js';
import type { Draft } from './draft.js';

/** A file that was met, whether or not it was read. */
export interface Entry {
  /** Absolute, as it was reached. */
  readonly path: string;
  /** As findings show it. */
  readonly name: string;
}

/** The port through which the core reaches files. */
export interface Files {
  /** Every file that was met, since a node's path may mean any of them. */
  readonly entries: readonly Entry[];
  /** Nothing, if it cannot be read. */
  read(entry: Entry): Source | undefined;
  /** The node's own files, if a folder stands for its `/`. */
  readonly root?: NodeFiles;
  /** Writes all of a draft's edits, or throws. */
  write(draft: Draft): void;
}

/** What was read, before any of it is understood. */
export interface Input {
  readonly sources: readonly Source[];
  /** The files and folders that the user named. */
  readonly named: ReadonlySet<string | undefined>;
  readonly files: Files;
  readonly failedRenders: readonly FailedRender[];
  readonly unlisted?: readonly Unlisted[];
  /** For each Flux or Argo CD object that was tried, by `keyOfInstaller`: those of its parts that were not followed. */
  readonly unfollowed?: ReadonlyMap<string, readonly Unfollowed[]>;
  readonly gaps: readonly Gap[];
}

/** What was read from a running cluster. */
export interface LiveCluster {
  readonly objects: readonly KubeObject[];
  readonly unread: readonly Gap[];
  /** All four kinds of RBAC object were read. */
  readonly wholeRbac: boolean;
  /** Its CustomResourceDefinitions were read. */
  readonly wholeDefinitions?: boolean;
  /** The kinds of which not all objects could be read. */
  readonly unreadKinds?: ReadonlySet<string>;
  /** The server's clock when the reading began. */
  readonly time?: Date;
  /** That of the kubeconfig's context. */
  readonly namespace?: string;
  /** The end of a container's log, or why it cannot be had. */
  readonly logOf?: (pod: KubeObject, container: string, isPrevious: boolean) => Promise<string | Gap>;
}

/** What the project file says of findings. */
export interface ProjectSettings {
  readonly severities: ReadonlyMap<string, Severity | 'off'>;
  readonly plugins: ReadonlyMap<string, ExternalPlugin>;
  /** The baseline file, as a path from the working directory. */
  readonly baseline?: string;
}

/** All that the engine works on. */
export interface Session {
  readonly input: Input;
  readonly cluster?: LiveCluster;
  readonly project: ProjectSettings;
  readonly certificates: Certificates;
  /** What certificates are judged against. */
  readonly now: Date;
  readonly learnt: Learnt;
  /** The schedulers' release, if the user stated it. */
  readonly release?: string;
  /** The API server's release, if the user or the cluster stated it. */
  readonly clusterRelease?: string;
  /** For objects that name none, if the user stated it. */
  readonly namespace?: string;
  /** The image and the gates of a config that nothing in the input starts. */
  readonly image?: string;
  readonly featureGates?: Readonly<Record<string, boolean>>;
}
