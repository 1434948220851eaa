// Random repositories of some clusters that share apps. Names come from small sets, so that objects meet and miss.
import fc from 'fast-check';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { account, binding, config, crd, imageOf, object, role, rule, second, workload } from './manifests.js';

/** `from` are the paths that apply it. */
export const source = (name, objects, { from, ...more } = {}) => ({
  name,
  path: `/repo/${name}`,
  origin: 'file',
  text: toYamlDocuments([objects].flat()),
  appliedFrom: from?.map((path) => `/repo/${path}`),
  ...more,
});

export const sessionOf = (sources, more = {}) => ({
  input: {
    sources,
    named: new Set(),
    files: { entries: [], read: () => undefined, write: () => undefined },
    failedRenders: [],
    gaps: [],
  },
  project: { severities: new Map(), plugins: new Map() },
  certificates: { read: () => undefined, isKeyOf: () => false },
  learnt: [],
  now: new Date(),
  ...more,
});

const oneOf = (...values) => fc.constantFrom(...values);
/** The first value, but one time in `odds`. */
const mostly = (odds, usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: odds - 1 }, { arbitrary: oneOf(...others), weight: 1 });

const APPS = 'basket billing catalog gateway ledger mailer orders payroll reports search shipping wallet'.split(' ');
/** The first app is beside the scheduler, and the others are in twos. */
const homeOf = (app) => (app === APPS[0] ? 'lab' : `team-${(APPS.indexOf(app) + 1) >> 1}`);
const misspelt = (name) => name.slice(0, 2) + name.slice(3);

/** An app's name and namespace, or ones that miss them. */
const addresses = fc
  .tuple(oneOf(...APPS), mostly(2, 0, 1, 1, 2, 3, 4, 5), mostly(5, undefined, 'lab', 'other'))
  .map(([app, spelling, namespace = homeOf(app)]) => ({
    name: [app, misspelt(app), `${app}-sa`, 'default', 'batch', `prod-${app}`][spelling],
    namespace,
  }));

const rules = mostly(
  4,
  rule('get list', 'pods'),
  rule('get', 'pods', 'apps'),
  rule('get list watch', 'nodes'),
  rule('get', 'pod'),
  rule('gett', 'pods'),
  rule('list watch', 'widgets', 'example.com'),
  rule('list watch', 'widget', 'example.com'),
  rule('list watch', 'gadgets', 'example.org'),
  rule('update', 'gadgets/status', 'example.org'),
  rule('list', 'widgets', 'exmple.com'),
  rule('get create update', 'leases', 'coordination.k8s.io'),
  rule('get create update', 'lease', 'coordination.k8s.io'),
  rule('create', 'configmaps', '', { resourceNames: ['one'] }),
  { nonResourceURLs: ['/metrics'], verbs: ['get'] },
  { apiGroups: [''], resources: ['pods'] },
);

const ELECTING = { container: { args: ['--leader-elect'] } };
const podSpecs = mostly(
  3,
  {},
  ELECTING,
  { automountServiceAccountToken: false },
  { serviceAccountName: undefined },
  { schedulerName: 'batch' },
  { schedulerName: 'btch' },
  { schedulerName: 'batch', container: { resources: { limits: { 'nvidia.com/gpu': 1 } } } },
  { container: { args: [1] } },
);

const service = (name, namespace, port = 80) =>
  object('Service', name, namespace, { spec: { selector: { name }, ports: [{ name: 'main', port }] } });

/** A healthy app, or one with a slip. */
const appNamed = (name) =>
  fc
    .record({
      namespace: mostly(30, homeOf(name), null),
      isWide: fc.boolean(),
      own: rules,
      spec: podSpecs,
      usesShared: mostly(3, false, true),
      slip: mostly(
        3,
        '',
        'operator',
        'account',
        'subject',
        'role',
        'elsewhere',
        'unbound',
        'no-account',
        'no-workload',
      ),
    })
    .map(({ namespace, isWide, own, spec, usesShared, slip }) => {
      const spelt = (what) => (slip === what ? misspelt(name) : name);
      const home = isWide ? undefined : (namespace ?? 'default');
      const subject = {
        name: spelt('subject'),
        namespace: slip === 'elsewhere' ? 'other' : (namespace ?? homeOf(name)),
      };
      return [
        slip === 'no-account' ? [] : account(name, namespace),
        slip === 'no-workload'
          ? []
          : workload({
              name,
              namespace,
              serviceAccountName: spelt('account'),
              ...(slip === 'operator' ? ELECTING : spec),
            }),
        slip === 'operator' ? crd('gadgets', 'Namespaced', 'example.org') : service(name, namespace),
        role(name, home, slip === 'operator' ? rule('update', 'gadgets/status', 'example.org') : own),
        slip === 'unbound' ? [] : binding(`${home ? 'Role' : 'ClusterRole'}/${spelt('role')}`, home, subject),
        usesShared ? binding('ClusterRole/shared', namespace ?? 'lab', subject) : [],
      ].flat();
    });

const subjects = fc.oneof(
  { arbitrary: addresses, weight: 10 },
  fc.record({ kind: oneOf('User', 'Group'), name: oneOf(...APPS) }),
  fc.record({
    kind: oneOf('User', 'Group'),
    name: oneOf(
      'system:authenticated',
      'system:serviceaccounts:team-3',
      'system:serviceaccount:team-3',
      'system:serviceaccount:team-3:orders',
      'team-2:ledger',
      '${WHO}',
    ),
  }),
);

const labelled = (each, labels) => ({ ...each, metadata: { ...each.metadata, labels } });
const TO_VIEW = 'rbac.authorization.k8s.io/aggregate-to-view';
const roleLabels = mostly(6, undefined, { [TO_VIEW]: 'true' }, { [TO_VIEW]: 'True' }, { team: 'a' }, { taem: 'a' });

/** One object that may bear on any app. */
const strays = fc.oneof(
  { arbitrary: addresses.map(({ name, namespace }) => account(name, namespace)), weight: 3 },
  {
    arbitrary: fc
      .tuple(oneOf('extra', 'worker', 'orders-api'), addresses, podSpecs)
      .map(([name, { namespace, name: serviceAccountName }, spec]) =>
        workload({ name, namespace, serviceAccountName, ...spec }),
      ),
    weight: 3,
  },
  {
    arbitrary: fc
      .tuple(addresses, fc.boolean(), rules, roleLabels)
      .map(([{ name, namespace }, isWide, own, labels]) =>
        labelled(role(name, isWide ? undefined : namespace, own), labels),
      ),
    weight: 3,
  },
  {
    arbitrary: fc
      .tuple(
        oneOf('Role', 'ClusterRole', 'wide'),
        addresses,
        mostly(2, undefined, 'view', 'shared', 'gathered'),
        subjects,
      )
      .map(([kind, { name, namespace }, usual, subject]) => {
        const to = `${kind === 'Role' && !usual ? kind : 'ClusterRole'}/${usual ?? name}`;
        const made = binding(to, kind === 'wide' ? undefined : namespace, subject);
        return { ...made, metadata: { ...made.metadata, name: `also-${made.metadata.name.replace(/\W+/g, '-')}` } };
      }),
    weight: 6,
  },
  oneOf(
    crd('widgets', 'Cluster'),
    crd('widgets', 'Namespaced'),
    object('Widget', 'one', 'lab', {}, 'example.com/v1'),
    object('Widget', 'two', 'lab', {}, 'exmple.com/v1'),
    { ...role('gathered'), aggregationRule: { clusterRoleSelectors: [{ matchLabels: { team: 'a' } }] } },
  ),
  fc.oneof(
    addresses.map(({ name }) =>
      object('Backup', 'nightly', 'ops', { spec: { serviceAccountName: name } }, 'example.org/v1'),
    ),
    oneOf(
      service('batch', 'lab', 10251),
      service('batch', 'lab', 10259),
      object('Prometheus', 'main', 'team-4', { spec: { serviceAccountName: 'reports' } }, 'monitoring.coreos.com/v1'),
      object(
        'ServiceMonitor',
        'all',
        'lab',
        { spec: { selector: {}, endpoints: [{ port: 'main' }] } },
        'monitoring.coreos.com/v1',
      ),
    ),
  ),
);

const PACKING = { pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }] };

const schedulers = fc.oneof(
  { arbitrary: mostly(4, [], [config()]), weight: 3 },
  {
    arbitrary: fc
      .record({
        image: mostly(6, imageOf('1.34'), imageOf('1.31')),
        rbac: mostly(3, undefined, []),
        serviceAccountName: mostly(4, 'batch', 'btch', 'basket', undefined),
        fields: mostly(3, {}, { profiles: [{ schedulerName: 'batch', ...PACKING }] }),
      })
      .map((given) => Object.values(second(given)).flat()),
    weight: 3,
  },
);

/** A cluster has the usual scheduler unless it has one here. */
const clusters = fc.tuple(
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, schedulers),
  fc.array(strays, { maxLength: 3 }),
);

const keyOf = ({ kind, metadata }) => `${kind} ${metadata?.namespace} ${metadata?.name}`;

export const fleets = fc
  .record({
    apps: fc.tuple(...APPS.map(appNamed)),
    shared: fc.tuple(mostly(4, true, false), rules, fc.array(strays, { maxLength: 4 })),
    usual: schedulers,
    isShared: mostly(6, false, true),
    own: fc.array(clusters, { minLength: 6, maxLength: 8 }),
    layout: oneOf('folders', 'folders', 'files', 'applied', 'built', 'overriding'),
    namespace: mostly(5, undefined, 'lab'),
  })
  .map(({ apps, shared: [hasShared, sharedRule, others], usual, isShared, own, layout, namespace }) => {
    const pathOf = (index) => (layout === 'files' ? `clusters/c${index}.yaml` : `clusters/c${index}/all.yaml`);
    const base = [hasShared ? role('shared', undefined, sharedRule) : [], others, isShared ? usual : []].flat();
    const from = layout === 'applied' ? own.map((_, index) => pathOf(index)) : undefined;
    const common =
      layout === 'built'
        ? [source('apps', [...apps.flat(), ...base], { renderer: 'kustomize' })]
        : [...apps, base].map((objects, index) => source(`apps/${APPS[index] ?? 'base'}/all.yaml`, objects, { from }));
    const taken = new Set(
      [...apps.flat(), ...base].flatMap((each) => (each.kind === 'ServiceAccount' ? [] : keyOf(each))),
    );
    const ofClusters = own.map(([scheduler = usual, more], index) => {
      const override = layout === 'overriding' ? apps[index].filter(({ kind }) => kind === 'Deployment') : [];
      const objects = [object('ConfigMap', 'cluster', 'lab'), ...(isShared ? [] : scheduler)];
      // The first is plain, so that the others check no app for its sake.
      // One that defines an app's object again is the rival of all apps, and has none of them.
      const fresh = (index ? more : []).filter((each) => layout === 'overriding' || !taken.has(keyOf(each)));
      return source(pathOf(index), [...objects, ...fresh, ...override]);
    });
    return sessionOf([...common, ...ofClusters], { namespace });
  });
