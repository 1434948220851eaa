// The flags that --config disables, as settings of the file.
import { parseGoInteger } from '../documents/scalars.js';
import { parseBoolean, REPLACED_BY_CONFIG, type Flag, type Flags } from './flags.js';

export interface SilencedFlag {
  readonly flag: Flag;
  /** The field that takes its place. */
  readonly path: readonly string[];
  /** Absent if the flag's value is not known, or is none that the binary takes. */
  readonly value?: string | number | boolean;
}

function valueOf({ name, value = '', unresolved }: Flag): SilencedFlag['value'] {
  if (unresolved || value === '') return undefined;
  if (name.endsWith('profiling')) return parseBoolean(value);
  if (name === 'kube-api-content-type') return value;
  const number = Number(name === 'kube-api-burst' ? parseGoInteger(value) : value);
  return Number.isFinite(number) ? number : undefined;
}

/** All but --kubeconfig, whose loss changes the scheduler's identity and has a rule of its own. */
export const silencedFlags = (flags: Flags): SilencedFlag[] =>
  [...REPLACED_BY_CONFIG].flatMap(([name, path]) => {
    const flag = name === 'kubeconfig' ? undefined : flags.get(name);
    return flag ? { flag, path, value: valueOf(flag) } : [];
  });
