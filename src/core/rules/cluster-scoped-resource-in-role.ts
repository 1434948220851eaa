import { denialOf } from '../diagnosis/failure.js';
import { fixByRules } from '../diagnosis/granting-fix.js';
import { nearMissWording } from '../diagnosis/grants.js';
import { rightsAssumed } from '../diagnosis/rights.js';
import type { Fault, Fix, IsExplained, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import type { Field } from '../documents/field.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { clusterScopedEntries, isDroppable, type DeadEntry } from '../rbac/dead-entries.js';
import { callOut } from '../rbac/escalation.js';
import { isGrantable, smallestRights } from '../rbac/grant.js';
import { isBuiltIn, type Binding, type Role } from '../rbac/objects.js';
import { OwnRoles } from '../rbac/own-roles.js';
import type { Policy } from '../rbac/policy.js';
import { replaceEntries } from '../rbac/repair.js';
import { authenticated, isSameAction } from '../rbac/request.js';

/** A user of the role, with the dead entries that it is not granted from anywhere else. */
interface Victim {
  readonly user: string;
  readonly entries: readonly DeadEntry[];
  /** Something in the input runs as it. */
  readonly runs: boolean;
}

function victimsOf(users: readonly string[], dead: readonly DeadEntry[], { policy, runAs, setups }: Scope): Victim[] {
  return users.flatMap((user) => {
    const entries = dead.flatMap((entry) => {
      const meant = entry.meant.filter((request) => !policy.authorize(authenticated(user), request));
      return meant.length ? { ...entry, meant } : [];
    });
    const runs =
      setups.some(({ connection }) => connection.identity?.user === user) ||
      runAs(user).some(({ staticPod }) => !staticPod);
    return entries.length ? { user, entries, runs } : [];
  });
}

/** The `scope` of the CustomResourceDefinition of an entry's resource. */
const definitionOf = ({ meant: [request] }: DeadEntry, { resources }: Policy): Field | undefined =>
  request && resources.find(request.group, request.resource)?.definedAt;

/** Only a CRD that ships beside a workload shows that the workload needs its resource. */
const isShipped = (entry: DeadEntry, policy: Policy) =>
  (definitionOf(entry, policy)?.document.source.origin ?? 'cluster') !== 'cluster';

/** Grants the shipped entries cluster-wide to the users that run, and takes them out if no other user is left without. */
function moveFix(dead: readonly DeadEntry[], victims: readonly Victim[], policy: Policy): Fix | undefined {
  const shippedOf = (entries: readonly DeadEntry[]) => entries.filter((entry) => isShipped(entry, policy));
  const needing = victims.filter(({ entries }) => shippedOf(entries).length);
  const dropped = needing.every(({ runs }) => runs)
    ? shippedOf(dead).filter((entry) => isDroppable(policy, entry))
    : [];
  const repairs = needing
    .filter(({ runs }) => runs)
    .map(({ user, entries }, index) => {
      const rights = smallestRights(shippedOf(entries).flatMap(({ meant }) => meant));
      const isAllowed = rights.every((right) => isGrantable(authenticated(user), right));
      const replaced = isAllowed ? replaceEntries(new OwnRoles(policy, user), rights, index ? [] : dropped) : undefined;
      return [user, replaced && { ...replaced, rights }] as const;
    });
  return fixByRules(new Map(repairs));
}

function judge(
  role: Role,
  bindings: readonly Binding[],
  dead: readonly DeadEntry[],
  scope: Scope,
  isExplained: IsExplained,
): Fault[] {
  const { policy } = scope;
  const subjects = bindings.flatMap((binding) => binding.subjects);
  const users = distinct(subjects.flatMap(({ user }) => user ?? []));
  const victims = victimsOf(users, dead, scope);
  const isTold = ({ user, entries }: Victim) =>
    entries.every(({ meant }) => meant.some((request) => isExplained(denialOf(user, request))));
  const running = victims.filter(({ runs }) => runs);
  const victim = running.find(({ entries }) => entries.some((entry) => isShipped(entry, policy))) ?? running[0];
  const isRole = role.kind === 'Role';
  const shipped = victim?.entries.find((entry) => isShipped(entry, policy));
  const lead = shipped ?? dead[0];
  if (!lead || victims.some(isTold) || (!isRole && !victim)) return [];

  const binding = isRole ? undefined : bindings[0];
  const deliberate = !isRole && policy.bindingsTo(role).some(({ namespace }) => namespace === undefined);
  const names = distinct(dead.map(({ written }) => written));
  const holder = binding ? `for that, ${describeObject(binding)}` : `this rule of ${describeObject(role)}`;
  const remedy = `${isRole ? 'Move' : 'Give'} the rule for ${listed(names)} ${isRole ? 'to' : 'in'} a ClusterRole that a ClusterRoleBinding binds`;
  const definedAt = definitionOf(lead, policy);
  const isError = shipped !== undefined && !deliberate;
  return [
    {
      code: isRole ? 'in-role' : 'behind-role-binding',
      args: { role: describeObject(role), resources: names, user: victim?.user },
      severity: isError ? 'error' : 'warning',
      at: binding ? binding.at.get('kind') : lead.rule.at.get('resources'),
      message: `${listed(names)} ${names.length > 1 ? 'are' : 'is'} cluster-scoped, so ${holder} grants nothing${victim ? `, and ${victim.user} gets the right from nowhere else in the input` : ''}.`,
      remedy: isError
        ? `${remedy}.`
        : [`${remedy} if it is needed, or remove it.`, ...callOut(dead.flatMap(({ meant }) => meant))].join(' '),
      assumes: victim && rightsAssumed(scope, policy, victim.user),
      chain: definedAt && [{ at: definedAt, text: 'the CustomResourceDefinition has scope: Cluster' }],
      fix: isError && subjects.every(({ user }) => user) ? moveFix(dead, victims, policy) : undefined,
      predicts: (failure) =>
        failure.kind === 'denial' &&
        users.includes(failure.user) &&
        dead.some(({ meant }) => meant.some((request) => isSameAction(request, failure.request))),
    },
  ];
}

export const clusterScopedResourceInRole = {
  name: 'cluster-scoped-resource-in-role',
  summary: 'A Role or RoleBinding is used for a cluster-scoped resource',
  about:
    'A request for a cluster-scoped resource has no namespace, so only a ClusterRoleBinding can allow it, although `kubectl auth can-i -n` says yes. It is an error when a workload gets the right from nowhere else and the CRD ships in the same input; otherwise a warning. A rule that never worked does not show that it is needed, so a warning has no fix until a log shows the denial.',
  check: (scope, isExplained) =>
    [...scope.policy.roles.values()].flatMap((role) => {
      const bindings = scope.policy.bindingsTo(role).filter(({ namespace }) => namespace !== undefined);
      const dead =
        isBuiltIn(role) || (role.kind !== 'Role' && !bindings.length)
          ? []
          : role.rules.flatMap((rule) => clusterScopedEntries(scope.policy, rule));
      return dead.length ? judge(role, bindings, dead, scope, isExplained) : [];
    }),
  causes: {
    'cluster-scoped': nearMissWording('Give the rule in a ClusterRole that a ClusterRoleBinding binds.'),
  },
} satisfies Rule;
