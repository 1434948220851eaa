import type { Field } from '../documents/field.js';
import { describeObject } from '../documents/objects.js';
import { groupMatches, nameMatches, resourceMatches, ruleAllows, verbMatches } from './matching.js';
import { meantRole } from './meant-role.js';
import { isBuiltIn, namesUser, type Binding, type BindingSubject, type RoleRule } from './objects.js';
import type { Policy } from './policy.js';
import { ruleResource, serviceAccountOf, type AccessRequest, type Identity } from './request.js';
import { meantRule, slipsIn } from './slips/slips.js';
import { voidsObject } from './validation.js';

export type MissKind =
  | 'cluster-scoped'
  | 'all-namespaces'
  | 'other-namespace'
  | 'subject-namespace'
  | 'subject-kind'
  | 'refused'
  | 'api-group'
  | 'resource-name'
  | 'subresource'
  | 'verb'
  | 'spelling'
  | 'dangling';

/** The part of a policy that comes closest to allowing a denied request. */
export interface NearMiss {
  readonly kind: MissKind;
  /** A whole sentence. */
  readonly reason: string;
  readonly at: Field;
  readonly binding: Binding;
  readonly rule?: RoleRule;
  readonly subject?: BindingSubject;
}

const quoted = (values: readonly string[]) => values.map((value) => JSON.stringify(value)).join(', ');
const reaches = ({ namespace }: Binding, request: AccessRequest) =>
  namespace === undefined || namespace === request.namespace;

function wrongScope(policy: Policy, own: readonly Binding[], request: AccessRequest): NearMiss | undefined {
  for (const binding of own) {
    const rule = policy.rulesOf(binding).find((each) => ruleAllows(each, request));
    if (!rule) continue;
    const holder =
      binding.roleKind === 'Role'
        ? `${describeObject(rule.role)} has this rule`
        : `${describeObject(binding)} grants it`;
    const miss = { binding, rule, at: binding.roleKind === 'Role' ? rule.at.get('resources') : binding.at.get('kind') };
    if (request.namespace && request.resource !== 'namespaces') {
      return {
        ...miss,
        kind: 'other-namespace',
        at: binding.at.get('metadata', 'namespace'),
        reason: `${holder}, but only in the namespace ${binding.namespace ?? ''}.`,
      };
    }
    const known = policy.resources.find(request.group, request.resource);
    // A request for one named object carries its namespace, if it has one.
    const clusterScoped =
      request.path !== undefined || (known ? !known.namespaced : !['list', 'watch'].includes(request.verb));
    return clusterScoped
      ? {
          ...miss,
          kind: 'cluster-scoped',
          reason: `${holder}, but the resource is cluster-scoped: only a ClusterRole bound by a ClusterRoleBinding can grant it.`,
        }
      : {
          ...miss,
          kind: 'all-namespaces',
          reason: `${holder}, but only in the namespace ${binding.namespace ?? ''}, and the request is cluster-wide: that takes a ClusterRole bound by a ClusterRoleBinding.`,
        };
  }
  return undefined;
}

/** The subjects that look meant for a service account, but name someone else. */
export function misdirectedSubjects(policy: Policy, user: string): { binding: Binding; subject: BindingSubject }[] {
  const account = serviceAccountOf(user);
  if (!account) return [];
  return [...policy.subjectsNamed(account.name), ...policy.subjectsNamed(user)].filter(({ binding, subject }) => {
    if (isBuiltIn(binding) || namesUser(binding, user)) return false;
    if (subject.kind !== 'ServiceAccount') return true;
    // Every namespace has its own `default`, and an account that the input defines is someone else.
    const defined = policy.inventory
      .named('ServiceAccount', subject.name)
      .some(({ namespace = policy.options.namespace }) => namespace === subject.namespace);
    return subject.name !== 'default' && !defined;
  });
}

function wrongSubject(policy: Policy, { user }: Identity, request: AccessRequest): NearMiss | undefined {
  const { namespace = '', name = '' } = serviceAccountOf(user) ?? {};
  for (const { binding, subject } of misdirectedSubjects(policy, user)) {
    if (!reaches(binding, request) || !policy.rulesOf(binding).some((rule) => ruleAllows(rule, request))) continue;
    const grants = `${describeObject(binding)} grants it to the ${subject.kind} ${subject.name}`;
    return subject.kind === 'ServiceAccount'
      ? {
          kind: 'subject-namespace',
          binding,
          subject,
          at: subject.at.get('namespace'),
          reason: `${grants} in the namespace ${subject.namespace ?? ''}, but the account is in ${namespace}.`,
        }
      : {
          kind: 'subject-kind',
          binding,
          subject,
          at: subject.at.get('kind'),
          reason: `${grants}, which is not the ServiceAccount ${namespace}/${name}.`,
        };
  }
  return undefined;
}

/** A rule that matches in all but one respect. */
function almost(policy: Policy, binding: Binding, rule: RoleRule, request: AccessRequest): NearMiss | undefined {
  const [verb, group, resource, name] = [verbMatches, groupMatches, resourceMatches, nameMatches].map((matches) =>
    matches(rule, request),
  );
  const miss = (kind: MissKind, field: string, fault: string) => ({
    kind,
    binding,
    rule,
    at: rule.at.get(field),
    reason: `${describeObject(rule.role)} ${fault}.`,
  });
  const wanted = ruleResource(request);
  if (verb && name && !group && rule.resources.includes(wanted)) {
    return miss(
      'api-group',
      'apiGroups',
      `lists ${wanted} under the API group ${quoted(rule.apiGroups)}, but the request is for the group ${quoted([request.group])}`,
    );
  }
  const slip = slipsIn(policy, rule).find(
    ({ list, meant }) =>
      ruleAllows({ ...meantRule(policy, rule), [list]: meant.length ? meant : ['-'] }, request) &&
      !ruleAllows({ ...meantRule(policy, rule), [list]: rule[list] }, request),
  );
  if (slip)
    return miss(
      'spelling',
      slip.list,
      `lists ${quoted([slip.written])} where the request has ${{ apiGroups: quoted([request.group]), resources: wanted, verbs: request.verb, resourceNames: request.name, nonResourceURLs: request.path }[slip.list] ?? ''}: ${slip.why}`,
    );
  if (!group) return undefined;
  if (resource && verb) {
    const unnamed = request.name ? '' : `, and this ${request.verb} request carries no name`;
    return miss(
      'resource-name',
      'resourceNames',
      `allows it only for the resourceNames ${quoted(rule.resourceNames)}${unnamed}`,
    );
  }
  const verbs = `allows ${rule.verbs.join(', ')} on ${wanted}, but not ${request.verb}`;
  if (resource && name) return miss('verb', 'verbs', verbs);
  if (resource)
    return request.subresource
      ? miss('resource-name', 'verbs', `${verbs}, and only for the resourceNames ${quoted(rule.resourceNames)}`)
      : undefined;
  const misspelt = rule.resources.find((each) => {
    const [type = '', subresource = ''] = each.split('/');
    return (
      subresource.toLowerCase() === (request.subresource ?? '') &&
      policy.resources.resolve(type)?.name === request.resource
    );
  });
  if (misspelt)
    return miss(
      'spelling',
      'resources',
      `lists ${quoted([misspelt])}, but a rule needs the lower-case plural, ${wanted}`,
    );
  if (request.subresource && rule.resources.includes(request.resource)) {
    return miss(
      'subresource',
      'resources',
      `covers ${request.resource}, which does not include the subresource ${wanted}`,
    );
  }
  return undefined;
}

/** A rule for the very resource comes closer than one for the parent of a subresource. */
const CLOSEST_FIRST: MissKind[] = ['api-group', 'resource-name', 'verb', 'spelling', 'subresource'];

export function nearMiss(policy: Policy, identity: Identity, request: AccessRequest): NearMiss | undefined {
  const own = policy.bindingsOf(identity).filter((binding) => !isBuiltIn(binding) || namesUser(binding, identity.user));
  const applying = own.filter((binding) => reaches(binding, request));
  const misplaced = wrongScope(policy, own, request) ?? wrongSubject(policy, identity, request);
  if (misplaced) return misplaced;

  const account = serviceAccountOf(identity.user)?.name;
  for (const { object, refusals, binding: refusedBinding } of policy.refused) {
    const fatal = refusals.find(voidsObject);
    const binding =
      refusedBinding ?? applying.find(({ roleKind, roleName }) => roleKind === object.kind && roleName === object.name);
    const meant = binding?.subjects.some(
      ({ user, name, namespace }) =>
        (user === undefined ? identity.groups.includes(name) : user === identity.user) ||
        (!namespace && name === account),
    );
    if (fatal && binding && meant)
      return {
        kind: 'refused',
        binding,
        at: fatal.at,
        reason: `The API server refuses ${describeObject(object)}: ${fatal.message}`,
      };
  }

  const close =
    request.path === undefined
      ? applying.flatMap((binding) =>
          policy.rulesOf(binding).flatMap((rule) => almost(policy, binding, rule, request) ?? []),
        )
      : [];
  const rank = (miss: NearMiss) =>
    CLOSEST_FIRST.indexOf(miss.kind) + (miss.rule && isBuiltIn(miss.rule) ? CLOSEST_FIRST.length : 0);
  const dangling = applying.find((binding) => !policy.roleOf(binding));
  const [closest] = close.sort((a, b) => rank(a) - rank(b));
  if (!dangling) return closest;
  const meant = meantRole(policy, dangling);
  const reason = `${describeObject(dangling)} refers to the ${dangling.roleKind} ${dangling.roleName}, which is neither in the input nor built in.${meant ? ` There is a ${describeObject(meant)}.` : ''}`;
  return closest?.kind === 'api-group'
    ? closest
    : { kind: 'dangling', binding: dangling, at: dangling.at.get('roleRef', 'name'), reason };
}
