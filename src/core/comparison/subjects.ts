// The rights that each subject gains and loses, over all clusters and overlays.
import { isEqual } from 'es-toolkit/predicate';
import { fileOf, keyOfPlace } from '../documents/locate.js';
import { addTo, cached, describeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { Policy } from '../rbac/policy.js';
import { serviceAccountOf } from '../rbac/request.js';
import { locationOf } from '../report/describe.js';
import type { Location } from '../report/report.js';
import { accountChanges, declaredAccounts } from './accounts.js';
import type { Blame } from './blame.js';
import type { ChangeCause, NotCompared, RightsChange, SubjectChange } from './comparison.js';
import { Holdings, roleKey, subjectOfKey, userKey, withGroups, type HolderKey } from './holdings.js';
import { onBoth, type Both } from './pair-up.js';
import { changedRoles, renamedRoles } from './roles.js';
import { scopePairs, type ScopeOfFiles } from './scope-pairs.js';
import type { SurveyedInput } from './side.js';
import { surplusOf, type Surplus } from './surplus.js';
import type { Unread } from './unread.js';

type SubjectHeading = Omit<SubjectChange, 'gained' | 'lost'>;

/** What a subject has on each side alone, in one scope. */
interface ScopeChange {
  readonly heading: SubjectHeading;
  readonly surplus: Both<readonly Surplus[]>;
}

/** What Kubernetes changes in its own roles is no change of the input, so both sides get those of the new release. */
function holdingsOf({ old, new: next }: Both<ScopeOfFiles>): Both<Holdings> {
  const isSameRelease = old.release.name === next.release.name;
  const before = isSameRelease ? old.policy : new Policy(next.release, old.inventory, old.policy.options);
  const shared = { policies: [next.policy, before], numbers: new Map<string, number>() };
  return { old: new Holdings(before, shared), new: new Holdings(next.policy, shared) };
}

function accountsByGroup(scope: ScopeOfFiles): Map<HolderKey, string[]> {
  const byGroup = new Map<HolderKey, string[]>();
  for (const user of new Set([...declaredAccounts(scope), ...scope.workloads.map((each) => each.user)])) {
    const account = serviceAccountOf(user);
    for (const group of account ? withGroups(userKey(user)).slice(1) : [])
      addTo(byGroup, group, `${account?.namespace ?? ''}/${account?.name ?? ''}`);
  }
  return byGroup;
}

function* changesIn(scopes: Both<ScopeOfFiles>, holdings: Both<Holdings>): Generator<ScopeChange> {
  const between = (keys: Both<HolderKey>) => {
    const parties = onBoth(keys, (key, side) => ({ key, holdings: holdings[side] }));
    return { old: surplusOf(parties.old, parties.new, false), new: surplusOf(parties.new, parties.old, true) };
  };
  const { renames, switches } = accountChanges(scopes, holdings);

  // The API server allows system:masters everything before it asks RBAC.
  const settled = new Set<HolderKey>(['Group:system:masters']);
  for (const keys of renames.map((users) => onBoth(users, userKey))) {
    settled.add(keys.old).add(keys.new);
    yield { heading: { subject: subjectOfKey(keys.new), renamedFrom: subjectOfKey(keys.old) }, surplus: between(keys) };
  }
  for (const keys of renamedRoles(holdings).map((roles) => onBoth(roles, roleKey))) {
    settled.add(keys.old).add(keys.new);
    yield { heading: { subject: subjectOfKey(keys.new) }, surplus: between(keys) };
  }
  let members: Map<HolderKey, string[]> | undefined;
  for (const key of new Set([...holdings.new.holders, ...holdings.old.holders])) {
    const surplus = settled.has(key) ? undefined : between({ old: key, new: key });
    if (!surplus?.old.length && !surplus?.new.length) continue;
    if (key.startsWith('Group:')) members ??= accountsByGroup(scopes.new);
    yield { heading: { subject: subjectOfKey(key), members: members?.get(key) }, surplus };
  }
  for (const workloads of switches) {
    const { object, namespace, accountAt } = workloads.new;
    const runsAs = onBoth(workloads, ({ user }) => user);
    const surplus = onBoth(between(onBoth(runsAs, userKey)), (all, side) => {
      const blame: Blame = { kind: 'account', at: side === 'new' ? accountAt : workloads.old.accountAt };
      return all.map((each) => ({ ...each, blame }));
    });
    if (surplus.old.length || surplus.new.length)
      yield { heading: { subject: { kind: object.kind, name: object.name, namespace }, runsAs }, surplus };
  }
}

function variantsBySource({ members }: ScopeOfFiles): Map<Source, string> {
  const own = members.filter(({ variants, isBorrowed }) => variants.length && !isBorrowed);
  return new Map(
    own.map(({ part, variants }) => [
      part.source,
      variants
        .map(({ name }) => name)
        .reverse()
        .join('/'),
    ]),
  );
}

/** One change, with all the places that make it. */
interface GatheredChange {
  readonly change: Omit<RightsChange, 'cause'>;
  readonly causes: ChangeCause[];
  readonly variants: Set<string>;
}

function finished({ change, causes, variants }: GatheredChange): RightsChange[] {
  const [cause, ...others] = causes;
  const rest = { otherCauses: others.length ? others : undefined, variants: variants.size ? [...variants] : undefined };
  return cause ? [{ ...change, cause, ...rest }] : [];
}

const escalatingFirst = (a: RightsChange, b: RightsChange) => Number(!a.escalation) - Number(!b.escalation);

function rankOf({ gained, lost }: SubjectChange): number {
  return [gained[0]?.escalation, gained.length, lost.length, true].findIndex(Boolean);
}

/** Merges the changes of all scopes, so that one which several overlays have is shown once. */
class ChangeCollector {
  private readonly subjects = new Map<
    string,
    { heading: SubjectHeading; changes: Both<Map<string, GatheredChange>> }
  >();
  private readonly locations = { old: new Map<string, Location>(), new: new Map<string, Location>() };
  /** By the side that lacks them. */
  private readonly unknownRoles = { old: new Set<string>(), new: new Set<string>() };
  private readonly withheld = new Set<string>();

  constructor(private readonly unread: Unread) {}

  add({ heading, surplus }: ScopeChange, variantOf: Both<ReadonlyMap<Source, string>>): void {
    const subject = JSON.stringify({ ...heading, members: undefined });
    const { changes } = cached(this.subjects, subject, () => ({
      heading,
      changes: onBoth(surplus, () => new Map<string, GatheredChange>()),
    }));
    for (const side of ['new', 'old'] as const) {
      for (const { blame, from, unknownThere, ...change } of surplus[side]) {
        const key = JSON.stringify({ ...change, binding: undefined, role: undefined, aggregatedFrom: undefined });
        const sources = [blame.at, ...from].map(fileOf);
        const isUnseen = sources.some((source) => this.unread.mayBeUnseen(source, side));
        if (side === 'old' && isUnseen) {
          this.withheld.add(subject + key);
          continue;
        }
        for (const role of unknownThere) this.unknownRoles[side === 'old' ? 'new' : 'old'].add(role);
        const isInDoubt = isUnseen || unknownThere.length > 0 || (side === 'old' && this.unread.mayHideGain);
        const { causes, variants } = cached(changes[side], key, () => ({
          change: isInDoubt ? { ...change, isUnconfirmed: true as const } : change,
          causes: [],
          variants: new Set<string>(),
        }));
        const { kind, at } = blame;
        const cause = { kind, ...cached(this.locations[side], keyOfPlace(at), () => locationOf(at)) };
        if (!causes.some((each) => isEqual(each, cause))) causes.push(cause);
        for (const variant of sources.flatMap((source) => variantOf[side].get(source) ?? [])) variants.add(variant);
      }
    }
  }

  /** Those with a gain that leads to more come first, then those with another gain, and then those with a loss. */
  get result(): SubjectChanges {
    const subjects = [...this.subjects.values()].flatMap(({ heading, changes }) => {
      const { old: lost, new: gained } = onBoth(changes, (gathered) => [...gathered.values()].flatMap(finished));
      const isChanged = gained.length || lost.length || heading.renamedFrom;
      return isChanged ? { ...heading, gained: gained.sort(escalatingFirst), lost } : [];
    });
    const { old, new: next } = this.unknownRoles;
    const gaps = [...new Set([...next, ...old])].map((what): NotCompared => ({
      code: 'unknown-role',
      what,
      why: 'it is bound, but is not in the input, so it may allow what is marked as unconfirmed',
      side: old.has(what) && next.has(what) ? 'both' : old.has(what) ? 'old' : 'new',
    }));
    return { subjects: subjects.sort((a, b) => rankOf(a) - rankOf(b)), withheldLosses: this.withheld.size, gaps };
  }
}

interface SubjectChanges {
  readonly subjects: SubjectChange[];
  /** How many rights the new side does not show, although it may have them in what could not be read. */
  readonly withheldLosses: number;
  readonly gaps: NotCompared[];
}

export function subjectChanges(sides: Both<SurveyedInput>, unread: Unread): SubjectChanges {
  const ledger = new ChangeCollector(unread);
  const isHeld = new Map<string, boolean>();
  for (const scopes of scopePairs(sides)) {
    const variantOf = onBoth(scopes, variantsBySource);
    const holdings = holdingsOf(scopes);
    for (const change of changesIn(scopes, holdings)) ledger.add(change, variantOf);
    for (const role of changedRoles(holdings)) {
      const name = describeObject(role);
      if (!isHeld.get(name)) isHeld.set(name, holdings.new.isHeld(role));
    }
  }
  const { gaps, ...result } = ledger.result;
  const why = 'its rights have changed, but nothing in the input binds it';
  for (const [what, held] of isHeld) if (!held) gaps.push({ code: 'unbound-role', what, why, side: 'new' });
  return { ...result, gaps };
}
