import type { ApiClient } from '../node/cluster/api-client.js';

/** Creates a node that pods can be bound to. No kubelet is needed for that. */
export async function addNode(admin: ApiClient, name: string, labels: Record<string, string> = {}): Promise<void> {
  const resources = { cpu: '64', memory: '256Gi', pods: '500' };
  await admin.expect('POST', '/api/v1/nodes', {
    body: {
      metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
      status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
    },
  });
  // Admission taints a new node as not ready, and no controller runs here to lift that.
  await admin.expect('PATCH', `/api/v1/nodes/${name}`, { body: { spec: { taints: null } } });
}

/** Creates a pod in the namespace `default`, and returns its path. */
export async function addPod(admin: ApiClient, name: string, spec: Record<string, unknown> = {}): Promise<string> {
  // Admission wants the account that a controller would have created. A second try conflicts, which is as good.
  await admin.request('POST', '/api/v1/namespaces/default/serviceaccounts', {
    body: { metadata: { name: 'default' } },
  });
  const containers = [{ name: 'pause', image: 'registry.k8s.io/pause' }];
  await admin.expect('POST', '/api/v1/namespaces/default/pods', {
    body: { metadata: { name }, spec: { containers, ...spec } },
  });
  return `/api/v1/namespaces/default/pods/${name}`;
}

export async function nodeOfPod(admin: ApiClient, path: string): Promise<string | undefined> {
  return (await admin.expect('GET', path)).get('spec', 'nodeName').nonEmpty;
}
