// The kinds that bear on placement, and the fields of each that do. Nothing else of an object is sent or saved.
import { SCHEDULER_PLUGINS } from '../config/scheduler-plugins.js';
import { isList, isMapping, type Field } from '../documents/field.js';
import type { KubeObject } from '../documents/objects.js';
import type { Resources } from '../rbac/resources.js';

/** The whole value, some of its keys, or what a function makes of it. Keys apply to each item of a list. */
export type Kept = true | { readonly [key: string]: Kept } | ((field: Field) => unknown);

export function keptOf(field: Field, kept: Kept): unknown {
  if (!field.exists) return undefined;
  if (kept === true) return field.value;
  if (typeof kept === 'function') return kept(field);
  if (isList(field.value)) return field.items.map((item) => keptOf(item, kept));
  // A value of the wrong type is left for the server to refuse, without its text.
  if (!isMapping(field.value)) return 'invalid';
  const result: Record<string, unknown> = {};
  for (const key of Object.keys(field.value)) {
    const value = Object.hasOwn(kept, key) ? keptOf(field.get(key), kept[key] ?? true) : undefined;
    if (value !== undefined) result[key] = value;
  }
  return result;
}

const whole = (keys: string): Record<string, Kept> => Object.fromEntries(keys.split(' ').map((key) => [key, true]));

const READ_ANNOTATION =
  /^(kubernetes\.io\/config\.mirror$|((volume|storageclass)(\.beta)?|pv|storage\.alpha|resource)\.kubernetes\.io\/|[^/]*scheduling\.x-k8s\.io\/)/;

/** The annotations that a scheduler or its known plugins read. */
export const readAnnotations: Kept = (field) =>
  Object.fromEntries(Object.entries(field.mapping).filter(([key]) => READ_ANNOTATION.test(key)));

export interface PlacementKind {
  readonly group: string;
  readonly kind: string;
  readonly resource: string;
  readonly namespaced: boolean;
  /** Without the metadata. */
  readonly fields: Readonly<Record<string, Kept>>;
  /** Present if it takes a CustomResourceDefinition. */
  readonly versions?: readonly string[];
}

export const METADATA = {
  ...whole('name generateName namespace labels creationTimestamp deletionTimestamp'),
  ownerReferences: whole('apiVersion kind name controller'),
};

/** The disks that a node can attach only so many of, or that two pods cannot share. */
const DISKS = {
  gcePersistentDisk: whole('pdName readOnly'),
  awsElasticBlockStore: whole('volumeID readOnly'),
  azureDisk: whole('diskName diskURI kind readOnly'),
  cinder: whole('volumeID readOnly'),
  vsphereVolume: whole('volumePath'),
  portworxVolume: whole('volumeID readOnly'),
  iscsi: whole('targetPortal iqn lun readOnly'),
  rbd: whole('monitors pool image readOnly'),
};
export const DISK_SOURCES = Object.keys(DISKS);

const CLAIM = whole('accessModes resources selector storageClassName volumeMode volumeName volumeAttributesClassName');
const CLAIM_TEMPLATE = { metadata: { ...whole('name labels'), annotations: readAnnotations }, spec: CLAIM };
const VOLUME = {
  name: true,
  persistentVolumeClaim: true,
  ephemeral: { volumeClaimTemplate: CLAIM_TEMPLATE },
  ...DISKS,
} as const;
const CONTAINER = whole('name image resources ports restartPolicy');
const POD = {
  ...whole('nodeName nodeSelector affinity tolerations topologySpreadConstraints schedulerName schedulingGates'),
  ...whole('priority priorityClassName preemptionPolicy runtimeClassName overhead resources resourceClaims'),
  ...whole('hostNetwork workloadRef schedulingGroup'),
  containers: CONTAINER,
  initContainers: CONTAINER,
  volumes: (field: Field) =>
    field.items
      .map((volume) => keptOf(volume, VOLUME))
      .filter((volume) => isMapping(volume) && Object.keys(volume).length > 1),
};
const CONDITIONS = whole('type status');
const DEVICES = { devices: whole('requests constraints') };

/** `annotations` is what is kept of the annotations of a pod's template. */
export function placementKinds(annotations: Kept = readAnnotations): PlacementKind[] {
  const workload = (keys: string, more = {}): PlacementKind['fields'] => ({
    spec: { ...whole(keys), ...more, template: { metadata: { labels: true, annotations }, spec: POD } },
  });
  const of = (group: string, namespaced: boolean, kinds: Record<string, PlacementKind['fields']>) =>
    Object.entries(kinds).map(([kind, fields]) => {
      const resource = kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie') + 's';
      return { group, kind, resource, namespaced, fields };
    });
  return [
    ...of('', false, {
      Namespace: {},
      Node: {
        spec: whole('taints unschedulable'),
        status: {
          ...whole('allocatable capacity images declaredFeatures'),
          conditions: CONDITIONS,
          nodeInfo: whole('kubeletVersion operatingSystem architecture'),
        },
      },
      PersistentVolume: {
        spec: {
          ...whole('accessModes capacity nodeAffinity storageClassName volumeMode volumeAttributesClassName'),
          ...DISKS,
          claimRef: whole('namespace name'),
          csi: whole('driver'),
        },
        status: whole('phase'),
      },
    }),
    ...of('apps', true, {
      DaemonSet: workload('selector'),
      StatefulSet: workload('selector replicas ordinals', { volumeClaimTemplates: CLAIM_TEMPLATE }),
      Deployment: workload('selector replicas'),
      ReplicaSet: workload('selector replicas'),
    }),
    ...of('batch', true, {
      Job: { ...workload('parallelism completions suspend'), status: { succeeded: true, conditions: CONDITIONS } },
    }),
    ...of('', true, {
      ReplicationController: workload('selector replicas'),
      Pod: { spec: POD, status: whole('phase startTime resourceClaimStatuses') },
      Service: { spec: whole('selector') },
      LimitRange: whole('spec'),
      PersistentVolumeClaim: { spec: CLAIM },
    }),
    ...of('policy', true, { PodDisruptionBudget: whole('spec') }),
    ...of('node.k8s.io', false, { RuntimeClass: whole('handler overhead scheduling') }),
    ...of('scheduling.k8s.io', false, { PriorityClass: whole('value globalDefault preemptionPolicy') }),
    ...of('scheduling.k8s.io', true, { Workload: whole('spec'), PodGroup: whole('spec') }),
    ...of('storage.k8s.io', false, {
      StorageClass: whole('provisioner volumeBindingMode allowedTopologies'),
      CSIDriver: { spec: whole('attachRequired storageCapacity preventPodSchedulingIfMissing') },
      CSINode: whole('spec'),
      VolumeAttachment: { spec: { ...whole('attacher nodeName'), source: whole('persistentVolumeName') } },
    }),
    ...of('storage.k8s.io', true, {
      CSIStorageCapacity: whole('storageClassName nodeTopology capacity maximumVolumeSize'),
    }),
    ...of(DEVICE_GROUP, false, {
      DeviceClass: { spec: whole('selectors extendedResourceName') },
      ResourceSlice: whole('spec'),
      DeviceTaintRule: whole('spec'),
    }),
    ...of(DEVICE_GROUP, true, {
      ResourceClaim: {
        spec: DEVICES,
        status: { reservedFor: true, allocation: { nodeSelector: true, devices: whole('results') } },
      },
      ResourceClaimTemplate: { spec: { spec: DEVICES } },
    }),
    ...PLUGIN_KINDS,
  ];
}

export const DEVICE_GROUP = 'resource.k8s.io';

/** The custom resources that scheduler-plugins read. They describe groups, quotas and hardware, and hold no free text. */
const PLUGIN_KINDS: readonly PlacementKind[] = (
  [
    ['PodGroup', 'v1alpha1', 'Coscheduling'],
    ['ElasticQuota', 'v1alpha1', 'CapacityScheduling'],
    ['NodeResourceTopology', 'v1alpha2', 'NodeResourceTopologyMatch'],
    ['AppGroup', 'v1alpha1', 'TopologicalSort'],
    ['NetworkTopology', 'v1alpha1', 'NetworkOverhead'],
    ['SeccompProfile', 'v1beta1', 'SySched'],
  ] as const
).map(([kind, version, plugin]) => {
  const [resource = '', ...group] = SCHEDULER_PLUGINS.get(plugin)?.reads?.at(-1)?.split('.') ?? [];
  const fields = whole('spec status zones attributes topologyPolicies');
  return {
    group: group.join('.'),
    kind,
    versions: [version],
    resource,
    namespaced: kind !== 'NodeResourceTopology',
    fields,
  };
});

export const keyOfKind = ({ kind, group }: Pick<KubeObject, 'kind' | 'group'>): string => `${kind}.${group}`;

/** What the plugins of a custom build may read besides: ConfigMaps, and the custom resources that the input defines. */
export function ownKinds({ all }: Resources, kept: Kept): PlacementKind[] {
  const fields = { spec: kept, status: kept, data: kept };
  return all
    .filter(({ definedAt, group, kind }) => definedAt ?? (group === '' && kind === 'ConfigMap'))
    .map(({ group, kind, name, namespaced, versions, definedAt }) => ({
      group,
      kind,
      resource: name,
      namespaced,
      fields,
      versions: definedAt && versions,
    }));
}

/** A definition under which the server takes any object of a kind. */
export function definitionOf(
  { group, kind, resource, namespaced }: PlacementKind,
  versions: readonly string[],
): object {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    metadata: { name: `${resource}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, simulated' } },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { plural: resource, kind },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: !index,
        schema,
        subresources: { status: {} },
      })),
    },
  };
}
