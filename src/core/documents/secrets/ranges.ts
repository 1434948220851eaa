// Where the secrets of a source stand in its text.
import sortedIndexBy from 'es-toolkit/compat/sortedIndexBy';
import { isAlias, isMap, isScalar, isSeq, type Scalar, type Document as Tree } from 'yaml';
import { Field, isList, isMapping, type Document } from '../field.js';
import { parse } from '../parse.js';
import { embeddedSource, type Source } from '../source.js';
import { keyOf, partsWithin, treeOf, type DocumentPart } from '../syntax-tree.js';
import { isInSecretData, secrecyOf, shownScalar } from './fields.js';
import { isPlainValue, isSecretName } from './names.js';
import { guardedInText, HIDDEN, isSecretRange, type Guarded } from './text.js';

const shifted = (ranges: readonly Guarded[], by: number): Guarded[] =>
  ranges.map((range) => ({ ...range, start: range.start + by, end: range.end + by }));

const LINE = /^(?<head>[\s-]*(?:["']?(?<key>[\w./-]+)["']?(?::(?:[^\S\n]+|$)|=(?=[^=\s])))?)(?<value>.*)/s;

/** Text that is no YAML has no fields to go by. If it may hold a secret, only its indentation and its keys are shown. */
function guardedInUnparsed(text: string): Guarded[] {
  const found = guardedInText(text);
  const isSecret = /kind\W+secret\b|\b(stringData|literals)\b/i.test(text);
  const hasHint = /\b(data|env|key)["']?:/.test(text) || (text.match(/[\w.-]+/g) ?? []).some(isSecretName);
  if (!isSecret && !hasHint && !found.some(isSecretRange)) return found;
  let [secretBelow, previous] = [Infinity, ''];
  for (const { 0: line, index } of text.matchAll(/[^\n]+/g)) {
    if (/^[\s-]*((apiVersion|kind): +[\w./]+\s*)?$/.test(line)) continue;
    const { head = '', key = '', value = '' } = LINE.exec(line.trimEnd())?.groups ?? {};
    const indentation = line.search(/[^\s-]|$/);
    if (indentation <= secretBelow)
      secretBelow = isSecretName(key === 'value' ? previous : key) ? indentation : Infinity;
    previous = value;
    // NAME=VALUE has a name only as a flag, or at the start of a line. Elsewhere, and in a Secret, it is all a value.
    const isAllValue = head.endsWith('=') && (isSecret || !/^\w|--/.test(head));
    const start = index + (isAllValue ? indentation : head.length);
    const secrecy = isSecret || secretBelow < Infinity ? 'secret' : 'doubtful';
    if (!/^[|>]?[-+]?$/.test(value) && (isSecret || !isPlainValue(value)))
      found.push({ start, end: index + head.length + value.length, secrecy });
  }
  return found;
}

/** What is guarded in a string that holds a document of its own. Nothing, for a string of one line that is no JSON. */
function guardedInEmbedded(field: Field, text: string): { ranges: Guarded[]; isObject: boolean } | undefined {
  if (!/\n|^\s*\{/.test(text)) return undefined;
  const source = { ...embeddedSource(field), text };
  const isObject = parse(source).documents.some((document) => Field.root(document).get('kind').exists);
  return { ranges: guardedIn(source, 0, text.length), isObject };
}

function guardedInScalar(node: Scalar, field: Field, text: string): Guarded[] {
  const [first = 0, last = 0] = node.range ?? [];
  const isBlock = node.type === 'BLOCK_LITERAL' || node.type === 'BLOCK_FOLDED';
  const start = isBlock ? text.indexOf('\n', first) + 1 || last : first;
  const written = text.slice(start, last).trimEnd();
  if (!written) return [];
  const whole = (secrecy: Guarded['secrecy'] | undefined) =>
    secrecy ? [{ start, end: start + written.length, secrecy }] : [];
  const secrecy = secrecyOf(field);
  // A scheduler's config in a Secret is read like any other, since findings are about it.
  const isConfig = isInSecretData(field) && /^\W*apiVersion\W+kubescheduler\.config/m.test(field.text ?? '');
  if (secrecy === 'secret' && !isConfig) return whole(secrecy);

  const embedded = guardedInEmbedded(field, isBlock ? written : String(node.value));
  if (!embedded) {
    // The secret after `--name=` runs to the end of the item, through any spaces.
    const shown = shownScalar(field);
    const head = shown.endsWith(HIDDEN) ? written.indexOf(shown.slice(0, -HIDDEN.length)) : -1;
    if (head < 0)
      return whole(shown !== field.scalar && !guardedInText(written).some(isSecretRange) ? 'secret' : secrecy);
    return [{ start: start + head + shown.length - HIDDEN.length, end: start + written.length, secrecy: 'secret' }];
  }
  const around = whole(embedded.isObject ? undefined : secrecy);
  if (isBlock) return [...around, ...shifted(embedded.ranges, start)];
  // Escapes and folding move every offset.
  return embedded.ranges.length ? whole(embedded.ranges.some(isSecretRange) ? 'secret' : 'doubtful') : around;
}

/** An unquoted secret that starts with !, & or # reads as a tag, an anchor or a comment. */
function guardedAround({ range, source }: Scalar, field: Field, text: string): Guarded[] {
  const [start = 0, end = 0] = range ?? [];
  const before = /(?<=\s)[!&]\S+\s*$/.exec(text.slice(Math.max(0, start - 200), start))?.[0] ?? '';
  const after = source ? '' : (/^[ \t]*#.*/.exec(text.slice(end))?.[0] ?? '');
  if (!(before + after) || secrecyOf(field.with(before + after)) !== 'secret') return [];
  return [{ start: start - before.length, end: end + after.length, secrecy: 'secret' }];
}

function guardedInNode(node: unknown, field: Field, tree: Tree, text: string, depth = 0): Guarded[] {
  const below = (child: unknown, at: Field) => guardedInNode(child, at, tree, text, depth + Number(isAlias(node)));
  // An anchor's value is as secret as any place that it is used in.
  if (isAlias(node)) return depth < 3 ? below(node.resolve(tree), field) : [];
  if (isSeq(node)) return node.items.flatMap((item, index) => below(item, field.get(index)));
  if (isMap(node)) {
    return node.items.flatMap((pair) => {
      const key = keyOf(pair) ?? '';
      // An unquoted {secret} is a mapping with that key.
      const keys = pair.value === null || key === '' ? below(pair.key, field.get(key)) : [];
      return [...keys, ...below(pair.value, key === '<<' ? field : field.get(key))];
    });
  }
  if (!isScalar(node)) return [];
  // Of two equal keys the first is not in the field, so the value is taken from the text.
  return [...guardedInScalar(node, field.with(String(node.value)), text), ...guardedAround(node, field, text)];
}

function guardedInPart(document: Document, part: DocumentPart): Guarded[] {
  const text = document.source.text.slice(part.start, part.end);
  const tree = treeOf(document, part);
  const field = Field.root(document).get(...part.path);
  const node = part.path.length && isSeq(tree.contents) ? tree.contents.items[0] : tree.contents;
  const isStructured = !tree.errors.length && (isMapping(document.value) || isList(document.value));
  if (!isStructured) return guardedInUnparsed(text);
  const found = [...guardedInNode(node, field, tree, text), ...guardedInText(text)];
  if (!found.some(isSecretRange)) return found;
  // An old secret may have been left in a comment.
  const comments = [...text.matchAll(/(?<=(?:^|\s)#).*\S/g)];
  return [
    ...found,
    ...comments.map(({ 0: comment, index }): Guarded => ({
      start: index,
      end: index + comment.length,
      secrecy: 'doubtful',
    })),
  ];
}

/** What is guarded in each part of a source, by the offset of the part. */
const cache = new WeakMap<Source, Map<number, Guarded[]>>();

/** The guarded ranges that reach into a part of a source. Only the documents or List items there are looked at. */
export function guardedIn(source: Source, from: number, to: number): Guarded[] {
  const known = cache.get(source) ?? new Map<number, Guarded[]>();
  cache.set(source, known);
  const found: Guarded[][] = [];
  const add = (start: number, find: () => Guarded[]) => {
    const ranges = known.get(start) ?? shifted(find(), start);
    known.set(start, ranges);
    found.push(ranges.filter((range) => range.start < to && range.end > from));
  };
  const addUnparsed = (start: number, end: number) => {
    if (start < end && start < to && end > from) add(start, () => guardedInUnparsed(source.text.slice(start, end)));
  };
  const { documents } = parse(source);
  const endingBy = (offset: number) => sortedIndexBy<{ end: number }>(documents, { end: offset + 1 }, ({ end }) => end);
  const first = endingBy(from);
  let reached = documents[first - 1]?.end ?? 0;
  for (const document of documents.slice(first, endingBy(to) + 1)) {
    addUnparsed(reached, document.start);
    reached = document.end;
    if (document.start >= to) break;
    for (const part of partsWithin(document, from, to)) add(part.start, () => guardedInPart(document, part));
  }
  addUnparsed(reached, source.text.length);
  return found.flat();
}

/** The texts of the secrets in some sources. */
export const secretsIn = (sources: readonly Source[]): string[] =>
  sources.flatMap((source) =>
    guardedIn(source, 0, source.text.length)
      .filter(isSecretRange)
      .map(({ start, end }) => source.text.slice(start, end)),
  );
