// What the API server's admission plugins add to a new pod, as far as it bears on where the pod goes.
import type { Field } from '../documents/field.js';
import type { Inventory } from '../documents/objects.js';

const SYSTEM_PRIORITIES = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

/** The fields that change, or the reason for a refusal. */
type AdmissionStep = (spec: Field, inventory: Inventory, namespace: string) => object | string;

const priority: AdmissionStep = (spec, inventory) => {
  if (spec.get('priority').exists) return {};
  const name = spec.get('priorityClassName').nonEmpty;
  const isMeant = (field: Field) =>
    name === undefined ? field.get('globalDefault').value === true : field.get('metadata', 'name').text === name;
  const found = inventory.ofKind('PriorityClass').find(({ field }) => isMeant(field))?.field;
  if (found) {
    const preemptionPolicy = found.get('preemptionPolicy').value ?? spec.get('preemptionPolicy').value;
    return { priority: found.get('value').value ?? 0, preemptionPolicy };
  }
  const value = name === undefined ? 0 : SYSTEM_PRIORITIES.get(name);
  return value === undefined ? `no PriorityClass with name ${name ?? ''} was found` : { priority: value };
};

const runtimeClass: AdmissionStep = (spec, inventory) => {
  const name = spec.get('runtimeClassName').nonEmpty;
  if (name === undefined) return {};
  const found = inventory.named('RuntimeClass', name).at(-1)?.field;
  if (!found) return spec.get('overhead').exists ? {} : `RuntimeClass "${name}" not found`;
  return {
    overhead: found.get('overhead', 'podFixed').value,
    nodeSelector: { ...found.get('scheduling', 'nodeSelector').mapping, ...spec.get('nodeSelector').mapping },
    tolerations: [spec, found.get('scheduling')].flatMap((each) =>
      each.get('tolerations').items.map(({ value }) => value),
    ),
  };
};

const limitRanges: AdmissionStep = (spec, inventory, namespace) => {
  const range = inventory
    .ofKind('LimitRange')
    .flatMap((object) => (object.namespace === namespace ? object.field.get('spec', 'limits').items : []))
    .filter((each) => each.get('type').text === 'Container');
  if (!range.length) return {};
  // Of the fields of a range, each stands in for the one after it.
  const merged = (...keys: string[]) =>
    Object.fromEntries(keys.flatMap((key) => range.flatMap((each) => Object.entries(each.get(key).mapping))));
  const [limits, requests] = [merged('max', 'default'), merged('min', 'max', 'default', 'defaultRequest')];
  const withDefaults = (container: Field) => {
    const own = container.get('resources');
    const resources = {
      ...own.mapping,
      limits: { ...limits, ...own.get('limits').mapping },
      requests: { ...requests, ...own.get('limits').mapping, ...own.get('requests').mapping },
    };
    return { ...container.mapping, resources };
  };
  return Object.fromEntries(
    ['containers', 'initContainers'].map((key) => [key, spec.get(key).items.map(withDefaults)]),
  );
};

/** A pod's spec as a cluster stores it, or why it refuses the pod. One that `isStored` already may only lack its priority. */
export function admitted(spec: Field, inventory: Inventory, namespace: string, isStored: boolean): Field | string {
  let result = spec;
  for (const step of isStored ? [priority] : [priority, runtimeClass, limitRanges]) {
    const changes = step(result, inventory, namespace);
    if (typeof changes === 'string') return changes;
    result = result.with({ ...result.mapping, ...changes });
  }
  return result;
}
