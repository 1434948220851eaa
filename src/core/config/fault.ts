import { formatPath, type Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import type { Statement } from '../statement.js';

/** It is an error if the binary refuses it, and a warning if it is accepted but unlikely to do what was meant. */
export interface ConfigFault extends Statement {
  readonly topic: 'content' | 'version' | 'plugin' | 'lease-timing';
  readonly at: Place;
}

/** Reports a fault in a field's value: `<path> <complaint>.` */
export type Refuse = (code: string, at: Field, complaint: string, remedy: string) => void;

export function refuser(
  faults: ConfigFault[],
  { severity = 'error', assumes }: Partial<Pick<Statement, 'severity' | 'assumes'>> = {},
): Refuse {
  return (code, at, complaint, remedy) => {
    const path = formatPath(at.path);
    const values = [at.scalar, at.get('name').text];
    faults.push({
      topic: 'content',
      code,
      args: { path },
      severity,
      at,
      message: `${path} ${complaint}.`,
      remedy,
      assumes,
      values,
    });
  };
}

export function requireRange(
  value: number | bigint | undefined,
  low: number,
  high: number,
  at: Field,
  refuse: Refuse,
): void {
  if (value === undefined || (value >= low && value <= high)) return;
  const range = high === Infinity ? `at least ${low}` : low === high ? String(low) : `from ${low} to ${high}`;
  refuse(
    'out-of-range',
    at,
    `is ${value}, but must be ${range}`,
    `Set it to ${low === high ? range : `a value ${high === Infinity ? 'of ' : ''}${range}`}.`,
  );
}

/** The indexes of the items whose key an earlier item has too. */
export function repeats<T>(items: readonly T[], keyOf: (item: T) => string | undefined): number[] {
  const seen = new Set<string | undefined>();
  return items.flatMap((item, index) => (seen.size === seen.add(keyOf(item)).size ? [index] : []));
}
