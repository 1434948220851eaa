import { denialOf } from '../diagnosis/failure.js';
import { nearMissWording } from '../diagnosis/grants.js';
import { rightsAssumed } from '../diagnosis/rights.js';
import { fixOf, type Fault, type IsExplained, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import type { Edit } from '../documents/edit.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { isGrantable, smallestRules, VERBS } from '../rbac/grant.js';
import { isBuiltIn, type Binding, type Role, type RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { addRules, dropResources } from '../rbac/repair.js';
import { authenticated, isSameAction, type AccessRequest } from '../rbac/request.js';
import type { KnownResource } from '../rbac/resources.js';

interface DeadEntry {
  readonly rule: RoleRule;
  /** As the rule lists it, with any subresource. */
  readonly written: string;
  readonly resource: KnownResource;
  readonly requests: readonly AccessRequest[];
}

function deadEntries({ rules }: Role, { resources }: Policy): DeadEntry[] {
  return rules.flatMap((rule) =>
    rule.resources.flatMap((written) => {
      const [name = '', subresource] = written.split('/');
      const matches = rule.apiGroups.flatMap((group) => resources.find(group, name) ?? []);
      const [resource] = matches;
      // A Role does let its subject get its own Namespace; and verbs such as `use` and `bind` are asked in a namespace.
      if (!resource || matches.some(({ namespaced }) => namespaced) || name === 'namespaces') return [];
      if (rule.verbs.some((verb) => !VERBS.includes(verb) && (verb !== '*' || name === 'clusterroles'))) return [];
      const verbs = rule.verbs.includes('*') ? VERBS : rule.verbs;
      const names = rule.resourceNames.length ? rule.resourceNames : [undefined];
      const requests = verbs.flatMap((verb) =>
        names.map((each) => ({ verb, group: resource.group, resource: name, subresource, name: each })),
      );
      return { rule, written, resource, requests };
    }),
  );
}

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
      const requests = entry.requests.filter((request) => !policy.authorize(authenticated(user), request));
      return requests.length ? { ...entry, requests } : [];
    });
    const runs =
      setups.some(({ connection }) => connection.identity?.user === user) ||
      runAs(user).some(({ staticPod }) => !staticPod);
    return entries.length ? { user, entries, runs } : [];
  });
}

/** Grants the dead entries cluster-wide, and takes them out of a Role. Nothing, if that cannot be done for all. */
function moveEdits(
  role: Role,
  dead: readonly DeadEntry[],
  victims: readonly Victim[],
  policy: Policy,
): Edit[] | undefined {
  const moved = role.kind === 'Role' ? dead : [];
  if (moved.some(({ rule }) => rule.apiGroups.length > 1)) return undefined;
  const edits = [...groupBy(moved, ({ rule }) => rule)].flatMap(([rule, own]) =>
    dropResources(
      rule,
      own.map(({ written }) => written),
    ),
  );
  for (const { user, entries } of victims) {
    const [identity, requests] = [authenticated(user), entries.flatMap((entry) => entry.requests)];
    const added =
      requests.every((request) => isGrantable(identity, request)) &&
      addRules(policy, identity, undefined, smallestRules(requests));
    if (!added) return undefined;
    edits.push(...added);
  }
  return edits;
}

const isShipped = ({ resource: { definedAt } }: DeadEntry) =>
  definedAt !== undefined && definedAt.document.source.origin !== 'cluster';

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
    entries.every(({ requests }) => requests.some((request) => isExplained(denialOf(user, request))));
  const running = victims.filter(({ runs }) => runs);
  const victim = running.find(({ entries }) => entries.some(isShipped)) ?? running[0];
  const isRole = role.kind === 'Role';
  const shipped = victim?.entries.find(isShipped);
  const lead = shipped ?? dead[0];
  if (!lead || victims.some(isTold) || (!isRole && !victim)) return [];

  const binding = isRole ? undefined : bindings[0];
  const deliberate = !isRole && policy.bindingsTo(role).some(({ namespace }) => namespace === undefined);
  const names = distinct(dead.map(({ written }) => written));
  const holder = binding ? `for that, ${describeObject(binding)}` : `this rule of ${describeObject(role)}`;
  const remedy = `${isRole ? 'Move' : 'Give'} the rule for ${listed(names)} ${isRole ? 'to' : 'in'} a ClusterRole that a ClusterRoleBinding binds`;
  const { definedAt } = lead.resource;
  return [
    {
      code: isRole ? 'in-role' : 'behind-role-binding',
      args: { role: describeObject(role), resources: names, user: victim?.user },
      severity: shipped && !deliberate ? 'error' : 'warning',
      at: binding ? binding.at.get('kind') : lead.rule.at.get('resources'),
      message: `${listed(names)} ${names.length > 1 ? 'are' : 'is'} cluster-scoped, so ${holder} grants nothing${victim ? `, and ${victim.user} gets the right from nowhere else in the input` : ''}.`,
      remedy: `${remedy}${victim ? '.' : ', or remove it.'}`,
      assumes: victim && rightsAssumed(scope, policy, victim.user),
      chain: definedAt && [{ at: definedAt, text: 'the CustomResourceDefinition has scope: Cluster' }],
      fix:
        victim && subjects.every(({ user }) => user)
          ? fixOf(`${remedy}.`, moveEdits(role, dead, victims, policy), true)
          : undefined,
      predicts: (failure) =>
        failure.kind === 'denial' &&
        users.includes(failure.user) &&
        dead.some(({ requests }) => requests.some((request) => isSameAction(request, failure.request))),
    },
  ];
}

export const clusterScopedResourceInRole = {
  name: 'cluster-scoped-resource-in-role',
  summary: 'A Role or RoleBinding is used for a cluster-scoped resource',
  about:
    'A request for a cluster-scoped resource has no namespace, so only a ClusterRoleBinding can allow it, although `kubectl auth can-i -n` says yes. It is an error when a workload gets the right from nowhere else and the CRD ships in the same input; otherwise a warning.',
  check: (scope, isExplained) =>
    [...scope.policy.roles.values()].flatMap((role) => {
      const bindings = scope.policy.bindingsTo(role).filter(({ namespace }) => namespace !== undefined);
      const dead = isBuiltIn(role) || (role.kind !== 'Role' && !bindings.length) ? [] : deadEntries(role, scope.policy);
      return dead.length ? judge(role, bindings, dead, scope, isExplained) : [];
    }),
  causes: {
    'cluster-scoped': nearMissWording('Give the rule in a ClusterRole that a ClusterRoleBinding binds.'),
  },
} satisfies Rule;
