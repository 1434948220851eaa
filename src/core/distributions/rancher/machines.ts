// Which control plane machines of a Rancher cluster a machineLabelSelector selects.
import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { labelIn, requirementTest, type Labels } from '../../documents/selector.js';

export const CONTROL_PLANE_ROLE = 'rke.cattle.io/control-plane-role';
const ROLES = { etcdRole: 'rke.cattle.io/etcd-role', workerRole: 'rke.cattle.io/worker-role' };

/** The control plane machines of one pool, or those of a cluster whose machines are registered by hand. */
export interface MachineGroup {
  readonly pool?: string;
  readonly labels: Labels;
  /** Whether a label that is not among these may be on a machine all the same. */
  readonly mayHave: (key: string) => boolean;
}

export function machineGroupsOf({ name }: KubeObject, pools: Field): MachineGroup[] {
  const common = {
    [CONTROL_PLANE_ROLE]: 'true',
    'cluster.x-k8s.io/cluster-name': name,
    'rke.cattle.io/cluster-name': name,
  };
  const groups = pools.items
    .filter((pool) => pool.get('controlPlaneRole').value)
    .map((pool): MachineGroup => {
      const roles = Object.entries(ROLES).filter(([key]) => pool.get(key).value);
      return {
        pool: pool.get('name').text ?? '',
        labels: {
          ...common,
          'cattle.io/os': 'linux',
          'rke.cattle.io/rke-machine-pool-name': pool.get('name').text,
          ...Object.fromEntries(roles.map(([, label]) => [label, 'true'])),
          ...pool.get('labels').mapping,
        },
        mayHave: (key) => /(cattle|x-k8s)\.io\/|^machine-template-hash$/.test(key) && !key.endsWith('-role'),
      };
    });
  return groups.length ? groups : [{ labels: common, mayHave: () => true }];
}

/** Whether an entry of machineSelectorConfig or machineSelectorFiles is for these machines. Nothing, if not known. */
export function isSelected({ labels, mayHave }: MachineGroup, entry: Field): boolean | undefined {
  const selector = entry.get('machineLabelSelector');
  const requirements = [
    ...selector
      .get('matchLabels')
      .entries.map(([key, at]) => ({ key, at, test: (value: string | undefined) => value === at.scalar })),
    ...selector
      .get('matchExpressions')
      .items.map((at) => ({ key: at.get('key').text ?? '', at, test: requirementTest(at) })),
  ];
  const answers = requirements.map(({ key, at, test }) => {
    const value = labelIn(labels, key);
    const isOpen = [key, value, ...at.leaves.map(({ text }) => text)].some(hasPlaceholder);
    return isOpen || (value === undefined && mayHave(key)) ? undefined : test(value);
  });
  return answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
}
