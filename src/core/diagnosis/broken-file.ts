import { mayHoldRbacFor, shortNameOf } from './rights.js';
import type { Fault } from './rule.js';
import type { BrokenFile } from './scope.js';

/** A fault for a file that cannot be read. It accounts for the RBAC in it being missing. */
export function brokenFileFault({ code, at, others, remedy, text }: BrokenFile, message: string): Fault {
  return {
    code,
    args: {},
    severity: 'error',
    at,
    message: others.length ? `${message} So it is in ${others.length} more of this file's documents.` : message,
    remedy,
    predicts(failure) {
      if (failure.kind === 'unreadable') return failure.source === at.source;
      if (failure.kind === 'role-missing') return mayHoldRbacFor(text, failure.binding.roleName);
      return failure.kind === 'denial' && mayHoldRbacFor(text, shortNameOf(failure.user));
    },
  };
}
