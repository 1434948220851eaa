import { isMap, isNode, isScalar } from 'yaml';
import { Field } from './field.js';
import { parse } from './parse.js';
import {
  hasFile,
  lineAndColumn,
  lineText,
  offsetOfLine,
  outermost,
  type Generated,
  type Source,
  type Span,
} from './source.js';
import { descend, partFor, treeOf, type Reached } from './syntax-tree.js';

/** Where something is: a field of a document, or a range of any text. */
export type Place = Field | Span;

/** A place in a tool's output. `inner` is the field that is meant, which may lie in a text that `field` holds. */
export interface GeneratedPlace extends Generated {
  readonly inner?: Field;
}

/** The line that stands for a file which cannot be opened, since it lies in an archive. */
export interface PackedSpan extends Span {
  readonly packedFile?: string;
}

export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endColumn: number;
}

function reach(field: Field): Reached & { offset: number; complete: boolean } {
  const { document } = field;
  const { start, end, path } = partFor(document, field.path);
  const reached = descend(treeOf(document, { start, end }), path);
  return { ...reached, offset: start, complete: reached.depth === path.length };
}

/** A field's key and value if they share a line, or the nearest key above a field that is absent. */
function spanOfField(field: Field): Span {
  const { source } = field.document;
  const { node, pair, offset, complete } = reach(field);
  const head = pair?.key ?? (isMap(node) && !node.flow ? node.items[0]?.key : node);
  const [start = 0, headEnd = 0] = (isNode(head) ? head.range : undefined) ?? [];
  const last = pair || !isMap(node) ? node : node.items[0]?.value;
  const end = complete && isScalar(last) && last.range ? last.range[1] : headEnd + (pair ? 1 : 0);
  return { source, start: offset + start, end: offset + Math.max(end, headEnd) };
}

/** The same range in the text that holds an embedded source. */
function spanInHost({ source, start, end }: Span, host: NonNullable<Source['host']>): Span {
  const outer = host.field.document.source;
  const { node, offset } = reach(host.field);
  if (host.base64 || !isScalar(node) || !node.range) return spanOfField(host.field);
  if (node.type === 'BLOCK_LITERAL') {
    const inner = lineAndColumn(source, start);
    const line = lineAndColumn(outer, offset + node.range[0]).line + inner.line;
    const indent = lineText(outer, line).length - lineText(source, inner.line).length;
    const at = offsetOfLine(outer, line) + indent + inner.column - 1;
    return { source: outer, start: at, end: at + end - start };
  }
  // Quoting and folding change offsets but not words: take the same occurrence of the first word.
  const word = /[\w./-]+/.exec(source.text.slice(start, end + 1));
  if (!word) return spanOfField(host.field);
  const earlier = source.text.slice(0, start + word.index).split(word[0]).length;
  const pieces = outer.text.slice(offset + node.range[0], offset + node.range[1]).split(word[0]);
  if (pieces.length <= earlier) return spanOfField(host.field);
  const at = offset + node.range[0] + pieces.slice(0, earlier).join(word[0]).length;
  return { source: outer, start: at, end: at + word[0].length };
}

/** A tool's output is no file, so even a range of it that is no field, such as a comment, has to be led back. */
function rootAround({ source, start }: Span): Field | undefined {
  const document = source.renderer && parse(source).documents.find(({ end }) => start < end);
  return document && document.start <= start ? Field.root(document) : undefined;
}

/** The range of a place in the file that a person would open. */
export function spanOf(place: Place): PackedSpan {
  const { span, field = rootAround(span) } = inOutermost(place);
  const generated: GeneratedPlace | undefined = field && { span, field, inner: place instanceof Field ? place : field };
  return (generated && span.source.writtenAt?.(generated)) ?? span;
}

/** The range of a place in the file, or in the tool's output, that holds it. */
export function inOutermost(place: Place): { span: Span; field?: Field } {
  let span = place instanceof Field ? spanOfField(place) : place;
  let field = place instanceof Field ? place : undefined;
  for (let host = span.source.host; host; host = span.source.host) {
    span = spanInHost(span, host);
    field = host.field;
  }
  return { span, field };
}

export function positionOf({ source, start, end }: Span): Position {
  const { line, column } = lineAndColumn(source, start);
  const lineEnd = source.text.indexOf('\n', start);
  const width = source.text.slice(start, lineEnd < 0 ? end : Math.min(end, lineEnd)).trimEnd().length;
  return { file: source.name, line, column, endColumn: column + Math.max(1, width) };
}

export function sourceOf(place: Place): Source {
  return place instanceof Field ? place.document.source : place.source;
}

/** `file:line`, or the name alone for what has no text, such as a built-in role. */
export function describePlace(place: Place): string {
  const span = spanOf(place);
  return span.source.text && hasFile(span.source) ? `${span.source.name}:${positionOf(span).line}` : span.source.name;
}

/** Tells places apart without the cost of finding their lines. */
export function keyOfPlace(at: Place | undefined): string {
  if (!at) return '';
  const { name, host } = sourceOf(at);
  return `${host ? keyOfPlace(host.field) : name} ${at instanceof Field ? `${at.document.start} ${at.path.join('.')}` : at.start}`;
}

/** The file, or the output of a tool, that holds a place. */
export const fileOf = (place: Place): Source => outermost(sourceOf(place));

/** Whether a place is a field, or lies somewhere below it. */
export function isAtOrBelow(place: Place | undefined, field: Field): boolean {
  if (!place) return false;
  const { host } = sourceOf(place);
  if (!(place instanceof Field) || place.document.source !== field.document.source)
    return isAtOrBelow(host?.field, field);
  const { path } = place;
  return place.document.start === field.document.start && field.path.every((key, index) => path[index] === key);
}
