import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../src/core/engine/fleet.js';
import { conclude, examine } from '../src/core/engine/judge.js';
import { reportOf } from '../src/core/engine/report-of.js';
import { survey } from '../src/core/engine/survey.js';
import { RULES } from '../src/core/rules/index.js';
import { fleets, sessionOf, source } from './support/fleets.js';
import { account, binding, crd, object, role, rule, second, workload } from './support/manifests.js';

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

describe('clusters that share apps', () => {
  const anyFleet = () => new Fleet({ scopes: 2, objects: 1 });
  const clusters = (count, objectsOf) =>
    Array.from({ length: count }, (_, index) =>
      source(`clusters/c${index}/all.yaml`, [object('ConfigMap', 'cluster', 'lab'), ...objectsOf(index)]),
    );
  /** Each has a namespace of its own, and the binding of the last has no role. */
  const apps = (count) =>
    Array.from({ length: count }, (_, index) => {
      const [name, namespace] = [`app-${index}`, `team-${index}`];
      return source(`apps/${name}.yaml`, [
        account(name, namespace),
        workload({ name, namespace }),
        ...(index < count - 1 ? [role('reader', namespace, rule('get', 'pods'))] : []),
        binding('Role/reader', namespace, { name, namespace }),
      ]);
    });

  test('have the report that they have when each is judged whole', () => {
    let narrow = 0;
    const property = fc.property(fleets, (session) => {
      const fleet = anyFleet();
      expect(reportOn(session, { fleet })).toEqual(reportOn(session));
      narrow += fleet.size;
    });
    const numRuns = Number(process.env.RUNS ?? 20);
    fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns, unbiased: true, endOnFailure: true });
    expect(narrow).toBeGreaterThan(numRuns);
  });

  test('each look at no more objects when there are more apps', () => {
    const seen = (count) => {
      const session = sessionOf([...apps(count), ...clusters(8, () => Object.values(second()).flat())]);
      return examine(session, { fleet: new Fleet() }).scopes.map(({ inventory }) => inventory.objects.length);
    };
    const [few, many] = [seen(30), seen(60)];
    expect(many[0]).toBeGreaterThan(240);
    expect(many.slice(1)).toEqual(few.slice(1));
  });

  // Each is in the last cluster alone, far from the first app, which every scope looks at.
  test.each([
    [
      'runs as the ServiceAccount app-3 in team-3',
      binding('ClusterRole/view', undefined, { name: 'app-3', namespace: 'lab' }),
    ],
    ['runs as app-3.', binding('ClusterRole/view', undefined, { name: 'apps-3', namespace: 'team-3' })],
    ['There is one named app-3', workload({ name: 'job', namespace: 'team-3', serviceAccountName: 'apps-3' })],
    ['refers to the Role raeder', binding('Role/raeder', 'team-3')],
    ['There is a Role team-5/raeder', role('raeder', 'team-5', rule('get', 'pods'))],
  ])('have the finding "%s" that one of them brings about', (words, own) => {
    const session = sessionOf([...apps(6), ...clusters(4, (index) => (index === 3 ? [own] : []))]);
    const fleet = anyFleet();
    const report = reportOn(session, { fleet });
    expect(report).toEqual(reportOn(session));
    expect(report.findings.filter(({ message }) => message.includes(words))).toHaveLength(1);
    expect(fleet.size).toBe(3);
  });

  test('are judged whole for a rule that goes by what no tie shows', () => {
    const census = {
      name: 'census',
      check: ({ policy }) => [
        { code: 'count', args: { roles: policy.roles.size }, severity: 'warning', message: '', remedy: '' },
      ],
    };
    const session = sessionOf([...apps(6), ...clusters(4, () => [])]);
    RULES.push(census);
    onTestFinished(() => void RULES.pop());
    const fleet = anyFleet();
    expect(reportOn(session, { fleet })).toEqual(reportOn(session));
    expect(fleet.size).toBe(0);
  });
});
