// Who has each rule of the input, in all the clusters that it is meant for.
import type { Scope } from '../diagnosis/scope.js';
import { isPatchable, isWritten } from '../documents/edit.js';
import { childOf } from '../documents/field.js';
import { keyOfPlace } from '../documents/locate.js';
import { cached, describeObject, distinct } from '../documents/objects.js';
import { listedFew } from '../documents/suggest.js';
import { isBuiltIn, type Binding, type BindingSubject, type RoleRule } from '../rbac/objects.js';
import { selects } from '../documents/selector.js';
import { selectorsOf } from '../rbac/aggregation.js';

export interface Holding {
  readonly subject: BindingSubject;
  readonly binding: Binding;
  readonly scope: Scope;
}

export interface BoundRule {
  readonly rule: RoleRule;
  readonly holdings: Holding[];
}

/** The rules that someone wrote, and that a binding gives. */
export function boundRules(scopes: readonly Scope[]): BoundRule[] {
  const byPlace = new Map<string, BoundRule>();
  const byRule = new Map<RoleRule, BoundRule>();
  for (const scope of scopes) {
    for (const binding of scope.policy.bindings) {
      for (const rule of scope.policy.rulesOf(binding)) {
        if (!isWritten(rule.at) && !isPatchable(rule.at)) continue;
        const held = cached(byRule, rule, () => cached(byPlace, keyOfPlace(rule.at), () => ({ rule, holdings: [] })));
        for (const subject of binding.subjects) held.holdings.push({ subject, binding, scope });
      }
    }
  }
  return [...byPlace.values()];
}

/** Whether a role's rules go into one that anyone may be bound to: a built-in role, or one that is not in sight. */
function isAggregatedAway({ role }: RoleRule, { policy }: Scope): boolean {
  const labels = role.at.get('metadata', 'labels');
  if (role.kind !== 'ClusterRole' || !labels.entries.some(([key]) => key.includes('aggregate'))) return false;
  const gatherers = [...policy.roles.values()].filter((other) =>
    selectorsOf(other).some((each) => selects(each, labels)),
  );
  return (
    !gatherers.length ||
    gatherers.some(isBuiltIn) ||
    labels.entries.some(([key]) => key.startsWith('rbac.authorization.k8s.io/'))
  );
}

/** A clause on who else may need a rule, beside the users that `isJudged` accepts. Nothing, if no one may. */
export function whoElseMayNeed({ rule, holdings }: BoundRule, isJudged: (user: string) => boolean): string | undefined {
  const { role } = rule;
  const others = holdings.filter(({ subject: { user } }) => user === undefined || !isJudged(user));
  if (others.length)
    return `${listedFew(distinct(others.map(({ subject }) => describeObject(subject))))} may need the rule too`;
  for (const scope of new Set(holdings.map((each) => each.scope))) {
    if (isAggregatedAway(rule, scope)) return 'the role is aggregated into one that others may have';
    const unread = scope.unreadRbac.find(({ source, objects }) => !objects && source.text.includes(role.name));
    if (unread) return `${unread.source.name} could not be read, and may bind the role to others`;
    const isStock = (object: unknown) =>
      childOf(object, 'kind') === role.kind &&
      (['name', 'namespace'] as const).every((key) => childOf(childOf(object, 'metadata'), key) === role[key]);
    if (scope.release.data.rbac.some(isStock)) return 'the role is one that Kubernetes creates';
  }
  return undefined;
}
