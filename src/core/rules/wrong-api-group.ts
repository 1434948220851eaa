import { denialOf } from '../diagnosis/failure.js';
import { nearMissWording } from '../diagnosis/grants.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { slipFaults } from '../diagnosis/slip-faults.js';
import { isWritten } from '../documents/edit.js';
import { describeObject } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { misgroupedEntries } from '../rbac/dead-entries.js';
import { isSameAction } from '../rbac/request.js';
import { meantRule } from '../rbac/slips/slips.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';

export const wrongApiGroup = {
  name: 'wrong-api-group',
  summary: 'A rule lists a resource under an API group that does not have it',
  about:
    'The API server accepts such a rule, and it matches no request. The core group is `""`, a group has no version, and `extensions` has been empty since 1.22. A custom group is reported only if its name narrowly misses a known one that has the resource, or if the role has the resource and its status under two groups. A misspelt group is weighed as for `unknown-resource`. Any other is a warning, unless a log shows the denial.',
  supersedes: [controllerLease, controllerPermission],
  check(scope, isExplained) {
    const { policy, release } = scope;
    const misgrouped = [...policy.roles.values()].flatMap((role) =>
      (isWritten(role.at) ? role.rules : []).flatMap((rule): Fault[] => {
        const misplaced = misgroupedEntries(policy, meantRule(policy, rule)).filter(({ written }) =>
          rule.resources.includes(written),
        );
        if (!misplaced.length || (release.minor < 22 && rule.apiGroups.includes('extensions'))) return [];
        const users = policy.bindingsTo(role).flatMap(({ subjects }) => subjects.flatMap(({ user }) => user ?? []));
        const isTold = (user: string) =>
          misplaced.every(({ meant }) => meant.some((request) => isExplained(denialOf(user, request))));
        if (users.some(isTold)) return [];
        return [
          {
            code: 'wrong-group',
            args: { role: describeObject(role), resources: misplaced.map(({ written }) => written) },
            predicts: (failure) =>
              failure.kind === 'denial' &&
              users.includes(failure.user) &&
              misplaced.flatMap(({ meant }) => meant).some((request) => isSameAction(request, failure.request)),
            severity: 'warning',
            at: rule.at.get('apiGroups'),
            message: `${describeObject(role)} lists ${listed(misplaced.map(({ written }) => written))} under ${listed(rule.apiGroups.map((group) => JSON.stringify(group)))}, where no request matches it.`,
            remedy: `List ${listed(misplaced.map(({ written, meant }) => `${written} under ${JSON.stringify(meant[0]?.group)}`))}.`,
          },
        ];
      }),
    );
    return [...slipFaults('apiGroups', scope, isExplained), ...misgrouped];
  },
  causes: { 'api-group': nearMissWording('List the resource under the group of the request.') },
} satisfies Rule;
