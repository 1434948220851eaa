import type { Field } from '../documents/field.js';
import type { Inventory, KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { NodeFiles } from '../setup/files.js';
import type { Image } from '../setup/image.js';
import type { Launch } from '../setup/launch.js';
import type { Workload } from '../setup/workload.js';
import type { Gap } from '../statement.js';
import type { Target } from './plan.js';

/** All that was read for one cluster. */
export interface Survey {
  readonly inventory: Inventory;
  readonly workloads: readonly Workload[];
  readonly sources: readonly Source[];
  readonly node: NodeFiles;
  /** For objects that name none. */
  readonly namespace: string;
  /** Knows the images of every distribution. */
  readonly readImage: (reference: string) => Image;
  /** Whether some distribution creates this file on its nodes. */
  readonly isCreatedOnNodes: (path: string) => boolean;
  /** Whether one creates it for root alone. */
  readonly isRootOnly: (path: string | undefined) => boolean;
}

/** A custom resource that describes a scheduler in a running cluster. */
export interface LiveKind {
  readonly apiVersion: string;
  readonly kind: string;
  /** The name of its CustomResourceDefinition. */
  readonly definition: string;
}

/** One way of starting a scheduler. It declares all that is its own, so that no other file needs to name it. */
export interface Distribution {
  /** The schedulers that it starts, and what of its own it could not follow. */
  readonly recognise: (survey: Survey) => (Launch | Gap)[];
  readonly targets?: Readonly<Record<string, Target>>;

  /** Where under `--host-root` it is described. */
  readonly locations?: readonly string[];
  /** The paths of its files, which are read whatever their extension and content. */
  readonly files?: RegExp;
  /** Whether a text is in a format of its own, and no YAML. */
  readonly hasOwnFormat?: (source: Source) => boolean;
  /** A key that shows a YAML file without a kind to be one of its own. */
  readonly marker?: RegExp;
  /** The kinds that `recognise` reads, whether or not an object of them changes the scheduler. */
  readonly kinds?: readonly { readonly group: string; readonly kind: string }[];
  readonly liveKinds?: readonly LiveKind[];
  /** The accounts and the RBAC that its operator creates for these objects: for its launches, or for their alternatives. */
  readonly implies?: (inventory: Inventory, isAlternative: boolean) => KubeObject[];
  /** The ConfigMap of kube-system in which a cluster keeps the settings of a mirror pod that `isStaticPod` knows. */
  readonly storedIn?: string;
  /** The pod volumes, outside workloads, from which its schedulers may take their config. */
  readonly volumes?: (object: KubeObject) => Field | undefined;

  /** The paths at which it keeps the scheduler's kubeconfig. */
  readonly kubeconfigs?: RegExp;
  /** The paths of the files that it creates on a node. */
  readonly creates?: RegExp;
  /** The paths of the credentials that it creates on a node for root alone, with mode 0600. */
  readonly rootOnly?: RegExp;
  /** The folders from which its kubelet reads static pods. */
  readonly kubeletFolders?: RegExp;
  /** Whether a pod is built like one of its static pods. */
  readonly isStaticPod?: (pod: KubeObject) => boolean;
  /** The repositories of its images that hold kube-scheduler unchanged. */
  readonly stockImages?: RegExp;
}
