// Finds the guesses that a fault rests on, by running its rule again under the other readings of the input. A rule
// therefore need not know that the release, the distribution or the choice of files was guessed.
import type { RaisedFault } from '../diagnosis/rule.js';
import { pairing, type Scope } from '../diagnosis/scope.js';
import { fileOf, type Place } from '../documents/locate.js';
import { addTo, groupBy } from '../documents/objects.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming, type Assumption, type Severity } from '../statement.js';
import { keyOfEdits, keyOfFault, runRule, type RuleResult } from './run-rules.js';
import type { Otherwise, ScopeReader } from './scope-reader.js';
import type { SurveyedScope } from './survey.js';
import { knownTogether, type Member } from './variants.js';

/** A fault, and a scope in which it was raised. */
export interface Occurrence {
  readonly fault: RaisedFault;
  readonly scope: SurveyedScope;
}

/** A guess, and the scopes that there would be if it were wrong. Each is made only when it is needed. */
interface Doubt {
  readonly assumption: Assumption;
  readonly scopes: readonly (() => Scope)[];
}

const SEVERITIES: readonly Severity[] = ['info', 'warning', 'error'];

/** Whether `other` is as bad and as certain as `fault`. A release without generated facts counts as its nearest does. */
function isAsCertain(other: RaisedFault, fault: RaisedFault): boolean {
  const isNew = ({ kind }: Assumption) => kind !== 'release-facts' && !assuming(fault, kind).length;
  return SEVERITIES.indexOf(other.severity) >= SEVERITIES.indexOf(fault.severity) && !other.assumes?.some(isNew);
}

const indexes = new WeakMap<RuleResult, Map<string, RaisedFault[]>>();

function recurrenceIn(scope: Scope, fault: RaisedFault): RaisedFault | undefined {
  const result = runRule(fault.rule, scope);
  const index = indexes.get(result) ?? groupBy(result.faults, keyOfFault);
  indexes.set(result, index);
  return index.get(keyOfFault(fault))?.find((other) => isAsCertain(other, fault));
}

function doubtsOfSetup(
  { releaseChoice, launch, configLookup, connection }: SchedulerSetup,
  scope: SurveyedScope,
): Doubt[] {
  const doubt = (assumption: Assumption, ...readings: Otherwise[]): Doubt => ({
    assumption,
    scopes: readings.map((reading) => () => scope.reader.otherwise(reading)),
  });
  const { assumption, possible } = releaseChoice;
  const matched = [configLookup, connection.kubeconfig?.lookup].flatMap((lookup) =>
    assuming(lookup ?? {}, 'file-match'),
  );
  return [
    ...(assumption ? [doubt(assumption, ...possible.map((release) => ({ release })))] : []),
    ...(launch.alternatives ?? []).map(({ unless }, alternative) => doubt(unless, { alternative })),
    ...matched.slice(0, 1).map((guess) => doubt(guess, { noFileGuesses: true })),
    ...(scope.clusterRelease
      ? assuming(scope, 'cluster-release').map((guess) => doubt(guess, { otherCluster: true }))
      : []),
  ];
}

const memberAt = (place: Place | undefined, { reader }: SurveyedScope): Member | undefined =>
  place && reader.files.at(fileOf(place))[0];

/** The files that are in a fault's scope only by a guess, as seen from its own file and from its scheduler's. */
function doubtOfPairing({ fault, scope }: Occurrence): Doubt[] {
  const { at, setup, chain = [] } = fault;
  const [lead, ofScheduler] = [at, setup?.launch.at].flatMap((place) => memberAt(place, scope) ?? []);
  if (!lead) return [];
  const anchors = ofScheduler && knownTogether(lead, ofScheduler) ? [lead, ofScheduler] : [lead];
  const strangers = scope.reader.files.where((member) => !anchors.every((anchor) => knownTogether(anchor, member)));
  if (!strangers.length) return [];
  const involved = [setup?.launch.at, setup?.loaded?.root, ...chain.map((step) => step.at)].map((place) =>
    memberAt(place, scope),
  );
  const names = new Set(anchors.flatMap(({ part }) => part.objects.map(({ name }) => name)));
  const partner =
    strangers.find((member) => involved.includes(member)) ??
    strangers.find(({ part }) => part.objects.some(({ name }) => names.has(name))) ??
    strangers[0];
  if (!partner) return [];
  return [
    {
      assumption: pairing(lead.part.source.name, partner.part.source.name),
      scopes: [() => scope.reader.without(strangers, fault)],
    },
  ];
}

const isOwnMember = (member: Member | undefined) => member !== undefined && !member.isBorrowed;
const fileVariantOf = ({ variants }: Member) => variants.find(({ isFile }) => isFile);

/** The occurrences of one fault, among all the scopes. */
interface Recurrence {
  readonly all: readonly SurveyedScope[];
  /** The fault as a scope has it, whether that raised it or left it to its model. */
  readonly faultsIn: (scope: SurveyedScope) => readonly RaisedFault[];
}

function recurrenceOf(same: readonly Occurrence[], all: readonly SurveyedScope[]): Recurrence {
  const raised = new Map<ScopeReader | undefined, RaisedFault[]>();
  for (const { fault, scope } of same) addTo(raised, scope.reader, fault);
  return {
    all,
    faultsIn: ({ reader }) =>
      raised.get(reader) ?? raised.get(reader.model)?.filter((fault) => reader.leavesToModel(fault)) ?? [],
  };
}

/** Of rival files in one folder any may be the one in use, so a fault outside them must hold with each. */
function choiceOfFileAssumed({ fault, scope }: Occurrence, { all, faultsIn }: Recurrence): Assumption[] {
  const lead = memberAt(fault.at, scope);
  const chosen = lead && !fileVariantOf(lead) ? scope.reader.files.where(fileVariantOf) : [];
  if (!lead || !chosen.length) return [];
  const ofScheduler = memberAt(fault.setup?.launch.at, scope);
  const places = [fault.at, ...(ofScheduler && !fileVariantOf(ofScheduler) ? [fault.setup?.launch.at] : [])];
  const spared = all.find(
    (other) =>
      !faultsIn(other).some((each) => isAsCertain(each, fault)) &&
      places.every((place) => isOwnMember(memberAt(place, other))),
  );
  const isIn = ({ reader }: SurveyedScope, { part }: Member) =>
    reader.files.at(part.source).some((it) => it.part === part);
  const differing = spared && chosen.filter((member) => !isIn(spared, member));
  const file = differing?.find(({ segments }) => segments[0] === lead.segments[0]) ?? differing?.[0];
  return file ? [pairing(lead.part.source.name, file.part.source.name)] : [];
}

function withDoubts(occurrence: Occurrence, recurrence: Recurrence): RaisedFault {
  const { fault, scope } = occurrence;
  const assumes = [...(fault.assumes ?? [])];
  const fixAssumes: Assumption[] = [];
  for (const { assumption, scopes } of [
    ...(fault.setup ? doubtsOfSetup(fault.setup, scope) : []),
    ...doubtOfPairing(occurrence),
  ]) {
    for (const read of assumes.includes(assumption) ? [] : scopes) {
      const other = recurrenceIn(read(), fault);
      if (!other) {
        assumes.push(assumption);
        break;
      }
      if (keyOfEdits(other) !== keyOfEdits(fault)) fixAssumes.push(assumption);
    }
  }
  if (!assuming({ assumes }, 'pairing').length) assumes.push(...choiceOfFileAssumed(occurrence, recurrence));
  return { ...fault, assumes, fixAssumes: fault.fix ? fixAssumes : [] };
}

const doubtfulness = ({ fault }: Occurrence) => (fault.assumes?.length ?? 0) - 100 * SEVERITIES.indexOf(fault.severity);

/** A borrowed object is checked where it belongs, unless a scheduler here depends on it. */
const ownByDoubt = (occurrences: readonly Occurrence[]) =>
  occurrences
    .filter(({ fault, scope }) => !memberAt(fault.at, scope)?.isBorrowed || (fault.setup && !fault.setup.launch.bare))
    .sort((a, b) => doubtfulness(a) - doubtfulness(b));

/** One fault for all its occurrences, with what it assumes in the scope where that is least. */
export function withAllAssumptions(
  same: readonly Occurrence[],
  all: readonly SurveyedScope[],
): RaisedFault | undefined {
  const recurrence = recurrenceOf(same, all);
  const judged = (occurrence: Occurrence) =>
    occurrence.fault.severity === 'info' ? occurrence.fault : withDoubts(occurrence, recurrence);
  const [best] = ownByDoubt(same);
  const first = best && judged(best);
  if (!best || !first || !assuming(first, 'pairing').length) return first;
  // A fault that pairs files by itself does so in every scope that has it.
  const unpaired = same.filter(({ fault }) => !assuming(fault, 'pairing').length);
  const { faultsIn } = recurrenceOf(unpaired, all);
  const others = unpaired.length ? all.flatMap((scope) => faultsIn(scope).map((fault) => ({ fault, scope }))) : [];
  for (const occurrence of ownByDoubt(others)) {
    const fault = occurrence.fault === best.fault && occurrence.scope === best.scope ? first : judged(occurrence);
    if (!assuming(fault, 'pairing').length) return fault;
  }
  return first;
}
