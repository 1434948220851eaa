// What a kube-scheduler tells of its plugins without a cluster.
import { omit } from 'es-toolkit/object';
import { isMapping, type Field } from '../../core/documents/field.js';
import type { DefaultPlugin, PluginArgs } from '../../core/releases/data-format.js';
import type { Asker } from './asker.js';

export interface PluginDefaults {
  readonly multiPoint: readonly DefaultPlugin[];
  readonly args: PluginArgs;
}

const enabling = (names: readonly string[]): { enabled: { name: string }[] } => ({
  enabled: names.map((name) => ({ name })),
});

/** The plugin sets of a profile that has these plugins, and otherwise only those that it cannot start without. */
export function alone(names: readonly string[], hasSorter = false): object {
  const needed = hasSorter ? ['DefaultBinder'] : ['PrioritySort', 'DefaultBinder'];
  return { multiPoint: { ...enabling([...new Set([...names, ...needed])]), disabled: [{ name: '*' }] } };
}

/** A mapping as a value, without its header and without some more keys. */
export const bodyOf = ({ value }: Field, ...more: string[]): Record<string, unknown> =>
  isMapping(value) ? omit(value, ['apiVersion', 'kind', ...more]) : {};

/** The plugins that are enabled by default under some flags, and the default args of those and of `others`. */
export async function pluginDefaults(
  asker: Asker,
  others: readonly string[],
  flags: readonly string[] = [],
): Promise<PluginDefaults> {
  const profiles = [{ schedulerName: 'plain' }, { schedulerName: 'all', plugins: { multiPoint: enabling(others) } }];
  const written = (await asker.written({ profiles }, flags)).get('profiles');
  const nameOf = (item: Field) => item.get('name').text ?? '';
  return {
    multiPoint: written
      .get(0, 'plugins', 'multiPoint', 'enabled')
      .items.map((item) => ({ name: nameOf(item), weight: item.get('weight').number ?? 0 })),
    args: Object.fromEntries(
      written.get(1, 'pluginConfig').items.map((item) => [nameOf(item), bodyOf(item.get('args'))]),
    ),
  };
}

export type PluginVerdict =
  | { readonly state: 'absent'; readonly isRetired: boolean }
  | { readonly state: 'fails'; readonly isRetired: boolean; readonly why: string }
  | { readonly state: 'built'; readonly isRetired: boolean; readonly points: readonly string[] };

/** Enables a plugin at each point in turn. `refusalOf` has the binary load a profile with those plugin sets. */
export async function probePlugin(
  name: string,
  points: readonly string[],
  refusalOf: (plugins: object) => Promise<string>,
): Promise<PluginVerdict> {
  const plainly = await refusalOf({ filter: enabling([name]) });
  const isRetired = plainly.includes('was invalid in version');
  // Validation does not look for retired names under multiPoint, where a plugin that is listed twice is refused at
  // each point that it has.
  const twiceAt = (point: string) => {
    const others = points.filter((other) => other !== point).map((other) => [other, { disabled: [{ name }] }] as const);
    return refusalOf({ ...Object.fromEntries(others), multiPoint: enabling([name, name]) });
  };
  const said = isRetired ? await twiceAt('') : plainly;
  if (said.includes('does not exist') && !said.includes('initializing plugin')) return { state: 'absent', isRetired };
  if (said && !said.includes('does not extend')) return { state: 'fails', isRetired, why: said };
  const has = async (point: string) =>
    isRetired
      ? (await twiceAt(point)).includes('already registered')
      : !(await refusalOf({ [point]: enabling([name]) })).includes('does not extend');
  const answers = await Promise.all(points.map(has));
  return { state: 'built', isRetired, points: points.filter((_, index) => answers[index]).sort() };
}
