// Rights that are checked inside another request or by a SubjectAccessReview, so that no event shows their use.
import { recordsEvent } from '../diagnosis/needed-rights.js';
import { distinct } from '../documents/objects.js';
import { nearest } from '../documents/suggest.js';
import { rightsOf, VERBS } from '../rbac/grant.js';
import { isBuiltIn, RBAC_GROUP, type Binding, type RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { requestFor, ruleResource, type AccessRequest } from '../rbac/request.js';
import type { Resources } from '../rbac/resources.js';
import type { KeptUse } from './rare-needs.js';
import { hasStar, isLease, serves } from './uses.js';

const WHY = 'since no log shows its use';
/** The server that is scraped asks for this by a SubjectAccessReview. */
const SCRAPE = { verb: 'get', group: '', resource: '', path: '/metrics' };
const WRITES = ['create', 'update', 'patch'];

/** What a wildcard hides, if its rule names the group or the resource. */
const SPECIAL_RIGHTS = [
  ['use', 'securitycontextconstraints.security.openshift.io'],
  ['use', 'podsecuritypolicies.policy'],
  ['approve', 'signers.certificates.k8s.io'],
  ['sign', 'signers.certificates.k8s.io'],
  ['attest', 'signers.certificates.k8s.io'],
] as const;

export const writesRbac = ({ verb, group }: AccessRequest): boolean => group === RBAC_GROUP && WRITES.includes(verb);

/** The rights with which a write of RBAC may give what its writer does not hold. */
export const grantingRights = ({ resource, namespace }: AccessRequest): AccessRequest[] =>
  (resource.endsWith('bindings') ? distinct(['clusterroles', resource.replace('binding', '')]) : [resource]).map(
    (role) => ({
      verb: resource.endsWith('bindings') ? 'bind' : 'escalate',
      group: RBAC_GROUP,
      resource: role,
      namespace,
    }),
  );

/** What the server may have asked for while it handled these requests. */
export function likelyInnerRights(used: readonly AccessRequest[], resources: Resources): AccessRequest[] {
  const makesObjects = used.some(
    (right) => WRITES.includes(right.verb) && !right.subresource && !recordsEvent(right) && !isLease(right),
  );
  return distinct(
    used.flatMap((right) => {
      const { verb, group, resource, subresource, namespace } = right;
      if (writesRbac(right)) return grantingRights(right);
      if (resource === 'certificatesigningrequests' && subresource && WRITES.includes(verb))
        return requestFor(subresource === 'approval' ? 'approve' : 'sign', 'signers.certificates.k8s.io');
      const mayOwn = subresource === 'status' || (right.path === undefined && !resources.builtInGroups.has(group));
      return makesObjects && mayOwn ? { verb: 'update', group, resource, subresource: 'finalizers', namespace } : [];
    }),
  );
}

/** Whether no API serves it, or a kubelet does, which asks by a SubjectAccessReview. */
function isReviewedSubresource({ group, resource, subresource }: AccessRequest, resources: Resources): boolean {
  if (!subresource || ['status', 'scale'].includes(subresource)) return false;
  const homes = resources.named(resource).filter((known) => [known.group, '*'].includes(group));
  return resource === 'nodes' || !homes.some(({ subresources }) => subresources?.includes(subresource));
}

function hiddenIn(right: AccessRequest, used: readonly AccessRequest[], resources: Resources): AccessRequest[] {
  const { verb, subresource, path } = right;
  if (path !== undefined)
    return path.startsWith(SCRAPE.path) && ['get', '*'].includes(verb) ? [{ ...right, verb: 'get' }] : [];
  if (subresource === 'finalizers') return ['update', '*'].includes(verb) ? [{ ...right, verb: 'update' }] : [];
  if (verb === 'bind' || verb === 'escalate') return used.some(writesRbac) ? [right] : [];
  const isSpecial = verb !== '*' && verb !== 'impersonate' && !nearest(verb, VERBS);
  return isSpecial || (verb !== 'impersonate' && isReviewedSubresource(right, resources)) ? [right] : [];
}

function behindWildcards(rule: RoleRule, { namespace }: Binding, likely: readonly AccessRequest[]): AccessRequest[] {
  const special = SPECIAL_RIGHTS.map(([verb, resource]) => ({ ...requestFor(verb, resource), namespace })).filter(
    (right) => rule.apiGroups.includes(right.group) || rule.resources.includes(ruleResource(right)),
  );
  const reached = likely.filter((right) => namespace === undefined || namespace === right.namespace);
  const names = rule.resourceNames.length ? rule.resourceNames : [undefined];
  const scrapes = namespace === undefined && !isBuiltIn(rule) && serves(rule, SCRAPE) ? [SCRAPE] : [];
  return [...special, ...reached, ...scrapes]
    .filter((right) => serves(rule, { ...right, onAnyName: true }))
    .flatMap((right) => names.map((name) => ({ ...right, name })));
}

/** The rights of some bindings whose use no log would show. */
export function innerUses(policy: Policy, bindings: readonly Binding[], used: readonly AccessRequest[]): KeptUse[] {
  const likely = likelyInnerRights(used, policy.resources);
  const writes = used.filter(writesRbac);
  return bindings
    .flatMap((binding) =>
      policy.rulesOf(binding).flatMap((rule) => [
        ...rightsOf(rule, binding.namespace)
          .filter((right) => !(isBuiltIn(rule) && hasStar(right)))
          .flatMap((right) => hiddenIn(right, writes, policy.resources)),
        ...behindWildcards(rule, binding, likely),
      ]),
    )
    .map((right) => ({ ...right, why: WHY }));
}
