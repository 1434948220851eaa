// Replays what the real binaries of every exact release answered and logged. `npm run parity -- --record` records it.
import { describe, expect, test } from 'vitest';
import { CONFIGS } from '../scripts/parity/config.js';
import { FLAGS } from '../scripts/parity/flags.js';
import { rbacDisagreements } from '../scripts/parity/rbac.js';
import { Progress } from '../src/core/logs/progress.js';
import { KNOWN_RELEASES } from '../src/index.js';
import { explainText, read } from './support/files.js';

describe.each(KNOWN_RELEASES)('the recording of %s', (release) => {
  const folder = `test/recorded/${release}`;
  const recordsOf = (part) =>
    read(folder, `${part}.jsonl`)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  test.each([
    ['configs', CONFIGS],
    ['flags', FLAGS],
  ])('agrees on %s', async (part, { differ }) => {
    const disagreements = [];
    const records = recordsOf(part);
    for (const { input, answer } of records) {
      const disagreement = await differ(release, input, answer);
      if (disagreement) disagreements.push({ input, disagreement });
    }
    const share = records.filter(({ answer }) => answer.accepted).length / records.length;
    expect([disagreements, records.length >= 100, share > 0.25, share < 0.75]).toEqual([[], true, true, true]);
  });

  test('agrees on access reviews', () => {
    const [record] = recordsOf('reviews');
    expect(rbacDisagreements(release, record)).toEqual([]);
    expect(record.reviews.filter(([, allowed]) => allowed).length).toBeGreaterThan(10);
  });

  test.each([
    ['leader', { synced: true, election: 'leader' }],
    ['standby', { synced: true, election: 'standby' }],
    ['lease-denied', { synced: true, election: 'open' }],
    ['list-denied', { synced: false, election: 'open' }],
  ])('run sees how far the scheduler is in %s.log', (name, state) => {
    const progress = new Progress();
    for (const line of read(folder, `${name}.log`).split('\n')) progress.read(line);
    expect({ ...progress }).toEqual(state);
  });

  test.each([
    ['standby', 'shared-lease', /kube-system\/taken, which is held by node-1_/],
    ['lease-denied', 'missing-permission', /get leases/],
    ['list-denied', 'missing-permission', /list.* nodes/],
    ['unknown-flag', 'flag-invalid', /--port/],
    ['bad-flag-value', 'flag-invalid', /--vmodule/],
    ['unknown-gate', 'feature-gate', /NoSuchGate/],
    ['unknown-field', 'config-invalid', /paralelism/],
    ['old-version', 'config-version', /v1beta1/],
    ['unknown-plugin', 'unknown-plugin', /NoSuchPlugin/],
    ['lease-timing', 'lease-timing', /renewDeadline/],
    ['no-kubeconfig', 'kubeconfig-missing', /neither a kubeconfig/],
    ['no-config-file', 'file-not-found', /absent\/config.yaml/],
    ...(release >= '1.36' ? [['claim-refused', 'missing-permission', /update resourceclaims\/binding/]] : []),
  ])('explain reads %s.log', async (name, rule, says) => {
    const { findings } = await explainText(read(folder, `${name}.log`));
    expect(findings).toMatchObject([{ rule, message: expect.stringMatching(says) }]);
  });

  test('explain finds no failure in leader.log', () =>
    expect(explainText(read(folder, 'leader.log'))).rejects.toThrow('recognised no failure'));
});
