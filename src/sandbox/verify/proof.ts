import type { Failure } from '../../core/diagnosis/failure.js';
import type { RaisedFault } from '../../core/diagnosis/rule.js';
import type { Scope } from '../../core/diagnosis/scope.js';
import type { Place } from '../../core/documents/locate.js';
import type { Identity } from '../../core/rbac/request.js';
import type { ProofStep } from '../../core/report/report.js';
import type { ControlPlane, ControlPlaneUser } from '../control-plane.js';
import { addAccount } from '../fixtures.js';

export const NODE = 'schedkit-node';

export interface Outcome {
  readonly status: ProofStep['status'];
  readonly messages?: readonly string[];
  /** What went wrong, in the terms in which faults predict it. */
  readonly failures?: readonly Failure[];
  /** Why the failure proves nothing, unless a fault predicts it. */
  readonly excuse?: string;
  /** Which faults are about the thing that was tried. Default: all. */
  readonly concerns?: (fault: RaisedFault) => boolean;
}

/** One scope being tried on one control plane. */
export interface Proof {
  readonly plane: ControlPlane;
  readonly scope: Scope;
  /** Aborts when the caller gives up, or a part of the control plane dies. */
  readonly signal: AbortSignal;
  /** Times a step, and records how it went. */
  readonly step: (name: string, at: Place | undefined, work: () => Promise<Outcome> | Outcome) => Promise<void>;
  /** Records that something differs from the user's cluster. */
  readonly replaced: (what: string, why: string) => void;
}

export const failedIf = (messages: readonly string[], failures: readonly Failure[]): Outcome => ({
  status: messages.length ? 'failed' : 'passed',
  messages,
  failures,
});

/** A real token of a service account, which is created if the input does not have it. */
export async function tokenOfAccount(
  { plane, signal, replaced }: Proof,
  namespace: string,
  name: string,
): Promise<string | undefined> {
  const { token, isNew } = await addAccount(plane.admin, namespace, name, signal);
  if (isNew && name !== 'default')
    replaced(`the ServiceAccount ${namespace}/${name}`, 'it is not in the input, so it was created');
  return token;
}

/** An identity as the control plane's token file lists it. The server adds system:authenticated itself. */
export function planeUserOf({ user, groups }: Identity): ControlPlaneUser {
  return { name: user, groups: groups.filter((group) => group !== 'system:authenticated') };
}
