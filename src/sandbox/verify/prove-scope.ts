import type { Scope } from '../../core/diagnosis/scope.js';
import { describeObject, distinct } from '../../core/documents/objects.js';
import { listed } from '../../core/documents/suggest.js';
import { selectorsOf } from '../../core/rbac/aggregation.js';
import { isBuiltIn } from '../../core/rbac/objects.js';
import { SCHEDULER_USER, serviceAccountOf } from '../../core/rbac/request.js';
import { gateFlags, serverGates, withPrerequisites } from '../../core/releases/features.js';
import { releaseIn } from '../../core/releases/version.js';
import type { ProofStep } from '../../core/report/report.js';
import type { SchedulerSetup } from '../../core/setup/setup.js';
import { findBinary, releaseOfBinary, type BinaryOptions, type Program } from '../../node/binaries/binaries.js';
import { obtain, withStandIns, type Obtained } from '../../node/binaries/obtainable.js';
import type { ControlPlaneOptions } from '../control-plane.js';
import { addNode } from '../fixtures.js';
import { applyInput } from './apply.js';
import { submitMirrorPod } from './mirror-pod.js';
import { NODE, planeUserOf, type Proof } from './proof.js';
import { obstacleTo, proveScheduling } from './scheduling.js';
import { intendedRequests, tryRequests } from './workload-access.js';

export interface ProofOptions extends BinaryOptions {
  readonly kubernetesVersion?: string;
  /** The absolute path of the program of a custom image. */
  readonly schedulerBinary?: string;
  readonly timeoutMs?: number;
  readonly keep?: boolean;
  readonly onStep?: (step: ProofStep) => void;
}

export function planeOptions({ setups, policy }: Scope): ControlPlaneOptions {
  const identities = setups
    .flatMap(({ connection }) => connection.identity ?? [])
    .filter(({ user }) => !serviceAccountOf(user));
  const users = [{ name: SCHEDULER_USER }, ...identities.map(planeUserOf)];
  const roles = policy.bindings.flatMap((binding) => (isBuiltIn(binding) ? [] : (policy.roleOf(binding) ?? [])));
  return { users, aggregation: roles.some((role) => selectorsOf(role).length) };
}

/** The flags that have an API server serve what the schedulers' gates make them list. */
export function gatedApis({ setups }: Scope, release: string, replaced: Proof['replaced']): string[] {
  const gates = setups.flatMap(({ release: { name, data }, binary }) => {
    const turned = new Map(name === release ? serverGates(binary.features).map((gate) => [gate, true]) : []);
    return [...withPrerequisites(turned, data)];
  });
  if (!gates.length) return [];
  replaced(
    "the API server's feature gates",
    `the scheduler needs ${listed(distinct(gates.map(([gate]) => gate)))} there too, so that was turned on, with every API`,
  );
  return [...gateFlags(new Map(gates)), '--runtime-config=api/all=true'];
}

/** The binaries of a release, or of the nearest that can be had. */
function binariesFor(program: Program, release: string, options: ProofOptions): Promise<Obtained> {
  const { kubernetesVersion = '' } = options;
  return obtain(
    program,
    [releaseIn(kubernetesVersion) === release ? kubernetesVersion : release, ...withStandIns(release)],
    options,
  );
}

/** The binaries for a scope's control plane. The report says if they are not those of its release. */
export async function planeBinaries(
  scope: Scope,
  options: ProofOptions,
  replaced: Proof['replaced'],
): Promise<Obtained> {
  const { schedulerBinary, binDir } = options;
  const isStated =
    scope.clusterRelease !== undefined || scope.setups.some(({ releaseChoice }) => !releaseChoice.assumption);
  const built = isStated || schedulerBinary === undefined ? undefined : await releaseOfBinary(schedulerBinary);
  const wanted = built ?? scope.release.name;
  const obtained = await binariesFor('kube-apiserver', wanted, options);
  const { release } = obtained;
  const why =
    isStated || built
      ? `its binaries could not be had, so ${release} stood in`
      : `no release is stated, and ${release} is the newest whose binaries can be had`;
  if (release !== wanted)
    replaced(`Kubernetes ${wanted}`, binDir === undefined ? why : `the binaries are of ${release}`);
  return obtained;
}

/** Takes each step that a scope calls for, and returns the schedulers that started. */
export async function proveScope(proof: Proof, ofPlane: Obtained, options: ProofOptions): Promise<SchedulerSetup[]> {
  const { scope, step, replaced, plane } = proof;
  await step('the namespaces, CRDs, accounts and RBAC are accepted', undefined, async () => {
    const [outcome] = await Promise.all([applyInput(proof), addNode(plane.admin, NODE)]);
    return outcome;
  });
  for (const workload of scope.workloads.filter(({ staticPod }) => staticPod)) {
    await step(`the mirror pod of ${describeObject(workload.object)} is accepted`, workload.spec, () =>
      submitMirrorPod(proof, workload),
    );
  }
  const own = options.schedulerBinary;
  const started: SchedulerSetup[] = [];
  for (const setup of scope.setups) {
    const { launch } = setup;
    const obstacle = obstacleTo(setup, own !== undefined);
    if (obstacle) {
      await step(`${launch.name} schedules`, launch.at, () => ({ status: 'skipped', messages: [obstacle] }));
      continue;
    }
    const hasOwnRelease = own === undefined && setup.release.exact && setup.release.name !== scope.release.name;
    const { version, release } = hasOwnRelease
      ? await binariesFor('kube-scheduler', setup.release.name, options)
      : ofPlane;
    const binary = own ?? (await findBinary('kube-scheduler', version, options));
    replaced(
      `the ${launch.image ? `image ${launch.image.reference}` : 'program'} of ${launch.name}`,
      `${own ?? `the stock kube-scheduler ${release}`} ran in its place, on loopback and with throw-away credentials`,
    );
    const standIn = own === undefined && release !== setup.release.name ? release : undefined;
    const trial = { binary, standIn, ownBuild: own !== undefined, timeoutMs: options.timeoutMs ?? 30_000 };
    if (await proveScheduling(proof, setup, trial)) started.push(setup);
  }
  const { aggregation = false } = planeOptions(scope);
  const schedulers = new Set(scope.setups.map(({ launch }) => launch.pod?.workload.user));
  for (const workload of new Map(
    scope.workloads
      .filter(({ staticPod, user }) => !staticPod && !schedulers.has(user))
      .map((each) => [each.user, each]),
  ).values()) {
    const requests = intendedRequests(workload, scope);
    if (!requests.length) {
      replaced(
        describeObject(workload.object),
        'its image cannot run here, and no role in the input says what it will ask for',
      );
      continue;
    }
    const name = `${workload.user} may make the ${requests.length} requests that its roles mean to allow`;
    await step(name, workload.accountAt, () => tryRequests(proof, workload, requests, aggregation));
  }
  return started;
}
