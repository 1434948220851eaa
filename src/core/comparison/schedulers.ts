// Which schedulers come and go, and what changes in those that stay.
import { isEqual } from 'es-toolkit/predicate';
import posix from 'path-browserify';
import { everySetup } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { fileOf, keyOfPlace, type Place } from '../documents/locate.js';
import { cached, distinct } from '../documents/objects.js';
import { withoutSecrets } from '../documents/secrets/text.js';
import { outermost, type Source } from '../documents/source.js';
import { locationOf } from '../report/describe.js';
import { gateSettings } from '../setup/flags.js';
import { profileNames, type SchedulerSetup } from '../setup/setup.js';
import { isCertainError } from '../statement.js';
import type { NotCompared, SchedulerChange, SettingChange, SideName } from './comparison.js';
import { configChanges, placeOfChange, writtenChanges } from './config-changes.js';
import { onBoth, pairUp, type Both } from './pair-up.js';
import { withoutRoot, type SurveyedInput } from './side.js';

/** What decides how a scheduler behaves, beside its config. */
interface SchedulerTrait {
  readonly topic: SettingChange['topic'];
  readonly value: unknown;
  readonly at?: Place;
}

function traitsOf(setup: SchedulerSetup, gates: readonly string[]): Map<string, SchedulerTrait> {
  const { launch, connection, release, binary, flags, port } = setup;
  const settings = new Map(gateSettings(flags).map((setting) => [setting.name, setting]));
  const { identity, source, cluster, kubeconfig } = connection;
  const at = source === 'in-cluster' ? launch.account?.at : kubeconfig?.at;
  const server = kubeconfig?.credentials?.server?.text;
  const image = launch.image?.reference;
  return new Map<string, SchedulerTrait>([
    ['identity.user', { topic: 'identity', value: identity?.user, at }],
    ['identity.groups', { topic: 'identity', value: ownGroups(identity), at }],
    ['identity.source', { topic: 'identity', value: source, at }],
    ['identity.cluster', { topic: 'identity', value: cluster, at }],
    ['identity.server', { topic: 'identity', value: server && withoutSecrets(server), at }],
    ['release', { topic: 'release', value: release.name, at: launch.imageAt }],
    ['image', { topic: 'release', value: image && withoutSecrets(image), at: launch.imageAt }],
    ['securePort', { topic: 'config', value: port, at: flags.get('secure-port')?.at }],
    ...gates.map((name) => {
      const { on, flag } = settings.get(name) ?? {};
      return [
        `featureGates.${name}`,
        { topic: 'config', value: binary.features.isOn(name) ?? on, at: flag?.at },
      ] as const;
    }),
  ]);
}

/** The groups that a certificate or a token names, without those that follow from the user. */
function ownGroups(identity: SchedulerSetup['connection']['identity']): string[] | undefined {
  const groups = identity?.groups.filter((group) => !/^system:((un)?authenticated$|serviceaccounts\b)/.test(group));
  return groups?.length ? groups.sort() : undefined;
}

function traitChanges(setups: Both<SchedulerSetup>): SettingChange[] {
  const gates = [setups.old, setups.new].flatMap(({ flags }) => gateSettings(flags).map(({ name }) => name));
  const traits = onBoth(setups, (setup) => traitsOf(setup, gates));
  return [...traits.new].flatMap(([path, { topic }]) => {
    const values = onBoth(traits, (all) => all.get(path)?.value);
    if (isEqual(values.old, values.new)) return [];
    return { topic, path, ...values, at: placeOfChange(onBoth(traits, (all) => all.get(path)?.at)) };
  });
}

function whyNotComparable({ configKnown, loaded }: SchedulerSetup): string | undefined {
  if (!configKnown || loaded?.partial) return 'it is not in the input, or cannot be read; run schedkit check';
  return loaded?.faults.some(isCertainError) ? 'the scheduler would refuse it; run schedkit check' : undefined;
}

/** One that several scopes have is one scheduler, unless they give it different configs or install it differently. */
function setupsOf({ scopes }: SurveyedInput): SchedulerSetup[] {
  const ids = new Map<Source | undefined, number>();
  const idOf = (source: Source | undefined) => cached(ids, source, () => ids.size);
  return distinct(
    scopes.flatMap(everySetup),
    ({ launch: { at }, configSource }) =>
      `${keyOfPlace(at)} ${idOf(fileOf(at))} ${idOf(configSource && outermost(configSource))}`,
  );
}

/** The files from which Flux or Argo CD installs it. */
const clustersOf = ({ launch }: SchedulerSetup, { path }: SurveyedInput) =>
  fileOf(launch.at).appliedFrom?.map((each) => posix.relative(path, each)) ?? [];

function pairedSetups(sides: Both<SurveyedInput>) {
  const fileNameOf = ({ launch }: SchedulerSetup, side: SideName) => withoutRoot(fileOf(launch.at).name, sides[side]);
  const nameOf = ({ launch }: SchedulerSetup, side: SideName) => withoutRoot(launch.name, sides[side]);
  const configNameOf = ({ configSource }: SchedulerSetup, side: SideName) =>
    configSource && withoutRoot(outermost(configSource).name, sides[side]);
  return pairUp(
    onBoth(sides, setupsOf),
    (setup, side) =>
      toJson([
        clustersOf(setup, sides[side]),
        ...[nameOf, fileNameOf, configNameOf].map((keyOf) => keyOf(setup, side)),
      ]),
    (setup, side) => toJson([nameOf, fileNameOf, configNameOf].map((keyOf) => keyOf(setup, side))),
    (setup, side) => toJson([nameOf, fileNameOf].map((keyOf) => keyOf(setup, side))),
    (setup, side) => toJson([nameOf, configNameOf].map((keyOf) => keyOf(setup, side))),
    nameOf,
    // A config that is left when its launcher goes is not that scheduler any more.
    (setup) => (setup.configKnown ? toJson([profileNames(setup), !setup.launch.bare]) : undefined),
    // A config by itself is named after its file.
    ({ launch }) => (launch.bare || launch.primary ? launch.distribution : undefined),
  );
}

function whole(setup: SchedulerSetup, status: 'added' | 'removed'): SchedulerChange {
  const side = status === 'added' ? 'new' : 'old';
  const changes: SettingChange[] = [
    { topic: 'identity', path: 'identity.user', [side]: setup.connection.identity?.user },
    { topic: 'release', path: 'release', [side]: setup.release.name },
    { topic: 'config', path: 'profiles', [side]: setup.configKnown ? profileNames(setup) : undefined },
  ];
  const known = changes.filter((change) => change[side] !== undefined);
  return { name: setup.launch.name, status, ...locationOf(setup.launch.at), changes: known };
}

export function schedulerChanges(sides: Both<SurveyedInput>): { schedulers: SchedulerChange[]; gaps: NotCompared[] } {
  const { pairs, unpaired } = pairedSetups(sides);
  const gaps: NotCompared[] = [];
  const changed = pairs.flatMap((setups): SchedulerChange[] => {
    const { name, at } = setups.new.launch;
    const { old, new: next } = onBoth(setups, whyNotComparable);
    const why = next ?? old;
    const side = old && next ? 'both' : old ? 'old' : 'new';
    if (why) gaps.push({ code: 'config', what: `the effective config of ${name}`, why, side });
    const changes = [...traitChanges(setups), ...(why ? writtenChanges(setups) : configChanges(setups))];
    return changes.length ? [{ name, status: 'changed', ...locationOf(at), changes }] : [];
  });
  const all = [
    ...changed,
    ...unpaired.new.map((setup) => whole(setup, 'added')),
    ...unpaired.old.map((setup) => whole(setup, 'removed')),
  ];
  return { schedulers: distinct(all, (change) => toJson(change)), gaps: distinct(gaps) };
}
