import { describe, expect, test } from 'vitest';
import { volumesOutsideWorkloads } from '../../src/core/distributions/catalog.js';
import { toYaml } from '../../src/core/documents/emit.js';
import { Field } from '../../src/core/documents/field.js';
import { objectsIn } from '../../src/core/documents/objects.js';
import { objectsInVolume } from '../../src/core/setup/volumes.js';
import { render, renderInto, writeRendering } from '../../src/index.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { config, object, STOCK, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const NAMESPACE = 'openshift-secondary-scheduler-operator';
const IMAGE = 'registry.k8s.io/scheduler-plugins/kube-scheduler:v0.34.7';
const ELECTS = { leaderElection: undefined };
const OWN_LEASE = { leaderElection: { resourceName: 'secondary-scheduler', resourceNamespace: NAMESPACE } };
const GANGS = {
  profiles: [{ schedulerName: 'gang', plugins: { multiPoint: { enabled: [{ name: 'Coscheduling' }] } } }],
};

function secondary({ fields, key = 'config.yaml', metadata, more = [], ...spec } = {}) {
  const text = toYaml(
    config({ leaderElection: { leaderElect: false }, profiles: [{ schedulerName: 'gang' }], ...fields }),
  );
  const resource = {
    apiVersion: 'operator.openshift.io/v1',
    kind: 'SecondaryScheduler',
    metadata: { name: 'cluster', namespace: NAMESPACE, ...metadata },
    spec: { managementState: 'Managed', schedulerConfig: 'gang', schedulerImage: IMAGE, ...spec },
  };
  return { 'a.yaml': [resource, object('ConfigMap', 'gang', NAMESPACE, { data: { [key]: text } }), ...more] };
}

const operator = (version) =>
  object(
    'ClusterServiceVersion',
    `secondaryscheduleroperator.v${version}`,
    NAMESPACE,
    {},
    'operators.coreos.com/v1alpha1',
  );

const deployment = (...args) =>
  workload({
    name: 'secondary-scheduler',
    namespace: NAMESPACE,
    container: {
      image: IMAGE,
      command: ['/bin/kube-scheduler'],
      args: ['--config=/etc/kubernetes/config.yaml', '-v=2', ...args],
      volumeMounts: [{ name: 'etckubernetes', mountPath: '/etc/kubernetes' }],
    },
    volumes: [{ name: 'etckubernetes', configMap: { name: 'gang' } }],
  });

ruleCases('launcher-setting', {
  valid: {
    'a scheduler with the rights that the operator gives': secondary(),
    'one that names no namespace and no state': secondary({
      metadata: { namespace: undefined },
      managementState: undefined,
    }),
    placeholders: secondary({
      metadata: { namespace: '${NAMESPACE}' },
      schedulerImage: '${IMAGE}',
      logLevel: '${LEVEL}',
    }),
    'a ConfigMap that is not in the input': { 'a.yaml': secondary()['a.yaml'][0] },
    'an image of its own': secondary({ schedulerImage: 'example.com/own:1', logLevel: 'Debug' }),
  },
  invalid: {
    'another name': {
      files: secondary({ metadata: { name: 'gang' } }),
      says: /reads only the SecondaryScheduler cluster/,
      marks: 'name: gang',
      fixed: 'name: cluster',
    },
    'another namespace': {
      files: secondary({ metadata: { namespace: 'lab' } }),
      says: /another namespace/,
      marks: 'namespace: lab',
      fixed: (text) => !text.includes('namespace: lab'),
    },
    'a config under another key': {
      files: secondary({ key: 'gang.yaml' }),
      says: /Rename the key gang.yaml to config.yaml/,
      marks: 'gang.yaml: |',
      fixed: 'config.yaml: |',
    },
    'no image': { files: secondary({ schedulerImage: undefined }), says: /has no default/, marks: 'spec:' },
    'an unknown log level': { files: secondary({ logLevel: 'Verbose' }), says: /refuses/, marks: 'logLevel: Verbose' },
    'a state that the operator does not read': {
      files: secondary({ managementState: 'Removed' }),
      severity: 'warning',
      says: /delete the SecondaryScheduler/,
      marks: 'managementState: Removed',
    },
  },
});

ruleCases('shared-lease', {
  valid: {
    'operator 1.6, which passes its own lease': secondary({ fields: ELECTS, more: [operator('1.6.0')] }),
    'a topology, which only that one has': secondary({ fields: ELECTS, topology: { mode: 'HighlyAvailable' } }),
  },
  invalid: {
    'an older operator': {
      files: secondary({ fields: ELECTS, more: [operator('1.5.1')] }),
      says: /kube-system\/kube-scheduler/,
      marks: 'apiVersion',
      fixed: 'resourceName: gang',
      widens: false,
    },
    'an operator whose version is not known': {
      files: secondary({ fields: ELECTS }),
      severity: 'warning',
      says: /assumes that the Secondary Scheduler Operator is older than 1.6/,
      marks: 'apiVersion',
    },
  },
});

test.each([
  ['the stock image, which has no /bin/kube-scheduler', { schedulerImage: STOCK }, ['error container-cannot-start']],
  [
    'a kubeconfig that is not mounted',
    { fields: { clientConnection: { kubeconfig: '/etc/kubernetes/scheduler.conf' } } },
    ['error file-not-found'],
  ],
  ['a lease that only operator 1.6 grants', { fields: OWN_LEASE }, ['warning missing-permission']],
  ['that lease on an older operator', { fields: OWN_LEASE, more: [operator('1.4.2')] }, ['error missing-permission']],
  ['no election on operator 1.6', { more: [operator('1.6.1')] }, ['warning flag-overrides-config']],
  ['the Deployment that the operator wrote', { more: [deployment('--tls-min-version=VersionTLS12')] }, []],
  ['an edit of that Deployment', { more: [deployment('--feature-gates=AllAlpha=false')] }, ['warning hand-edit-lost']],
])('%s', async (_, options, expected) => {
  const report = await checkFiles(secondary(options));
  expect(summaryOf(report)).toEqual(expected);
  expect(report.schedulers.map(({ distribution }) => distribution)).toEqual(['openshift']);
});

test('a plugin that needs more than the operator gives gets it beside the resource', async () => {
  const cwd = folder(secondary({ fields: GANGS }));
  const lacks = async (options) =>
    (await checkFiles({}, options, cwd)).findings.filter(({ rule }) => rule === 'missing-permission');
  const [lack, other] = await lacks();
  expect([lack.severity, lack.excerpt.lines.at(-1).trim(), other]).toEqual([
    'error',
    'schedulerConfig: gang',
    undefined,
  ]);
  expect(lack.message).toMatch(/podgroups/);
  expect(await lacks({ fix: true })).toEqual([]);
  expect(
    objectsOf(read(cwd, 'a.yaml'))
      .map(({ kind }) => kind)
      .join(' '),
  ).toBe('SecondaryScheduler ClusterRole ClusterRoleBinding ConfigMap');
});

test("a binding is not taken to mean the operator's role", async () => {
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'secondary-scheduler-operator' };
  const subjects = [{ kind: 'User', name: 'me' }];
  const binding = object('RoleBinding', 'own', NAMESPACE, { roleRef, subjects }, 'rbac.authorization.k8s.io/v1');
  const report = await checkFiles(secondary({ fields: ELECTS, more: [operator('1.6.0'), binding] }));
  expect(summaryOf(report)).toEqual(['warning role-not-found']);
});

test('the ConfigMap is asked of a live cluster', () => {
  const [resource] = objectsIn(Field.of(secondary()['a.yaml'][0], 'a', 'cluster').document);
  const wanted = volumesOutsideWorkloads(resource).flatMap(({ items }) => items.flatMap(objectsInVolume));
  expect(wanted).toMatchObject([{ kind: 'ConfigMap', name: 'gang' }]);
});

describe('render', () => {
  test.each(['1.5.1', '1.6.0'])('what it writes works on operator %s', async (version) => {
    const cwd = folder({ 'operator.yaml': operator(version) });
    writeRendering(render('openshift', { presets: ['bin-packing'], kubernetesVersion: '1.34' }), cwd);
    expect(read(cwd, 'scheduler.yaml')).toContain(`schedulerImage: ${IMAGE}`);
    expect(summaryOf(await checkFiles({}, {}, cwd))).toEqual([]);
  });

  test('it refuses an image that the operator cannot start', () => {
    expect(() => render('openshift', { image: STOCK })).toThrow(/starts \/bin\/kube-scheduler/);
  });

  test.each([
    ['without an election', {}, ['a.yaml']],
    ["with the cluster's lease", { fields: ELECTS }, ['a.yaml', 'scheduler-rbac.yaml']],
    ['on operator 1.6', { fields: ELECTS, more: [operator('1.6.0')] }, ['a.yaml']],
  ])('--into changes the ConfigMap and the image once, %s', async (_, given, files) => {
    const cwd = folder(secondary(given));
    const image = IMAGE.replace('34.7', '33.5');
    const options = { cwd, into: '.', presets: ['high-throughput'], image };
    await renderInto('openshift', options);
    expect(Object.keys(filesIn(cwd))).toEqual(files);
    const [{ spec }, { data }] = objectsOf(read(cwd, 'a.yaml'));
    expect(spec.schedulerImage).toBe(image);
    expect(objectsOf(data['config.yaml'])).toMatchObject([
      { clientConnection: { qps: 400 }, profiles: [{ schedulerName: 'gang' }] },
    ]);
    expect(summaryOf(await checkFiles({}, {}, cwd))).toEqual([]);
    expect((await renderInto('openshift', options)).changes).toEqual([]);
  });
});
