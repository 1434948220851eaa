// What differs from one release to the next.
import { describe, expect, test } from 'vitest';
import { canI, KNOWN_RELEASES, render } from '../src/index.js';
import { checkFiles, folder, objectsOf, summaryOf } from './support/files.js';
import { account, config, imageOf, second, staticPod } from './support/manifests.js';

const messagesOf = ({ findings }) =>
  findings.map(({ severity, message, remedy }) => `${severity}: ${message} ${remedy}`);
const checkConfig = (release, fields, featureGates) =>
  checkFiles({ 'a.yaml': config(fields) }, { image: imageOf(release), featureGates }).then(messagesOf);
const args = (name, value) => ({ profiles: [{ pluginConfig: [{ name, args: value }] }] });
const enabling = (point, name) => ({ profiles: [{ plugins: { [point]: { enabled: [{ name }] } } }] });
const deployment = (kubernetesVersion) => render('deployment', { kubernetesVersion }).files[0].content;
const RATIO = { scoringStrategy: { type: 'LeastAllocated', requestedToCapacityRatio: { shape: [{ score: 1 }] } } };

describe('a config', () => {
  test.each([
    ['1.36', args('DynamicResources', { bindingTimeout: '5m' })],
    ['1.35', args('DynamicResources', { bindingTimeout: '5m' }), { DRADeviceBindingConditions: true }],
    ['1.36', enabling('placementScore', 'NodeResourcesFit')],
    ['1.37', enabling('podGroupPostFilter', 'DefaultPreemption')],
    ['1.37', enabling('preFilter', 'TaintToleration')],
    ['1.37', args('VolumeBinding', { shape: [{ utilization: 0, score: 1 }] })],
    ['1.35', args('NodeResourcesFit', RATIO)],
    ['1.31', enabling('multiPoint', 'AzureDiskLimits')],
  ])('passes on %s: %j', async (...input) => expect(await checkConfig(...input)).toEqual([]));

  test.each([
    ['1.34', args('DynamicResources', { bindingTimeout: '5m' }), /bindingTimeout\. It comes with Kubernetes 1\.35/],
    ['1.35', args('DynamicResources', { bindingTimeout: '5m' }), /turn on DRADeviceBindingConditions/],
    ['1.36', args('DynamicResources', { bindingTimeout: '10ms' }), /is too short/],
    ['1.36', args('DynamicResources', { bindingTimeout: ['5m'] }), /must be a duration/],
    ['1.36', args('VolumeBinding', { bindingTimeout: '5m' }), /Unknown field.* Known here/],
    ['1.37', { placementScore: {} }, /Unknown field placementScore\. Remove it/],
    ['1.35', enabling('placementScore', 'NodeResourcesFit'), /It comes with Kubernetes 1\.36/],
    ['1.36', enabling('podGroupPostFilter', 'DefaultPreemption'), /It comes with Kubernetes 1\.37/],
    ['1.36', enabling('placementScore', 'NodePorts'), /does not implement placementScore/],
    ['1.34', enabling('multiPoint', 'GangScheduling'), /It comes with Kubernetes 1\.35/],
    ['1.36', args('NodeResourcesFit', RATIO), /allowed only with the type RequestedToCapacityRatio/],
    ['1.31', enabling('filter', 'AzureDiskLimits'), /retired plugin AzureDiskLimits/],
    ['1.32', enabling('multiPoint', 'AzureDiskLimits'), /has no plugin "AzureDiskLimits"/],
  ])('fails on %s: %j', async (release, fields, says) => {
    expect(await checkConfig(release, fields)).toEqual([expect.stringMatching(new RegExp(`^error: .*${says.source}`))]);
  });

  test('is judged with the gates that are given for it', async () => {
    expect(await checkConfig('1.36', {}, { GangScheduling: true })).toEqual([
      expect.stringMatching(/^error: GangScheduling cannot be on while GenericWorkload is off/),
    ]);
  });
});

describe('rights', () => {
  const lacking = async (files, options) =>
    (await checkFiles(files, options)).findings.flatMap(({ args }) => args.requests ?? []);

  test.each([...KNOWN_RELEASES, '1.37'])('a Deployment rendered for %s passes there', async (release) => {
    expect(summaryOf(await checkFiles({ 'a.yaml': deployment(release) }))).toEqual([]);
  });

  test('an upgrade brings the needs of each release', async () => {
    const files = { 'a.yaml': deployment('1.35') };
    expect(await lacking(files, { upgradeTo: '1.36' })).toEqual([
      'create resourceclaims (resource.k8s.io)',
      'delete resourceclaims (resource.k8s.io)',
      'patch resourceclaims/binding (resource.k8s.io)',
      'update resourceclaims/binding (resource.k8s.io)',
    ]);
    expect(await lacking({ 'a.yaml': deployment('1.36') }, { upgradeTo: '1.37' })).toEqual([
      'list devicetaintrules (resource.k8s.io)',
      'watch devicetaintrules (resource.k8s.io)',
    ]);
  });

  test("the right to bind a claim goes by the API server's release", async () => {
    const files = { 'a.yaml': deployment('1.35') };
    expect([
      await lacking(files, { clusterVersion: '1.35' }),
      await lacking(files, { clusterVersion: '1.36' }),
    ]).toEqual([
      [],
      ['patch resourceclaims/binding (resource.k8s.io)', 'update resourceclaims/binding (resource.k8s.io)'],
    ]);
  });

  test('a role that can bind a claim is not faulted for lacking the right to give it back', async () => {
    const objects = objectsOf(deployment('1.34'));
    const rule = objects
      .flatMap(({ rules = [] }) => rules)
      .find(({ resources }) => resources.includes('resourceclaims/status'));
    expect(rule.verbs).toEqual(['update', 'patch']);
    rule.verbs = ['update'];
    expect(await lacking({ 'a.yaml': objects })).toEqual([]);
  });

  test('pod groups need rights that the built-in role has only under their gate', async () => {
    const gate = '--feature-gates=GenericWorkload=true';
    const own = { 'a.yaml': deployment('1.36').replace(/( +- )kube-scheduler\n/, `$&$1${gate}\n`) };
    expect(await lacking(own)).toEqual(
      ['list podgroups', 'patch podgroups/status', 'watch podgroups'].map((right) => `${right} (scheduling.k8s.io)`),
    );
    expect(await lacking(staticPod({ image: imageOf('1.36'), args: [gate] }))).toEqual([]);
    expect(await lacking(second({ image: imageOf('1.36'), args: [gate] }))).toEqual([]);
  });

  test('an extender has a scheduler list volumes even without a volume plugin', () => {
    const plugins = {
      multiPoint: { enabled: [{ name: 'PrioritySort' }, { name: 'DefaultBinder' }], disabled: [{ name: '*' }] },
    };
    const lists = (extenders) =>
      render('deployment', { config: { profiles: [{ plugins }], extenders } }).files[0].content.includes(
        'storageclasses',
      );
    expect([lists([]), lists([{ urlPrefix: 'http://127.0.0.1:1' }])]).toEqual([false, true]);
  });

  test('an emulated release has the needs of that release', async () => {
    const old = deployment('1.33').replace(/v1\.33\.\d+/, 'v1.36.3');
    const emulating = old.replace(/( +- )kube-scheduler\n/, '$&$1--emulated-version=1.33\n');
    expect([(await lacking({ 'a.yaml': old })).length > 0, await lacking({ 'a.yaml': emulating })]).toEqual([true, []]);
  });

  test.each([
    ['1.36', false],
    ['1.37', true],
  ])('the built-in role of %s may list devicetaintrules: %s', async (kubernetesVersion, allowed) => {
    const question = { verb: 'list', resource: 'devicetaintrules', as: 'system:kube-scheduler', kubernetesVersion };
    expect(await canI({ ...question, cwd: folder({ 'a.yaml': account() }), paths: ['.'] })).toMatchObject({ allowed });
  });
});

describe('render', () => {
  const imageIn = (options) => /image: "?([^"\n]+)/.exec(render('deployment', options).files[0].content)[1];
  const kubeadmVersion = (options) => objectsOf(render('kubeadm', options).files[1].content)[0].kubernetesVersion;

  test('takes the newest exact release, and keeps a stated patch release', () => {
    const versions = [undefined, '1.33', '1.33.7', 'v1.33.7+k3s1', '1.37', '1.38.0-rc.1'];
    expect(versions.map((kubernetesVersion) => imageIn({ kubernetesVersion }).split(':')[1])).toEqual([
      ...['v1.36.3', 'v1.33.4', 'v1.33.7', 'v1.33.7', 'v1.37.0', 'v1.38.0-rc.1'],
    ]);
    expect(kubeadmVersion({ image: 'registry.k8s.io/kube-scheduler:v1.33.7' })).toBe('v1.33.7');
    expect(kubeadmVersion({ image: 'registry.k8s.io/kube-scheduler:v1.33.7', kubernetesVersion: '1.34' })).toBe(
      'v1.34.3',
    );
  });

  test.each([
    ['1.36', []],
    ['1.37', [expect.stringMatching(/not exact on 1\.37: its facts were read from its source/)]],
    ['1.39', [expect.stringMatching(/not exact on 1\.39: the facts of 1\.37 were used/)]],
    ['1.27', [expect.stringMatching(/not exact on 1\.27: the facts of 1\.29 were used/)]],
  ])('and --upgrade-to say whether %s is exact', async (release, said) => {
    const { notChecked } = await checkFiles({ 'a.yaml': account() }, { upgradeTo: release });
    expect([render('config', { kubernetesVersion: release }).notes, notChecked.map(({ why }) => why)]).toEqual([
      said,
      said,
    ]);
  });
});

test('kubeadm 1.37 no longer reads v1beta3, but converts its stored copy on the way there', async () => {
  const [{ content }] = render('kubeadm', { kubernetesVersion: '1.30' }).files.slice(1);
  const text = content.replace(/scheduler:[^]*/, 'scheduler: {}\n');
  const stored = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'kubeadm-config' },
    data: { ClusterConfiguration: text },
  };
  const codes = async (file, options) =>
    (await checkFiles({ 'a.yaml': file }, options)).findings.map(({ code }) => code);
  expect([
    await codes(text, { upgradeTo: '1.36' }),
    await codes(text, { upgradeTo: '1.37' }),
    await codes(text.replace(/v1\.30\.\d/, 'v1.37.0')),
    await codes(stored, { upgradeTo: '1.37' }),
  ]).toEqual([[], ['version-removed'], ['version-removed'], []]);
});
