// Comments and settings that systemd takes for more arguments.
import { spanOf } from '../../documents/locate.js';
import type { Span } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { hasMarkedPlaceholder } from '../../documents/placeholders.js';
import { problemOf, type UnitFlaw } from './flaw.js';

const SETTING = /^[A-Z][a-z][A-Za-z]+=|^\[[A-Z]\w+\]$/;

function flawOf({ text }: Argument, at: Span, before: Argument | undefined): UnitFlaw | undefined {
  const { source, start } = at;
  if (hasMarkedPlaceholder(text)) return undefined;
  if (/^(\\ )?#/.test(source.text.slice(start, start + 3))) {
    const cause = 'A # starts a comment only at the start of a line';
    return { code: 'inline-comment', at, cause, remedy: 'Give the comment a line of its own.' };
  }
  // The value of --feature-gates looks like a setting.
  const mayBeValue = /^--[\w-]+$/.test(before?.text ?? '');
  if (mayBeValue || !SETTING.test(text) || !source.text.startsWith(text, start)) return undefined;
  const cause = 'The last line of ExecStart ends with a backslash';
  const startsLine = !source.text.slice(source.text.lastIndexOf('\n', start), start).trim();
  return startsLine ? { code: 'continued-too-far', at, cause, remedy: 'Remove that backslash.' } : undefined;
}

/** The arguments that were meant for a scheduler, and a problem for each line with other words. */
export function withoutSwallowed(words: readonly Argument[]): { args: Argument[]; problems: Problem[] } {
  const args: Argument[] = [];
  const problems: Problem[] = [];
  let restOfLine: Span | undefined;
  for (const word of words) {
    const at = spanOf(word.at);
    if (at.source === restOfLine?.source && at.start >= restOfLine.start && at.start < restOfLine.end) continue;
    const flaw = flawOf(word, at, args.at(-1));
    if (!flaw) {
      args.push(word);
      continue;
    }
    restOfLine = { ...at, end: at.start + at.source.text.slice(at.start).search(/\n|$/) };
    const consequence = 'the scheduler gets this as an argument, and exits at start';
    problems.push(problemOf({ ...flaw, signal: 'flag' }, 'error', consequence));
  }
  return { args, problems };
}
