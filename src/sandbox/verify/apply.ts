import type { KubeObject } from '../../core/documents/objects.js';
import { roleAndBinding } from '../../core/rbac/grant.js';
import { RBAC_GROUP } from '../../core/rbac/objects.js';
import { serviceAccountOf } from '../../core/rbac/request.js';
import { resourcePath } from '../../node/cluster/api-client.js';
import { until } from '../../node/processes/service.js';
import { sendObject } from '../send-object.js';
import { failedIf, type Outcome, type Proof } from './proof.js';

const KINDS = [
  ['Namespace', ''],
  ['CustomResourceDefinition', 'apiextensions.k8s.io'],
  ['PriorityClass', 'scheduling.k8s.io'],
  ['ServiceAccount', ''],
  ...['ClusterRole', 'Role', 'ClusterRoleBinding', 'RoleBinding'].map((kind) => [kind, RBAC_GROUP] as const),
] as const;

/** The authorizer learns of RBAC objects in order, so once it knows one more of each kind it knows them all. */
async function awaitAuthorizer(proof: Proof): Promise<void> {
  const { plane, signal } = proof;
  const user = 'schedkit-sentinel';
  for (const [namespace, verb] of [
    [undefined, 'get'],
    ['default', 'list'],
  ] as const) {
    for (const [index, body] of roleAndBinding(user, user, namespace, [
      { apiGroups: [''], resources: [user], verbs: [verb] },
    ]).entries()) {
      const resource = `${namespace ? '' : 'cluster'}role${index ? 'binding' : ''}s`;
      await plane.admin.expect('POST', resourcePath({ apiVersion: `${RBAC_GROUP}/v1`, resource, namespace }), {
        body,
        signal,
      });
    }
    const body = { spec: { user, resourceAttributes: { verb, resource: user, namespace } } };
    await until(
      signal,
      async () =>
        (await plane.admin.expect('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body, signal })).get(
          'status',
          'allowed',
        ).value === true,
      5,
    );
  }
}

/** Applies the input's namespaces, CRDs, accounts and RBAC. */
export async function applyInput(proof: Proof): Promise<Outcome> {
  const { plane, scope, signal, replaced } = proof;
  const { inventory, workloads, setups, policy } = scope;
  const objects = KINDS.flatMap(([kind, group]) => inventory.ofKind(kind, group));
  const used = [
    policy.options.namespace,
    ...[...objects.filter(({ kind }) => !kind.startsWith('Cluster')), ...workloads].map(({ namespace }) => namespace),
    ...setups.map(({ connection }) => serviceAccountOf(connection.identity?.user ?? '')?.namespace),
    ...setups.map(({ config }) => config.leaderElection.resourceNamespace),
  ];
  for (const name of new Set(used)) {
    if (name === undefined || inventory.named('Namespace', name).length) continue;
    const { ok } = await plane.admin.request('POST', '/api/v1/namespaces', { body: { metadata: { name } }, signal });
    if (ok) replaced(`the namespace ${name}`, 'it is not in the input, so it was created');
  }
  const refusals = new Map<KubeObject, string>();
  for (const object of objects) {
    if (object.field.get('spec', 'conversion', 'webhook').exists)
      replaced(`the conversion webhook of ${object.name}`, 'no address from the input is contacted');
    const refusal = await sendObject(plane.admin, policy, object, signal);
    if (refusal) refusals.set(object, refusal);
  }
  await awaitAuthorizer(proof);
  return failedIf(
    [...refusals.values()],
    [...refusals.keys()].map(({ field }) => ({ kind: 'object-refused', object: field })),
  );
}
