import type { Field } from '../documents/field.js';
import { cached, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { nearest } from '../documents/suggest.js';
import { TypoIndex, withAffixesOf } from '../documents/typos.js';
import { isBuiltIn, type Binding, type Role } from './objects.js';
import type { Policy } from './policy.js';

const unboundRoles = new WeakMap<Policy, Role[]>();
/** Past this many, comparing spellings costs too much. */
const MAX_COMPARED = 2000;

const builtRoles = new WeakMap<Policy, Map<Source, Role[]>>();
const indexes = new WeakMap<Role[], TypoIndex<Role>>();

/** The unbound role in a kustomization's output that a binding there would name, had its reference been exact. */
function renamedRole(policy: Policy, spare: readonly Role[], at: Field, roleName: string): Role | undefined {
  const { source } = at.document;
  if (source.renderer !== 'kustomize') return undefined;
  const own = cached(builtRoles, policy, () => groupBy(spare, (role) => role.at.document.source)).get(source) ?? [];
  const index = cached(indexes, own, () => new TypoIndex(own.map((role) => [role.name, role])));
  const [role, rival] = index.closest(withAffixesOf(at.get('metadata', 'name').text ?? '', roleName));
  return rival ? undefined : role;
}

/** The role that a dangling binding evidently means: one of that name but another kind or namespace, or a near spelling. */
export function meantRole(
  policy: Policy,
  { roleKind, roleName, namespace, at }: Pick<Binding, 'roleKind' | 'roleName' | 'namespace'> & { readonly at?: Field },
): Role | undefined {
  const spare =
    unboundRoles.get(policy) ??
    [...policy.roles.values()].filter((role) => isBuiltIn(role) || !policy.bindingsTo(role).length);
  unboundRoles.set(policy, spare);
  const reachable = spare.filter(
    (role) => role.kind === roleKind && (roleKind === 'ClusterRole' || role.namespace === namespace),
  );
  // Built-in names start with `system:`, which people leave out, add, or write with a dash.
  const stem = (name: string) => name.replace(/^system[:.-]+/, '');
  // Names that differ in a number are a series, not a slip.
  const others = reachable
    .map(({ name }) => name)
    .filter((name) => name.replace(/\d+/g, '') !== roleName.replace(/\d+/g, ''));
  const spelling =
    others.find((name) => stem(name) === stem(roleName)) ??
    (others.length > MAX_COMPARED ? undefined : nearest(roleName, others));
  return (
    spare.find(({ name }) => name === roleName) ??
    reachable.find(({ name }) => name === spelling) ??
    (at && renamedRole(policy, spare, at, roleName))
  );
}
