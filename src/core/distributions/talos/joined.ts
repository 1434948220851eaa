// A value that several patches make up. Each part of it keeps its place in its own file, for findings and edits.
import { Field, isList, type Key } from '../../documents/field.js';

function joined(place: Field, value: unknown, childAt: (key: Key) => Field | undefined, items: Field[]): Field {
  const [field, plain] = [place.with(value), place.with(value)];
  const get = (key?: Key, ...more: Key[]): Field =>
    key === undefined ? field : (childAt(key) ?? plain.get(key)).get(...more);
  return Object.defineProperties(field, { get: { value: get }, items: { value: items } });
}

export function joinedMapping(place: Field, entries: Iterable<readonly [string, Field]>): Field {
  const children = new Map<Key, Field>(entries);
  const value = Object.fromEntries([...children].map(([key, child]) => [key, child.value]));
  return joined(place, value, (key) => children.get(key), []);
}

export function joinedList(place: Field, items: Field[]): Field {
  const values = items.map(({ value }) => value);
  return joined(place, values, (key) => (typeof key === 'number' ? items[key] : undefined), items);
}

/** A copy with another field at a path, or with none. Missing parents are created. */
export function withField(root: Field, [key, ...rest]: readonly Key[], field: Field | undefined): Field {
  if (key === undefined) return field ?? root.with(undefined);
  const child = rest.length ? withField(root.get(key), rest, field) : field;
  if (isList(root.value)) return joinedList(root, root.items.toSpliced(Number(key), 1, ...(child ? [child] : [])));
  return child
    ? joinedMapping(root, [...root.entries, [String(key), child]])
    : joinedMapping(
        root,
        root.entries.filter(([name]) => name !== key),
      );
}

/** A value that a tool supplies. */
export const generated = (value: unknown): Field => Field.of(value, 'the generated machine config', 'built-in');
