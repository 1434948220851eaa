// Resources that a rule lists, and that no request can match there. check, verify and the fixes all go by this.
import { rightsOf, VERBS } from './grant.js';
import { ruleAllows, verbMatches } from './matching.js';
import { constrainsImpersonation, type Binding, type RoleRule } from './objects.js';
import type { Policy } from './policy.js';
import { requestFor, ruleResource, type AccessRequest } from './request.js';
import { slipsIn } from './slips/slips.js';

export interface DeadEntry {
  readonly rule: RoleRule;
  /** As the rule lists it, with any subresource. */
  readonly written: string;
  /** What it was meant to allow. A wildcard stands for Kubernetes' own verbs. */
  readonly meant: readonly AccessRequest[];
}

function entryOf(rule: RoleRule, written: string, group: string, resource: string, namespace?: string): DeadEntry {
  const verbs = rule.verbs.includes('*') ? VERBS : rule.verbs;
  const { resourceNames } = rule;
  return {
    rule,
    written,
    meant: rightsOf({ apiGroups: [group], resources: [resource], resourceNames, verbs }, namespace),
  };
}

/** Whether a group is sure to lack a resource. A custom group has a dot and no version, and may have any resource. */
function lacks({ resources }: Policy, group: string, written: string): boolean {
  const isCustom = /^[^/]+\.[^/]+$/.test(group) && !resources.builtInGroups.has(group);
  return group !== '*' && !isCustom && !resources.find(group, requestFor('', written).resource);
}

/** The known resources that a rule lists under groups that lack them, unless its role allows them elsewhere. */
export function misgroupedEntries(policy: Policy, rule: RoleRule): DeadEntry[] {
  return (constrainsImpersonation(rule) ? [] : rule.resources).flatMap((written) => {
    const homes = policy.resources.named(written.split('/')[0] ?? '');
    if (!rule.apiGroups.length || !rule.apiGroups.every((group) => lacks(policy, group, written))) return [];
    const entries = homes.map(({ group }) => entryOf(rule, written, group, written));
    const isAllowed = (request: AccessRequest) => rule.role.rules.some((other) => ruleAllows(other, request));
    return entries.some(({ meant }) => meant.every(isAllowed)) ? [] : entries.slice(0, 1);
  });
}

/** A Role does let its subject get its own Namespace; and verbs such as `use` and `bind` are asked in a namespace. */
const worksInNamespace = ({ verbs }: RoleRule, resource: string) =>
  resource === 'namespaces' ||
  verbs.some((verb) => !VERBS.includes(verb) && (verb !== '*' || resource === 'clusterroles'));

/** The known cluster-scoped resources of a rule, which are dead behind a RoleBinding. */
export function clusterScopedEntries({ resources }: Policy, rule: RoleRule): DeadEntry[] {
  return rule.resources.flatMap((written) => {
    const [name = ''] = written.split('/');
    const matches = rule.apiGroups.flatMap((group) => resources.find(group, name) ?? []);
    const [resource] = matches;
    if (!resource || matches.some(({ namespaced }) => namespaced) || worksInNamespace(rule, name)) return [];
    return entryOf(rule, written, resource.group, written);
  });
}

/** Whether an entry can be taken out with no loss to anyone: no other group of its rule may have such a resource. */
export function isDroppable(policy: Policy, { rule, written, meant }: DeadEntry): boolean {
  const isRight = written === (meant[0] && ruleResource(meant[0]));
  const others = rule.apiGroups.filter((group) => group !== meant[0]?.group);
  // A ClusterRole may have a ClusterRoleBinding that is not in the input.
  const worksElsewhere = isRight && others.length < rule.apiGroups.length && rule.role.kind === 'ClusterRole';
  return !worksElsewhere && others.every((group) => lacks(policy, group, written));
}

/** The entries behind a binding that were meant to allow a denied request: misspelt, in the wrong group, or in the wrong scope. */
export function entriesMeantFor(policy: Policy, binding: Binding, request: AccessRequest): DeadEntry[] {
  const { group, resource, subresource = '', verb, namespace } = request;
  const known = policy.resources.find(group, resource);
  // A request for one named object carries its namespace, if it has one.
  const isClusterScoped = known ? !known.namespaced : !namespace && !['list', 'watch'].includes(verb);
  const scope = isClusterScoped ? undefined : binding.namespace;
  if (request.path !== undefined || (scope && namespace && scope !== namespace)) return [];
  const right = ruleResource(request);
  const isDead = (rule: RoleRule, written: string) => {
    const hasGroup = rule.apiGroups.includes(group);
    if (written === right && hasGroup) return scope !== binding.namespace && !worksInNamespace(rule, resource);
    if (written === right) return rule.apiGroups.every((each) => lacks(policy, each, written));
    const slip = slipsIn(policy, rule).find((each) => each.list === 'resources' && each.written === written);
    if (hasGroup && slip && !slip.advice && slip.meant.join() === right) return true;
    const [type = '', below = ''] = written.split('/');
    return (
      hasGroup && below.toLowerCase() === subresource && known !== undefined && policy.resources.resolve(type) === known
    );
  };
  return policy
    .rulesOf(binding)
    .filter((rule) => verbMatches(rule, request))
    .flatMap((rule) =>
      rule.resources.flatMap((written) => (isDead(rule, written) ? entryOf(rule, written, group, right, scope) : [])),
    );
}
