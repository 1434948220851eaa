// Which fields of a document are secret, by where they stand.
import { isList, isMapping, type Field } from '../field.js';
import { isPlainValue, isReferenceName, isSecretName } from './names.js';
import { HIDDEN, shownArgument, type Guarded } from './text.js';

const OF_ANY_OBJECT = /^(apiVersion|kind|metadata|type|immutable)$/i;
/** What stands beside the key of a label, a taint or a ConfigMap. */
const BESIDE_PLAIN_KEY = ['operator', 'effect', 'value', 'values', 'name', 'path'];

/** The field and those above it, but for the root. */
const lineOf = (field: Field): Field[] => (field.parent ? [field, ...lineOf(field.parent)] : []);

/** Whether a field is the data of a Secret. One without a kind is a patch, or an item of a SecretList. */
function isSecretData({ key, parent }: Field): boolean {
  if (key === 'stringData' || key === 'literals') return true;
  if (typeof key !== 'string' || !parent?.get('metadata').exists) return false;
  const kind = parent.get('kind').text;
  return kind === undefined ? key === 'data' : /^secret$/i.test(kind.trim()) && !OF_ANY_OBJECT.test(key);
}

export const isInSecretData = (field: Field): boolean => lineOf(field).some(isSecretData);

/** Whether the nearest name that tells calls a value secret: its key, the `name` beside a `value`, or a key above. */
function isNamedSecret(field: Field): boolean {
  for (const { key, parent } of lineOf(field)) {
    if (typeof key !== 'string' || !parent) continue;
    if (key === 'key' && !/^(tolerations|taints|items|match[A-Z]\w+)$/.test(String(parent.parent?.key)))
      return !BESIDE_PLAIN_KEY.some((other) => parent.get(other).exists);
    const name = (key === 'value' ? (parent.get('name').text ?? parent.get('key').text) : undefined) ?? key;
    if (isSecretName(name)) return true;
    if (isReferenceName(name)) return false;
  }
  return false;
}

/** A scalar as it may be shown. */
export function shownScalar(field: Field): string {
  const { scalar = '', key, parent } = field;
  if (isInSecretData(field) || (isNamedSecret(field) && !isPlainValue(scalar))) return HIDDEN;
  const items = typeof key === 'number' && isList(parent?.value) ? parent.value.slice(Math.max(0, key - 3), key) : [];
  const flag = items.findLast((item): item is string => typeof item === 'string' && item.startsWith('-'));
  return shownArgument(scalar, flag);
}

const holdsSecret = (field: Field): boolean => field.scalar !== undefined && shownScalar(field) !== field.scalar;

/** What people put under these keys is free text, so its name need not tell that it is secret. */
const isFreeText = (field: Field) =>
  lineOf(field).some(
    ({ key, parent }) =>
      /^(data|binaryData|annotations)$/.test(String(key)) || (key === 'value' && parent?.parent?.key === 'env'),
  );

/** How freely the whole of a scalar may be shown. A secret that is only a part of it is not looked for. */
export function secrecyOf(field: Field): Guarded['secrecy'] | undefined {
  const { scalar = '' } = field;
  if (shownScalar(field) === HIDDEN) return 'secret';
  return isFreeText(field) && !isPlainValue(scalar) ? 'doubtful' : undefined;
}

export const mayBeSecret = (field: Field): boolean =>
  field.scalar !== undefined &&
  typeof field.value !== 'boolean' &&
  (holdsSecret(field) || secrecyOf(field) !== undefined);

/** A copy of a field's value without its secrets. */
export function shownValue(field: Field): unknown {
  const { value } = field;
  if (isList(value)) return field.items.map(shownValue);
  if (isMapping(value)) return Object.fromEntries(field.entries.map(([key, child]) => [key, shownValue(child)]));
  return holdsSecret(field) ? shownScalar(field) : value;
}
