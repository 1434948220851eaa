import { changed } from '../core/documents/edit.js';
import { describeObject, type KubeObject } from '../core/documents/objects.js';
import type { Policy } from '../core/rbac/policy.js';
import { resourcePath, type ApiClient } from '../node/cluster/api-client.js';

/** What a cluster has added, and the address of a conversion webhook. */
const DROPPED = [
  ['status'],
  ['spec', 'conversion'],
  ...['resourceVersion', 'uid', 'managedFields', 'ownerReferences'].map((key) => ['metadata', key]),
];

/** Stores an object of the input. Returns the server's words if it refuses. */
export async function sendObject(
  admin: ApiClient,
  { resources, options }: Policy,
  { kind, apiVersion, group, name, namespace, field }: KubeObject,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const type = resources.all.find((resource) => resource.kind === kind && resource.group === group);
  const address = {
    apiVersion,
    resource: type?.name ?? '',
    namespace: type?.namespaced ? (namespace ?? options.namespace) : undefined,
  };
  const body = DROPPED.reduce((value, path) => changed(value, path, { op: 'remove' }), field.value);
  let response = await admin.request('POST', resourcePath(address), { body, signal });
  if (response.status === 409 && type?.group !== 'apiextensions.k8s.io')
    response = await admin.request('PUT', resourcePath({ ...address, name }), { body, signal });
  return response.ok || response.status === 409
    ? undefined
    : `${describeObject({ kind, name, namespace })} (${apiVersion}): ${response.message}`;
}
