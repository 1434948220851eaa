import { Field } from '../documents/field.js';
import type { ShapeFault } from '../documents/shape.js';
import { didYouMean } from '../documents/suggest.js';
import { REMOVED_PLUGINS } from '../releases/history.js';
import { own } from '../releases/release.js';
import { assuming } from '../statement.js';
import { refuser, repeats, requireRange, type ConfigFault } from './fault.js';
import { IN_TREE_ARGS } from './plugin-args.js';
import { judgeUnknownPlugin, pluginIn, pluginVersion, type Binary } from './registry.js';
import { argsShapeOf } from './release-shape.js';
import { CONFIG_GROUP, extensionPointsIn, type DecodedProfile } from './schema.js';

export interface PluginEntry {
  readonly name: string;
  readonly weight: number;
  /** Absent for a default plugin. */
  readonly at?: Field;
}

export interface PluginSet {
  readonly enabled: readonly PluginEntry[];
  readonly disabled: readonly string[];
}

export interface Profile {
  readonly at: Field;
  readonly schedulerName: string;
  readonly percentageOfNodesToScore?: number;
  /** By the extension points of the release, and then `multiPoint`. */
  readonly sets: ReadonlyMap<string, PluginSet>;
  /** Every plugin that is built, in the order of first mention. */
  readonly plugins: ReadonlyMap<string, PluginEntry>;
  /** Args by plugin, with defaults, also of plugins that are not enabled. */
  readonly args: Map<string, unknown>;
}

export interface Reading {
  readonly binary: Binary;
  readonly apiVersion: string;
  readonly faults: ConfigFault[];
  readonly shapeFaults: ShapeFault[];
}

const NO_PLUGINS: PluginSet = { enabled: [], disabled: [] };

export const pluginSetAt = ({ sets }: Profile, name: string): PluginSet => sets.get(name) ?? NO_PLUGINS;

function mergeSets(given: DecodedProfile['plugins'] = {}, at: Field, { binary }: Reading): Profile['sets'] {
  const merge = (set: string) => {
    const written = own(given, set);
    const disabled = (written?.disabled ?? []).map(({ name = '' }) => name);
    const listed = (written?.enabled ?? []).map(({ name = '', weight = 0 }, index) => ({
      name,
      weight,
      at: at.get(set, 'enabled', index),
    }));
    const defaults = set === 'multiPoint' && !disabled.includes('*') ? binary.features.multiPoint : [];
    // A default plugin that is listed again keeps its place and takes the new weight.
    const kept = defaults
      .filter(({ name }) => !disabled.includes(name))
      .map((plugin) => listed.findLast(({ name }) => name === plugin.name) ?? plugin);
    return [set, { enabled: [...kept, ...listed.filter((entry) => !kept.includes(entry))], disabled }] as const;
  };
  return new Map([...extensionPointsIn(binary.features.release.data.fields), 'multiPoint'].map(merge));
}

function readArgs(
  name: string,
  at: Field,
  enabled: boolean,
  { binary, apiVersion: version, faults, shapeFaults }: Reading,
): unknown {
  const { data, minor } = binary.features.release;
  const shape = argsShapeOf(data, name);
  if (!shape) {
    const external: ShapeFault[] = [];
    pluginIn(binary, name)?.args?.decode(at, external);
    // The fields of scheduler-plugins differ between its releases; their types do not.
    faults.push(
      ...external.map((fault) => ({
        ...fault,
        topic: 'content' as const,
        assumes: fault.code === 'wrong-type' ? [] : [pluginVersion(name)],
      })),
    );
    return at.value ?? undefined;
  }
  const refuse = refuser(faults);
  const kind = `${name}Args`;
  if (![undefined, kind].includes(at.get('kind').nonEmpty))
    refuse('wrong-args-kind', at.get('kind'), `must be ${kind}`, 'Remove it; it is optional.');
  if (![undefined, version, `${CONFIG_GROUP}/`, '/'].includes(at.get('apiVersion').nonEmpty))
    refuse('wrong-args-version', at.get('apiVersion'), `must be ${version}`, 'Remove it; it is optional.');
  // Upstream files NodeResourcesFit's validation under a wrong name, so it runs only when the plugin is built.
  const validated = enabled || name !== 'NodeResourcesFit';
  const defaults = shape.decode(Field.of(own(binary.features.args, name), 'defaults', 'built-in'), []) ?? {};
  const args = { ...defaults, ...shape.decode(at, shapeFaults) };
  const context = { at, defaults, minor, refuse: validated ? refuse : () => undefined };
  return { ...args, ...IN_TREE_ARGS.get(name)?.settle(args, context), apiVersion: version, kind };
}

export function readProfile(given: DecodedProfile, at: Field, only: boolean, reading: Reading): Profile {
  const { binary, faults } = reading;
  const refuse = refuser(faults);
  const { schedulerName = only ? 'default-scheduler' : '', percentageOfNodesToScore, pluginConfig = [] } = given;
  if (!schedulerName)
    refuse(
      'missing-name',
      at.get('schedulerName'),
      'is missing',
      'Name the profile; only a single one defaults to default-scheduler.',
    );
  requireRange(percentageOfNodesToScore, 0, 100, at.get('percentageOfNodesToScore'), refuse);

  const sets = mergeSets(given.plugins, at.get('plugins'), reading);
  const plugins = new Map<string, PluginEntry>();
  for (const entry of [...sets.values()].flatMap(({ enabled }) => enabled))
    if (!plugins.has(entry.name)) plugins.set(entry.name, entry);
  for (const { name, at: place = at } of plugins.values()) {
    const verdict = pluginIn(binary, name) ? undefined : judgeUnknownPlugin(binary, name);
    if (verdict) faults.push({ topic: 'plugin', at: place.get('name'), ...verdict });
  }

  const { retiredPlugins } = binary.features.release.data;
  const refuseRetired = (name: string, place: Field) =>
    refuser(faults, { assumes: assuming(binary, 'release-facts') })(
      'retired-plugin',
      place.get('name'),
      `names the retired plugin ${name}`,
      REMOVED_PLUGINS.get(name)?.instead ?? 'Remove the entry.',
    );
  // Under multiPoint, a retired plugin works for as long as the binary still has it.
  for (const { name, at: place = at } of [...sets].flatMap(([set, { enabled }]) =>
    set === 'multiPoint' ? [] : enabled,
  ))
    if (retiredPlugins.includes(name) && pluginIn(binary, name)) refuseRetired(name, place);

  const known = Object.keys(binary.features.release.data.plugins);
  const doubt = refuser(faults, { severity: 'warning' });
  const args = new Map<string, unknown>();
  for (const [index, { name = '' }] of pluginConfig.entries()) {
    const here = at.get('pluginConfig', index);
    args.set(name, readArgs(name, here.get('args'), plugins.has(name), reading));
    const isReported = plugins.has(name) && !pluginIn(binary, name);
    if (retiredPlugins.includes(name) && !isReported) refuseRetired(name, here);
    else if (!plugins.has(name)) {
      const verdict =
        !pluginIn(binary, name) && binary.build === 'stock' ? judgeUnknownPlugin(binary, name) : undefined;
      doubt(
        'args-dropped',
        here.get('name'),
        `is ${JSON.stringify(name)}, which this profile does not enable, so its args are dropped`,
        verdict?.remedy ??
          `Enable the plugin, or remove the entry.${name && !known.includes(name) ? didYouMean(name, known) : ''}`,
      );
    }
  }
  for (const index of repeats(pluginConfig, ({ name = '' }) => name))
    refuse('repeated', at.get('pluginConfig', index, 'name'), 'is configured twice', 'Merge the two entries.');
  for (const name of plugins.keys())
    if (!args.has(name)) args.set(name, readArgs(name, at.get('pluginConfig', pluginConfig.length), true, reading));

  for (const [set, { disabled }] of sets) {
    for (const [index, name] of disabled.entries()) {
      const meant = name === '*' || pluginIn(binary, name) ? '' : didYouMean(name, known);
      if (meant)
        doubt(
          'disables-nothing',
          at.get('plugins', set, 'disabled', index, 'name'),
          `is ${JSON.stringify(name)}, which is no plugin, so nothing is disabled`,
          meant.trim(),
        );
    }
  }
  return { at, schedulerName, percentageOfNodesToScore, sets, plugins, args };
}
