// The smallest grant that ends a log's denials.
import { isWritten } from '../documents/edit.js';
import { MAX_NAMES } from '../logs/events.js';
import { callOut, leadsToMoreRights } from '../rbac/escalation.js';
import { grantName, grantObjects, isGrantable, smallestRights } from '../rbac/grant.js';
import { repair } from '../rbac/repair.js';
import { describeRequests, serviceAccountOf, type AccessRequest } from '../rbac/request.js';
import type { Cause } from './causes.js';
import { fixByRules } from './granting-fix.js';
import { actsOnOneObject, neededFor, recordsEvent } from './needed-rights.js';
import type { CauseWording, Fault, Fix } from './rule.js';
import { nextRequests } from './scheduler-requests.js';

/** Such a request has a name, so without it the grant would be for every object. */
const hasLostName = (request: AccessRequest) => actsOnOneObject(request) && request.name === undefined;

/** Sentences on how a grant differs from what the log shows denied. */
function remarksOn(
  { log, identity, denials, inInput }: Cause,
  needed: readonly AccessRequest[],
  next: readonly AccessRequest[],
): string[] {
  const named = needed.filter(({ name }) => name !== undefined);
  const remarks = [
    ![...needed, ...next].every((request) => isGrantable(identity, request)) &&
      'No grant is offered for a wildcard, or for a verb that leads to more rights.',
    named.some((request) => actsOnOneObject(request) || leadsToMoreRights(request)) &&
      'The grant is for the names that were denied. If the program must act on any, take resourceNames out yourself.',
    denials.some(
      ({ request, names }) => names.length > MAX_NAMES && named.some(({ resource }) => resource === request.resource),
    ) && 'The log may name more objects than the grant does.',
    needed.some(hasLostName) && 'The log does not show the name of the object: add it under resourceNames.',
    needed.some(recordsEvent) &&
      `A recorder also patches its events, and writes them in the namespace of each object${inInput ? ', so the grant covers the namespaces that it watches' : ' that it watches'}.`,
    next.length > 0 &&
      `A scheduler also needs these, which the log does not show it to have, so they are included: ${describeRequests(next)}.`,
    next.length > 0 &&
      !log.facts.lease &&
      !needed.some(({ resource }) => resource === 'leases') &&
      'With leader election it needs get, create and update on its own lease too, whose name the log does not show.',
  ];
  return remarks.filter((remark) => typeof remark === 'string');
}

/** An edit that allows the requests, if the input has the user and a place for it. */
function editFor({ identity, scope, inInput }: Cause, requests: readonly AccessRequest[]): Fix | undefined {
  if (!inInput || requests.some(hasLostName)) return undefined;
  const { namespace = '', name = '' } = serviceAccountOf(identity.user) ?? {};
  const beside = scope.inventory.find('ServiceAccount', namespace, name) ?? scope.runAs(identity.user)[0]?.object;
  return fixByRules(new Map([[identity.user, repair(scope.policy, identity, requests, beside?.field)]]));
}

/** A remedy with the smallest grant that ends a cause: an edit where the input has the user, and else objects to print. */
export function withGrant(cause: Cause, remedy: string): Pick<Fault, 'remedy' | 'fix' | 'grant'> {
  const { identity } = cause;
  const needed = neededFor(cause);
  const next = nextRequests(cause, needed);
  const requests = smallestRights([...needed, ...next].filter((request) => isGrantable(identity, request)));
  const fix = editFor(cause, requests);
  // What a fix grants is called out when it is weighed.
  const worded = {
    remedy: [remedy, ...remarksOn(cause, needed, next), ...(fix ? [] : callOut(requests))].join(' '),
    fix,
  };
  if (!requests.length || fix?.edits.every(({ at }) => isWritten(at))) return worded;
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
