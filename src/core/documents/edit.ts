import { isEqual } from 'es-toolkit/predicate';
import { toCommentedYaml } from './comments.js';
import { childOf, Field, isList, isMapping, setChild, type Document, type Key } from './field.js';
import { isJson, toJson } from './json-values.js';
import { groupBy, isBootstrapped } from './objects.js';
import { parseYaml } from './parse.js';
import { hasFile, outermost, withText, type Source } from './source.js';
import { splice, type FieldChange } from './splice.js';
import { toBase64 } from './text.js';

/** A change to a field, or new objects to stand after the document that holds the field. */
export type Edit = (FieldChange | { readonly op: 'add-objects'; readonly objects: readonly unknown[] }) & {
  readonly at: Field;
};

/** A copy in which nothing is shared, so that a change through an alias shows up as a difference. */
export function unshared(value: unknown): unknown {
  if (isList(value)) return value.map(unshared);
  if (!isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, unshared(item)]])),
  );
}

/** What a value is after a change. Missing parents are created. */
export function changed(value: unknown, [key, ...rest]: readonly Key[], change: FieldChange): unknown {
  if (change.op === 'comment') return value;
  if (key === undefined) {
    if (change.op === 'set') return unshared(change.value);
    return change.op === 'append' ? [...(isList(value) ? value : []), unshared(change.value)] : value;
  }
  const child = childOf(value, key);
  if (change.op === 'remove' && child === undefined) return value;
  const last = rest.length === 0;
  if (typeof key === 'number') {
    const items = isList(value) ? [...value] : [];
    items.splice(key, 1, ...(last && change.op === 'remove' ? [] : [changed(child, rest, change)]));
    return items;
  }
  const entries = Object.entries(isMapping(value) ? value : {});
  if (last && change.op === 'remove') return Object.fromEntries(entries.filter(([name]) => name !== key));
  if (last && change.op === 'rename')
    return Object.fromEntries(entries.map(([name, item]) => [name === key ? change.to : name, item]));
  const copy = Object.fromEntries(entries);
  setChild(copy, key, changed(child, rest, change));
  return copy;
}

function valueOf(source: Source, text: string): unknown {
  const result = parseYaml({ ...source, text }, [0, text.length]);
  return 'value' in result ? unshared(result.value) : undefined;
}

/** In a List, new objects become items. */
function intoList(edit: Edit): Edit[] {
  const root = Field.root(edit.at.document);
  const at = root.get('kind').text === 'List' ? root.get('items') : root;
  return edit.op === 'add-objects' && isList(at.value)
    ? edit.objects.map((value) => ({ op: 'append', at, value }))
    : [edit];
}

/** The new text of a document, or nothing if the text would not mean exactly what the edits ask for. */
export function editDocument(source: Source, before: string, edits: readonly Edit[]): string | undefined {
  let text: string | undefined = before;
  let expected = valueOf(source, text);
  const added: unknown[] = [];
  // Removals go last and from the back, so that no index moves under a later edit.
  const rank = ({ op, at }: Edit) =>
    op === 'remove' ? 1e9 - (typeof at.key === 'number' ? at.key : 0) : Number(op === 'comment');
  for (const edit of edits.flatMap(intoList).sort((a, b) => rank(a) - rank(b))) {
    if (edit.op === 'add-objects') {
      added.push(...edit.objects);
      continue;
    }
    expected = changed(expected, edit.at.path, edit);
    text = splice(text, edit.at.path, edit);
    if (text === undefined || !isEqual(valueOf(source, text), expected)) return undefined;
  }
  if (!added.length) return text;
  const inOwnLineEnds = (more: string) => more.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
  if (!isJson(text))
    return (
      text +
      inOwnLineEnds(
        `${text.endsWith('\n') ? '' : '\n'}---\n${added.map((object) => toCommentedYaml(object)).join('---\n')}`,
      )
    );
  // A JSON file stays one value.
  const items = added.map((object) => `,\n${toJson(object, 2)}`).join('');
  return (
    inOwnLineEnds('{"apiVersion": "v1", "kind": "List", "items": [\n') +
    text.trimEnd() +
    inOwnLineEnds(`${items}\n]}\n`)
  );
}

const depthOf = ({ host }: Source): number => (host ? 1 + depthOf(host.field.document.source) : 0);

/** The new text of each file that the edits touch, or nothing if one of them cannot be made safely. */
export function applyEdits(edits: readonly Edit[]): Map<Source, string> | undefined {
  const pending = groupBy(edits, (edit) => edit.at.document.source);
  const texts = new Map<Source, string>();
  // An embedded text is edited first, and then becomes an edit of the field that holds it.
  while (pending.size) {
    const source = [...pending.keys()].reduce((a, b) => (depthOf(b) > depthOf(a) ? b : a));
    const documents = [...groupBy(pending.get(source) ?? [], (edit) => edit.at.document.start).values()];
    pending.delete(source);
    let [text, reached] = ['', 0];
    for (const own of documents.toSorted((a, b) => (a[0]?.at.document.start ?? 0) - (b[0]?.at.document.start ?? 0))) {
      const document = own[0]?.at.document;
      // An object of the cluster gets its text only now, and is the whole of it.
      const before = source.text ? source.text.slice(document?.start, document?.end) : withText(source).text;
      const edited = editDocument(source, before, own);
      if (!document || edited === undefined) return undefined;
      text += source.text.slice(reached, document.start) + edited;
      reached = document.end;
    }
    text += source.text.slice(reached);
    if (source.host) {
      const { field, base64 } = source.host;
      const value = base64 ? toBase64(text) : text;
      pending.set(field.document.source, [
        ...(pending.get(field.document.source) ?? []),
        { op: 'set', at: field, value },
      ]);
    } else texts.set(source, text);
  }
  return texts;
}

/** The top-level document that an edit lands in. */
export function editedDocument({ document }: Field): Document {
  return document.source.host ? editedDocument(document.source.host.field) : document;
}

/** Whether an edit can be written, which one of standard input or of a tool's output cannot. */
export const isInFile = ({ at }: Edit): boolean => at.document.source.origin === 'file';

/** Whether a field stands in the user's input, and not in a built-in or a live object. */
export function isWritten({ document }: Field): boolean {
  const source = outermost(document.source);
  return source.text !== '' && hasFile(source);
}

/** Whether a field of the cluster can be patched. A pod cannot, and the API server restores its built-in RBAC. */
export function isPatchable(at: Field): boolean {
  const document = editedDocument(at);
  const isPod = Field.root(document).get('kind').text === 'Pod';
  return document.source.manifest !== undefined && !isPod && !isBootstrapped(document);
}

/** Whether an edit can be shown: as a diff of the input, or as a command for the cluster. */
export const canPropose = ({ op, at }: Edit): boolean =>
  isWritten(at) || isPatchable(at) || (op === 'add-objects' && at.document.source.manifest !== undefined);
