import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf } from '../../core/errors.js';
import type { DeniedRequest } from '../../core/logs/events.js';
import { deniedRequests } from '../../node/cluster/readiness.js';
import { withoutCluster } from '../../node/processes/environment.js';
import { SchedulerProcess } from '../../node/processes/scheduler-process.js';
import { aborted, startService, until, withDeadline, type Service } from '../../node/processes/service.js';
import { inWorkspace } from '../../node/processes/workspace.js';
import { explainSummary } from '../explain.js';
import { SchedulerFailure, type RunOptions } from './options.js';
import { prepare, type Prepared } from './prepare.js';

const MAX_BACKOFF_MS = 30_000;

/** Runs one process until the signal aborts. Throws when it dies, or is not ready in time. */
async function attempt(
  prepared: Prepared,
  options: RunOptions,
  signal: AbortSignal,
  count: number,
  waitMs: number,
  onReady: () => void,
): Promise<void> {
  const { client, binary, args, elects, vital, release, config } = prepared;
  const started = performance.now();
  const scheduler = new SchedulerProcess(binary, args, {
    env: withoutCluster(options.env ?? {}),
    onLine: options.onLog,
  });
  const { pid } = scheduler.child;
  let denied: DeniedRequest[] | undefined = [];
  const canSchedule = async (waiting: AbortSignal) => {
    // With delayCacheUntilActive, a standby fills no cache.
    if (
      elects
        ? scheduler.election === 'open' || (scheduler.election === 'leader' && !scheduler.synced)
        : !scheduler.synced
    )
      return false;
    denied = (await deniedRequests(client, vital, waiting)) ?? (waiting.aborted ? denied : undefined);
    if (denied?.length !== 0) await sleep(500, undefined, { signal: waiting });
    return denied?.length === 0;
  };
  const announce = () => {
    const role = scheduler.election === 'standby' ? 'standby' : 'leader';
    options.onEvent?.({ event: 'ready', pid, role, ms: Math.round(performance.now() - started) });
    return role;
  };
  const live = async (running: AbortSignal) => {
    if (
      (await withDeadline(running, waitMs, (waiting) => until(waiting, () => canSchedule(waiting)))) === 'timed-out'
    ) {
      return `kube-scheduler was not able to schedule within ${(options.readyTimeoutMs ?? 120_000) / 1000} s${denied ? '' : ', or the API server would not say what it may do'}`;
    }
    const role = announce();
    onReady();
    if (role === 'standby')
      await until(running, () => scheduler.election === 'leader' && scheduler.synced, 100).then(announce);
    return aborted(running).then(() => '');
  };
  const ended = new AbortController();
  let failure: string | undefined;
  try {
    options.onEvent?.({ event: 'starting', pid, config, kubernetesVersion: release, attempt: count });
    failure = await Promise.race([scheduler.ending(), live(AbortSignal.any([signal, ended.signal]))]);
    if (signal.aborted) return;
    // What it has yet to ask for is asked on its behalf, so that there is no second round.
    for (const each of (await deniedRequests(client, vital, AbortSignal.timeout(2000))) ?? denied)
      scheduler.noteDenial(each);
    const { findings } = await explainSummary(scheduler.log(), release);
    throw new SchedulerFailure(
      failure,
      findings.filter(({ severity }) => severity !== 'info'),
    );
  } finally {
    ended.abort();
    await scheduler.child.stop(options.stopTimeoutMs ?? 10_000);
  }
}

async function supervise(options: RunOptions, dataDir: string, signal: AbortSignal, ready: () => void): Promise<void> {
  const { readyTimeoutMs = 120_000 } = options;
  const prepared = await prepare(options, dataDir, signal, readyTimeoutMs);
  let readyAt: number | undefined;
  for (let count = 1, backoffMs = 1000; ; count++, backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
    const began = performance.now();
    try {
      await attempt(prepared, options, signal, count, readyTimeoutMs - (count > 1 ? 0 : prepared.waitedMs), () => {
        readyAt = performance.now();
        ready();
      });
      return;
    } catch (error) {
      if (!options.restart || readyAt === undefined || !(error instanceof SchedulerFailure)) throw error;
      if (readyAt > began && performance.now() - readyAt > 2 * MAX_BACKOFF_MS) backoffMs = 1000;
      options.onEvent?.({ event: 'failed', message: error.message, findings: error.findings, restartInMs: backoffMs });
      await sleep(backoffMs, undefined, { signal });
    }
  }
}

/** Supervises a real kube-scheduler. `ready` resolves only when it can schedule, or stands by with all that it needs. */
export function run(options: RunOptions): Service {
  const { name = 'kube-scheduler', after, signal, dataDir, cwd = '.', onEvent } = options;
  const service = startService({
    name,
    after,
    signal,
    body: (running, ready) =>
      dataDir === undefined
        ? inWorkspace((path) => supervise(options, path, running, ready))
        : supervise(options, resolve(cwd, dataDir), running, ready),
  });
  void service.stopped.then(({ error }) => {
    onEvent?.(
      error
        ? {
            event: 'failed',
            message: causeOf(error),
            findings: error instanceof SchedulerFailure ? error.findings : [],
          }
        : { event: 'stopped' },
    );
  });
  return service;
}
