// From an event to what the API server asked its authorizer, and what came of that.
import { wasDenied } from '../logs/audit.js';
import { authenticated, ruleResource, serviceAccountOf, type AccessRequest } from '../rbac/request.js';
import type { AuditRecord, Impersonated } from './record.js';

export type AuditOutcome = 'allowed' | 'denied' | 'unknown';

export function outcomeOf({ stage, decision, code, message }: AuditRecord): AuditOutcome {
  if (decision === 'allow') return 'allowed';
  if (wasDenied(decision, code, message)) return 'denied';
  // Authentication and flow control come before the authorizer, which may also fail.
  const isEarly = stage === 'RequestReceived' || code === 401 || code === 429 || code === 500;
  return isEarly ? 'unknown' : 'allowed';
}

function pathOf(uri: string): string {
  const [path = ''] = uri.split('?', 1);
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** The server fills an event's name and namespace from the request's body, which the authorizer has not seen. */
export function requestIn({ verb, group, resource, subresource, name, namespace, uri }: AuditRecord): AccessRequest {
  if (!resource) return { verb, group: '', resource, path: pathOf(uri) };
  const hasBody = verb === 'create' || verb === 'update';
  const isClusterWide = hasBody && group !== '' && uri.startsWith(`/apis/${group}/`) && !uri.includes('/namespaces/');
  return {
    verb,
    group,
    resource,
    subresource: subresource || undefined,
    name: verb === 'create' && !subresource ? undefined : name || undefined,
    namespace: isClusterWide ? undefined : namespace || undefined,
  };
}

/** An apply or an update that makes its object must be allowed to create it too. */
export const createsObject = ({ verb, code, subresource }: AuditRecord): boolean =>
  code === 201 && !subresource && (verb === 'patch' || verb === 'update');

/** The rights that it took to act as another user: k8s.io/apiserver/pkg/endpoints/filters/impersonation. */
export function impersonationOf({ user, groups, uid, extra }: Impersonated): AccessRequest[] {
  const account = serviceAccountOf(user);
  const added = authenticated(user).groups;
  // The server adds an account's own groups only if the client names none.
  const named = groups.every((name) => added.includes(name)) ? [] : groups.filter((name) => name !== added.at(-1));
  const group = 'authentication.k8s.io';
  return [
    account ? { group: '', resource: 'serviceaccounts', ...account } : { group: '', resource: 'users', name: user },
    ...named.map((name) => ({ group: '', resource: 'groups', name })),
    ...(uid ? [{ group, resource: 'uids', name: uid }] : []),
    ...extra.flatMap(([subresource, names]) =>
      names.map((name) => ({ group, resource: 'userextras', subresource, name })),
    ),
  ].map((target) => ({ ...target, verb: 'impersonate' }));
}

/** The kinds of request that audit policies commonly leave out. */
export const REQUEST_CLASSES = ['reads', 'events', 'leases'] as const;
export type RequestClass = (typeof REQUEST_CLASSES)[number];

export function isOfClass(kind: RequestClass, request: AccessRequest): boolean {
  if (kind !== 'reads') return ruleResource(request) === kind;
  return request.path === undefined && ['get', 'list', 'watch'].includes(request.verb);
}
