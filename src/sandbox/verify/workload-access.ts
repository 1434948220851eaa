import { setTimeout as sleep } from 'node:timers/promises';
import { denialOf } from '../../core/diagnosis/failure.js';
import { ownBindings, spareAccount } from '../../core/diagnosis/rights.js';
import type { Scope } from '../../core/diagnosis/scope.js';
import { denialsIn } from '../../core/logs/denials.js';
import { misgroupedEntries } from '../../core/rbac/dead-entries.js';
import { VERBS } from '../../core/rbac/grant.js';
import { meantRole } from '../../core/rbac/meant-role.js';
import { misdirectedSubjects } from '../../core/rbac/near-miss.js';
import { isBuiltIn, type Binding, type RoleRule } from '../../core/rbac/objects.js';
import { serviceAccountUser, type AccessRequest } from '../../core/rbac/request.js';
import type { Workload } from '../../core/setup/workload.js';
import { resourcePath, type ApiClient } from '../../node/cluster/api-client.js';
import { failedIf, tokenOfAccount, type Outcome, type Proof } from './proof.js';

const METHODS: Record<string, string> = {
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
  deletecollection: 'DELETE',
};
const AT_ONCE = 16;

function requestsOfRule(rule: RoleRule, binding: Binding, workload: Workload, { policy }: Scope): AccessRequest[] {
  const { resources } = policy;
  const alsoClusterWide =
    rule.role.kind === 'ClusterRole' && policy.bindingsTo(rule.role).some(({ namespace }) => !namespace);
  const misgrouped = misgroupedEntries(policy, rule);
  return rule.resources.flatMap((written) => {
    const [resource = '', subresource] = written.split('/');
    const groups = rule.apiGroups.filter((group) => group !== '*');
    const listedIn = groups.flatMap((group) => resources.find(group, resource) ?? [])[0];
    // A resource under a group that does not have it is meant where it is.
    const home = misgrouped.find((entry) => entry.written === written)?.meant[0]?.group;
    const known = home === undefined ? listedIn : resources.find(home, resource);
    const group = known?.group ?? groups[0];
    const unscoped =
      binding.namespace !== undefined && known?.namespaced === false && (alsoClusterWide || resource === 'namespaces');
    if (group === undefined || written.includes('*') || unscoped) return [];
    const namespace = known?.namespaced === false ? undefined : (binding.namespace ?? workload.namespace);
    const verbs = VERBS.filter((verb) => rule.verbs.includes(verb) || rule.verbs.includes('*'));
    // A rule with names cannot mean a request that carries none.
    const possible = verbs.filter((verb) =>
      subresource
        ? !['list', 'watch', 'deletecollection'].includes(verb)
        : !rule.resourceNames.length || !['create', 'deletecollection'].includes(verb),
    );
    return possible.map((verb) => ({ verb, group, resource, subresource, namespace, name: rule.resourceNames[0] }));
  });
}

/** The requests that the input's roles mean to allow a workload, whether or not they reach it. */
export function intendedRequests(workload: Workload, scope: Scope): AccessRequest[] {
  const { policy, runAs } = scope;
  const spare = workload.accountAt.nonEmpty ? undefined : spareAccount(workload, scope, false);
  const misdirected = misdirectedSubjects(policy, workload.user).filter(
    ({ subject }) => !runAs(subject.user ?? '').length,
  );
  const bindings = [
    ...ownBindings(policy, spare ? serviceAccountUser(workload.namespace, spare) : workload.user),
    ...misdirected.map(({ binding }) => binding),
  ];
  const requests = bindings.flatMap((binding) => {
    const rules = policy.roleOf(binding) ? policy.rulesOf(binding) : (meantRole(policy, binding)?.rules ?? []);
    return rules.flatMap((rule) => (isBuiltIn(rule) ? [] : requestsOfRule(rule, binding, workload, scope)));
  });
  return [...new Map(requests.map((request) => [JSON.stringify(request), request])).values()];
}

/** The server's words if it denies a real request. Authorization comes first, so the rest of the request can be void. */
async function refusalOf(
  client: ApiClient,
  request: AccessRequest,
  { scope, signal }: Proof,
): Promise<string | undefined> {
  const { verb, group, resource, subresource, namespace, name } = request;
  const version = scope.policy.resources.find(group, resource)?.versions[0] ?? 'v1';
  const collection = !subresource && ['list', 'watch', 'create', 'deletecollection'].includes(verb);
  const path = resourcePath({
    apiVersion: group ? `${group}/${version}` : version,
    resource,
    namespace,
    subresource,
    name: collection ? undefined : (name ?? 'schedkit-probe'),
  });
  const query = new URLSearchParams({
    dryRun: 'All',
    watch: String(verb === 'watch'),
    resourceVersion: 'void',
    timeoutSeconds: '1',
    fieldSelector: collection && name ? `metadata.name=${name}` : '',
  });
  const { status, message } = await client.request(METHODS[verb] ?? 'GET', `${path}?${query.toString()}`, {
    body: /^(create|update|patch)$/.test(verb) ? {} : undefined,
    signal,
  });
  return status === 403 && denialsIn(message).some((denied) => denied.request.verb === verb) ? message : undefined;
}

/** Makes the requests as the workload's account, since its image cannot run here. */
export async function tryRequests(
  proof: Proof,
  workload: Workload,
  requests: readonly AccessRequest[],
  aggregates: boolean,
): Promise<Outcome> {
  const client = proof.plane.clientFor(await tokenOfAccount(proof, workload.namespace, workload.account));
  let denied = requests.map((request): { request: AccessRequest; message?: string } => ({ request }));
  // The controller that fills aggregated roles runs a moment behind.
  for (let tries = aggregates ? 6 : 1; tries > 0 && denied.length; tries--) {
    const answers: typeof denied = [];
    for (let from = 0; from < denied.length; from += AT_ONCE) {
      answers.push(
        ...(await Promise.all(
          denied
            .slice(from, from + AT_ONCE)
            .map(async ({ request }) => ({ request, message: await refusalOf(client, request, proof) })),
        )),
      );
    }
    denied = answers.filter(({ message }) => message);
    if (denied.length && tries > 1) await sleep(500, undefined, { signal: proof.signal });
  }
  return failedIf(
    denied.flatMap(({ message }) => message ?? []),
    denied.map(({ request }) => denialOf(workload.user, request)),
  );
}
