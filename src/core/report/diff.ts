import { diffArrays } from 'diff';
import { groupBy } from '../documents/objects.js';
import { redactLines } from './redact.js';

const CONTEXT = 3;
/** Past this many changed lines in a row of documents, they are shown as replaced: a finer diff takes quadratic time. */
const MAX_EDITS = 2000;

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+$/g) ?? [];

/** One mark for each line of the diff: a space, `-` or `+`. */
function marksOf(before: string, after: string): string {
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

function shownLines(text: string): string[] {
  const lines = linesOf(text);
  const ends = lines.map((line) => /\r?\n$/.exec(line)?.[0] ?? '\n\\ No newline at end of file\n');
  return redactLines(lines.map((line) => line.replace(/\r?\n$/, ''))).map((line, index) => line + (ends[index] ?? ''));
}

/** A unified diff. Its lines are matched as they are, and shown with credentials hidden. */
export function unifiedDiff(name: string, before: string, after: string): string {
  const [from, to, marks] = [shownLines(before), shownLines(after), marksByDocument(before, after)];
  const hunk = new RegExp(` {0,${CONTEXT}}[-+]+(?: {1,${2 * CONTEXT}}[-+]+)* {0,${CONTEXT}}`, 'g');
  let [text, old, next, reached] = [`--- ${name}\n+++ ${name}\n`, 0, 0, 0];
  for (const { 0: own, index } of marks.matchAll(hunk)) {
    [old, next, reached] = [old + index - reached, next + index - reached, index + own.length];
    text += `@@ -${old + 1},${own.replaceAll('+', '').length} +${next + 1},${own.replaceAll('-', '').length} @@\n`;
    for (const mark of own) {
      text += mark + ((mark === '+' ? to[next] : from[old]) ?? '');
      [old, next] = [old + Number(mark !== '+'), next + Number(mark !== '-')];
    }
  }
  return text;
}
