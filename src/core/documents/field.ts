import type { Source } from './source.js';

export type Key = string | number;

/** One YAML or JSON document of a source. */
export interface Document {
  readonly source: Source;
  readonly value: unknown;
  readonly start: number;
  readonly end: number;
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function childOf(value: unknown, key: Key): unknown {
  if (typeof key === 'number') return isList(value) ? value[key] : undefined;
  // Most keys that are asked for are absent, and that is the cheapest thing to see.
  const child = (value as Record<string, unknown> | null | undefined)?.[key];
  return child !== undefined && isMapping(value) && Object.hasOwn(value, key) ? child : undefined;
}

/** Sets an own property, also for the key `__proto__`. */
export function setChild(container: object, key: Key, value: unknown): void {
  if (key !== '__proto__') (container as Record<Key, unknown>)[key] = value;
  else Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
}

export function formatPath(path: readonly Key[]): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('');
}

/**
 * A place in a document, whether or not a value is there. Reading never throws: a value of another type reads as
 * absent. A field knows its path, so a position is worked out only when a finding needs one.
 */
export class Field {
  protected constructor(
    readonly document: Document,
    readonly value: unknown,
    readonly parent?: Field,
    readonly key?: Key,
  ) {}

  static root(document: Document): Field {
    return new Field(document, document.value);
  }

  /** A value that has no text of its own, such as a built-in role. */
  static of(value: unknown, name: string, origin: Source['origin']): Field {
    return Field.root({ source: { name, origin, text: '' }, value, start: 0, end: 0 });
  }

  get(key?: Key, ...more: Key[]): Field {
    if (key === undefined) return this;
    const child = new Field(this.document, childOf(this.value, key), this, key);
    return more.length ? child.get(...more) : child;
  }

  /** The same place with another value. */
  with(value: unknown): Field {
    return new Field(this.document, value, this.parent, this.key);
  }

  get exists(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get text(): string | undefined {
    return typeof this.value === 'string' ? this.value : undefined;
  }

  /** The text, with the empty string read as absent, as Kubernetes reads most optional strings. */
  get nonEmpty(): string | undefined {
    return this.text === '' ? undefined : this.text;
  }

  /** A string, number or boolean, as text. */
  get scalar(): string | undefined {
    const { value } = this;
    const printable = typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint';
    return printable ? String(value) : this.text;
  }

  get number(): number | undefined {
    return typeof this.value === 'number' ? this.value : undefined;
  }

  get items(): Field[] {
    return isList(this.value) ? this.value.map((item, index) => new Field(this.document, item, this, index)) : [];
  }

  get texts(): string[] {
    return isList(this.value) ? this.value.filter((item) => typeof item === 'string') : [];
  }

  get entries(): [string, Field][] {
    return isMapping(this.value) ? Object.keys(this.value).map((key) => [key, this.get(key)]) : [];
  }

  /** The mapping here, or an empty one. */
  get mapping(): Readonly<Record<string, unknown>> {
    return isMapping(this.value) ? this.value : {};
  }

  /** Every scalar at or below this field. */
  get leaves(): Field[] {
    if (typeof this.value !== 'object') return this.exists ? [this] : [];
    return [...this.items, ...this.entries.map(([, child]) => child)].flatMap((child) => child.leaves);
  }

  get path(): Key[] {
    return this.parent && this.key !== undefined ? [...this.parent.path, this.key] : [];
  }

  /** The keys that lead from here to a field below. */
  pathTo(field: Field): Key[] {
    return field.path.slice(this.path.length);
  }

  /** The first item of this list whose `name` is the given one. */
  named(name: string | undefined): Field | undefined {
    return this.items.find((item) => item.get('name').text === name);
  }
}
