// The edits that give an identity rights.
import { commentsOfItem, withComments } from '../documents/comments.js';
import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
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

export const dropEdits = (entries: readonly DeadEntry[]): Edit[] =>
  entries.flatMap((entry) => itemsOf(entry, entries).map((at): Edit => ({ op: 'remove', at, isMoved: true })));

/** New rules for some rights. Each has the comments of the dropped entries whose place it takes. */
export function addEdits(
  roles: OwnRoles,
  rights: readonly AccessRequest[],
  dropped: readonly DeadEntry[],
): Edit[] | undefined {
  const unplaced = new Set(dropped);
  const edits = [...groupBy(rights, ({ namespace }) => namespace)].map(([namespace, own]) => {
    const rules = smallestRules(own).map((rule) => {
      const takesPlace = ({ meant }: DeadEntry) =>
        rightsOf(rule, namespace).some((right) => meant.some((each) => isSameAction(each, right)));
      const moved = [...unplaced].filter((entry) => takesPlace(entry) && unplaced.delete(entry));
      return withComments(
        rule,
        moved.flatMap((entry) => itemsOf(entry, dropped).flatMap(commentsOfItem)),
      );
    });
    return roles.add(namespace, rules, dropped[0]?.rule.at);
  });
  return edits.includes(undefined) ? undefined : edits.flatMap((each) => each ?? []);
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

/** Corrects an entry where it stands, if it is alone in its rule and would then give only rights that are to be given. */
function mendEntry({ rule, meant }: DeadEntry, rights: readonly AccessRequest[], roles: OwnRoles): Edit[] | undefined {
  const [first] = meant;
  const isAlone = rule.resources.length === 1 && rule.apiGroups.length === 1 && !rule.verbs.includes('*');
  const isGiven = meant.every((each) => rights.some((right) => isSameRight(right, each)));
  if (!first || !isAlone || !isGiven || !roles.isPrivate(rule.role, first.namespace)) return undefined;
  const corrections = [
    [rule.at.get('apiGroups', 0), first.group],
    [rule.at.get('resources', 0), ruleResource(first)],
  ] as const;
  return corrections.flatMap(([at, value]) => (at.text === value ? [] : { op: 'set', at, value }));
}

/** Adds a verb to a rule of the identity's own, if that gives just some of the rights, and returns those. */
function addVerb(verb: string, rights: readonly AccessRequest[], roles: OwnRoles, namespace: string | undefined) {
  for (const rule of roles.privateIn(namespace).flatMap(({ rules }) => rules)) {
    const given = rule.resources.length === 1 ? rightsOf({ ...rule, verbs: [verb] }, namespace) : [];
    if (given.length && given.every((each) => rights.some((right) => isSameRight(right, each))))
      return { given, edit: { op: 'append', at: rule.at.get('verbs'), value: verb } as const };
  }
  return undefined;
}

/**
 * Allows some requests: in the rule that is wrong where there is one, and else in new rules. `beside` is where new
 * objects go if the identity has no binding. Nothing, if there is no place for them.
 */
export function repair(
  policy: Policy,
  identity: Identity,
  requests: readonly AccessRequest[],
  beside?: Field,
): Repair | undefined {
  const roles = new OwnRoles(policy, identity.user, beside);
  const plain = requests.filter((request) => !readsAuthentication(request));
  const found = roles.bindings.flatMap((binding) => plain.flatMap((each) => entriesMeantFor(policy, binding, each)));
  const rights = smallestRights([...plain, ...found.flatMap((entry) => restOf(entry, identity, plain))]);

  const edits: Edit[] = [];
  const dropped: DeadEntry[] = [];
  let open = rights;
  const settle = (given: readonly AccessRequest[], by: readonly Edit[]) => {
    open = open.filter((right) => !given.some((each) => isSameRight(each, right)));
    edits.push(...by);
  };
  const dead = [...groupBy(found, ({ rule }) => rule).values()].flatMap((own) =>
    distinct(own, ({ written }) => written),
  );
  for (const entry of dead.filter((each) => roles.isOwn(each.rule.role) && isDroppable(policy, each))) {
    const mended = mendEntry(entry, open, roles);
    // A dead entry stays if its role is also bound where nothing takes its place.
    const isReplaced = roles.isPrivate(entry.rule.role, policy.bindingsTo(entry.rule.role)[0]?.namespace);
    if (mended) settle(entry.meant, mended);
    else if (isReplaced) dropped.push(entry);
  }
  for (const { verb, namespace } of rights) {
    const added = addVerb(verb, open, roles, namespace);
    if (added && !dropped.some(({ rule }) => rule.at === added.edit.at.parent)) settle(added.given, [added.edit]);
  }

  const added = addEdits(roles, open, dropped);
  const reader = plain.length < requests.length ? policy.role('kube-system', AUTHENTICATION_READER) : undefined;
  const bound = plain.length < requests.length ? roles.bindReader() : [];
  if (!added || !bound) return undefined;
  return {
    edits: [...edits, ...added, ...bound, ...dropEdits(dropped)],
    rights: [
      ...rights,
      ...(reader?.rules.flatMap((rule) => rightsOf(rule, 'kube-system')) ?? requests.filter(readsAuthentication)),
    ],
    dropped,
  };
}
