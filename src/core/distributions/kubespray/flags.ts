// The extraArgs that Kubespray's template gives kubeadm, and how the variables change them.
import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { editsToward } from '../../documents/toward.js';
import type { Argument } from '../../setup/argv.js';
import type { Amendment, Wiring } from '../../setup/launch.js';
import { ownArguments } from '../arguments.js';
import { isFilled, isOpaque, type AnsibleVariables } from './variables.js';

export interface ExtraArg {
  readonly name: string;
  readonly value: string;
  readonly at: Field;
  /** What it stands for on the command line, at the places that cause it. */
  readonly words: readonly Argument[];
}

/** In the template's order. `at` is the place of those that no variable sets. */
export function extraArgsOf(variables: AnsibleVariables, config: string, at: Field): ExtraArg[] {
  const word = (name: string, value: string, from: Field, entry?: Field) => ({
    text: `--${name}=${value}`,
    at: from,
    entry,
    setting: formatPath(from.path),
  });
  const given = (name: string, from: Field, entry?: Field, value = variables.printed(from)): ExtraArg => ({
    name,
    value,
    at: from,
    words: [word(name, value, from, entry)],
  });
  const own = (name: string, value: string): ExtraArg => ({
    name,
    value,
    at,
    words: ownArguments({ [name]: value }, at),
  });
  const itemsOf = (list: Field) => (isOpaque(list) ? [list] : list.items);
  const joined = (list: Field) => itemsOf(list).map((item) => variables.printed(item));

  const [address, profiling] = [variables.get('kube_scheduler_bind_address'), variables.get('kube_profiling')];
  const gates = [variables.get('kube_scheduler_feature_gates'), variables.get('kube_feature_gates')].find(isFilled);
  const [version, suites] = [variables.get('tls_min_version'), variables.get('tls_cipher_suites')];
  // The gates are joined into one flag, which means the same. Apart, each leads to its own line.
  const gateWords = (list: Field) =>
    itemsOf(list).map((item) => word('feature-gates', variables.printed(item), item, item));
  // Other components have kube_profiling and the TLS settings too, so those have no entry that a fix may remove.
  return [
    address.exists ? given('bind-address', address, address) : own('bind-address', '::'),
    own('config', config),
    ...(gates ? [{ name: 'feature-gates', value: joined(gates).join(), at: gates, words: gateWords(gates) }] : []),
    profiling.exists ? given('profiling', profiling) : own('profiling', 'False'),
    ...variables.get('kube_kubeadm_scheduler_extra_args').entries.map(([name, entry]) => given(name, entry, entry)),
    ...(version.exists ? [given('tls-min-version', version)] : []),
    ...(suites.exists ? [given('tls-cipher-suites', suites, undefined, joined(suites).join())] : []),
  ];
}

/** A variable whose value is not known is not written over. */
const amendment = (summary: string, variable: Field, edits: Edit[]): Amendment =>
  isOpaque(variable) ? { summary } : { summary, edits };

export function wiringOf(variables: AnsibleVariables): Wiring {
  const [extraArgs, volumes] = [
    variables.get('kube_kubeadm_scheduler_extra_args'),
    variables.get('scheduler_extra_volumes'),
  ];
  const set = (at: Field, value: unknown) => amendment(`Set ${formatPath(at.path)}`, at, editsToward(at, value));
  return {
    flag(name, value) {
      const entry = extraArgs.get(name);
      // These come after the further flags, and so beat them.
      const [version, suites] = [variables.get('tls_min_version'), variables.get('tls_cipher_suites')];
      if (name === 'tls-min-version' && version.exists) return set(version, value);
      if (name === 'tls-cipher-suites' && suites.exists) return set(suites, value.split(','));
      if (name === 'bind-address' && !entry.exists) return set(variables.get('kube_scheduler_bind_address'), value);
      if (name === 'feature-gates' && !entry.exists)
        return set(variables.get('kube_scheduler_feature_gates'), value.split(','));
      const edits = entry.scalar === value ? [] : editsToward(entry, value);
      return amendment(`Set ${name} in kube_kubeadm_scheduler_extra_args`, extraArgs, edits);
    },
    mount(hostPath, mountPath) {
      const words =
        posix
          .basename(mountPath)
          .toLowerCase()
          .match(/[a-z\d]+/g) ?? [];
      const name = ['extra', volumes.items.length + 1, ...words.slice(0, 1)].join('-').slice(0, 63);
      const value = { name, hostPath, mountPath, readOnly: true };
      const edit: Edit = volumes.items.length
        ? { op: 'append', at: volumes, value }
        : { op: 'set', at: volumes, value: [value] };
      return amendment(`Add ${hostPath} to scheduler_extra_volumes`, volumes, [edit]);
    },
  };
}
