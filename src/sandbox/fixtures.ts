import type { Field } from '../core/documents/field.js';
import { SchedkitError } from '../core/errors.js';
import { HOSTNAME } from '../core/placement/node-match.js';
import { resourcePath, type ApiClient } from '../node/cluster/api-client.js';
import { until, withDeadline } from '../node/processes/service.js';

/** Quantities by the name of the resource, such as `{ cpu: '500m', 'nvidia.com/gpu': 1 }`. */
export type Quantities = Readonly<Record<string, string | number>>;

export interface NodeOptions {
  /** Default: 64 CPUs, 256Gi of memory and 500 pods, each unless it is given. */
  readonly allocatable?: Quantities;
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly {
    readonly key: string;
    readonly value?: string;
    readonly effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
  }[];
}

/** Creates a node that pods can be bound to. No kubelet is needed for that. */
export async function addNode(
  admin: ApiClient,
  name: string,
  { allocatable, labels, taints }: NodeOptions = {},
): Promise<void> {
  const resources = { cpu: '64', memory: '256Gi', pods: '500', ...allocatable };
  await admin.expect('POST', '/api/v1/nodes', {
    body: {
      metadata: { name, labels: { [HOSTNAME]: name, 'kubernetes.io/os': 'linux', ...labels } },
      status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
    },
  });
  // Admission taints a new node as not ready, and no controller runs here to lift that.
  await admin.expect('PATCH', `/api/v1/nodes/${name}`, { body: { spec: { taints: taints ?? null } } });
}

export interface PodMetadata {
  /** Default: `default`. It is created if it is missing. */
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, unknown>>;
  readonly annotations?: Readonly<Record<string, unknown>>;
}

export interface PodOptions extends PodMetadata {
  /** Those of its one container, which are its limits too. */
  readonly requests?: Quantities;
  readonly schedulerName?: string;
  /** Any further fields of the pod's spec. */
  readonly spec?: object;
}

export interface PodName {
  readonly namespace: string;
  readonly name: string;
}

export const podPath = (pod: PodName): string => resourcePath({ apiVersion: 'v1', resource: 'pods', ...pod });

/** Creates a pod, and before it what admission wants and a controller would have created. */
export async function addPod(admin: ApiClient, name: string, options: PodOptions = {}): Promise<PodName> {
  const { namespace = 'default', labels, annotations, requests, schedulerName } = options;
  const spec: { containers: unknown; serviceAccountName?: unknown } = {
    containers: [{ name: 'pause', image: 'registry.k8s.io/pause', resources: { limits: requests } }],
    ...options.spec,
  };
  const within = (resource: string) => resourcePath({ apiVersion: 'v1', resource, namespace });
  // A second try of either conflicts, which is as good.
  await admin.request('POST', '/api/v1/namespaces', { body: { metadata: { name: namespace } } });
  await admin.request('POST', within('serviceaccounts'), {
    body: { metadata: { name: spec.serviceAccountName ?? 'default' } },
  });
  await admin.expect('POST', within('pods'), {
    body: { metadata: { name, labels, annotations }, spec: { schedulerName, ...spec } },
  });
  return { namespace, name };
}

/** What a scheduler last said of a pod. */
export const schedulingCondition = (pod: Field): Field | undefined =>
  pod.get('status', 'conditions').items.find((each) => each.get('type').text === 'PodScheduled');

export interface BindingOptions {
  /** Default: 30 s. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

/** The node that a pod gets. If it gets none in time, the error has the scheduler's reason. */
export async function waitForBinding(
  admin: ApiClient,
  pod: PodName,
  { timeoutMs = 30_000, signal }: BindingOptions = {},
): Promise<string> {
  const bound = await withDeadline(signal, timeoutMs, async (waiting) => ({
    node: await until(waiting, () => nodeOfPod(admin, pod)),
  }));
  if (bound !== 'timed-out') return bound.node;
  const said = schedulingCondition(await admin.expect('GET', podPath(pod)))?.get('message').text;
  throw new SchedkitError(
    'cluster',
    `the pod ${pod.namespace}/${pod.name} was not bound in ${timeoutMs / 1000} s: ${said ?? 'no scheduler has looked at it'}`,
  );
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

export async function nodeOfPod(admin: ApiClient, pod: PodName): Promise<string | undefined> {
  return (await admin.expect('GET', podPath(pod))).get('spec', 'nodeName').nonEmpty;
}
