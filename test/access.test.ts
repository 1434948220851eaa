import { expect, test } from 'vitest';
import { canI, listAccess, whoCan } from '../src/index.js';
import { cli, folder } from './support/files.js';
import { ACCOUNT, binding, crd, role, rule } from './support/manifests.js';

const extension = {
  ...role('zones', undefined, rule('list', 'zones', 'example.com')),
  metadata: { name: 'zones', labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } },
};
const files = {
  'a.yaml': [
    role('a', 'lab', rule('get', 'nodes namespaces pods/log'), rule('create', 'secrets', '', { resourceNames: ['x'] })),
    binding('Role/a', 'lab'),
    binding('ClusterRole/edit', 'shop'),
    crd('zones', 'Namespaced'),
    extension,
  ],
};
const input = () => ({ cwd: folder(files), paths: ['a.yaml'] });

test.each([
  ['get', 'pods', { namespace: 'lab', subresource: 'log' }, true],
  ['get', 'pods/log', { namespace: 'lab' }, false],
  ['get', 'no', { namespace: 'lab' }, false],
  ['get', 'namespaces/lab', {}, true],
  ['create', 'secrets/x', { namespace: 'lab' }, false],
  ['delete', 'Deployment', { namespace: 'shop' }, true],
  ['delete', 'deployments.v1.apps', { allNamespaces: true }, false],
  ['list', 'zo', { namespace: 'shop' }, true],
  ['get', '/healthz', {}, true],
])('can-i %s %s %j', async (verb, resource, more, allowed) => {
  expect(await canI({ ...input(), as: ACCOUNT, verb, resource, ...more })).toMatchObject({ allowed });
});

test('a yes names the binding and the rule, and a no the nearest miss', () => {
  const ask = (...args) => cli(['can-i', ...args, '--as', ACCOUNT, '-n', 'lab', '-f', 'a.yaml'], input());
  expect(ask('get', 'pods', '--subresource', 'log')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /^yes\n {2}RoleBinding lab\/batch-a \(a.yaml:\d+\) gives a rule of Role lab\/a \(a.yaml:7\)/,
    ),
  });
  expect(ask('get', 'nodes')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^no\n {2}Role lab\/a has this rule, but the resource is cluster-scoped/),
  });
  expect(ask('get', 'nodez')).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean nodes?') });
  expect(ask('--list').stdout).toMatch(/^RoleBinding lab\/batch-a .*\n.*\n +\d+ {2}secrets named x +create$/m);
});

test('who-can gives the path through aggregation', async () => {
  const { holders } = await whoCan({ ...input(), verb: 'list', resource: 'zones', namespace: 'shop' });
  expect(holders.filter(({ binding: { file } }) => file)).toMatchObject([
    { subject: { name: 'batch' }, role: 'ClusterRole edit', rule: { role: 'ClusterRole zones', file: 'a.yaml' } },
  ]);
  expect(cli(['who-can', 'create', 'pods', '--subresource', 'binding', '-A']).stdout).toMatch(
    /^User system:kube-scheduler\n {2}ClusterRoleBinding system:kube-scheduler/m,
  );
});

test('-f may stand before the question', () => {
  expect(cli(['can-i', '-f', 'a.yaml', 'delete', 'deploy', '-n', 'shop', '--as', ACCOUNT], input()).status).toBe(0);
});

test('a group has its rules', async () => {
  const { rules } = await listAccess({ asGroups: ['system:monitoring'] });
  expect(rules.flatMap(({ nonResourceURLs }) => nonResourceURLs)).toContain('/metrics');
});

test('reviews are answered literally, and a bad one is named by its line', () => {
  const review = (spec) => JSON.stringify({ spec: { user: ACCOUNT, ...spec } });
  const lines = [
    review({ resourceAttributes: { verb: 'get', resource: 'nodes', namespace: 'lab' } }),
    '',
    review({ nonResourceAttributes: { verb: 'get', path: '/api' } }),
  ];
  const ask = (all) => cli(['can-i', '--reviews', '-', '-f', 'a.yaml'], { ...input(), input: all.join('\r\n') });
  expect(ask(lines)).toEqual({ status: 0, stdout: 'yes\nno\n', stderr: '' });
  expect(ask([...lines, review({ resourceAttributes: { verbs: 'get' } })])).toMatchObject({
    status: 2,
    stdout: 'yes\nno\n',
    stderr: expect.stringMatching(/stdin:4: .*Did you mean verb/),
  });
});

test('overlays that disagree give no answer', async () => {
  const cwd = folder({
    'dev/a.yaml': [role('a', undefined, rule('get', 'pods')), binding('ClusterRole/a')],
    'prod/a.yaml': [role('a', undefined), binding('ClusterRole/a')],
  });
  await expect(canI({ cwd, paths: ['.'], as: ACCOUNT, verb: 'get', resource: 'pods' })).rejects.toThrow(
    'their answers differ',
  );
});
