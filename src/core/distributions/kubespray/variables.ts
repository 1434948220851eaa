// The variables of one control plane node, as Ansible settles them.
import type { Field } from '../../documents/field.js';
import { isSecretName } from '../../documents/secrets/names.js';

/** The variables that only the scheduler has. */
export const OWN_VARIABLES = [
  'kube_scheduler_profiles',
  'kube_scheduler_extenders',
  'kube_scheduler_config_extra_opts',
  'kube_scheduler_client_conn_extra_opts',
  'kube_scheduler_leader_elect_extra_opts',
  'kube_scheduler_leader_elect_lease_duration',
  'kube_scheduler_leader_elect_renew_deadline',
  'kube_kubeadm_scheduler_extra_args',
  'kube_scheduler_feature_gates',
  'kube_scheduler_bind_address',
  'scheduler_extra_volumes',
] as const;

type VariableName =
  | (typeof OWN_VARIABLES)[number]
  | 'kube_version'
  | 'kube_feature_gates'
  | 'kube_profiling'
  | 'kube_config_dir'
  | 'kubeadm_patches'
  | 'dns_domain'
  | 'cluster_name'
  | 'tls_min_version'
  | 'tls_cipher_suites';

export const CONFIG_DIR = '/etc/kubernetes';

const REFERENCE = /\{\{\s*(\w+)\s*\}\}/g;
/** Variables may refer to each other in a circle. */
const MAX_REFERENCES = 4;

/** Whether only Ansible can tell a value: it is a template, or is encrypted. */
export const isOpaque = ({ text = '' }: Field): boolean => /\{[{%]|««|^\$ANSIBLE_VAULT/.test(text);

export const isFilled = (at: Field): boolean => at.items.length + at.entries.length > 0 || at.nonEmpty !== undefined;

const asPython = ({ value, scalar = '' }: Field) => (value === true ? 'True' : value === false ? 'False' : scalar);

export class AnsibleVariables {
  constructor(
    /** Mappings of variables. A later one replaces the whole value that an earlier one gives. */
    readonly layers: readonly Field[],
    /** The one to which a new variable is added. */
    readonly home: Field,
  ) {}

  definitions(name: string): Field[] {
    return this.layers.map((layer) => layer.get(name)).filter(({ value }) => value !== undefined);
  }

  /** Where a variable has its value, or would be given one. */
  get(name: VariableName): Field {
    let at = this.definitions(name).at(-1) ?? this.home.get(name);
    for (let count = 0; count < MAX_REFERENCES; count++) {
      const [reference] = at.text?.matchAll(REFERENCE) ?? [];
      const other = reference?.[0] === at.text ? this.definitions(reference?.[1] ?? '').at(-1) : undefined;
      at = other ?? at;
    }
    return at;
  }

  /** A scalar as a template prints it, with plain references filled in. */
  printed(at: Field): string {
    return asPython(at).replace(REFERENCE, (written, name: string) => {
      const other = this.definitions(name).at(-1);
      if (!other) return name === 'kube_config_dir' ? CONFIG_DIR : written;
      return other.scalar === undefined || isSecretName(name) ? written : asPython(other);
    });
  }
}
