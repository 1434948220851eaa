import type { Field } from '../documents/field.js';
import { isLabelValue, isQualifiedName } from '../documents/names.js';
import { annotated, int32, list, string, struct, type Decoded } from '../documents/shape.js';
import type { Refuse } from './fault.js';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'];

const requirement = struct({ key: string, operator: annotated(string, { examples: OPERATORS }), values: list(string) });
const term = struct({ matchExpressions: list(requirement), matchFields: list(requirement) });

export const nodeAffinityShape = struct({
  requiredDuringSchedulingIgnoredDuringExecution: struct({ nodeSelectorTerms: list(term) }),
  preferredDuringSchedulingIgnoredDuringExecution: list(struct({ weight: int32, preference: term })),
});

type Term = Decoded<typeof term>;
type NodeAffinity = Decoded<typeof nodeAffinityShape>;

export const unlessEmpty = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);

function completeTerm({ matchExpressions, matchFields }: Term = {}): Term {
  const complete = (requirements: Term['matchFields']) =>
    unlessEmpty(requirements)?.map(({ key = '', operator = '', values }) => ({
      key,
      operator,
      values: unlessEmpty(values),
    }));
  return { matchExpressions: complete(matchExpressions), matchFields: complete(matchFields) };
}

export function completeNodeAffinity(affinity: NodeAffinity): unknown {
  const {
    requiredDuringSchedulingIgnoredDuringExecution: required,
    preferredDuringSchedulingIgnoredDuringExecution: preferred,
  } = affinity;
  return {
    requiredDuringSchedulingIgnoredDuringExecution: required && {
      nodeSelectorTerms: required.nodeSelectorTerms?.map(completeTerm) ?? null,
    },
    preferredDuringSchedulingIgnoredDuringExecution: unlessEmpty(preferred)?.map(({ weight = 0, preference }) => ({
      weight,
      preference: completeTerm(preference),
    })),
  };
}

export function requireQualifiedName(name: string, at: Field, refuse: Refuse): boolean {
  if (isQualifiedName(name)) return true;
  refuse(
    'not-qualified-name',
    at,
    `is ${JSON.stringify(name)}, which is not a qualified name`,
    'Use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as example.com/.',
  );
  return false;
}

function validateTerm({ matchExpressions = [], matchFields = [] }: Term, at: Field, refuse: Refuse): void {
  for (const [index, { key = '', operator = '', values = [] }] of matchExpressions.entries()) {
    const here = at.get('matchExpressions', index);
    const wrongValues = (needed: string) => {
      refuse(
        'wrong-values',
        here.get('values'),
        `must be ${needed} with the operator ${operator}`,
        `Make it ${needed}.`,
      );
    };
    const [only = ''] = values;
    requireQualifiedName(key, here.get('key'), refuse);
    if (!OPERATORS.includes(operator))
      refuse(
        'unknown-operator',
        here.get('operator'),
        `is ${JSON.stringify(operator)}, which is no operator`,
        `Use one of ${OPERATORS.join(', ')}.`,
      );
    else if (operator.endsWith('In')) {
      if (!values.length) wrongValues('at least one value');
    } else if (operator.includes('Exist')) {
      if (values.length) wrongValues('empty');
    } else if (values.length !== 1 || !/^[-+]?\d+$/.test(only) || BigInt(only) >= 2n ** 63n)
      wrongValues('one whole number, in quotes');
    for (const [position, value] of values.entries()) {
      if (!isLabelValue(value))
        refuse(
          'not-label-value',
          here.get('values', position),
          `is ${JSON.stringify(value)}, which is not a label value`,
          'Use up to 63 letters, digits, "-", "_" and ".".',
        );
    }
  }
  for (const [index, { operator = '', values = [] }] of matchFields.entries()) {
    if (['In', 'NotIn'].includes(operator) && values.length === 1) continue;
    refuse(
      'bad-field-selector',
      at.get('matchFields', index),
      'must have the operator In or NotIn, and exactly one value',
      'Write one requirement for each value.',
    );
  }
}

export function validateNodeAffinity(affinity: NodeAffinity, at: Field, refuse: Refuse): void {
  const [required, preferred] = [
    'requiredDuringSchedulingIgnoredDuringExecution',
    'preferredDuringSchedulingIgnoredDuringExecution',
  ] as const;
  for (const [index, each] of (affinity[required]?.nodeSelectorTerms ?? []).entries())
    validateTerm(each, at.get(required, 'nodeSelectorTerms', index), refuse);
  for (const [index, { weight, preference = {} }] of (affinity[preferred] ?? []).entries()) {
    // The scheduler never parses a term without a weight.
    if (weight) validateTerm(preference, at.get(preferred, index, 'preference'), refuse);
  }
}
