import { diffArrays } from 'diff';
import { groupBy } from '../documents/objects.js';
import { guardedIn } from '../documents/secrets/ranges.js';
import { isSecretRange, withRangesHidden } from '../documents/secrets/text.js';
import { lineText, offsetOfLine, type Source } from '../documents/source.js';

const CONTEXT = 3;
/** Past this many changed lines in a row of documents, they are shown as replaced: a finer diff takes quadratic time. */
const MAX_EDITS = 2000;

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+$/g) ?? [];

/** One mark for each line of the diff: a space, `-` or `+`. */
export function marksOf(before: string, after: string): string {
  const [from, to] = [linesOf(before), linesOf(after)];
  const changes = diffArrays(from, to, { maxEditLength: MAX_EDITS });
  return (
    changes?.map(({ added, removed, count }) => (added ? '+' : removed ? '-' : ' ').repeat(count)).join('') ??
    '-'.repeat(from.length) + '+'.repeat(to.length)
  );
}

/** The same for whole files. A fix moves no document, so each that is unchanged bounds the search. */
function marksByDocument(before: string, after: string): string {
  const old = before.split(/^(?=---)/m);
  const places = groupBy(old.keys(), (index) => old[index]);
  let [marks, next, changed] = ['', 0, ''];
  for (const document of after.split(/^(?=---)/m)) {
    const same = places.get(document)?.find((index) => index >= next);
    if (same === undefined) changed += document;
    else {
      marks += marksOf(old.slice(next, same).join(''), changed) + ' '.repeat(linesOf(document).length);
      [next, changed] = [same + 1, ''];
    }
  }
  return marks + marksOf(old.slice(next).join(''), changed);
}

/** A line of a diff. `old` and `next` count the lines before it in each file. */
interface Row {
  readonly mark: string;
  readonly old: number;
  readonly next: number;
  readonly text: string;
}

/** The mark of a line of context that is left out. */
const LEFT_OUT = 'x';
const HUNK = new RegExp(` {0,${CONTEXT}}[-+]+(?: {1,${2 * CONTEXT}}[-+]+)* {0,${CONTEXT}}`, 'g');

function rowOf(mark: string, old: number, next: number, before: Source, after: Source): Row {
  const [source, line] = mark === '+' ? [after, next + 1] : [before, old + 1];
  const start = offsetOfLine(source, line);
  const end = start + lineText(source, line).length;
  const guarded = guardedIn(source, start, end);
  const ending = source.text.slice(end, offsetOfLine(source, line + 1)) || '\n\\ No newline at end of file\n';
  const text = withRangesHidden(source.text, guarded.filter(isSecretRange), start, end) + ending;
  return { mark: mark === ' ' && guarded.length ? LEFT_OUT : mark, old, next, text };
}

function hunkOf(rows: readonly Row[]): string {
  const range = (first: number, without: string) => {
    const count = rows.filter(({ mark }) => mark !== without).length;
    return `${count ? first + 1 : first},${count}`;
  };
  const header = `@@ -${range(rows[0]?.old ?? 0, '+')} +${range(rows[0]?.next ?? 0, '-')} @@\n`;
  return header + rows.map(({ mark, text }) => mark + text).join('');
}

/** The hunks of some rows. Context ends before a line that may hold a secret, so that the diff still applies. */
function hunksOf(rows: readonly Row[]): string[] {
  const marks = rows.map(({ mark }) => mark).join('');
  return [...marks.matchAll(HUNK)].map(({ 0: own, index }) => {
    const end = index + own.length;
    // With less context after a change than before it, patch would look at the end of the file alone.
    const surplus = marks[end] === LEFT_OUT ? own.trimEnd().length - own.trimStart().length : 0;
    return hunkOf(rows.slice(index + Math.max(0, surplus), end));
  });
}

/** A unified diff. Its lines are matched as they are, and a secret in a changed line is hidden. */
export function unifiedDiff(before: Source, after: Source): string {
  let [text, old, next, reached] = [`--- ${before.name}\n+++ ${before.name}\n`, 0, 0, 0];
  for (const { 0: own, index } of marksByDocument(before.text, after.text).matchAll(HUNK)) {
    [old, next, reached] = [old + index - reached, next + index - reached, index + own.length];
    const rows: Row[] = [];
    for (const mark of own) {
      rows.push(rowOf(mark, old, next, before, after));
      [old, next] = [old + Number(mark !== '+'), next + Number(mark !== '-')];
    }
    text += hunksOf(rows).join('');
  }
  return text;
}
