// Random configs as values: mostly valid, with each field now and then at or past its bounds.
import { EXTENSION_POINTS, extensionPointsIn } from '../../src/core/config/schema.js';
import { knownReleases, type Release } from '../../src/core/releases/release.js';
import type { Random } from './random.js';

/** A scalar that is written exactly like this, unquoted. */
export class Raw {
  constructor(readonly text: string) {}
}

const raw = (texts: string) => texts.split(' ').map((text) => new Raw(text));
const INTEGERS = [
  0,
  -1,
  1,
  10,
  11,
  100,
  101,
  ...raw(
    '2147483647 2147483648 -2147483649 9223372036854775807 9223372036854775808 1.0 1.5 1e1 1e18 1e21 010 08 0x10 0o17 0b11 1_0 +5 1:30 .5e1 5. -0',
  ),
];
const DURATIONS = [
  '0',
  '0s',
  '-1s',
  '1',
  '1.5s',
  '.5m',
  '1.s',
  '1d',
  '1h30m',
  '1200ms',
  '2400ms',
  '2401ms',
  '3µs',
  '1 s',
  '',
  '+4s',
  '2562047h',
  '2562048h',
  '1S',
  '1m0.000000001s',
  15,
  null,
];
const NAMES = [
  '',
  'a b',
  'UPPER',
  'a/b/c',
  '/a',
  'A.com/b',
  '-a',
  'a_b.c',
  'kubernetes.io/x',
  'x.kubernetes.io/y',
  'requests.a/b',
  'a'.repeat(64),
  `${'a'.repeat(64)}.com/b`,
  'cpu',
];
const ALL_PLUGINS = [
  ...new Set(knownReleases().flatMap(({ data }) => [...Object.keys(data.plugins), ...data.retiredPlugins])),
];
const LATER_FIELDS = ['bindingTimeout', 'filterTimeout', 'placementScore', 'podGroupPostFilter'];
const NOT_PLUGINS = ['Coscheduling', 'SelectorSpread', 'NodeResourcesMostAllocated', 'nodeports', 'Mine', '*', ''];

export function randomConfig(random: Random, { data }: Release): Record<string, unknown> {
  const wildness = random.pick([0, 0.02, 0.05, 0.15]);
  const density = random.pick([0.15, 0.35, 0.7]);
  const or = (usual: unknown, odd: readonly unknown[]) => (random.chance(wildness) ? random.pick(odd) : usual);
  const maybe = (make: () => unknown, probability = density) => (random.chance(probability) ? make() : undefined);
  const some = (fields: Record<string, () => unknown>, probability = density) =>
    Object.fromEntries(Object.entries(fields).map(([name, make]) => [name, maybe(make, probability)]));
  const all = (fields: Record<string, () => unknown>) => some(fields, 1 - wildness);
  const integer = (low: number, high: number) => () => or(random.between(low, high), INTEGERS);
  const bool = () => random.pick([true, false, ...raw('yes No on OFF y N True')]);
  const duration =
    (...usual: string[]) =>
    () =>
      or(random.pick(usual), DURATIONS);
  const word =
    (...usual: string[]) =>
    () =>
      or(random.pick(usual), NAMES);
  const list =
    (make: (index: number) => unknown, low = 0, high = 2) =>
    () =>
      random.several(low, high, make);

  const resources = (highest: number) =>
    list(
      (index) => all({ name: word(['cpu', 'memory', 'example.com/gpu'][index] ?? ''), weight: integer(0, highest) }),
      0,
      3,
    );
  const shape = list(
    (index) => all({ utilization: integer(30 * index, 30 * index + 29), score: integer(0, 10) }),
    random.chance(0.1) ? 0 : 1,
    3,
  );
  const expression = () => {
    const operator = random.pick(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
    const values = operator.includes('Exist')
      ? random.pick([[], undefined])
      : [or('5', ['', 'a b', 'x', '-5', '99999999999999999999'])];
    return all({
      key: word('zone', 'example.com/pool'),
      operator: word(operator),
      values: () => or(values, [[], ['1', '2'], ['a']]),
    });
  };
  const term = () =>
    some(
      {
        matchExpressions: list(expression),
        matchFields: list(() => or({ key: 'metadata.name', operator: 'In', values: ['n'] }, [expression()]), 0, 1),
      },
      0.6,
    );
  const constraint = (index: number) => ({
    ...all({
      maxSkew: integer(1, 3),
      topologyKey: word(`zone${index}`, 'zone1'),
      whenUnsatisfiable: word('DoNotSchedule', 'ScheduleAnyway'),
    }),
    ...some(
      {
        minDomains: integer(0, 3),
        nodeAffinityPolicy: word('Honor'),
        nodeTaintsPolicy: word('Ignore'),
        matchLabelKeys: list(word('app')),
      },
      0.2,
    ),
    labelSelector: or(undefined, [{}, { matchLabels: { a: 'b' } }, null]),
  });
  const args: Record<string, () => object> = {
    DefaultPreemption: () =>
      some({ minCandidateNodesPercentage: integer(0, 3), minCandidateNodesAbsolute: integer(0, 3) }, 0.7),
    DynamicResources: () =>
      some({ filterTimeout: duration('0s', '30s'), bindingTimeout: duration('1s', '5m', '999ms') }, 0.6),
    InterPodAffinity: () =>
      some({ hardPodAffinityWeight: integer(0, 100), ignorePreferredTermsOfExistingPods: bool }, 0.7),
    NodeAffinity: () => ({
      addedAffinity: some(
        {
          requiredDuringSchedulingIgnoredDuringExecution: () => all({ nodeSelectorTerms: list(term) }),
          preferredDuringSchedulingIgnoredDuringExecution: list(() => all({ weight: integer(0, 5), preference: term })),
        },
        0.7,
      ),
    }),
    NodeResourcesBalancedAllocation: () => some({ resources: resources(1) }, 0.8),
    NodeResourcesFit: () => ({
      ...some({ ignoredResources: list(word('example.com/a')), ignoredResourceGroups: list(word('example.com')) }),
      scoringStrategy: maybe(
        () => ({
          ...all({ type: word('LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio') }),
          ...some({ resources: resources(100), requestedToCapacityRatio: () => all({ shape }) }, 0.75),
        }),
        0.8,
      ),
    }),
    PodTopologySpread: () =>
      all({ defaultingType: word('List', 'List', 'List', 'System'), defaultConstraints: list(constraint) }),
    VolumeBinding: () => ({ ...some({ bindTimeoutSeconds: integer(0, 900) }, 0.7), shape: maybe(shape, 0.25) }),
    PrioritySort: () => ({ free: random.pick([1, 'form', [true]]) }),
    Mine: () => ({ anything: { goes: 1.5 } }),
  };
  const pluginConfig = () =>
    [...new Set(random.several(0, 4, () => random.pick(Object.keys(args))))].map((name) => {
      const header = some(
        {
          apiVersion: () => or('kubescheduler.config.k8s.io/v1', ['v1', '', 'kubescheduler.config.k8s.io/v1beta3']),
          kind: () => or(`${name}Args`, ['', name, 'NodeAffinityArgs']),
        },
        0.15,
      );
      return {
        name: or(name, [...ALL_PLUGINS, ...NOT_PLUGINS]),
        args: maybe(() => ({ ...header, ...args[name]?.() }), 0.93),
      };
    });
  const pluginSet = (set: string) => () => {
    const fitting = Object.keys(data.plugins).filter(
      (name) => set === 'multiPoint' || data.plugins[name]?.includes(set),
    );
    const names = (low: number) =>
      fitting.length || random.chance(0.2)
        ? random.several(low, 2, () => random.pick(fitting.length ? fitting : ALL_PLUGINS))
        : [];
    const entry = (name: string) => ({
      name: or(name, [...ALL_PLUGINS, ...NOT_PLUGINS]),
      weight: maybe(() => or(random.between(0, 9), [-1, -40, ...INTEGERS])),
    });
    return some(
      {
        enabled: () => (random.chance(0.1) ? names(0) : [...new Set(names(0))]).map(entry),
        disabled: () => (random.chance(0.2) ? ['*'] : names(1)).map(entry),
      },
      0.55,
    );
  };
  const sets = [...(random.chance(wildness) ? EXTENSION_POINTS : extensionPointsIn(data.fields)), 'multiPoint'];
  // A field that some release has somewhere, in a place where none has it.
  const astray = () =>
    random.chance(wildness / 2) ? { [random.pick(LATER_FIELDS)]: random.pick(['5m', {}, ['x']]) } : {};
  const profile = (index: number) => ({
    ...all({ schedulerName: word(`scheduler-${index}`) }),
    ...some({ percentageOfNodesToScore: integer(0, 100) }),
    ...astray(),
    ...some(
      {
        plugins: () => some(Object.fromEntries(sets.map((set) => [set, pluginSet(set)])), density / 3),
        pluginConfig,
      },
      0.75,
    ),
  });
  const extender = (index: number) => ({
    ...all({ urlPrefix: word('http://127.0.0.1:1'), weight: integer(1, 9) }),
    ...some({
      filterVerb: word('filter'),
      preemptVerb: word('preempt'),
      prioritizeVerb: word('rank'),
      bindVerb: word('bind'),
      httpTimeout: duration('30s', '1m'),
    }),
    ...some({ enableHTTPS: bool, nodeCacheCapable: bool, ignorable: bool }),
    ...some({
      tlsConfig: () => ({
        ...some({ insecure: bool, serverName: word('extender') }),
        ...some(
          Object.fromEntries(
            ['caData', 'certData', 'keyData'].map((name) => [
              name,
              () => random.pick(['', 'QUJD', 'QUI=', 'QUI', '!', [1, 2], [256]]),
            ]),
          ),
          0.12,
        ),
      }),
      managedResources: list((position) => ({
        ...all({ name: word(`example.com/r${index}${position}`, 'example.com/r00') }),
        ...some({ ignoredByScheduler: bool }),
      })),
    }),
  });

  // Now and then: one plugin at one point, so that every pair is met in a long run.
  const single = () => [
    { plugins: { [random.pick(EXTENSION_POINTS)]: { enabled: [{ name: random.pick(ALL_PLUGINS) }] } } },
  ];
  return {
    apiVersion: random.chance(wildness / 3)
      ? random.pick(['kubescheduler.config.k8s.io/v1beta3', 'kubescheduler.config.k8s.io/v2', 'v1', undefined])
      : 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    ...astray(),
    ...some({
      parallelism: integer(1, 64),
      leaderElection: () =>
        some(
          {
            leaderElect: bool,
            leaseDuration: duration('15s', '1m', '10s', '137s'),
            renewDeadline: duration('3s', '10s', '2400ms'),
            retryPeriod: duration('1s', '2s', '2500ms'),
            resourceLock: () => or('leases', ['endpoints', 'configmapsleases', '']),
            resourceName: word('mine'),
            resourceNamespace: word('team'),
          },
          0.5,
        ),
      clientConnection: () =>
        some(
          {
            qps: () => or(random.pick([400, 0.1, 12.5]), [...INTEGERS, ...raw('1e39 3.4e38 1e-50 16777217')]),
            burst: integer(0, 900),
            contentType: word('application/json'),
            acceptContentTypes: word('application/json'),
          },
          0.5,
        ),
      enableProfiling: bool,
      enableContentionProfiling: bool,
      percentageOfNodesToScore: integer(0, 100),
      podInitialBackoffSeconds: integer(1, 11),
      podMaxBackoffSeconds: integer(1, 60),
      extenders: list(extender),
      delayCacheUntilActive: bool,
    }),
    profiles: random.chance(0.12) ? single() : maybe(list(profile, 0, random.pick([1, 1, 3])), 0.85),
  };
}
