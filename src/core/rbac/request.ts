import type { SeenRequest } from '../releases/data-format.js';

export interface Identity {
  readonly user: string;
  readonly groups: readonly string[];
}

/** A request as the authorizer sees it. One with a `path` is for a non-resource URL. */
export interface AccessRequest {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  /** Absent at the cluster scope. */
  readonly namespace?: string;
  readonly path?: string;
}

export const SCHEDULER_USER = 'system:kube-scheduler';
export const ANONYMOUS = 'system:anonymous';

export const serviceAccountUser = (namespace: string, name: string): string =>
  `system:serviceaccount:${namespace}:${name}`;

export function serviceAccountOf(user: string): { namespace: string; name: string } | undefined {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

/** A user with the groups that the API server adds when it authenticates a request. */
export function authenticated(user: string, groups: readonly string[] = []): Identity {
  const account = serviceAccountOf(user);
  const own = account ? ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`] : [];
  const unauthenticated = user === ANONYMOUS || groups.includes('system:unauthenticated');
  return {
    user,
    groups: [...new Set([...groups, ...own, unauthenticated ? 'system:unauthenticated' : 'system:authenticated'])],
  };
}

/** From `resource.group`, where the resource may have a subresource, as in `pods/binding`. */
export function requestFor(verb: string, qualified: string): AccessRequest {
  const [name = '', subresource] = qualified.split('/');
  const [resource = '', ...group] = name.split('.');
  return { verb, resource, group: group.join('.'), subresource };
}

/** From a request whose resource may have a subresource, as in `pods/binding`. */
export function requestOf({ verb, group, resource: path, namespace, name }: SeenRequest): AccessRequest {
  const [resource = '', subresource] = path.split('/');
  return { verb, group, resource, subresource, namespace, name };
}

/** `pods/binding`: the name that a rule lists. */
export const ruleResource = ({ resource, subresource }: AccessRequest): string =>
  subresource ? `${resource}/${subresource}` : resource;

export function describeTarget(request: AccessRequest): string {
  if (request.path !== undefined) return request.path;
  const { group, name, namespace } = request;
  return `${ruleResource(request)}${group ? ` (${group})` : ''}${name ? ` "${name}"` : ''}${namespace ? ` in ${namespace}` : ''}`;
}

/** `list, watch nodes, pods; create pods/binding`: targets that share their verbs are named together. */
export function describeRequests(requests: readonly AccessRequest[], most = 40): string {
  const verbsOf = new Map<string, Set<string>>();
  for (const request of requests) {
    const target = describeTarget(request);
    verbsOf.set(target, (verbsOf.get(target) ?? new Set<string>()).add(request.verb));
  }
  const targetsOf = new Map<string, string[]>();
  for (const [target, verbs] of [...verbsOf].slice(0, most)) {
    const key = [...verbs].join(', ');
    targetsOf.set(key, [...(targetsOf.get(key) ?? []), target]);
  }
  const listed = [...targetsOf].map(([verbs, targets]) => `${verbs} ${targets.join(', ')}`).join('; ');
  return verbsOf.size > most ? `${listed}; and ${verbsOf.size - most} more` : listed;
}

/** Whether two requests do the same to the same resource, whatever object and namespace they are for. */
export const isSameAction = (one: AccessRequest, other: AccessRequest): boolean =>
  one.verb === other.verb && one.group === other.group && ruleResource(one) === ruleResource(other);
