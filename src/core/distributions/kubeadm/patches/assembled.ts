// A patched document has parts of several files. Each part stays the field that it was written as, so that a finding
// or an edit that reaches it lands in the right one.
import { Field, isList, isMapping, type Key } from '../../../documents/field.js';

function withChildren(field: Field, childAt: (key: Key) => Field | undefined, items: readonly Field[]): Field {
  const get = (key?: Key, ...more: Key[]): Field =>
    key === undefined ? field : (childAt(key) ?? field.with(undefined).get(key)).get(...more);
  return Object.defineProperties(field, { get: { value: get }, items: { get: () => [...items] } });
}

/** A list at a place, whose items come from anywhere. */
export function listAt(at: Field, items: readonly Field[]): Field {
  const childAt = (key: Key) => (typeof key === 'number' ? items[key] : undefined);
  return withChildren(at.with(items.map(({ value }) => value)), childAt, items);
}

/** A mapping at a place, whose values come from anywhere. Of two entries with one key, the later counts. */
export function mappingAt(at: Field, entries: Iterable<readonly [string, Field]>): Field {
  const children = new Map<Key, Field>(entries);
  const value = Object.fromEntries([...children].map(([key, child]) => [key, child.value]));
  return withChildren(at.with(value), (key) => children.get(key), []);
}

/** A value at a place. A field inside the value keeps its own place, and what is undefined is left out. */
export function assembled(at: Field, value: unknown): Field {
  if (value instanceof Field) return value;
  if (isList(value))
    return listAt(
      at,
      value.map((item, index) => assembled(at.get(index), item)),
    );
  if (!isMapping(value)) return at.with(value);
  const entries = Object.entries(value).map(([key, child]) => [key, assembled(at.get(key), child)] as const);
  return mappingAt(
    at,
    entries.filter(([, child]) => child.value !== undefined),
  );
}

/** Why a tool does not apply a patch. The message is a clause. */
export class PatchRefusal extends Error {
  constructor(
    readonly at: Field,
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

export function orRefusal(patch: () => Field): Field | PatchRefusal {
  try {
    return patch();
  } catch (error) {
    if (error instanceof PatchRefusal) return error;
    throw error;
  }
}
