import { Field } from '../documents/field.js';
import { inOutermost, sourceOf, spanOf, type Place } from '../documents/locate.js';
import { lineAndColumn, lineText, offsetOfLine, outermost, type Source } from '../documents/source.js';
import type { RaisedFault } from './rule.js';

export const IGNORE_ANNOTATION = 'schedkit/ignore';
const COMMENT = /#\s*schedkit-ignore\b:?(.*)/;

/** `rule, rule: reason`. */
export interface Suppression {
  readonly rules: readonly string[];
  readonly reason: string;
  readonly at: Place;
}

function read(text: string, at: Place): Suppression {
  const [, rules = '', reason = ''] = /^\s*([\w-]+(?:\s*,\s*[\w-]+)*)?\s*(?::|--)?(.*)$/s.exec(text) ?? [];
  return { rules: rules.split(/\s*,\s*/), reason: reason.trim(), at };
}

/** One for each line of an object's annotation. */
export function annotationsOn(object: Field): Suppression[] {
  const at = object.get('metadata', 'annotations', IGNORE_ANNOTATION);
  return at.exists
    ? (at.scalar ?? '')
        .trim()
        .split('\n')
        .map((line) => read(line, at))
    : [];
}

function commentOn(source: Source, line: number): Suppression[] {
  const match = COMMENT.exec(lineText(source, line));
  const start = offsetOfLine(source, line) + (match?.index ?? 0);
  return match ? [read(match[1] ?? '', { source, start, end: start + match[0].length })] : [];
}

const searched = new WeakMap<Source, boolean>();

function hasComments(source: Source): boolean {
  const found = searched.get(source) ?? source.text.includes('schedkit-ignore');
  searched.set(source, found);
  return found;
}

export function commentsIn(source: Source): Suppression[] {
  if (!hasComments(source)) return [];
  return [...source.text.matchAll(new RegExp(COMMENT, 'g'))].flatMap(({ index }) =>
    commentOn(source, lineAndColumn(source, index).line),
  );
}

function around(place: Place | undefined): Suppression[] {
  if (!place) return [];
  const host = sourceOf(place).host?.field;
  const own = place instanceof Field ? [...annotationsOn(place), ...around(place.parent)] : [];
  return place instanceof Field && place.parent ? own : [...own, ...around(host)];
}

/** What silences a finding: an annotation on its object or its scheduler's, or a comment on its line or just above. */
export function suppressionOf({ rule, at, setup }: RaisedFault): Suppression | undefined {
  const candidates = [...around(at), ...around(setup?.launch.at)];
  const file = at && outermost(sourceOf(at));
  if (at && file && (file.writtenAt || hasComments(file))) {
    // A comment in a template reaches the output, also where the finding is shown at a value.
    for (const { source, start } of [spanOf(at), inOutermost(at).span]) {
      let { line } = lineAndColumn(source, start);
      do candidates.push(...commentOn(source, line));
      while (--line > 0 && /^\s*#/.test(lineText(source, line)));
    }
  }
  return candidates.find(({ rules, reason }) => reason && rules.includes(rule.name));
}
