// Talos' strategic merge, after its packages merge and configloader/internal/decoder.
import { composedList, composedMapping, withField } from '../../documents/composed.js';
import { formatPath, isList, isMapping, type Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import type { Problem } from '../../setup/launch.js';
import { refusal } from './machine.js';

/** Paths are those of the main document. Below these, Talos has no types and keeps what YAML gives it. */
const UNTYPED = /^cluster\.scheduler\.(config|resources\.(requests|limits))\./;

function typeOf({ value }: Field): string {
  if (value === null) return 'null';
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'a whole number';
  if (typeof value === 'number') return 'a decimal number';
  return isList(value) ? 'a list' : isMapping(value) ? 'a mapping' : `a ${typeof value}`;
}

function mismatch(left: Field, right: Field, path: readonly string[]): Problem {
  const message = `Talos cannot merge ${formatPath(path.slice(2))}, which is ${typeOf(right)} here and ${typeOf(left)} in the config that is patched.`;
  const remedy = right.exists ? 'Write both in the same form.' : 'To take it out, give it the value {$patch: delete}.';
  return { ...refusal('merge-types', right, message, remedy), values: [left.text, right.text] };
}

export interface Merging {
  /** From Talos 1.13 even an empty value of `extraArgs` replaces the one before it. */
  readonly replacesArguments: boolean;
  readonly problems: Problem[];
}

/** Lists are appended to, and an empty string or a 0 replaces nothing. */
export function merged(left: Field, right: Field, path: readonly string[], merging: Merging): Field {
  const name = path.join('.');
  const isUntyped = UNTYPED.test(name);
  if (!left.exists) return right;
  if (isUntyped && typeOf(left) !== typeOf(right)) {
    merging.problems.push(mismatch(left, right, path));
    return right;
  }
  if (path.at(-2) === 'extraArgs' && (merging.replacesArguments || isList(right.value))) return right;
  if (!right.exists || right.value === '' || (isUntyped && right.value === 0)) return left;
  if (isList(left.value) && isList(right.value)) return composedList(right, [...left.items, ...right.items]);
  if (!isMapping(left.value) || !isMapping(right.value)) return right;
  const entries = right.entries.map(
    ([key, child]) => [key, merged(left.get(key), child, [...path, key], merging)] as const,
  );
  return composedMapping(right, [...left.entries, ...entries]);
}

/** talhelper takes `$patch` for a variable, so its users write `$$patch`. */
export const directiveOf = (field: Field): Field | undefined =>
  [field.get('$patch'), field.get('$$patch')].find(({ text }) => text === 'delete');

/** The mappings that hold `$patch: delete`. */
export function deletionsIn(field: Field): Field[] {
  if (directiveOf(field)) return [field];
  return [...field.items, ...field.entries.map(([, child]) => child)].flatMap(deletionsIn);
}

/** What is left of a patch for the merge. Whatever held only deletions goes with them. */
export function withoutDeletions(field: Field): Field | undefined {
  if (directiveOf(field)) return undefined;
  if (!deletionsIn(field).length) return field;
  const items = field.items.flatMap((item) => withoutDeletions(item) ?? []);
  const entries = field.entries.flatMap(([key, child]) => {
    const rest = withoutDeletions(child);
    return rest ? [[key, rest] as const] : [];
  });
  return items.length ? composedList(field, items) : entries.length ? composedMapping(field, entries) : undefined;
}

/** A field of a Go struct can be deleted whether or not it is set. A key of a map cannot. */
const STRUCT = /^(cluster(\.scheduler(\.resources)?)?|machine(\.controlPlane(\.scheduler)?)?)$/;

/**
 * A document after one deletion, or nothing if Talos does not find what to delete. `above` is the path in the main
 * document that the root stands for.
 */
export function afterDeletion(root: Field, deletion: Field, above: readonly string[]): Field | undefined {
  const { path, key = '' } = deletion;
  const parent = root.get(...path.slice(0, -1));
  if (typeof key === 'number') {
    const [[name, wanted] = ['', deletion]] = deletion.entries.filter(([each]) => !each.endsWith('$patch'));
    const index = parent.items.findIndex((item) => item.get(name).text === wanted.scalar);
    if (hasPlaceholder(wanted.text) && index < 0) return root;
    return index < 0 ? undefined : withField(root, [...path.slice(0, -1), index], undefined);
  }
  if (parent.get(key).value !== undefined) return withField(root, path, undefined);
  // In the KubeSchedulerConfig document, `resources` is there even when it is not written.
  const isThere = parent.exists || above.length > 0;
  return isThere && STRUCT.test([...above, ...path.slice(0, -1)].join('.')) ? root : undefined;
}
