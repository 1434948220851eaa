import { denialOf } from '../diagnosis/failure.js';
import type { Fault, IsExplained, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { slipFaults } from '../diagnosis/slip-faults.js';
import { isWritten } from '../documents/edit.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed, listedFew } from '../documents/suggest.js';
import { rightsOf } from '../rbac/grant.js';
import { bindingsGiving } from '../rbac/holders.js';
import { ruleAllows } from '../rbac/matching.js';
import { RBAC_GROUP, type RoleRule } from '../rbac/objects.js';
import { authenticated, type AccessRequest } from '../rbac/request.js';
import { isOrdinary, slipsIn } from '../rbac/slips/slips.js';

const NAMELESS = ['create', 'deletecollection'];
/** An update creates one of these if it is absent, as it does a role or a binding: `AllowCreateOnUpdate` upstream. */
const CREATED_BY_UPDATE = [
  'leases',
  'leasecandidates',
  'endpoints',
  'services',
  'events',
  'limitranges',
  'runtimeclasses',
];

/** The verbs whose requests are authorized once more, as a create with the name, when they make the object. */
const creatingVerbs = ({ group, resource }: AccessRequest) =>
  group === RBAC_GROUP || CREATED_BY_UPDATE.includes(resource) ? ['patch', 'update'] : ['patch'];

function nameless(rule: RoleRule, { policy }: Scope, isExplained: IsExplained): Fault[] {
  // Among other verbs, deletecollection is only a part of the usual list.
  const isAlone = rule.verbs.every((verb) => NAMELESS.includes(verb));
  const verbs = rule.verbs.filter((verb) => verb === 'create' || isAlone);
  if (!verbs.length || !isOrdinary(policy, rule) || slipsIn(policy, rule).length) return [];
  const holders = bindingsGiving(policy, rule.role).flatMap(({ subjects, namespace }) =>
    subjects.map(({ user }) => ({ user, namespace })),
  );
  const isAllowed = (right: AccessRequest) =>
    rule.role.rules.some((other) => ruleAllows(other, right)) ||
    holders.some(({ user, namespace }) => user && policy.authorize(authenticated(user), { ...right, namespace }));
  const dead = rightsOf({ ...rule, verbs }, undefined).filter(
    (right) =>
      !right.subresource &&
      policy.resources.find(right.group, right.resource) &&
      !isAllowed({ ...right, name: undefined }) &&
      !(right.verb === 'create' && creatingVerbs(right).some((verb) => isAllowed({ ...right, verb }))),
  );
  const isTold = (right: AccessRequest) =>
    holders.some(
      ({ user, namespace }) => user && isExplained(denialOf(user, { ...right, namespace, name: undefined })),
    );
  if (!dead.length || dead.some(isTold)) return [];
  const [lost, resources] = [distinct(dead.map(({ verb }) => verb)), distinct(dead.map(({ resource }) => resource))];
  return [
    {
      code: 'nameless-verb',
      args: { role: describeObject(rule.role), verbs: lost, resources },
      severity: 'warning',
      at: rule.at.get('resourceNames'),
      message: `${describeObject(rule.role)} allows ${listed(lost)} on ${listedFew(resources)} only for some names, but such a request carries no name, so it is denied.`,
      remedy: `Give ${listed(lost)} a rule of its own without resourceNames, or remove it if it is not needed.`,
    },
  ];
}

export const unmatchedResourceName = {
  name: 'unmatched-resource-name',
  summary: "A rule's resourceNames cannot apply",
  about:
    'Names are compared as they stand, so `*` and `web-*` are no patterns. `create` and `deletecollection` are authorized without a name. Names do work for `create` on a subresource, for an object that is created by a server-side apply or by an update, and for `list` and `watch` with a field selector, so those are not reported. Nor are signers and resources that are neither built in nor defined in the input.',
  check: (scope, isExplained) => [
    ...slipFaults('resourceNames', scope, isExplained),
    ...[...scope.policy.roles.values()].flatMap(({ at, rules }) =>
      (isWritten(at) ? rules : []).flatMap((rule) =>
        rule.resourceNames.length ? nameless(rule, scope, isExplained) : [],
      ),
    ),
  ],
} satisfies Rule;
