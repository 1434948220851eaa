// A fix as ranges of the files and the texts that take their places.
import { applyEdits, editedDocument, type Edit } from '../documents/edit.js';
import type { Document } from '../documents/field.js';
import { groupBy } from '../documents/objects.js';
import { guardedIn } from '../documents/secrets/ranges.js';
import { isSecretRange } from '../documents/secrets/text.js';
import { lineAndColumn, offsetOfLine, type Source } from '../documents/source.js';
import { marksOf } from './diff.js';
import type { Replacement } from './report.js';

/** The words of a text and what is between them. A CRLF and a pair of surrogates are never cut. */
const piecesOf = (text: string) => text.match(/\w+|\r\n|./gsu) ?? [];

function sharedLength(a: readonly string[], b: readonly string[]): number {
  const end = a.findIndex((piece, index) => piece !== b[index]);
  return (end < 0 ? a : a.slice(0, end)).join('').length;
}

/** How much two texts have in common at their starts, and then at their ends. */
function sharedEnds(before: string, after: string): [number, number] {
  const head = sharedLength(piecesOf(before), piecesOf(after));
  return [head, sharedLength(piecesOf(before.slice(head)).reverse(), piecesOf(after.slice(head)).reverse())];
}

/** What turns a document into a new text. Nothing, if that would show what may be a secret. */
function replacementsIn({ source, start, end }: Document, text: string): Replacement[] | undefined {
  const before: Source = { name: source.name, origin: source.origin, text: source.text.slice(start, end) };
  const after = { ...before, text };
  const replacements: Replacement[] = [];
  let [old, next] = [1, 1];
  for (const [marks] of marksOf(before.text, text).matchAll(/ +|[-+]+/g)) {
    const [oldStart, nextStart] = [offsetOfLine(before, old), offsetOfLine(after, next)];
    old += marks.replaceAll('+', '').length;
    next += marks.replaceAll('-', '').length;
    if (marks.startsWith(' ')) continue;
    const [oldEnd, nextEnd] = [offsetOfLine(before, old), offsetOfLine(after, next)];
    const [head, tail] = sharedEnds(before.text.slice(oldStart, oldEnd), text.slice(nextStart, nextEnd));
    const inserted = text.slice(nextStart + head, nextEnd - tail);
    const guarded = inserted ? guardedIn(after, nextStart + head, nextEnd - tail) : [];
    // A doubtful value is safe to show if the fix brings it, and does not merely carry it along.
    const leaks = guarded.some(
      (range) => isSecretRange(range) || before.text.includes(text.slice(range.start, range.end)),
    );
    // A byte that is not UTF-8 has been read as U+FFFD, and would be lost.
    if (leaks || inserted.includes('\ufffd')) return undefined;
    const { line: endLine, column: endColumn } = lineAndColumn(source, start + oldEnd - tail);
    const position = lineAndColumn(source, start + oldStart + head);
    replacements.push({ file: source.name, ...position, endLine, endColumn, text: inserted });
  }
  return replacements;
}

/** Each range is one of the file as it is, and no two overlap. Nothing, unless all the edits can be given. */
export function replacementsOf(edits: readonly Edit[]): Replacement[] | undefined {
  const all: Replacement[] = [];
  for (const [document, own] of groupBy(edits, ({ at }) => editedDocument(at))) {
    const { source, start, end } = document;
    const whole = applyEdits(own)?.get(source);
    if (whole === undefined) return undefined;
    const replacements = replacementsIn(document, whole.slice(start, whole.length - (source.text.length - end)));
    if (!replacements) return undefined;
    all.push(...replacements);
  }
  return all.sort((a, b) => a.line - b.line || a.column - b.column);
}
