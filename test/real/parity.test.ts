import { expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { CONFIGS } from '../../scripts/parity/config.js';
import { FLAGS } from '../../scripts/parity/flags.js';
import { rbacParity } from '../../scripts/parity/rbac.js';
import { toYaml } from '../../src/core/documents/emit.js';
import { runCommand } from '../../src/node/processes/command.js';
import { checkFiles, explainText, folder, summaryOf } from '../support/files.js';
import { config, connected, CUSTOM, second } from '../support/manifests.js';
import { binaries, describeReal, realRelease, usePlane } from '../support/real.js';

const args = (name, value) => ({ profiles: [{ pluginConfig: [{ name, args: value }] }] });

describeReal('configs, against the real kube-scheduler', () => {
  test('60 random ones', async () => {
    const { accepted, disagreements } = await compare(CONFIGS, binaries['kube-scheduler'], await realRelease(), 60, 7);
    expect(disagreements).toEqual([]);
    expect(accepted).toBeGreaterThan(15);
    expect(accepted).toBeLessThan(45);
  });

  test('30 random command lines', async () => {
    const { accepted, disagreements } = await compare(FLAGS, binaries['kube-scheduler'], await realRelease(), 30, 7);
    expect([disagreements, accepted > 5, accepted < 25]).toEqual([[], true, true]);
  });

  test.each([
    ['a filter timeout whose gate is off', {}, true, { DRASchedulerFilterTimeout: false }],
    ['a null duration', { leaderElection: { leaseDuration: null } }, false],
    [
      'a ratio without a shape',
      args('NodeResourcesFit', { scoringStrategy: { type: 'RequestedToCapacityRatio' } }),
      false,
    ],
    ['a retry period that only the election refuses', { leaderElection: { retryPeriod: '9s' } }, false],
    ['a key in the wrong case', { Parallelism: 1 }, false],
  ])('%s', async (_, fields, accepted, gates = {}) => {
    const input = { text: toYaml(config(fields)), gates };
    const answer = await CONFIGS.ask(binaries['kube-scheduler'], input);
    expect([answer.accepted, await CONFIGS.differ(await realRelease(), input, answer)]).toEqual([accepted, undefined]);
  });

  test.each([
    ...[
      '--leader-elect=T',
      '--leader-elect=yes',
      '--leader_elect',
      '-leader-elect',
      '-v=x',
      '-v9',
      '--',
      'false',
      '--kube-api-burst=0x10',
      '--kube-api-burst=1.5',
      '--kube-api-qps=.5',
    ],
    ...[
      '--bind-address=localhost',
      '--bind-address=127.0.0.2',
      '--logging-format=xml',
      '--tls-min-version=1.2',
      '--tls-cipher-suites=TLS_AES_128_GCM_SHA256,a',
      '--log-flush-frequency=5',
      '--port=0',
      '--emulated-version=1.20',
      '--vmodule=bad',
      '--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384',
    ],
    ...[
      '--feature-gates=',
      '--feature-gates=AllAlpha=false',
      '--feature-gates=Nope=true',
      '--feature-gates=DRAAdminAccess',
      '--feature-gates=CPUManagerPolicyOptions=false',
      '--feature-gates=CPUManagerPolicyOptions=true',
    ],
  ])('the argument %s', async (argument) => {
    const input = { args: [argument], withConfig: true, serves: true };
    const answer = await FLAGS.ask(binaries['kube-scheduler'], input);
    expect(await FLAGS.differ(await realRelease(), input, answer)).toBeUndefined();
  });

  test.each([
    ['config-invalid', config({ parallelism: 0 }), 'should be an integer value greater than zero'],
    ['config-invalid', config({ a: 1 }), 'unknown field "a"'],
    ['config-version', config({ apiVersion: 'kubescheduler.config.k8s.io/v1beta3' }), 'v1beta3'],
    ['kubeconfig-missing', config(), 'neither a kubeconfig'],
    ['file-not-found', connected('gone'), 'gone: no such file'],
  ])('explain reads its own words for %s, as text and as JSON', async (rule, content, words) => {
    for (const format of ['text', 'json']) {
      const { stderr } = await runCommand(
        binaries['kube-scheduler'],
        ['--config=a.yaml', '--secure-port=0', `--logging-format=${format}`],
        { cwd: folder({ 'a.yaml': content }) },
      );
      expect((await explainText(stderr)).findings).toMatchObject([{ rule, message: expect.stringContaining(words) }]);
    }
  });

  test('--scheduler-binary settles what a custom image leaves open', async () => {
    const files = second({
      image: CUSTOM,
      fields: { profiles: [{ schedulerName: 'batch', plugins: { score: { enabled: [{ name: 'EvenLoad' }] } } }] },
    });
    const options = { schedulerBinary: binaries['kube-scheduler'] };
    expect((await checkFiles(files, options)).findings).toMatchObject([
      { severity: 'error', message: expect.stringMatching(/refuses this setup.*EvenLoad.*does not exist/) },
    ]);
    expect(summaryOf(await checkFiles(second({ image: CUSTOM }), options))).toEqual([]);
  });
});

describeReal('access reviews, against the real API server', (real) => {
  const plane = usePlane(real, { aggregation: true, audit: false });

  test('1,000 on random policies', async () => {
    const { accepted, disagreements } = await rbacParity(plane, await realRelease(), 1000, 7);
    expect(disagreements).toEqual([]);
    expect(accepted).toBeGreaterThan(100);
  });
});
