// The value of ExecStart and its like, as config_parse_exec in systemd's load-fragment.c reads it.
import type { UnitFlaw } from './flaw.js';
import { unknownSpecifierIn, withSpecifiers } from './specifiers.js';
import { wordsIn, type Assignment, type UnitWord } from './syntax.js';

export interface ExecCommand {
  readonly assignment: Assignment;
  /** The characters before the program, such as `-` and `@`. */
  readonly prefixes: string;
  readonly program: UnitWord;
  /** Without the name that `@` gives the process. */
  readonly args: readonly UnitWord[];
  /** Why systemd does not take it, nor what follows it on its line. */
  readonly flaw?: UnitFlaw;
}

/** Each prefix counts once, but for `!!`, and `+` excludes `!`. `|` came with systemd 258. */
function prefixesOf(word: string): string {
  let prefixes = '';
  for (const next of /^[-@:+!|]*/.exec(word)?.[0] ?? '') {
    const taken =
      next === '!' ? /\+|!.*!/.test(prefixes) : next === '+' ? /[+!]/.test(prefixes) : prefixes.includes(next);
    if (taken) break;
    prefixes += next;
  }
  return prefixes;
}

function flawOfWord({ text, at, hasOpenQuote }: UnitWord): UnitFlaw | undefined {
  if (hasOpenQuote) {
    const remedy = 'Close it. To go on in the next line, end this one with a backslash.';
    return { code: 'open-quote', at, cause: 'A quote is not closed', remedy };
  }
  const specifier = unknownSpecifierIn(text);
  if (specifier === undefined) return undefined;
  const [cause, remedy] = [`${specifier} is no specifier`, 'Write %% for a percent sign.'];
  return { code: 'unknown-specifier', at, cause, remedy, values: text.match(/%+[A-Z][A-Z\d_]+%+/g) ?? [] };
}

function flawOfProgram({ text, at }: UnitWord): UnitFlaw | undefined {
  const isPath = text.startsWith('/') ? !text.endsWith('/') : !/\/|^\.{0,2}$/.test(text);
  if (isPath && !/["'\\\p{Cc}]/u.test(text)) return undefined;
  return {
    code: 'program-path',
    at,
    cause: 'The program is neither an absolute path nor a plain file name',
    remedy: 'Write its absolute path. Neither WorkingDirectory nor a variable counts for it.',
    values: [text],
  };
}

function commandOf(first: UnitWord, rest: readonly UnitWord[], assignment: Assignment, unit: string): ExecCommand {
  const prefixes = prefixesOf(first.text);
  const written = { ...first, text: first.text.slice(prefixes.length) };
  const program = withSpecifiers(written, unit);
  const words = rest.map((word) => (word.written === '\\;' ? { ...word, text: ';' } : withSpecifiers(word, unit)));
  const isNamed = prefixes.includes('@') && !prefixes.includes('|');
  const nameless: UnitFlaw = {
    code: 'no-process-name',
    at: first.at,
    cause: 'The prefix @ needs a name for the process after the program',
    remedy: 'Remove the @.',
  };
  const flaw =
    flawOfWord(written) ??
    // A specifier of the machine may stand for an absolute path.
    flawOfProgram(program.unresolved ? { ...program, text: program.text.replace(/^%[dDfhsTVyY]/, '/$&') } : program) ??
    rest.map(flawOfWord).find(Boolean) ??
    (isNamed && !words.length ? nameless : undefined);
  return { assignment, prefixes, program, args: words.slice(isNamed ? 1 : 0), flaw };
}

/** A `;` that stands alone parts two commands. */
export function commandsIn(assignment: Assignment, unit: string): ExecCommand[] {
  const groups: UnitWord[][] = [[]];
  for (const word of wordsIn(assignment)) {
    const group = groups.at(-1) ?? [];
    if ((group.length ? word.written : word.text) === ';') groups.push([]);
    else group.push(word);
  }
  return groups.flatMap(([first, ...rest]) => (first ? commandOf(first, rest, assignment, unit) : []));
}

/** Whether a flaw of this command only drops its line, and does not end the reading of its file. */
export const isTolerated = ({ prefixes, program }: ExecCommand): boolean =>
  prefixes.includes('-') || program.hasOpenQuote;
