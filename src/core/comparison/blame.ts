// Which line makes a holder have a right that it lacks on the other side.
import type { Field } from '../documents/field.js';
import { selects } from '../documents/selector.js';
import { selectorsOf } from '../rbac/aggregation.js';
import { isBuiltIn, type Role } from '../rbac/objects.js';
import type { ChangeCause } from './comparison.js';
import { boundRoleName, type Holdings, type Membership } from './holdings.js';
import type { RightSet, WrittenRight } from './rights.js';

export interface Blame {
  readonly kind: ChangeCause['kind'];
  readonly at: Field;
}

export function blameBinding({ binding, subject }: Membership, there: Holdings): Blame {
  const before = there.bindingNamed(binding);
  if (!before || !subject) return { kind: 'binding', at: binding.at.get('metadata', 'name') };
  return boundRoleName(before) === boundRoleName(binding)
    ? { kind: 'subject', at: subject.at.get('name') }
    : { kind: 'role-ref', at: binding.at.get('roleRef', 'name') };
}

/** The entry of a rule that is new to its role. Where the role has nothing like the right, that is the resource. */
function entryOf(right: WrittenRight, before: RightSet | undefined): Field {
  const { rule, verb, group, resource, name, url } = right;
  const item = (list: 'verbs' | 'apiGroups' | 'resources' | 'resourceNames', value: string) =>
    rule.at.get(list, rule[list].indexOf(value));
  const has = (wider: Partial<WrittenRight>) => before?.overlapping({ ...right, ...wider }).length;
  if (url !== undefined) {
    const index = rule.nonResourceURLs.findIndex((each) => each.replace(/\*+$/, '*') === url);
    return verb !== '*' && !has({}) && has({ verb: '*' }) ? item('verbs', verb) : rule.at.get('nonResourceURLs', index);
  }
  if (resource.startsWith('*')) return item('resources', resource);
  if (name !== undefined && has({ name: undefined })) return item('resourceNames', name);
  if (group === '*' && has({})) return item('apiGroups', group);
  if ((verb === '*' || !has({})) && has({ verb: '*' })) return item('verbs', verb);
  return !has({}) && has({ group: '*' }) ? item('apiGroups', group) : item('resources', resource);
}

const labelsOf = ({ at }: Role) => at.get('metadata', 'labels');

/** The label or the selector by which a role comes to be aggregated, on the way down from the bound one. */
function blameAggregation({ bound, rule }: WrittenRight, here: Holdings, there: Holdings): Blame | undefined {
  const roles = [...here.policy.roles.values()].filter(
    (role) => role === rule.role || (role.kind === 'ClusterRole' && selectorsOf(role).length),
  );
  const reached = new Map<Role, Blame | undefined>([[bound, undefined]]);
  for (const [parent, earlier] of reached) {
    for (const child of roles) {
      const selector = selectorsOf(parent).find((each) => selects(each, labelsOf(child)));
      if (!selector || reached.has(child)) continue;
      const [oldParent, oldChild] = [parent, child].map(({ name }) => there.policy.role(undefined, name));
      const wasSelected =
        oldParent && oldChild && selectorsOf(oldParent).some((each) => selects(each, labelsOf(oldChild)));
      const hadLabel = oldChild && selects(selector, labelsOf(oldChild));
      const key = selector.get('matchLabels').entries[0]?.[0] ?? selector.get('matchExpressions', 0, 'key').text;
      const link: Blame = hadLabel
        ? { kind: 'selector', at: selector }
        : { kind: 'label', at: labelsOf(child).get(key) };
      reached.set(child, earlier ?? (wasSelected ? undefined : link));
    }
  }
  return reached.get(rule.role);
}

export function blameRight(right: WrittenRight, membership: Membership, here: Holdings, there: Holdings): Blame {
  const { bound, rule } = right;
  const rightsThere = (role: Role) => {
    const counterpart = there.counterpartOf(role, here);
    return counterpart && there.rightsOfRole(counterpart);
  };
  if (rightsThere(bound)?.covers(right)) return blameBinding(membership, there);
  const before = rightsThere(rule.role);
  const link = rule.role !== bound && before?.covers(right) ? blameAggregation(right, here, there) : undefined;
  // A built-in rule has no line, so what replaces its role on the other side is told by the binding.
  if (!link && isBuiltIn(rule) && !isBuiltIn(membership.binding)) return blameBinding(membership, there);
  return link ?? { kind: 'rule', at: entryOf(right, before) };
}
