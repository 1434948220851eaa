// What a holder has on one side and not on the other. Read from the new side it is a gain, and from the old a loss.
import type { Field } from '../documents/field.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import { blameBinding, blameRight, type Blame } from './blame.js';
import type { RightsChange, RightsEntry } from './comparison.js';
import {
  boundRoleName,
  withGroups,
  type HeldRoles,
  type HolderKey,
  type Holdings,
  type Membership,
} from './holdings.js';
import type { SingleRight, WrittenRight } from './rights.js';
import { waysToMore } from './ways-to-more.js';

/** A holder on one side. */
export interface Party {
  readonly holdings: Holdings;
  readonly key: HolderKey;
}

/** A change whose line has not been looked up yet. */
export interface Surplus extends Omit<RightsChange, 'cause' | 'otherCauses' | 'variants' | 'isUnconfirmed'> {
  readonly blame: Blame;
  /** The binding and the rule. */
  readonly from: readonly Field[];
  /** The roles that the other side binds in its place, and that are not in the input. */
  readonly unknownThere: readonly string[];
}

const MOST_EXCEPTIONS = 50;
const EVERYTHING: SingleRight = { verb: '*', group: '*', resource: '*' };

const targetOf = ({ group, resource, name, url }: SingleRight, namespace: string | undefined) =>
  url === undefined ? { apiGroup: group, resource, resourceName: name, namespace } : { nonResourceURL: url };

/** The rights that differ only in their verb, together. */
const byTarget = <T extends SingleRight>(rights: readonly T[]) =>
  groupBy(rights, (right) => JSON.stringify(targetOf(right, undefined))).values();

const verbsOf = (rights: readonly SingleRight[]) => [...new Set(rights.map(({ verb }) => verb))];

/** The roles that count in a namespace for a party, with those of its groups. */
const rolesIn = ({ holdings, key }: Party, namespace: string | undefined): HeldRoles[] =>
  withGroups(key).flatMap((each) =>
    distinct([undefined, namespace], String).flatMap((where) => holdings.rolesOf(each).get(where) ?? []),
  );

function exceptionsTo(rights: readonly SingleRight[], namespace: string | undefined, { holdings, key }: Party) {
  const except: RightsEntry[] = [];
  for (const byNamespace of withGroups(key).map((each) => holdings.rolesOf(each))) {
    for (const where of namespace === undefined ? byNamespace.keys() : [undefined, namespace]) {
      const held = byNamespace.get(where)?.rights();
      for (const same of byTarget(rights.flatMap((right) => held?.overlapping(right) ?? []))) {
        if (except.length === MOST_EXCEPTIONS) return { except, hasMoreExceptions: true as const };
        if (same[0]) except.push({ verbs: verbsOf(same), ...targetOf(same[0], where) });
      }
    }
  }
  return except.length ? { except } : {};
}

const namesOf = ({ binding, subject }: Membership) => ({
  binding: subject && describeObject(binding),
  role: boundRoleName(binding),
});

/** The bindings to roles that are not in the input, unless the other side has the same role there, or may do anything. */
function unknownRoles(held: HeldRoles, namespace: string | undefined, here: Party, there: Party): Surplus[] {
  return [...held.byName].flatMap(([unknownRole, membership]) => {
    const { binding } = membership;
    if (here.holdings.policy.roleOf(binding)) return [];
    const others = rolesIn(there, namespace);
    if (others.some(({ byName }) => byName.has(unknownRole)) || others.some((each) => each.rights().covers(EVERYTHING)))
      return [];
    const blame = blameBinding(membership, there.holdings);
    return { verbs: [], unknownRole, namespace, ...namesOf(membership), blame, from: [binding.at], unknownThere: [] };
  });
}

function knownRights(held: HeldRoles, namespace: string | undefined, here: Party, there: Party, isGain: boolean) {
  const before = there.holdings.rolesOf(there.key).get(namespace);
  if (before?.signature === held.signature) return [];
  const others = rolesIn(there, namespace);
  const isHeldThere = (right: SingleRight) => others.some((each) => each.rights().covers(right));
  const clusterWide = namespace === undefined ? undefined : here.holdings.rolesOf(here.key).get(undefined);
  const rights = held
    .rights()
    .beyond(before?.rights())
    .filter((right) => !isHeldThere(right) && !clusterWide?.rights().covers(right));

  const unknownThere = others.flatMap(({ byName }) =>
    [...byName].flatMap(([name, { binding }]) => (there.holdings.policy.roleOf(binding) ? [] : name)),
  );
  const describe = (same: readonly WrittenRight[]): Surplus[] => {
    const [first] = same;
    const membership = first && held.byRole.get(first.bound);
    if (!membership) return [];
    const { rule, bound } = first;
    const escalation = isGain ? waysToMore(same, namespace, isHeldThere) : [];
    return [
      {
        verbs: verbsOf(same),
        ...targetOf(first, namespace),
        ...exceptionsTo(same, namespace, there),
        escalation: escalation.length ? escalation : undefined,
        ...namesOf(membership),
        aggregatedFrom: rule.role === bound ? undefined : describeObject(rule.role),
        blame: blameRight(first, membership, here.holdings, there.holdings),
        from: [membership.binding.at, rule.at],
        unknownThere,
      },
    ];
  };
  return [...groupBy(rights, ({ rule }) => rule).values()].flatMap((ofRule) => [...byTarget(ofRule)].flatMap(describe));
}

/** A group that both parties are in answers for its own changes. */
export function surplusOf(here: Party, there: Party, isGain: boolean): Surplus[] {
  const shared = withGroups(there.key).slice(1);
  return withGroups(here.key)
    .filter((key) => !shared.includes(key))
    .flatMap((key) => [...here.holdings.rolesOf(key)])
    .flatMap(([namespace, held]) => [
      ...knownRights(held, namespace, here, there, isGain),
      ...unknownRoles(held, namespace, here, there),
    ]);
}
