// JSON patches (RFC 6902), as the Go library that kubeadm, kind and kustomize use applies them.
import { isEqual } from 'es-toolkit/predicate';
import { composedList } from './composed.js';
import { isList, isMapping, type Field } from './field.js';
import { mappingAt, PatchRefusal } from './assembled.js';

const keysOf = (pointer: Field): string[] =>
  (pointer.text ?? '')
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

/** A negative index counts from the end. */
function indexIn(length: number, key: string): number | undefined {
  const index = /^[-+]?\d+$/.test(key) ? Number(key) : Infinity;
  return index >= length || index < -length ? undefined : (index + length) % length;
}

function leadsNowhere(pointer: Field): PatchRefusal {
  const remedy = 'Correct the path. An operation creates no parent, so add a missing list or mapping as a whole.';
  return new PatchRefusal(pointer, `${pointer.text ?? 'its path'} leads to nothing`, remedy);
}

function childAt(parent: Field, key: string, pointer: Field): Field {
  const step = isList(parent.value) ? indexIn(parent.items.length, key) : isMapping(parent.value) ? key : undefined;
  if (step === undefined) throw leadsNowhere(pointer);
  return parent.get(step);
}

const valueAt = (root: Field, pointer: Field): Field =>
  keysOf(pointer).reduce((parent, key) => childAt(parent, key, pointer), root);

/** Adds a value at a path, or replaces what is there, or without a value removes it. */
function spliced(parent: Field, [key, ...rest]: string[], pointer: Field, isAdded: boolean, given?: Field): Field {
  if (key === undefined) throw leadsNowhere(pointer);
  const value = rest.length ? spliced(childAt(parent, key, pointer), rest, pointer, isAdded, given) : given;
  if (isMapping(parent.value) && (value ?? parent.get(key).value) !== undefined) {
    const others = parent.entries.filter(([name]) => value ?? name !== key);
    return mappingAt(parent, value ? [...others, [key, value]] : others);
  }
  const { items } = parent;
  const inserts = isAdded && !rest.length;
  const index = inserts && key === '-' ? items.length : indexIn(items.length + Number(inserts), key);
  if (!isList(parent.value) || index === undefined) throw leadsNowhere(pointer);
  return composedList(parent, items.toSpliced(index, Number(!inserts), ...(value ? [value] : [])));
}

function operated(root: Field, operation: Field, isStrict: boolean): Field {
  const [op, path, from, value] = [
    operation.get('op'),
    operation.get('path'),
    operation.get('from'),
    operation.get('value'),
  ];
  const remove = (pointer: Field) => spliced(root, keysOf(pointer), pointer, false);
  switch (op.text) {
    case 'add':
      return spliced(root, keysOf(path), path, true, value);
    case 'remove':
      return remove(path);
    case 'replace':
      if (isStrict && valueAt(root, path).value === undefined) throw leadsNowhere(path);
      return path.text === '' ? value : spliced(root, keysOf(path), path, false, value);
    case 'copy':
    case 'move':
      return spliced(op.text === 'move' ? remove(from) : root, keysOf(path), path, true, valueAt(root, from));
    case 'test':
      if (isEqual(valueAt(root, path).value ?? null, value.value ?? null)) return root;
      throw new PatchRefusal(path, `its test of ${path.text ?? 'a path'} fails`, 'Correct the test, or remove it.');
    default:
      throw new PatchRefusal(op, 'an operation has no known op', 'Write add, remove, replace, move, copy or test.');
  }
}

/** `isStrict`: only a key that exists can be replaced. That is so with kind's version of the library, and not kubeadm's. */
export function jsonPatched(root: Field, operations: Field, isStrict = false): Field {
  if (operations.exists && !isList(operations.value))
    throw new PatchRefusal(operations, 'a JSON patch must be a list of operations', 'Write each as "- op: ...".');
  return operations.items.reduce((patched, operation) => operated(patched, operation, isStrict), root);
}
