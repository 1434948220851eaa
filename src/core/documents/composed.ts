// A value that a tool puts together from several places of the user's files.
import { Field, isList, type Key } from './field.js';
import { isAtOrBelow } from './locate.js';

/** Each part is the user's own field, so a finding or an edit below it needs no translation. */
class ComposedField extends Field {
  constructor(
    rest: Field,
    value: unknown,
    private readonly parts: ReadonlyMap<Key, Field>,
  ) {
    super(rest.document, value, rest.parent, rest.key);
  }

  override get(key?: Key, ...more: Key[]): Field {
    return (key === undefined ? undefined : this.parts.get(key)?.get(...more)) ?? super.get(key, ...more);
  }

  override get items(): Field[] {
    return isList(this.value) ? [...this.parts.values()] : [];
  }

  override pathTo(field: Field): Key[] {
    return this.pathInParts(field) ?? super.pathTo(field);
  }

  private pathInParts(field: Field): Key[] | undefined {
    for (const [key, part] of this.parts) {
      const inner = part instanceof ComposedField ? part.pathInParts(field) : undefined;
      if (inner ?? isAtOrBelow(field, part)) return [key, ...(inner ?? part.pathTo(field))];
    }
    return undefined;
  }
}

/**
 * The mapping at `rest`, with some of its keys taken from elsewhere. A part that is absent still says where its key
 * would be written.
 */
export function composed(rest: Field, parts: Readonly<Record<string, Field>>): Field {
  const entries = Object.entries(parts);
  const present = entries.flatMap(([key, part]) => (part.value === undefined ? [] : [[key, part.value] as const]));
  const value = present.length ? { ...rest.mapping, ...Object.fromEntries(present) } : rest.value;
  return new ComposedField(rest, value, new Map(entries));
}

/** A list of fields, which stands at `at` as a whole. */
export function composedList(at: Field, items: readonly Field[]): Field {
  const values = items.map(({ value }) => value);
  return new ComposedField(at, values, new Map(items.entries()));
}
