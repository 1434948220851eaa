// Random RBAC policies, and the requests that tell them apart.
import fc from 'fast-check';
import { ruleAllows } from '../../src/core/rbac/matching.js';
import { authenticated } from '../../src/core/rbac/request.js';
import { binding, role } from './manifests.js';

const some = (...values) => fc.uniqueArray(fc.constantFrom(...values), { minLength: 1, maxLength: 2 });
const verbs = some('get', 'list', 'patch', '*');
const resourceRule = fc.record(
  {
    verbs,
    apiGroups: some('a.test', 'b.test', '*'),
    resources: some('cats', 'dogs', 'cats/scale', '*/scale', '*'),
    resourceNames: some('tom', 'rex'),
  },
  { requiredKeys: ['verbs', 'apiGroups', 'resources'] },
);
const urlRule = fc.record({ verbs, nonResourceURLs: some('/x', '/x/y', '/x/*', '/x*', '*') });
const rules = fc.array(fc.oneof(resourceRule, resourceRule, urlRule), { maxLength: 3 });
const subject = fc.constantFrom(
  { kind: 'ServiceAccount', name: 'one', namespace: 'lab' },
  { kind: 'User', name: 'system:serviceaccount:lab:one' },
  { kind: 'User', name: 'ann' },
  { kind: 'Group', name: 'system:serviceaccounts:lab' },
  { kind: 'Group', name: 'system:serviceaccounts' },
  { kind: 'Group', name: 'system:authenticated' },
);

function policyOf(roleNames) {
  const roles = ['r0', 'r1', 'r2'].map((name) =>
    fc.tuple(rules, fc.boolean()).map(([own, isPart]) => ({
      ...role(name, undefined, ...own),
      metadata: { name, labels: isPart ? { part: 'yes' } : {} },
    })),
  );
  const bindings = [0, 1, 2, 3].map((index) =>
    fc
      .tuple(fc.constantFrom(...roleNames), fc.constantFrom(undefined, 'lab', 'zoo'), subject)
      .map(([to, namespace, who]) => ({
        ...binding(`ClusterRole/${to}`, namespace, who),
        metadata: { name: `b${index}`, namespace },
      })),
  );
  const whole = { ...role('whole'), aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: 'yes' } }] } };
  return fc.tuple(...roles, ...bindings, fc.constant(whole));
}

/** Two policies that have some objects in common. */
export function policyPairs(roleNames = ['r0', 'r1', 'r2', 'whole']) {
  const policy = policyOf(roleNames);
  return fc
    .tuple(policy, policy, fc.array(fc.boolean(), { minLength: 8, maxLength: 8 }))
    .map(([old, other, keeps]) => ({ old, next: other.map((object, index) => (keeps[index] ? old[index] : object)) }));
}

export const USERS = ['system:serviceaccount:lab:one', 'system:serviceaccount:zoo:two', 'ann'];

/** Each list has a value that no rule names. */
export const REQUESTS = ['get', 'patch', 'use'].flatMap((verb) => [
  ...['/x', '/x/y', '/x/z', '/xy', '/z'].map((path) => ({ verb, group: '', resource: '', path })),
  ...['a.test', 'c.test'].flatMap((group) =>
    ['cats', 'dogs', 'owls', 'cats/scale', 'owls/scale', 'cats/status'].flatMap((written) => {
      const [resource, subresource] = written.split('/');
      return [undefined, 'tom'].flatMap((name) =>
        [undefined, 'lab', 'zoo'].map((namespace) => ({ verb, group, resource, subresource, name, namespace })),
      );
    }),
  ),
]);

export function reviewOf(user, { path, verb, ...rest }) {
  const attributes = path ? { nonResourceAttributes: { path, verb } } : { resourceAttributes: { verb, ...rest } };
  return {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { ...authenticated(user), ...attributes },
  };
}

function includes({ verbs, apiGroup, resource, resourceName, nonResourceURL, namespace, except = [] }, request) {
  const list = (value) => (value === undefined ? [] : [value]);
  const rule = {
    verbs,
    apiGroups: list(apiGroup),
    resources: list(resource),
    resourceNames: list(resourceName),
    nonResourceURLs: list(nonResourceURL),
  };
  return (
    [undefined, request.namespace].includes(namespace) &&
    ruleAllows(rule, request) &&
    !except.some((entry) => includes(entry, request))
  );
}

/** Where a comparison is at odds with the answers to a user's request on the two sides. */
export function contradictions({ subjects }, user, request, before, after) {
  const { groups } = authenticated(user);
  const nameOf = ({ kind, name, namespace }) =>
    kind === 'ServiceAccount' ? `system:serviceaccount:${namespace}:${name}` : name;
  return [
    ['gained', before, after],
    ['lost', after, before],
  ].flatMap(([key, without, within]) => {
    const listedFor = (names) =>
      subjects.some(
        (each) => names.includes(nameOf(each.subject)) && each[key].some((entry) => includes(entry, request)),
      );
    // A member may have by itself what its group gains or loses.
    const [isOwn, isOfGroup] = [listedFor([user]), listedFor(groups)];
    const differs = within && !without;
    return (differs ? isOwn || isOfGroup : !isOwn && (within || !isOfGroup))
      ? []
      : { key, user, request, before, after };
  });
}
