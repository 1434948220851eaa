// Commands that end before all their lines do.
import { isSchedulerProgram } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { commandsIn, type ExecCommand } from './command.js';
import { problemOf } from './flaw.js';
import { partOf, type UnitLine } from './syntax.js';

/** A backslash that was meant to continue its line. Two are what a here-document needs for one. */
const FALSE_CONTINUATION = /(?<!\\)\\(?:[ \t]+#.*)?$|(?<=\s)\\\\$/;
const ARGUMENT = /^["']?--?[a-z]|^\$\{?\w+\}?(\s|$)/;
/** A scheduler without any of these flags exits. */
const CONNECTING = /--(config|kubeconfig|master)\b/;

function withoutFalseContinuation(line: UnitLine): UnitLine {
  const index = line.value.search(FALSE_CONTINUATION);
  return index < 0 ? line : partOf(line, 0, index);
}

function rejoined(command: ExecCommand, unit: string): ExecCommand {
  const { assignment, program } = command;
  const value = [assignment, ...assignment.strays]
    .map(withoutFalseContinuation)
    .reduce((text, line) => text.padEnd(line.at.start - assignment.at.start) + line.value, '');
  return (
    commandsIn({ ...assignment, value }, unit).find((each) => each.program.at.start === program.at.start) ?? command
  );
}

function falseContinuation({ assignment, program }: ExecCommand): Problem | undefined {
  const { value, strays } = assignment;
  const index = value.search(FALSE_CONTINUATION);
  if (index < 0) return undefined;
  const isDoubled = value.startsWith('\\\\', index);
  const flaw = {
    code: 'false-continuation',
    at: partOf(assignment, index).at,
    cause: isDoubled
      ? 'Two backslashes stand for one, and do not continue the line'
      : 'A backslash continues a line only as its last character, and a space follows this one',
    remedy: isDoubled ? 'Write one backslash.' : 'Remove all that follows the backslash on its line.',
    signal: 'flag',
  } as const;
  const matters = isSchedulerProgram(program.text) || strays.some((line) => line.value.includes('scheduler'));
  const consequence = `the program gets it in an argument${strays.length ? ', and does not get the lines below' : ''}`;
  return problemOf(flaw, matters ? 'error' : 'warning', consequence);
}

function lostLine({ assignment: { value, strays }, program, flaw: other }: ExecCommand): Problem | undefined {
  const lost = strays.find((line) => ARGUMENT.test(line.value));
  if (!lost || other) return undefined;
  const flaw = {
    code: 'lost-line',
    at: lost.at,
    cause: 'The command ends above this line, at a blank line or at one without a backslash',
    remedy: 'End each line of ExecStart but the last with a backslash, and leave no blank line between them.',
    values: lost.value.startsWith('${') ? [lost.value] : [],
  };
  const mayConnect = !isSchedulerProgram(program.text) || CONNECTING.test(value) || value.includes('$');
  if (mayConnect || !strays.some((line) => CONNECTING.test(line.value)))
    return problemOf(flaw, 'warning', 'systemd ignores these arguments');
  const consequence = 'systemd ignores these arguments, and the scheduler exits for lack of a kubeconfig';
  return problemOf({ ...flaw, signal: 'no-configuration' }, 'error', consequence);
}

/** A command that fails for it is read as it was meant, so that the slip is reported once. */
export function withLostLines(command: ExecCommand, unit: string): { command: ExecCommand; problems: Problem[] } {
  const problem = falseContinuation(command) ?? lostLine(command);
  return { command: problem?.signal ? rejoined(command, unit) : command, problems: problem ? [problem] : [] };
}
