import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '../cluster/api-client.js';
import { connect } from '../cluster/connect.js';
import { kubeconfigFlags } from '../distributions/arguments.js';
import { embeddedConfig } from '../distributions/microshift.js';
import { causeOf, SchedkitError } from '../errors.js';
import type { AccessRequest } from '../rbac/request.js';
import { KNOWN_RELEASES, NEWEST_RELEASE, parseRelease } from '../releases/version.js';
import type { Finding } from '../report/report.js';
import { findBinary, type BinaryOptions } from '../runtime/binaries.js';
import { withoutCluster } from '../runtime/process.js';
import { deniedRequests, waitForApiServer } from '../runtime/readiness.js';
import { SchedulerProcess } from '../runtime/scheduler-process.js';
import { aborted, startService, until, withDeadline, type Service } from '../runtime/service.js';
import { tlsFlags, type TlsOptions } from '../runtime/tls.js';
import { inWorkspace } from '../runtime/workspace.js';
import { FULL_DELEGATION, needsOf } from '../setup/needs.js';
import { DEFAULT_PORT } from '../setup/setup.js';
import { explainSummary } from './explain.js';
import { releaseOfScheduler } from './own-binary.js';
import { planOf, type TuningOptions } from './render.js';
import { placeFiles } from './write-rendering.js';

export type RunEvent =
  | {
      readonly event: 'starting';
      readonly pid: number | undefined;
      readonly config: string;
      readonly kubernetesVersion: string;
      readonly attempt: number;
    }
  /** A standby has all that it needs, and waits for the lease; when it gets that, it is reported ready again as the leader. */
  | {
      readonly event: 'ready';
      readonly pid: number | undefined;
      readonly role: 'leader' | 'standby';
      readonly ms: number;
    }
  | {
      readonly event: 'failed';
      readonly message: string;
      readonly findings: readonly Finding[];
      readonly restartInMs?: number;
    }
  | { readonly event: 'stopped' };

export interface RunOptions extends TuningOptions, BinaryOptions {
  /** For the client, and for delegated authentication and authorization. */
  readonly kubeconfig: string;
  /** Where the config is written. Default: a temporary folder. */
  readonly dataDir?: string;
  /** Default: 10259. 0 serves nothing. */
  readonly securePort?: number;
  /** Default: 127.0.0.1. */
  readonly bindAddress?: string;
  readonly tls?: TlsOptions;
  /** Default: what the config or a preset says, and else off. */
  readonly leaderElect?: boolean;
  /** For the API server and the scheduler together. Default: 120 s. */
  readonly readyTimeoutMs?: number;
  /** Between SIGTERM and SIGKILL. Default: 10 s. */
  readonly stopTimeoutMs?: number;
  /** Start a scheduler that has been ready again when it dies, after 1 s, 2 s, and so on up to 30 s. */
  readonly restart?: boolean;
  /** Your own build, in place of the release's. */
  readonly schedulerBinary?: string;
  /** Default: `kube-scheduler`. */
  readonly name?: string;
  /** Services that must be ready first. */
  readonly after?: readonly Service[];
  readonly onEvent?: (event: RunEvent) => void;
  /** Each line that the scheduler logs. */
  readonly onLog?: (line: string) => void;
}

/** The scheduler, or the API server before it, did not become ready, or it died. */
export class SchedulerFailure extends SchedkitError {
  override readonly name = 'SchedulerFailure';

  constructor(
    message: string,
    /** The causes that its log shows. */
    readonly findings: readonly Finding[] = [],
  ) {
    super('process', message);
  }
}

interface Prepared {
  readonly client: ApiClient;
  readonly binary: string;
  readonly release: string;
  readonly config: string;
  readonly args: readonly string[];
  readonly elects: boolean;
  readonly vital: readonly AccessRequest[];
}

const MAX_BACKOFF_MS = 30_000;

function configure(options: RunOptions, dataDir: string, kubeconfig: string, release: string) {
  const plan = planOf(
    { ...options, name: undefined, kubernetesVersion: release },
    options.schedulerBinary !== undefined,
  );
  const elects = options.leaderElect ?? plan.config.get('leaderElection', 'leaderElect').value === true;
  const file = embeddedConfig(plan, dataDir, kubeconfig, elects);
  const vital = needsOf(plan.effective(), plan.options.binary, FULL_DELEGATION).flatMap(
    ({ request, blocks, certain }) => (blocks && certain ? request : []),
  );
  const flags = {
    config: file.path,
    ...kubeconfigFlags(kubeconfig),
    'bind-address': options.bindAddress ?? '127.0.0.1',
    'secure-port': options.securePort ?? DEFAULT_PORT,
  };
  const args = [
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...tlsFlags(options.tls ?? {}, plan.release),
  ];
  return { file, elects, vital, args };
}

async function prepare(
  options: RunOptions,
  dataDir: string,
  signal: AbortSignal,
  waitMs: number,
): Promise<Prepared & { waitedMs: number }> {
  const { cwd = '.', binDir, schedulerBinary, kubernetesVersion } = options;
  const kubeconfig = resolve(cwd, options.kubeconfig);
  const given =
    schedulerBinary === undefined
      ? binDir && (await findBinary('kube-scheduler', NEWEST_RELEASE, options))
      : resolve(cwd, schedulerBinary);
  const built = given && (await releaseOfScheduler(given));
  const stated = kubernetesVersion === undefined ? built : parseRelease(kubernetesVersion);
  // A config that no release would take is refused at once, and not after the wait for the API server.
  const refusals = (stated ? [stated] : KNOWN_RELEASES).map((release) => {
    try {
      return void configure(options, dataDir, kubeconfig, release);
    } catch (error) {
      return error;
    }
  });
  if (!refusals.includes(undefined)) throw refusals.at(-1);

  const client = await connect({ kubeconfig, timeoutMs: 10_000 });
  let obstacle = 'it did not answer';
  const started = performance.now();
  const server = await withDeadline(signal, waitMs, (waiting) =>
    waitForApiServer(client, waiting, (words) => (obstacle = words)),
  );
  if (server === 'timed-out')
    throw new SchedulerFailure(
      `the API server ${client.connection.server} was not usable in ${waitMs / 1000} s: ${obstacle}`,
    );
  const waitedMs = performance.now() - started;
  const release = stated ?? server.release ?? NEWEST_RELEASE;
  const { file, ...configured } = configure(options, dataDir, kubeconfig, release);
  const binary = given ?? (await findBinary('kube-scheduler', release, { ...options, signal }));
  placeFiles(dataDir, [file], true);
  return { ...configured, client, binary, release, config: file.path, waitedMs };
}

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
  let denied: string[] | undefined = [];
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
    for (const line of (await deniedRequests(client, vital, AbortSignal.timeout(2000))) ?? denied) scheduler.note(line);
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
