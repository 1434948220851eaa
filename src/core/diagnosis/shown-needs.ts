// What a controller's manifests show that it cannot work without, although its code is not known.
import type { Field } from '../documents/field.js';
import { ruleAllows } from '../rbac/matching.js';
import { authenticated, type AccessRequest } from '../rbac/request.js';
import { meantRule } from '../rbac/slips/slips.js';
import type { Workload } from '../setup/workload.js';
import { togetherAssumed, type Scope } from './scope.js';

const ELECTION_ON = /^--?(leader-elect|enable-leader-election|leader-election|enableLeaderElection)(=true)?$/;
export const ELECTION_VERBS = ['get', 'create', 'update'];

/** The flag with which one of these containers turns leader election on as the pod's own account. */
export function electionFlag(containers: readonly Field[]): Field | undefined {
  const words = containers.flatMap((container) => [...container.get('command').items, ...container.get('args').items]);
  return words.some(({ text }) => text?.includes('kubeconfig'))
    ? undefined
    : words.find(({ text }) => ELECTION_ON.test(text ?? ''));
}

/** What in the input shows that a workload needs a right which its role was to give it. */
export function shownNeed(
  { spec, user }: Workload,
  right: AccessRequest,
  scope: Scope,
): { at: Field; text: string } | undefined {
  const { verb, group, resource, subresource } = right;
  const { policy } = scope;
  // Which objects the program asks for is not known, so a rule for any name may be enough.
  const isDenied = (each: string) =>
    !policy
      .bindingsOf(authenticated(user))
      .some((binding) =>
        policy
          .rulesOf(binding)
          .some(
            (rule) =>
              (!rule.resourceNames.length || meantRule(policy, rule).resourceNames.length > 0) &&
              ruleAllows({ ...rule, resourceNames: [] }, { ...right, verb: each }),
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
