import type { Scope } from '../../core/diagnosis/scope.js';
import { describeObject } from '../../core/documents/objects.js';
import { selectorsOf } from '../../core/rbac/aggregation.js';
import { isBuiltIn } from '../../core/rbac/objects.js';
import { SCHEDULER_USER, serviceAccountOf } from '../../core/rbac/request.js';
import { releaseIn } from '../../core/releases/version.js';
import type { ProofStep } from '../../core/report/report.js';
import type { SchedulerSetup } from '../../core/setup/setup.js';
import { findBinary, releaseOfBinary, type BinaryOptions } from '../../node/binaries/binaries.js';
import type { ControlPlaneOptions } from '../control-plane.js';
import { addNode } from '../fixtures.js';
import { applyInput } from './apply.js';
import { submitMirrorPod } from './mirror-pod.js';
import { NODE, planeUserOf, type Proof } from './proof.js';
import { obstacleTo, proveScheduling } from './scheduling.js';
import { intendedRequests, tryRequests } from './workload-access.js';

export interface ProofOptions extends BinaryOptions {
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

/** The scope's release, or the nearest known one if its binaries cannot be had. */
export async function releaseToRun(
  { release }: Scope,
  options: ProofOptions,
  replaced: Proof['replaced'],
): Promise<string> {
  try {
    const found = await releaseOfBinary(await findBinary('kube-apiserver', release.name, options));
    if (found && found !== release.name) replaced(`Kubernetes ${release.name}`, `the binaries are of ${found}`);
    return found ?? release.name;
  } catch (error) {
    const nearest = releaseIn(release.data.version);
    if (release.exact || !nearest || options.binDir !== undefined || options.signal?.aborted) throw error;
    replaced(`Kubernetes ${release.name}`, `its binaries could not be had, so ${nearest} stood in`);
    return nearest;
  }
}

/** Takes each step that a scope calls for, and returns the schedulers that started. */
export async function proveScope(proof: Proof, release: string, options: ProofOptions): Promise<SchedulerSetup[]> {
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
    const version = setup.release.exact && setup.release.name !== scope.release.name ? setup.release.name : release;
    const binary = own ?? (await findBinary('kube-scheduler', version, options));
    replaced(
      `the ${launch.image ? `image ${launch.image.reference}` : 'program'} of ${launch.name}`,
      `${own ?? `the stock kube-scheduler ${version}`} ran in its place, on loopback and with throw-away credentials`,
    );
    const trial = { binary, ownBuild: own !== undefined, timeoutMs: options.timeoutMs ?? 30_000 };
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
