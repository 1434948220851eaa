// Comments that go with a value which an edit moves.
import { isCollection, Parser, type CST } from 'yaml';
import { toYaml } from './emit.js';
import { isList, isMapping, type Field, type Key } from './field.js';
import { descend, endOf, parseTree, startOf, treeOf } from './syntax-tree.js';

const commentsOf = new WeakMap<object, readonly string[]>();

/** A value that is written with these comments above it, where it is an item of a list. */
export function withComments<T extends object>(value: T, comments: readonly string[]): T {
  if (comments.length) commentsOf.set(value, comments);
  return value;
}

const textsOf = new WeakMap<object, string>();

/** A mapping that is written as this block of YAML, wherever it stands. */
export function writtenAs<T>(value: T, text: string | undefined): T {
  if (text !== undefined && isMapping(value)) textsOf.set(value, text);
  return value;
}

function textsBelow(value: unknown, path: readonly Key[] = []): [readonly Key[], string][] {
  if (!isList(value) && !isMapping(value)) return [];
  const own = textsOf.get(value);
  if (own !== undefined) return [[path, own]];
  return Object.entries(value).flatMap(([key, item]) => textsBelow(item, [...path, isList(value) ? Number(key) : key]));
}

/** The comments of a value and of all that is in it, each with its path. */
export function commentsBelow(value: unknown, path: readonly Key[] = []): [readonly Key[], readonly string[]][] {
  if (!isList(value) && !isMapping(value)) return [];
  const own = commentsOf.get(value);
  const below = Object.entries(value).flatMap(([key, item]) =>
    commentsBelow(item, [...path, isList(value) ? Number(key) : key]),
  );
  return own ? [[path, own], ...below] : below;
}

export function toCommentedYaml(value: unknown, layout?: Parameters<typeof toYaml>[1]): string {
  let text = toYaml(value, layout);
  for (const [path, written] of textsBelow(value)) {
    const { node } = descend(parseTree(text), path);
    const start = startOf(node);
    const indentation = ' '.repeat(start - text.lastIndexOf('\n', start - 1) - 1);
    const block = written.trimEnd().replace(/\n(?=.)/g, `\n${indentation}`);
    text = text.slice(0, start) + block + text.slice(endOf(node, text));
  }
  for (const [path, comments] of commentsBelow(value)) {
    const at = text.lastIndexOf('\n', startOf(descend(parseTree(text), path).node)) + 1;
    const indentation = ' '.repeat(text.slice(at).search(/\S/));
    text = text.slice(0, at) + comments.map((comment) => `${indentation}${comment}\n`).join('') + text.slice(at);
  }
  return text;
}

export const commentsIn = (text: string): string[] =>
  commentTokens([...new Parser().parse(text)]).map((token) => token.source.trimEnd());

/** Every comment of a text. A `#` in a string is none. */
function commentTokens(token: unknown): CST.SourceToken[] {
  if (typeof token !== 'object' || token === null) return [];
  return 'type' in token && token.type === 'comment'
    ? [token as CST.SourceToken]
    : Object.values(token).flatMap(commentTokens);
}

/** Where the comment lines directly above a line begin. */
export function startOfCommentsAbove(text: string, lineStart: number): number {
  let start = lineStart;
  while (start > 1) {
    const above = text.lastIndexOf('\n', start - 2) + 1;
    if (!text.slice(above, start).trimStart().startsWith('#')) break;
    start = above;
  }
  return start;
}

/** The comments of an item or an entry: those in it and, if it has lines of its own, those beside it and above it. */
export function commentsOfItem(item: Field): string[] {
  const { source, start, end } = item.document;
  const text = source.text.slice(start, end);
  if (!text.includes('#')) return [];
  const { node, pair, container } = descend(treeOf(item.document, { start, end }), item.path);
  let [from, to] = [startOf(pair ?? node), endOf(pair ?? node, text)];
  const lineEnd = to + text.slice(to).search(/\n|$/);
  if (isCollection(container) && !container.flow) {
    from = startOfCommentsAbove(text, text.lastIndexOf('\n', pair ? from : text.lastIndexOf('-', from - 1)) + 1);
    to = lineEnd;
  } else if (/\n[ \t]*$/.test(text.slice(0, from)) && /^[\s,]*#/.test(text.slice(to, lineEnd))) to = lineEnd;
  return commentTokens([...new Parser().parse(text)])
    .filter(({ offset }) => offset >= from && offset < to)
    .sort((a, b) => a.offset - b.offset)
    .map((token) => token.source.trimEnd());
}
