import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PRESETS } from '../../src/core/config/presets.js';
import { TARGETS } from '../../src/core/distributions/index.js';
import { toYaml } from '../../src/core/documents/emit.js';
import { render, writeRendering } from '../../src/index.js';
import { askBinary } from '../../src/sandbox/ask-binary.js';
import { checkFiles, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { kubeconfig } from '../support/manifests.js';
import { binaries, create, describeReal, realRelease, usePlane } from '../support/real.js';

const documentsOf = ({ files }) => files.flatMap(({ content }) => objectsOf(content));

function configIn(rendering) {
  const candidates = documentsOf(rendering).flatMap((each) => [
    each,
    each.cluster?.scheduler.config,
    ...objectsOf(each.data?.['config.yaml'] ?? ''),
  ]);
  return candidates.find((each) => each?.kind === 'KubeSchedulerConfiguration');
}

/** The config that a tool puts together from its variables. */
async function composedIn({ files }) {
  const written = Object.fromEntries(files.map(({ path, content }) => [path, content]));
  return (await checkFiles(written, { showConfig: true, kubernetesVersion: await realRelease() })).schedulers[0].config;
}

describeReal('what render writes', (real) => {
  const plane = usePlane(real);

  test.each([...TARGETS.keys()])('the real kube-scheduler accepts the config for %s', async (target) => {
    const cwd = folder({
      kubeconfig: kubeconfig(
        { token: 'a' },
        { clusters: [{ name: 'lab', cluster: { server: 'https://127.0.0.1:1' } }] },
      ),
    });
    for (const presets of [...Object.keys(PRESETS).map((name) => [name]), Object.keys(PRESETS)]) {
      const rendering = render(target, { presets, kubernetesVersion: await realRelease() });
      const config = configIn(rendering) ?? (await composedIn(rendering));
      if (config.clientConnection?.kubeconfig) config.clientConnection.kubeconfig = join(cwd, 'kubeconfig');
      expect(await askBinary(binaries['kube-scheduler'], toYaml(config), cwd)).toMatchObject({ accepted: true });
    }
  });

  test.each([
    ['kubeadm', {}],
    ['kubeadm', { presets: ['single-node'], image: 'example.com/own:1' }],
    ['static-pod', {}],
  ])('the real kubeadm makes a pod that mounts the file, for %s %j', async (target, options) => {
    const cwd = folder();
    writeRendering(render(target, options), cwd);
    const documents = objectsOf(read(cwd, 'kubeadm.yaml'));
    // With an address and a runtime given, kubeadm looks at neither the network nor the machine.
    const own = {
      apiVersion: documents[0].apiVersion,
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: '192.0.2.1' },
      nodeRegistration: { criSocket: `unix://${cwd}/none.sock`, name: 'a' },
    };
    if (documents[1]) own.patches = { directory: join(cwd, 'host', documents[1].patches.directory) };
    const input = folder({ 'kubeadm.yaml': [documents[0], own] });
    const env = { KUBEADM_INIT_DRYRUN_DIR: input, TMPDIR: input };
    const { status, stderr } = spawnSync(
      binaries.kubeadm,
      ['init', 'phase', 'control-plane', 'scheduler', '--dry-run', '--config', join(input, 'kubeadm.yaml')],
      { env, encoding: 'utf8' },
    );
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/error|unknown field/)]);
    const manifest = spawnSync('find', [input, '-name', 'kube-scheduler.yaml'], { encoding: 'utf8' }).stdout.trim();
    const [container] = objectsOf(read(manifest))[0].spec.containers;
    expect(container.command).toContain('--config=/etc/kubernetes/scheduler-config.yaml');
    expect(container.image).toMatch(options.image ?? 'registry.k8s.io/kube-scheduler');
    const node = {
      'host/etc/kubernetes/manifests/kube-scheduler.yaml': read(manifest),
      'host/etc/kubernetes/scheduler-config.yaml': read(cwd, 'host/etc/kubernetes/scheduler-config.yaml'),
    };
    const report = await checkFiles(node);
    expect([summaryOf(report), report.schedulers[0].profiles]).toEqual([[], ['default-scheduler']]);
  });

  test.each(['deployment', 'static-pod', 'kamaji'])(
    'the real API server accepts the objects for %s',
    async (target) => {
      const objects = documentsOf(render(target, { grants: ['get,list:configmaps'] })).filter(({ apiVersion }) =>
        /^(apps\/|rbac[\w.]+\/)?v1$/.test(apiVersion),
      );
      expect(objects.length).toBeGreaterThan(2);
      await plane.admin.request('POST', '/api/v1/namespaces/kube-system/serviceaccounts', {
        body: { metadata: { name: 'default' } },
      });
      await create(plane, objects, '?dryRun=All&fieldValidation=Strict');
    },
  );

  test("the Deployment's pod meets the restricted Pod Security Standard", async () => {
    const { spec } = documentsOf(render('deployment')).at(-1).spec.template;
    await create(plane, [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: 'strict', labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
      },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: spec.serviceAccountName, namespace: 'strict' } },
    ]);
    const post = (body) =>
      plane.admin.request('POST', '/api/v1/namespaces/strict/pods?dryRun=All', {
        body: { metadata: { name: 'a' }, spec: body },
      });
    expect([(await post(spec)).status, (await post({ ...spec, securityContext: {} })).status]).toEqual([201, 403]);
  });
});
