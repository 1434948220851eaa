import { configTarget } from './bare-config.js';
import { clusterApi } from './cluster-api.js';
import type { Distribution } from './distribution.js';
import { k0s } from './k0s.js';
import { kamaji } from './kamaji.js';
import { kind } from './kind.js';
import { kubeadm } from './kubeadm.js';
import { microshift } from './microshift.js';
import type { Target } from './plan.js';
import { pod } from './pod.js';
import { rancher } from './rancher.js';
import { systemd } from './systemd.js';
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
