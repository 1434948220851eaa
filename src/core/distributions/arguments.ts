import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import type { Argument } from '../setup/argv.js';

export const nameOfArgument = ({ text }: Argument): string => /^-*([^=]*)/.exec(text)?.[1] ?? '';

export const CONTROL_PLANE_LABELS = { component: 'kube-scheduler', tier: 'control-plane' };

export function kubeconfigFlags(path: string): Record<string, string> {
  return { kubeconfig: path, 'authentication-kubeconfig': path, 'authorization-kubeconfig': path };
}

/** The text of a setting with its place, if it is set. */
export const settingAt = (at: Field | undefined): Argument | undefined =>
  at?.nonEmpty === undefined ? undefined : { text: at.nonEmpty, at };

/** The flags that a distribution passes. */
export function ownArguments(flags: Readonly<Record<string, string>>, at: Place): Argument[] {
  return Object.entries(flags).map(([name, value]) => ({ text: `--${name}=${value}`, at, byDistribution: true }));
}

/** A distribution's defaults, less those that the user replaces, and then the user's. */
export function overDefaults(
  defaults: Readonly<Record<string, string>>,
  given: readonly Argument[],
  at: Place,
): Argument[] {
  const replaced = new Set(given.map(nameOfArgument));
  return [...ownArguments(defaults, at).filter((argument) => !replaced.has(nameOfArgument(argument))), ...given];
}

/** `extraArgs` as a map, or as a list of `{name, value}`. The distribution adds the dashes. */
export function namedArguments(extraArgs: Field): Argument[] {
  return [
    ...extraArgs.entries.flatMap(([name, entry]): Argument[] =>
      entry.items.length
        ? entry.items.map((at) => ({ text: `--${name}=${at.scalar ?? ''}`, at, entry: at }))
        : [{ text: `--${name}=${entry.scalar ?? ''}`, at: entry, entry }],
    ),
    ...extraArgs.items.map((entry) => ({
      text: `--${entry.get('name').scalar ?? entry.scalar ?? ''}=${entry.get('value').scalar ?? ''}`,
      at: entry,
      entry,
    })),
  ];
}

/** Each value of a flag, written as `--name=value` or as two words. */
export function valuesOfFlag(words: readonly Argument[], ...names: string[]): Argument[] {
  return words.flatMap((word, index) => {
    const [flag = '', text] = word.text.split(/=(.*)/s);
    if (!names.includes(flag)) return [];
    return text === undefined ? (words[index + 1] ?? []) : { ...word, text };
  });
}
