import posix from 'path-browserify';
import type { Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';

/** One word of a command line. */
export interface Argument {
  readonly text: string;
  readonly at: Place;
  /** The list item or map entry that holds this word and nothing else. */
  readonly entry?: Field;
  /** The launcher's field or variable that becomes this word, where the user does not write a flag. */
  readonly setting?: string;
  /** The distribution passes it, and the user did not write it. */
  readonly byDistribution?: boolean;
  /** It holds a variable whose value the input does not show. */
  readonly unresolved?: boolean;
}

/** A variable's value; `null` when it is set to something that the input does not show. */
export type Variables = (name: string) => string | null | undefined;

/** Kubernetes' `$(VAR)`: `$$` escapes, and a reference to an unset variable stays as it is. */
export function expandReferences(text: string, variables: Variables): { text: string; unresolved: boolean } {
  let unresolved = false;
  const expanded = text.replace(/\$\$|\$\(([^()]*)\)/g, (written, name: string | undefined) => {
    if (name === undefined) return '$';
    const value = variables(name);
    unresolved ||= value === null;
    return value ?? written;
  });
  return { text: expanded, unresolved };
}

const SHELL_PIECE = /\\([^])|'([^']*)'|"((?:[^"\\]|\\[^])*)"|([ \t\r]+)|(&&|[;\n])|(\d?>>?&?[ \t]*[^\s;&|]+)|([^])/y;

/**
 * The commands of a script that is a plain sequence, as words. Nothing, if it needs a real shell: a pipe, a
 * substitution, a condition. `$VAR` is left in its word.
 */
export function shellCommands(script: string): string[][] | undefined {
  const commands: string[][] = [[]];
  let word: string | undefined;
  const endWord = () => {
    if (word !== undefined) commands.at(-1)?.push(word);
    word = undefined;
  };
  const pieces = new RegExp(SHELL_PIECE);
  for (let piece; (piece = pieces.exec(script));) {
    const [, escaped, single, double, space, separator, redirection, other] = piece;
    // A comment starts only where a word would, and runs to the end of its line.
    if (other === '#' && word === undefined) {
      pieces.lastIndex += script.slice(pieces.lastIndex).search(/\n|$/);
      continue;
    }
    if (other !== undefined && /['"`|&()<>\\]/.test(other)) return undefined;
    if (double !== undefined && /`|\$\(/.test(double)) return undefined;
    if (space ?? separator ?? redirection) endWord();
    else if (escaped !== '\n') word = (word ?? '') + (escaped ?? single ?? other ?? unescapeQuoted(double ?? ''));
    if (separator) commands.push([]);
  }
  endWord();
  const plain = commands.filter((words) => words.length);
  return plain.some(([first = '']) => /^(if|for|while|until|case|cd|\{)$/.test(first)) ? undefined : plain;
}

/** A word for a shell command. */
export const quoted = (word: string): string =>
  /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

const unescapeQuoted = (text: string) => text.replace(/\\\n/g, '').replace(/\\(["\\$`])/g, '$1');

/** Programs that start the program named by their first plain argument. */
const WRAPPERS = /^(go-runner|kube-log-runner|hyperkube|env|exec|tini|dumb-init)$/;

/** The command that finally runs, behind wrappers and `sh -c`. Nothing, if a script is too much to follow. */
export function innermostCommand(argv: readonly Argument[], variables: Variables): readonly Argument[] | undefined {
  const [first, ...rest] = argv;
  const program = posix.basename(first?.text ?? '');
  if (WRAPPERS.test(program) || /^\w+=/.test(first?.text ?? '')) {
    const start = rest.findIndex(({ text }) => !text.startsWith('-'));
    return start < 0 ? argv : innermostCommand(rest.slice(start), variables);
  }
  const option = /^(ba|da|a)?sh$/.test(program) ? rest.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text)) : -1;
  const script = option < 0 ? undefined : rest[option + 1];
  if (!script) return argv;
  const commands = shellCommands(script.text);
  const words = commands?.find((each) => each.slice(0, 2).some(isSchedulerProgram)) ?? commands?.at(-1);
  const expanded = words?.map((word): Argument => {
    const text = word.replace(
      /\$\{(\w+)\}|\$(\w+)/g,
      (written, a?: string, b?: string) => variables(a ?? b ?? '') ?? written,
    );
    return { text, at: script.at, unresolved: text.includes('$') };
  });
  return expanded && innermostCommand(expanded, variables);
}

export const isSchedulerProgram = (path: string): boolean => posix.basename(path) === 'kube-scheduler';

/** Replaces text in the field that an argument was written in, if it stands there literally. */
export function rewriteArgument({ entry }: Argument, from: string, to: string): Edit[] | undefined {
  const at = entry?.text === undefined ? entry?.get(entry.get('arg').exists ? 'arg' : 'value') : entry;
  const index = at?.text?.lastIndexOf(from) ?? -1;
  if (at?.text === undefined || index < 0) return undefined;
  return [{ op: 'set', at, value: at.text.slice(0, index) + to + at.text.slice(index + from.length) }];
}
