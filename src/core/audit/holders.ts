// Who has each rule of the input, in all the clusters that it is meant for.
import type { Scope } from '../diagnosis/scope.js';
import { isPatchable, isWritten } from '../documents/edit.js';
import { childOf } from '../documents/field.js';
import { describePlace, fileOf, keyOfPlace } from '../documents/locate.js';
import { cached, describeObject, distinct, groupBy } from '../documents/objects.js';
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
  readonly holdings: readonly Holding[];
}

const contentOf = ({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: RoleRule) =>
  JSON.stringify([verbs, apiGroups, resources, resourceNames, nonResourceURLs]);

/** Several overlays may build one rule from the same lines. */
const originOf = ({ at }: RoleRule) => (fileOf(at).writtenAt ? describePlace(at) : keyOfPlace(at));

/** The rules that someone wrote, and that a binding gives to one of some users. */
export function boundRules(scopes: readonly Scope[], isWanted: (user: string) => boolean): BoundRule[] {
  const holdingsOf = new Map<RoleRule, Holding[]>();
  for (const scope of scopes) {
    for (const binding of scope.policy.bindings) {
      for (const rule of scope.policy.rulesOf(binding)) {
        if (!isWritten(rule.at) && !isPatchable(rule.at)) continue;
        const holdings = cached(holdingsOf, rule, () => []);
        for (const subject of binding.subjects) holdings.push({ subject, binding, scope });
      }
    }
  }
  const isHeld = (rule: RoleRule) =>
    holdingsOf.get(rule)?.some(({ subject: { user } }) => user !== undefined && isWanted(user));
  // Finding an origin takes time, so only equal rules are compared.
  return [...groupBy(holdingsOf.keys(), contentOf).values()]
    .filter((alike) => alike.some(isHeld))
    .flatMap((alike) => (alike.length > 1 ? [...groupBy(alike, originOf).values()] : [alike]))
    .flatMap((same) => {
      const rule = same.find(isHeld);
      return rule ? { rule, holdings: same.flatMap((each) => holdingsOf.get(each) ?? []) } : [];
    });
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
