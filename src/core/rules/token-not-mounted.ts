import { electionFlag } from '../diagnosis/controllers.js';
import { anyOf, symptom } from '../diagnosis/failure.js';
import { fixByBindings, rightsThrough } from '../diagnosis/granting-fix.js';
import { ownBindings } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { isWritten } from '../documents/edit.js';
import { toJson } from '../documents/json-values.js';
import { cached, describeObject, distinct, type Inventory } from '../documents/objects.js';
import { listedFew } from '../documents/suggest.js';
import { VERBS } from '../rbac/grant.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import type { AccessRequest } from '../rbac/request.js';
import { runsPods, tokenDisabledAt, type Workload } from '../setup/workload.js';

/** A projected token, a kubeconfig or a mount at the token's path, or a webhook that is asked to add a container. */
const OWN_CREDENTIALS =
  /"serviceAccountToken"|kube[-_.]?config|\.kube\b|\/etc\/kubernetes|secrets\/kubernetes\.io|inject[\w-]*": ?"(true|enabled)/i;

const hasOwnCredentials = ({ spec }: Workload) => OWN_CREDENTIALS.test(toJson(spec.parent?.value));

const namedByOthers = new WeakMap<Inventory, Set<string>>();

/** The accounts that a token Secret or a custom resource names. Whoever reads that may act as the account without a pod. */
function accountsNamedIn(inventory: Inventory): Set<string> {
  const others = inventory.objects.filter(
    (object) =>
      !runsPods(object) &&
      object.group !== RBAC_GROUP &&
      !/^(ServiceAccount|ConfigMap|CustomResourceDefinition)$/.test(object.kind),
  );
  const leaves = others.flatMap(({ field }) => field.leaves);
  return new Set(
    leaves.flatMap(({ key, parent, text }) =>
      /service-?account/i.test(`${String(parent?.key)} ${String(key)}`) ? (text ?? []) : [],
    ),
  );
}

/** Admission checks `use` for the pod's account, and a kubelet that pulls an image checks its audience. Neither needs a token. */
const needsToken = ({ verb, resource }: AccessRequest) =>
  (verb === '*' || VERBS.includes(verb)) &&
  !/^(podsecuritypolicies|securitycontextconstraints|imagestreams)$/.test(resource);

function judge(user: string, scope: Scope): Fault[] {
  const { inventory, policy, setups } = scope;
  const workloads = scope.runAs(user).filter(({ staticPod }) => !staticPod);
  const [first] = workloads;
  if (!first || first.account === 'default' || !workloads.every((each) => tokenDisabledAt(each, inventory))) return [];
  const bindings = ownBindings(policy, user).filter((binding) => rightsThrough(policy, binding).some(needsToken));
  // A scheduler without credentials is left to kubeconfig-missing.
  if (
    !bindings.length ||
    workloads.some(hasOwnCredentials) ||
    setups.some(({ launch }) => launch.account?.user === user)
  )
    return [];
  const flagOf = ({ spec }: Workload) => electionFlag(spec.get('containers').items);
  const workload = workloads.find(flagOf) ?? first;
  const [at, flag] = [tokenDisabledAt(workload, inventory), flagOf(workload)];
  if (!at || !isWritten(at) || cached(namedByOthers, inventory, () => accountsNamedIn(inventory)).has(workload.account))
    return [];
  const object = describeObject(workload.object);
  const roles = distinct(bindings.map(({ roleName }) => roleName));
  const remedy = 'Set automountServiceAccountToken: true on the pod';
  const edit = { op: 'set', at: workload.spec.get('automountServiceAccountToken'), value: true } as const;
  // A Secret or a variable from elsewhere may hold a kubeconfig under any name.
  const mayHaveOthers = workload.spec.get('containers').items.some((container) => container.get('envFrom').exists);
  return [
    {
      code: flag ? 'needs-token' : 'rights-unused',
      args: { workload: object, user },
      severity: flag && !mayHaveOthers ? 'error' : 'warning',
      at,
      message: `${object} mounts no token, so it cannot use the rights that ${user} has by ${listedFew(roles)}.${flag ? ' It turns leader election on, so it does need the API server.' : ''}`,
      remedy: flag ? `${remedy}.` : `${remedy} if it calls the API server. If it does not, remove the binding.`,
      chain: flag && [{ at: flag, text: 'leader election is on' }],
      fix: fixByBindings(remedy, [edit], object, bindings, policy),
      predicts: setups.length ? undefined : anyOf(symptom('no-configuration'), symptom('no-token')),
    },
  ];
}

export const tokenNotMounted = {
  name: 'token-not-mounted',
  summary: 'An account is given rights, but its pods mount no token',
  about:
    '`automountServiceAccountToken: false` on a pod, or on its account if the pod does not say, leaves the pod without credentials. This is not reported if any pod of the account has a token or a kubeconfig, if a token Secret or a custom resource names the account, or if the rights are only those that admission checks, such as `use`. It is an error if the workload turns leader election on, and otherwise a warning.',
  check: (scope) => [...new Set(scope.workloads.map(({ user }) => user))].flatMap((user) => judge(user, scope)),
} satisfies Rule;
