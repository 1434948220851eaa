import type { ApiClient } from '../node/cluster/api-client.js';

/** Creates a node that pods can be bound to, with some `more` resources. No kubelet is needed for that. */
export async function addNode(admin: ApiClient, name: string, more: Record<string, string> = {}): Promise<void> {
  const resources = { cpu: '64', memory: '256Gi', pods: '500', ...more };
  await admin.expect('POST', '/api/v1/nodes', {
    body: {
      metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } },
      status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
    },
  });
  // Admission taints a new node as not ready, and no controller runs here to lift that.
  await admin.expect('PATCH', `/api/v1/nodes/${name}`, { body: { spec: { taints: null } } });
}

export interface PodMetadata {
  /** Default: `default`. */
  readonly namespace?: string;
  readonly labels?: unknown;
  readonly annotations?: unknown;
}

/** Creates a pod, and returns its path. */
export async function addPod(
  admin: ApiClient,
  name: string,
  spec: Record<string, unknown> = {},
  { namespace = 'default', ...metadata }: PodMetadata = {},
): Promise<string> {
  const within = `/api/v1/namespaces/${namespace}`;
  // Admission wants the account that a controller would have created. A second try conflicts, which is as good.
  await admin.request('POST', `${within}/serviceaccounts`, { body: { metadata: { name: 'default' } } });
  const containers = [{ name: 'pause', image: 'registry.k8s.io/pause' }];
  await admin.expect('POST', `${within}/pods`, {
    body: { metadata: { ...metadata, name }, spec: { containers, ...spec } },
  });
  return `${within}/pods/${name}`;
}

/** A real token of a service account, and whether the account had to be created. */
export async function addAccount(
  admin: ApiClient,
  namespace: string,
  name: string,
  signal?: AbortSignal,
): Promise<{ token: string | undefined; isNew: boolean }> {
  const accounts = `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts`;
  const { ok } = await admin.request('POST', accounts, { body: { metadata: { name } }, signal });
  const { body } = await admin.request('POST', `${accounts}/${encodeURIComponent(name)}/token`, {
    body: { spec: {} },
    signal,
  });
  return { token: body.get('status', 'token').text, isNew: ok };
}

export async function nodeOfPod(admin: ApiClient, path: string): Promise<string | undefined> {
  return (await admin.expect('GET', path)).get('spec', 'nodeName').nonEmpty;
}
