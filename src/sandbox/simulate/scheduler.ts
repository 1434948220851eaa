import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { pluginConfigIn, withSettings, type Setting } from '../../core/config/presets.js';
import { toYaml } from '../../core/documents/emit.js';
import { Field } from '../../core/documents/field.js';
import { SchedkitError } from '../../core/errors.js';
import { gateFlags } from '../../core/releases/features.js';
import type { PlannedScheduler } from '../../core/simulation/plans.js';
import { ScoreLog } from '../../core/simulation/scores.js';
import { ApiClient } from '../../node/cluster/api-client.js';
import { freePorts } from '../../node/processes/ports.js';
import { SchedulerProcess } from '../../node/processes/scheduler-process.js';
import { until, withDeadline } from '../../node/processes/service.js';
import type { ControlPlane } from '../control-plane.js';
import { sanitizedConfig, secretsGiven } from '../sanitized-launch.js';
import { goEnvironment, threadsEach } from './server.js';

export interface Launching {
  readonly binary: string;
  /** Keeps the config's rate limit and backoff. */
  readonly timing: boolean;
  readonly timeoutMs: number;
  readonly pods: number;
}

/** Spreading looks at every pod for each that it places, so among many pods a scheduler has most of the work. */
const threadsFor = ({ pods }: Launching) => (pods > 10_000 ? availableParallelism() : threadsEach());

/** How many pods a scheduler has in its queues, and how many attempts it has made. */
export interface Queues {
  /** It will try these without any change to the cluster. */
  readonly due: number;
  readonly refused: number;
  /** These are kept out of the queue, as by a scheduling gate. */
  readonly held: number;
  readonly attempts: number;
}

/** What the log is needed for, and the level that shows it. A `--vmodule` flag would slow every call of the logger. */
const LEVELS = { nothing: 0, preemptors: 2, start: 3, scores: 10 };
export type LogLevel = keyof typeof LEVELS;

const [METRICS, VERBOSITY] = ['/metrics', '/debug/flags/v'];

/** A scheduler takes no shorter backoff. */
const LIFTED: Setting[] = [
  [['clientConnection', 'qps'], 1_000_000],
  [['clientConnection', 'burst'], 1_000_000],
  [['podInitialBackoffSeconds'], 1],
  [['podMaxBackoffSeconds'], 1],
];

/** The config that runs. Profiling brings the endpoint that sets the log's level. */
function configOf({ value, effective }: PlannedScheduler, kubeconfig: string, launching: Launching): unknown {
  const sanitized = sanitizedConfig(value, kubeconfig).value;
  const settings: Setting[] = [
    [['leaderElection'], { leaderElect: false }],
    [['enableProfiling'], true],
    [['enableContentionProfiling'], false],
    ...(launching.timing ? [] : [...LIFTED, [['parallelism'], threadsFor(launching)] as const]),
  ];
  // The resources that an extender manages alone must not be missed on every node, now that it is left out.
  const managed = effective.extenders?.flatMap(({ managedResources = [] }) => managedResources) ?? [];
  const ignored = managed.flatMap(({ name, ignoredByScheduler }) => (ignoredByScheduler ? name : []));
  for (const index of ignored.length ? effective.profiles.keys() : []) {
    const entry = pluginConfigIn(Field.of(sanitized, 'config', 'generated').get('profiles', index), 'NodeResourcesFit');
    settings.push([entry.get('name').path, 'NodeResourcesFit'], [entry.get('args', 'ignoredResources').path, ignored]);
  }
  return withSettings(sanitized, settings);
}

/** One kube-scheduler of a run. */
export class SimulatedScheduler {
  readonly scores = new ScoreLog();
  /** The pod for which each victim was preempted. */
  readonly preemptors = new Map<string, string>();
  private readonly process: SchedulerProcess;
  private readonly client: ApiClient;
  /** Rejects when it ends, with its last words. */
  readonly died: Promise<never>;

  private constructor(
    readonly planned: PlannedScheduler,
    { directory, admin }: ControlPlane,
    launching: Launching,
    { path, config, port }: { path: string; config: string; port: number },
  ) {
    // It serves with the API server's certificate, which is made already and proves that the port is ours.
    const args = [
      ...[`--config=${path}`, '--bind-address=127.0.0.1', `--secure-port=${port}`],
      ...[
        `--tls-cert-file=${join(directory, 'certs/apiserver.crt')}`,
        `--tls-private-key-file=${join(directory, 'certs/apiserver.key')}`,
      ],
      `--authorization-always-allow-paths=${METRICS},${VERBOSITY}`,
      ...gateFlags(new Map(Object.entries(planned.gates))),
      ...planned.args,
    ];
    const onLine = (line: string) => {
      this.scores.read(line);
      const [, by, victim] = /"Preemptor[^"]* preempted.* preemptor="([^"]+)" victim="([^"]+)"/.exec(line) ?? [];
      if (by && victim) this.preemptors.set(victim, by);
    };
    this.process = new SchedulerProcess(
      launching.binary,
      args,
      { cwd: directory, env: goEnvironment(threadsFor(launching)), onLine, verbosity: `--v=${LEVELS.start}` },
      secretsGiven(config, planned.args),
    );
    const options = async () => ({ ...(await admin.connection.options()), headers: {} });
    this.client = new ApiClient({ server: `https://127.0.0.1:${port}`, options });
    this.died = this.process
      .ending()
      .then((words) => Promise.reject(new SchedkitError('process', `${planned.name}: ${words}`)));
    this.died.catch(() => undefined);
  }

  static async launch(
    planned: PlannedScheduler,
    plane: ControlPlane,
    launching: Launching,
  ): Promise<SimulatedScheduler> {
    const [path, config] = [
      join(plane.directory, `${randomUUID()}.yaml`),
      toYaml(configOf(planned, plane.kubeconfig, launching)),
    ];
    await writeFile(path, config, { mode: 0o600 });
    const [port = 0] = await freePorts(1);
    return new SimulatedScheduler(planned, plane, launching, { path, config, port });
  }

  async ready(timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (
      (await withDeadline(signal, timeoutMs, (waiting) => until(waiting, () => this.process.synced, 5))) !== 'timed-out'
    )
      return;
    const said = this.process.lastWords || 'nothing';
    throw new SchedkitError(
      'process',
      `${this.planned.name}: kube-scheduler was not ready in ${timeoutMs / 1000} s; it last said: ${said}`,
    );
  }

  async queues(signal: AbortSignal): Promise<Queues> {
    const text = (await this.client.expect('GET', METRICS, { signal, headers: { accept: 'text/plain' } })).text ?? '';
    const sum = (series: string) =>
      [...text.matchAll(new RegExp(`^scheduler_${series}\\} (\\S+)$`, 'gm'))].reduce(
        (total, [, value]) => total + Number(value),
        0,
      );
    const queued = (names: string) => sum(`pending_pods\\{queue="(?:${names})"`);
    return {
      due: queued('active|backoff'),
      refused: queued('unschedulable'),
      held: queued('gated'),
      attempts: sum('schedule_attempts_total\\{.*'),
    };
  }

  async log(level: LogLevel, signal: AbortSignal): Promise<void> {
    await this.client.expect('PUT', VERBOSITY, { body: LEVELS[level], signal });
  }

  /** Resolves when its whole log has been read. */
  stop(): Promise<void> {
    return this.process.child.stop(0);
  }
}
