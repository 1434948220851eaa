// Turns edits of kustomize's output into edits of the files that it was built from.
import { isEqual } from 'es-toolkit/predicate';
import type { CarriedEdits } from '../documents/build.js';
import type { Edit } from '../documents/edit.js';
import { Field } from '../documents/field.js';
import { objectsIn } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { embeddedSource, type Source } from '../documents/source.js';
import { counterpart, type Originals } from './built-lines.js';
import type { Traced } from './layer-patches.js';
import { isPlainText } from './layer-trace.js';

/** An object that a build has twice, under two prefixes, has no one place. */
function onlyOriginal(built: Field, originals: Originals): Traced | undefined {
  const [object] = objectsIn(built.document);
  const [original, rival] = object ? originals.named(object) : [];
  const uses = originals.objects.filter(({ written }) => written.value === original?.written.value);
  return rival || uses.length > 1 ? undefined : original;
}

/** The text that a built string is: a generator's file, or a string in a manifest. */
function textOf({ field: host, base64 }: NonNullable<Source['host']>, originals: Originals): Source | undefined {
  const original = onlyOriginal(host, originals);
  const { field, isExact } = original ? counterpart(host, original.field) : {};
  if (field && isExact && isPlainText(field)) return field.document.source;
  const written = fieldInFile(host, originals);
  return written && embeddedSource(written, base64);
}

/** The field of an object's own file that a built one is, if nothing on the way has changed it or added it. */
function fieldInFile(built: Field, originals: Originals): Field | undefined {
  const { source, start } = built.document;
  if (source.host) {
    const text = textOf(source.host, originals);
    const document =
      text?.text === source.text ? parse(text).documents.find((each) => each.start === start) : undefined;
    return document && Field.root(document).get(...built.path);
  }
  let present = built;
  while (present.value === undefined && present.parent) present = present.parent;
  const original = onlyOriginal(built, originals);
  const { field, isExact } = original ? counterpart(present, original.field) : {};
  if (!field || !isExact || field.document !== original?.written.document) return undefined;
  const below = built.path.slice(present.path.length);
  const written = Field.root(field.document).get(...field.path, ...below);
  // A patched mapping or list is a copy, also if it ends up equal.
  const isUnchanged = written.value === field.get(...below).value && isEqual(written.value, built.value);
  return isUnchanged && field.document.source.origin === 'file' ? written : undefined;
}

/** kustomize renames a reference together with its object, so the file is to have the name from before the build. */
function valueInFile(at: Field, value: unknown, edits: readonly Edit[], originals: Originals): unknown {
  const after = (key: string) => {
    const edit = edits.find((each) => each.at.key === key && each.at.parent?.value === at.parent?.value);
    return (edit?.op === 'set' ? at.with(edit.value) : at.parent?.get(key))?.text;
  };
  const isOfPod = at.key === 'serviceAccountName' || at.key === 'serviceAccount';
  const isOfBinding = /^(roleRef|subjects\.\d+)\.name(space)?$/.test(at.path.join('.'));
  if (!isOfPod && !isOfBinding) return value;
  const [kind = '', name = ''] = isOfPod ? ['ServiceAccount', at.with(value).text] : [after('kind'), after('name')];
  const namespace = after('namespace') ?? objectsIn(at.document)[0]?.namespace;
  const [named] = originals.named({ kind, name, namespace });
  if (at.key === 'namespace' && named?.namespaces[0] !== value) return value;
  return named?.written.get('metadata', at.key === 'namespace' ? 'namespace' : 'name').nonEmpty ?? value;
}

export function carried(edits: readonly Edit[], originals: Originals): CarriedEdits | undefined {
  const moved: Edit[] = [];
  for (const edit of edits) {
    // A new object would be renamed once more. A patch may count the items of a list from which one goes.
    const isSafe =
      edit.op !== 'add-objects' &&
      (edit.op !== 'remove' || typeof edit.at.key === 'string' || fieldInFile(edit.at.parent ?? edit.at, originals));
    const at = isSafe ? fieldInFile(edit.at, originals) : undefined;
    if (!at) return undefined;
    const inFile =
      edit.op === 'set' ? { ...edit, at, value: valueInFile(edit.at, edit.value, edits, originals) } : { ...edit, at };
    if (inFile.op !== 'set' || inFile.value !== at.value) moved.push(inFile);
  }
  const expected = edits.flatMap((edit) =>
    edit.op === 'set' && typeof edit.value === 'string' && !edit.at.document.source.host
      ? edit.at.with(edit.value)
      : [],
  );
  return moved.length ? { edits: moved, expected } : undefined;
}
