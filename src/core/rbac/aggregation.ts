import type { Field } from '../documents/field.js';
import { selects } from '../documents/selector.js';
import type { Role, RoleRule } from './objects.js';

export const selectorsOf = (role: Role): Field[] => role.at.get('aggregationRule', 'clusterRoleSelectors').items;

/** The rules that the aggregation controller leaves in a ClusterRole, once it has settled. */
export function aggregatedRules(role: Role, clusterRoles: readonly Role[]): readonly RoleRule[] {
  const visited = new Map<Role, readonly RoleRule[]>();
  const collect = (current: Role): readonly RoleRule[] => {
    const selectors = selectorsOf(current);
    if (!selectors.length) return current.rules;
    const known = visited.get(current);
    if (known) return known;
    visited.set(current, []);
    const selected = clusterRoles.filter(
      (other) =>
        other !== current && selectors.some((selector) => selects(selector, other.at.get('metadata', 'labels'))),
    );
    const gathered = [...new Set(selected.flatMap(collect))];
    // The controller applies no `rules` field when it finds none, so the role then keeps those written in it.
    const rules = gathered.length ? gathered : current.rules;
    visited.set(current, rules);
    return rules;
  };
  return collect(role);
}
