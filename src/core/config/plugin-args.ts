import { formatDuration, SECOND } from '../documents/duration.js';
import type { Field } from '../documents/field.js';
import {
  annotated,
  boolean,
  int32,
  int64,
  list,
  map,
  optionalDuration,
  string,
  struct,
  type Decoded,
  type Shape,
} from '../documents/shape.js';
import { didYouMean } from '../documents/suggest.js';
import { repeats, requireRange, type Refuse } from './fault.js';
import {
  completeNodeAffinity,
  nodeAffinityShape,
  requireQualifiedName,
  unlessEmpty,
  validateNodeAffinity,
} from './node-affinity.js';

interface ArgsContext<Args> {
  readonly at: Field;
  readonly refuse: Refuse;
  readonly defaults: Args;
  readonly minor: number;
}

export interface ArgsReader {
  /** With the fields of every release. */
  readonly shape: Shape<object>;
  /** Validates decoded args that have their defaults, and returns those that the binary would write otherwise. */
  settle(args: object, context: ArgsContext<object>): object;
}

function reader<F extends Record<string, Shape<unknown>>, Args = Decoded<ReturnType<typeof struct<F>>>>(
  fields: F,
  settle: (args: Args & object, context: ArgsContext<Args & object>) => object,
): ArgsReader {
  return { shape: struct({ ...fields, apiVersion: string, kind: string }), settle };
}

function requireOneOf(value: string, allowed: readonly string[], at: Field, refuse: Refuse): void {
  if (allowed.includes(value)) return;
  refuse(
    'unsupported-value',
    at,
    value ? `is ${JSON.stringify(value)}, which is not supported` : 'is missing',
    `Use one of ${allowed.join(', ')}.${didYouMean(value, allowed)}`,
  );
}

const STRATEGIES = ['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio'];
const ACTIONS = ['DoNotSchedule', 'ScheduleAnyway'];
const percent = annotated(int32, { minimum: 0, maximum: 100 });

const resourceWeights = list(struct({ name: string, weight: int64 }));
type ResourceWeights = Decoded<typeof resourceWeights>;

function settleWeights(
  given: ResourceWeights | undefined,
  defaults: ResourceWeights | undefined,
  highest: number,
  at: Field,
  refuse: Refuse,
) {
  return (unlessEmpty(given) ?? defaults ?? []).map(({ name = '', weight = 0n }, index) => {
    requireRange(weight || 1n, 1, highest, at.get(index, 'weight'), refuse);
    return { name, weight: weight || 1n };
  });
}

const curve = list(struct({ utilization: percent, score: annotated(int32, { minimum: 0, maximum: 10 }) }));

function settleCurve(given: Decoded<typeof curve> = [], at: Field, refuse: Refuse) {
  if (!given.length)
    refuse('empty-shape', at, 'needs at least one point', 'Add a point such as {utilization: 0, score: 0}.');
  return given.map(({ utilization = 0, score = 0 }, index) => {
    requireRange(utilization, 0, 100, at.get(index, 'utilization'), refuse);
    requireRange(score, 0, 10, at.get(index, 'score'), refuse);
    if (index && utilization <= (given[index - 1]?.utilization ?? 0)) {
      refuse(
        'unsorted-shape',
        at.get(index, 'utilization'),
        `is ${utilization}, which is not above the point before it`,
        'Sort the points by rising utilization.',
      );
    }
    return { utilization, score };
  });
}

const DefaultPreemption = reader(
  { minCandidateNodesPercentage: percent, minCandidateNodesAbsolute: int32 },
  (args, { at, refuse }) => {
    requireRange(args.minCandidateNodesPercentage, 0, 100, at.get('minCandidateNodesPercentage'), refuse);
    requireRange(args.minCandidateNodesAbsolute, 0, Infinity, at.get('minCandidateNodesAbsolute'), refuse);
    if (args.minCandidateNodesPercentage === 0 && args.minCandidateNodesAbsolute === 0) {
      refuse(
        'no-candidates',
        at.get('minCandidateNodesAbsolute'),
        'and minCandidateNodesPercentage are both 0',
        'Raise one of them.',
      );
    }
    return args;
  },
);

const InterPodAffinity = reader(
  { hardPodAffinityWeight: percent, ignorePreferredTermsOfExistingPods: boolean },
  (args, { at, refuse }) => {
    requireRange(args.hardPodAffinityWeight, 0, 100, at.get('hardPodAffinityWeight'), refuse);
    return args;
  },
);

const NodeAffinity = reader({ addedAffinity: nodeAffinityShape }, ({ addedAffinity }, { at, refuse }) => {
  if (addedAffinity) validateNodeAffinity(addedAffinity, at.get('addedAffinity'), refuse);
  return { addedAffinity: addedAffinity && completeNodeAffinity(addedAffinity) };
});

const NodeResourcesBalancedAllocation = reader({ resources: resourceWeights }, (args, { at, refuse, defaults }) => {
  const resources = settleWeights(args.resources, defaults.resources, 1, at.get('resources'), refuse);
  for (const index of repeats(resources, ({ name }) => name))
    refuse('repeated', at.get('resources', index, 'name'), 'is listed twice', 'Remove one.');
  return { resources };
});

const NodeResourcesFit = reader(
  {
    ignoredResources: list(string),
    ignoredResourceGroups: list(string),
    scoringStrategy: struct({
      type: annotated(string, { enum: STRATEGIES }),
      resources: resourceWeights,
      requestedToCapacityRatio: struct({ shape: curve }),
    }),
  },
  ({ ignoredResources = [], ignoredResourceGroups = [], scoringStrategy = {} }, { at, refuse, defaults, minor }) => {
    for (const [index, name] of ignoredResources.entries())
      requireQualifiedName(name, at.get('ignoredResources', index), refuse);
    for (const [index, name] of ignoredResourceGroups.entries()) {
      if (name.includes('/'))
        refuse(
          'slash-in-group',
          at.get('ignoredResourceGroups', index),
          'contains a slash',
          'Give only the part before the slash.',
        );
      else requireQualifiedName(name, at.get('ignoredResourceGroups', index), refuse);
    }
    const here = at.get('scoringStrategy');
    const { type = '', resources, requestedToCapacityRatio: ratio } = scoringStrategy;
    requireOneOf(type, STRATEGIES, here.get('type'), refuse);
    if (type === 'RequestedToCapacityRatio' && !ratio) {
      refuse(
        'missing-ratio',
        here.get('requestedToCapacityRatio'),
        'is missing, and the scheduler cannot start this strategy without it',
        'Add requestedToCapacityRatio.shape.',
      );
    }
    if (type !== 'RequestedToCapacityRatio' && ratio && minor >= 36) {
      refuse(
        'ratio-of-other-strategy',
        here.get('requestedToCapacityRatio'),
        'is allowed only with the type RequestedToCapacityRatio from Kubernetes 1.36 on',
        'Remove it, since other types never read it, or set that type.',
      );
    }
    return {
      ignoredResources: unlessEmpty(ignoredResources),
      ignoredResourceGroups: unlessEmpty(ignoredResourceGroups),
      scoringStrategy: {
        type,
        resources: settleWeights(resources, defaults.scoringStrategy?.resources, 100, here.get('resources'), refuse),
        requestedToCapacityRatio: ratio && {
          shape: settleCurve(ratio.shape, here.get('requestedToCapacityRatio', 'shape'), refuse),
        },
      },
    };
  },
);

const spreadConstraint = struct({
  maxSkew: annotated(int32, { minimum: 1 }),
  topologyKey: string,
  whenUnsatisfiable: annotated(string, { enum: ACTIONS }),
  labelSelector: struct({
    matchLabels: map(string),
    matchExpressions: list(struct({ key: string, operator: string, values: list(string) })),
  }),
  minDomains: int32,
  nodeAffinityPolicy: string,
  nodeTaintsPolicy: string,
  matchLabelKeys: list(string),
});

const PodTopologySpread = reader(
  { defaultConstraints: list(spreadConstraint), defaultingType: annotated(string, { examples: ['System', 'List'] }) },
  ({ defaultConstraints: constraints = [], defaultingType: given = '' }, { at, refuse, defaults }) => {
    const defaultingType = given || (defaults.defaultingType ?? '');
    requireOneOf(defaultingType, ['System', 'List'], at.get('defaultingType'), refuse);
    if (defaultingType === 'System' && constraints.length)
      refuse(
        'constraints-with-system',
        at.get('defaultingType'),
        'is System, which allows no defaultConstraints',
        'Set defaultingType: List.',
      );
    for (const [
      index,
      { maxSkew = 0, topologyKey = '', whenUnsatisfiable = '', labelSelector },
    ] of constraints.entries()) {
      const here = at.get('defaultConstraints', index);
      requireRange(maxSkew, 1, Infinity, here.get('maxSkew'), refuse);
      requireQualifiedName(topologyKey, here.get('topologyKey'), refuse);
      requireOneOf(whenUnsatisfiable, ACTIONS, here.get('whenUnsatisfiable'), refuse);
      if (labelSelector)
        refuse(
          'selector-not-allowed',
          here.get('labelSelector'),
          'is not allowed',
          "Remove it: the selector is taken from each pod's owner and services.",
        );
    }
    for (const index of repeats(constraints, (each) => `${each.topologyKey ?? ''} ${each.whenUnsatisfiable ?? ''}`)) {
      refuse(
        'repeated',
        at.get('defaultConstraints', index),
        'repeats a topologyKey with the same whenUnsatisfiable',
        'Remove one.',
      );
    }
    return {
      defaultingType,
      defaultConstraints: unlessEmpty(constraints)?.map((each) => ({
        ...each,
        matchLabelKeys: unlessEmpty(each.matchLabelKeys),
      })),
    };
  },
);

// A gated field has a default exactly when its gate is on.
const VolumeBinding = reader(
  { bindTimeoutSeconds: int64, shape: curve },
  ({ bindTimeoutSeconds, shape }, { at, refuse, defaults }) => {
    requireRange(bindTimeoutSeconds, 0, Infinity, at.get('bindTimeoutSeconds'), refuse);
    if (shape && !defaults.shape) {
      refuse(
        'needs-gate',
        at.get('shape'),
        'needs a feature gate that is off',
        'Remove it, or turn on StorageCapacityScoring (VolumeCapacityPriority before 1.33).',
      );
    }
    return {
      bindTimeoutSeconds,
      shape: defaults.shape && settleCurve(unlessEmpty(shape) ?? defaults.shape, at.get('shape'), refuse),
    };
  },
);

const DynamicResources = reader(
  { filterTimeout: optionalDuration, bindingTimeout: optionalDuration },
  (args, { at, refuse, defaults }) => {
    const settle = (field: keyof typeof args, gate: string, least: bigint, remedy: string) => {
      const value = args[field];
      if (value === undefined) return undefined;
      if (defaults[field] === undefined)
        refuse('needs-gate', at.get(field), 'needs a feature gate that is off', `Remove it, or turn on ${gate}.`);
      else if (value < least)
        refuse(least ? 'too-short' : 'negative', at.get(field), least ? 'is too short' : 'is negative', remedy);
      return formatDuration(value);
    };
    return {
      filterTimeout: settle('filterTimeout', 'DRASchedulerFilterTimeout', 0n, 'Use 0s for no limit.') ?? null,
      bindingTimeout: settle('bindingTimeout', 'DRADeviceBindingConditions', SECOND, 'Use at least 1s.'),
    };
  },
);

export const IN_TREE_ARGS: ReadonlyMap<string, ArgsReader> = new Map(
  Object.entries({
    DefaultPreemption,
    DynamicResources,
    InterPodAffinity,
    NodeAffinity,
    NodeResourcesBalancedAllocation,
    NodeResourcesFit,
    PodTopologySpread,
    VolumeBinding,
  }),
);
