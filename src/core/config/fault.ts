import { formatPath, type Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';

export interface ConfigFault {
  /** `doubtful` is accepted by the binary, but is unlikely to do what was meant. */
  readonly kind: 'invalid' | 'version' | 'unknown-plugin' | 'lease-timing' | 'doubtful';
  readonly at: Place;
  readonly message: string;
  readonly remedy: string;
  /** The binary is known to refuse this. Otherwise that is only likely, or it does not. */
  readonly fatal: boolean;
}

/** Reports that a field's value is refused: `<path> <complaint>.` */
export type Refuse = (at: Field, complaint: string, remedy: string) => void;

export function refuser(faults: ConfigFault[], kind: ConfigFault['kind'] = 'invalid', fatal = true): Refuse {
  return (at, complaint, remedy) =>
    faults.push({ kind, at, message: `${formatPath(at.path)} ${complaint}.`, remedy, fatal });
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
