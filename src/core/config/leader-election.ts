import { formatDuration, SECOND } from '../documents/duration.js';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { isDnsLabel, isDnsSubdomain } from '../documents/names.js';
import type { ConfigFault } from './fault.js';
import type { DecodedConfig } from './schema.js';

export type LeaderElection = Required<NonNullable<DecodedConfig['leaderElection']>>;

/** Values given by `--leader-elect*` flags, which beat the file. */
export interface ElectionFlags {
  readonly values: Partial<LeaderElection>;
  readonly places: Partial<Record<keyof LeaderElection, Place>>;
}

export function validateElection(election: LeaderElection, at: Field, flags: ElectionFlags | undefined): ConfigFault[] {
  if (!election.leaderElect) return [];
  const { leaseDuration, renewDeadline, retryPeriod, resourceLock, resourceName, resourceNamespace } = election;
  const faults: ConfigFault[] = [];
  const add = (
    kind: ConfigFault['kind'],
    fatal: boolean,
    fields: [keyof LeaderElection, ...(keyof LeaderElection)[]],
    message: string,
    remedy: string,
  ) => {
    const written =
      fields.map((name) => flags?.places[name]).find(Boolean) ??
      fields.map((name) => at.get(name)).find(({ exists }) => exists);
    faults.push({ kind, fatal, message: `leaderElection.${message}`, remedy, at: written ?? at });
  };
  const [lease, renew, retry] = [leaseDuration, renewDeadline, retryPeriod].map(formatDuration);
  const defaults = 'The defaults are 15s, 10s and 2s.';

  for (const name of ['leaseDuration', 'renewDeadline', 'retryPeriod'] as const) {
    if (election[name] <= 0n)
      add(
        'lease-timing',
        true,
        [name],
        `${name} is ${formatDuration(election[name])}, but must be positive.`,
        defaults,
      );
  }
  if (!faults.length && leaseDuration <= renewDeadline) {
    add(
      'lease-timing',
      true,
      ['leaseDuration', 'renewDeadline'],
      `leaseDuration (${lease}) must be longer than renewDeadline (${renew}), so the scheduler exits at start.`,
      `Raise leaseDuration above renewDeadline. ${defaults}`,
    );
  }
  if (renewDeadline > 0n && renewDeadline <= BigInt(Math.trunc(1.2 * Number(retryPeriod)))) {
    add(
      'lease-timing',
      true,
      ['renewDeadline', 'retryPeriod'],
      `renewDeadline (${renew}) must be longer than 1.2 × retryPeriod (${retry}). Validation lets this pass, and the scheduler then exits at start.`,
      `Raise renewDeadline, or lower retryPeriod. ${defaults}`,
    );
  }
  if (!faults.length && leaseDuration < SECOND) {
    add(
      'lease-timing',
      false,
      ['leaseDuration'],
      `leaseDuration (${lease}) is stored in whole seconds, and the API server refuses a lease of 0.`,
      'Use at least 1s.',
    );
  }
  if (resourceLock !== 'leases')
    add(
      'invalid',
      true,
      ['resourceLock'],
      `resourceLock is ${JSON.stringify(resourceLock)}, but only "leases" is accepted.`,
      'Set it to leases, or remove it.',
    );
  for (const [name, value, valid] of [
    ['resourceName', resourceName, isDnsSubdomain],
    ['resourceNamespace', resourceNamespace, isDnsLabel],
  ] as const) {
    if (!valid(value))
      add(
        value ? 'doubtful' : 'invalid',
        !value,
        [name],
        `${name} is ${JSON.stringify(value)}, under which no lease can be created.`,
        'Use lower-case letters, digits and "-".',
      );
  }
  return faults;
}
