import type { RaisedFault } from '../../core/diagnosis/rule.js';
import { distinct } from '../../core/documents/objects.js';
import { predictorsOf } from '../../core/engine/diagnose.js';
import type { Examination, Judgement } from '../../core/engine/judge.js';
import { SchedkitError } from '../../core/errors.js';
import type { ProofStep, VerifyReport } from '../../core/report/report.js';
import { proofFailed } from '../../core/rules/proof-failed.js';
import type { Gap } from '../../core/statement.js';
import { startControlPlane, type ControlPlane } from '../control-plane.js';
import { afterLoading } from '../own-binary.js';
import { whileAlive } from '../while-alive.js';
import type { Proof } from './proof.js';
import { gatedApis, planeBinaries, planeOptions, proveScope, type ProofOptions } from './prove-scope.js';

/** Records the steps of a proof, and credits each failure to the faults that predict it. */
class Recorder {
  readonly steps: ProofStep[] = [];
  readonly failures: RaisedFault[] = [];
  readonly gaps: Gap[] = [];

  constructor(
    private readonly faults: readonly RaisedFault[],
    private readonly onStep: ProofOptions['onStep'],
  ) {}

  readonly replaced: Proof['replaced'] = (what, why) => void this.gaps.push({ code: 'replaced', what, why });

  readonly step: Proof['step'] = async (name, at, work) => {
    const started = performance.now();
    const outcome = await work();
    const { failures = [], concerns = () => true } = outcome;
    const predictors = failures.flatMap((failure) => predictorsOf(failure, this.faults.filter(concerns)));
    const excuse = predictors.length ? undefined : outcome.excuse;
    const [status, messages] = [
      excuse ? 'skipped' : outcome.status,
      [...(excuse ? [excuse] : []), ...(outcome.messages ?? [])],
    ];
    const predictedBy = status === 'failed' ? distinct(predictors.map(({ rule }) => rule.name)) : undefined;
    const done = { name, status, ms: Math.round(performance.now() - started), messages, predictedBy };
    this.steps.push(done);
    this.onStep?.(done);
    if (status !== 'failed') return;
    const message = `It is not true that ${name}: ${messages.join('; ')}`;
    const remedy = predictors[0]?.remedy ?? 'Correct what the message names.';
    this.failures.push({
      rule: proofFailed,
      code: 'step-failed',
      args: { step: name },
      severity: 'error',
      at,
      message,
      remedy,
    });
  };
}

/** Tries each scope on a control plane of its own. What `check` found stands too, since no step can try a probe. */
export async function prove(
  judgement: Judgement,
  options: ProofOptions,
): Promise<{ judgement: Judgement } & Pick<VerifyReport, 'steps' | 'kept'>> {
  const recorder = new Recorder(judgement.faults, options.onStep);
  const planes: ControlPlane[] = [];
  let examination: Examination = judgement;
  let kept: VerifyReport['kept'];
  try {
    for (const scope of judgement.scopes) {
      const binaries = await planeBinaries(scope, options, recorder.replaced);
      const { version: kubernetesVersion, release } = binaries;
      const apiServerArgs = gatedApis(scope, release, recorder.replaced);
      await recorder.step(`a control plane of Kubernetes ${release} starts`, undefined, async () => {
        planes.push(await startControlPlane({ ...options, ...planeOptions(scope), kubernetesVersion, apiServerArgs }));
        return { status: 'passed' };
      });
      const plane = planes.at(-1);
      if (!plane) continue;
      const { step, replaced } = recorder;
      const started = await whileAlive(plane, options.signal, 'nothing was proved', (signal) =>
        proveScope({ plane, scope, signal, step, replaced }, binaries, options),
      );
      if (options.schedulerBinary !== undefined) examination = started.reduce(afterLoading, examination);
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
  const { failures, gaps, steps } = recorder;
  return {
    judgement: { ...judgement, faults: [...failures, ...examination.faults], gaps: [...examination.gaps, ...gaps] },
    steps,
    kept,
  };
}
