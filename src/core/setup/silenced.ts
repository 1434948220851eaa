// The flags that --config disables, as settings of the file.
import { commentsOfItem } from '../documents/comments.js';
import type { Edit } from '../documents/edit.js';
import { parseGoInteger } from '../documents/scalars.js';
import { parseBoolean, removeFlag, REPLACED_BY_CONFIG, type Flag, type Flags } from './flags.js';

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

/** The comments that are about a flag. */
export const commentsOfFlag = ({ words }: Flag): string[] =>
  words.flatMap(({ entry }) => (entry ? commentsOfItem(entry) : []));

/** Takes out a flag whose comments are written again elsewhere. */
export const moveFlagOut = (flag: Flag): Edit[] | undefined =>
  removeFlag(flag)?.map((edit) => ({ op: 'remove', at: edit.at, isMoved: true }));
