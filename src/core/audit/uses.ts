// What a user was seen to do, as uses to hold against written rules and as the rights of a new role.
import { actsOnOneObject } from '../diagnosis/needed-rights.js';
import { groupMatches, resourceMatches, ruleAllows, verbMatches } from '../rbac/matching.js';
import type { RoleRule } from '../rbac/objects.js';
import { ruleResource, type AccessRequest } from '../rbac/request.js';
import type { Resources } from '../rbac/resources.js';
import { samplesOf, type Action, type Conduct, type Targets } from './conduct.js';

/** A request that was made or may be. */
export interface Use extends AccessRequest {
  readonly inAnyNamespace?: boolean;
  readonly onAnyName?: boolean;
}

/** Programs know these by a name that their config gives. Pods, nodes and the like come and go. */
const KNOWN_BY_NAME = [
  'leases',
  'configmaps',
  'secrets',
  'mutatingwebhookconfigurations',
  'validatingwebhookconfigurations',
];
const FEW_NAMES = 3;
/** The letters of generateName and of a template's hash, a digest, or a counter. */
const GENERATED = /-[bcdfghjklmnpqrstvwxz24-9]{5,10}$|[-.][\da-f]{8,}$|[-.]v?\d+$/;

export const isLease = ({ group, resource }: AccessRequest): boolean =>
  group === 'coordination.k8s.io' && resource === 'leases';

/** Every use that a rule could have served. Where not all names or namespaces were kept, that is any. */
export function usesOf(action: Action): Use[] {
  const { request, namespaces, hasMore } = action;
  const open = [...namespaces].flatMap(([namespace, targets]) =>
    targets.hasMore || (request.verb === 'create' && !request.subresource)
      ? { ...request, namespace: namespace || undefined, onAnyName: true }
      : [],
  );
  return [...samplesOf(action), ...open, ...(hasMore ? [{ ...request, inAnyNamespace: true, onAnyName: true }] : [])];
}

export function serves(rule: RoleRule, use: Use): boolean {
  const { path, onAnyName } = use;
  if (ruleAllows(rule, use)) return true;
  if (!onAnyName || !verbMatches(rule, use)) return false;
  return path === undefined
    ? groupMatches(rule, use) && resourceMatches(rule, use)
    : rule.nonResourceURLs.some((url) => url === '*' || url.startsWith(path));
}

const placeKey = ({ resource }: AccessRequest, namespace = '') => `${resource} ${namespace}`;

/** Whether the next request will be for one of the same objects. `found` says where the program finds or makes objects. */
function hasFixedNames(request: AccessRequest, { names, hasMore }: Targets, found: ReadonlySet<string>): boolean {
  if (hasMore || names.includes('') || (request.verb === 'create' && !request.subresource)) return false;
  if (request.verb === 'impersonate' || (actsOnOneObject(request) && request.resource === 'serviceaccounts'))
    return true;
  return (
    KNOWN_BY_NAME.includes(request.resource) &&
    !found.has(placeKey(request)) &&
    !found.has(placeKey(request, request.namespace)) &&
    names.length <= FEW_NAMES &&
    !names.some((name) => GENERATED.test(name))
  );
}

function rightsFor(action: Action, found: ReadonlySet<string>, resources: Resources): AccessRequest[] {
  const { request, namespaces, hasMore } = action;
  if (request.path !== undefined) {
    const paths = samplesOf(action).filter((sample) => sample.path && !hasStar(sample));
    return namespaces.get('')?.hasMore ? [...paths, { ...request, path: `${request.path}/*` }] : paths;
  }
  if (hasMore) return [request];
  // A request for a Namespace carries its name as its namespace, but a Role there would go with it.
  if (request.resource === 'namespaces' && !request.group)
    return [...namespaces.keys()].map((name) => ({
      ...request,
      name: request.verb === 'create' ? undefined : name || undefined,
    }));
  const isClusterScoped = resources.find(request.group, request.resource)?.namespaced === false;
  return [...namespaces].flatMap(([written, targets]) => {
    const right = { ...request, namespace: isClusterScoped ? undefined : written || undefined };
    return hasFixedNames(right, targets, found) ? targets.names.map((name) => ({ ...right, name })) : right;
  });
}

/** In a rule, a `*` that a request had would stand for everything. */
export const hasStar = (request: AccessRequest): boolean =>
  [request.verb, request.group, ruleResource(request), request.path].some((part) => part?.includes('*'));

/** The rights that allow again what a user was allowed. */
export function usedRights({ actions }: Conduct, resources: Resources): AccessRequest[] {
  const allowed = [...actions.allowed.values()].filter(({ request }) => request.verb && !hasStar(request));
  // An election makes its own lease, under the name that it has asked for.
  const finds = (request: AccessRequest) =>
    request.verb === 'create' ? !isLease(request) : ['list', 'watch'].includes(request.verb) && !request.name;
  const found = new Set(
    allowed.flatMap(samplesOf).flatMap((request) => (finds(request) ? placeKey(request, request.namespace) : [])),
  );
  return allowed.flatMap((action) => rightsFor(action, found, resources));
}
