import type { Statement } from '../statement.js';
import { parseDuration } from './duration.js';
import { formatPath, isList, isMapping, setChild, type Field } from './field.js';
import { hasMarkedPlaceholder } from './placeholders.js';
import { Decimal } from './scalars.js';
import { mayBeSecret } from './secrets/fields.js';
import { nearest } from './suggest.js';
import { bytesOfBase64 } from './text.js';

/** A value that Go's JSON decoder would refuse for its field. */
export interface ShapeFault extends Statement {
  readonly code: 'wrong-type' | 'unknown-field';
  readonly args: { readonly path: string; readonly expected?: string };
  readonly at: Field;
}

export type JsonSchema = Record<string, unknown>;

/** The description of a Go type. It decodes a field strictly, and it is the source of the published JSON Schema. */
export interface Shape<T> {
  /** Returns what could be read, and adds a fault for the rest. */
  readonly decode: (field: Field, faults: ShapeFault[]) => T | undefined;
  readonly schema: JsonSchema;
  /** What Go makes of a `null` in a list. */
  readonly zero?: T;
  /** The shape of a field or an item. */
  readonly child?: (key: string | number) => Shape<unknown> | undefined;
}

export type Decoded<S> = S extends Shape<infer T> ? T : never;

function describeValue(at: Field): string {
  const { value } = at;
  if (isList(value)) return 'a list';
  if (isMapping(value)) return 'a mapping';
  if (mayBeSecret(at)) return typeof value === 'string' ? 'a string' : 'a number';
  if (value instanceof Decimal) return `the decimal number ${value.value}`;
  if (typeof value === 'string') return value.length > 60 ? 'a string' : `the string ${JSON.stringify(value)}`;
  if (typeof value === 'number' || typeof value === 'bigint') return `the number ${value}`;
  return typeof value === 'boolean' ? `the boolean ${value}` : 'empty';
}

function wrongType(at: Field, expected: string, remedy = `Write ${expected}.`): ShapeFault {
  const path = formatPath(at.path);
  const message = `${path || 'The document'} must be ${expected}, but is ${describeValue(at)}.`;
  const values = mayBeSecret(at) && !hasMarkedPlaceholder(at.text) ? [] : [at.scalar];
  return { code: 'wrong-type', args: { path, expected }, severity: 'error', at, message, remedy, values };
}

function scalar<T>(
  expected: string,
  schema: JsonSchema,
  read: (value: unknown) => T | undefined,
  remedy?: (value: unknown) => string | undefined,
): Shape<T> {
  return {
    schema,
    decode(field, faults) {
      if (!field.exists) return undefined;
      const value = read(field.value);
      if (value === undefined) faults.push(wrongType(field, expected, remedy?.(field.value)));
      return value;
    },
  };
}

const asString = (value: unknown) => (typeof value === 'string' ? value : undefined);
const unquote = (value: unknown) =>
  typeof value === 'string' && /^(true|false|-?[\d.]+)$/.test(value) ? 'Remove the quotes.' : undefined;

export const string: Shape<string> = {
  ...scalar('a string', { type: 'string' }, asString, (value) => {
    if (typeof value === 'boolean')
      return 'Quote it: Kubernetes reads an unquoted y, n, yes, no, on or off as a boolean.';
    return typeof value === 'object' ? undefined : 'Quote it.';
  }),
  zero: '',
};

export const boolean = scalar(
  'true or false',
  { type: 'boolean' },
  (value) => (typeof value === 'boolean' ? value : undefined),
  unquote,
);

function integerOf(value: unknown, bits: bigint): bigint | undefined {
  // YAML becomes JSON before Go reads it, and a whole float is printed by its shortest digits.
  const whole = typeof value === 'number' && /^-?\d+$/.test(String(value)) ? BigInt(String(value)) : value;
  return typeof whole === 'bigint' && BigInt.asIntN(Number(bits), whole) === whole ? whole : undefined;
}

export const int32 = scalar(
  'a whole number of at most 32 bits',
  { type: 'integer', minimum: -(2 ** 31), maximum: 2 ** 31 - 1 },
  (value) => {
    const whole = integerOf(value, 32n);
    return whole === undefined ? undefined : Number(whole);
  },
  unquote,
);

export const int64 = scalar(
  'a whole number of at most 64 bits',
  { type: 'integer' },
  (value) => integerOf(value, 64n),
  unquote,
);

export const float32 = scalar(
  'a number that fits 32 bits',
  { type: 'number' },
  (value) => {
    const number = value instanceof Decimal ? value.value : typeof value === 'bigint' ? Number(value) : value;
    return typeof number === 'number' && Number.isFinite(Math.fround(number)) ? Math.fround(number) : undefined;
  },
  unquote,
);

const DURATION = 'a duration with a unit, such as 15s or 1m30s';

export const optionalDuration = scalar(
  DURATION,
  { type: 'string', pattern: '^[-+]?(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|\u00b5s|\u03bcs|ms|s|m|h))+)$' },
  (value) => (typeof value === 'string' ? parseDuration(value) : undefined),
);

/** A duration that is not a pointer in Go, so that `null` is refused too. */
export const duration: Shape<bigint> = {
  schema: optionalDuration.schema,
  decode(field, faults) {
    if (field.value === null) faults.push(wrongType(field, DURATION));
    return optionalDuration.decode(field, faults);
  },
};

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Go's `[]byte`: base64, or a list of byte values. The fault does not quote the value, which may be a key. */
export const bytes: Shape<Uint8Array> = {
  schema: { type: 'string', contentEncoding: 'base64' },
  decode(field, faults) {
    const text = field.text?.replace(/[\r\n]/g, '');
    if (text !== undefined && text.length % 4 === 0 && BASE64.test(text)) return bytesOfBase64(text);
    const values = field.items.map((item) => (item.exists ? (item.number ?? -1) : 0));
    if (isList(field.value) && values.every((value) => (value & 0xff) === value)) return Uint8Array.from(values);
    const message = `${formatPath(field.path)} must be base64.`;
    if (field.exists) faults.push({ ...wrongType(field, 'base64', 'Encode it with `base64 -w0`.'), message });
    return undefined;
  },
};

export const anything: Shape<unknown> = { schema: {}, decode: (field) => field.value ?? undefined };

export function list<T>(item: Shape<T>): Shape<T[]> {
  return {
    schema: { type: 'array', items: item.schema },
    child: () => item,
    decode(field, faults) {
      if (!field.exists) return undefined;
      if (isList(field.value)) return field.items.flatMap((each) => item.decode(each, faults) ?? item.zero ?? []);
      faults.push(wrongType(field, 'a list', 'Start each item with "- ".'));
      return undefined;
    },
  };
}

function mapping<T>(
  shapeOf: (key: string) => Shape<unknown> | undefined,
  schema: JsonSchema,
  unknown?: (at: Field, key: string) => ShapeFault,
): Shape<T> {
  return {
    schema: { type: 'object', ...schema },
    zero: {} as T,
    child: (key) => shapeOf(String(key)),
    decode(field, faults) {
      if (!field.exists) return undefined;
      if (!isMapping(field.value)) {
        faults.push(wrongType(field, 'a mapping'));
        return undefined;
      }
      const result = {};
      for (const key of Object.keys(field.value)) {
        const shape = shapeOf(key);
        if (!shape && unknown) faults.push(unknown(field.get(key), key));
        const value = shape?.decode(field.get(key), faults);
        if (value !== undefined) setChild(result, key, value);
      }
      return result as T;
    },
  };
}

export function map<T>(value: Shape<T>): Shape<Record<string, T>> {
  return mapping(() => value, { additionalProperties: value.schema });
}

type Fields = Record<string, Shape<unknown>>;
type Struct<F extends Fields> = Shape<{ [K in keyof F]?: Decoded<F[K]> }>;

const propertiesOf = (fields: Fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, { schema }]) => [name, schema]));
function lookup(fields: Fields): (key: string) => Shape<unknown> | undefined {
  const byName = new Map(Object.entries(fields));
  return (key) => byName.get(key);
}

/** A struct that refuses unknown fields. Names are case-sensitive. */
export function struct<F extends Fields>(fields: F): Struct<F> {
  return mapping(lookup(fields), { properties: propertiesOf(fields), additionalProperties: false }, (at, key) => {
    const known = Object.keys(fields);
    const meant = nearest(key, known);
    const remedy = meant
      ? `Did you mean ${meant}?`
      : `Remove it, or check its indentation. Known here: ${known.join(', ')}.`;
    const path = formatPath(at.path);
    return {
      code: 'unknown-field',
      args: { path },
      severity: 'error',
      at,
      message: `Unknown field ${path}.`,
      remedy,
      values: [key],
    };
  });
}

/** A struct of which only some fields are described; the others are passed over. */
export function openStruct<F extends Fields>(fields: F): Struct<F> {
  return mapping(lookup(fields), { properties: propertiesOf(fields) });
}

/** Adds what editors show or check: a description, an enum, a range. */
export function annotated<T>(shape: Shape<T>, schema: JsonSchema): Shape<T> {
  return { ...shape, schema: { ...shape.schema, ...schema } };
}
