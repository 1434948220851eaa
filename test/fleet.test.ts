import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Fleet } from '../src/core/engine/fleet.js';
import { conclude, examine } from '../src/core/engine/judge.js';
import { reportOf } from '../src/core/engine/report-of.js';
import { survey } from '../src/core/engine/survey.js';
import { fleets, sessionOf, source } from './support/fleets.js';
import { account, binding, crd, object, role, rule, workload } from './support/manifests.js';

const reportOn = (session, options) => reportOf(conclude(session, examine(session, options)));
const filesOfScopes = (...sources) =>
  survey(sessionOf(sources)).scopes.map((scope) => scope.sources.map(({ name }) => name).join(' '));

describe('a source that GitOps applies', () => {
  const [prod, staging] = ['clusters/prod/apps.yaml', 'clusters/staging/apps.yaml'];
  const settings = object('ConfigMap', 'settings', 'lab');

  test('is in the scope of each place that applies it, and of no other', () => {
    expect(
      filesOfScopes(
        source('a.yaml', workload(), { from: [prod, staging] }),
        source('b.yaml', settings, { from: [prod] }),
        source('c.yaml', workload({ name: 'other' }), { from: [staging] }),
        source('d.yaml', object('ConfigMap', 'other', 'lab'), { from: [staging] }),
      ),
    ).toEqual(['a.yaml b.yaml', 'a.yaml c.yaml d.yaml']);
  });

  test('stands in a rendered folder that applies it, and not beside it', () => {
    const built = (name) => source(`clusters/${name}`, settings, { renderer: 'kustomize' });
    expect(
      filesOfScopes(built('prod'), built('staging'), source('a.yaml', workload(), { from: ['clusters/prod'] })),
    ).toEqual(['clusters/prod a.yaml', 'clusters/staging']);
  });

  test('is a rival of the same chart with other values', () => {
    const chart = (replicas) => source('chart', workload({ replicas }), { renderer: 'helm', from: [prod] });
    expect(filesOfScopes(chart(1), chart(2))).toEqual(['chart', 'chart']);
  });

  test('is once in a scope that has several of its places', () => {
    expect(filesOfScopes(source('crds.yaml', crd('widgets', 'Cluster'), { from: [prod, staging] }))).toEqual([
      'crds.yaml',
    ]);
  });

  test('has each fault reported once, with no guess at what goes with it', () => {
    const { findings } = reportOn(
      sessionOf([
        source('apps/dev/role.yaml', role('reader', 'lab', rule('get', 'pods', 'apps')), { from: [prod, staging] }),
        source('apps/prod/binding.yaml', binding('Role/reader', 'lab'), { from: [prod, staging] }),
      ]),
    );
    expect(
      findings.map(({ rule, assumptions = [] }) => [rule, assumptions.map(({ kind }) => kind).includes('pairing')]),
    ).toEqual([['wrong-api-group', false]]);
  });
});

describe('the namespace of a source', () => {
  const objects = [account('batch', null), account('other', 'lab'), crd('widgets', 'Cluster'), role('reader')];

  test('is that of its namespaced objects which name none, whatever -n says', () => {
    const [scope] = survey(
      sessionOf([source('a.yaml', objects, { namespace: 'shop' })], { namespace: 'other' }),
    ).scopes;
    expect(scope.inventory.objects.map(({ namespace }) => namespace)).toEqual(['shop', 'lab', undefined, undefined]);
  });

  test.each([
    [undefined, ['namespace', 'namespace']],
    ['default', []],
  ])('as %s leaves the assumptions %j', (namespace, kinds) => {
    const chart = source('chart', [account('batch', null), account('other', 'default')], {
      namespace,
      renderer: 'helm',
    });
    const [scope] = survey(sessionOf([chart])).scopes;
    expect(
      scope.inventory.objects.flatMap(({ field }) => scope.namespaceAssumed(field)).map(({ kind }) => kind),
    ).toEqual(kinds);
  });
});
