import { resolve } from 'node:path';
import { conclude, examine } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import type { ProofStep, VerifyReport } from '../core/report/report.js';
import type { BinaryOptions } from '../node/binaries/binaries.js';
import { openSession, requireRecognised, type SessionOptions } from '../node/session.js';
import { releaseOfScheduler } from '../sandbox/own-binary.js';
import { prove } from '../sandbox/verify/prove.js';

export interface VerifyOptions extends Omit<SessionOptions, 'live'>, BinaryOptions {
  /** The program of a custom image. */
  readonly schedulerBinary?: string;
  /** For each step that waits. Default: 30 s. */
  readonly timeoutMs?: number;
  /** Leave the control plane up afterwards. */
  readonly keep?: boolean;
  readonly onStep?: (step: ProofStep) => void;
}

/** Proves a setup on a real, throw-away control plane. */
export async function verify(options: VerifyOptions): Promise<VerifyReport> {
  const session = await openSession({ ...options, live: undefined });
  const checked = conclude(session, examine(session));
  requireRecognised(session, checked, options, 'proof');
  const schedulerBinary =
    options.schedulerBinary === undefined ? undefined : resolve(options.cwd ?? '.', options.schedulerBinary);
  if (schedulerBinary !== undefined) await releaseOfScheduler(schedulerBinary);
  const { judgement, steps, kept } = await prove(checked, { ...options, schedulerBinary });
  return { ...reportOf(judgement, { elsewhere: options.paths?.[0] ?? 'verify' }), steps, kept };
}
