// Which objects a scope has, beyond those that its files define.
import { DISTRIBUTIONS } from '../distributions/index.js';
import { Inventory, keyOfObject, type KubeObject } from '../documents/objects.js';
import type { NodeFiles } from '../setup/files.js';
import { isMirrorPod, type Workload } from '../setup/workload.js';

/** The cluster's objects that the input does not replace. */
export function underlay(live: readonly KubeObject[], local: readonly KubeObject[], namespace: string): KubeObject[] {
  const replaced = new Set(local.flatMap((object) => [keyOfObject(object), keyOfObject(object, namespace)]));
  const pods = local.filter(({ kind }) => kind === 'Pod');
  return live.filter(
    (object) =>
      !replaced.has(keyOfObject(object)) &&
      !(isMirrorPod(object) && pods.some(({ name }) => object.name.startsWith(`${name}-`))),
  );
}

/** The objects, with those that an operator creates for them and that are not among them. */
export function withImplied(inventory: Inventory, namespace: string, isAlternative: boolean): Inventory {
  const { objects, givenNamespace } = inventory;
  const implied = DISTRIBUTIONS.flatMap(({ implies }) => implies?.(inventory, isAlternative) ?? []);
  return implied.length
    ? new Inventory([...underlay(implied, objects, namespace), ...objects], givenNamespace)
    : inventory;
}

/** On a node, the kubelet runs what is in its folder, and no copy that lies elsewhere. */
export function withoutStrayCopies(workloads: readonly Workload[], node: NodeFiles): Workload[] {
  const running = new Set(
    workloads.flatMap(({ staticPod, object }) => (staticPod?.inKubeletFolder ? object.name : [])),
  );
  const isStray = ({ staticPod, object, spec }: Workload) =>
    staticPod?.inKubeletFolder === false && running.has(object.name) && node.pathOf(spec.document.source);
  return workloads.filter((workload) => !isStray(workload));
}
