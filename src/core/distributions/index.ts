import { configTarget } from './bare-config.js';
import { configSites } from './config-sites.js';
import type { Distribution } from './distribution.js';
import { gardener } from './gardener.js';
import { k0s } from './k0s/k0s.js';
import { k0smotron } from './k0s/k0smotron.js';
import { kamaji } from './kamaji/kamaji.js';
import { kops } from './kops/kops.js';
import { clusterApi } from './kubeadm/cluster-api.js';
import { kind } from './kubeadm/kind.js';
import { kubeadm } from './kubeadm/kubeadm.js';
import { kubespray } from './kubespray/kubespray.js';
import { microshift } from './microshift.js';
import { openshift } from './openshift.js';
import type { Target } from './plan.js';
import { pod } from './pod/pod.js';
import { k3d } from './rancher/k3d.js';
import { provisioning } from './rancher/provisioning.js';
import { rancher } from './rancher/rancher.js';
import { systemd } from './systemd/systemd.js';
import { talos } from './talos/talos.js';
import { vcluster } from './vcluster/vcluster.js';

export const DISTRIBUTIONS: readonly Distribution[] = [
  pod,
  kubeadm,
  kind,
  clusterApi,
  rancher,
  provisioning,
  k3d,
  k0s,
  k0smotron,
  talos,
  kamaji,
  microshift,
  systemd,
  kops,
  kubespray,
  openshift,
  gardener,
  vcluster,
];

export const TARGETS: ReadonlyMap<string, Target> = new Map([
  ['config', { ...configTarget, sites: configSites }],
  ...DISTRIBUTIONS.flatMap(({ targets = {} }) => Object.entries(targets)),
]);
