// Bindings that give an identity more than it used, where no rule can be taken away.
import { ownBindings } from '../diagnosis/rights.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import { isPatchable, isWritten } from '../documents/edit.js';
import { describeObject } from '../documents/objects.js';
import { isBuiltIn } from '../rbac/objects.js';
import { describeRequests } from '../rbac/request.js';
import { unusedPermission } from '../rules/unused-permission.js';
import { isOfClass } from './checks.js';
import type { Holding } from './holders.js';
import { unloggedAssumed, type Inspection } from './inspection.js';
import { rightUsesOf, usesThrough } from './rule-use.js';
import type { Usage } from './usage.js';

/** These are made for people, and no program needs the whole of one. */
const USER_FACING = ['cluster-admin', 'admin', 'edit', 'view'];

function builtInFault(holding: Holding, usage: Usage, { period, unshown, assumes }: Inspection): RaisedFault[] {
  const { binding, scope } = holding;
  const rules = scope.policy.rulesOf(binding);
  const uses = rules.flatMap((rule) => usesThrough(rule, holding, usage));
  // A server reviews a token only when it is called, and another server may check a path.
  const cannotTell = rules.some(
    ({ nonResourceURLs, resources }) => nonResourceURLs.length || resources.includes('tokenreviews'),
  );
  if (!USER_FACING.includes(binding.roleName) && (uses.length || cannotTell)) return [];
  const rights = rules.flatMap((rule) => rightUsesOf(rule, [], []).map(({ right }) => right));
  const unlogged = unshown.find((kind) => rights.every((right) => isOfClass(kind, right)));
  const [role, { user }] = [`${binding.roleKind} ${binding.roleName}`, usage.identity];
  const actions = uses.flatMap(({ verb, group, resource, subresource }) =>
    resource ? { verb, group, resource, subresource } : [],
  );
  const needed = actions.length ? `only this: ${describeRequests(actions, 12)}` : 'nothing';
  return [
    {
      rule: unusedPermission,
      code: 'built-in-role',
      args: { role, users: [user], binding: describeObject(binding) },
      severity: 'warning',
      at: binding.at.get('roleRef', 'name'),
      message: `${describeObject(binding)} gives ${user} the built-in ${role}, of which ${period} it needed ${needed}.`,
      remedy: 'Bind the least role in the place of this one.',
      assumes: [...assumes, ...unloggedAssumed(unlogged)],
    },
  ];
}

/** What a role gives one user only because another needs it. */
function sharedFault(holding: Holding, usage: Usage, { usages, unshown, period }: Inspection): RaisedFault[] {
  const { binding, scope, subject } = holding;
  const { policy } = scope;
  const role = policy.roleOf(binding);
  const isShared = (role ? policy.bindingsTo(role) : []).some(({ subjects }) =>
    subjects.some(({ user = '' }) => user !== subject.user && usages.has(user)),
  );
  const unused = (isShared ? policy.rulesOf(binding) : [])
    .flatMap((rule) => rightUsesOf(rule, usesThrough(rule, holding, usage), unshown))
    .flatMap(({ right, isNeeded, unlogged }) => (isNeeded || unlogged ? [] : right));
  if (!role || !unused.length) return [];
  const { user } = usage.identity;
  return [
    {
      rule: unusedPermission,
      code: 'shared-role',
      args: { role: describeObject(role), users: [user] },
      severity: 'info',
      at: subject.at.get('name'),
      message: `${user} shares ${describeObject(role)} with others, and for its own part never used this ${period}: ${describeRequests(unused, 12)}.`,
      remedy: 'To take that from it alone, bind its least role in the place of this one.',
    },
  ];
}

export function wideBindingFaults(usage: Usage, inspection: Inspection): RaisedFault[] {
  const { user } = usage.identity;
  return (usage.holdsToGrant || usage.isIdle ? [] : usage.boundIn).flatMap((scope) =>
    ownBindings(scope.policy, user).flatMap((binding) => {
      const role = scope.policy.roleOf(binding);
      const subject = binding.subjects.find((each) => each.user === user);
      // A binding that an operator will create has no text to change.
      if (!role || !subject || !(isWritten(binding.at) || isPatchable(binding.at))) return [];
      return (isBuiltIn(role) ? builtInFault : sharedFault)({ subject, binding, scope }, usage, inspection);
    }),
  );
}
