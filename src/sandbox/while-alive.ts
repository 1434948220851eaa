import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf, SchedkitError } from '../core/errors.js';
import type { ControlPlane } from './control-plane.js';

/** Runs work under a signal that also aborts when a server dies. The error then names that death, and what was `lost`. */
export async function whileAlive<T>(
  { supervisor: { failed } }: ControlPlane,
  outer: AbortSignal | undefined,
  lost: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.any([failed, ...(outer ? [outer] : [])]);
  try {
    const result = await work(signal);
    failed.throwIfAborted();
    return result;
  } catch (error) {
    // A request that fails because a server died may get here just before the news of that death.
    if (!signal.aborted && error instanceof SchedkitError && error.code === 'cluster') await sleep(1200);
    throw failed.aborted
      ? new SchedkitError('process', `the control plane failed, so ${lost}: ${causeOf(failed.reason)}`)
      : error;
  }
}
