import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { groupBy } from '../documents/objects.js';
import { outermost } from '../documents/source.js';
import { selectorsOf } from './aggregation.js';
import {
  grantName,
  grantObjects,
  readsAuthentication,
  roleAndBinding,
  smallestRules,
  type PolicyRule,
} from './grant.js';
import { nearMiss } from './near-miss.js';
import type { Role, RoleRule } from './objects.js';
import type { Policy } from './policy.js';
import { ruleResource, type AccessRequest, type Identity } from './request.js';

/** Whether a field stands in the user's input, and not in a built-in or a live object. */
export const isWritten = ({ document }: Field): boolean => outermost(document.source).text !== '';

/** Whether a change to this role reaches the user alone, and only in this scope. */
function isPrivate(policy: Policy, role: Role, user: string, namespace: string | undefined): boolean {
  const aggregated =
    selectorsOf(role).length > 0 ||
    role.at.get('metadata', 'labels').entries.some(([key]) => key.includes('aggregate'));
  const mine = policy
    .bindingsTo(role)
    .every((binding) => binding.namespace === namespace && binding.subjects.every((subject) => subject.user === user));
  return isWritten(role.at) && !aggregated && !role.name.startsWith('system:') && mine;
}

function privateRole(policy: Policy, { user }: Identity, namespace: string | undefined): Role | undefined {
  const roles = policy.bindingsFor({ user, groups: [] }, namespace).flatMap((binding) => policy.roleOf(binding) ?? []);
  return roles.find((role) => isPrivate(policy, role, user, namespace));
}

function freeName(policy: Policy, user: string, suffix: string, namespace: string | undefined): string {
  const taken = (name: string) =>
    ['Role', 'RoleBinding'].some((kind) =>
      policy.inventory
        .named(namespace === undefined ? `Cluster${kind}` : kind, name)
        .some((object) => namespace === undefined || (object.namespace ?? namespace) === namespace),
    );
  let name = grantName(user) + suffix;
  for (let count = 2; taken(name); count++) name = `${grantName(user)}${suffix}-${count}`;
  return name;
}

/** Where new objects go: beside the identity's bindings, or else beside `fallback`. */
function anchorFor(policy: Policy, { user }: Identity, fallback: Field | undefined): Field | undefined {
  return [
    ...policy
      .bindingsOf({ user, groups: [] })
      .map(({ at }) => at)
      .reverse(),
    fallback,
  ].find((at) => at && isWritten(at));
}

/** Adds rules to the identity's own role of that scope, or to a new one. */
export function addRules(
  policy: Policy,
  identity: Identity,
  namespace: string | undefined,
  rules: readonly PolicyRule[],
  fallback?: Field,
): Edit[] | undefined {
  const role = privateRole(policy, identity, namespace);
  if (role) return rules.map((value) => ({ op: 'append', at: role.at.get('rules'), value }));
  const at = anchorFor(policy, identity, fallback);
  return (
    at && [
      {
        op: 'add-objects',
        at,
        objects: roleAndBinding(identity.user, freeName(policy, identity.user, '', namespace), namespace, rules),
      },
    ]
  );
}

/** Takes resources out of a rule, and the rule out of its role when none is left. */
export function dropResources(rule: RoleRule, resources: readonly string[]): Edit[] {
  if (rule.resources.every((resource) => resources.includes(resource))) return [{ op: 'remove', at: rule.at }];
  return rule.at
    .get('resources')
    .items.flatMap((at) => (resources.includes(at.text ?? '') ? { op: 'remove', at } : []));
}

/** Mends the rule that nearly allows these requests, if that grants no more than a new rule would. */
function mendRule(policy: Policy, identity: Identity, requests: readonly AccessRequest[]): Edit[] | undefined {
  const [request] = requests;
  const miss = request && nearMiss(policy, identity, request);
  const rule = miss?.rule;
  if (!request || !rule || !isWritten(rule.at)) return undefined;
  const single =
    rule.resources.length === 1 && rule.apiGroups.length === 1 && ![...rule.resources, ...rule.apiGroups].includes('*');
  const dead = !policy.resources.find(rule.apiGroups[0] ?? '', request.resource) && !rule.verbs.includes('*');
  const covers = requests.every(({ verb }) => rule.verbs.includes(verb));
  if (miss.kind === 'api-group' && single && dead && covers)
    return [{ op: 'set', at: rule.at.get('apiGroups', 0), value: request.group }];
  if (miss.kind !== 'verb' || !single || !isPrivate(policy, rule.role, identity.user, miss.binding.namespace))
    return undefined;
  if (rule.resourceNames.length && requests.some(({ name }) => name !== request.name)) return undefined;
  const verbs = new Set(smallestRules(requests).flatMap((each) => each.verbs));
  return [...verbs].flatMap((value) =>
    rule.verbs.includes(value) ? [] : { op: 'append', at: rule.at.get('verbs'), value },
  );
}

/** The edits that allow these requests: to the object that is wrong where there is one, else to new objects. */
export function repairEdits(
  policy: Policy,
  identity: Identity,
  requests: readonly AccessRequest[],
  fallback?: Field,
): Edit[] | undefined {
  const edits: (Edit[] | undefined)[] = [];
  const remaining: AccessRequest[] = [];
  const reader = requests.filter(readsAuthentication);
  for (const same of groupBy(
    requests.filter((request) => !reader.includes(request)),
    (each) => `${each.group} ${ruleResource(each)} ${each.namespace ?? ''}`,
  ).values()) {
    const mended = mendRule(policy, identity, same);
    if (mended) edits.push(mended);
    else remaining.push(...same);
  }
  for (const [namespace, own] of groupBy(remaining, (request) => request.namespace))
    edits.push(addRules(policy, identity, namespace, smallestRules(own), fallback));
  if (reader.length) {
    const at = anchorFor(policy, identity, fallback);
    edits.push(
      at && [
        {
          op: 'add-objects',
          at,
          objects: grantObjects(identity.user, reader, (suffix, namespace) =>
            freeName(policy, identity.user, suffix, namespace),
          ),
        },
      ],
    );
  }
  return edits.includes(undefined) ? undefined : edits.flatMap((each) => each ?? []);
}
