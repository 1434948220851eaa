// From the slips in a role to faults: how bad each is, and whether it is corrected.
import { isWritten, type Edit } from '../documents/edit.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import { listed, listedFew } from '../documents/suggest.js';
import { leadsToMoreRights } from '../rbac/escalation.js';
import { isGrantable } from '../rbac/grant.js';
import { bindingsGiving } from '../rbac/holders.js';
import { ruleAllows } from '../rbac/matching.js';
import type { Role } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, isSameAction, type AccessRequest } from '../rbac/request.js';
import type { RuleList, Slip } from '../rbac/slips/slip.js';
import { rightsMeantBy, slipsIn } from '../rbac/slips/slips.js';
import { denialOf, type Prediction } from './failure.js';
import { fixByCorrection } from './granting-fix.js';
import { rightsAssumed } from './rights.js';
import type { Fault, Fix, IsExplained } from './rule.js';
import type { Scope } from './scope.js';
import { shownNeed } from './shown-needs.js';

const NOUNS: Record<RuleList, string> = {
  apiGroups: 'group',
  resources: 'resource',
  verbs: 'verb',
  resourceNames: 'name',
  nonResourceURLs: 'URL',
};

const placeOf = ({ rule, list, index }: Slip) => rule.at.get(list, index);
const quoted = (words: readonly string[]) => distinct(words).map((word) => JSON.stringify(word));

/** Whether the role has what a slip stands for anyway: all of it, or where that is open, some. */
function isCovered(policy: Policy, slip: Slip): boolean {
  const { rule, list, meant, advice } = slip;
  const isAllowed = (right: AccessRequest) => rule.role.rules.some((other) => ruleAllows(other, right));
  if (!meant.length)
    return list === 'resourceNames' ? rightsMeantBy(policy, slip).every(isAllowed) : rule[list].includes('*');
  const hasWord = (word: string) => rightsMeantBy(policy, { ...slip, meant: [word] }).every(isAllowed);
  // A word beside the right one loses nothing, whatever else is wrong with the rule.
  const has = (word: string) => rule[list].includes(word) || hasWord(word);
  return advice && slip.code !== 'joined' ? meant.some(has) : meant.every(has);
}

/** What each user of a role was to get by some slips, and gets from nowhere else. A group has no entry. */
function lossesOf(
  policy: Policy,
  role: Role,
  slips: readonly Slip[],
): { losses: Map<string, AccessRequest[]>; hasGroup: boolean } {
  const losses = new Map<string, AccessRequest[]>();
  let hasGroup = false;
  for (const { subjects, namespace } of bindingsGiving(policy, role)) {
    const rights = slips.flatMap((slip) => rightsMeantBy(policy, slip, namespace));
    for (const { user } of subjects) {
      if (user === undefined) hasGroup = true;
      else
        losses.set(user, [
          ...(losses.get(user) ?? []),
          ...rights.filter((right) => !policy.authorize(authenticated(user), right)),
        ]);
    }
  }
  return { losses, hasGroup };
}

function editsOf(slips: readonly Slip[]): Edit[] {
  return [...groupBy(slips, ({ rule }) => rule).values()].flatMap((same) => {
    const present = new Set(same[0]?.rule[same[0].list]);
    return same.flatMap((slip): Edit[] => {
      const [first, ...more] = slip.meant.filter((word) => present.size < present.add(word).size);
      const at = placeOf(slip);
      return [
        first === undefined ? { op: 'remove', at } : { op: 'set', at, value: first },
        ...more.map((value): Edit => ({ op: 'append', at: slip.rule.at.get(slip.list), value })),
      ];
    });
  });
}

/** The author named these rights, so a warning is reason enough to give them, unless they lead to more. */
function correction(
  action: string,
  slips: readonly Slip[],
  gains: ReadonlyMap<string, AccessRequest[]>,
): Fix | undefined {
  const isAllowed = [...gains].every(([who, rights]) =>
    rights.every((right) => isGrantable(authenticated(who), right)),
  );
  const fix =
    isAllowed && !slips.some(({ advice }) => advice) ? fixByCorrection(action, editsOf(slips), gains) : undefined;
  return fix?.grants?.length ? { ...fix, isKnownNeed: !fix.grants.some(leadsToMoreRights) } : undefined;
}

function wordingOf(
  role: Role,
  lead: Slip,
  slips: readonly Slip[],
): Pick<Fault, 'code' | 'args' | 'at' | 'chain' | 'message' | 'remedy'> {
  const [written, meant] = [slips.map((slip) => slip.written), slips.flatMap((slip) => slip.meant)];
  const words = quoted(written);
  const resources = distinct(slips.flatMap(({ rule }) => rule.resources));
  const isGroup = lead.list === 'apiGroups';
  const what = isGroup
    ? `${listedFew(resources)} under ${listed(words)}`
    : `the ${NOUNS[lead.list]}${words.length > 1 ? 's' : ''} ${listedFew(words)}`;
  const target = lead.list !== 'resources' && !isGroup && resources.length ? ` for ${listedFew(resources)}` : '';
  const write = isGroup ? `List ${listedFew(resources)} under` : 'Write';
  return {
    code: isGroup ? 'wrong-group' : lead.code,
    args: isGroup
      ? { role: describeObject(role), resources }
      : { role: describeObject(role), written: distinct(written), meant: distinct(meant) },
    at: isGroup ? lead.rule.at.get('apiGroups') : placeOf(lead),
    chain: slips.slice(1, 6).map((slip) => ({ at: placeOf(slip), text: 'the same here' })),
    message: `${describeObject(role)} lists ${what}${target}, but ${lead.why}.`,
    remedy:
      lead.advice ??
      `${write} ${listed(quoted(meant))}${lead.code === 'joined' && meant.length > 1 ? ' as items of their own' : ''}.`,
  };
}

function judge(role: Role, all: readonly Slip[], scope: Scope, isExplained: IsExplained): Fault[] {
  const { policy, runAs } = scope;
  const slips = all.filter((slip) => !isCovered(policy, slip));
  const { losses, hasGroup } = lossesOf(policy, role, slips);
  const [lead, first] = [slips[0], all[0]];
  const hasMeaning = lead && rightsMeantBy(policy, lead).length > 0;
  const isHarmless = hasMeaning && !hasGroup && losses.size && [...losses.values()].every(({ length }) => !length);
  if (!lead || isHarmless) {
    if (!first || first.isGuess || first.list === 'apiGroups') return [];
    const remedy = 'What it stands for is allowed by another entry, so it can be removed.';
    return [{ ...wordingOf(role, first, all), severity: 'info', remedy }];
  }
  if ([...losses].some(([user, rights]) => rights.some((right) => isExplained(denialOf(user, right))))) return [];

  const needs = [...losses].flatMap(([user, rights]) =>
    runAs(user).flatMap((workload) =>
      workload.staticPod || (lead.advice && lead.list !== 'resourceNames')
        ? []
        : rights.flatMap((right) => {
            const step = shownNeed(workload, right, scope);
            return step ? { workload, step } : [];
          }),
    ),
  );
  const [need] = needs;
  const wording = wordingOf(role, lead, slips);
  const unbound = [
    `whoever is bound to ${describeObject(role)}`,
    slips.flatMap((slip) => rightsMeantBy(policy, slip, role.namespace)),
  ] as const;
  // Nothing shows that all who share a role need what it never gave them.
  const isShared = hasGroup || [...losses.values()].filter(({ length }) => length).length > 1;
  const predicts: Prediction = (failure) =>
    failure.kind === 'denial' &&
    Boolean(losses.get(failure.user)?.some((right) => isSameAction(right, failure.request)));
  return [
    {
      ...wording,
      severity: need ? 'error' : 'warning',
      message: `${wording.message} ${need ? `${describeObject(need.workload.object)} needs that right, and gets it from nowhere else in the input.` : 'The entry grants nothing.'}`,
      chain: [...(wording.chain ?? []), ...(need ? [need.step] : [])],
      assumes: need && rightsAssumed(scope, policy, need.workload.user),
      fix: isShared ? undefined : correction(wording.remedy, slips, losses.size ? losses : new Map([unbound])),
      // Otherwise the denial itself is worded, with the near miss and a grant of no more than it shows.
      predicts: need || lead.list === 'apiGroups' ? predicts : undefined,
    },
  ];
}

/** One wrong word is one fault in a role, however many rules and subresources have it. So are all its patterns. */
const causeOf = ({ code, list, written }: Slip) =>
  ['glob', 'not-a-method', 'only-create', 'only-get', 'only-update'].includes(code)
    ? code
    : list === 'resources'
      ? written.replace(code === 'subresource' ? /.*\//s : /\/.*/s, '')
      : written;

/** The faults for the slips in one list of every rule that the input has. */
export function slipFaults(list: RuleList, scope: Scope, isExplained: IsExplained): Fault[] {
  const faults: Fault[] = [];
  for (const role of scope.policy.roles.values()) {
    if (!isWritten(role.at)) continue;
    const slips = role.rules.flatMap((rule) => slipsIn(scope.policy, rule)).filter((slip) => slip.list === list);
    if (slips.length)
      for (const same of groupBy(slips, causeOf).values()) faults.push(...judge(role, same, scope, isExplained));
  }
  return faults;
}
