import type { Cause } from '../diagnosis/causes.js';
import type { Prediction } from '../diagnosis/failure.js';
import { fixByBindings } from '../diagnosis/granting-fix.js';
import { deniedError } from '../diagnosis/grants.js';
import { inputRightsAssumed } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { togetherAssumed, type Scope } from '../diagnosis/scope.js';
import { isWritten, type Edit } from '../documents/edit.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { ruleAllows } from '../rbac/matching.js';
import { meantRole } from '../rbac/meant-role.js';
import { isBuiltIn, namesUser, type Binding, type Role } from '../rbac/objects.js';
import { absentFromCluster } from '../setup/volumes.js';
import type { Assumption } from '../statement.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { missingPermission } from './missing-permission.js';

const IMMUTABLE =
  'A roleRef cannot be changed in place: delete the binding from the cluster before you apply it again.';

/** A role that a workload depends on is taken to be missing if the cluster was read, or the one that was meant stands beside it. */
function assumptionsOf(
  binding: Binding,
  meant: Role | undefined,
  users: readonly string[],
  scope: Scope,
): Assumption[] {
  const unread = users.flatMap((user) => inputRightsAssumed(scope, scope.policy, user));
  if (!meant || scope.live) return scope.live ? unread : [absentFromCluster(`${binding.roleKind} ${binding.roleName}`)];
  const namespaces =
    meant.name === binding.roleName && meant.kind === binding.roleKind
      ? [binding.at, meant.at].flatMap(scope.namespaceAssumed)
      : [];
  return [...unread, ...namespaces, ...(isBuiltIn(meant) ? [] : togetherAssumed(scope, binding.at, meant.at))];
}

/** What the binding was to allow is denied. Where the role that was meant is not known, the server says which one it missed. */
function consequences(binding: Binding, meant: Role | undefined): Prediction {
  return (failure) => {
    if (failure.kind !== 'denial' || !namesUser(binding, failure.user)) return false;
    const { request, missingRoles = [] } = failure;
    if (![undefined, request.namespace].includes(binding.namespace)) return false;
    return meant
      ? meant.rules.some((rule) => ruleAllows(rule, request))
      : missingRoles.includes(`${binding.roleKind} ${binding.roleName}`);
  };
}

function judge(binding: Binding, scope: Scope): Fault {
  const { policy, runAs, setups, live } = scope;
  const users = binding.subjects.flatMap(({ user }) => user ?? []);
  const used = users.some(
    (user) => runAs(user).length || setups.some(({ connection }) => connection.identity?.user === user),
  );
  const meant = meantRole(policy, binding);
  const roleRef = binding.at.get('roleRef');
  const reachable =
    meant && (meant.namespace === undefined || meant.namespace === binding.namespace) ? meant : undefined;
  const edits = (['kind', 'name'] as const).flatMap((key): Edit[] =>
    reachable && roleRef.get(key).text !== reachable[key]
      ? [{ op: 'set', at: roleRef.get(key), value: reachable[key] }]
      : [],
  );
  const where =
    live === 'whole' ? 'is neither in the input nor in the cluster' : 'is neither in the input nor built in';
  const move = 'A binding finds a Role only in its own namespace: move one of the two, or use a ClusterRole.';
  return {
    code: 'dangling',
    args: { binding: describeObject(binding), role: binding.roleName, meant: meant && describeObject(meant) },
    severity: used && isWritten(binding.at) ? 'error' : 'warning',
    at: roleRef.get('name'),
    message: `${describeObject(binding)} refers to the ${binding.roleKind} ${binding.roleName}, which ${where}.${meant ? ` There is a ${describeObject(meant)}.` : ''}`,
    remedy: reachable ? `Refer to that one. ${IMMUTABLE}` : meant ? move : 'Create the role.',
    assumes: assumptionsOf(binding, meant, users, scope),
    values: [binding.roleName, meant?.name],
    absent: meant || live ? undefined : binding.roleName,
    fix:
      reachable && !isBuiltIn(reachable)
        ? fixByBindings(
            `Refer to ${describeObject(reachable)}.`,
            edits,
            listed(binding.subjects.map((subject) => subject.user ?? `the group ${subject.name}`)),
            [{ ...binding, roleKind: reachable.kind, roleName: reachable.name }],
            policy,
          )
        : undefined,
    predicts: consequences(binding, meant),
  };
}

/** The server's word on a missing role, with the name that was meant if one is close. */
function describeMissing(written: string, { scope, denials }: Cause): string {
  const [roleKind = '', roleName = ''] = written.split(/ (.*)/s);
  const meant = meantRole(scope.policy, { roleKind, roleName, namespace: denials[0]?.request.namespace });
  return meant && meant.name !== roleName ? `${written} (did it mean ${meant.name}?)` : written;
}

export const roleNotFound = {
  name: 'role-not-found',
  summary: 'A binding refers to a role that does not exist',
  about:
    'The API server accepts such a binding, and it grants nothing. The role may exist only in the cluster, so this is a warning, unless a workload depends on it and either the cluster was read or the input shows which role was meant.',
  supersedes: [missingPermission, controllerLease, controllerPermission],
  check: (scope, isExplained) =>
    scope.policy.dangling
      .filter((binding) => !isBuiltIn(binding) && !isExplained({ kind: 'role-missing', binding }))
      .map((binding) => judge(binding, scope)),
  causes: {
    dangling(cause) {
      const roles = distinct(cause.denials.flatMap(({ missingRoles = [] }) => missingRoles)).map((role) =>
        describeMissing(role, cause),
      );
      const said = `The server says that a binding of it refers to the ${listed(roles)}, which does not exist; that is the likely cause.`;
      return {
        ...deniedError(cause, cause.miss?.reason ?? said),
        remedy: `Create the role, or correct the binding's roleRef. ${IMMUTABLE}`,
      };
    },
  },
} satisfies Rule;
