// What the binaries at hand cannot tell: names that went before 1.29, and what takes their place. Numbers are minor releases.

/** From here on, the config's fields and a scheduler's requests are those of the oldest generated release, or fewer. */
export const FIRST_DESCRIBED = 25;

/** The releases that an input which states none could be meant for: from the first with profiles in beta to the last with any facts. */
export const POSSIBLE_RELEASES: ReleaseRange = { since: 19, goneBy: 38 };

export interface ReleaseRange {
  readonly since: number;
  /** The first release after it. */
  readonly goneBy?: number;
}

export const CONFIG_VERSIONS: Readonly<Record<string, ReleaseRange>> = {
  v1alpha1: { since: 12, goneBy: 19 },
  v1alpha2: { since: 18, goneBy: 19 },
  v1beta1: { since: 19, goneBy: 23 },
  v1beta2: { since: 22, goneBy: 28 },
  v1beta3: { since: 23, goneBy: 29 },
  v1: { since: 25 },
};

export interface Removal {
  /** No release from this one on has it. */
  readonly goneBy: number;
  readonly instead: string;
}

export interface FlagRemoval extends Removal {
  /** Dropping the flag changes nothing that a current release could still do. */
  readonly droppable?: boolean;
  readonly renamedTo?: string;
}

const each = <T>(names: string[], value: T) => names.map((name) => [name, value] as const);
const POLICY =
  'Scheduling policies are gone: write the plugins and extenders in a KubeSchedulerConfiguration, and pass it with --config.';

export const REMOVED_FLAGS = new Map<string, FlagRemoval>([
  ...each(['port', 'address'], {
    goneBy: 24,
    droppable: true,
    instead: 'Remove it: the scheduler serves only HTTPS, on --secure-port and --bind-address.',
  }),
  ...each(
    [
      'policy-config-file',
      'policy-configmap',
      'policy-configmap-namespace',
      'use-legacy-policy-config',
      'algorithm-provider',
    ],
    { goneBy: 23, instead: POLICY },
  ),
  [
    'scheduler-name',
    {
      goneBy: 23,
      instead: 'Set profiles[0].schedulerName in a KubeSchedulerConfiguration, and pass it with --config.',
    },
  ],
  [
    'hard-pod-affinity-symmetric-weight',
    { goneBy: 23, instead: 'Set hardPodAffinityWeight in the args of InterPodAffinity.' },
  ],
  [
    'lock-object-name',
    { goneBy: 29, renamedTo: 'leader-elect-resource-name', instead: 'Use --leader-elect-resource-name.' },
  ],
  [
    'lock-object-namespace',
    { goneBy: 29, renamedTo: 'leader-elect-resource-namespace', instead: 'Use --leader-elect-resource-namespace.' },
  ],
  ...each(
    [
      'add-dir-header',
      'alsologtostderr',
      'log-backtrace-at',
      'log-dir',
      'log-file',
      'log-file-max-size',
      'logtostderr',
      'one-output',
      'skip-headers',
      'skip-log-headers',
      'stderrthreshold',
    ],
    { goneBy: 26, droppable: true, instead: 'Remove it: the scheduler logs to standard error.' },
  ),
]);

/** The removed flags that took no value. */
export const REMOVED_SWITCHES = new Set([
  'add-dir-header',
  'alsologtostderr',
  'logtostderr',
  'one-output',
  'skip-headers',
  'skip-log-headers',
  'use-legacy-policy-config',
]);

const strategy = (type: string) => ({
  goneBy: 23,
  instead: `Remove it, and set scoringStrategy.type: ${type} in the args of NodeResourcesFit.`,
});

export const REMOVED_PLUGINS = new Map<string, Removal>([
  ['NodeResourcesLeastAllocated', strategy('LeastAllocated')],
  ['NodeResourcesMostAllocated', strategy('MostAllocated')],
  ['RequestedToCapacityRatio', strategy('RequestedToCapacityRatio')],
  ...each(['NodeLabel', 'NodePreferAvoidPods'], { goneBy: 23, instead: 'Use NodeAffinity, or taints.' }),
  ['ServiceAffinity', { goneBy: 23, instead: 'Use InterPodAffinity.' }],
  ['SelectorSpread', { goneBy: 29, instead: 'Use PodTopologySpread, which is on by default.' }],
  ...each(['AzureDiskLimits', 'CinderLimits', 'EBSLimits', 'GCEPDLimits'], {
    goneBy: 32,
    instead: 'Remove it: NodeVolumeLimits does its work.',
  }),
]);

export const REMOVED_FIELDS = new Map<string, string>([
  ['unreserve', 'Remove it: a plugin enabled at reserve is also called to unreserve.'],
  ...each(['healthzBindAddress', 'metricsBindAddress'], 'Remove it: health and metrics are served on --secure-port.'),
  ['algorithmSource', POLICY],
  ['schedulerName', 'Move it to profiles[0].schedulerName.'],
  ['disablePreemption', 'Disable the plugin DefaultPreemption instead.'],
  ['hardPodAffinitySymmetricWeight', 'Set hardPodAffinityWeight in the args of InterPodAffinity.'],
  ['bindTimeoutSeconds', 'Set it in the args of VolumeBinding.'],
  ['lockObjectName', 'Use resourceName.'],
  ['lockObjectNamespace', 'Use resourceNamespace.'],
]);
