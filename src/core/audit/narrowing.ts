// The edits that leave a rule with some of its rights.
import { maxBy } from 'es-toolkit/array';
import { commentsOfItem, withComments } from '../documents/comments.js';
import { applyEdits, type Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { joinedBy, rightsOf, rulesGiving, type PolicyRule } from '../rbac/grant.js';
import type { RoleRule } from '../rbac/objects.js';
import type { AccessRequest } from '../rbac/request.js';

const LISTS = ['apiGroups', 'resources', 'resourceNames', 'verbs'] as const;

/** Few rules that give exactly these rights. */
export const compactRules = (rights: readonly AccessRequest[]): PolicyRule[] =>
  joinedBy('apiGroups', rulesGiving(rights));

/** What stays keeps its place, and what is new takes that of the wildcard which it comes from. */
function listEdits(list: Field, wanted: readonly string[]): Edit[] {
  const written = list.items.map((item) => item.text ?? '');
  const added = wanted.filter((value) => !written.includes(value));
  const edits = list.items
    .filter((item) => !wanted.includes(item.text ?? ''))
    .map((at): Edit => {
      const value = added.shift();
      return value === undefined ? { op: 'remove', at } : { op: 'set', at, value };
    });
  return [...edits, ...added.map((value): Edit => ({ op: 'append', at: list, value }))];
}

/** The edits to make a rule into several. An item that moves to a new rule takes its comments along. */
function splitEdits({ at, role }: RoleRule, main: PolicyRule, others: readonly PolicyRule[]): Edit[] {
  const moved = new Map<PolicyRule, string[]>();
  const edits = LISTS.flatMap((key) =>
    listEdits(at.get(key), main[key] ?? []).map((edit): Edit => {
      const home = edit.op === 'remove' && others.find((other) => other[key]?.includes(edit.at.text ?? ''));
      if (!home) return edit;
      moved.set(home, [...(moved.get(home) ?? []), ...commentsOfItem(edit.at)]);
      return { ...edit, isMoved: true };
    }),
  );
  const append = (rule: PolicyRule): Edit => ({
    op: 'append',
    at: role.at.get('rules'),
    value: withComments(rule, moved.get(rule) ?? []),
  });
  return [...edits, ...others.map(append)];
}

/** Nothing, if the text cannot be edited safely. */
export function narrowingEdits(rule: RoleRule, rights: readonly AccessRequest[]): Edit[] | undefined {
  const rules = compactRules(rights);
  const main = maxBy(rules, (each) => rightsOf(each, undefined).length);
  const others = rules.filter((each) => each !== main);
  const edits: Edit[] = main ? splitEdits(rule, main, others) : [{ op: 'remove', at: rule.at }];
  const { source, start, end } = rule.at.document;
  if (!/\s&\w/.test(source.text.slice(start, end)) || applyEdits(edits)) return edits;
  // An alias has no items of its own, so it is written out. What an anchor holds cannot change without its aliases.
  const changed = LISTS.filter((key) => main && listEdits(rule.at.get(key), main[key] ?? []).length);
  const whole = [
    ...changed.map((key): Edit => ({ op: 'set', at: rule.at.get(key), value: main?.[key] })),
    ...others.map((value): Edit => ({ op: 'append', at: rule.role.at.get('rules'), value })),
  ];
  return whole.length && applyEdits(whole) ? whole : undefined;
}
