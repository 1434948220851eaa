import { formatDuration, SECOND } from '../documents/duration.js';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { isDnsLabel, isDnsSubdomain } from '../documents/names.js';
import type { Severity } from '../statement.js';
import type { ConfigFault } from './fault.js';
import type { DecodedConfig } from './schema.js';

export type LeaderElection = Required<NonNullable<DecodedConfig['leaderElection']>>;

/** Values given by `--leader-elect*` flags, which beat the file. */
export interface ElectionFlags {
  readonly values: Partial<LeaderElection>;
  readonly places: Partial<Record<keyof LeaderElection, Place>>;
}

export function validateElection(
  election: LeaderElection,
  at: Field,
  flags: ElectionFlags | undefined,
  minor: number,
): ConfigFault[] {
  if (!election.leaderElect) return [];
  const { leaseDuration, renewDeadline, retryPeriod, resourceLock, resourceName, resourceNamespace } = election;
  const faults: ConfigFault[] = [];
  const add = (
    code: string,
    severity: Severity,
    fields: [keyof LeaderElection, ...(keyof LeaderElection)[]],
    message: string,
    remedy: string,
  ) => {
    const written =
      fields.map((name) => flags?.places[name]).find(Boolean) ??
      fields.map((name) => at.get(name)).find(({ exists }) => exists);
    const topic = typeof election[fields[0]] === 'bigint' ? 'lease-timing' : 'content';
    const args = { path: `leaderElection.${fields[0]}` };
    faults.push({
      topic,
      code,
      args,
      severity,
      message: `${args.path} ${message}`,
      remedy,
      at: written ?? at,
      values: [String(election[fields[0]])],
    });
  };
  const [lease, renew, retry] = [leaseDuration, renewDeadline, retryPeriod].map(formatDuration);
  const defaults = 'The defaults are 15s, 10s and 2s.';

  for (const name of ['leaseDuration', 'renewDeadline', 'retryPeriod'] as const) {
    if (election[name] <= 0n)
      add('not-positive', 'error', [name], `is ${formatDuration(election[name])}, but must be positive.`, defaults);
  }
  if (!faults.length && leaseDuration <= renewDeadline) {
    add(
      'lease-too-short',
      'error',
      ['leaseDuration', 'renewDeadline'],
      `(${lease}) must be longer than renewDeadline (${renew}), so the scheduler exits at start.`,
      `Raise leaseDuration above renewDeadline. ${defaults}`,
    );
  }
  if (renewDeadline > 0n && renewDeadline <= BigInt(Math.trunc(1.2 * Number(retryPeriod)))) {
    add(
      'deadline-too-short',
      'error',
      ['renewDeadline', 'retryPeriod'],
      `(${renew}) must be longer than 1.2 × retryPeriod (${retry}). Validation lets this pass, and the scheduler then exits at start.`,
      `Raise renewDeadline, or lower retryPeriod. ${defaults}`,
    );
  }
  if (!faults.length && leaseDuration < SECOND) {
    add(
      'below-a-second',
      'warning',
      ['leaseDuration'],
      `(${lease}) is stored in whole seconds, and the API server refuses a lease of 0.`,
      'Use at least 1s.',
    );
  }
  // Locks other than leases went in steps, the last of them in 1.28.
  if (resourceLock !== 'leases' && minor >= 28)
    add(
      'unsupported-lock',
      'error',
      ['resourceLock'],
      `is ${JSON.stringify(resourceLock)}, but only "leases" is accepted.`,
      'Set it to leases, or remove it.',
    );
  for (const [name, value, valid] of [
    ['resourceName', resourceName, isDnsSubdomain],
    ['resourceNamespace', resourceNamespace, isDnsLabel],
  ] as const) {
    if (!valid(value))
      add(
        'bad-lease-name',
        value ? 'warning' : 'error',
        [name],
        `is ${JSON.stringify(value)}, under which no lease can be created.`,
        'Use lower-case letters, digits and "-".',
      );
  }
  return faults;
}
