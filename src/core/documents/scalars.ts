import { FAILSAFE_SCHEMA, Type } from 'js-yaml';
import { textOfBase64 } from './text.js';

const spellings = (word: string) => [word, word.toUpperCase(), word.replace(/[a-z]/, (first) => first.toUpperCase())];
const meaning = (value: unknown, ...words: string[]) => words.flatMap(spellings).map((word) => [word, value] as const);

const WORDS = new Map<string, unknown>([
  ...meaning(true, 'y', 'yes', 'on', 'true'),
  ...meaning(false, 'n', 'no', 'off', 'false'),
  ...meaning(null, '', '~', 'null'),
  ...meaning(Infinity, '.inf', '+.inf'),
  ...meaning(-Infinity, '-.inf'),
  ...['.nan', '.NaN', '.NAN'].map((word) => [word, NaN] as const),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o[0-7]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

/** Go's `strconv.ParseInt(text, 0, …)`, without its range check. */
export function parseGoInteger(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(/(?<=[\da-fox])_(?=[\da-f])/gi, '')) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  return sign === '-' ? -magnitude : magnitude;
}

export function narrowInteger(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** What an unquoted scalar means to Kubernetes' YAML reader: YAML 1.1's booleans, Go's numbers, and no dates. */
export function resolveScalar(text: string): unknown {
  if (text.length <= 5 && WORDS.has(text)) return WORDS.get(text);
  const first = text.charAt(0);
  if (first > '9' || first < '+') return text;
  // After a leading dot, Go's own rule applies: an underscore may only stand between digits.
  const plain = text.replace(first === '.' ? /(?<=\d)_(?=\d)/g : /_/g, '');
  const integer = parseGoInteger(plain);
  if (integer !== undefined && integer >= -(2n ** 63n) && integer < 2n ** 64n) return narrowInteger(integer);
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : text;
}

/** A JSON number written with a fraction or an exponent. Go refuses it for an integer field, even `1.0`. */
export class Decimal {
  constructor(readonly value: number) {}

  toJSON(): number {
    return this.value;
  }
}

const core = (name: string) => `tag:yaml.org,2002:${name}`;

const scalarType = (tag: string, accepts: (value: unknown) => boolean, resolve = resolveScalar) =>
  new Type(tag, {
    kind: 'scalar',
    resolve: (text: string | null) => accepts(resolve(text ?? '')),
    construct: (text: string | null) => resolve(text ?? ''),
  });

const isNumeric = (value: unknown) => typeof value === 'number' || typeof value === 'bigint';
const isRetyped = (value: unknown) => typeof value !== 'string';

export const RETYPED_SCALAR = scalarType('!retyped', isRetyped);

export const KUBERNETES_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [RETYPED_SCALAR, new Type(core('merge'), { kind: 'scalar', resolve: (text) => text === '<<' })],
  explicit: [
    scalarType(core('null'), (value) => value === null),
    scalarType(core('bool'), (value) => typeof value === 'boolean'),
    scalarType(core('int'), (value) => typeof value === 'bigint' || Number.isInteger(value)),
    scalarType(core('float'), isNumeric),
    new Type(core('binary'), { kind: 'scalar', construct: textOfBase64 }),
    // Any other tag is ignored.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

/** For text that is known to be JSON: keeps 64-bit integers exact, and `1.0` apart from `1`. */
export const EXACT_JSON_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType('!json', isRetyped, (text) => {
      if (/^-?\d+$/.test(text)) return narrowInteger(BigInt(text));
      return /^[-\d]/.test(text) ? new Decimal(Number(text)) : resolveScalar(text);
    }),
  ],
});
