import { groupBy } from '../documents/objects.js';
import { RBAC_GROUP } from './objects.js';
import { ANONYMOUS, requestFor, ruleResource, serviceAccountOf, type AccessRequest, type Identity } from './request.js';

export interface PolicyRule {
  readonly apiGroups?: readonly string[];
  readonly resources?: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly nonResourceURLs?: readonly string[];
  readonly verbs: readonly string[];
}

/** The built-in Role in kube-system that lets a server read the API server's client certificate authorities. */
export const AUTHENTICATION_READER = 'extension-apiserver-authentication-reader';

export const readsAuthentication = ({ resource, namespace, name }: AccessRequest): boolean =>
  resource === 'configmaps' && namespace === 'kube-system' && name === 'extension-apiserver-authentication';

export const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
/** Verbs with which their holder can give itself any other right. */
const ESCALATING = ['escalate', 'bind', 'impersonate'];

/** Whether a request may be turned into a grant: no wildcard, no way to more rights, and never for strangers. */
export function isGrantable({ user, groups }: Identity, request: AccessRequest): boolean {
  if (user === ANONYMOUS || user === 'system:unauthenticated' || !user || groups.includes('system:unauthenticated'))
    return false;
  return (
    !ESCALATING.includes(request.verb) &&
    ![request.verb, request.group, ruleResource(request), request.path].some((part) => part?.includes('*'))
  );
}

/** Reads `VERBS:RESOURCE[.GROUP][/SUBRESOURCE]`. Returns what is wrong with it as a string. */
export function parseGrant(text: string): AccessRequest[] | string {
  const [, verbs, resource] = /^([^:]+):([a-z\d.-]+(?:\/[a-z\d-]+)?)$/i.exec(text) ?? [];
  if (text.includes('*')) return 'name each verb and resource; a wildcard is never granted';
  if (verbs === undefined || resource === undefined)
    return 'write VERBS:RESOURCE, as in get,list,watch:podgroups.scheduling.x-k8s.io';
  const unknown = verbs.split(',').find((verb) => !VERBS.includes(verb));
  if (unknown !== undefined) return `the verb "${unknown}" is not one of ${VERBS.join(', ')}`;
  return verbs.split(',').map((verb) => requestFor(verb, resource));
}

/** The fewest rules that allow these requests and no others, except that an informer's `list` brings `watch`. */
export function smallestRules(requests: readonly AccessRequest[]): PolicyRule[] {
  const sorted = (values: Iterable<string>) => [...new Set(values)].sort();
  const complete = requests.flatMap((request) =>
    request.verb === 'list' ? [request, { ...request, verb: 'watch' }] : request,
  );
  // A create request carries no name, so a rule with resourceNames would never match it.
  const nameOf = ({ verb, subresource, name }: AccessRequest) => (verb === 'create' && !subresource ? undefined : name);
  const targets = [
    ...groupBy(complete, (request) =>
      JSON.stringify([request.path, request.group, ruleResource(request), nameOf(request)]),
    ).values(),
  ].flatMap((same) => {
    const verbs = sorted(same.map(({ verb }) => verb)).sort((a, b) => VERBS.indexOf(a) - VERBS.indexOf(b));
    return same[0] ? { request: same[0], name: nameOf(same[0]), verbs } : [];
  });
  return [
    ...groupBy(targets, ({ request, name, verbs }) =>
      JSON.stringify([request.path === undefined, request.group, name, verbs]),
    ).values(),
  ].flatMap((same): PolicyRule[] => {
    const [first] = same;
    if (!first) return [];
    const { request, name, verbs } = first;
    if (request.path !== undefined)
      return [{ nonResourceURLs: sorted(same.map((each) => each.request.path ?? '')), verbs }];
    return [
      {
        apiGroups: [request.group],
        resources: sorted(same.map((each) => ruleResource(each.request))),
        ...(name ? { resourceNames: [name] } : {}),
        verbs,
      },
    ];
  });
}

export function subjectFor(user: string): Record<string, string> {
  const account = serviceAccountOf(user);
  return account
    ? { kind: 'ServiceAccount', name: account.name, namespace: account.namespace }
    : { kind: 'User', apiGroup: RBAC_GROUP, name: user };
}

/** A role with these rules and its binding to a user; or only the binding, to an existing role of the given name. */
export function roleAndBinding(
  user: string,
  name: string,
  namespace: string | undefined,
  role: readonly PolicyRule[] | string,
): object[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  const header = (ofKind: string) => ({
    apiVersion: `${RBAC_GROUP}/v1`,
    kind: ofKind,
    metadata: namespace === undefined ? { name } : { name, namespace },
  });
  const roleRef = { apiGroup: RBAC_GROUP, kind, name: typeof role === 'string' ? role : name };
  const binding = { ...header(`${kind}Binding`), roleRef, subjects: [subjectFor(user)] };
  return typeof role === 'string' ? [binding] : [{ ...header(kind), rules: role }, binding];
}

/** New objects that allow these requests. `nameFor` may avoid names that are taken. */
export function grantObjects(
  user: string,
  requests: readonly AccessRequest[],
  nameFor: (suffix: string, namespace: string | undefined) => string,
): object[] {
  const plain = requests.filter((request) => !readsAuthentication(request));
  return [
    ...[...groupBy(plain, ({ namespace }) => namespace)].flatMap(([namespace, own]) =>
      roleAndBinding(user, nameFor('', namespace), namespace, smallestRules(own)),
    ),
    ...(plain.length < requests.length
      ? roleAndBinding(user, nameFor('-authentication', 'kube-system'), 'kube-system', AUTHENTICATION_READER)
      : []),
  ];
}

/** A name for an identity's new role, such as `ci-scheduler-extra`. */
export function grantName(user: string): string {
  const account = serviceAccountOf(user);
  const base = account
    ? account.name.startsWith(account.namespace)
      ? account.name
      : `${account.namespace}-${account.name}`
    : user.replace(/^system:/, '');
  return `${
    base
      .toLowerCase()
      .replace(/[^a-z\d.-]+/g, '-')
      .replace(/^[-.]+/, '')
      .slice(0, 200) || 'user'
  }-extra`;
}
