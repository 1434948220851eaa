// One repeat of one run: the pods go to the schedulers in order, until each is bound or refused.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Amounts } from '../../core/placement/amounts.js';
import { roomForScores } from '../../core/simulation/explained.js';
import type { Ending, Fate } from '../../core/simulation/measures.js';
import type { PlannedScheduler, Routing } from '../../core/simulation/plans.js';
import type { PlannedPod } from '../../core/simulation/start.js';
import type { Gap } from '../../core/statement.js';
import { forEachAtOnce, type LoadedCluster } from './cluster.js';
import { bindClaims, BudgetKeeper, releaseDevices, watchFromNow } from './controllers.js';
import { Ledger, type LedgerEntry } from './ledger.js';
import { SimulatedScheduler, type Launching, type LogLevel } from './scheduler.js';
import { Waiter } from './waiting.js';

/** A scheduler hears of a budget and of a pod on different watches. */
const BUDGET_LAG_MS = 25;

export interface Playing extends Launching {
  readonly routes: ReadonlyMap<string, Routing>;
  /** The keys of the pods whose scores are wanted. */
  readonly scored: ReadonlySet<string>;
  readonly onProgress: (decided: number, pods: number) => void;
}

export class Play {
  readonly gaps: Gap[] = [];
  private readonly ledger: Ledger;
  private readonly queue: PlannedPod[];
  private readonly schedulers = new Map<PlannedScheduler, SimulatedScheduler>();
  private readonly control = new AbortController();
  private readonly signal: AbortSignal;
  private sent = 0;
  private level: LogLevel = 'start';
  private isStalled = false;

  constructor(
    private readonly cluster: LoadedCluster,
    private readonly options: Playing,
  ) {
    this.ledger = new Ledger(cluster.residents);
    this.queue = cluster.start.pods.filter(({ node }) => node === undefined);
    this.signal = AbortSignal.any([cluster.signal, this.control.signal]);
  }

  private readonly fail = (error: unknown) => this.control.abort(error);

  async run(): Promise<Ending> {
    const { cluster, ledger, signal, options } = this;
    const report = () => options.onProgress(this.sent - ledger.undecided.size, this.queue.length);
    const timer = setInterval(report, 100);
    try {
      (await watchFromNow(cluster, 'pods', ledger.onChange, signal)).ended.catch(this.fail);
      if (cluster.taken('PersistentVolumeClaim').length) await bindClaims(cluster, signal, this.fail);
      await this.startSchedulers();
      await this.feed();
      options.onProgress(this.queue.length, this.queue.length);
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearInterval(timer);
      this.control.abort();
      await Promise.all([...this.schedulers.values()].map((scheduler) => scheduler.stop()));
    }
    return this.ending();
  }

  /** A pod that is on a node needs its scheduler only if it is preempted, which takes a pod of a higher priority. */
  private async startSchedulers(): Promise<void> {
    const { cluster, options } = this;
    const pods = cluster.start.pods.filter(
      (pod) => pod.node === undefined || (pod.isReplaced && cluster.mayBePreempted(pod)),
    );
    for (const planned of new Set(
      pods.flatMap(({ schedulerName }) => options.routes.get(schedulerName)?.scheduler ?? []),
    )) {
      const scheduler = await SimulatedScheduler.launch(planned, cluster.plane, options);
      this.schedulers.set(planned, scheduler);
      scheduler.died.catch(this.fail);
      await scheduler.ready(options.timeoutMs, this.signal);
    }
  }

  private async log(level: LogLevel): Promise<void> {
    if (level !== this.level) for (const scheduler of this.schedulers.values()) await scheduler.log(level, this.signal);
    this.level = level;
  }

  private async feed(): Promise<void> {
    const { cluster, ledger, queue, signal } = this;
    const { routes, scored, timing, timeoutMs } = this.options;
    const backoffs = [...this.schedulers.keys()].map(({ effective }) => Number(effective.podMaxBackoffSeconds));
    const backoffMs = 1000 * Math.max(1, ...(timing ? backoffs : []));
    const waiter = new Waiter(ledger, [...this.schedulers.values()], { timeoutMs, backoffMs }, signal, this.resend);
    const keeper = new BudgetKeeper(cluster, ledger);
    let lowest = [...cluster.residents.keys()].reduce((least, { priority }) => Math.min(least, priority), Infinity);
    const usual = cluster.start.pods.some((pod) => cluster.mayBePreempted(pod)) ? 'preemptors' : 'nothing';
    let previous: { pod: PlannedPod; route?: Routing } | undefined;
    let buried = 0;
    const logged = new Set(scored);
    let spare = roomForScores(cluster.taken('Node').length);
    const awaitsScores = () => [...ledger.unbound].some(({ pod }) => scored.has(pod.key));
    do {
      for (const { entry } of ledger.victims.slice(buried)) {
        buried++;
        await releaseDevices(cluster, entry.pod, signal);
        if (entry.pod.isReplaced) queue.push(entry.pod);
      }
      for (const pod of queue.slice(this.sent)) {
        const route = routes.get(pod.schedulerName);
        const readsBudgets = keeper.budgets.length > 0 && pod.priority > lowest;
        // A pod would overtake those before it if it has a higher priority or another scheduler.
        const overtakes =
          previous && (pod.priority > previous.pod.priority || route?.scheduler !== previous.route?.scheduler);
        if (overtakes || readsBudgets || logged.has(pod.key) !== (this.level === 'scores')) {
          await cluster.flush();
          await waiter.forTurns();
          // A refused pod may be bound in the midst of the next ones, as in a gang.
          if (spare && awaitsScores()) {
            for (const { key } of queue.slice(this.sent, this.sent + spare)) logged.add(key);
            spare = 0;
          }
        }
        if (readsBudgets && (await keeper.update(signal))) await sleep(BUDGET_LAG_MS, undefined, { signal });
        await this.log(logged.has(pod.key) ? 'scores' : usual);
        await this.send(pod, route);
        [previous, lowest] = [{ pod, route }, Math.min(lowest, pod.priority)];
      }
      await cluster.flush();
      if (awaitsScores()) await this.log('scores');
      this.isStalled = !(await waiter.forEnd(() => buried < ledger.victims.length));
    } while (buried < ledger.victims.length);
  }

  private create(pod: PlannedPod): Promise<Amounts | undefined> {
    const schedulerName = this.options.routes.get(pod.schedulerName)?.profile ?? pod.schedulerName;
    return this.cluster.createPod(pod, { schedulerName });
  }

  private readonly resend = async (entry: LedgerEntry): Promise<void> => {
    const { cluster, ledger, signal } = this;
    ledger.withdrawn.add(entry);
    await cluster.plane.admin.expect('DELETE', cluster.pathOf(entry.pod.object), { signal });
    await this.create(entry.pod);
    await cluster.flush();
    ledger.progressAt = performance.now();
  };

  private async send(pod: PlannedPod, route: Routing | undefined): Promise<void> {
    const { ledger } = this;
    const entry = ledger.expect(pod);
    this.sent++;
    const requests = await this.create(pod);
    if (requests) entry.requests = requests;
    else ledger.entries.delete(pod.key);
    if (!requests || !route) ledger.close(entry);
  }

  /** For a pod of which no scheduler has said anything. */
  private reasonFor({ pod, preempted }: LedgerEntry): string {
    const { routes, timeoutMs } = this.options;
    if (preempted && !pod.isReplaced) return 'it was preempted, and no controller replaces it';
    if (!routes.has(pod.schedulerName)) return `no scheduler has the profile ${pod.schedulerName}`;
    if (pod.lacks) return `it waits for the ${pod.lacks}, which is not in the input`;
    return this.isStalled
      ? `its scheduler gave no verdict in ${timeoutMs / 1000} s`
      : 'its scheduler holds it back, and gives no reason';
  }

  private ending(): Ending {
    const { cluster, ledger, options } = this;
    const schedulers = [...this.schedulers.values()];
    if (this.isStalled) {
      const why = `nothing happened for ${options.timeoutMs / 1000} s, and they count as pending; --timeout waits longer`;
      this.gaps.push({ code: 'no-verdict', what: 'the pods that a scheduler was still holding', why });
    }
    const fates = cluster.start.pods.flatMap(({ key }): Fate | [] => {
      const entry = ledger.entries.get(key);
      if (!entry) return [];
      const { node, createdAt, boundAt } = entry;
      const scorings =
        node && options.scored.has(key) ? schedulers.map(({ scores }) => scores.scoringOf(key, node)) : [];
      const times = createdAt === undefined || boundAt === undefined ? undefined : ([createdAt, boundAt] as const);
      return { ...entry, reason: entry.reason ?? this.reasonFor(entry), scoring: scorings.find(Boolean), times };
    });
    const preemptions = ledger.victims.map(({ entry: { pod }, node }) => {
      const by = schedulers.map(({ preemptors }) => preemptors.get(pod.key)).find(Boolean);
      return { victim: pod.key, by, node };
    });
    return { nodes: cluster.taken('Node'), fates, preemptions };
  }

  /** Puts the pods back as they were at the start. */
  async undo(): Promise<void> {
    const { cluster } = this;
    const touched = [...this.ledger.entries.values()].filter(
      ({ pod, preempted }) => pod.node === undefined || preempted,
    );
    await forEachAtOnce(touched, async ({ pod }) => {
      await cluster.plane.admin.request('DELETE', cluster.pathOf(pod.object), { signal: cluster.signal });
      if (pod.node !== undefined) await cluster.settle(pod);
    });
    await cluster.flush();
  }
}
