import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diff } from '../../src/index.js';
import { resourcePath } from '../../src/node/cluster/api-client.js';
import { folder } from '../support/files.js';
import { binding, object, role, rule } from '../support/manifests.js';
import { contradictions, policyPairs, REQUESTS, reviewOf, USERS } from '../support/policies.js';
import { create, describeReal, usePlane } from '../support/real.js';

describeReal('diff beside the API server', (real) => {
  const plane = usePlane(real);
  const isAllowed = async (user, request) => {
    const body = reviewOf(user, request);
    const answer = await plane.admin.expect('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body });
    return answer.get('status', 'allowed').value;
  };

  /** The authorizer watches each of the four kinds by itself, so each gets a last object that shows it to be current. */
  async function caughtUp(name) {
    const user = { kind: 'User', name };
    await create(plane, [
      role(name, undefined, rule('get', 'nodes')),
      binding(`ClusterRole/${name}`, undefined, user),
      binding(`ClusterRole/cluster-admin`, 'lab', user),
    ]);
    for (const request of [{ resource: 'nodes' }, { resource: 'pods', namespace: 'lab' }])
      await expect
        .poll(() => isAllowed(name, { verb: 'get', group: '', ...request }), { interval: 5, timeout: 30_000 })
        .toBe(true);
  }

  async function answersUnder(objects, questions, name) {
    await create(plane, objects);
    await caughtUp(name);
    const answers = await Promise.all(questions.map(([user, request]) => isAllowed(user, request)));
    for (const each of objects)
      await plane.admin.expect(
        'DELETE',
        resourcePath({ ...each, ...each.metadata, resource: `${each.kind.toLowerCase()}s` }),
      );
    return answers;
  }

  test('lists a right exactly where its answer changes', async () => {
    await create(plane, [object('Namespace', 'lab'), object('Namespace', 'zoo')]);
    const questions = REQUESTS.filter((_, index) => index % 5 === 0).map((request, index) => [
      USERS[index % 2 ? 0 : 2],
      request,
    ]);
    let differing = 0;
    // No controller aggregates roles here.
    for (const [round, { old, next }] of fc
      .sample(policyPairs(['r0', 'r1', 'r2']), { numRuns: 6, seed: 7 })
      .entries()) {
      const result = await diff({
        cwd: folder({ 'old.yaml': old, 'new.yaml': next }),
        old: 'old.yaml',
        new: 'new.yaml',
      });
      const before = await answersUnder(old, questions, `old-${round}`);
      const after = await answersUnder(next, questions, `new-${round}`);
      differing += before.filter((answer, index) => answer !== after[index]).length;
      expect(
        questions.flatMap(([user, request], index) =>
          contradictions(result, user, request, before[index], after[index]),
        ),
      ).toEqual([]);
    }
    expect(differing).toBeGreaterThan(10);
  });
});
