import { nearest } from '../documents/suggest.js';
import { ruleAllows } from '../rbac/matching.js';
import { nearMiss, type NearMiss } from '../rbac/near-miss.js';
import { isBuiltIn, type Binding, type Role } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import {
  authenticated,
  requestFor,
  serviceAccountOf,
  serviceAccountUser,
  type AccessRequest,
} from '../rbac/request.js';
import type { Need } from '../setup/needs.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';
import type { Scope } from './scope.js';

/** The bindings of the input, or of the cluster, that name a user itself. */
export const ownBindings = (policy: Policy, user: string): Binding[] =>
  policy.bindingsOf({ user, groups: [] }).filter((binding) => !isBuiltIn(binding));

const unboundRoles = new WeakMap<Policy, Role[]>();

/** The role that a dangling binding evidently means: one of that name but another kind or namespace, or a near spelling. */
export function meantRole(policy: Policy, binding: Binding): Role | undefined {
  const spare =
    unboundRoles.get(policy) ??
    [...policy.roles.values()].filter((role) => isBuiltIn(role) || !policy.bindingsTo(role).length);
  unboundRoles.set(policy, spare);
  const candidates = spare.filter(
    ({ kind, namespace }) => kind === binding.roleKind && (kind === 'ClusterRole' || namespace === binding.namespace),
  );
  // Names that differ in a number are a series, not a slip.
  const others = candidates
    .map(({ name }) => name)
    .filter((name) => name.replace(/\d+/g, '') !== binding.roleName.replace(/\d+/g, ''));
  const spelling = others.length > 2000 ? undefined : nearest(binding.roleName, others);
  return spare.find(({ name }) => name === binding.roleName) ?? candidates.find(({ name }) => name === spelling);
}

/** Whether all that a user may do is in sight, so that a right that is not found is really missing. */
export function rightsInSight({ rbac }: Scope, policy: Policy, user: string): boolean {
  if (rbac !== 'input') return rbac === 'whole';
  const bindings = policy.bindingsOf(authenticated(user)).filter((binding) => !isBuiltIn(binding));
  return (
    ownBindings(policy, user).length > 0 &&
    bindings.every((binding) => policy.roleOf(binding) ?? meantRole(policy, binding))
  );
}

/** An account beside a workload that has rights, and that nothing runs as. */
export function spareAccount(
  { namespace, object, user }: Workload,
  { policy, inventory, runAs }: Scope,
  isScheduler: boolean,
): string | undefined {
  if (ownBindings(policy, user).length) return undefined;
  const related = [object.name, object.name.replace(/-[^-]+$/, ''), `${object.name}-sa`];
  const names = isScheduler
    ? policy.bindings.flatMap((binding) => (isBuiltIn(binding) ? [] : binding.subjects.map(({ name }) => name)))
    : related;
  const spare = [...new Set(names)].filter((name) => {
    const other = serviceAccountUser(namespace, name);
    if (runAs(other).length || !ownBindings(policy, other).length) return false;
    return isScheduler
      ? policy.authorize(authenticated(other), requestFor('list', 'nodes'))
      : inventory.find('ServiceAccount', namespace, name);
  });
  return spare.length === 1 ? spare[0] : spare.find((name) => related.includes(name));
}

export interface Lack extends Need {
  readonly miss?: NearMiss;
}

/** The requests of a scheduler that the policy denies. */
export function lacksOf(setup: SchedulerSetup, context: Scope): Lack[] {
  const { identity, cluster } = setup.connection;
  if (!identity || cluster !== 'own') return [];
  const policy = context.policyFor(setup);
  const denied = setup.needs.filter(({ request }) => !policy.authorize(identity, request));
  return denied.map((need) => ({ ...need, miss: nearMiss(policy, identity, need.request) }));
}

/** Whether a dangling binding of the user would allow a request, had it named the role that it means. */
export function wouldAllow(policy: Policy, user: string, request: AccessRequest): boolean {
  return ownBindings(policy, user).some(
    (binding) =>
      !policy.roleOf(binding) &&
      [undefined, request.namespace].includes(binding.namespace) &&
      meantRole(policy, binding)?.rules.some((rule) => ruleAllows(rule, request)),
  );
}

/** A scheduler that runs as an account that was never meant for it. More rights are no answer to that. */
export function hasWrongAccount(setup: SchedulerSetup, context: Scope): boolean {
  const workload = setup.launch.pod?.workload;
  if (!workload || setup.connection.source !== 'in-cluster' || ownBindings(context.policy, workload.user).length)
    return false;
  if (context.policyFor(setup).authorize(authenticated(workload.user), requestFor('list', 'nodes'))) return false;
  return serviceAccountOf(workload.user)?.name === 'default' || spareAccount(workload, context, true) !== undefined;
}

/** A scheduler that was given a kubeconfig by flag, which `--config` has disabled. */
export function ignoresKubeconfigFlag({ flags, connection, configSource, configKnown }: SchedulerSetup): boolean {
  return configKnown && configSource !== undefined && !connection.kubeconfig && Boolean(flags.get('kubeconfig')?.value);
}
