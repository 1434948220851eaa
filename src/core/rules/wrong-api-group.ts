import { nearMissFault } from '../diagnosis/grants.js';
import { listed, type Fault, type Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';
import { isWritten } from '../rbac/repair.js';

/** Names that people write for a group, or that once held these resources. */
const NO_GROUP = /^(core|extensions|(.*\/)?v\d\w*)$/;

export const wrongApiGroup: Rule = {
  name: 'wrong-api-group',
  summary: 'A rule lists a resource under an API group that does not have it',
  about:
    'The API server accepts such a rule, and it matches no request. The core group is `""`, a group has no version, and `extensions` has been empty since 1.22. Without a log that shows the denial this is a warning.',
  check({ policy: { roles, resources }, setups }) {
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
        // What a scheduler needs is reported with the rest of what it lacks.
        const ofScheduler =
          misplaced.length > 0 &&
          setups.some(({ needs }) =>
            misplaced.every(({ written }) => needs.some(({ request }) => request.resource === written)),
          );
        if (!misplaced.length || ofScheduler) return [];
        return [
          {
            severity: 'warning',
            at: rule.at.get('apiGroups'),
            message: `${describeObject(role)} lists ${listed(misplaced.map(({ written }) => written))} under ${listed(rule.apiGroups.map((group) => JSON.stringify(group)))}, where no request matches it.`,
            remedy: `List ${listed(misplaced.map(({ written, home }) => `${written} under ${JSON.stringify(home)}`))}.`,
          },
        ];
      }),
    );
  },
  causes: { 'api-group': (cause) => nearMissFault(cause, 'List the resource under the group of the request.') },
};
