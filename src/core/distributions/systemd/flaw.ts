import type { Place } from '../../documents/locate.js';
import type { Problem } from '../../setup/launch.js';
import type { Severity } from '../../statement.js';

/** Something in a unit that systemd does not take as it was meant. What follows from it depends on the rest. */
export interface UnitFlaw extends Pick<Problem, 'code' | 'remedy' | 'values' | 'assumes' | 'signal'> {
  readonly at: Place;
  /** A sentence without its full stop. */
  readonly cause: string;
}

export function problemOf({ cause, ...flaw }: UnitFlaw, severity: Severity, consequence: string): Problem {
  return { ...flaw, args: {}, severity, message: `${cause}, so ${consequence}.` };
}
