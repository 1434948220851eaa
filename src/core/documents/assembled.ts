// A patched document has parts of several files. Each part stays the field that it was written as, so that a finding
// or an edit that reaches it lands in the right one.
import { composed, composedList } from './composed.js';
import { Field, isList, isMapping } from './field.js';

/** A mapping at a place, with only these entries. Of two with one key, the later counts. */
export const mappingAt = (at: Field, entries: Iterable<readonly [string, Field]>): Field =>
  composed(at.with({}), Object.fromEntries(entries));

/** A value at a place. A field inside the value keeps its own place, and what is undefined is left out. */
export function assembled(at: Field, value: unknown): Field {
  if (value instanceof Field) return value;
  if (isList(value))
    return composedList(
      at,
      value.map((item, index) => assembled(at.get(index), item)),
    );
  if (!isMapping(value)) return at.with(value);
  return mappingAt(
    at,
    Object.entries(value).map(([key, child]) => [key, assembled(at.get(key), child)] as const),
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
