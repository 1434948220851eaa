import { isEqual } from 'es-toolkit/predicate';
import { commentsIn } from './comments.js';
import { editDocument, unshared, type Edit } from './edit.js';
import { childOf, isList, isMapping, Field, type Document } from './field.js';

const nameOf = (item: Field) => item.get('name').text ?? item.get('schedulerName').text;

/** An item is paired with the one that is equal to it, or has its name, or else its place. */
function listEdits(at: Field, wanted: readonly Field[]): Edit[] {
  const edits: Edit[] = [];
  let left = at.items;
  for (const item of wanted) {
    const isSame = (old: Field, other: Field) =>
      isEqual(old.value, unshared(other.value)) || (nameOf(old) !== undefined && nameOf(old) === nameOf(other));
    const index = Math.max(
      0,
      left.findIndex((old) => isSame(old, item)),
    );
    const old = left[index];
    edits.push(...left.slice(0, index).map((gone): Edit => ({ op: 'remove', at: gone })));
    if (old) edits.push(...editsToward(old, item.value));
    else edits.push({ op: 'append', at, value: item.value });
    left = left.slice(index + 1);
  }
  return [...edits, ...left.map((gone): Edit => ({ op: 'remove', at: gone }))];
}

/** The fewest edits that give a field a value, so that whatever stays keeps its comments. None, if it has that value. */
export function editsToward(at: Field, written: unknown): Edit[] {
  const value = unshared(written);
  if (isEqual(at.value, value)) return [];
  if (value === undefined) return [{ op: 'remove', at }];
  if (isMapping(value) && at.entries.length && Object.keys(value).length) {
    const keys = new Set([...Object.keys(value), ...Object.keys(at.mapping)]);
    return [...keys].flatMap((key) => editsToward(at.get(key), childOf(written, key)));
  }
  if (isList(value) && at.items.length && value.length) return listEdits(at, at.with(written).items);
  return [{ op: 'set', at, value: written }];
}

/** A commented document of block YAML with another value, and without its markers. Nothing, if no comment would be kept. */
export function rewritten(document: Document, value: unknown): string | undefined {
  const { source, start, end } = document;
  const before = source.text.slice(start, end);
  if (!commentsIn(before).length) return undefined;
  const text = editDocument(source, before, editsToward(Field.root(document), value));
  return text
    ?.replaceAll('\r\n', '\n')
    .replace(/^(?:%.*|(?:---|\.\.\.)(?=\s|$))[ \t]*\n?/gm, '')
    .replace(/\n*$/, '\n');
}
