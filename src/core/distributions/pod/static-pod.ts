import { DEFAULT_PORT } from '../../setup/setup.js';
import { kubeconfigFlags } from '../arguments.js';
import { KUBEADM_CONFIG, KUBEADM_KUBECONFIG, kubeadmFiles, STORE_IN_CLUSTER } from '../kubeadm/render.js';
import { COPY_TO_NODES, yamlFile, type Target } from '../plan.js';
import { ownNameAndLease, schedulerContainer } from './container.js';
import { RESTART_STATIC_POD } from './sites.js';

export const staticPodTarget: Target = {
  summary: "A static pod that replaces kubeadm's scheduler; with --name, a second one beside it",
  takes: ['name', 'image', 'grants'],
  render(plan) {
    const { name = 'kube-scheduler' } = plan.options;
    const primary = name === 'kube-scheduler';
    const configPath = primary ? KUBEADM_CONFIG : `/etc/kubernetes/${name}-config.yaml`;
    const port = primary ? DEFAULT_PORT : DEFAULT_PORT + 1;
    plan.useKubeconfig(KUBEADM_KUBECONFIG);
    if (!primary) ownNameAndLease(plan, name, 'kube-system');
    const flags = {
      config: configPath,
      ...kubeconfigFlags(KUBEADM_KUBECONFIG),
      'bind-address': '127.0.0.1',
      'secure-port': String(port),
    };
    const files = Object.entries({ kubeconfig: KUBEADM_KUBECONFIG, config: configPath });
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace: 'kube-system', labels: { component: name, tier: 'control-plane' } },
      spec: {
        hostNetwork: true,
        priorityClassName: 'system-node-critical',
        securityContext: { seccompProfile: { type: 'RuntimeDefault' } },
        containers: [
          {
            ...schedulerContainer(plan, flags, port, '127.0.0.1'),
            securityContext: plan.asRoot,
            volumeMounts: files.map(([volume, mountPath]) => ({ name: volume, mountPath, readOnly: true })),
          },
        ],
        volumes: files.map(([volume, path]) => ({ name: volume, hostPath: { path, type: 'File' } })),
      },
    };
    const manifest = { ...yamlFile(`/etc/kubernetes/manifests/${name}.yaml`, pod), mode: 0o600 };
    return plan.withUserRbac({
      files: [plan.configFile(configPath), manifest, ...(primary ? kubeadmFiles(plan) : [])],
      steps: [
        `${COPY_TO_NODES} Keep any backup outside /etc/kubernetes/manifests: the kubelet reads every file there.`,
        RESTART_STATIC_POD,
        primary ? STORE_IN_CLUSTER : 'kubeadm upgrade leaves this pod alone: render it again for the new release.',
      ],
    });
  },
};
