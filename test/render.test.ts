import { chmodSync, existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PRESETS } from '../src/core/config/presets.js';
import { TARGETS } from '../src/core/distributions/index.js';
import {
  canI,
  check,
  k3sSchedulerArgs,
  KNOWN_RELEASES,
  NothingToTuneError,
  RelativeDataDirError,
  render,
  writeRendering,
} from '../src/index.js';
import { cli, filesIn, folder, objectsOf } from './support/files.js';
import { config } from './support/manifests.js';

const configOf = (options, target = 'config') => objectsOf(render(target, options).files[0].content)[0];

test('check finds no error or warning in whatever render writes', async () => {
  const segment = fc.oneof(
    fc.constantFrom('yes', 'a b', '1e3', 'é: #x', "it's", '$(HOME)', '{{a}}', '%h', 'a,b', 'a=b', '*'),
    fc.stringMatching(/^[a-z]{1,8}$/),
  );
  const options = fc.record(
    {
      presets: fc.subarray(Object.keys(PRESETS), { minLength: 1 }),
      kubernetesVersion: fc.constantFrom(...KNOWN_RELEASES),
      dataDir: fc.array(segment, { minLength: 1, maxLength: 3 }).map((parts) => `/${parts.join('/')}`),
      name: fc.constantFrom('batch', 'no', '1', 'kube-scheduler', 'default-scheduler'),
      namespace: fc.constantFrom('lab', 'default', '123'),
      image: fc.constantFrom('example.com/own:1'),
      kind: fc.constantFrom('TenantControlPlane', 'KamajiControlPlane'),
      grants: fc.subarray(['get,list:configmaps', 'patch:nodes/status', 'list:zones.example.com']),
      set: fc.subarray([
        'parallelism=4',
        'leaderElection.resourceName=own',
        'clientConnection.kubeconfig=mine',
        'profiles[0].schedulerName=on',
      ]),
    },
    { requiredKeys: ['presets', 'kubernetesVersion'] },
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...TARGETS.keys()),
    options,
    fc.boolean(),
    async (target, given, rooted) => {
      fc.pre(target !== 'config' || !given.set?.some((each) => each.includes('kubeconfig')));
      const cwd = folder();
      writeRendering(render(target, given), cwd);
      const hostRoot = rooted && existsSync(join(cwd, 'host')) ? 'host' : undefined;
      const { findings, schedulers } = await check({
        cwd,
        paths: ['.'],
        hostRoot,
        kubernetesVersion: given.kubernetesVersion,
      });
      expect(findings.filter(({ severity }) => severity !== 'info').map(({ message }) => message)).toEqual([]);
      expect(schedulers.length).toBeGreaterThan(0);
      expect(schedulers.filter(({ distribution }) => distribution === 'config').length).toBe(
        target === 'config' ? 1 : 0,
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 600 });
});

describe('the config', () => {
  test('presets combine, and --set has the last word', () => {
    expect(
      configOf({
        config: { parallelism: 2 },
        presets: ['single-node', 'scale-from-zero', 'high-throughput'],
        set: ['clientConnection.qps=7', 'profiles[0].schedulerName=123'],
      }),
    ).toEqual(
      config({
        parallelism: 2,
        podInitialBackoffSeconds: 1,
        podMaxBackoffSeconds: 1,
        leaderElection: { leaderElect: false, leaseDuration: '4s', renewDeadline: '3s', retryPeriod: '1s' },
        clientConnection: { qps: 7, burst: 600 },
        percentageOfNodesToScore: 5,
        profiles: [{ schedulerName: '123' }],
      }),
    );
  });

  test('bin-packing reaches every profile, and keeps its resources', () => {
    const resources = [{ name: 'cpu', weight: 3 }];
    const profiles = [
      { schedulerName: 'a' },
      {
        schedulerName: 'b',
        pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'LeastAllocated', resources } } }],
      },
    ];
    expect(
      configOf({ config: { profiles }, presets: ['bin-packing'] }).profiles.map(
        ({ pluginConfig }) => pluginConfig[0].args.scoringStrategy,
      ),
    ).toEqual([{ type: 'MostAllocated' }, { type: 'MostAllocated', resources }]);
  });

  test.each([
    [{ set: ['paralelism=1'] }, 'Did you mean parallelism'],
    [{ set: ['profiles[3].schedulerName=a'] }, 'profiles has 0 items'],
    [{ set: ['__proto__.a=1'] }, 'Unknown field __proto__'],
    [{ presets: ['binpacking'] }, 'Did you mean bin-packing'],
    [{ config: { text: 'kind: KubeSchedulerConfiguration\nparallelism: 0\n' } }, 'config:2: parallelism is 0'],
    [{ grants: ['*:pods'] }, 'a wildcard is never granted'],
    [{ grants: ['get:pdos'] }, 'Did you mean pods'],
    [{ name: 'a\nb' }, 'lower-case letters'],
  ])('%j is refused', (options, message) => expect(() => render('deployment', options)).toThrow(message));
});

describe('k3s', () => {
  const options = { presets: ['scale-from-zero'], dataDir: '/srv/stack/' };

  test('gets the file, a drop-in that appends, and the argument', () => {
    expect(render('k3s', options).files.map(({ path, content }) => [path, objectsOf(content)[0]])).toMatchObject([
      [
        '/srv/stack/server/kube-scheduler.yaml',
        { clientConnection: { kubeconfig: '/srv/stack/server/cred/scheduler.kubeconfig' } },
      ],
      [
        '/etc/rancher/k3s/config.yaml.d/90-scheduler.yaml',
        { 'kube-scheduler-arg+': ['config=/srv/stack/server/kube-scheduler.yaml'] },
      ],
    ]);
    expect(k3sSchedulerArgs(options)).toEqual(['--kube-scheduler-arg=config=/srv/stack/server/kube-scheduler.yaml']);
  });

  test('refuses a relative data directory, and nothing to tune', () => {
    expect(() => render('k3s', { ...options, dataDir: 'stack' })).toThrow(RelativeDataDirError);
    expect(() => render('k3s')).toThrow(NothingToTuneError);
    expect(k3sSchedulerArgs()).toEqual([]);
    expect(cli(['render', 'k3s']).status).toBe(2);
  });
});

test('a Deployment gets no right that it does not use', async () => {
  const cwd = folder();
  writeRendering(render('deployment', { kubernetesVersion: '1.31' }), cwd);
  const may = async (verb, resource) =>
    (
      await canI({
        cwd,
        paths: ['.'],
        as: 'system:serviceaccount:kube-system:second-scheduler',
        namespace: 'kube-system',
        verb,
        resource,
      })
    ).allowed;
  expect([
    await may('update', 'leases/second-scheduler'),
    await may('update', 'leases/kube-scheduler'),
    await may('list', 'volumeattachments'),
    await may('list', 'configmaps'),
  ]).toEqual([true, false, false, false]);
});

describe('writing', () => {
  const file = 'host/var/lib/microshift/resources/kube-scheduler/config/config.yaml';

  test("MicroShift's private file is replaced only with --force, also by a user other than root", () => {
    const cwd = folder();
    chmodSync(cwd, 0o777);
    const run = (...more) => cli(['render', 'microshift', '--out', 'out', ...more], { cwd, unprivileged: true });
    expect([run().status, run().status]).toEqual([0, 0]);
    expect(
      [file, join(file, '..'), 'host/var/lib/microshift'].map((path) => statSync(join(cwd, 'out', path)).mode & 0o777),
    ).toEqual([0o400, 0o700, 0o700]);
    expect(run('--preset', 'scale-from-zero')).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
    expect(run('--preset', 'scale-from-zero', '--force').status).toBe(0);
    expect(
      Object.entries(filesIn(join(cwd, 'out'))).map(([name, text]) => [
        name,
        objectsOf(text)[0].leaderElection.leaderElect,
      ]),
    ).toEqual([[file, false]]);
  });

  test('nothing is written outside the folder, or for invalid input', () => {
    const cwd = folder();
    mkdirSync(join(cwd, 'out'));
    symlinkSync('..', join(cwd, 'out/host'));
    expect(cli(['render', 'k3s', '--preset', 'bin-packing', '--out', 'out'], { cwd }).stderr).toContain(
      'is a symbolic link',
    );
    expect(cli(['render', 'kubeadm', '--set', 'parallelism=0', '--out', 'new'], { cwd }).status).toBe(2);
    expect(['var', 'new'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
    expect(
      writeRendering(render('k3s', { presets: ['bin-packing'], dataDir: '/../../x' }), join(cwd, 'other'))[0],
    ).toBe(join(cwd, 'other/host/x/server/kube-scheduler.yaml'));
  });
});
