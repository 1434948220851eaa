// What the rules on resourceNames, wildcards and URLs take the API server to do.
import { expect, test } from 'vitest';
import { checkFiles } from '../support/files.js';
import { binding, object, role, rule } from '../support/manifests.js';
import { create, describeReal, usePlane } from '../support/real.js';

const MAPS = '/api/v1/namespaces/lab/configmaps';
const named = (verbs, resource, group) => rule(verbs, resource, group, { resourceNames: ['leaf'] });
const map = object('ConfigMap', 'leaf', 'lab');
const applied = { body: map, headers: { 'content-type': 'application/apply-patch+yaml' } };

/** A rule, whether it can match, and the request that comes closest to it. */
const CASES = [
  [named('create', 'configmaps'), false, 'POST', MAPS, { body: map }],
  [named('create update', 'configmaps'), false, 'PUT', `${MAPS}/leaf?dryRun=All`, { body: map }],
  [named('create patch', 'configmaps'), true, 'PATCH', `${MAPS}/leaf?fieldManager=a&dryRun=All`, applied],
  [
    named('create update', 'leases', 'coordination.k8s.io'),
    true,
    'PUT',
    '/apis/coordination.k8s.io/v1/namespaces/lab/leases/leaf',
    { body: object('Lease', 'leaf', 'lab', {}, 'coordination.k8s.io/v1') },
  ],
  [
    named('create', 'serviceaccounts/token'),
    true,
    'POST',
    '/api/v1/namespaces/lab/serviceaccounts/leaf/token',
    { body: {} },
  ],
  [named('list', 'configmaps'), true, 'GET', `${MAPS}?fieldSelector=metadata.name=leaf`],
  [named('deletecollection', 'configmaps'), false, 'DELETE', `${MAPS}?fieldSelector=metadata.name=leaf`],
  [
    { ...named('get', 'serviceaccounts'), resourceNames: ['*'] },
    false,
    'GET',
    '/api/v1/namespaces/lab/serviceaccounts/leaf',
  ],
  [rule('get', '*/status'), true, 'GET', '/api/v1/namespaces/lab/status'],
  [rule('get', 'namespaces/*'), false, 'GET', '/api/v1/namespaces/lab/status'],
  [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }, false, 'GET', '/metrics'],
];

describeReal('a rule', (real) => {
  const users = CASES.map((_, index) => ({ name: `user-${index}` }));
  const plane = usePlane(real, { users, audit: false });

  test('is reported if the API server lets no request through by it', async () => {
    const rbac = CASES.map(([own], index) => [
      role(`role-${index}`, undefined, own, rule('list', 'limitranges')),
      binding(`ClusterRole/role-${index}`, 'lab', { kind: 'User', name: `user-${index}` }),
    ]);
    await create(plane, [object('Namespace', 'lab'), object('ServiceAccount', 'leaf', 'lab'), ...rbac.flat()]);
    for (const [index, [own, matches, ...request]] of CASES.entries()) {
      const client = plane.clientFor(plane.tokenOf(users[index]));
      // The server's cache has the binding once its other rule works.
      await expect.poll(async () => (await client.request('GET', '/api/v1/namespaces/lab/limitranges')).ok).toBe(true);
      const { findings } = await checkFiles({ 'a.yaml': [role(`role-${index}`, undefined, own), rbac[index][1]] });
      expect([own, (await client.request(...request)).ok, !findings.length]).toEqual([own, matches, matches]);
    }
  });
});
