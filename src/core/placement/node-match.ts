import type { Field } from '../documents/field.js';
import { hasLabels, meets, selects } from '../documents/selector.js';

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const REQUIRED_AFFINITY = [
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
] as const;

export function zoneOf(node: Field): string | undefined {
  const labels = node.get('metadata', 'labels');
  return labels.get(ZONE).nonEmpty ?? labels.get('failure-domain.beta.kubernetes.io/zone').nonEmpty;
}

function matchesTerm(term: Field, node: Field): boolean {
  const fields = term.get('matchFields').items;
  // An empty term matches no node.
  if (!fields.length && !term.get('matchExpressions').items.length) return false;
  return (
    selects(term, node.get('metadata', 'labels')) &&
    fields.every((each) => meets(each, node.get('metadata', 'name').text))
  );
}

/** Whether a pod's node selector and required node affinity allow a node. */
export function allowsNode(spec: Field, node: Field): boolean {
  const required = spec.get(...REQUIRED_AFFINITY);
  return (
    hasLabels(spec.get('nodeSelector'), node.get('metadata', 'labels')) &&
    (!required.exists || required.get('nodeSelectorTerms').items.some((term) => matchesTerm(term, node)))
  );
}

function tolerates(toleration: Field, taint: Field): boolean {
  const agrees = (key: string) => [undefined, taint.get(key).text].includes(toleration.get(key).nonEmpty);
  const valueOf = (field: Field) => field.get('value').text ?? '';
  return (
    agrees('key') &&
    agrees('effect') &&
    (toleration.get('operator').text === 'Exists' || valueOf(toleration) === valueOf(taint))
  );
}

/** The taints that keep a pod with these tolerations off a node. */
export const barringTaints = (node: Field, tolerations: readonly Field[] = []): Field[] =>
  node
    .get('spec', 'taints')
    .items.filter(
      (taint) => taint.get('effect').text !== 'PreferNoSchedule' && !tolerations.some((each) => tolerates(each, taint)),
    );
