// What the distributions declare, as questions that the rest can ask without naming any of them.
import posix from 'path-browserify';
import type { Field } from '../documents/field.js';
import type { KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { imageOf, type Image } from '../setup/image.js';
import { isMirrorPod, type StaticPodEvidence } from '../setup/workload.js';
import type { Assumption } from '../statement.js';
import { DISTRIBUTIONS } from './index.js';

type PatternKey = 'files' | 'marker' | 'kubeconfigs' | 'creates' | 'rootOnly' | 'kubeletFolders' | 'stockImages';

const patternsOf = (key: PatternKey) => DISTRIBUTIONS.flatMap((distribution) => distribution[key] ?? []);

function matcherOf(key: PatternKey): (text: string | undefined) => boolean {
  const patterns = patternsOf(key);
  return (text = '') => patterns.some((pattern) => pattern.test(text));
}

export const NODE_LOCATIONS = DISTRIBUTIONS.flatMap(({ locations = [] }) => locations);
export const LIVE_KINDS = DISTRIBUTIONS.flatMap(({ liveKinds = [] }) => liveKinds);

export const isWellKnownKubeconfig = matcherOf('kubeconfigs');
export const isCreatedOnNodes = matcherOf('creates');
export const isRootOnly = matcherOf('rootOnly');
export const hasDistributionMarker = matcherOf('marker');
const isOwnFile = matcherOf('files');
const isKubeletFolder = matcherOf('kubeletFolders');

/** A kubelet reads every file of its folder whose name does not start with a dot. */
export const isKubeletFile = (path: string | undefined = ''): boolean =>
  isKubeletFolder(posix.dirname(path)) && !posix.basename(path).startsWith('.');

export const isDistributionFile = (path: string | undefined): boolean => isOwnFile(path) || isKubeletFile(path);

export const hasOwnFormat = (source: Source): boolean =>
  DISTRIBUTIONS.some((distribution) => distribution.hasOwnFormat?.(source));

export const isDistributionKind = (object: KubeObject): boolean =>
  DISTRIBUTIONS.some(({ kinds = [] }) =>
    kinds.some(({ group, kind }) => object.kind === kind && object.group === group),
  );

export const readImage = (reference: string): Image => imageOf(reference, patternsOf('stockImages'));

export const volumesOutsideWorkloads = (object: KubeObject): Field[] =>
  DISTRIBUTIONS.flatMap(({ volumes }) => volumes?.(object) ?? []);

/** The ConfigMaps of kube-system that hold the settings from which a pod was written. */
export const storedSettingsOf = (pod: KubeObject): string[] =>
  DISTRIBUTIONS.flatMap(({ storedIn, isStaticPod }) => (storedIn && isStaticPod?.(pod) ? storedIn : []));

/** Names that people give to a folder of static pods, and to one of any manifests. */
const STATIC_POD_FOLDER = /(^|\/)(pod-manifests|kubelet\.d|static-pods?)$/;
const MANIFEST_FOLDER = /(^|\/)kubernetes\/manifests$/;

/** Nothing, for a pod that is sent to the API server. */
export function asStaticPod(pod: KubeObject): StaticPodEvidence | undefined {
  const { path = '', name } = pod.field.document.source;
  const onHostNetwork = pod.field.get('spec', 'hostNetwork').value === true;
  const folder = posix.dirname(path);
  const inKubeletFolder =
    isKubeletFile(path) || STATIC_POD_FOLDER.test(folder) || (MANIFEST_FOLDER.test(folder) && onHostNetwork);
  // A pod that the API server has stored without the mirror annotation did not come from a file.
  const builtLikeOne =
    !pod.field.get('metadata', 'uid').exists && DISTRIBUTIONS.some(({ isStaticPod }) => isStaticPod?.(pod));
  if (isKubeletFile(path) || isMirrorPod(pod) || builtLikeOne) return { inKubeletFolder, assumes: [] };
  const assumption: Assumption = {
    kind: 'static-pod',
    assumed: `a kubelet reads ${name} as a static pod, as the name of its folder suggests`,
    settle: 'give --host-root, with the file at its path on the node',
  };
  return inKubeletFolder ? { inKubeletFolder, assumes: [assumption] } : undefined;
}
