// The variables in a command, and those that systemd does not put in as they were meant.
import { isSchedulerProgram, type Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import type { ExecCommand } from './command.js';
import type { UnitEnvironment } from './environment.js';
import { problemOf } from './flaw.js';
import type { UnitWord } from './syntax.js';

const referencesIn = ({ text }: UnitWord) =>
  [...text.matchAll(/\$\$|\$(\{?)(\w+)/g)].flatMap(({ 0: written, 1: brace, 2: name }) =>
    name ? { name, isBraced: brace === '{', isWholeWord: written === text } : [],
  );

function lostValues(word: UnitWord, environment: UnitEnvironment): Problem[] {
  return referencesIn(word).flatMap(({ name, isBraced }) => {
    const ignored = environment.ignored.get(name);
    if (ignored) return problemOf(ignored, 'warning', 'systemd ignores this');
    if (!isBraced || !word.text.startsWith('-') || !environment.isUnset(name)) return [];
    const flaw = {
      code: 'unset-variable',
      at: word.at,
      cause: `Nothing sets ${name}`,
      remedy: 'Set it, or remove the flag.',
    };
    return problemOf(flaw, 'warning', 'systemd puts nothing in its place');
  });
}

/** The problem of a variable that is set, and is written where systemd does not look for one. */
function unexpanded(word: UnitWord, { prefixes, program }: ExecCommand, { variables }: UnitEnvironment): Problem[] {
  const [isProgram, isOff] = [word === program, prefixes.includes(':')];
  const name = referencesIn(word).find(
    (each) => variables.has(each.name) && (isProgram || isOff || !(each.isBraced || each.isWholeWord)),
  )?.name;
  // A script has its own shell, which expands what systemd leaves.
  if (name === undefined || /\s/.test(word.text) || prefixes.includes('|')) return [];
  const [cause, remedy] = isProgram
    ? ['The program may not hold a variable', 'Write its absolute path.']
    : isOff
      ? ['The prefix : turns variables off', 'Remove the : before the program.']
      : [`Within a word, only \${${name}} is a variable`, `Write \${${name}}.`];
  const flaw = { code: 'unexpanded-variable', at: word.at, cause, remedy };
  const matters = isProgram || isSchedulerProgram(program.text) || word.text.includes('scheduler');
  return [problemOf(flaw, matters ? 'error' : 'warning', `systemd does not put in the value of ${name}`)];
}

/** The words of a command with its variables put in. One that systemd would leave is put in too, and reported. */
export function withVariables(
  command: ExecCommand,
  environment: UnitEnvironment,
): { words: Argument[]; problems: Problem[] } {
  const { prefixes, program, args } = command;
  const problems: Problem[] = [];
  const words = [program, ...args].flatMap((word) => {
    const left = unexpanded(word, command, environment);
    problems.push(...lostValues(word, environment), ...left);
    if (!left.length) return word === program || prefixes.includes(':') ? word : environment.expand(word);
    return environment.expand({
      ...word,
      text: /^\$\w+$/.test(word.text) ? word.text : word.text.replace(/\$(\w+)/g, '${$1}'),
    });
  });
  return { words, problems };
}
