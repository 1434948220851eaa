import { readBody } from '../config/load.js';
import { Field } from '../documents/field.js';
import { groupBy } from '../documents/objects.js';
import { grantName, grantObjects, isGrantable, readsAuthentication } from '../rbac/grant.js';
import { repairEdits } from '../rbac/repair.js';
import { describeRequests, ruleResource, serviceAccountOf, type AccessRequest } from '../rbac/request.js';
import { featuresOf } from '../releases/features.js';
import { releaseNamed } from '../releases/release.js';
import { FULL_DELEGATION, needsOf, type Need } from '../setup/needs.js';
import type { Cause } from './causes.js';
import { fixOf, type Fault } from './rule.js';

/** A program that is denied one of these by name has a fixed name for it. */
const NAMED = ['leases', 'configmaps', 'secrets'];
/** A program that is denied in this many namespaces works in all. */
const MANY_NAMESPACES = 4;

/** The denied requests, with those that must follow them, and without names that will differ next time. */
function deniedRequests({ denials }: Cause): AccessRequest[] {
  const requests = denials.flatMap(({ request, manyNames }) => {
    const general = { ...request, name: NAMED.includes(request.resource) && !manyNames ? request.name : undefined };
    if (request.resource === 'namespaces' && !request.group) general.namespace = undefined;
    const electing = request.resource === 'leases' && request.verb === 'get';
    return electing ? ['get', 'create', 'update'].map((verb) => ({ ...general, verb })) : general;
  });
  return [
    ...groupBy(
      requests,
      (each) => `${each.verb} ${each.group} ${ruleResource(each)} ${each.name ?? ''} ${each.path ?? ''}`,
    ).values(),
  ].flatMap((same) => (same[0] && same.length >= MANY_NAMESPACES ? { ...same[0], namespace: undefined } : same));
}

/** What a scheduler that only a log shows will ask for next. Its lease is among them if the log names it. */
function nextRequests(
  { log, context, identity, isScheduler }: Cause,
  denied: readonly AccessRequest[],
): AccessRequest[] {
  const known = context.setups.some(({ connection }) => connection.identity?.user === identity.user);
  if (!isScheduler || known || denied.every(readsAuthentication)) return [];
  const binary = {
    features: featuresOf(log.facts.release ? releaseNamed(log.facts.release) : context.release),
    build: 'stock',
    certificates: context.certificates,
  } as const;
  const [resourceNamespace, resourceName] = log.facts.lease?.name.split('/') ?? [];
  const leaderElection = { leaderElect: resourceName !== undefined, resourceName, resourceNamespace };
  const { effective } = readBody(Field.of({ leaderElection }, 'the defaults', 'built-in'), binary);
  const key = (request: AccessRequest) => `${request.verb} ${request.group} ${ruleResource(request)}`;
  const seen = new Set(denied.map(key));
  const permitted = (request: AccessRequest) => context.policy.authorize(identity, request) !== undefined;
  // If the log shows a built-in right denied, the built-in roles cannot be counted on.
  const trusted = !denied.some(permitted);
  const needs = needsOf(effective, binary, FULL_DELEGATION);
  const lacking = needs.filter(({ request, blocks }) => blocks && seen.has(key(request)));
  const hasNothing = lacking.some(
    ({ request }) => request.verb === 'list' && ['pods', 'nodes'].includes(request.resource),
  );
  const informers = lacking.flatMap(({ purpose, request }) => (purpose === 'informer' ? request.group : []));
  // Informers start together, so a role that lets most of them work is only short of what goes with the denied ones.
  const follows = ({ purpose, request }: Need) =>
    informers.length
      ? (request.group !== '' && informers.includes(request.group)) ||
        (purpose === 'volumes' && informers.includes('storage.k8s.io'))
      : purpose !== 'informer';
  return needs
    .flatMap((need) => (hasNothing || follows(need) ? need.request : []))
    .filter(
      (request) =>
        !seen.has(key(request)) &&
        !(request.verb === 'watch' && seen.has(key({ ...request, verb: 'list' }))) &&
        !(trusted && permitted(request)),
    );
}

export const describeDenials = ({ denials }: Cause): string => describeRequests(denials.map(({ request }) => request));

/** The smallest grant that ends a cause: an edit where the input has the user, and else objects to print. */
export function grantFor(cause: Cause): Pick<Fault, 'fix' | 'grant'> & { remark: string } {
  const { identity, context, inInput, log } = cause;
  const denied = deniedRequests(cause);
  const next = nextRequests(cause, denied);
  const requests = [...denied, ...next].filter((request) => isGrantable(identity, request));
  const remarks = [
    requests.length < denied.length + next.length &&
      'No grant is offered for a wildcard, or for a verb that leads to more rights.',
    next.length > 0 &&
      `A scheduler also needs these, which the log does not show it to have, so they are included: ${describeRequests(next)}.`,
    next.length > 0 &&
      !log.facts.lease &&
      !denied.some(({ resource }) => resource === 'leases') &&
      'With leader election it needs get, create and update on its own lease too, whose name the log does not show.',
  ];
  const remark = remarks.flatMap((text) => (text ? ` ${text}` : [])).join('');
  if (!requests.length) return { remark };
  const { namespace = '', name = '' } = serviceAccountOf(identity.user) ?? {};
  const beside = context.inventory.find('ServiceAccount', namespace, name) ?? context.runAs(identity.user)[0]?.object;
  const edits = inInput ? repairEdits(context.policy, identity, requests, beside?.field) : undefined;
  const fix = fixOf(`Grant ${describeRequests(requests)}.`, edits, true);
  return fix
    ? { remark, fix }
    : { remark, grant: grantObjects(identity.user, requests, (suffix) => grantName(identity.user) + suffix) };
}

/** A finding for denials that a near miss in the input accounts for. */
export function nearMissFault(cause: Cause, remedy: string): Fault {
  const { remark, ...grant } = grantFor(cause);
  const { identity, miss } = cause;
  return {
    severity: 'error',
    at: miss?.at,
    message: `${identity.user} is denied: ${describeDenials(cause)}. ${miss?.reason ?? ''}`,
    remedy: remedy + remark,
    ...grant,
  };
}
