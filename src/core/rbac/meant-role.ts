import type { Field } from '../documents/field.js';
import { cached, groupBy } from '../documents/objects.js';
import { nearest } from '../documents/suggest.js';
import { areOfSeries, TypoIndex, withAffixesOf } from '../documents/typos.js';
import { isBuiltIn, type Binding, type Role } from './objects.js';
import type { Policy } from './policy.js';

/** Among more roles than this, only a single slip is looked for, which an index finds. */
const MAX_COMPARED = 300;

/** Built-in names start with `system:`, which people leave out, add, or write with a dash. */
const stem = (name: string) => name.replace(/^system[:.-]+/, '');
const reachOf = (kind: string, namespace = '') => (kind === 'ClusterRole' ? kind : `${kind} ${namespace}`);

/** The roles that a dangling binding may mean: the built-in ones, and those that nothing binds. */
function spareRoles(policy: Policy) {
  const all = [...policy.roles.values()].filter((role) => isBuiltIn(role) || !policy.bindingsTo(role).length);
  return {
    byName: groupBy(all, ({ name }) => name),
    byStem: groupBy(all, ({ kind, namespace, name }) => `${reachOf(kind, namespace)} ${stem(name)}`),
    byReach: groupBy(all, ({ kind, namespace }) => reachOf(kind, namespace)),
    bySource: groupBy(all, ({ at }) => at.document.source),
  };
}

const spares = new WeakMap<Policy, ReturnType<typeof spareRoles>>();
const indexes = new WeakMap<Role[], TypoIndex<Role>>();
const indexOf = (roles: Role[]) => cached(indexes, roles, () => new TypoIndex(roles.map((role) => [role.name, role])));

function nearestRole(roleName: string, roles: Role[]): Role | undefined {
  if (roles.length > MAX_COMPARED) return indexOf(roles).near(roleName)[0];
  const names = roles.map(({ name }) => name).filter((name) => !areOfSeries(name, roleName));
  const spelling = nearest(roleName, names);
  return roles.find(({ name }) => name === spelling);
}

/** The role in a kustomization's output that a binding there would name, had its reference been exact. */
function renamedRole(roleName: string, binding: Field, roles: Role[]): Role | undefined {
  const [role, rival] = indexOf(roles).closest(withAffixesOf(binding.get('metadata', 'name').text ?? '', roleName));
  return rival ? undefined : role;
}

/** The role that a dangling binding evidently means: one of that name but another kind or namespace, or a near spelling. */
export function meantRole(
  policy: Policy,
  { roleKind, roleName, namespace, at }: Pick<Binding, 'roleKind' | 'roleName' | 'namespace'> & { readonly at?: Field },
): Role | undefined {
  const { byName, byStem, byReach, bySource } = cached(spares, policy, () => spareRoles(policy));
  const reach = reachOf(roleKind, namespace);
  const source = at?.document.source;
  return (
    byName.get(roleName)?.[0] ??
    byStem.get(`${reach} ${stem(roleName)}`)?.[0] ??
    nearestRole(roleName, byReach.get(reach) ?? []) ??
    (at && source?.renderer === 'kustomize' ? renamedRole(roleName, at, bySource.get(source) ?? []) : undefined)
  );
}
