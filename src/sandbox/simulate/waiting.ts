// When the schedulers are done. No pod says that it will be tried again, but the size of a scheduler's queues does.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Ledger, LedgerEntry } from './ledger.js';
import type { Queues, SimulatedScheduler } from './scheduler.js';

/** The queues are asked for only after this long without progress, and then this often. */
const QUIET_MS = 60;
/** A scheduler may hear of a change a moment after we do. */
const CALM_READINGS = 3;
/** A claim's binding is polled once a second, so a pod that is out for longer waits for other pods, as in a gang. */
const IN_FLIGHT_MS = 2500;

export class Waiter {
  private readonly passed = new Set<LedgerEntry>();
  private readonly resent = new Set<string>();

  constructor(
    private readonly ledger: Ledger,
    private readonly schedulers: readonly SimulatedScheduler[],
    private readonly limits: { readonly timeoutMs: number; readonly backoffMs: number },
    private readonly signal: AbortSignal,
    private readonly resend: (entry: LedgerEntry) => Promise<void>,
  ) {}

  private async queues(): Promise<Queues> {
    const all = await Promise.all(this.schedulers.map((scheduler) => scheduler.queues(this.signal)));
    const sum = (key: keyof Queues) => all.reduce((total, each) => total + each[key], 0);
    return { due: sum('due'), refused: sum('refused'), held: sum('held'), attempts: sum('attempts') };
  }

  /** A preemptor can miss the news that its victims are gone, and its scheduler would retry it only after five minutes. */
  private async wake(nominated: readonly LedgerEntry[]): Promise<boolean> {
    const asleep = nominated.filter(({ pod }) => !this.resent.has(pod.key));
    for (const entry of asleep) {
      this.resent.add(entry.pod.key);
      await this.resend(entry);
    }
    return asleep.length > 0;
  }

  /**
   * Waits until `isDone`, or until nothing more will happen: every pod without a node lies still in a queue, or they are
   * retried over and over to no effect. Returns false if the time ran out instead.
   */
  private async until(isDone: () => boolean, inFlightMs: number): Promise<boolean> {
    const { ledger, signal } = this;
    const { timeoutMs, backoffMs } = this.limits;
    let quiet: { since: number; first: Queues; last: Queues; calm: number; triedAt: number } | undefined;
    while (!isDone()) {
      const since = ledger.progressAt;
      const isQuiet = performance.now() - since >= QUIET_MS;
      await sleep(isQuiet ? QUIET_MS : 1, undefined, { signal });
      if (!isQuiet || ledger.progressAt !== since) continue;
      const [queues, now] = [await this.queues(), performance.now()];
      if (ledger.progressAt !== since) continue;
      if (quiet?.since !== since) quiet = { since, first: queues, last: queues, calm: 0, triedAt: now };
      if (queues.attempts !== quiet.last.attempts) quiet.triedAt = now;

      const open = [...ledger.undecided];
      const liesStill = !queues.due && queues.refused + queues.held === ledger.unbound.size;
      const nominated = open.filter(({ isNominated }) => isNominated);
      const isIdle = liesStill && now - quiet.triedAt > IN_FLIGHT_MS;
      if (isIdle && (await this.wake(nominated))) continue;
      // After a preemption a scheduler may count a held pod as refused, so that only the sum of the two is right.
      const isCalm = isIdle || (liesStill && open.length <= queues.held && !nominated.length);
      quiet.calm = isCalm && queues.attempts === quiet.last.attempts ? quiet.calm + 1 : 0;
      quiet.last = queues;
      const spins =
        queues.attempts - quiet.first.attempts >= 2 * ledger.unbound.size && now - since > backoffMs + IN_FLIGHT_MS;
      if (
        quiet.calm >= CALM_READINGS ||
        spins ||
        (!queues.due && !(liesStill && nominated.length) && now - since > inFlightMs)
      )
        return true;
      if (now - quiet.triedAt > timeoutMs + backoffMs) return false;
    }
    return true;
  }

  /** Until each pod so far has had its turn. One that is held, or waits for later pods, is not waited for again. */
  async forTurns(): Promise<void> {
    const { undecided } = this.ledger;
    const isDone = () => undecided.size <= this.passed.size && [...undecided].every((entry) => this.passed.has(entry));
    await this.until(isDone, IN_FLIGHT_MS);
    for (const entry of undecided) this.passed.add(entry);
  }

  /** Until no pod will get a node any more, or `isInterrupted`. */
  forEnd(isInterrupted: () => boolean): Promise<boolean> {
    return this.until(() => !this.ledger.unbound.size || isInterrupted(), Infinity);
  }
}
