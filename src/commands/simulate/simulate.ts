import { resolve } from 'node:path';
import { binaryOf } from '../../core/config/registry.js';
import type { Field } from '../../core/documents/field.js';
import { addTo, distinct } from '../../core/documents/objects.js';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { SchedkitError } from '../../core/errors.js';
import { Resources } from '../../core/rbac/resources.js';
import { featuresOf } from '../../core/releases/features.js';
import { own, releaseNamed, type Release } from '../../core/releases/release.js';
import { parseRelease } from '../../core/releases/version.js';
import { runsOf } from '../../core/simulation/compare.js';
import { affordablePods, podMeant } from '../../core/simulation/explained.js';
import { keyOfKind, ownKinds, placementKinds, readAnnotations } from '../../core/simulation/kinds.js';
import { repeatOf, type Repeat } from '../../core/simulation/measures.js';
import { placementObjects } from '../../core/simulation/objects.js';
import { routesOf, RunPlanner, type RunPlan } from '../../core/simulation/plans.js';
import type { Simulation } from '../../core/simulation/simulation.js';
import { startOf } from '../../core/simulation/start.js';
import type { Gap } from '../../core/statement.js';
import { findBinary } from '../../node/binaries/binaries.js';
import { ANY_EXACT, obtain, withStandIns, type Obtained } from '../../node/binaries/obtainable.js';
import { CERTIFICATES } from '../../node/certificates.js';
import { slashed } from '../../node/input/file-store.js';
import { openSession, requireRendered } from '../../node/session.js';
import { releaseOfScheduler } from '../../sandbox/own-binary.js';
import { sanitizedConfig, withoutAddresses } from '../../sandbox/sanitized-launch.js';
import { playRepeats } from '../../sandbox/simulate/repeats.js';
import { featureFlags, impliedGates } from '../../sandbox/simulate/server.js';
import { baseOf } from '../render.js';
import { readSimulationInput, type SimulationInput } from './input.js';
import type { SimulateOptions } from './options.js';
import { saveSnapshot } from './save.js';

const MAX_REPEATS = 100;

function requireNodes({ inventory, gaps }: SimulationInput, { live }: SimulateOptions): void {
  if (inventory.ofKind('Node', '').length) return;
  const unread = gaps.filter(({ code }) => code === 'cluster').find(({ what }) => what.endsWith(' nodes'));
  const way = live
    ? `${unread?.why ?? 'the cluster has none'}. Add a file with some`
    : 'give --live, or run "kubectl get nodes -o yaml > nodes.yaml" and add that file. A node can also be written by hand';
  throw new SchedkitError(
    'nothing-recognised',
    `there are no nodes to place pods on: ${way}, as in examples/cluster/nodes.yaml of the package`,
  );
}

/** The binaries of the release that is stated. One that the input only shows may give way to any that can be had. */
async function binariesFor(
  stated: string | undefined,
  shown: string | undefined,
  options: SimulateOptions,
  gaps: Gap[],
): Promise<Obtained> {
  const version = stated ?? shown;
  const wanted = version && parseRelease(version);
  const versions = version && wanted ? [version, ...withStandIns(wanted), ...(stated ? [] : ANY_EXACT)] : ANY_EXACT;
  const obtained = await obtain('kube-apiserver', versions, options);
  const why = `${options.binDir === undefined ? 'its binaries could not be had' : 'the given binaries are of another release'}, so ${obtained.release} stood in`;
  if (wanted && wanted !== obtained.release) gaps.push({ code: 'replaced', what: `Kubernetes ${wanted}`, why });
  return obtained;
}

function plansFor(
  input: SimulationInput,
  configs: readonly { name: string; root: Field }[],
  release: Release,
  options: SimulateOptions,
  gaps: Gap[],
): RunPlan[] {
  const build = options.schedulerBinary === undefined ? 'stock' : 'unknown';
  const common = { ...impliedGates(input.inventory.objects, release), ...options.featureGates };
  const planner = new RunPlanner((written) => {
    const gates = Object.entries({ ...written, ...common }).filter(([name]) => {
      const isKnown = build !== 'stock' || own(release.data.gates, name) !== undefined;
      if (!isKnown)
        gaps.push({
          code: 'left-out',
          what: `the feature gate ${name}`,
          why: `Kubernetes ${release.name} does not have it`,
        });
      return isKnown;
    });
    const binary = binaryOf({ features: featuresOf(release, new Map(gates)), build, certificates: CERTIFICATES });
    return { gates: Object.fromEntries(gates), binary };
  });
  const plans = planner.plans(input.schedulers, {
    configs,
    presets: options.presets ?? [],
    settings: options.set ?? [],
  });
  gaps.push(...planner.gaps);
  for (const { name, value, effective } of plans.flatMap(({ schedulers }) => schedulers)) {
    const why = 'nothing in the input is contacted, so the run went without';
    for (const [index, { urlPrefix }] of effective.extenders?.entries() ?? [])
      gaps.push({
        code: 'extender',
        what: `the extender ${withoutSecrets(urlPrefix ?? String(index + 1))} of ${name}`,
        why,
      });
    for (const path of sanitizedConfig(value).leftOut)
      if (path !== 'extenders') gaps.push({ code: 'replaced', what: `${path} of ${name}`, why });
  }
  return plans;
}

/** Places pods with the real scheduler, under today's config and under each candidate. It only ever reads a cluster. */
export async function simulate(options: SimulateOptions): Promise<Simulation> {
  const { cwd = '.', runs = 1, timing = false, timeoutMs = 30_000, namespace = 'default', signal } = options;
  if (!Number.isInteger(runs) || runs < 1 || runs > MAX_REPEATS)
    throw new SchedkitError('usage', `the number of runs must be a whole number from 1 to ${MAX_REPEATS}`);
  const ownBinary = options.schedulerBinary === undefined ? undefined : resolve(cwd, options.schedulerBinary);
  const built = ownBinary && (await releaseOfScheduler(ownBinary));
  const isOwnBuild = ownBinary !== undefined;
  const configs = (options.configs ?? []).map((config, index) => ({
    name: typeof config === 'string' ? config : `config ${index + 1}`,
    root: baseOf(config, cwd),
  }));

  const session = await openSession(options, 'placement');
  requireRendered(session);
  const input = readSimulationInput(
    session,
    configs.map(({ name }) => slashed(resolve(cwd, name))),
    isOwnBuild,
  );
  requireNodes(input, options);
  if (options.save !== undefined) saveSnapshot(input, options.save, options);

  const gaps = [...input.gaps];
  const obtained = await binariesFor(
    options.kubernetesVersion ?? session.release ?? built,
    input.release,
    options,
    gaps,
  );
  const release = releaseNamed(obtained.release, session.learnt);
  const plans = plansFor(input, configs, release, options, gaps);
  const schedulers = plans.flatMap((plan) => plan.schedulers);

  // A plugin of a custom build may read any annotation, ConfigMap or custom resource.
  const annotations = isOwnBuild ? withoutAddresses : readAnnotations;
  const kinds = distinct(
    [
      ...placementKinds(annotations),
      ...(isOwnBuild ? ownKinds(new Resources(release, input.inventory), withoutAddresses) : []),
    ],
    keyOfKind,
  );
  const chosen = placementObjects(input.inventory.objects, kinds, annotations, namespace);
  const start = startOf(
    chosen.objects,
    options.repack ? new Set(schedulers.flatMap(({ profiles }) => profiles)) : undefined,
  );
  const explained = distinct((options.explain ?? []).map((name) => podMeant(name, start.pods, namespace)));
  // Logging scores would slow what is timed.
  const scored = new Set([
    ...explained,
    ...(options.scores && !timing ? affordablePods(start.pods, start.inventory.ofKind('Node').length) : []),
  ]);
  const asked = new Set(start.pods.flatMap(({ node, schedulerName }) => (node === undefined ? schedulerName : [])));
  if (!asked.size) {
    const why = start.pods.length
      ? 'every pod has a node already; --repack places them afresh'
      : 'the input has no pod and no workload';
    gaps.push({ code: 'nothing-to-place', what: 'the effect of any config', why });
  }

  const binary = ownBinary ?? (await findBinary('kube-scheduler', obtained.version, options));
  const repeats = plans
    .flatMap((plan) =>
      Array<{ plan: RunPlan; routes: ReturnType<typeof routesOf> }>(runs).fill({
        plan,
        routes: routesOf(plan, asked, gaps),
      }),
    )
    .map(({ plan, routes }, index, { length }) => {
      const onProgress = (decided: number, pods: number) =>
        options.onProgress?.({ run: plan.schedulers[0].name, repeat: index + 1, repeats: length, decided, pods });
      return { plan, routes, scored, binary, timing, timeoutMs, onProgress, pods: start.pods.length };
    });
  const server = {
    ...options,
    kubernetesVersion: obtained.version,
    apiServerArgs: featureFlags(schedulers, start, release),
  };
  const results = new Map<RunPlan, Repeat[]>();
  const ofRuns = await playRepeats({ start, kinds, server, isOwnBuild }, repeats, ({ plan }, ending) =>
    addTo(results, plan, repeatOf(ending, timing)),
  ).catch((error: unknown) => {
    throw signal?.aborted ? new SchedkitError('process', 'the simulation was interrupted') : error;
  });
  return {
    schemaVersion: 1,
    kubernetesVersion: obtained.release,
    runs: runsOf([...results].map(([plan, ended]) => ({ name: plan.schedulers[0].name, repeats: ended }))),
    explained,
    notChecked: distinct(
      [...ofRuns, ...gaps, ...chosen.gaps, ...start.gaps].map(({ what, why, code }) => ({ what, why, code })),
    ),
  };
}
