// The roles that change although no binding of the input leads to them.
import type { Role } from '../rbac/objects.js';
import type { Holdings } from './holdings.js';
import { onBoth, pairUp, type Both } from './pair-up.js';

/** In an input without bindings: the roles that have another name now. */
export function renamedRoles(holdings: Both<Holdings>): Both<Role>[] {
  if (!holdings.new.isOfRolesAlone) return [];
  const unmatched = pairUp(
    onBoth(holdings, ({ ownRoles }) => ownRoles),
    ({ namespace = '', name }) => `${namespace}/${name}`,
  ).unpaired;
  return pairUp(
    unmatched,
    (role, side) => `${role.namespace ?? ''} ${holdings[side].signatureOf(role)}`,
    ({ namespace = '' }) => (unmatched.old.length === 1 ? namespace : undefined),
  ).pairs;
}

/** The roles of the new side that allow other requests than their namesakes did. */
export const changedRoles = ({ old, new: next }: Both<Holdings>): Role[] =>
  next.ownRoles.filter((role) => {
    const before = old.policy.role(role.namespace, role.name);
    if (!before || old.signatureOf(before) === next.signatureOf(role)) return false;
    const [was, is] = [old.rightsOfRole(before), next.rightsOfRole(role)];
    return is.beyond(was).length > 0 || was.beyond(is).length > 0;
  });
