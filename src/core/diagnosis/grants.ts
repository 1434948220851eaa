// The smallest grant that ends a log's denials.
import { groupBy } from '../documents/objects.js';
import type { Denial } from '../logs/events.js';
import { grantName, grantObjects, isGrantable } from '../rbac/grant.js';
import { repairEdits } from '../rbac/repair.js';
import { describeRequests, ruleResource, serviceAccountOf, type AccessRequest } from '../rbac/request.js';
import type { Cause } from './causes.js';
import { fixOf, type CauseWording, type Fault, type Fix } from './rule.js';
import { nextRequests } from './scheduler-requests.js';

/** A program that is denied one of these by name has a fixed name for it. */
const HAVE_FIXED_NAMES = ['leases', 'configmaps', 'secrets'];
/** A program that is denied in this many namespaces works in all. */
const MANY_NAMESPACES = 4;

/** A denied request, without the parts that will differ next time. */
function generalised({ request, manyNames }: Denial): AccessRequest {
  const name = HAVE_FIXED_NAMES.includes(request.resource) && !manyNames ? request.name : undefined;
  const isForNamespace = request.resource === 'namespaces' && !request.group;
  return { ...request, name, namespace: isForNamespace ? undefined : request.namespace };
}

/** An election begins by getting its lease, and goes on to create or update it. */
function withRestOfElection(request: AccessRequest): AccessRequest[] {
  const isElection = request.resource === 'leases' && request.verb === 'get';
  return isElection ? ['get', 'create', 'update'].map((verb) => ({ ...request, verb })) : [request];
}

/** One cluster-wide request in place of those that differ only in their many namespaces. */
function acrossNamespaces(requests: readonly AccessRequest[]): AccessRequest[] {
  const alike = groupBy(requests, (request) =>
    JSON.stringify([request.verb, request.group, ruleResource(request), request.name, request.path]),
  );
  return [...alike.values()].flatMap((same) =>
    same[0] && same.length >= MANY_NAMESPACES ? { ...same[0], namespace: undefined } : same,
  );
}

/** Sentences on how a grant differs from what the log shows denied. */
function remarksOn(
  { log, identity }: Cause,
  denied: readonly AccessRequest[],
  next: readonly AccessRequest[],
): string[] {
  const remarks: string[] = [];
  if (![...denied, ...next].every((request) => isGrantable(identity, request)))
    remarks.push('No grant is offered for a wildcard, or for a verb that leads to more rights.');
  if (!next.length) return remarks;
  remarks.push(
    `A scheduler also needs these, which the log does not show it to have, so they are included: ${describeRequests(next)}.`,
  );
  if (!log.facts.lease && !denied.some(({ resource }) => resource === 'leases'))
    remarks.push(
      'With leader election it needs get, create and update on its own lease too, whose name the log does not show.',
    );
  return remarks;
}

/** An edit that allows the requests, if the input has the user and a place for it. */
function editFor({ identity, scope, inInput }: Cause, requests: readonly AccessRequest[]): Fix | undefined {
  if (!inInput) return undefined;
  const { namespace = '', name = '' } = serviceAccountOf(identity.user) ?? {};
  const beside = scope.inventory.find('ServiceAccount', namespace, name) ?? scope.runAs(identity.user)[0]?.object;
  return fixOf(
    `Grant ${describeRequests(requests)}.`,
    repairEdits(scope.policy, identity, requests, beside?.field),
    true,
  );
}

/** A remedy with the smallest grant that ends a cause: an edit where the input has the user, and else objects to print. */
export function withGrant(cause: Cause, remedy: string): Pick<Fault, 'remedy' | 'fix' | 'grant'> {
  const { identity } = cause;
  const denied = acrossNamespaces(cause.denials.map(generalised).flatMap(withRestOfElection));
  const next = nextRequests(cause, denied);
  const worded = { remedy: [remedy, ...remarksOn(cause, denied, next)].join(' ') };
  const requests = [...denied, ...next].filter((request) => isGrantable(identity, request));
  if (!requests.length) return worded;
  const fix = editFor(cause, requests);
  if (fix) return { ...worded, fix };
  return { ...worded, grant: grantObjects(identity.user, requests, (suffix) => grantName(identity.user) + suffix) };
}

export const describeDenials = ({ denials }: Cause): string => describeRequests(denials.map(({ request }) => request));

/** An error that states a cause's denials, and then an explanation: by default, that of its near miss. */
export function deniedError(
  cause: Cause,
  explanation = cause.miss?.reason,
): Pick<Fault, 'severity' | 'at' | 'message'> {
  const message = `${cause.identity.user} is denied: ${describeDenials(cause)}. ${explanation ?? ''}`.trimEnd();
  return { severity: 'error', at: cause.miss?.at, message };
}

/** Words denials that a near miss in the input accounts for, and offers the grant. */
export const nearMissWording =
  (remedy: string): CauseWording =>
  (cause) => ({ ...deniedError(cause), ...withGrant(cause, remedy) });
