// A pass says what was read, and names what was not understood.
import { describe, expect, test } from 'vitest';
import { checkFiles, cli, folder } from './support/files.js';
import { account, config, object, second, workload } from './support/manifests.js';

const run = (files, ...args) => cli(['check', '.', ...args], { cwd: folder(files) });
const release = (name) =>
  object('HelmRelease', name, 'lab', { spec: { chart: { spec: { chart: name } } } }, 'helm.toolkit.fluxcd.io/v2');

const flux = (path) => object('Kustomization', 'apps', 'lab', { spec: { path } }, 'kustomize.toolkit.fluxcd.io/v1');

test('the summary counts what was read', async () => {
  expect((await checkFiles({ ...second(), 'notes.yaml': { a: 1 } })).read).toMatchObject({
    files: 3,
    objects: 6,
    workloads: 1,
    rbacObjects: 3,
  });
  expect(run(second()).stdout).toContain('read 3 files: 6 objects, of which 1 workload and 3 RBAC objects');
  expect(run({ 'a.yaml': account() }).stdout).toContain('no kube-scheduler');
});

test('a healthy scheduler takes two lines, and --verbose shows its chain', () => {
  const ofScheduler = ({ stdout }) =>
    stdout
      .split('\n\n')
      .find((block) => block.startsWith('scheduler'))
      .split('\n');
  expect(ofScheduler(run(second()))).toHaveLength(2);
  expect(ofScheduler(run(second(), '--verbose')).join('\n')).toContain('deployment.yaml');
});

describe('--fail-on', () => {
  const unread = { ...second(), 'release.yaml': release('a') };
  const warned = { 'a.yaml': config({ apiVersion: 'kubescheduler.config.k8s.io/v1beta3' }) };

  test.each([
    ['not-checked passes what was all checked', second(), 'not-checked', 0],
    ['not-checked fails what was not', unread, 'not-checked', 1],
    ['not-checked fails an error too', second({ fields: { parallelism: 0 } }), 'not-checked', 1],
    ['warning passes what was not checked', unread, 'warning', 0],
    ['a list takes both', warned, 'warning,not-checked', 1],
    ['another word is refused', second(), 'unchecked', 2],
  ])('%s', (_, files, level, status) => expect(run(files, '--fail-on', level).status).toBe(status));
});

describe('what configures a scheduler and was not understood is named', () => {
  test.each([
    [
      'an unknown kind',
      object('Fleet', 'north', 'lab', { spec: { kubeScheduler: { extraArgs: { v: '2' } } } }, 'example.com/v1'),
      'north',
      'unknown-launcher',
    ],
    [
      'Volcano',
      workload({
        name: 'vc',
        container: { image: 'volcanosh/vc-scheduler:v1.9.0', args: ['--scheduler-conf=/a.conf'] },
      }),
      'vc',
      'other-scheduler',
    ],
    [
      'YuniKorn',
      workload({ name: 'yk', container: { image: 'apache/yunikorn:scheduler-1.5.0' } }),
      'yk',
      'other-scheduler',
    ],
    ['a HelmRelease', release('north'), 'HelmRelease lab/north', 'not-followed'],
    [
      "a scheduler's chart",
      { ...release('north'), spec: { chart: { spec: { chart: 'volcano' } } } },
      'north',
      'scheduler-not-rendered',
    ],
    ['a folder of another repository', flux('./deploy/north'), 'Kustomization lab/apps', 'not-followed'],
    [
      "Volcano's config",
      object('ConfigMap', 'north', 'lab', { data: { 'a.conf': 'actions: allocate\ntiers: []\n' } }),
      'north',
      'other-config',
    ],
    ['a scheduling policy', { apiVersion: 'v1', kind: 'Policy', extenders: [] }, 'it.yaml', 'other-config'],
    ["an installer's variables", 'kube_scheduler_extra_args:\n  v: 2\n', 'it.yaml', 'unknown-launcher'],
    ['a template', '{% if a %}\nkind: KubeSchedulerConfiguration\n{% endif %}\n', 'it.yaml', 'scheduler-template'],
  ])('%s', async (_, content, name, code) => {
    const { notChecked } = await checkFiles({ 'a.yaml': account(), 'it.yaml': content });
    expect(notChecked).toContainEqual({ what: expect.stringContaining(name), why: expect.any(String), code });
  });

  test.each([
    [
      "Airflow's scheduler",
      workload({ name: 'airflow-scheduler', container: { image: 'apache/airflow:2.9.0', args: ['scheduler'] } }),
    ],
    ['a folder that was read', flux('./apps')],
    ['an audit policy', { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [] }],
    ['a schedule', object('Backup', 'a', 'lab', { spec: { schedule: '0 1 * * *' } }, 'example.com/v1')],
  ])('%s is not', async (_, content) => expect((await checkFiles({ 'apps/a.yaml': content })).notChecked).toEqual([]));
});

test('many templates take one line, after the charts', () => {
  const templates = Array.from({ length: 40 }, (_, index) => [
    `t${index}.yaml`,
    'kind: Pod\n{{- if .a }}\napiVersion: v1\n{{- end }}\n',
  ]);
  const files = { ...Object.fromEntries(templates), 'z.yaml': [release('one'), release('two')] };
  const linesOf = (...args) =>
    run(files, ...args)
      .stdout.split('\n')
      .filter((line) => line.startsWith('not checked'));
  expect(linesOf()).toEqual([expect.stringMatching(/one.*two/), expect.stringMatching(/\(40\).*37 more/)]);
  expect(linesOf('--verbose')[1]).toContain('t39.yaml');
});
