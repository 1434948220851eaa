// The rights of the input that a log never shows used.
import { fixOf, type RaisedFault } from '../diagnosis/rule.js';
import { suppressionOf } from '../diagnosis/suppression.js';
import type { Field } from '../documents/field.js';
import { fileOf, keyOfPlace } from '../documents/locate.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import { listedFew } from '../documents/suggest.js';
import type { RoleRule } from '../rbac/objects.js';
import { describeRequests, describeTarget, ruleResource, type AccessRequest } from '../rbac/request.js';
import { unusedPermission } from '../rules/unused-permission.js';
import type { Assumption } from '../statement.js';
import { boundRules, whoElseMayNeed, type BoundRule } from './holders.js';
import { unloggedAssumed, type Inspection } from './inspection.js';
import { narrowingEdits } from './narrowing.js';
import { rightUsesOf, unusedPaths, usesThrough, type RightUse } from './rule-use.js';
import { hasStar, type Use } from './uses.js';

const MOST_NAMED = 12;
const rightsIn = (all: readonly RightUse[]) => all.map(({ right }) => right);

/** The items of a rule that a right comes from, in the order in which a finding prefers them. */
function itemsOf({ at }: RoleRule, right: AccessRequest): Field[] {
  const values = {
    resources: ruleResource(right),
    verbs: right.verb,
    resourceNames: right.name,
    apiGroups: right.group,
  };
  return Object.entries(values).flatMap(([key, value]) => at.get(key).items.find(({ text }) => text === value) ?? []);
}

/** The rule or its one resource, if all of it goes. Or else the first item that goes, or that loses a verb. */
function placeOf(rule: RoleRule, unused: readonly RightUse[], left: readonly AccessRequest[]): Field {
  const [only, second] = rule.at.get('resources').items;
  if (!left.length) return only && !second ? only : rule.at;
  const staying = new Set(left.flatMap((right) => itemsOf(rule, right)).map(keyOfPlace));
  const items = unused.flatMap(({ right }) => itemsOf(rule, right));
  return items.find((item) => !staying.has(keyOfPlace(item))) ?? items[0] ?? rule.at;
}

/** The item of a right that a comment asks to ignore. That right is then a finding of its own, so that the others are fixed. */
function ignoredItem(rule: RoleRule, { right }: RightUse): Field | undefined {
  const probe = { rule: unusedPermission, code: '', args: {}, severity: 'warning', message: '', remedy: '' } as const;
  return [rule.at, ...itemsOf(rule, right)].find((at) => suppressionOf({ ...probe, at }));
}

/** A log is of one cluster, so a rule that the user has in only some of the input's may be for another. */
function clusterAssumed({ rule, holdings }: BoundRule, { usages }: Inspection): Assumption[] {
  const scopes = new Set(holdings.map(({ scope }) => scope));
  const isInAll = holdings.every(
    ({ subject }) => usages.get(subject.user ?? '')?.boundIn.every((each) => scopes.has(each)) ?? true,
  );
  const assumed = `the log is from the cluster that ${fileOf(rule.at).name} is for`;
  return isInAll ? [] : [{ kind: 'pairing', assumed, settle: "give only that cluster's paths" }];
}

/** A rule, with the audited users that have it and what all who have it did with it. */
interface UsedRule extends BoundRule {
  readonly users: readonly string[];
  readonly uses: readonly Use[];
}

/** Any server may ask whether a user has a path, and the log then shows only that server. So there is no fix. */
function pathFaults({ rule, users, uses }: UsedRule, { period, assumes }: Inspection): RaisedFault[] {
  const paths = unusedPaths(rule, uses);
  if (!paths.length) return [];
  const role = describeObject(rule.role);
  const assumed = 'no other server checks those paths by a SubjectAccessReview';
  return [
    {
      rule: unusedPermission,
      code: 'unused-path',
      args: { role, users, paths },
      severity: 'warning',
      at: rule.at.get('nonResourceURLs').items.find(({ text }) => text === paths[0]) ?? rule.at,
      message: `${role} gives ${listedFew(users)} paths that were never asked for ${period}: ${listedFew(paths, MOST_NAMED)}.`,
      remedy: 'Take them out of the rule, unless another of its subjects needs them.',
      assumes: [...assumes, { kind: 'audit-log', assumed, settle: 'see what the program calls' }],
    },
  ];
}

function resourceFaults(bound: UsedRule, inspection: Inspection): RaisedFault[] {
  const { rule, users, uses } = bound;
  const { audited, unshown, period } = inspection;
  const all = rightUsesOf(rule, uses, unshown);
  const idle = all.filter(({ isNeeded }) => !isNeeded);
  if (!idle.length) return [];

  const role = describeObject(rule.role);
  const others = whoElseMayNeed(bound, (user) => audited.get(user)?.isIdle === false);
  const ignored = new Map(idle.map((each) => [each, ignoredItem(rule, each)]));
  const alike = groupBy(idle, (each) => `${each.unlogged ?? ''} ${keyOfPlace(ignored.get(each))}`);
  return [...alike.values()].map((unused) => {
    const [first] = unused;
    const going = new Set(unused);
    const left = all.flatMap((each) => (going.has(each) ? each.needed : each.right));
    const narrowed = unused.flatMap(({ needed }) => needed);
    const named = describeRequests(rightsIn(unused), MOST_NAMED);
    const except = narrowed.length ? `, other than ${describeRequests(narrowed, MOST_NAMED)}` : '';
    const change = !left.length
      ? 'Remove the rule'
      : narrowed.length && rightsIn(unused).some(hasStar)
        ? 'Narrow the rule to what is needed'
        : 'Take that out of the rule';
    return {
      rule: unusedPermission,
      code: others ? 'unused-in-shared-role' : 'unused',
      args: { role, users, rights: rightsIn(unused).map((right) => `${right.verb} ${describeTarget(right)}`) },
      severity: 'warning',
      at: (first && ignored.get(first)) ?? placeOf(rule, unused, left),
      message: `${role} gives ${listedFew(users)} rights that were never used ${period}: ${named}${except}.`,
      remedy: others
        ? `Bind the least role in the place of this one. The rule is left alone, since ${others}.`
        : `${change}, unless it is for something that did not happen in that time.`,
      assumes: [...inspection.assumes, ...unloggedAssumed(first?.unlogged), ...clusterAssumed(bound, inspection)],
      fix: others ? undefined : fixOf(`Take from ${role}: ${named}${except}.`, narrowingEdits(rule, left)),
    };
  });
}

function faultsOfRule(bound: BoundRule, inspection: Inspection): RaisedFault[] {
  const { rule, holdings } = bound;
  const { usages, audited } = inspection;
  const users = distinct(
    holdings.flatMap(({ subject: { user = '' } }) => (audited.get(user)?.isIdle === false ? user : [])),
  );
  const seen = holdings.flatMap((holding) => {
    const usage = usages.get(holding.subject.user ?? '');
    return usage ? { holding, usage } : [];
  });
  if (!users.length || seen.some(({ usage }) => usage.holdsToGrant)) return [];
  const uses = seen.flatMap(({ holding, usage }) => usesThrough(rule, holding, usage));
  const used = { ...bound, users, uses };
  return [...resourceFaults(used, inspection), ...pathFaults(used, inspection)];
}

export const unusedFaults = (inspection: Inspection): RaisedFault[] =>
  boundRules(inspection.scopes, (user) => inspection.audited.has(user)).flatMap((bound) =>
    faultsOfRule(bound, inspection),
  );
