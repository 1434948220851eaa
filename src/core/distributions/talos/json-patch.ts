// JSON patches (RFC 6902), as the library evanphx/json-patch applies them for Talos.
import { isEqual } from 'es-toolkit/predicate';
import { composedList, withField } from '../../documents/composed.js';
import { isList, isMapping, type Field, type Key } from '../../documents/field.js';
import { describePlace } from '../../documents/locate.js';
import { schedulerPlaceIn } from './documents.js';
import { refusal, withProblems, type Machine } from './machine.js';

function pathOf(root: Field, pointer: Field): Key[] {
  const path: Key[] = [];
  for (const word of (pointer.text ?? '').split('/').slice(1)) {
    const { value, items } = root.get(...path);
    const index = word === '-' ? items.length : Number(word);
    const isIndex = /^(-|\d+)$/.test(word) && !isMapping(value);
    path.push(isIndex ? index : word.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return path;
}

function added(root: Field, pointer: Field, value: Field, isWhole: boolean): Field | undefined {
  const path = pathOf(root, pointer);
  const [above, key] = [path.slice(0, -1), path.at(-1)];
  const parent = root.get(...above);
  // Where the rest of the config is not known, the parents are taken to be there. An item of a list cannot be.
  if (!parent.exists && (isWhole || above.some((each) => typeof each === 'number'))) return undefined;
  if (typeof key !== 'number')
    return parent.exists && !isMapping(parent.value) ? undefined : withField(root, path, value);
  if (key > parent.items.length || (parent.exists && !isList(parent.value))) return undefined;
  return withField(root, above, composedList(parent, parent.items.toSpliced(key, 0, value)));
}

/** The document after one operation, or nothing if that fails. */
function operated(root: Field, operation: Field, isWhole: boolean): Field | undefined {
  const [pointer, value] = [operation.get('path'), operation.get('value')];
  const [path, from] = [pathOf(root, pointer), pathOf(root, operation.get('from'))];
  const isAt = (keys: readonly Key[]) => root.get(...keys).value !== undefined;
  switch (operation.get('op').text) {
    case 'add':
      return added(root, pointer, value, isWhole);
    case 'replace':
      if (isAt(path)) return withField(root, path, value);
      // Against the RFC, a missing key is added.
      return typeof path.at(-1) === 'number' ? undefined : added(root, pointer, value, isWhole);
    case 'remove':
      return isAt(path) ? withField(root, path, undefined) : isWhole ? undefined : root;
    case 'copy':
      // A missing key is copied as null.
      return isAt(from.slice(0, -1)) ? added(root, pointer, root.get(...from), isWhole) : undefined;
    case 'move':
      return isAt(from) ? added(withField(root, from, undefined), pointer, root.get(...from), isWhole) : undefined;
    case 'test':
      return !isWhole || isEqual(root.get(...path).value ?? null, value.value ?? null) ? root : undefined;
    default:
      return undefined;
  }
}

export function withJsonPatch(machine: Machine, patch: Field): Machine {
  const at = schedulerPlaceIn(patch);
  if (at && (machine.document ?? machine.others.length)) {
    const message =
      'Talos applies no JSON patch to a machine config of several documents, as it generates from 1.12 on.';
    const remedy = 'Write it as a strategic merge patch.';
    return withProblems({ ...machine, at }, refusal('json-patch-documents', at, message, remedy));
  }
  let result = { ...machine, at: at ?? machine.at };
  for (const operation of patch.items) {
    // Of a generated config only the scheduler's part is known.
    const isAbout = /^\/cluster\/scheduler(\/|$)/.test(operation.get('path').text ?? '');
    const main = operated(result.main, operation, isAbout && machine.isWhole);
    if (main) result = { ...result, main };
    if (main || !isAbout) continue;
    const what = `the operation at ${describePlace(operation)}`;
    const gap = { code: 'talos-patch', what, why: 'it changes a part of the machine config that is not in the input' };
    const message = 'Talos cannot apply this operation: the config that is patched does not have what it needs.';
    const remedy = 'Correct the path. add and replace need the parent to be there, and remove the field itself.';
    const problem = refusal('json-patch-fails', operation.get('path'), message, remedy);
    result = machine.isWhole
      ? { ...result, problems: [...result.problems, { ...problem, values: [operation.get('path').text] }] }
      : { ...result, gaps: [...result.gaps, gap] };
  }
  return result;
}
