import { Field, isMapping } from '../documents/field.js';

/** Built-in RBAC objects, with more rules in the ClusterRoles of some names. */
export function withRules(rbac: readonly unknown[], added: Readonly<Record<string, readonly unknown[]>>): unknown[] {
  const byName = new Map(Object.entries(added));
  return Field.of(rbac, 'roles', 'built-in').items.map((at) => {
    const rules = at.get('kind').text === 'ClusterRole' && byName.get(at.get('metadata', 'name').text ?? '');
    if (!rules || !isMapping(at.value)) return at.value;
    return { ...at.value, rules: [...at.get('rules').items.map(({ value }) => value), ...rules] };
  });
}
