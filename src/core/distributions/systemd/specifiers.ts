import type { Argument } from '../../setup/argv.js';

const FOLDERS = { t: '/run', S: '/var/lib', C: '/var/cache', L: '/var/log', E: '/etc' };
/** Every specifier of systemd.unit(5). Most stand for something of the machine. */
const SPECIFIERS = 'aAbBcCdDEfgGhHiIjJlLmMnNopPqrRsStTuUvVwWyY%';

function knownSpecifiers(unit: string): Record<string, string | undefined> {
  const stem = unit.replace(/\.service$/, '');
  const [p = '', i = ''] = stem.split('@');
  const ofInstance = stem.endsWith('@') ? {} : { n: unit, N: stem, i };
  return { '%': '%', ...FOLDERS, ...(stem === unit ? {} : { p, j: p.split('-').at(-1), ...ofInstance }) };
}

const SPECIFIER = /%([A-Za-z\d%])/g;

/** The first `%x` in a text that systemd does not have. */
export const unknownSpecifierIn = (text: string): string | undefined =>
  text.match(SPECIFIER)?.find((written) => !SPECIFIERS.includes(written.slice(1)));

/** A specifier whose value the input does not show stays, and leaves the word unresolved. */
export function withSpecifiers<Word extends Argument>(word: Word, unit: string): Word {
  const known = knownSpecifiers(unit);
  let unresolved = false;
  const text = word.text.replace(SPECIFIER, (written, letter: string) => {
    unresolved ||= known[letter] === undefined;
    return known[letter] ?? written;
  });
  return { ...word, text, unresolved };
}
