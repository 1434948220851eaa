import type { Field } from '../../documents/field.js';
import { describeObject, type KubeObject } from '../../documents/objects.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { releaseIn } from '../../releases/version.js';
import { imageView, mountedView, nodeView, type Mount } from '../../setup/files.js';
import type { Launch, Wiring } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { volumeMounts } from '../../setup/volumes.js';
import type { Workload } from '../../setup/workload.js';
import type { Survey } from '../distribution.js';
import { flagInList, keyMountEdits } from '../pod/wiring.js';
import { commandLineOf, isForced, KUBECONFIG } from './arguments.js';

/** Where each kind keeps the same settings, under `spec`. */
export const KINDS = {
  TenantControlPlane: {
    apiVersion: 'kamaji.clastix.io/v1alpha1',
    args: 'controlPlane.deployment.extraArgs.scheduler',
    mounts: 'controlPlane.deployment.additionalVolumeMounts.scheduler',
    volumes: 'controlPlane.deployment.additionalVolumes',
    image: 'controlPlane.deployment.registrySettings.schedulerImage',
    deployment: 'controlPlane.deployment',
    version: 'kubernetes.version',
  },
  KamajiControlPlane: {
    apiVersion: 'controlplane.cluster.x-k8s.io/v1alpha2',
    args: 'scheduler.extraArgs',
    mounts: 'scheduler.extraVolumeMounts',
    volumes: 'deployment.extraVolumes',
    image: 'scheduler.containerImageName',
    deployment: 'deployment',
    version: 'version',
  },
};
export type Layout = (typeof KINDS)[keyof typeof KINDS];

const credentials: Mount = {
  path: '/etc/kubernetes',
  read: (relative) =>
    relative === 'scheduler.conf'
      ? { state: 'unknown', why: 'Kamaji creates it', provided: true, nodePath: KUBECONFIG }
      : {
          state: 'absent',
          why: 'Kamaji mounts a Secret over /etc/kubernetes that holds only scheduler.conf',
          remedy: 'Mount it under another folder.',
        },
};

const fieldOf = ({ field }: KubeObject, path: string): Field => field.get('spec', ...path.split('.'));

function wiringOf(object: KubeObject, layout: Layout): Wiring {
  const list = fieldOf(object, layout.args);
  const items = list.items.map((at) => ({ text: at.scalar ?? '', at, entry: at }));
  return {
    flag: (name, value) =>
      isForced(name)
        ? { summary: `Do without it: Kamaji always sets --${name} itself` }
        : { summary: `Set --${name} in spec.${layout.args}`, edits: flagInList(list, items, name, value) },
    mountKey: (name, key, path) => ({
      summary: `Add the ConfigMap ${name} to spec.${layout.volumes}, and its mount at ${path} to spec.${layout.mounts}`,
      edits: keyMountEdits(fieldOf(object, layout.mounts), fieldOf(object, layout.volumes), name, key, path),
    }),
  };
}

/** Kamaji names a Deployment after its control plane, and labels its pods so. */
export function isWorkloadOf({ object, spec, namespace }: Workload, plane: KubeObject): boolean {
  const label = spec.parent?.get('metadata', 'labels', 'kamaji.clastix.io/name').text;
  const name = label ?? (object.kind === 'Deployment' ? object.name : undefined);
  return (
    name === plane.name && namespace === plane.namespace && spec.get('containers').named('kube-scheduler') !== undefined
  );
}

/** The provider for Cluster API writes a TenantControlPlane of the same name, and Kamaji the Deployment. */
function isWrittenFrom({ pod, name }: Launch, plane: KubeObject): boolean {
  if (pod) return pod.container.get('name').text === 'kube-scheduler' && isWorkloadOf(pod.workload, plane);
  return plane.kind === 'KamajiControlPlane' && name === describeObject({ ...plane, kind: 'TenantControlPlane' });
}

export function launchOf(object: KubeObject, layout: Layout, { inventory, node, namespace: fallback }: Survey): Launch {
  const field = (key: keyof Layout) => fieldOf(object, layout[key]);
  const namespace = object.namespace ?? fallback;
  const at = field('args').exists ? field('args') : object.field.get('kind');
  const { args, problems } = commandLineOf(field('args'), at);
  const stock = (field('image').nonEmpty ?? 'kube-scheduler') === 'kube-scheduler';
  const sources = { inventory, namespace, node: nodeView(node, object.field.document.source) };
  const mounts = [credentials, ...volumeMounts(field('mounts'), field('volumes'), sources)];
  const [account, token] = [
    field('deployment').get('serviceAccountName'),
    field('deployment').get('automountServiceAccountToken'),
  ];
  return {
    name: describeObject({ ...object, namespace }),
    distribution: 'kamaji',
    title: 'Kamaji',
    at,
    args,
    build: stock ? 'stock' : 'unknown',
    release: releaseIn(field('version').scalar),
    files: mountedView(
      mounts,
      imageView(stock, mounts, `Add a volume to spec.${layout.volumes}, and a mount to spec.${layout.mounts}.`),
    ),
    mounts,
    workingDirectory: '/',
    ownKubeconfig: KUBECONFIG,
    account: {
      user: serviceAccountUser(namespace, account.nonEmpty ?? 'default'),
      at: account,
      disabledAt: token.value === false ? token : undefined,
      inManagementCluster: true,
    },
    primary: true,
    onControlPlaneHost: false,
    probedPort: DEFAULT_PORT,
    wiring: wiringOf(object, layout),
    generation: {
      wrote: (launch) => isWrittenFrom(launch, { ...object, namespace }),
      when: "Kamaji's next reconcile",
      rewrite: 'Apply the control plane; Kamaji then restarts its pods.',
      otherwise: `Make the change in the ${object.kind}, under spec.${layout.deployment}.`,
    },
    problems,
  };
}
