import { digestOf } from '../../documents/digest.js';
import { isDnsLabel } from '../../documents/names.js';
import { grantObjects } from '../../rbac/grant.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { yamlFile, type Target } from '../plan.js';
import { ownNameAndLease, schedulerContainer } from './container.js';
import { CONFIG_FOLDER } from './sites.js';

export const deploymentTarget: Target = {
  summary: 'A second scheduler: account, least RBAC, config and Deployment',
  takes: ['name', 'namespace', 'image', 'grants'],
  render(plan) {
    const profile = plan.config.get('profiles', 0, 'schedulerName').text ?? '';
    const {
      name = isDnsLabel(profile) && !/^(default|kube)-scheduler$/.test(profile) ? profile : 'second-scheduler',
      namespace = 'kube-system',
    } = plan.options;
    plan.require(['clientConnection', 'kubeconfig'], undefined, 'the pod connects as its ServiceAccount');
    ownNameAndLease(plan, name, namespace);
    const config = plan.configText();
    const metadata = { name, namespace };
    const labels = { 'app.kubernetes.io/name': name };
    const container = {
      ...schedulerContainer(plan, { config: `${CONFIG_FOLDER}/config.yaml` }, DEFAULT_PORT),
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
      },
      volumeMounts: [{ name: 'config', mountPath: CONFIG_FOLDER, readOnly: true }],
    };
    const deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas: 1,
        // Without an election, the old and the new pod of a rolling update would both bind pods.
        strategy: plan.electionOff ? { type: 'Recreate' } : undefined,
        selector: { matchLabels: labels },
        template: {
          // The scheduler reads its config only at start, so a new config must make a new pod.
          metadata: {
            labels,
            annotations: { 'schedkit/config-sha256': digestOf(config) },
          },
          spec: {
            serviceAccountName: name,
            securityContext: {
              runAsNonRoot: true,
              runAsUser: 65532,
              runAsGroup: 65532,
              seccompProfile: { type: 'RuntimeDefault' },
            },
            containers: [container],
            volumes: [{ name: 'config', configMap: { name } }],
          },
        },
      },
    };
    const roleName = (suffix: string, scope: string | undefined) =>
      (scope === namespace ? name : `${namespace}:${name}`) + suffix;
    const objects = [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      ...grantObjects(serviceAccountUser(namespace, name), plan.requests(), roleName),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'config.yaml': config } },
      deployment,
    ];
    const profiles = plan.effective().profiles.map(({ schedulerName }) => schedulerName);
    return {
      files: [yamlFile('scheduler.yaml', ...objects)],
      steps: [
        ...(['kube-system', 'default'].includes(namespace)
          ? []
          : [`Create the namespace if it is new: kubectl create namespace ${namespace}`]),
        'Apply it; a changed config restarts the pod by itself: kubectl apply -f scheduler.yaml',
        `Wait for it: kubectl -n ${namespace} rollout status deployment/${name}`,
        `Send pods to it with spec.schedulerName: ${profiles.join(' or ')}`,
      ],
    };
  },
};
