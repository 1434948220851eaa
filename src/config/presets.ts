import { changed } from '../documents/edit.js';
import { Field, type Key } from '../documents/field.js';

type Setting = readonly [path: readonly Key[], value: unknown];

export interface Preset {
  readonly does: string;
  readonly costs: string;
  readonly settings: (config: Field) => Setting[];
}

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
  'scale-from-zero': {
    does: 'Initial and maximum backoff of 1 s; leader election on with 4 s / 3 s / 1 s. For clusters that start without nodes.',
    costs:
      'A pod that fits nowhere is retried up to ten times as often, and an API server that stalls for 3 s restarts the scheduler.',
    settings: () => [
      [['podInitialBackoffSeconds'], 1],
      [['podMaxBackoffSeconds'], 1],
      [['leaderElection', 'leaderElect'], true],
      [['leaderElection', 'leaseDuration'], '4s'],
      [['leaderElection', 'renewDeadline'], '3s'],
      [['leaderElection', 'retryPeriod'], '1s'],
    ],
  },
  'high-throughput': {
    does: 'qps 400, burst 600, and 5% of the nodes scored.',
    costs: 'Up to eight times the load on the API server, and a worse choice of node above 100 nodes.',
    settings: () => [
      [['clientConnection', 'qps'], 400],
      [['clientConnection', 'burst'], 600],
      [['percentageOfNodesToScore'], 5],
    ],
  },
  'bin-packing': {
    does: 'NodeResourcesFit prefers the fullest node (MostAllocated), in every profile.',
    costs: 'Pods have less room to burst, and losing one node loses more of them.',
    settings: mostAllocated,
  },
  'single-node': {
    does: 'No leader election.',
    costs: 'Two copies would both bind pods and overfill nodes, so only one may ever run.',
    settings: () => [[['leaderElection', 'leaderElect'], false]],
  },
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export function withSetting(config: unknown, path: readonly Key[], value: unknown): unknown {
  return changed(config, path, { op: 'set', value });
}

export function withPresets(config: unknown, names: readonly string[]): unknown {
  let result = config;
  for (const [name, { settings }] of Object.entries<Preset>(PRESETS)) {
    if (!names.includes(name)) continue;
    for (const [path, value] of settings(Field.of(result, name, 'generated')))
      result = withSetting(result, path, value);
  }
  return result;
}
