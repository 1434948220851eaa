import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RaisedFault } from '../core/diagnosis/rule.js';
import type { Scope } from '../core/diagnosis/scope.js';
import { describeObject } from '../core/documents/objects.js';
import { reportOf } from '../core/engine/judge.js';
import { causeOf, SchedkitError } from '../core/errors.js';
import { selectorsOf } from '../core/rbac/aggregation.js';
import { isBuiltIn } from '../core/rbac/objects.js';
import { SCHEDULER_USER, serviceAccountOf } from '../core/rbac/request.js';
import { releaseIn } from '../core/releases/version.js';
import { redactText } from '../core/report/redact.js';
import type { ProofStep, VerifyReport } from '../core/report/report.js';
import { proofFailed } from '../core/rules/proof-failed.js';
import { findBinary, releaseOfBinary, type BinaryOptions } from '../node/binaries/binaries.js';
import { openSession, type SessionOptions } from '../node/session.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../sandbox/control-plane.js';
import { addNode } from '../sandbox/fixtures.js';
import { releaseOfScheduler } from '../sandbox/own-binary.js';
import { applyInput } from '../sandbox/verify/apply.js';
import { submitMirrorPod } from '../sandbox/verify/mirror-pod.js';
import { NODE, planeUserOf, type Proof } from '../sandbox/verify/proof.js';
import { obstacleTo, proveScheduling } from '../sandbox/verify/scheduling.js';
import { intendedRequests, tryRequests } from '../sandbox/verify/workload-access.js';
import { judgeInput, requireRecognised } from './check.js';

export interface VerifyOptions extends Omit<SessionOptions, 'live'>, BinaryOptions {
  /** The program of a custom image. */
  readonly schedulerBinary?: string;
  /** For each step that waits. Default: 30 s. */
  readonly timeoutMs?: number;
  /** Leave the control plane up afterwards. */
  readonly keep?: boolean;
  readonly onStep?: (step: ProofStep) => void;
}

function planeOptions({ setups, policy }: Scope): ControlPlaneOptions {
  const identities = setups
    .flatMap(({ connection }) => connection.identity ?? [])
    .filter(({ user }) => !serviceAccountOf(user));
  const users = [{ name: SCHEDULER_USER }, ...identities.map(planeUserOf)];
  const roles = policy.bindings.flatMap((binding) => (isBuiltIn(binding) ? [] : (policy.roleOf(binding) ?? [])));
  return { users, aggregation: roles.some((role) => selectorsOf(role).length) };
}

/** The context's release, or the nearest known one if its binaries cannot be had. */
async function releaseToRun({ release }: Scope, options: VerifyOptions, replaced: Proof['replaced']): Promise<string> {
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

async function proveContext(proof: Proof, release: string, options: VerifyOptions): Promise<void> {
  const { context, step, replaced, plane } = proof;
  await step('the namespaces, CRDs, accounts and RBAC are accepted', undefined, async () => {
    const [outcome] = await Promise.all([applyInput(proof), addNode(plane.admin, NODE)]);
    return outcome;
  });
  for (const workload of context.workloads.filter(({ isStatic }) => isStatic)) {
    await step(`the mirror pod of ${describeObject(workload.object)} is accepted`, workload.spec, () =>
      submitMirrorPod(proof, workload),
    );
  }
  const own = options.schedulerBinary === undefined ? undefined : resolve(options.cwd ?? '.', options.schedulerBinary);
  for (const setup of context.setups) {
    const { launch } = setup;
    const obstacle = obstacleTo(setup, own !== undefined);
    if (obstacle) {
      await step(`${launch.name} schedules`, launch.at, () => ({ status: 'skipped', messages: [obstacle] }));
      continue;
    }
    const version = setup.release.exact && setup.release.name !== context.release.name ? setup.release.name : release;
    const binary = own ?? (await findBinary('kube-scheduler', version, options));
    replaced(
      `the ${launch.image ? `image ${launch.image.reference}` : 'program'} of ${launch.name}`,
      `${own ?? `the stock kube-scheduler ${version}`} ran in its place, on loopback and with throw-away credentials`,
    );
    await proveScheduling(proof, setup, {
      binary,
      ownBuild: own !== undefined,
      timeoutMs: options.timeoutMs ?? 30_000,
    });
  }
  const { aggregation = false } = planeOptions(context);
  const schedulers = new Set(context.setups.map(({ launch }) => launch.pod?.workload.user));
  for (const workload of new Map(
    context.workloads
      .filter(({ isStatic, user }) => !isStatic && !schedulers.has(user))
      .map((each) => [each.user, each]),
  ).values()) {
    const requests = intendedRequests(workload, context);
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
}

/** Proves a setup on a real, throw-away control plane. */
export async function verify(options: VerifyOptions): Promise<VerifyReport> {
  const session = await openSession({ ...options, live: undefined });
  const judged = judgeInput(session);
  requireRecognised(judged, options);
  if (options.schedulerBinary !== undefined)
    await releaseOfScheduler(resolve(options.cwd ?? '.', options.schedulerBinary));
  const steps: ProofStep[] = [];
  const failures: RaisedFault[] = [];
  const replaced: Proof['replaced'] = (what, why) => void judged.notChecked.push({ what, why });
  const step: Proof['step'] = async (name, at, work) => {
    const started = performance.now();
    const { status, messages: said = [], foreseenBy } = await work();
    const messages = said.map(redactText);
    const foreseen = judged.findings.filter((finding) => foreseenBy?.(finding));
    const errors = foreseen.filter(({ severity }) => severity === 'error');
    const predictedBy =
      status === 'failed' ? [...new Set((errors.length ? errors : foreseen).map(({ rule }) => rule.name))] : undefined;
    const done = { name, status, ms: Math.round(performance.now() - started), messages, predictedBy };
    steps.push(done);
    options.onStep?.(done);
    const remedy = (errors[0] ?? foreseen[0])?.remedy ?? 'Correct what the message names.';
    if (status === 'failed')
      failures.push({
        rule: proofFailed,
        severity: 'error',
        at,
        message: `It is not true that ${name}: ${messages.join('; ')}`,
        remedy,
      });
  };

  const planes: ControlPlane[] = [];
  let kept: VerifyReport['kept'];
  try {
    for (const context of judged.contexts) {
      const release = await releaseToRun(context, options, replaced);
      await step(`a control plane of Kubernetes ${release} starts`, undefined, async () => {
        planes.push(await startControlPlane({ ...options, ...planeOptions(context), kubernetesVersion: release }));
        return { status: 'passed' };
      });
      const plane = planes.at(-1);
      if (!plane) continue;
      const { failed } = plane.supervisor;
      const signal = AbortSignal.any([failed, ...(options.signal ? [options.signal] : [])]);
      try {
        await proveContext({ plane, context, signal, step, replaced }, release, options);
        failed.throwIfAborted();
      } catch (error) {
        // A request that fails because a server died may get here just before the news of that death.
        if (!signal.aborted && error instanceof SchedkitError && error.code === 'cluster') await sleep(1200);
        throw failed.aborted
          ? new SchedkitError('process', `the control plane failed, so nothing was proved: ${causeOf(failed.reason)}`)
          : error;
      }
      if (!options.keep) await plane.stop();
    }
    if (options.keep) {
      await Promise.all(planes.map((plane) => plane.keep()));
      kept = planes.splice(0).map(({ kubeconfig, directory, pids }) => ({
        kubeconfig,
        directory,
        pids: Object.values(pids).flatMap((pid) => pid ?? []),
      }));
    }
  } catch (error) {
    throw options.signal?.aborted ? new SchedkitError('process', 'interrupted; the control plane is removed') : error;
  } finally {
    await Promise.all(planes.map((plane) => plane.stop()));
  }
  // What check is sure of stands, also where no step could try it, such as a probe. A build that ran has its plugins.
  const findings = judged.findings.filter(
    ({ rule }) => options.schedulerBinary === undefined || rule.name !== 'unknown-plugin',
  );
  return {
    ...reportOf({ ...judged, findings: [...failures, ...findings] }, { elsewhere: options.paths?.[0] ?? 'verify' }),
    steps,
    kept,
  };
}
