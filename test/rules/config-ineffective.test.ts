import { expect, test } from 'vitest';
import { PRESETS, withPresets } from '../../src/core/config/presets.js';
import { GPU, MOST, pod, replicated, scoring, UNSPREAD, ZONE } from '../support/cluster.js';
import { checkFiles } from '../support/files.js';
import { object, second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

// test/real/presets.test.ts confirms each of these warnings on the real scheduler.
const files = (profile, ...objects) => ({ 'a.yaml': scoring(profile), ...(objects.length && { 'b.yaml': objects }) });
const warning = (given, says, marks = 'type: MostAllocated') => ({
  files: given,
  options: { kubernetesVersion: '1.34' },
  severity: 'warning',
  says,
  marks,
});
const PACKED = { ...MOST, ...UNSPREAD };
const off = (point, name) => ({ [point]: { disabled: [{ name }] } });
const weighted = (name, weight, point = 'score') => ({ [point]: { enabled: [{ name, weight }] } });
const fit = (scoringStrategy) => ({ NodeResourcesFit: { scoringStrategy } });
const curve = (type, ...scores) =>
  fit({
    type,
    requestedToCapacityRatio: { shape: scores.map((score, index) => ({ utilization: 50 * index, score })) },
  });
const constraint = (topologyKey, whenUnsatisfiable) => ({ maxSkew: 1, topologyKey, whenUnsatisfiable });
const spread = (...given) => ({
  PodTopologySpread: { defaultingType: 'List', defaultConstraints: [constraint(...given)] },
});
const training = (options) => replicated('train', 2, { kind: 'Job', requests: { [GPU]: 1 }, ...options });

ruleCases('config-ineffective', {
  valid: {
    ...Object.fromEntries(
      Object.keys(PRESETS).map((name) => [
        `the preset ${name}`,
        { 'a.yaml': withPresets(scoring({}), [name]), 'b.yaml': replicated('web', 3) },
      ]),
    ),
    'gpu-packing with a GPU job': { 'a.yaml': withPresets(scoring({}), ['gpu-packing']), 'b.yaml': training() },
    'packing without default constraints': files({ args: PACKED }, replicated('web', 3)),
    'packing without the score for spreading': files({ args: MOST, plugins: off('score', 'PodTopologySpread') }),
    'packing within zones': files({ args: { ...MOST, ...spread(ZONE, 'ScheduleAnyway') } }),
    'packing of jobs and bare pods': files({ args: MOST }, replicated('work', 3, { kind: 'Job' }), pod('one')),
    'packing of pods with constraints of their own': files(
      { args: MOST },
      replicated('web', 3, { topologySpreadConstraints: [constraint(ZONE, 'DoNotSchedule')] }),
    ),
    'GPUs under another profile': files({ schedulerName: 'dense', args: PACKED }, training()),
    'GPUs of a DaemonSet': files(
      { args: PACKED },
      replicated('probe', undefined, { kind: 'DaemonSet', requests: { [GPU]: 1 } }),
    ),
    'GPUs where nothing is packed': files({}, training()),
    'a falling shape': files({ args: curve('RequestedToCapacityRatio', 10, 0) }),
    'a shape with a peak': files({ args: curve('RequestedToCapacityRatio', 0, 10, 0) }),
    'a profile without scores': files({ plugins: off('score', '*') }),
    'a weight for balance that is no longer against packing': {
      files: files({ args: PACKED, plugins: weighted('NodeResourcesBalancedAllocation', 2) }),
      options: { kubernetesVersion: '1.36' },
    },
  },
  invalid: {
    'MostAllocated alone': warning(
      files({ args: MOST }),
      /\(weight 2\) outweigh .*a Deployment or StatefulSet.*bin-packing/,
    ),
    'a rising shape alone': warning(
      files({ args: curve('RequestedToCapacityRatio', 0, 10) }, replicated('web', 3)),
      /replicas of Deployment web/,
      'type: RequestedToCapacityRatio',
    ),
    'a second scheduler, whose own Deployment does not count': warning(
      second({ fields: { profiles: scoring({ schedulerName: 'batch', args: MOST }).profiles } }),
      /The profile batch .*a Deployment or StatefulSet/,
    ),
    'a job behind a Service': warning(
      files(
        { args: MOST },
        replicated('work', 3, { kind: 'Job' }),
        object('Service', 'work', undefined, { spec: { selector: { app: 'work' } } }),
      ),
      /Job work/,
    ),
    'a listed constraint on hostnames': warning(
      files({
        args: { ...MOST, ...spread('kubernetes.io/hostname', 'ScheduleAnyway') },
        plugins: weighted('NodeResourcesFit', 3, 'multiPoint'),
      }),
      /NodeResourcesFit \(weight 3\)/,
    ),
    'a weight for balance': warning(
      files({ args: PACKED, plugins: weighted('NodeResourcesBalancedAllocation', 2) }),
      /NodeResourcesBalancedAllocation \(weight 2\) outweighs/,
      'name: NodeResourcesBalancedAllocation',
    ),
    'GPUs that are not scored': warning(
      files({ args: PACKED }, training()),
      /only cpu and memory, and not the nvidia.com\/gpu that Job train/,
    ),
    'a strategy that does not score': warning(
      files({ args: MOST, plugins: off('score', '*') }),
      /does not run at score/,
    ),
    'a shape of another type': warning(
      files({ args: curve('LeastAllocated', 0, 10) }),
      /would pack pods/,
      'requestedToCapacityRatio:',
    ),
    'a constraint without its plugin': warning(
      files({ args: spread(ZONE, 'DoNotSchedule'), plugins: off('filter', 'PodTopologySpread') }),
      /Enable PodTopologySpread under plugins.filter/,
      'whenUnsatisfiable: DoNotSchedule',
    ),
  },
});

test('a high weight for packing is said to depend on the pods', async () => {
  const { findings, notChecked } = await checkFiles(files({ args: MOST, plugins: weighted('NodeResourcesFit', 10) }));
  expect([findings, notChecked.map(({ code }) => code)]).toEqual([[], expect.arrayContaining(['score-weights'])]);
});
