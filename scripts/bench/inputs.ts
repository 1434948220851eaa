import { closeSync, openSync, writeSync } from 'node:fs';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { roleAndBinding } from '../../src/core/rbac/grant.js';
import { serviceAccountUser } from '../../src/core/rbac/request.js';

export const NAMESPACES = 50;
const namespaceOf = (index: number) => `team-${index % NAMESPACES}`;
const userOf = (index: number) => serviceAccountUser(namespaceOf(index), `app-${index}`);

export function rbacOf(index: number): object[] {
  return roleAndBinding(userOf(index), `app-${index}`, namespaceOf(index), [
    { apiGroups: [''], resources: ['configmaps', 'pods', 'services'], verbs: ['get', 'list', 'watch'] },
    { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'create', 'update'] },
  ]);
}

/** A controller with its account and RBAC: about 2 kB. */
function workloadOf(index: number): object[] {
  const [name, namespace] = [`app-${index}`, namespaceOf(index)];
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': namespace };
  const container = {
    name: 'manager',
    image: `registry.example.com/${namespace}/${name}:1.${index % 20}.0`,
    args: ['--leader-elect', '--metrics-bind-address=:8443'],
    env: [
      { name: 'LOG_LEVEL', value: 'info' },
      { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    ],
    resources: { requests: { cpu: '100m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    livenessProbe: { httpGet: { path: '/healthz', port: 8081 } },
  };
  const annotations = {
    'example.com/owner': `${namespace}@example.com`,
    'example.com/runbook': `https://example.com/runbooks/${name}`,
  };
  const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } },
    ...rbacOf(index),
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace, labels, annotations },
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    },
  ];
}

/** Writes pieces until there are `count` of them, or `bytes` in all. */
export function writePieces(
  path: string,
  pieceOf: (index: number) => string,
  { count = Infinity, bytes = Infinity },
): string {
  const file = openSync(path, 'w');
  for (let [index, written] = [0, 0]; index < count && written < bytes; index++)
    written += writeSync(file, pieceOf(index));
  closeSync(file);
  return path;
}

export const manifestPiece = (index: number): string => `---\n${toYamlDocuments(workloadOf(index))}`;

/** Half of these are allowed. */
export function reviewOf(index: number, bindings: number): object {
  const own = (index * 7919) % bindings;
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespaceOf(own)}`, 'system:authenticated'];
  const resourceAttributes = {
    namespace: namespaceOf(own),
    verb: 'list',
    group: '',
    resource: index % 2 ? 'pods' : 'secrets',
  };
  return {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { user: userOf(own), groups, resourceAttributes },
  };
}

/** An audit event at the Metadata level. One in a hundred is a denial, of twenty users. */
export function auditLine(index: number): string {
  const denied = index % 100 === 0;
  const own = denied ? (index / 100) % 20 : index % 500;
  const [namespace, resource, time] = [
    namespaceOf(own),
    denied ? 'secrets' : 'pods',
    new Date(1.7e12 + index * 20).toISOString(),
  ];
  return `${JSON.stringify({
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI: `/api/v1/namespaces/${namespace}/${resource}?limit=500&resourceVersion=0`,
    verb: 'list',
    user: {
      username: userOf(own),
      groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
    },
    sourceIPs: ['10.0.0.7'],
    userAgent: 'manager/v0.0.0 (linux/amd64) kubernetes/$Format',
    objectRef: { resource, namespace, apiVersion: 'v1' },
    responseStatus: denied
      ? { metadata: {}, status: 'Failure', reason: 'Forbidden', code: 403 }
      : { metadata: {}, code: 200 },
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    annotations: {
      'authorization.k8s.io/decision': denied ? 'forbid' : 'allow',
      'authorization.k8s.io/reason': denied ? '' : `RBAC: allowed by RoleBinding "app-${own}/${namespace}"`,
    },
  })}\n`;
}

/** Events of one user, each for an object of its own, in 100,000 namespaces. One in ten has its body, as at the Request level. */
export function busyAuditLine(index: number): string {
  const [namespace, name] = [`tenant-${index % 100_000}`, `settings-${index}`];
  const hasBody = index % 10 === 0;
  const time = new Date(1.7e12 + index * 20).toISOString();
  return `${JSON.stringify({
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: hasBody ? 'Request' : 'Metadata',
    auditID: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI: `/api/v1/namespaces/${namespace}/configmaps/${name}`,
    verb: hasBody ? 'update' : 'get',
    user: { username: userOf(0), groups: ['system:serviceaccounts', 'system:authenticated'] },
    sourceIPs: ['10.0.0.7'],
    userAgent: 'manager/v0.0.0 (linux/amd64) kubernetes/$Format',
    objectRef: { resource: 'configmaps', namespace, name, apiVersion: 'v1' },
    responseStatus: { metadata: {}, code: 200 },
    requestObject: hasBody
      ? { kind: 'ConfigMap', metadata: { name, namespace }, data: { index: String(index) } }
      : undefined,
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    annotations: { 'authorization.k8s.io/decision': 'allow', 'authorization.k8s.io/reason': 'RBAC: allowed' },
  })}\n`;
}

/** The same events at the RequestResponse level, with their keys sorted as a log shipper leaves them. */
export function shippedAuditLine(index: number): string {
  const event = JSON.parse(busyAuditLine(index)) as object;
  const entries = Object.entries({ ...event, level: 'RequestResponse', responseObject: workloadOf(index).at(-1) });
  return `${JSON.stringify(Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1))))}\n`;
}

/** Nodes in three zones, and pods in ReplicaSets of 50, five to a namespace. All fit, and the first `bound` have a node. */
export function clusterOf(nodes: number, pods: number, bound = 0): object {
  const times = (length: number, make: (index: number) => object) => Array.from({ length }, (_, index) => make(index));
  const namespaceOf = (set: number) => `team-${Math.floor(set / 5)}`;
  const templateOf = (set: number) => ({
    metadata: { labels: { app: `app-${set}` } },
    spec: {
      containers: [
        {
          name: 'app',
          image: 'example.com/app:1',
          resources: { requests: { cpu: `${100 + 50 * (set % 5)}m`, memory: '256Mi' } },
        },
      ],
    },
  });
  const resources = { cpu: '32', memory: '128Gi', pods: '110' };
  const items = [
    ...times(pods / 250, (index) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: namespaceOf(5 * index) },
    })),
    ...times(nodes, (index) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: {
        name: `node-${index}`,
        labels: { 'kubernetes.io/hostname': `node-${index}`, 'topology.kubernetes.io/zone': `zone-${index % 3}` },
      },
      status: { capacity: resources, allocatable: resources },
    })),
    ...times(pods / 50, (set) => ({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: `app-${set}`, namespace: namespaceOf(set) },
      spec: { replicas: 50, selector: { matchLabels: { app: `app-${set}` } }, template: templateOf(set) },
    })),
    ...times(pods, (index) => {
      const set = Math.floor(index / 50);
      const { metadata, spec } = templateOf(set);
      const ownerReferences = [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `app-${set}`, uid: String(set), controller: true },
      ];
      return {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...metadata, name: `app-${set}-${index}`, namespace: namespaceOf(set), ownerReferences },
        spec: { ...spec, nodeName: index < bound ? `node-${index % nodes}` : undefined },
      };
    }),
  ];
  return { apiVersion: 'v1', kind: 'List', items };
}
