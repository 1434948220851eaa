import { denialOf } from '../diagnosis/failure.js';
import { nearMissWording } from '../diagnosis/grants.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { VERBS } from '../rbac/grant.js';
import { isWritten } from '../rbac/repair.js';
import { isSameAction, requestFor } from '../rbac/request.js';

/** Names that people write for a group, or that once held these resources. */
const NO_GROUP = /^(core|extensions|(.*\/)?v\d\w*)$/;

export const wrongApiGroup = {
  name: 'wrong-api-group',
  summary: 'A rule lists a resource under an API group that does not have it',
  about:
    'The API server accepts such a rule, and it matches no request. The core group is `""`, a group has no version, and `extensions` has been empty since 1.22. Without a log that shows the denial this is a warning.',
  check({ policy }, isExplained) {
    const { roles, resources } = policy;
    const builtInGroups = new Set(resources.all.flatMap(({ group, definedAt }) => (definedAt ? [] : group)));
    return [...roles.values()].flatMap((role) =>
      (isWritten(role.at) ? role.rules : []).flatMap((rule): Fault[] => {
        if (
          !rule.apiGroups.length ||
          !rule.apiGroups.every((group) => builtInGroups.has(group) || NO_GROUP.test(group))
        )
          return [];
        const misplaced = rule.resources.flatMap((written) => {
          const homes = resources.named(written.split('/')[0] ?? '').map(({ group }) => group);
          const granted = role.rules.some(
            (other) =>
              other.resources.includes(written) &&
              other.apiGroups.some((group) => group === '*' || homes.includes(group)),
          );
          return homes[0] === undefined || granted ? [] : { written, home: homes[0] };
        });
        if (!misplaced.length) return [];
        const users = policy.bindingsTo(role).flatMap(({ subjects }) => subjects.flatMap(({ user }) => user ?? []));
        const requestsOf = ({ written, home }: (typeof misplaced)[number]) =>
          (rule.verbs.includes('*') ? VERBS : rule.verbs).map((verb) => ({
            ...requestFor(verb, written),
            group: home,
          }));
        const isTold = (user: string) =>
          misplaced.every((each) => requestsOf(each).some((request) => isExplained(denialOf(user, request))));
        if (users.some(isTold)) return [];
        return [
          {
            code: 'wrong-group',
            args: { role: describeObject(role), resources: misplaced.map(({ written }) => written) },
            predicts: (failure) =>
              failure.kind === 'denial' &&
              users.includes(failure.user) &&
              misplaced.flatMap(requestsOf).some((request) => isSameAction(request, failure.request)),
            severity: 'warning',
            at: rule.at.get('apiGroups'),
            message: `${describeObject(role)} lists ${listed(misplaced.map(({ written }) => written))} under ${listed(rule.apiGroups.map((group) => JSON.stringify(group)))}, where no request matches it.`,
            remedy: `List ${listed(misplaced.map(({ written, home }) => `${written} under ${JSON.stringify(home)}`))}.`,
          },
        ];
      }),
    );
  },
  causes: { 'api-group': nearMissWording('List the resource under the group of the request.') },
} satisfies Rule;
