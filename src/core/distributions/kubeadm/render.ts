import posix from 'path-browserify';
import { toYaml } from '../../documents/emit.js';
import { isOnPath } from '../../setup/container/program.js';
import { COPY_TO_NODES, yamlFile, type Plan, type RenderedFile, type Target } from '../plan.js';
import { apiVersionFor } from './api-versions.js';
import { KUBEADM_KUBECONFIG } from './manifest.js';
import { USUAL_PATCHES } from './patches/files.js';

export { KUBEADM_KUBECONFIG };
export const KUBEADM_CONFIG = '/etc/kubernetes/scheduler-config.yaml';

export const STORE_IN_CLUSTER =
  'So that it survives kubeadm upgrade, copy the scheduler section of kubeadm.yaml into the stored ClusterConfiguration: kubectl -n kube-system edit configmap kubeadm-config';

export function schedulerSection(plan: Plan, asList: boolean, path = KUBEADM_CONFIG): object {
  // kubeadm's own --leader-elect=true would beat the file.
  const flags = { config: path, ...(plan.electionOff ? { 'leader-elect': 'false' } : {}) };
  return {
    extraArgs: asList ? Object.entries(flags).map(([name, value]) => ({ name, value })) : flags,
    extraVolumes: [
      {
        name: 'scheduler-config',
        hostPath: path,
        mountPath: path,
        readOnly: true,
        pathType: 'File',
      },
    ],
  };
}

export function imagePatch(plan: Plan) {
  // kubeadm's command is the bare name, and a patch could only replace it together with all the flags.
  const binary = plan.contents?.binary;
  const env = binary && !isOnPath(binary) ? [{ name: 'PATH', value: posix.dirname(binary) }] : undefined;
  const container = { name: 'kube-scheduler', image: plan.image, env, securityContext: plan.asRoot };
  return { spec: { containers: [container] } } as const;
}

export function kubeadmFiles(plan: Plan): RenderedFile[] {
  const apiVersion = apiVersionFor(plan.release.minor);
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    kubernetesVersion: plan.version,
    scheduler: schedulerSection(plan, apiVersion.endsWith('v1beta4')),
  };
  if (plan.options.image === undefined) return [yamlFile('kubeadm.yaml', cluster)];
  plan.notes.push(
    `kubeadm sets one component's image only by a patch: pass --patches ${USUAL_PATCHES} to every kubeadm join and kubeadm upgrade.`,
  );
  return [
    yamlFile('kubeadm.yaml', cluster, { apiVersion, kind: 'InitConfiguration', patches: { directory: USUAL_PATCHES } }),
    yamlFile(`${USUAL_PATCHES}/kube-scheduler+strategic.yaml`, imagePatch(plan)),
  ];
}

export const kubeadmTarget: Target = {
  summary: 'The config, and a ClusterConfiguration that passes and mounts it',
  takes: ['image', 'grants'],
  render(plan) {
    plan.useKubeconfig(KUBEADM_KUBECONFIG);
    return plan.withUserRbac({
      files: [plan.configFile(KUBEADM_CONFIG), ...kubeadmFiles(plan)],
      steps: [
        COPY_TO_NODES,
        'kubeadm.yaml holds only what concerns the scheduler, and kubeadm would lose your other settings if it were run on it. Merge it into your own kubeadm config, or have that done: schedkit render kubeadm --into YOUR-CONFIG',
        'For a new cluster: kubeadm init --config YOUR-CONFIG',
        'In a running cluster, rewrite the pod on each node, which restarts the scheduler: kubeadm init phase control-plane scheduler --config YOUR-CONFIG',
        STORE_IN_CLUSTER,
      ],
    });
  },
};

export const RECREATE_KIND = 'After a change to the config, restart by deleting and creating the cluster.';

export const kindTarget: Target = {
  summary: 'The config, and a kind cluster that mounts it into the node and the pod',
  takes: ['grants'],
  render(plan) {
    plan.useKubeconfig(KUBEADM_KUBECONFIG);
    // Without an apiVersion, kind applies a map of extraArgs to v1beta3 and v1beta4 alike.
    const patch = toYaml({ kind: 'ClusterConfiguration', scheduler: schedulerSection(plan, false) });
    const extraMounts = [{ hostPath: `./host${KUBEADM_CONFIG}`, containerPath: KUBEADM_CONFIG, readOnly: true }];
    const cluster = {
      apiVersion: 'kind.x-k8s.io/v1alpha4',
      kind: 'Cluster',
      kubeadmConfigPatches: [patch],
      nodes: [{ role: 'control-plane', extraMounts }],
    };
    const { files, steps } = plan.withUserRbac({
      files: [plan.configFile(KUBEADM_CONFIG), yamlFile('kind.yaml', cluster)],
      steps: [],
    });
    const create = 'In the output folder, since the mount is relative to it: kind create cluster --config kind.yaml';
    return {
      files,
      steps: [
        create,
        ...steps,
        RECREATE_KIND,
        'For a cluster config that you have already: schedkit render kind --into YOUR-CONFIG',
      ],
    };
  },
};
