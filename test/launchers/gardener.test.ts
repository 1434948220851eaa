import { expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { checkFiles, folder, read, summaryOf } from '../support/files.js';
import { object, second, workload } from '../support/manifests.js';

function shoot(kubeScheduler, { version = '1.34.1', provider = { type: 'aws', workers: [{ name: 'a' }] } } = {}) {
  const spec = { provider, kubernetes: { version, kubeScheduler } };
  return { 'shoot.yaml': object('Shoot', 'lab', 'garden-dev', { spec }, 'core.gardener.cloud/v1beta1') };
}

const codesOf = ({ findings }) => findings.map(({ severity, code }) => `${severity} ${code}`);

test.each([
  [undefined, ['default-scheduler']],
  [{ profile: 'balanced' }, ['default-scheduler']],
  [{ profile: 'bin-packing' }, ['default-scheduler', 'bin-packing-scheduler']],
])('a Shoot with %j has its release and profiles', async (settings, profiles) => {
  const { schedulers } = await checkFiles(shoot(settings, { version: '1.32' }));
  expect(schedulers).toMatchObject([{ distribution: 'gardener', kubernetesVersion: '1.32', profiles }]);
});

test.each([
  ['bin-packing, whose config Gardener holds', shoot({ profile: 'bin-packing' })],
  ['a gate of its release', shoot({ featureGates: { SchedulerQueueingHints: false } }, { version: '1.32.4' })],
  ['placeholders', shoot({ profile: '${PROFILE}', featureGates: { AllBeta: '${ON}' } }, { version: '<version>' })],
  ['a patch, which does not show the workers', shoot({ profile: 'balanced' }, { provider: null })],
  ['a second scheduler with a release of its own', { ...shoot(undefined, { version: '1.30.1' }), ...second() }],
])('passes %s', async (_, files) => {
  expect(summaryOf(await checkFiles(files))).toEqual([]);
});

test.each([
  ['error unknown-profile', shoot({ profile: 'binpacking' }), 'profile: binpacking'],
  ['error unknown-field', shoot({ extraArgs: { v: '2' } }), 'extraArgs'],
  ['error wrong-type', shoot({ featureGates: { AllBeta: 'true' } }), 'AllBeta'],
  ['error wrong-type', shoot({ kubeMaxPDVols: 20 }), 'kubeMaxPDVols'],
  ['error wrong-type', shoot(undefined, { version: 1.34 }), 'version'],
  ['error volume-limit', shoot({ kubeMaxPDVols: '0' }), 'kubeMaxPDVols'],
  ['warning dropped', shoot({ kubeMaxPDVols: '20' }), 'kubeMaxPDVols'],
  ['error removed', shoot({ kubeMaxPDVols: '20' }, { version: '1.35.0' }), 'kubeMaxPDVols'],
  ['error workerless', shoot({}, { provider: { type: 'aws' } }), 'kubeScheduler'],
  ['error unlisted-gate', shoot({ featureGates: { InOrderInformers: false } }), 'InOrderInformers'],
  ['error unknown-gate', shoot({ featureGates: { AllBeta: true, Nope: true } }), 'Nope'],
  ['error locked', shoot({ featureGates: { PodDisruptionConditions: false } }, { version: '1.31.2' }), 'PodDisruption'],
])('reports %s at its line (%#)', async (code, files, marked) => {
  const report = await checkFiles(files);
  expect(codesOf(report)).toEqual([code]);
  expect(toYaml(files['shoot.yaml']).split('\n')[report.findings[0].line - 1]).toContain(marked);
});

test('a workerless Shoot has no scheduler', async () => {
  const { schedulers, findings } = await checkFiles(shoot(undefined, { provider: { type: 'aws', workers: [] } }));
  expect([schedulers, findings]).toEqual([[], []]);
});

test('an upgrade to 1.35 forbids kubeMaxPDVols', async () => {
  expect(codesOf(await checkFiles(shoot({ kubeMaxPDVols: '20' }), { upgradeTo: '1.35' }))).toContain('error removed');
});

test('--fix removes a gate that is gone, and keeps the others', async () => {
  const files = shoot({ featureGates: { PodDisruptionConditions: true, AllBeta: true } });
  const cwd = folder(files);
  await checkFiles(files, { fix: true }, cwd);
  expect(read(cwd, 'shoot.yaml')).toBe(toYaml(shoot({ featureGates: { AllBeta: true } })['shoot.yaml']));
});

test('the profile of bin-packing serves pods', async () => {
  const rulesFor = async (schedulerName) =>
    summaryOf(await checkFiles({ ...shoot({ profile: 'bin-packing' }), 'web.yaml': workload({ schedulerName }) }));
  expect(await rulesFor('bin-packing-scheduler')).not.toContain('warning unserved-scheduler-name');
  expect(await rulesFor('bin-packing')).toContain('warning unserved-scheduler-name');
});
