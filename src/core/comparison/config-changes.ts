// How two effective configs differ, and where the user wrote that.
import { isEqual } from 'es-toolkit/predicate';
import { writtenConfig } from '../config/written.js';
import { Field, isList, isMapping } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { shownValue } from '../documents/secrets/fields.js';
import { own } from '../releases/release.js';
import { locationOf } from '../report/describe.js';
import { ELECTION_FLAGS } from '../setup/flags.js';
import { configRootOf, DEFAULT_SCHEDULER, type SchedulerSetup } from '../setup/setup.js';
import type { SettingChange } from './comparison.js';
import { onBoth, pairUp, type Both } from './pair-up.js';

/** A value of the effective config, and the user's field for it, which is absent where a default holds. */
interface ConfigNode {
  readonly effective: Field;
  readonly written: Field;
}

/** The place on the new side, or else that of what the old side had. */
export function placeOfChange(places: Both<Place | undefined>): SettingChange['at'] {
  for (const side of ['new', 'old'] as const) {
    const place = places[side];
    if (place && (!(place instanceof Field) || place.exists)) return { ...locationOf(place), side };
  }
  return undefined;
}

const nothing = () => Field.of(undefined, 'the defaults', 'built-in');
const childOfNode = ({ effective, written }: ConfigNode, key: string) => ({
  effective: effective.get(key),
  written: written.get(key),
});

/** The user's entry that takes a default plugin away. */
function disablingEntry({ written }: ConfigNode, name: string): Field | undefined {
  const disabled = written.key === 'enabled' ? written.parent?.get('disabled') : undefined;
  return disabled?.named(name) ?? disabled?.named('*');
}

/** Profiles and extenders stand in the order in which they are written, and other lists gain defaults. */
function itemsOf({ effective, written }: ConfigNode, isInOrder: boolean): ConfigNode[] {
  return effective.items.map((item, index) => ({
    effective: item,
    written: isInOrder ? written.get(index) : (written.named(item.get('name').text) ?? nothing()),
  }));
}

const nameOfItem = ({ effective }: ConfigNode) =>
  effective.get('name').text ?? effective.get('schedulerName').text ?? effective.get('urlPrefix').text;

function changeOf(path: string, nodes: Both<ConfigNode>, at = placeOfChange(onBoth(nodes, (node) => node.written))) {
  const values = onBoth(nodes, ({ effective, written }) =>
    // A whole profile is mostly defaults.
    shownValue(effective.parent?.key === 'profiles' && written.exists ? written : effective),
  );
  return { topic: 'config', path, ...values, at } satisfies SettingChange;
}

function* changesInList(path: string, lists: Both<ConfigNode>): Generator<SettingChange> {
  const isInOrder = path === 'profiles' || path === 'extenders';
  const items = onBoth(lists, (list) => itemsOf(list, isInOrder));
  const { pairs, unpaired } = pairUp(items, nameOfItem, () => (isInOrder ? '' : undefined));
  // An extender's address may hold a password.
  const pathOf = (item: ConfigNode) =>
    `${path}[${path === 'extenders' ? String(item.effective.key) : (nameOfItem(item) ?? DEFAULT_SCHEDULER)}]`;
  const absent = { effective: nothing(), written: nothing() };
  for (const old of unpaired.old) {
    const at = placeOfChange({ old: old.written, new: disablingEntry(lists.new, nameOfItem(old) ?? '') });
    yield changeOf(pathOf(old), { old, new: absent }, at);
  }
  for (const next of unpaired.new) {
    const at = placeOfChange({ old: disablingEntry(lists.old, nameOfItem(next) ?? ''), new: next.written });
    yield changeOf(pathOf(next), { old: absent, new: next }, at);
  }
  for (const pair of pairs) yield* changesBelow(pathOf(pair.new), pair);

  // Plugins and extenders are called in their order, and scores are added up in any.
  if (path !== 'extenders' && (!path.endsWith('.enabled') || path.endsWith('.score.enabled'))) return;
  const order = onBoth(lists, (_, side) =>
    pairs.toSorted((a, b) => Number(a[side].effective.key) - Number(b[side].effective.key)),
  );
  if (order.old.every((pair, index) => pair === order.new[index])) return;
  const names = onBoth(order, (all, side) =>
    all.map((pair) => shownValue(pair[side].effective.get(path === 'extenders' ? 'urlPrefix' : 'name'))),
  );
  yield { topic: 'config', path, ...names, at: placeOfChange(onBoth(lists, ({ written }) => written)) };
}

function* changesBelow(path: string, nodes: Both<ConfigNode>): Generator<SettingChange> {
  const { old, new: next } = onBoth(nodes, ({ effective }) => effective.value);
  // What multiPoint disables shows in what it enables, and a plugin's weight of 0 counts as 1.
  if (isEqual(old, next) || path.endsWith('.multiPoint.disabled')) return;
  if (/\.enabled\[[^\]]*\]\.weight$/.test(path) && [old, next].every((weight) => weight === 0 || weight === 1)) return;
  const areNamed = ({ effective }: ConfigNode) =>
    isList(effective.value ?? []) && itemsOf({ effective, written: effective }, true).every(nameOfItem);
  if (areNamed(nodes.old) && areNamed(nodes.new)) yield* changesInList(path, nodes);
  else if (isMapping(old ?? {}) && isMapping(next ?? {})) {
    for (const key of Object.keys({ ...nodes.old.effective.mapping, ...nodes.new.effective.mapping }))
      yield* changesBelow(
        path ? `${path}.${key}` : key,
        onBoth(nodes, (node) => childOfNode(node, key)),
      );
  } else yield changeOf(path, nodes);
}

/** For configs whose effective values cannot be known. */
export function writtenChanges(setups: Both<SchedulerSetup>): SettingChange[] {
  const { old, new: next } = onBoth(setups, configRootOf);
  if (!old || !next) return [];
  return [
    ...changesBelow(
      '',
      onBoth({ old, new: next }, (written) => ({ effective: written, written })),
    ),
  ];
}

export function configChanges(setups: Both<SchedulerSetup>): SettingChange[] {
  const roots = onBoth(setups, (setup) => ({
    effective: Field.of(writtenConfig(setup.config), setup.launch.name, 'generated'),
    written: configRootOf(setup) ?? nothing(),
  }));
  return [...changesBelow('', roots)].map((change) => {
    // A flag beats the config.
    const name = own<string>(ELECTION_FLAGS, change.path.replace(/^leaderElection\./, ''));
    const flags = onBoth(setups, (setup) => (name === undefined ? undefined : setup.flags.get(name)?.at));
    const isWrittenNow = !flags.new && change.at?.side === 'new';
    return isWrittenNow ? change : { ...change, at: placeOfChange(flags) ?? change.at };
  });
}
