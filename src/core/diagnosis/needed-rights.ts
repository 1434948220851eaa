// From the requests that a log shows denied to the rights that the program needs, today and next time.
import { distinct, groupBy } from '../documents/objects.js';
import { MAX_NAMES, type Denial } from '../logs/events.js';
import { leadsToMoreRights } from '../rbac/escalation.js';
import { ruleResource, type AccessRequest } from '../rbac/request.js';
import type { Cause } from './causes.js';
import { rightsThrough } from './granting-fix.js';
import { ownBindings } from './rights.js';

/** A program that is denied one of these by name has a fixed name for it. */
const HAVE_FIXED_NAMES = ['leases', 'configmaps', 'secrets'];
/** A program that is denied in this many namespaces works in all. */
const MANY_NAMESPACES = 4;

/** `create` on a subresource acts on one named object. Only a scheduler binds pods, and it binds any. */
export const actsOnOneObject = ({ verb, subresource }: AccessRequest): boolean =>
  verb === 'create' && subresource !== undefined && subresource !== 'binding';

/** Whether a right must stay as narrow as the denial, however often that comes. */
const staysNarrow = (request: AccessRequest) =>
  actsOnOneObject(request) || leadsToMoreRights({ ...request, namespace: undefined });

/** A denial's requests, without the parts that will differ next time. */
function generalised({ request, names }: Denial): AccessRequest[] {
  const isForNamespace = request.resource === 'namespaces' && !request.group;
  const unnamed = { ...request, name: undefined, namespace: isForNamespace ? undefined : request.namespace };
  const named = names.filter(Boolean).map((name) => ({ ...unnamed, name }));
  const keepsNames = staysNarrow(request) || (HAVE_FIXED_NAMES.includes(request.resource) && names.length <= MAX_NAMES);
  // Only a list or a watch may really lack a name. Any other lost it on its way into the log.
  const isForAll = !named.length || (names.includes('') && ['list', 'watch'].includes(request.verb));
  return keepsNames && !isForAll ? named : [unnamed];
}

/** An election begins by getting its lease, and goes on to create or update it. */
function withRestOfElection(request: AccessRequest): AccessRequest[] {
  const isElection = request.resource === 'leases' && request.verb === 'get';
  return isElection ? ['get', 'create', 'update'].map((verb) => ({ ...request, verb })) : [request];
}

/** One cluster-wide request in place of those that differ only in their many namespaces. */
function acrossNamespaces(requests: readonly AccessRequest[]): AccessRequest[] {
  const alike = groupBy(distinct(requests), (request) =>
    JSON.stringify([request.verb, request.group, ruleResource(request), request.name, request.path]),
  );
  return [...alike.values()].flatMap((same) =>
    same[0] && same.length >= MANY_NAMESPACES && !staysNarrow(same[0]) ? { ...same[0], namespace: undefined } : same,
  );
}

export const recordsEvent = ({ verb, group, resource }: AccessRequest): boolean =>
  resource === 'events' && ['', 'events.k8s.io'].includes(group) && ['create', 'patch'].includes(verb);

/** Where the events of the objects that a controller watches go. `undefined` is every namespace. */
function namespacesServed({ identity: { user }, isScheduler, scope: { policy }, log }: Cause): (string | undefined)[] {
  if (isScheduler) return [undefined];
  const held = ownBindings(policy, user).flatMap((binding) => rightsThrough(policy, binding));
  const denied = log.events.flatMap((event) => (event.kind === 'denial' && event.user === user ? event.request : []));
  return [...held, ...denied].flatMap(({ verb, group, resource, name, namespace, path }) => {
    if (!['watch', 'list', '*'].includes(verb) || name !== undefined || path !== undefined) return [];
    // The events of a cluster-scoped object go to default, where a denial shows them if there are any.
    return policy.resources.find(group, resource)?.namespaced === false ? [] : [namespace];
  });
}

/** A recorder creates an event in the namespace of its object, and patches it when it comes again. */
function restOfRecording(requests: readonly AccessRequest[], cause: Cause): AccessRequest[] {
  const events = requests.filter(recordsEvent);
  const served = events.length ? distinct(namespacesServed(cause)) : [];
  return events
    .flatMap((request) => [request.namespace, ...served].map((namespace) => ({ ...request, namespace })))
    .flatMap((request) => ['create', 'patch'].map((verb) => ({ ...request, verb })))
    .filter((request) => !cause.scope.policy.authorize(cause.identity, request));
}

export function neededFor(cause: Cause): AccessRequest[] {
  const requests = acrossNamespaces(cause.denials.flatMap(generalised).flatMap(withRestOfElection));
  return [...requests, ...restOfRecording(requests, cause)];
}
