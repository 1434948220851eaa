import { changed } from '../documents/edit.js';
import { Field, type Key } from '../documents/field.js';

type Setting = readonly [path: readonly Key[], value: unknown];

/** docs/distributions.md gives the purpose and the cost of each. */
type Preset = (config: Field) => Setting[];

function mostAllocated(config: Field): Setting[] {
  const profiles = config.get('profiles').items;
  return (profiles.length ? profiles : [config.get('profiles', 0)]).flatMap((profile): Setting[] => {
    const list = profile.get('pluginConfig');
    const entry = list.named('NodeResourcesFit') ?? list.get(list.items.length);
    const strategy = entry.get('args', 'scoringStrategy');
    return [
      [entry.get('name').path, 'NodeResourcesFit'],
      [strategy.path, { type: 'MostAllocated', resources: strategy.get('resources').value }],
    ];
  });
}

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
  'bin-packing': mostAllocated,
  'single-node': () => [[['leaderElection', 'leaderElect'], false]],
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export function withSetting(config: unknown, path: readonly Key[], value: unknown): unknown {
  return changed(config, path, { op: 'set', value });
}

export function withPresets(config: unknown, names: readonly string[]): unknown {
  let result = config;
  for (const [name, settings] of Object.entries<Preset>(PRESETS)) {
    if (!names.includes(name)) continue;
    for (const [path, value] of settings(Field.of(result, name, 'generated')))
      result = withSetting(result, path, value);
  }
  return result;
}
