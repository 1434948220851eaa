import { configTarget } from './bare-config.js';
import type { Distribution } from './distribution.js';
import { k0s } from './k0s.js';
import { kamaji } from './kamaji.js';
import { clusterApi } from './kubeadm/cluster-api.js';
import { kind } from './kubeadm/kind.js';
import { kubeadm } from './kubeadm/kubeadm.js';
import { microshift } from './microshift.js';
import type { Target } from './plan.js';
import { pod } from './pod/pod.js';
import { rancher } from './rancher/rancher.js';
import { systemd } from './systemd/systemd.js';
import { talos } from './talos.js';

export const DISTRIBUTIONS: readonly Distribution[] = [
  pod,
  kubeadm,
  kind,
  clusterApi,
  rancher,
  k0s,
  talos,
  kamaji,
  microshift,
  systemd,
];

export const TARGETS: ReadonlyMap<string, Target> = new Map([
  ['config', configTarget],
  ...DISTRIBUTIONS.flatMap(({ targets = {} }) => Object.entries(targets)),
]);
