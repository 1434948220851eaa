import { changed } from '../documents/edit.js';
import { Field, type Key } from '../documents/field.js';
import { isGpu } from '../placement/amounts.js';
import { HOSTNAME } from '../placement/node-match.js';

export type Setting = readonly [path: readonly Key[], value: unknown];

/** docs/render.md gives the purpose and the cost of each. */
type Preset = (config: Field) => Setting[];

/** The entry of a profile's pluginConfig for a plugin, or the place for a new one. */
export function pluginConfigIn(profile: Field, plugin: string): Field {
  const list = profile.get('pluginConfig');
  return list.named(plugin) ?? list.get(list.items.length);
}

/** A default constraint that only prefers to spread pods over nodes, which is the opposite of packing them. */
export const prefersOtherNodes = (constraint: Field): boolean =>
  constraint.get('topologyKey').text === HOSTNAME && constraint.get('whenUnsatisfiable').text === 'ScheduleAnyway';

/** A change to one profile. */
type ProfileChange = (profile: Field) => Setting[];

/** Changes the args of a plugin, unless the profile does not have it. */
const withArgs =
  (plugin: string, change: (args: Field) => object): ProfileChange =>
  (profile) => {
    const [entry, sets] = [pluginConfigIn(profile, plugin), profile.get('plugins')];
    const isDisabled = [plugin, '*'].some((name) => sets.get('multiPoint', 'disabled').named(name));
    if (isDisabled && !sets.entries.some(([, set]) => set.get('enabled').named(plugin))) return [];
    const args = entry.get('args');
    return [[entry.path, { ...entry.mapping, name: plugin, args: { ...args.mapping, ...change(args) } }]];
  };

const withoutScorer =
  (name: string): ProfileChange =>
  (profile) => {
    const [enabled, disabled] = [
      profile.get('plugins', 'score', 'enabled'),
      profile.get('plugins', 'score', 'disabled'),
    ];
    const others = (list: Field) =>
      list.items.filter((item) => item.get('name').text !== name).map(({ value }) => value);
    return [
      [disabled.path, [...others(disabled), { name }]],
      ...(enabled.named(name) ? [[enabled.path, others(enabled)] as const] : []),
    ];
  };

/** MostAllocated alone is outvoted by default spreading, and cancelled out by the score for balance. */
const packing = (resourcesOf: (written: Field) => unknown, ...more: ProfileChange[]): ProfileChange[] => [
  withArgs('NodeResourcesFit', (args) => ({
    scoringStrategy: { type: 'MostAllocated', resources: resourcesOf(args.get('scoringStrategy', 'resources')) },
  })),
  withArgs('PodTopologySpread', (args) => {
    const kept = args.get('defaultConstraints').items.filter((each) => !prefersOtherNodes(each));
    return { defaultingType: 'List', defaultConstraints: kept.map(({ value }) => value) };
  }),
  withoutScorer('NodeResourcesBalancedAllocation'),
  ...more,
];

const GPUS = ['nvidia.com/gpu', 'amd.com/gpu', 'gpu.intel.com/i915', 'gpu.intel.com/xe'];

/** With the highest weight, one GPU of eight counts for more than all of a node's CPU and memory. */
function withGpus(written: Field): unknown[] {
  const given = written.items.length
    ? written.items.map(({ mapping }) => mapping)
    : ['cpu', 'memory'].map((name) => ({ name, weight: 1 }));
  const gpus = new Set([...written.items.flatMap((item) => item.get('name').text ?? []).filter(isGpu), ...GPUS]);
  return [...given.filter(({ name }) => !gpus.has(String(name))), ...[...gpus].map((name) => ({ name, weight: 100 }))];
}

const inEveryProfile =
  (changes: readonly ProfileChange[]): Preset =>
  (config) => {
    const profiles = config.get('profiles').items;
    return (profiles.length ? profiles : [config.get('profiles', 0)]).map((profile) => {
      const alone = (value: unknown) => Field.of(value, 'profile', 'generated');
      return [
        profile.path,
        changes.reduce((value, change) => withSettings(value, change(alone(value))), profile.value),
      ];
    });
  };

/** In the order in which they are applied, so that `single-node` has the last word on the election. */
export const PRESETS = {
  'scale-from-zero': () => [
    [['podInitialBackoffSeconds'], 1],
    [['podMaxBackoffSeconds'], 1],
    [['leaderElection', 'leaderElect'], true],
    [['leaderElection', 'leaseDuration'], '4s'],
    [['leaderElection', 'renewDeadline'], '3s'],
    [['leaderElection', 'retryPeriod'], '1s'],
  ],
  'high-throughput': () => [
    [['clientConnection', 'qps'], 400],
    [['clientConnection', 'burst'], 600],
    [['percentageOfNodesToScore'], 5],
  ],
  'bin-packing': inEveryProfile(packing(({ value }) => value)),
  // An image of many gigabytes would draw a pod to any node that has it.
  'gpu-packing': inEveryProfile(packing(withGpus, withoutScorer('ImageLocality'))),
  'single-node': () => [[['leaderElection', 'leaderElect'], false]],
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export function withSetting(config: unknown, path: readonly Key[], value: unknown): unknown {
  return changed(config, path, { op: 'set', value });
}

export function withSettings(config: unknown, settings: readonly Setting[]): unknown {
  return settings.reduce((result, [path, value]) => withSetting(result, path, value), config);
}

export function withPresets(config: unknown, names: readonly string[]): unknown {
  let result = config;
  for (const [name, settings] of Object.entries<Preset>(PRESETS)) {
    if (names.includes(name)) result = withSettings(result, settings(Field.of(result, name, 'generated')));
  }
  return result;
}
