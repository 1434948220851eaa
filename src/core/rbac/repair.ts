// The edits that give an identity rights.
import { partition } from 'es-toolkit/array';
import { commentsOfItem, withComments } from '../documents/comments.js';
import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { keyOfPlace } from '../documents/locate.js';
import { distinct, groupBy } from '../documents/objects.js';
import { entriesMeantFor, isDroppable, type DeadEntry } from './dead-entries.js';
import { leadsToMoreRights } from './escalation.js';
import {
  AUTHENTICATION_READER,
  isGrantable,
  readsAuthentication,
  rightsOf,
  smallestRights,
  smallestRules,
} from './grant.js';
import { OwnRoles } from './own-roles.js';
import type { Policy } from './policy.js';
import { isSameAction, ruleResource, type AccessRequest, type Identity } from './request.js';

export interface Repair {
  readonly edits: readonly Edit[];
  /** All that the identity can newly do. */
  readonly rights: readonly AccessRequest[];
  /** The entries that are taken out, since the new rules take their place. */
  readonly dropped: readonly DeadEntry[];
}

const isSameRight = (one: AccessRequest, other: AccessRequest) =>
  isSameAction(one, other) && one.name === other.name && one.namespace === other.namespace;

/** The list items that go with some entries: a whole rule if none of its resources is left. */
function itemsOf(entry: DeadEntry, all: readonly DeadEntry[]): Field[] {
  const { rule, written } = entry;
  const going = all.filter((other) => other.rule === rule).map((other) => other.written);
  if (rule.resources.every((resource) => going.includes(resource))) return written === going[0] ? [rule.at] : [];
  return rule.at.get('resources').items.filter(({ text }) => text === written);
}

const commentsOf = (entry: DeadEntry, all: readonly DeadEntry[]) => itemsOf(entry, all).flatMap(commentsOfItem);

const isMeantFor = ({ meant }: DeadEntry, right: AccessRequest) => meant.some((each) => isSameAction(each, right));

/**
 * New rules for some rights, in the place of some dead entries, whose comments they take. An entry with comments stays
 * if no new rule is there to take them.
 */
export function replaceEntries(
  roles: OwnRoles,
  rights: readonly AccessRequest[],
  dead: readonly DeadEntry[],
): Omit<Repair, 'rights'> | undefined {
  const dropped = dead.filter(
    (entry) => rights.some((right) => isMeantFor(entry, right)) || !commentsOf(entry, dead).length,
  );
  const unplaced = new Set(dropped);
  const edits: Edit[] = [];
  for (const [namespace, own] of groupBy(rights, (right) => right.namespace)) {
    const rules = smallestRules(own).map((rule) => {
      const given = rightsOf(rule, namespace);
      const moved = [...unplaced].filter((entry) => given.some((right) => isMeantFor(entry, right)));
      for (const entry of moved) unplaced.delete(entry);
      return withComments(
        rule,
        moved.flatMap((entry) => commentsOf(entry, dropped)),
      );
    });
    const added = roles.add(namespace, rules, dropped[0]?.rule.at);
    if (!added) return undefined;
    edits.push(...added);
  }
  const removals = dropped
    .flatMap((entry) => itemsOf(entry, dropped))
    .map((at): Edit => ({ op: 'remove', at, isMoved: true }));
  return { edits: [...edits, ...removals], dropped };
}

/** What else an entry was meant to allow, once it is shown to be needed. A wildcard, or a way to more rights, is left out. */
function restOf({ rule, meant }: DeadEntry, identity: Identity, needed: readonly AccessRequest[]): AccessRequest[] {
  // Who may list objects can read each of them already.
  const isListed = (right: AccessRequest) =>
    right.verb === 'get' && needed.some((each) => isSameRight(each, { ...right, verb: 'list' }));
  return rule.verbs.includes('*')
    ? []
    : meant.filter((right) => isGrantable(identity, right) && (!leadsToMoreRights(right) || isListed(right)));
}

/** Edits to one rule, and the rights that they give. */
interface Mend {
  readonly edits: readonly Edit[];
  readonly gives: readonly AccessRequest[];
}

const areAmong = (some: readonly AccessRequest[], rights: readonly AccessRequest[]) =>
  some.length > 0 && some.every((each) => rights.some((right) => isSameRight(right, each)));

/** Corrects an entry where it stands, if it is alone in its rule and in a role of the right scope. */
function correction({ rule, meant }: DeadEntry, roles: OwnRoles): Mend | undefined {
  const [first] = meant;
  const isAlone = rule.resources.length === 1 && rule.apiGroups.length === 1 && !rule.verbs.includes('*');
  if (!first || !isAlone || !roles.isPrivate(rule.role, first.namespace)) return undefined;
  const values = [
    [rule.at.get('apiGroups', 0), first.group],
    [rule.at.get('resources', 0), ruleResource(first)],
  ] as const;
  return { gives: meant, edits: values.flatMap(([at, value]) => (at.text === value ? [] : { op: 'set', at, value })) };
}

/** The ways to give a right by one more verb in a rule of the identity's own that has a single resource. */
function verbAdditions({ verb, namespace }: AccessRequest, roles: OwnRoles): Mend[] {
  return roles
    .privateIn(namespace)
    .flatMap(({ rules }) => rules.filter(({ resources, verbs }) => resources.length === 1 && !verbs.includes(verb)))
    .map((rule) => ({
      gives: rightsOf({ ...rule, verbs: [verb] }, namespace),
      edits: [{ op: 'append', at: rule.at.get('verbs'), value: verb }],
    }));
}

/** The edits that give some rights: in the rules that are wrong, as far as that gives no others, and else in new rules. */
function giveRights(
  rights: readonly AccessRequest[],
  dead: readonly DeadEntry[],
  roles: OwnRoles,
): Omit<Repair, 'rights'> | undefined {
  const edits: Edit[] = [];
  let open = rights;
  const tryMend = (mend: Mend | undefined) => {
    if (!mend || !areAmong(mend.gives, open)) return false;
    open = open.filter((right) => !areAmong([right], mend.gives));
    edits.push(...mend.edits);
    return true;
  };
  const moving = dead.filter((entry) => !tryMend(correction(entry, roles)));
  // A moved entry gets a rule of its own, which its comments can stand above.
  for (const right of rights)
    if (!moving.some((entry) => isMeantFor(entry, right))) verbAdditions(right, roles).some(tryMend);
  const replaced = replaceEntries(roles, open, moving);
  return replaced && { ...replaced, edits: [...edits, ...replaced.edits] };
}

/** Allows some requests. `beside` is where new objects go if the identity has no binding. Nothing, without a place for them. */
export function repair(
  policy: Policy,
  identity: Identity,
  requests: readonly AccessRequest[],
  beside?: Field,
): Repair | undefined {
  const roles = new OwnRoles(policy, identity.user, beside);
  const [reading, plain] = partition(requests, readsAuthentication);
  const found = roles.bindings.flatMap((binding) => plain.flatMap((each) => entriesMeantFor(policy, binding, each)));
  const rights = smallestRights([...found.flatMap((entry) => restOf(entry, identity, plain)), ...plain]);
  // An entry stays if its role is also bound for someone, or somewhere, that gets nothing in its place.
  const isReplaced = ({ rule: { role } }: DeadEntry) => roles.isPrivate(role, policy.bindingsTo(role)[0]?.namespace);
  const dead = distinct(found, ({ rule, written }) => `${keyOfPlace(rule.at)} ${written}`).filter(
    (entry) => isReplaced(entry) && isDroppable(policy, entry),
  );
  const given = giveRights(rights, dead, roles);
  if (!given || !reading.length) return given && { ...given, rights };

  const bound = roles.bindReader();
  const reader = policy
    .role('kube-system', AUTHENTICATION_READER)
    ?.rules.flatMap((rule) => rightsOf(rule, 'kube-system'));
  return bound && { ...given, edits: [...given.edits, ...bound], rights: [...rights, ...(reader ?? reading)] };
}
