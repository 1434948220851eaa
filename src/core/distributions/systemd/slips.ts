// Commands that systemd accepts, but not as they were meant.
import { hasMarkedPlaceholder } from '../../documents/placeholders.js';
import { isSchedulerProgram, type Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { commandsIn, type ExecCommand } from './command.js';
import type { UnitEnvironment } from './environment.js';
import { problemOf } from './flaw.js';
import { partOf, type UnitLine, type UnitWord } from './syntax.js';

/** A backslash that was meant to continue its line. Two are what a here-document needs for one. */
const FALSE_CONTINUATION = /(?<!\\)\\(?:[ \t]+#.*)?$|(?<=\s)\\\\$/;

function withoutFalseContinuation(line: UnitLine): UnitLine {
  const index = line.value.search(FALSE_CONTINUATION);
  return index < 0 ? line : partOf(line, 0, index);
}

/** A command whose line ends too early. If it has a backslash at that place, it is read as it was meant. */
export function withLostLines(command: ExecCommand, unit: string): { command: ExecCommand; problems: Problem[] } {
  const { assignment } = command;
  const { value, at, strays } = assignment;
  const index = value.search(FALSE_CONTINUATION);
  if (index < 0) {
    const lost = strays.find((line) => /^["']?--?[a-z]|^\$\{?\w+\}?(\s|$)/.test(line.value));
    const cause = 'The command ends above this line, at a blank line or at one without a backslash';
    const remedy = 'End each line of ExecStart but the last with a backslash, and leave no blank line between them.';
    const flaw = lost && { code: 'lost-line', at: lost.at, cause, remedy };
    return { command, problems: flaw ? [problemOf(flaw, 'warning', 'systemd ignores these arguments')] : [] };
  }
  const whole = [assignment, ...strays]
    .map(withoutFalseContinuation)
    .reduce((text, line) => text.padEnd(line.at.start - at.start) + line.value, '');
  const meant = commandsIn({ ...assignment, value: whole }, unit).find(
    ({ program }) => program.at.start === command.program.at.start,
  );
  const isDoubled = value.endsWith('\\\\') && index === value.length - 2;
  const flaw = {
    code: 'false-continuation',
    at: partOf(assignment, index).at,
    cause: isDoubled
      ? 'Two backslashes stand for one, and do not continue the line'
      : 'A backslash continues a line only as its last character, and a space follows this one',
    remedy: isDoubled ? 'Write one backslash.' : 'Remove all that follows the backslash on its line.',
    signal: 'flag',
  } as const;
  const matters = isSchedulerProgram(command.program.text) || strays.some((line) => line.value.includes('scheduler'));
  const consequence = `the program gets it in an argument${strays.length ? ', and does not get the lines below' : ''}`;
  return { command: meant ?? command, problems: [problemOf(flaw, matters ? 'error' : 'warning', consequence)] };
}

/** The words of a command with its variables put in. One that systemd would leave out is put in too, and reported. */
export function withVariables(
  { prefixes, program, args }: ExecCommand,
  environment: UnitEnvironment,
  isPlaceholder: (name: string) => boolean,
): { words: Argument[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const { variables } = environment;
  const expands = !prefixes.includes(':');
  const expand = (word: UnitWord, isProgram: boolean): Argument[] => {
    const references = [...word.text.matchAll(/\$\$|\$(\{?)(\w+)/g)];
    for (const { 1: brace, 2: name = '' } of references) {
      const ignored = environment.ignored.get(name);
      const isEmptied = brace && word.text.startsWith('-') && environment.isComplete && !isPlaceholder(name);
      const unset = {
        code: 'unset-variable',
        at: word.at,
        cause: `Nothing sets ${name}`,
        remedy: 'Set it, or remove the flag.',
      };
      if (ignored) problems.push(problemOf(ignored, 'warning', 'systemd ignores this'));
      else if (isEmptied && !variables.has(name))
        problems.push(problemOf(unset, 'warning', 'systemd puts nothing in its place'));
    }
    // A script has its own shell, which expands what systemd leaves.
    const isScript = /\s/.test(word.text) || prefixes.includes('|');
    const left = references.find(
      ({ 0: written, 1: brace, 2: name = '' }) =>
        variables.has(name) && !isScript && (isProgram || !expands || (!brace && written !== word.text)),
    )?.[2];
    if (left === undefined) return expands && !isProgram ? environment.expand(word, isPlaceholder) : [word];
    const [cause, remedy] = isProgram
      ? ['The program may not hold a variable', 'Write its absolute path.']
      : expands
        ? [`Within a word, only \${${left}} is a variable`, `Write \${${left}}.`]
        : ['The prefix : turns variables off', 'Remove the : before the program.'];
    const flaw = { code: 'unexpanded-variable', at: word.at, cause, remedy };
    const matters = isProgram || isSchedulerProgram(program.text) || word.text.includes('scheduler');
    problems.push(problemOf(flaw, matters ? 'error' : 'warning', `systemd does not put in the value of ${left}`));
    const text = /^\$\w+$/.test(word.text) ? word.text : word.text.replace(/\$(\w+)/g, '${$1}');
    return environment.expand({ ...word, text }, isPlaceholder);
  };
  const words = [program, ...args].flatMap((word) => expand(word, word === program));
  return { words, problems };
}

/** The arguments of a scheduler, less comments and settings that systemd takes for more of them. */
export function withoutSwallowed(words: readonly Argument[]): { args: Argument[]; problems: Problem[] } {
  const [args, problems]: [Argument[], Problem[]] = [[], []];
  let swallowedLine: { source: unknown; end: number } | undefined;
  for (const word of words) {
    const { at } = word;
    if (!('start' in at)) continue;
    const { source, start } = at;
    if (source === swallowedLine?.source && start < swallowedLine.end) continue;
    const isComment = /^(\\ )?#/.test(source.text.slice(start, start + 3));
    const startsLine = /\n[ \t]*$/.test(source.text.slice(0, start));
    const isSetting =
      startsLine && /^[A-Z][a-z][A-Za-z]+=|^\[[A-Z]\w+\]$/.test(word.text) && source.text.startsWith(word.text, start);
    if (hasMarkedPlaceholder(word.text) || !(isComment || isSetting)) {
      args.push(word);
      continue;
    }
    swallowedLine = { source, end: start + source.text.slice(start).search(/\n|$/) };
    const [code, cause, remedy] = isComment
      ? ['inline-comment', 'A # starts a comment only at the start of a line', 'Give the comment a line of its own.']
      : ['continued-too-far', 'The last line of ExecStart ends with a backslash', 'Remove that backslash.'];
    const consequence = 'the scheduler gets this as an argument, and exits at start';
    problems.push(problemOf({ code, at, cause, remedy, signal: 'flag' }, 'error', consequence));
  }
  return { args, problems };
}
