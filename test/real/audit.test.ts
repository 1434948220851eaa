// The API server writes the log, and says whether the role that comes from it is enough.
import { request } from 'node:https';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PlainLines } from '../../src/core/audit/plain-line.js';
import { audit } from '../../src/index.js';
import { launch } from '../../src/node/processes/process.js';
import { addAccount } from '../../src/sandbox/fixtures.js';
import { rightsIn } from '../support/audit.js';
import { cli, folder, objectsOf, read } from '../support/files.js';
import { binding, connected, object } from '../support/manifests.js';
import { binaries, create, describeReal, usePlane } from '../support/real.js';

describeReal('audit', (real) => {
  const plane = usePlane(real);
  const userOf = (name) => `system:serviceaccount:default:${name}`;

  /** An account that may do anything, until it is left with the least role of what it has done. */
  async function administrator(name) {
    const { token } = await addAccount(plane.admin, 'default', name);
    const wide = binding('ClusterRole/cluster-admin', undefined, { name, namespace: 'default' });
    const mayDoAnything = async () => {
      const body = { spec: { user: userOf(name), resourceAttributes: { verb: '*', resource: '*' } } };
      const review = await plane.admin.expect('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body });
      return review.get('status', 'allowed').value;
    };
    await create(plane, [wide]);
    await vi.waitUntil(mayDoAnything, 30_000);
    const narrow = async () => {
      const objects = objectsOf(cli(['audit', plane.auditLog, '--as', userOf(name), '--role-only']).stdout);
      await create(plane, objects);
      await plane.admin.expect(
        'DELETE',
        `/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/${wide.metadata.name}`,
      );
      await vi.waitUntil(async () => !(await mayDoAnything()), 30_000);
      return objects;
    };
    return { token, narrow };
  }

  const logged = (text) => vi.waitUntil(() => read(plane.auditLog).includes(text), 30_000);

  test('a scheduler with only the role from its own log starts, binds pods and preempts', async () => {
    const { token, narrow } = await administrator('scheduler');
    const config = connected(plane.kubeconfigFor(token), { leaderElection: { resourceName: 'own' } });
    const cwd = folder({ 'config.yaml': config });
    const start = () => {
      const child = launch(binaries['kube-scheduler'], ['--config=config.yaml', '--secure-port=0'], {
        cwd,
        onLine() {},
      });
      onTestFinished(() => child.stop(0));
      return child;
    };
    await plane.addNode('n1', { allocatable: { cpu: 1 } });
    const first = start();
    await plane.waitForBinding(await plane.addPod('first'));
    await logged('/pods/first/binding');
    await first.stop(0);
    expect(read(plane.auditLog)).not.toContain('"verb":"delete"');

    const rights = rightsIn(await narrow());
    expect(rights.filter((right) => /\*|secrets|(update|delete|patch) nodes/.test(right))).toEqual([]);
    await plane.admin.expect('DELETE', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/own');
    await plane.admin.expect('POST', '/apis/scheduling.k8s.io/v1/priorityclasses', {
      body: { metadata: { name: 'high' }, value: 9 },
    });
    start();
    const spec = { terminationGracePeriodSeconds: 0 };
    const victim = await plane.addPod('victim', { namespace: 'new', requests: { cpu: 1 }, spec });
    expect(await plane.waitForBinding(victim)).toBe('n1');
    await plane.addPod('urgent', { requests: { cpu: 1 }, spec: { priorityClassName: 'high' } });
    expect(await plane.waitForBinding('urgent')).toBe('n1');
    expect((await plane.admin.request('GET', '/api/v1/namespaces/new/pods/victim')).status).toBe(404);
    expect((await audit({ log: plane.auditLog, as: userOf('scheduler') })).identities[0].denied).toEqual([]);

    const lines = read(plane.auditLog).trimEnd().split('\n');
    const { read: readPlain } = new PlainLines();
    expect(lines.filter(readPlain).length / lines.length).toBeGreaterThan(0.95);
  });

  test('the least role allows again what the server checks inside a request', async () => {
    const { token, narrow } = await administrator('client');
    const ca = read(plane.directory, 'certs/apiserver.crt');
    const send = (method, path, headers = {}, body = undefined) =>
      new Promise((resolve, reject) => {
        const options = { method, ca, headers: { authorization: `Bearer ${token}`, ...headers } };
        request(plane.server + path, options, (response) => resolve(response.resume().statusCode))
          .on('error', reject)
          .end(JSON.stringify(body));
      });
    const accounts = '/api/v1/namespaces/default/serviceaccounts';
    const work = async (name) => [
      await send(
        'PATCH',
        `${accounts}/${name}?fieldManager=a`,
        { 'content-type': 'application/apply-patch+yaml' },
        object('ServiceAccount', name),
      ),
      await send('GET', '/api/v1/namespaces/default/configmaps?fieldSelector=metadata.name%3Dsettings'),
      await send('GET', '/api/v1/namespaces/default'),
      await send('GET', '/version', {
        'impersonate-user': 'ann',
        'impersonate-group': 'dev',
        'impersonate-uid': '7',
        'impersonate-extra-scopes': 'view',
      }),
      await send('GET', '/version', { 'impersonate-user': userOf('scheduler') }),
      await send('GET', '/healthz/ping'),
    ];
    expect(await work('one')).toEqual([201, 200, 200, 200, 200, 200]);
    await logged('/healthz/ping');
    await narrow();
    expect(await work('two')).toEqual([201, 200, 200, 200, 200, 200]);
    expect(await send('GET', '/api/v1/namespaces/default/configmaps')).toBe(403);
    expect(await send('GET', '/version', { 'impersonate-user': 'bob' })).toBe(403);
    await logged('cannot impersonate');
    expect((await audit({ log: plane.auditLog, as: userOf('client') })).identities[0].denied).toEqual([
      'list configmaps in default',
      'impersonate users "bob"',
    ]);
  });
});
