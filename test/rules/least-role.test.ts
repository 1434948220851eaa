import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { requestFor } from '../../src/core/rbac/request.js';
import { accessReviewer } from '../../src/index.js';
import { auditOf, event, findingsOf, granted, PERIOD, rightsIn } from '../support/audit.js';
import { folder, objectsOf } from '../support/files.js';
import { ACCOUNT, denial, rule, second } from '../support/manifests.js';

const rightsFor = async (events, files, options) =>
  rightsIn((await auditOf(events, files, { as: ACCOUNT, ...options })).identities[0].objects);
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const LEASES = 'leases (coordination.k8s.io)';
const asOther = (impersonatedUser) => event('get pods shop web', { impersonatedUser });

test.each([
  [
    'only the pairs that were used',
    ['get pods shop a', 'delete services shop b', 'patch nodes/status - n1'],
    ['delete services in shop', 'get pods in shop', 'patch nodes/status'],
  ],
  ['nothing in a namespace that it has everywhere', ['list pods shop', 'watch pods'], ['list pods', 'watch pods']],
  [
    'nothing that every account has',
    ['get /apis/apps/v1?timeout=32s', 'get /openid/v1/jwks', 'create selfsubjectaccessreviews.authorization.k8s.io'],
    [],
  ],
  ['a path without its query', ['get /metrics?a=b', 'get /logs/a%20b'], ['get /logs/a b', 'get /metrics']],
  [
    'what failed after it was authorized',
    [
      event('get pods shop a', { code: 404 }),
      event('update pods shop a', { code: 409 }),
      event('create pods shop a', { code: 403, message: 'violates PodSecurity' }),
    ],
    ['create pods in shop', 'get pods in shop', 'update pods in shop'],
  ],
  [
    'nothing that was denied, or never came to the authorizer',
    [
      'list pods',
      event('watch pods', { code: 403, decision: 'forbid' }),
      event('watch pods', { stage: 'RequestReceived', decision: '', responseStatus: undefined }),
      event('get secrets shop a', { code: 403, decision: '' }),
      event('get nodes - n1', { code: 429, decision: '' }),
    ],
    ['list pods'],
  ],
  [
    'the whole election, on its own lease',
    ['get leases.coordination.k8s.io lab 4f1d2c3b.example.com'],
    [
      `create ${LEASES} in lab`,
      `get ${LEASES} "4f1d2c3b.example.com" in lab`,
      `update ${LEASES} "4f1d2c3b.example.com" in lab`,
    ],
  ],
  ['an event that comes again', ['create events lab x.1'], ['create events in lab', 'patch events in lab']],
  [
    'a watch of one named object',
    ['watch configmaps lab settings', 'create configmaps shop other'],
    ['create configmaps in shop', 'list configmaps "settings" in lab', 'watch configmaps "settings" in lab'],
  ],
  ['no generated name', ['get secrets lab web-token-x7k2p'], ['get secrets in lab']],
  ['no name among many', times(4, (index) => `get secrets lab s${'abcd'[index]}`), ['get secrets in lab']],
  [
    'no name of what it makes itself',
    ['create secrets lab a', 'update secrets lab a'],
    ['create secrets in lab', 'update secrets in lab'],
  ],
  [
    'the creation that an apply brings',
    [event('patch deployments.apps lab a', { code: 201 }), 'patch services lab a'],
    ['create deployments (apps) in lab', 'patch deployments (apps) in lab', 'patch services in lab'],
  ],
  ['a Namespace by a ClusterRole', ['get namespaces shop shop'], ['get namespaces "shop"']],
  [
    "no namespace that only a cluster-scoped object's body had",
    [
      event('create widgets.example.com lab a', { requestURI: '/apis/example.com/v1/widgets' }),
      'create persistentvolumes lab a',
    ],
    ['create persistentvolumes', 'create widgets (example.com)'],
  ],
  ['a ClusterRole for very many namespaces', times(60, (index) => `get pods n${index} a`), ['get pods']],
  ['no wildcard that a request had', ['list *.apps', 'get /*', 'get pods lab a'], ['get pods in lab']],
  [
    'impersonation of an account, and not what was done as that',
    [
      event('get pods shop web', { stage: 'RequestReceived', decision: '', responseStatus: undefined }),
      asOther({
        username: 'system:serviceaccount:shop:deployer',
        groups: ['system:serviceaccounts', 'system:serviceaccounts:shop', 'system:authenticated'],
      }),
    ],
    ['impersonate serviceaccounts "deployer" in shop'],
  ],
  [
    'impersonation of a user with a group and an extra',
    [asOther({ username: 'ann', groups: ['dev', 'system:authenticated'], extra: { scopes: ['view'] } })],
    [
      'impersonate groups "dev"',
      'impersonate userextras/scopes (authentication.k8s.io) "view"',
      'impersonate users "ann"',
    ],
  ],
  [
    'nothing for an impersonation that was denied',
    [
      event('list pods', {
        code: 403,
        decision: '',
        message: denial(ACCOUNT, 'impersonate', 'users', { name: 'ann' }),
      }),
    ],
    [],
  ],
])('the least role has %s', async (_, events, rights) => expect(await rightsFor(events)).toEqual(rights));

test('the impersonated user did the request', async () =>
  expect(await rightsFor([asOther({ username: 'ann' })], undefined, { as: 'ann' })).toEqual(['get pods in shop']));

test('the finding has the objects as YAML, the period, and what was not seen', async () => {
  const report = await auditOf(['list pods lab', 'list services lab', 'get nodes - n1']);
  const [{ severity, message, grant }] = findingsOf(report, 'least-role');
  expect([severity, message]).toEqual([
    'info',
    `${ACCOUNT} made 3 requests ${PERIOD}. This is the least role for that. Kept without being seen, since an informer lists and watches: watch pods in lab, services in lab.`,
  ]);
  const objects = objectsOf(grant);
  expect(objects).toEqual(report.identities[0].objects);
  expect(objects.map(({ kind, rules, subjects }) => [kind, rules ?? subjects[0].name])).toEqual([
    ['ClusterRole', [rule('get', 'nodes')]],
    ['ClusterRoleBinding', 'batch'],
    ['Role', [rule('list watch', 'pods services')]],
    ['RoleBinding', 'batch'],
  ]);
});

test('no role is made for strangers', async () => {
  const report = await auditOf([event('list pods', { user: 'system:anonymous' })], undefined, {
    as: 'system:anonymous',
  });
  expect(report.findings.map(({ code, grant }) => [code, grant])).toEqual([['no-role', undefined]]);
});

test('rights that no log shows come from the manifests, and are asked for without them', async () => {
  const events = ['update widgets.example.com/status lab a', 'create pods lab'];
  const files = granted(rule('update', 'widgets/finalizers widgets/status', 'example.com'), rule('create', 'pods'));
  expect(await rightsFor(events, files)).toContain('update widgets/finalizers (example.com)');
  expect(await rightsFor(events)).toEqual(['create pods in lab', 'update widgets/status (example.com) in lab']);
  expect((await auditOf(events)).notChecked).toMatchObject([
    { code: 'inner-rights', what: expect.stringContaining('update widgets/finalizers') },
  ]);
});

test('a guess adds nothing that the manifests do not give', async () => {
  const files = granted(rule('list', 'pods'), rule('create', 'pods/binding'), rule('delete', 'pods'));
  expect(await rightsFor(['list pods', 'create pods/binding shop a'], files)).toEqual([
    'create pods/binding',
    'delete pods',
    'list pods',
  ]);
});

test('of a wildcard for paths, only the metrics stay unseen', async () =>
  expect(await rightsFor(['get /logs/a'], granted({ nonResourceURLs: ['*'], verbs: ['*'] }))).toEqual([
    'get /logs/a',
    'get /metrics',
  ]));

test('the least role allows each request of a log again, and no other verb', () => {
  const oneOf = (...words) => fc.constantFrom(...words);
  const request = fc.record({
    verb: oneOf('get', 'update', 'delete'),
    resource: oneOf('secrets', 'pods', 'pods/status', 'deployments.apps', 'deployments.apps/scale'),
    namespace: oneOf('lab', 'shop'),
    name: oneOf(...'abcde'),
  });
  return fc.assert(
    fc.asyncProperty(fc.array(request, { minLength: 1, maxLength: 30, size: 'max' }), async (made) => {
      const events = made.map(({ verb, resource, namespace, name }) => `${verb} ${resource} ${namespace} ${name}`);
      const { objects } = (await auditOf(events)).identities[0];
      const review = await accessReviewer({ cwd: folder({ 'role.yaml': objects }), paths: ['.'] });
      const isAllowed = ({ verb, resource, namespace, name }) =>
        review({ spec: { user: ACCOUNT, resourceAttributes: { ...requestFor(verb, resource), namespace, name } } });
      for (const each of made) {
        const isSame = (verb) => (other) =>
          other.verb === verb && other.resource === each.resource && other.namespace === each.namespace;
        expect(isAllowed(each)).toBe(true);
        for (const verb of ['get', 'update', 'delete', 'list', 'create'])
          if (!made.some(isSame(verb))) expect(isAllowed({ ...each, verb })).toBe(false);
      }
    }),
    { numRuns: 15 },
  );
});

describe('a scheduler', () => {
  const RARE = ['create pods/binding', 'delete pods', 'patch pods/status', 'update persistentvolumes'];
  const binds = (more) => [event('create pods/binding shop web', more)];

  test('keeps its rare needs in all namespaces, whatever program it is', async () => {
    const rights = await rightsFor(binds());
    expect(rights).toEqual(expect.arrayContaining([...RARE, 'create tokenreviews (authentication.k8s.io)']));
    expect(rights).not.toContain('list nodes');
  });

  test('keeps the caches of the release that its agent names', async () => {
    const on = (release) => rightsFor(binds({ userAgent: `kube-scheduler/v${release}.1 (linux/amd64)` }));
    const claims = 'list resourceclaims (resource.k8s.io)';
    expect(await on('1.34')).toEqual(expect.arrayContaining([...RARE, 'list nodes', claims]));
    expect(await on('1.30')).not.toContain(claims);
  });

  test('keeps only what its config needs', async () => {
    const plugins = { multiPoint: { disabled: [{ name: 'DefaultPreemption' }] } };
    expect(await rightsFor(binds(), second())).toContain('delete pods');
    expect(await rightsFor(binds(), second({ fields: { profiles: [{ plugins }] } }))).not.toContain('delete pods');
  });
});
