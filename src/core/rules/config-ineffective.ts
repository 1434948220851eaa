import { pluginConfigIn, prefersOtherNodes } from '../config/presets.js';
import type { Profile } from '../config/profile.js';
import { aimOf, aimOfCurve, argsOf, weightAt } from '../config/scoring.js';
import { eachSetup, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { describeObject } from '../documents/objects.js';
import { hasLabels } from '../documents/selector.js';
import { listed } from '../documents/suggest.js';
import { isGpu } from '../placement/amounts.js';
import { requestsOf } from '../placement/requests.js';
import { schedulerNameIn, type SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';
import { isGap, type Gap } from '../statement.js';

const [FIT, SPREAD, BALANCE] = ['NodeResourcesFit', 'PodTopologySpread', 'NodeResourcesBalancedAllocation'];
/** From this many times the weight of default spreading on, packing wins for pods that take a tenth of a node. */
const OUTWEIGHS_SPREADING = 5;

/** Default spreading goes by a pod's controller and its Services, unless the pod has constraints of its own. */
function isSpreadByDefault({ object, spec, namespace }: Workload, { inventory }: Scope): boolean {
  const labels = object.field.get(...spec.path.slice(object.field.path.length, -1), 'metadata', 'labels');
  const isServed = inventory.ofKind('Service', '').some((service) => {
    const selector = service.field.get('spec', 'selector');
    return (service.namespace ?? namespace) === namespace && selector.entries.length && hasLabels(selector, labels);
  });
  const hasReplicas = /^(Deployment|ReplicaSet|StatefulSet|ReplicationController)$/.test(object.kind);
  return (hasReplicas || isServed) && !spec.get('topologySpreadConstraints').items.length;
}

/** The workloads for which a profile chooses nodes, but for the schedulers themselves. */
function workloadsOf({ schedulerName }: Profile, { workloads, setups }: Scope): Workload[] {
  return workloads.filter(
    (workload) =>
      schedulerNameIn(workload.spec) === schedulerName &&
      workload.object.kind !== 'DaemonSet' &&
      !workload.staticPod &&
      !setups.some(({ launch }) => launch.pod?.workload === workload),
  );
}

type Defeat = Pick<Fault, 'code' | 'at' | 'message' | 'remedy'>;

function* defeatsOfPacking(
  profile: Profile,
  { binary, release }: SchedulerSetup,
  scope: Scope,
): Generator<Defeat | Gap> {
  const weightOf = (plugin: string) => weightAt('score', plugin, profile, binary);
  const [fit, spread, balance] = [weightOf(FIT), weightOf(SPREAD), weightOf(BALANCE)];
  const written = pluginConfigIn(profile.at, FIT).get('args', 'scoringStrategy');
  const subject = `The profile ${profile.schedulerName} is meant to pack pods`;
  const workloads = workloadsOf(profile, scope);

  const spreading = argsOf(profile, SPREAD);
  const prefersSpreading =
    spreading.get('defaultingType').text === 'System' ||
    spreading.get('defaultConstraints').items.some(prefersOtherNodes);
  const example = workloads.find((workload) => isSpreadByDefault(workload, scope));
  const isOpposed = spread > 0 && prefersSpreading && (example !== undefined || !workloads.length);
  if (isOpposed && fit >= OUTWEIGHS_SPREADING * spread)
    yield {
      code: 'score-weights',
      what: `whether the profile ${profile.schedulerName} packs`,
      why: `with the weight ${fit}, ${FIT} outweighs default spreading only if the pods are large enough; schedkit simulate shows it`,
    };
  else if (isOpposed)
    yield {
      code: 'outweighed-by-spreading',
      at: written.get('type'),
      message: `${subject}, but the default constraints of ${SPREAD} (weight ${spread}) outweigh ${FIT} (weight ${fit}). The replicas of ${example ? describeObject(example.object) : 'a Deployment or StatefulSet'} still go to different nodes.`,
      remedy: `Give ${SPREAD} the args {defaultingType: List} with no constraint on hostnames, as the preset bin-packing does. Replicas may then share a node.`,
    };

  // From 1.36 on, that plugin scores the change in a node's balance, which is no worse on a full node.
  if (balance > fit && release.minor < 36)
    yield {
      code: 'outweighed-by-balance',
      at: profile.plugins.get(BALANCE)?.at ?? written.get('type'),
      message: `${subject}, but ${BALANCE} (weight ${balance}) outweighs ${FIT} (weight ${fit}). It sends a pod that asks for more CPU than memory, or the reverse, to an empty node.`,
      remedy: `Disable ${BALANCE} under plugins.score, as the preset bin-packing does.`,
    };

  const scored = argsOf(profile, FIT)
    .get('scoringStrategy', 'resources')
    .items.flatMap((resource) => resource.get('name').text ?? []);
  const unscoredOf = ({ spec }: Workload) =>
    Object.entries(requestsOf(spec)).flatMap(([name, count]) =>
      count && isGpu(name) && !scored.includes(name) ? name : [],
    );
  const [asking, gpus] = [
    workloads.find((each) => unscoredOf(each).length),
    [...new Set(workloads.flatMap(unscoredOf))],
  ];
  if (asking)
    yield {
      code: 'blind-to-gpus',
      at: written.get(written.get('resources').exists ? 'resources' : 'type'),
      message: `${subject}, but scores only ${listed(scored)}, and not the ${listed(unscoredOf(asking))} that ${describeObject(asking.object)} asks for. Free GPUs can end up scattered over the nodes, where a pod that needs several finds no room.`,
      remedy: `Add ${listed(gpus)} to scoringStrategy.resources with a high weight, as the preset gpu-packing does.`,
    };
}

function* defeatsOf(profile: Profile, setup: SchedulerSetup, scope: Scope): Generator<Defeat | Gap> {
  const runs = (plugin: string, point: string) => weightAt(point, plugin, profile, setup.binary) > 0;
  const { at, schedulerName, plugins } = profile;
  const strategy = argsOf(profile, FIT).get('scoringStrategy');
  const written = pluginConfigIn(at, FIT).get('args', 'scoringStrategy');
  const [aim, curveAim] = [aimOf(strategy), aimOfCurve(strategy)];
  // The args of a plugin that is not built at all are config-invalid's matter.
  if (plugins.has(FIT) && !runs(FIT, 'score') && aim !== 'spread')
    yield {
      code: 'strategy-not-scored',
      at: written.get('type'),
      message: `The profile ${schedulerName} has a scoringStrategy, but ${FIT} does not run at score, so it has no effect.`,
      remedy: `Enable ${FIT} under plugins.score.`,
    };
  else if (runs(FIT, 'score') && curveAim && curveAim !== aim)
    yield {
      code: 'shape-ignored',
      at: written.get('requestedToCapacityRatio'),
      message: `This shape would ${curveAim} pods, but the type ${strategy.get('type').text ?? ''} never reads it, and does the opposite.`,
      remedy: 'Set type: RequestedToCapacityRatio, or remove the shape.',
    };
  else if (runs(FIT, 'score') && aim === 'pack') yield* defeatsOfPacking(profile, setup, scope);

  for (const constraint of pluginConfigIn(at, SPREAD).get('args', 'defaultConstraints').items) {
    const point = constraint.get('whenUnsatisfiable').text === 'ScheduleAnyway' ? 'score' : 'filter';
    if (plugins.has(SPREAD) && !runs(SPREAD, point))
      yield {
        code: 'constraint-not-applied',
        at: constraint.get('whenUnsatisfiable'),
        message: `This default constraint takes effect at ${point}, where the profile ${schedulerName} does not run ${SPREAD}.`,
        remedy: `Enable ${SPREAD} under plugins.${point}, or remove the constraint.`,
      };
  }
}

export const configIneffective = {
  name: 'config-ineffective',
  summary: 'A valid config defeats its own purpose',
  about:
    "A node's score is a sum over plugins, so `MostAllocated` alone does not pack: default topology spreading outweighs it for the pods of any Deployment. This warns of packing that spreading or the score for balance outweighs, or that does not count the GPUs which the workloads ask for, and of a strategy, shape or default constraint that no plugin reads. It says nothing of spreading if the input has workloads for the profile and none is spread by default, as with Jobs. There is no `--fix`, since packing lets replicas share a node; `schedkit simulate` shows what a change does.",
  check: eachSetup((setup, scope) => {
    const { configKnown, loaded, config } = setup;
    // The user cannot change a config that the distribution holds.
    if (setup.launch.givenConfig && loaded?.root.document.source.origin === 'built-in') return [];
    const isValid = configKnown && !loaded?.partial && !loaded?.faults.some(({ severity }) => severity === 'error');
    return (isValid ? config.profiles : []).flatMap((profile) =>
      [...defeatsOf(profile, setup, scope)].map((defeat): Fault | Gap =>
        isGap(defeat) ? defeat : { ...defeat, args: { profile: profile.schedulerName }, severity: 'warning' },
      ),
    );
  }),
} satisfies Rule;
