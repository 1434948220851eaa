import type { Field } from './field.js';

/** Whether a value, or its absence, meets one entry of `matchExpressions`. Only nodes are selected by Gt and Lt. */
export function meets(requirement: Field, value: string | undefined): boolean {
  const values = requirement.get('values').texts;
  const integer = (text = '') => (/^[-+]?\d+$/.test(text) ? Number(text) : NaN);
  switch (requirement.get('operator').text) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integer(value) > integer(values[0]);
    case 'Lt':
      return integer(value) < integer(values[0]);
    default:
      return false;
  }
}

export const hasLabels = (wanted: Field, labels: Field): boolean =>
  wanted.entries.every(([key, value]) => labels.get(key).text === value.text);

export const selects = (selector: Field, labels: Field): boolean =>
  hasLabels(selector.get('matchLabels'), labels) &&
  selector.get('matchExpressions').items.every((each) => meets(each, labels.get(each.get('key').text ?? '').text));
