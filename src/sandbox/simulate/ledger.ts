import type { Field } from '../../core/documents/field.js';
import type { Amounts } from '../../core/placement/amounts.js';
import type { PlannedPod } from '../../core/simulation/start.js';
import { schedulingCondition } from '../fixtures.js';

export interface LedgerEntry {
  readonly pod: PlannedPod;
  requests: Amounts;
  node?: string;
  /** What the scheduler last said in refusing it. */
  reason?: string;
  /** It waits for the pods that it has preempted to go. */
  isNominated?: boolean;
  preempted?: boolean;
  createdAt?: number;
  boundAt?: number;
}

/** Where each pod stands in one run, by the changes that the server reports. */
export class Ledger {
  readonly entries = new Map<string, LedgerEntry>();
  /** The pods that were sent and have no node. */
  readonly unbound = new Set<LedgerEntry>();
  /** Those of them that have not been refused either. */
  readonly undecided = new Set<LedgerEntry>();
  /** The pods that were deleted, in order, each with the node that it was on. */
  readonly victims: { readonly entry: LedgerEntry; readonly node: string }[] = [];
  /** The pods that we deleted ourselves, to send them again. */
  readonly withdrawn = new Set<LedgerEntry>();
  /** When a pod was last sent, bound, deleted or first refused. */
  progressAt = performance.now();

  constructor(residents: ReadonlyMap<PlannedPod, Amounts>) {
    for (const [pod, requests] of residents) this.entries.set(pod.key, { pod, requests, node: pod.node });
  }

  /** Enters a pod before it is sent, since its changes may come before the answer to that. */
  expect(pod: PlannedPod): LedgerEntry {
    this.progressAt = performance.now();
    const entry = { pod, requests: {}, preempted: this.entries.get(pod.key)?.preempted, createdAt: this.progressAt };
    this.entries.set(pod.key, entry);
    this.unbound.add(entry);
    this.undecided.add(entry);
    return entry;
  }

  /** Stops waiting for a pod. */
  close(entry: LedgerEntry): void {
    this.unbound.delete(entry);
    this.undecided.delete(entry);
    this.progressAt = performance.now();
  }

  readonly onChange = (type: string, pod: Field): void => {
    const entry = this.entries.get(
      `${pod.get('metadata', 'namespace').text ?? ''}/${pod.get('metadata', 'name').text ?? ''}`,
    );
    const node = pod.get('spec', 'nodeName').nonEmpty;
    if (!entry) return;
    if (type === 'DELETED' && this.withdrawn.delete(entry)) return;
    if (type === 'DELETED') {
      Object.assign(entry, { node: undefined, reason: undefined, boundAt: undefined, preempted: true });
      this.victims.push({ entry, node: node ?? '' });
      this.close(entry);
    } else if (node !== undefined && this.unbound.has(entry)) {
      Object.assign(entry, { node, boundAt: performance.now() });
      this.close(entry);
    } else if (node === undefined) {
      entry.reason = schedulingCondition(pod)?.get('message').text;
      entry.isNominated = pod.get('status', 'nominatedNodeName').nonEmpty !== undefined;
      if (entry.isNominated) this.undecided.add(entry);
      else if (entry.reason !== undefined && this.undecided.delete(entry)) this.progressAt = performance.now();
    }
  };
}
