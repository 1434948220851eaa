import { meantRole } from '../diagnosis/access.js';
import { describeDenials } from '../diagnosis/grants.js';
import { errorIf, fixOf, listed, type Fault, type Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';
import { isBuiltIn } from '../rbac/objects.js';
import { isWritten } from '../rbac/repair.js';

const IMMUTABLE =
  'A roleRef cannot be changed in place: delete the binding from the cluster before you apply it again.';

export const roleNotFound: Rule = {
  name: 'role-not-found',
  summary: 'A binding refers to a role that does not exist',
  about:
    'The API server accepts such a binding, and it grants nothing. The role may exist only in the cluster, so this is a warning, unless a workload depends on it and the role that was meant is in sight or the cluster was read.',
  check: ({ policy, rbac, runAs, setups }) =>
    policy.bindings.flatMap((binding): Fault[] => {
      if (
        isBuiltIn(binding) ||
        policy.roleOf(binding) ||
        policy.refused.some(({ object }) => object.name === binding.roleName)
      )
        return [];
      const users = binding.subjects.map(({ key }) => key.replace(/^user:/, ''));
      const used = users.some(
        (user) => runAs(user).length || setups.some(({ connection }) => connection.identity?.user === user),
      );
      const meant = meantRole(policy, binding);
      const roleRef = binding.at.get('roleRef');
      const reachable = meant && (meant.namespace === undefined || meant.namespace === binding.namespace);
      const edits = reachable
        ? (['kind', 'name'] as const).flatMap((key) =>
            roleRef.get(key).text === meant[key]
              ? []
              : ({ op: 'set', at: roleRef.get(key), value: meant[key] } as const),
          )
        : [];
      const where =
        rbac === 'whole' ? 'is neither in the input nor in the cluster' : 'is neither in the input nor built in';
      return [
        {
          severity: errorIf(
            used && rbac !== 'partial' && isWritten(binding.at) && (rbac === 'whole' || meant !== undefined),
          ),
          at: roleRef.get('name'),
          message: `${describeObject(binding)} refers to the ${binding.roleKind} ${binding.roleName}, which ${where}.${meant ? ` There is a ${describeObject(meant)}.` : ''}`,
          remedy: reachable
            ? `Refer to that one. ${IMMUTABLE}`
            : meant
              ? 'A binding finds a Role only in its own namespace: move one of the two, or use a ClusterRole.'
              : 'Create the role, or add it to the input.',
          fix: meant && !isBuiltIn(meant) ? fixOf(`Refer to ${describeObject(meant)}.`, edits, true) : undefined,
          explains: ({ user, missingRoles = [], request }) =>
            users.includes(user) &&
            [undefined, request.namespace].includes(binding.namespace) &&
            (missingRoles.includes(`${binding.roleKind} ${binding.roleName}`) || meant !== undefined),
        },
      ];
    }),
  causes: {
    dangling: (cause) => {
      const roles = listed([...new Set(cause.denials.flatMap(({ missingRoles = [] }) => missingRoles))]);
      return {
        severity: 'error',
        at: cause.miss?.at,
        message: `${cause.identity.user} is denied: ${describeDenials(cause)}. ${cause.miss?.reason ?? `The server says that a binding of it refers to the ${roles}, which does not exist; that is the likely cause.`}`,
        remedy: `Create the role, or correct the binding's roleRef. ${IMMUTABLE}`,
      };
    },
  },
};
