// What the disruption controller would say. The scheduler spares the pods of a budget that allows no more disruption.
import type { Field } from '../documents/field.js';
import { groupBy, type KubeObject } from '../documents/objects.js';
import { selects } from '../documents/selector.js';
import type { PlannedPod } from './start.js';

export interface Budget {
  readonly object: KubeObject;
  readonly pods: readonly PlannedPod[];
}

/** The budgets that cover any pod. */
export function budgetsOver(objects: readonly KubeObject[], all: readonly PlannedPod[]): Budget[] {
  const byNamespace = groupBy(all, ({ object }) => object.namespace);
  return objects.flatMap((object) => {
    const selector = object.field.get('spec', 'selector');
    const near = selector.exists ? (byNamespace.get(object.namespace) ?? []) : [];
    const pods = near.filter((pod) => selects(selector, pod.object.field.get('metadata', 'labels')));
    return pods.length ? { object, pods } : [];
  });
}

/** A pod is taken to be healthy once it is on a node. */
export function disruptionsAllowed({ object, pods }: Budget, isOnNode: (pod: PlannedPod) => boolean): number {
  const scaled = ({ number, text = '0' }: Field) => number ?? Math.ceil((parseInt(text, 10) * pods.length) / 100);
  const [least, most] = [object.field.get('spec', 'minAvailable'), object.field.get('spec', 'maxUnavailable')];
  const desired = most.exists ? Math.max(0, pods.length - scaled(most)) : scaled(least);
  return Math.max(0, pods.filter(isOnNode).length - desired);
}
