import type { Scope } from '../diagnosis/scope.js';
import type { Assumption } from '../statement.js';
import type { RequestClass } from './checks.js';
import type { Usage } from './usage.js';

/** A log, held against one state of the input. */
export interface Inspection {
  readonly scopes: readonly Scope[];
  /** Of each user that the log shows, and that is audited or shares a role with one who is. */
  readonly usages: ReadonlyMap<string, Usage>;
  readonly audited: ReadonlyMap<string, Usage>;
  /** The classes of which the log has no request from anyone. */
  readonly unshown: readonly RequestClass[];
  /** `from … to …`. */
  readonly period: string;
  /** What is assumed in taking the log to show all that was done. */
  readonly assumes: readonly Assumption[];
}

export const CLASS_WORDS: Record<RequestClass, string> = {
  reads: 'reads',
  events: 'requests for Events',
  leases: 'requests for Leases',
};

export const unloggedAssumed = (kind: RequestClass | undefined): Assumption[] =>
  kind
    ? [
        {
          kind: 'audit-log',
          assumed: `the audit policy records ${CLASS_WORDS[kind]}, though the log has none from anyone`,
          settle: 'give a log that has some',
        },
      ]
    : [];
