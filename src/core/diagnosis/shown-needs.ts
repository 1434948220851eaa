// What a controller's manifests show that it cannot work without, although its code is not known.
import type { Field } from '../documents/field.js';
import { authenticated, type AccessRequest } from '../rbac/request.js';
import { meantRule } from '../rbac/slips/slips.js';
import type { Workload } from '../setup/workload.js';
import { allowsSome, ELECTION_VERBS, electionFlag } from './controllers.js';
import { togetherAssumed, type Scope } from './scope.js';

/** What in the input shows that a workload needs a right which its role was to give it. */
export function shownNeed(
  { spec, user }: Workload,
  right: AccessRequest,
  scope: Scope,
): { at: Field; text: string } | undefined {
  const { verb, group, resource, subresource } = right;
  const { policy } = scope;
  // A rule whose names are all patterns allows nothing.
  const isDenied = (each: string) =>
    !policy
      .bindingsOf(authenticated(user))
      .some((binding) =>
        policy
          .rulesOf(binding)
          .some(
            (rule) =>
              (!rule.resourceNames.length || meantRule(policy, rule).resourceNames.length > 0) &&
              allowsSome(rule, { ...right, verb: each }),
          ),
      );
  const lacks = (each: string) => [each, '*'].includes(verb) && isDenied(each);
  if (group === 'coordination.k8s.io' && resource === 'leases' && !subresource) {
    const at = ELECTION_VERBS.some(lacks) ? electionFlag(spec.get('containers').items) : undefined;
    return at && { at, text: 'leader election is on, and needs the lease' };
  }
  const at = policy.resources.find(group, resource)?.definedAt?.parent?.get('names', 'plural');
  if (!at || at.document.source.origin === 'cluster' || togetherAssumed(scope, at, spec).length) return undefined;
  const writes = ['update', 'patch'];
  const isNeeded = subresource
    ? subresource === 'status' && [...writes, '*'].includes(verb) && writes.every(isDenied)
    : ['list', 'watch'].some(lacks);
  return isNeeded ? { at, text: 'the CustomResourceDefinition ships with the workload' } : undefined;
}
