// Small clusters to place pods on.
import { simulate } from '../../src/index.js';
import { folder } from './files.js';
import { config, object } from './manifests.js';

export const ZONE = 'topology.kubernetes.io/zone';
export const GPU = 'nvidia.com/gpu';

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

export const node = (name, { labels, zone, spec, ...resources } = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { ...labels, [ZONE]: zone } },
  spec,
  status: { allocatable: { cpu: '4', memory: '16Gi', pods: '110', ...resources } },
});

export const nodes = (count, options) => times(count, (index) => node(`n${index}`, options));

/** `requests` are the limits too. A `pool` selects the nodes with that label. */
export const podSpec = ({ requests = { cpu: '1' }, pool, container, ...spec } = {}) => ({
  containers: [{ name: 'main', image: 'example.com/app:1', resources: { limits: requests }, ...container }],
  nodeSelector: pool && { pool },
  ...spec,
});

export const pod = (name, { metadata, status, ...spec } = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name }, ...metadata },
  spec: podSpec(spec),
  status,
});

/** `own` goes into the workload's spec. */
export function replicated(name, replicas, { kind = 'Deployment', namespace, own, ...spec } = {}) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec(spec) };
  const fields =
    kind === 'Job'
      ? { parallelism: replicas, template }
      : { replicas, selector: { matchLabels: { app: name } }, template };
  return object(kind, name, namespace, { spec: { ...fields, ...own } }, kind === 'Job' ? 'batch/v1' : 'apps/v1');
}

export const priorityClass = (name, value, fields) =>
  object('PriorityClass', name, undefined, { value, ...fields }, 'scheduling.k8s.io/v1');

export const storageClass = (name, fields) =>
  object(
    'StorageClass',
    name,
    undefined,
    { provisioner: 'disk.example.com', volumeBindingMode: 'WaitForFirstConsumer', ...fields },
    'storage.k8s.io/v1',
  );

export const claimSpec = (storageClassName, fields) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Gi' } },
  storageClassName,
  ...fields,
});
export const claim = (name, ...spec) => object('PersistentVolumeClaim', name, undefined, { spec: claimSpec(...spec) });
export const mounting = (claimName) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

export function volume(name, storageClassName, nodeName, storage = '1Gi') {
  const term = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [nodeName] }] };
  return object('PersistentVolume', name, undefined, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage },
      storageClassName,
      local: { path: '/data' },
      nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    },
  });
}

/** A config of one profile. `args` is by plugin, and the rest goes into the profile. */
export const scoring = ({ args = {}, ...profile }) =>
  config({
    profiles: [{ ...profile, pluginConfig: Object.entries(args).map(([name, own]) => ({ name, args: own })) }],
  });

export const MOST = { NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' } } };
export const UNSPREAD = { PodTopologySpread: { defaultingType: 'List' } };

export const simulateObjects = (objects, options) =>
  simulate({ cwd: folder({ 'cluster.yaml': objects }), paths: ['cluster.yaml'], ...options });

/** The pods of a run, by name. */
export const podsOf = ({ pods }) => Object.fromEntries(pods.map((each) => [each.name, each]));

/** The nodes of a run's pods whose names begin in this way, each once. */
export const nodesOf = ({ pods }, prefix) =>
  [...new Set(pods.filter(({ name }) => name.startsWith(prefix)).map((each) => each.node))].sort();
