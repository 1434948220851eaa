import { addTo, cached } from '../documents/objects.js';
import { selectorsOf } from './aggregation.js';
import type { Binding, Role } from './objects.js';
import type { Policy } from './policy.js';

const throughAggregation = new WeakMap<Policy, Map<Role, Binding[]>>();

/** The bindings that give a role's rules: its own, and those of the roles that aggregate it. */
export function bindingsGiving(policy: Policy, role: Role): Binding[] {
  const index = cached(throughAggregation, policy, () => {
    const bindings = new Map<Role, Binding[]>();
    for (const aggregated of policy.roles.values()) {
      const own = selectorsOf(aggregated).length ? policy.bindingsTo(aggregated) : [];
      for (const part of new Set(own[0] && policy.rulesOf(own[0]).map((rule) => rule.role)))
        if (part !== aggregated) for (const binding of own) addTo(bindings, part, binding);
    }
    return bindings;
  });
  return [...policy.bindingsTo(role), ...(index.get(role) ?? [])];
}
