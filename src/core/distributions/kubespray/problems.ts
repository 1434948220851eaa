// Variables on which Kubespray's templates fail, or which never reach them.
import { isEqual } from 'es-toolkit/predicate';
import { formatPath, isList, isMapping, type Field } from '../../documents/field.js';
import { describePlace } from '../../documents/locate.js';
import { nearest } from '../../documents/suggest.js';
import type { Problem } from '../../setup/launch.js';
import type { Severity } from '../../statement.js';
import { isFilled, isOpaque, OWN_VARIABLES, type AnsibleVariables } from './variables.js';

export const MAPPINGS = [
  'kube_kubeadm_scheduler_extra_args',
  'kube_scheduler_config_extra_opts',
  'kube_scheduler_client_conn_extra_opts',
  'kube_scheduler_leader_elect_extra_opts',
] as const;
const LISTS = ['kube_scheduler_feature_gates', 'kube_feature_gates', 'scheduler_extra_volumes'] as const;
export const VOLUME_KEYS = ['name', 'hostPath', 'mountPath'];

export const lackingKey = (volume: Field): string | undefined =>
  isOpaque(volume) ? undefined : VOLUME_KEYS.find((key) => volume.get(key).value === undefined);

export function problem(code: string, severity: Severity, at: Field, complaint: string, remedy: string): Problem {
  const path = formatPath(at.path);
  return { code, args: { path }, severity, at, message: `${path} ${complaint}.`, remedy, values: [at.text] };
}

function judgeTypes(variables: AnsibleVariables): Problem[] {
  const known = (names: readonly Parameters<AnsibleVariables['get']>[0][]) =>
    names.map((name) => variables.get(name)).filter((at) => !isOpaque(at));
  const fails = "or Kubespray's template fails";
  return [
    ...known(MAPPINGS)
      .filter((at) => at.value === null || (isFilled(at) && !isMapping(at.value)))
      .map((at) =>
        problem(
          'not-a-mapping',
          'error',
          at,
          `must be a mapping, ${fails}`,
          'Write each as name: value, or {} for none.',
        ),
      ),
    ...known(LISTS)
      .filter((at) => isFilled(at) && !isList(at.value))
      .map((at) =>
        problem('not-a-list', 'error', at, 'must be a list, or Kubespray garbles it', 'Start each item with "- ".'),
      ),
    ...known(['kube_scheduler_feature_gates', 'kube_feature_gates'])
      .flatMap(({ items }) => items.filter(({ value }) => isMapping(value)))
      .map((at) =>
        problem(
          'not-a-string',
          'error',
          at,
          'must be a string, or Kubespray garbles it',
          'Write Name=true or Name=false.',
        ),
      ),
    ...variables.get('scheduler_extra_volumes').items.flatMap((volume) => {
      const key = lackingKey(volume);
      return key
        ? problem(
            'incomplete-volume',
            'error',
            volume,
            `needs ${key}, ${fails}`,
            'Give it name, hostPath and mountPath.',
          )
        : [];
    }),
  ];
}

/** Ansible does not merge lists or mappings. To override a group's value for one host is usual, and no fault. */
function judgeReplaced(variables: AnsibleVariables): Problem[] {
  return OWN_VARIABLES.flatMap((name) => {
    const [winner, ...earlier] = variables.definitions(name).reverse();
    const isLost = (at: Field) => isFilled(at) && at.text === undefined && !isEqual(at.value, winner?.value);
    const complaint = `is replaced as a whole by the one at ${winner ? describePlace(winner) : ''}`;
    return earlier.filter(isLost).map((at) => problem('replaced', 'warning', at, complaint, 'Merge the two by hand.'));
  });
}

/** A variable that nothing reads is no fault to Ansible. One that another value refers to is the user's own. */
function judgeMisspelt({ layers }: AnsibleVariables): Problem[] {
  const isReferredTo = (name: string) =>
    layers.some((layer) => layer.leaves.some((leaf) => isOpaque(leaf) && leaf.text?.includes(name)));
  return layers
    .flatMap(({ entries }) => entries)
    .flatMap(([name, at]) => {
      if (!name.includes('scheduler') || !isFilled(at)) return [];
      const isForArgs = /^(kube_|kubeadm_)?scheduler_(extra_args|custom_flags)$/.test(name);
      const meant = isForArgs ? 'kube_kubeadm_scheduler_extra_args' : nearest(name, OWN_VARIABLES);
      if (meant === undefined || meant === name || isReferredTo(name)) return [];
      return problem('unknown-variable', 'warning', at, 'is not read by Kubespray', `Did you mean ${meant}?`);
    });
}

export const judgeVariables = (variables: AnsibleVariables, isCommon: boolean): Problem[] => [
  ...judgeTypes(variables),
  ...(isCommon ? judgeReplaced(variables) : []),
  ...judgeMisspelt(variables),
];
