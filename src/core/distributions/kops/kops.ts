import type { Distribution } from '../distribution.js';
import { KOPS_FILES, launchOf } from './launch.js';
import { clustersIn, GROUPS } from './objects.js';
import { kopsTarget } from './render.js';

export const kops: Distribution = {
  recognise: (survey) => clustersIn(survey).map((cluster) => launchOf(cluster, survey)),
  targets: { kops: kopsTarget },
  kinds: GROUPS.flatMap((group) => ['Cluster', 'InstanceGroup'].map((kind) => ({ group, kind }))),
  kubeconfigs: /^\/var\/lib\/kube-scheduler\/kubeconfig$/,
  creates: KOPS_FILES,
  rootOnly: /^\/var\/lib\/kube-scheduler\/kubeconfig$/,
};
