import { denialOf } from '../diagnosis/failure.js';
import type { Fault, IsExplained, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { slipFaults } from '../diagnosis/slip-faults.js';
import { isWritten } from '../documents/edit.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listedFew } from '../documents/suggest.js';
import { clusterScopedEntries } from '../rbac/dead-entries.js';
import { rightsOf } from '../rbac/grant.js';
import type { Role } from '../rbac/objects.js';
import { authenticated } from '../rbac/request.js';

function behindRoleBinding(role: Role, { policy, runAs }: Scope, isExplained: IsExplained): Fault[] {
  const rules = role.rules.filter(({ nonResourceURLs }) => nonResourceURLs.length);
  if (!rules.length || !isWritten(role.at)) return [];
  const bindings = policy.bindingsTo(role);
  const hasOnlyUrls = rules.length === role.rules.length;
  // A role that is also bound cluster-wide is narrowed on purpose, and a cluster-scoped resource has the same cause.
  const isOtherCase = () =>
    bindings.some(({ namespace }) => namespace === undefined) ||
    role.rules.some((rule) => clusterScopedEntries(policy, rule).length);
  if (!hasOnlyUrls && isOtherCase()) return [];
  const rights = rules.flatMap((rule) => rightsOf(rule, undefined));
  for (const binding of bindings.filter(({ namespace, at }) => namespace !== undefined && isWritten(at))) {
    const lost = binding.subjects.flatMap(({ user, name }) => {
      const identity = user === undefined ? authenticated('', [name]) : authenticated(user);
      const denied =
        hasOnlyUrls || runAs(identity.user).length ? rights.filter((right) => !policy.authorize(identity, right)) : [];
      return denied.some((right) => isExplained(denialOf(identity.user, right))) ? [] : denied;
    });
    const urls = distinct(lost.map(({ path = '' }) => path));
    if (!urls.length) continue;
    return [
      {
        code: 'behind-role-binding',
        args: { binding: describeObject(binding), urls },
        severity: 'warning',
        at: binding.at.get('kind'),
        message: `${describeObject(role)} allows ${listedFew(urls)}, but a URL is in no namespace, so for that ${describeObject(binding)} grants nothing.`,
        remedy: `Bind ${hasOnlyUrls ? 'the role' : 'a ClusterRole with those URLs'} with a ClusterRoleBinding.`,
      },
    ];
  }
  return [];
}

export const unmatchedUrl = {
  name: 'unmatched-url',
  summary: "A rule's nonResourceURLs cannot apply",
  about:
    "A URL is compared with a request's path, which starts with a slash, and `*` is a wildcard only at its end. Such a request has no namespace, so only a ClusterRoleBinding can allow it.",
  check: (scope, isExplained) => [
    ...slipFaults('nonResourceURLs', scope, isExplained),
    ...[...scope.policy.roles.values()].flatMap((role) => behindRoleBinding(role, scope, isExplained)),
  ],
} satisfies Rule;
