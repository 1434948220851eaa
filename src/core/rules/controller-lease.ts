import { allowsSome, ELECTION_VERBS, electionFlag, meantRulesOf } from '../diagnosis/controllers.js';
import { denialOf } from '../diagnosis/failure.js';
import { ownBindings, rightsAssumed } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';
import { resourceMatches, verbMatches } from '../rbac/matching.js';
import { requestFor } from '../rbac/request.js';

const OLD_LOCK = requestFor('update', 'configmaps');

export const controllerLease = {
  name: 'controller-lease',
  summary: 'A controller turns leader election on, but may not use a lease',
  about:
    "client-go needs get, create and update on `leases.coordination.k8s.io`. The lease's name and namespace are in the controller's code, so any rule with the verb counts, and the finding is a warning.",
  check(scope, isExplained) {
    const { policy, workloads, setups } = scope;
    const schedulers = new Set(setups.map(({ launch }) => launch.pod?.container.value));
    return workloads.flatMap(({ spec, user, object, namespace, staticPod }): Fault[] => {
      const at = electionFlag(spec.get('containers').items.filter(({ value }) => !schedulers.has(value)));
      if (!at || staticPod || !ownBindings(policy, user).length) return [];
      const rules = meantRulesOf(policy, user);
      const lacking = ELECTION_VERBS.filter((verb) => {
        const request = requestFor(verb, 'leases.coordination.k8s.io');
        const isAllowed = rules.some(
          (rule) => allowsSome(rule, request) && !(verb === 'create' && rule.resourceNames.length),
        );
        return !isAllowed && !isExplained(denialOf(user, { ...request, namespace }));
      });
      if (!lacking.length || rightsAssumed(scope, policy, user).length) return [];
      const mayBeOld = rules.some((rule) => resourceMatches(rule, OLD_LOCK) && verbMatches(rule, OLD_LOCK));
      return [
        {
          code: 'no-lease',
          args: { user, verbs: lacking },
          severity: 'warning',
          at,
          message: `${describeObject(object)} turns leader election on, but ${user} may not ${lacking.join(', ')} leases (coordination.k8s.io), so it would never start its work${mayBeOld ? ', unless it is old enough to lock a ConfigMap alone' : ''}.`,
          remedy:
            "Grant get, create and update on leases in a Role in the lease's namespace. A create rule cannot have resourceNames.",
        },
      ];
    });
  },
} satisfies Rule;
