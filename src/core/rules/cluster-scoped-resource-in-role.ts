import { rightsInSight } from '../diagnosis/access.js';
import { nearMissFault } from '../diagnosis/grants.js';
import { errorIf, fixOf, listed, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import type { Edit } from '../documents/edit.js';
import { describeObject, groupBy } from '../documents/objects.js';
import { isGrantable, smallestRules, VERBS } from '../rbac/grant.js';
import { isBuiltIn, type Binding, type Role, type RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { addRules, dropResources } from '../rbac/repair.js';
import { authenticated, type AccessRequest } from '../rbac/request.js';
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

function judge(role: Role, bindings: readonly Binding[], dead: readonly DeadEntry[], context: Scope): Fault[] {
  const { policy, runAs, setups } = context;
  const subjects = bindings.flatMap((binding) => binding.subjects);
  const users = [...new Set(subjects.flatMap(({ key }) => (key.startsWith('user:') ? key.slice('user:'.length) : [])))];
  const lacking = users.flatMap((user) => {
    const entries = dead.flatMap((entry) => {
      const requests = entry.requests.filter((request) => !policy.authorize(authenticated(user), request));
      return requests.length ? { ...entry, requests } : [];
    });
    const setup = setups.find(({ connection }) => connection.identity?.user === user);
    return entries.length
      ? { user, entries, setup, runs: setup !== undefined || runAs(user).some(({ isStatic }) => !isStatic) }
      : [];
  });
  // What a scheduler is known to need is reported with the rest of what it lacks.
  const needed = lacking.some(({ setup, entries }) =>
    entries.every(({ resource }) => setup?.needs.some(({ request }) => request.resource === resource.name)),
  );
  const isRole = role.kind === 'Role';
  const [first, binding] = [dead[0], bindings[0]];
  if (!first || needed || (!isRole && !lacking.some(({ runs }) => runs))) return [];

  const victim =
    lacking.find(({ runs, entries }) => runs && entries.some(({ resource }) => resource.definedAt)) ??
    lacking.find(({ runs }) => runs);
  const shipped = victim?.entries.find(
    ({ resource }) => resource.definedAt?.document.source.origin !== 'cluster' && resource.definedAt,
  );
  const deliberate = !isRole && policy.bindingsTo(role).some(({ namespace }) => namespace === undefined);
  const names = [...new Set(dead.map(({ written }) => written))];
  const grants = lacking.map(({ user, entries }) => {
    const requests = entries.flatMap((entry) => entry.requests);
    return requests.every((request) => isGrantable(authenticated(user), request))
      ? addRules(policy, authenticated(user), undefined, smallestRules(requests))
      : undefined;
  });
  const drops = isRole
    ? [...groupBy(dead, ({ rule }) => rule)].flatMap(([rule, own]) =>
        rule.apiGroups.length > 1
          ? []
          : dropResources(
              rule,
              own.map(({ written }) => written),
            ),
      )
    : [];
  const safe =
    victim &&
    users.length === subjects.length &&
    !grants.includes(undefined) &&
    dead.every(({ rule }) => !isRole || rule.apiGroups.length === 1);
  const remedy = `${isRole ? 'Move' : 'Give'} the rule for ${listed(names)} ${isRole ? 'to' : 'in'} a ClusterRole that a ClusterRoleBinding binds`;
  const lead = shipped ?? first;
  return [
    {
      severity: errorIf(shipped && !deliberate && rightsInSight(context, policy, victim?.user ?? '')),
      at: isRole || !binding ? lead.rule.at.get('resources') : binding.at.get('kind'),
      message:
        `${listed(names)} ${names.length > 1 ? 'are' : 'is'} cluster-scoped, so ${isRole || !binding ? `this rule of ${describeObject(role)}` : `for that, ${describeObject(binding)}`} grants nothing` +
        (victim ? `, and ${victim.user} gets the right from nowhere else in the input.` : '.'),
      remedy: `${remedy}${victim ? '.' : ', or remove it.'}`,
      chain: lead.resource.definedAt && [
        { at: lead.resource.definedAt, text: 'the CustomResourceDefinition has scope: Cluster' },
      ],
      fix: safe
        ? fixOf(`${remedy}.`, [...drops, ...grants.flatMap((edits): readonly Edit[] => edits ?? [])], true)
        : undefined,
      explains: ({ user, request }) =>
        users.includes(user) &&
        dead.some(
          ({ resource, requests }) =>
            resource.name === request.resource && requests.some(({ verb }) => verb === request.verb),
        ),
    },
  ];
}

export const clusterScopedResourceInRole: Rule = {
  name: 'cluster-scoped-resource-in-role',
  summary: 'A Role or RoleBinding is used for a cluster-scoped resource',
  about:
    'A request for a cluster-scoped resource has no namespace, so only a ClusterRoleBinding can allow it, although `kubectl auth can-i -n` says yes. It is an error when a workload gets the right from nowhere else and the CRD ships in the same input; otherwise a warning.',
  check: (context) =>
    [...context.policy.roles.values()].flatMap((role) => {
      const bindings = context.policy.bindingsTo(role).filter(({ namespace }) => namespace !== undefined);
      const dead =
        isBuiltIn(role) || (role.kind !== 'Role' && !bindings.length) ? [] : deadEntries(role, context.policy);
      return dead.length ? judge(role, bindings, dead, context) : [];
    }),
  causes: {
    'cluster-scoped': (cause) =>
      nearMissFault(cause, 'Give the rule in a ClusterRole that a ClusterRoleBinding binds.'),
  },
};
