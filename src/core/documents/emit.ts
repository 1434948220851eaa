import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { Decimal, RETYPED_SCALAR } from './scalars.js';

const exactNumber = new Type('!number', {
  kind: 'scalar',
  resolve: () => false,
  predicate: (value: unknown) => typeof value === 'bigint' || value instanceof Decimal,
  represent: (value: unknown) => String(value instanceof Decimal ? value.value : value),
});

// A string is quoted if any of YAML 1.1, YAML 1.2 and Kubernetes would read it as something else.
const schema = DEFAULT_SCHEMA.extend({ implicit: [RETYPED_SCALAR, exactNumber] });

export function toYaml(value: unknown, { indentLists = true } = {}): string {
  return dump(value, {
    schema,
    noRefs: true,
    lineWidth: -1,
    skipInvalid: true,
    quotingType: '"',
    noArrayIndent: !indentLists,
  });
}

export function toYamlDocuments(values: readonly unknown[]): string {
  return values.map((value) => toYaml(value)).join('---\n');
}

/** A value on one line, safe inside `[ ]` and `{ }`. */
export function toFlowYaml(value: unknown): string {
  const wrapped = dump([value], { schema, noRefs: true, lineWidth: -1, flowLevel: 0, quotingType: '"' });
  return wrapped.trimEnd().slice(1, -1);
}
