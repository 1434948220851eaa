import { Field } from '../../documents/field.js';
import type { Place } from '../../documents/locate.js';
import { hasMarkedPlaceholder } from '../../documents/placeholders.js';
import { mayBeSecret } from '../../documents/secrets/fields.js';
import type { Problem } from '../launch.js';

/** Its message is a clause that follows "The kubeconfig PATH". */
export interface KubeconfigProblem extends Problem {
  /** No client can be built, so the scheduler exits at start. */
  readonly exits?: boolean;
}

/** The texts to be weighed as placeholders. An assumption quotes an unmarked one, which a secret must not be taken for. */
export const valuesAt = (...fields: readonly Field[]): (string | undefined)[] =>
  fields.map((at) => (mayBeSecret(at) && !hasMarkedPlaceholder(at.text) ? undefined : at.text));

export function problemOf(
  code: string,
  at: Place,
  message: string,
  remedy: string,
  more: Partial<KubeconfigProblem> = {},
): KubeconfigProblem {
  const values = at instanceof Field ? valuesAt(at) : [];
  return { code, args: {}, severity: 'error', at, message, remedy, values, ...more };
}

export const exitOf: typeof problemOf = (code, at, message, remedy, more) =>
  problemOf(code, at, message, remedy, { exits: true, ...more });
