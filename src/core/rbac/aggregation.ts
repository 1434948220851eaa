import type { Field } from '../documents/field.js';
import { addTo, cached } from '../documents/objects.js';
import { selects } from '../documents/selector.js';
import type { Role, RoleRule } from './objects.js';

export const selectorsOf = (role: Role): Field[] => role.at.get('aggregationRule', 'clusterRoleSelectors').items;

const labelsOf = (role: Role) => role.at.get('metadata', 'labels');
const pairOf = ([key, { text = '' }]: [string, Field]) => `${key}=${text}`;
/** The key under which an index has every ClusterRole. */
const ALL = '';

type RolesByName = ReadonlyMap<string, Role>;
const indexes = new WeakMap<RolesByName, Map<string, Role[]>>();

function byLabel(roles: RolesByName): Map<string, Role[]> {
  const index = new Map<string, Role[]>();
  for (const role of roles.values())
    if (role.kind === 'ClusterRole')
      for (const key of [ALL, ...labelsOf(role).entries.map(pairOf)]) addTo(index, key, role);
  return index;
}

/** Only the ClusterRoles that have a selector's rarest label are tested. */
function selectedBy(selector: Field, roles: RolesByName): Role[] {
  const index = cached(indexes, roles, () => byLabel(roles));
  const lists = [ALL, ...selector.get('matchLabels').entries.map(pairOf)].map((key) => index.get(key) ?? []);
  const fewest = lists.reduce((one, other) => (other.length < one.length ? other : one));
  return fewest.filter((role) => selects(selector, labelsOf(role)));
}

/** The rules that the aggregation controller leaves in a ClusterRole, once it has settled. */
export function aggregatedRules(role: Role, roles: RolesByName): readonly RoleRule[] {
  const visited = new Map<Role, readonly RoleRule[]>();
  const collect = (current: Role): readonly RoleRule[] => {
    const selectors = selectorsOf(current);
    if (!selectors.length) return current.rules;
    const known = visited.get(current);
    if (known) return known;
    visited.set(current, []);
    const selected = selectors.flatMap((selector) => selectedBy(selector, roles)).filter((other) => other !== current);
    const gathered = [...new Set(selected.flatMap(collect))];
    // The controller applies no `rules` field when it finds none, so the role then keeps those written in it.
    const rules = gathered.length ? gathered : current.rules;
    visited.set(current, rules);
    return rules;
  };
  return collect(role);
}
