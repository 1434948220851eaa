// The command line of k0s itself, which decides where its scheduler's files are and whether there is a scheduler.
import type { Field } from '../../documents/field.js';
import type { Argument } from '../../setup/argv.js';
import { parseBoolean } from '../../setup/flags.js';
import { valuesOfFlag } from '../arguments.js';

/** A list whose items are one word each. */
export const wordsOfList = (list: Field): Argument[] =>
  list.items.map((at) => ({ text: at.scalar ?? '', at, entry: at }));

/** A list whose items are joined and given to a shell, so that one may hold a flag and its value. */
export const wordsForShell = (list: Field): Argument[] =>
  list.items.flatMap((at) => (at.scalar?.match(/\S+/g) ?? []).map((word) => ({ text: word.replace(/["']/g, ''), at })));

export function isSwitchedOn(words: readonly Argument[], name: string): boolean {
  const last = words.findLast(({ text }) => text.split('=')[0] === name);
  return last !== undefined && parseBoolean(last.text.split('=')[1] ?? 'true') === true;
}

export const disablesScheduler = (words: readonly Argument[]): boolean =>
  valuesOfFlag(words, '--disable-components').some(({ text }) => text.split(',').includes('kube-scheduler'));

/** The items of a list of words that pass a flag. */
export function itemsOfFlag(list: Field, name: string): Field[] {
  return list.items.flatMap((item, index, all) => {
    if (item.text?.split('=')[0] !== `--${name}`) return [];
    const next = item.text.includes('=') ? undefined : all[index + 1];
    return next && !next.scalar?.startsWith('-') ? [item, next] : [item];
  });
}
