import type { Build } from '../config/registry.js';
import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import type { SignalKind } from '../logs/events.js';
import type { ReleaseRange } from '../releases/history.js';
import type { Assumption, Gap, Statement } from '../statement.js';
import type { Argument } from './argv.js';
import type { FileView, Mount } from './files.js';
import type { Image } from './image.js';
import type { Workload } from './workload.js';

/** Something wrong that a reader of the input met, for a rule to report. */
export interface Problem extends Statement {
  readonly at: Place;
  readonly edits?: readonly Edit[];
  /** The first minor release on which it is one. Default: it is on all. */
  readonly since?: number;
  /** What the scheduler's log will show of it. */
  readonly signal?: SignalKind;
}

/** The service account whose token a pod gets. */
export interface PodAccount {
  readonly user: string;
  readonly at: Field;
  /** The setting that keeps the token from being mounted. */
  readonly disabledAt?: Field;
  /** The pod runs in a management cluster, and not in the one that it should schedule. */
  readonly inManagementCluster?: boolean;
}

/** A change in a launcher's own terms. */
export interface Amendment {
  /** A sentence without its full stop, such as "Add config to scheduler.extraArgs". */
  readonly summary: string;
  /** Absent where it cannot be made for the user. */
  readonly edits?: readonly Edit[];
}

/** How the user's own files change what a scheduler is given. */
export interface Wiring {
  /** Passes a flag, in place of any value that it has. */
  readonly flag: (name: string, value: string) => Amendment;
  /** Mounts a path of the node, read-only. `type` is a hostPath type. */
  readonly mount?: (hostPath: string, mountPath: string, type: string | undefined) => Amendment;
  /** Mounts one key of a ConfigMap in the pod's namespace, as a file. */
  readonly mountKey?: (configMap: string, key: string, mountPath: string) => Amendment;
}

/** How a tool writes a scheduler's pod from its own settings, again and again. */
export interface Generation {
  /** Whether the launch of a pod or a workload is one that the tool wrote from these settings. */
  readonly wrote: (pod: Launch) => boolean;
  /** When it writes it again, such as "the next kubeadm upgrade". */
  readonly when: string;
  /** A sentence on how to have it written now. */
  readonly rewrite: string;
  /** A sentence on how to keep an edit for which the wiring has no means. */
  readonly otherwise: string;
  /** The flags, gates and mount paths that the tool may add beyond those of the launch. */
  readonly ownFlags?: RegExp;
  readonly ownGates?: RegExp;
  readonly ownMounts?: RegExp;
  /** The pod that it writes, where all of that is known. */
  readonly pod?: Field;
  /** Something that is not in the input may change the pod too, so a difference shows no hand edit. */
  readonly isPartial?: boolean;
}

/** How a distribution starts one scheduler: all that the rest needs to know of the distribution. */
export interface Launch {
  readonly name: string;
  readonly distribution: string;
  /** The distribution's name in a sentence. */
  readonly title: string;
  readonly at: Place;
  /** The documents that it was read from, where there may be several. */
  readonly readFrom?: readonly Place[];
  /** The words after the program, with the distribution's own. */
  readonly args: readonly Argument[];
  readonly build: Build;
  readonly image?: Image;
  /** Where the input names the image. */
  readonly imageAt?: Field;
  /** The path by which the distribution starts the scheduler in any image. */
  readonly program?: string;
  /** The release that the input states, such as `1.34`. */
  readonly release?: string;
  /** Where it states none: the releases that its form allows, and one that something in it hints at. */
  readonly releases?: ReleaseRange;
  /** The releases that its installer gives. It is taken to be one of them, unless its config shows an older one. */
  readonly installedReleases?: ReleaseRange;
  readonly likelyRelease?: string;
  readonly files: FileView;
  /** Whether a distribution creates this file of the node for root alone. */
  readonly isRootOnly?: (nodePath: string | undefined) => boolean;
  readonly mounts?: readonly Mount[];
  /** What a relative path is resolved against, where the input fixes that. */
  readonly workingDirectory?: string;
  /** Where the distribution keeps the scheduler's kubeconfig, as the scheduler sees it. */
  readonly ownKubeconfig?: string;
  /** Absent where no token can be mounted: a host process or a static pod. */
  readonly account?: PodAccount;
  /** It is the cluster's own scheduler, and not a second one. */
  readonly primary: boolean;
  /** It shares the network of a control plane node. */
  readonly onControlPlaneHost: boolean;
  /** It is a process of the node, for which no pod stands. */
  readonly isProcess?: boolean;
  /** The labels of the static pod that the distribution writes for it, where they are known. */
  readonly podLabels?: Readonly<Record<string, string>>;
  /** The distribution may give it a serving certificate, by flags that `args` leaves out. */
  readonly mayHaveCertificate?: boolean;
  /** The cluster's DNS domain, where the distribution's settings state it. */
  readonly clusterDomain?: Pick<Argument, 'text' | 'at'>;
  /** A config that no flag names: a file by itself, or a part of another document whose header and kubeconfig the distribution supplies. */
  readonly givenConfig?: { readonly file: Source } | { readonly inline: Field };
  /** Nothing in the input starts it. */
  readonly bare?: boolean;
  readonly pod?: { readonly workload: Workload; readonly container: Field };
  /** The distribution probes this port, whatever the flags say. */
  readonly probedPort?: number;
  readonly wiring?: Wiring;
  readonly generation?: Generation;
  readonly problems?: readonly Problem[];
  readonly gaps?: readonly Gap[];
  /** What was guessed in recognising it. */
  readonly assumes?: readonly Assumption[];
  /** What is otherwise when it is read as a release that the input does not state. */
  readonly onRelease?: (release: string, isAssumed?: boolean) => Partial<Launch>;
  /** How it would be started if a guess were wrong. */
  readonly alternatives?: readonly { readonly unless: Assumption; readonly launch: Launch }[];
}
