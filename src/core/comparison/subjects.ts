// The rights that each subject gains and loses, over all clusters and overlays.
import { isEqual } from 'es-toolkit/predicate';
import { fileOf, keyOfPlace } from '../documents/locate.js';
import { addTo, cached, distinct } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { Policy } from '../rbac/policy.js';
import { serviceAccountOf } from '../rbac/request.js';
import { locationOf } from '../report/describe.js';
import type { Location } from '../report/report.js';
import { accountChanges, declaredAccounts } from './accounts.js';
import type { Blame } from './blame.js';
import type { ChangeCause, RightsChange, SideName, SubjectChange } from './comparison.js';
import { Holdings, subjectOfKey, userKey, withGroups, type HolderKey } from './holdings.js';
import { onBoth, type Both } from './pair-up.js';
import { scopePairs, type ScopeOfFiles } from './scope-pairs.js';
import type { SurveyedInput } from './side.js';
import { surplusOf, type Surplus } from './surplus.js';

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

function* changesIn(scopes: Both<ScopeOfFiles>): Generator<ScopeChange> {
  const holdings = holdingsOf(scopes);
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
  readonly change: Omit<Surplus, 'blame' | 'from'>;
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

/** Those with a gain that leads to more come first, then those with another gain, and then those with a loss. */
export function subjectChanges(sides: Both<SurveyedInput>): SubjectChange[] {
  const subjects = new Map<string, { heading: SubjectHeading; changes: Both<Map<string, GatheredChange>> }>();
  const locations = onBoth(sides, () => new Map<string, Location>());
  const causeOf = ({ kind, at }: Blame, side: SideName) => ({
    kind,
    ...cached(locations[side], keyOfPlace(at), () => locationOf(at)),
  });
  for (const scopes of scopePairs(sides)) {
    const variantOf = onBoth(scopes, variantsBySource);
    for (const { heading, surplus } of changesIn(scopes)) {
      const { changes } = cached(subjects, JSON.stringify({ ...heading, members: undefined }), () => ({
        heading,
        changes: onBoth(sides, () => new Map<string, GatheredChange>()),
      }));
      for (const side of ['new', 'old'] as const) {
        for (const { blame, from, ...change } of surplus[side]) {
          const { binding, role, aggregatedFrom, ...what } = change;
          const { causes, variants } = cached(changes[side], JSON.stringify(what), () => ({
            change,
            causes: [],
            variants: new Set<string>(),
          }));
          const cause = causeOf(blame, side);
          if (!causes.some((each) => isEqual(each, cause))) causes.push(cause);
          for (const source of distinct([blame.at, ...from].map(fileOf), (each) => each)) {
            const variant = variantOf[side].get(source);
            if (variant !== undefined) variants.add(variant);
          }
        }
      }
    }
  }
  const all = [...subjects.values()].map(({ heading, changes }) => {
    const { old: lost, new: gained } = onBoth(changes, (gathered) => [...gathered.values()].flatMap(finished));
    return { ...heading, gained: gained.sort(escalatingFirst), lost };
  });
  return all.sort((a, b) => rankOf(a) - rankOf(b));
}
