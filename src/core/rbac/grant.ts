import { distinct, groupBy } from '../documents/objects.js';
import { ESCALATING_VERBS } from './escalation.js';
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

/** Whether a request may be turned into a grant: no wildcard, no verb that gives any other right, and never for strangers. */
export function isGrantable({ user, groups }: Identity, request: AccessRequest): boolean {
  if (user === ANONYMOUS || user === 'system:unauthenticated' || !user || groups.includes('system:unauthenticated'))
    return false;
  return (
    !ESCALATING_VERBS.includes(request.verb) &&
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

/** The rights that a rule gives in a namespace, or cluster-wide. Its wildcards stay as they are. */
export function rightsOf(rule: PolicyRule, namespace: string | undefined): AccessRequest[] {
  const { verbs, apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] } = rule;
  const names = resourceNames.length ? resourceNames : [undefined];
  const targets = apiGroups.flatMap((group) =>
    resources.flatMap((written) => {
      const [resource = '', subresource] = written.split('/');
      return names.map((name) => ({ group, resource, subresource, name, namespace }));
    }),
  );
  const paths = namespace === undefined ? nonResourceURLs.map((path) => ({ group: '', resource: '', path })) : [];
  return [...targets, ...paths].flatMap((target) => verbs.map((verb) => ({ ...target, verb })));
}

/** The rights that allow some requests, less any that another includes. An informer's `list` brings `watch`. */
export function smallestRights(requests: readonly AccessRequest[]): AccessRequest[] {
  const complete = requests.flatMap((request) => {
    if (request.verb === 'list') return [request, { ...request, verb: 'watch' }];
    // A create request carries no name, so a rule with resourceNames would never match it.
    return request.verb === 'create' && !request.subresource ? { ...request, name: undefined } : request;
  });
  return withoutIncluded(complete);
}

/** Some rights, less any that another includes. Of equal ones the first stays. */
export function withoutIncluded(rights: readonly AccessRequest[]): AccessRequest[] {
  const keyOf = (request: AccessRequest) =>
    JSON.stringify([request.verb, request.group, ruleResource(request), request.path, request.namespace, request.name]);
  const keys = new Set(rights.map(keyOf));
  const isIncluded = (request: AccessRequest) =>
    [{ name: undefined }, { namespace: undefined }, { name: undefined, namespace: undefined }]
      .map((wider) => keyOf({ ...request, ...wider }))
      .some((key) => key !== keyOf(request) && keys.has(key));
  return distinct(rights, keyOf).filter((request) => !isIncluded(request));
}

/** One rule in the place of those that differ only in one list. */
export function joinedBy(key: keyof PolicyRule, rules: readonly PolicyRule[]): PolicyRule[] {
  const inOrder = (a: string, b: string) =>
    (key === 'verbs' ? VERBS.indexOf(a) - VERBS.indexOf(b) : 0) || Number(a > b) - Number(a < b);
  return [...groupBy(rules, (rule) => JSON.stringify({ ...rule, [key]: key in rule })).values()].flatMap((same) => {
    const values = distinct(same.flatMap((rule) => rule[key] ?? [])).sort(inOrder);
    return same.slice(0, 1).map((first) => (key in first ? { ...first, [key]: values } : first));
  });
}

/** The fewest rules that give the smallest rights for some requests. */
export const smallestRules = (requests: readonly AccessRequest[]): PolicyRule[] =>
  rulesGiving(smallestRights(requests));

/** Few rules that give exactly these rights. */
export function rulesGiving(rights: readonly AccessRequest[]): PolicyRule[] {
  let rules = rights.map((right): PolicyRule => {
    const { verb, group, name, path } = right;
    if (path !== undefined) return { nonResourceURLs: [path], verbs: [verb] };
    return {
      apiGroups: [group],
      resources: [ruleResource(right)],
      ...(name ? { resourceNames: [name] } : {}),
      verbs: [verb],
    };
  });
  for (const key of ['verbs', 'resourceNames', 'resources', 'nonResourceURLs'] as const) rules = joinedBy(key, rules);
  return rules;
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
