// How check grows with a repository of many clusters that share their apps.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toYaml, toYamlDocuments } from '../../src/core/documents/emit.js';
import { RBAC_GROUP } from '../../src/core/rbac/objects.js';
import { megabytesOf, schedkit, seconds, timesOf, type Row } from './measure.js';

type Tree = Record<string, object[]>;

const SIZES = [30, 300];
const APPS_PER_CLUSTER = 5;

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const object = (apiVersion: string, kind: string, name: string, namespace?: string, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...fields,
});
const role = (name: string, namespace: string | undefined, group = '') =>
  object(`${RBAC_GROUP}/v1`, namespace ? 'Role' : 'ClusterRole', name, namespace, {
    rules: [{ apiGroups: [group], resources: ['configmaps', 'pods'], verbs: ['get', 'list', 'watch'] }],
  });

/** `to` is `Role/name` or `ClusterRole/name`. */
function binding(name: string, namespace: string | undefined, to: string, subject: object): object {
  const [kind, roleName] = to.split('/');
  return object(`${RBAC_GROUP}/v1`, namespace ? 'RoleBinding' : 'ClusterRoleBinding', name, namespace, {
    roleRef: { apiGroup: RBAC_GROUP, kind, name: roleName },
    subjects: [subject],
  });
}

function deployment(name: string, namespace: string, container: object, spec: object): object[] {
  const labels = { app: name };
  const template = {
    metadata: { labels },
    spec: { serviceAccountName: name, containers: [{ name, ...container }], ...spec },
  };
  return [
    object('v1', 'ServiceAccount', name, namespace),
    object('apps/v1', 'Deployment', name, namespace, { spec: { selector: { matchLabels: labels }, template } }),
  ];
}

const PACKING = { pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }] };

const schedulerConfig = (index: number, profile = {}) => ({
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  clientConnection: { qps: 50 + index },
  leaderElection: { leaderElect: false },
  profiles: [{ schedulerName: 'batch', ...profile }],
});

const definition = (name: string) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `things.${name}.example.com`, undefined, {
    spec: {
      group: `${name}.example.com`,
      scope: 'Namespaced',
      names: { plural: 'things', kind: 'Thing' },
      versions: [{ name: 'v1', served: true, storage: true }],
    },
  });

/** Its settings, bindings to shared roles, and a second scheduler whose config is its own. */
function clusterOf(index: number, profile = {}) {
  const account = { kind: 'ServiceAccount', name: 'batch', namespace: 'team-0' };
  const group = { kind: 'Group', apiGroup: RBAC_GROUP, name: `operators-${index}` };
  const container = {
    image: `registry.k8s.io/kube-scheduler:v1.${32 + (index % 3)}.3`,
    command: ['kube-scheduler', '--config=/etc/batch/config.yaml'],
    volumeMounts: [{ name: 'config', mountPath: '/etc/batch' }],
  };
  return {
    settings: [object('v1', 'ConfigMap', 'cluster', 'team-0', { data: { name: `cluster-${index}` } })],
    access: ['shared', 'auditor', 'view'].map((name) => binding(name, undefined, `ClusterRole/${name}`, group)),
    config: [
      object('v1', 'ConfigMap', 'batch', 'team-0', {
        data: { 'config.yaml': toYaml(schedulerConfig(index, profile)) },
      }),
    ],
    scheduler: deployment('batch', 'team-0', container, {
      volumes: [{ name: 'config', configMap: { name: 'batch' } }],
    }),
    rights: [
      binding('batch', undefined, 'ClusterRole/system:kube-scheduler', account),
      binding('batch-volumes', undefined, 'ClusterRole/system:volume-scheduler', account),
      binding('batch', 'kube-system', 'Role/extension-apiserver-authentication-reader', account),
    ],
  };
}

/** With `isFaulty`, one in two has a role that is dead or missing, or a misspelt account. */
function appOf(index: number, { isFaulty = false, name = `app-${index}`, namespace = `team-${index % 10}` } = {}) {
  const account = { kind: 'ServiceAccount', name, namespace };
  const home = index % 2 || name === 'app' ? namespace : undefined;
  const fault = isFaulty ? index % 6 : undefined;
  const spec = {
    schedulerName: index % 5 ? undefined : 'batch',
    serviceAccountName: fault === 3 ? name.replace('app', 'apps') : name,
  };
  return {
    workload: [
      ...deployment(name, namespace, { image: `example.com/${name}:1` }, spec),
      object('v1', 'Service', name, namespace, { spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
    ],
    rbac: [
      role(name, home, fault === 1 ? 'apps' : ''),
      binding(name, home, `${home ? 'Role' : 'ClusterRole'}/${name}`, account),
      binding(`${name}-shared`, namespace, `ClusterRole/${fault === 2 ? 'missing' : 'shared'}`, account),
    ],
  };
}

const filesOf = (folder: string, tree: Tree): Tree =>
  Object.fromEntries(Object.entries(tree).map(([name, objects]) => [`${folder}/${name}.yaml`, objects]));
const merged = (trees: readonly Tree[]): Tree => Object.fromEntries(trees.flatMap((tree) => Object.entries(tree)));
const faultyApp = (index: number) => appOf(index, { isFaulty: true });
const ownFolder = (index: number, tree: Tree = clusterOf(index)) => filesOf(`clusters/cluster-${index}`, tree);
const KUBEADM = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration', kubernetesVersion: 'v1.34.3' };
const SHARED_ROLES = [role('shared', undefined), role('auditor', undefined)];

/** A way to lay such a repository out. What it does not state is as in the first. */
interface Shape {
  readonly title: string;
  readonly cluster?: (index: number) => Tree;
  readonly app?: (index: number) => Tree;
  readonly shared?: object[];
  /** That of `check`. */
  readonly status?: number;
}

const fluxOf = (postBuild?: object) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'apps', 'flux-system', {
    spec: { path: './apps', sourceRef: { kind: 'GitRepository', name: 'flux-system' }, postBuild },
  });

export const SHAPES: Shape[] = [
  { title: 'a folder each, with a scheduler' },
  {
    title: 'in regions of ten',
    cluster: (index) => filesOf(`clusters/region-${Math.floor(index / 10)}/c${index}`, clusterOf(index)),
  },
  { title: 'apps with findings', app: faultyApp, status: 1 },
  {
    title: 'a file each, apps with findings',
    cluster: (index) => ({ [`clusters/cluster-${index}.yaml`]: Object.values(clusterOf(index)).flat() }),
    app: faultyApp,
    status: 1,
  },
  {
    title: 'a scheduler each that lacks rights',
    cluster: (index) => ownFolder(index, { ...clusterOf(index), rights: clusterOf(index).rights.slice(0, 1) }),
    status: 1,
  },
  {
    title: 'a config each, for one scheduler',
    cluster: (index) => ownFolder(index, { config: clusterOf(index).config }),
    shared: [...SHARED_ROLES, ...clusterOf(0).scheduler, ...clusterOf(0).rights],
  },
  {
    title: 'their own version of a role that all apps use',
    cluster: (index) => ownFolder(index, { roles: [role('shared', undefined), role(`only-${index}`, undefined)] }),
    shared: [role('auditor', undefined)],
  },
  {
    title: 'a finding in a role that all apps use',
    shared: [role('shared', undefined, 'apps'), role('auditor', undefined)],
  },
  {
    title: 'each overrides an app',
    cluster: (index) => ownFolder(index, { ...clusterOf(index), override: appOf(index).workload }),
  },
  {
    title: 'apps of one name, a namespace each',
    app: (index) => appOf(index, { name: 'app', namespace: `n${index}` }),
  },
  { title: 'apps with a CRD each', app: (index) => ({ ...appOf(index), crd: [definition(`app-${index}`)] }) },
  { title: 'a scheduler each that packs pods', cluster: (index) => ownFolder(index, clusterOf(index, PACKING)) },
  {
    title: 'the settings of kubeadm each',
    cluster: (index) => ownFolder(index, { kubeadm: [KUBEADM], settings: clusterOf(index).settings }),
  },
  {
    title: 'each overrides an app, and has a finding',
    cluster: (index) => ownFolder(index, { ...clusterOf(index, PACKING), override: appOf(index).workload }),
  },
  {
    title: 'each applies the apps by Flux, apps with findings',
    cluster: (index) => ownFolder(index, { ...clusterOf(index), apps: [fluxOf()] }),
    app: faultyApp,
    status: 1,
  },
  {
    title: 'each applies the apps by Flux, with a variable that one app uses',
    cluster: (index) =>
      ownFolder(index, { ...clusterOf(index), apps: [fluxOf({ substitute: { cluster: `c${index}` } })] }),
    app: (index) => ({
      ...appOf(index),
      ...(!index && { settings: [object('v1', 'ConfigMap', 'site', 'team-0', { data: { name: '${cluster}' } })] }),
    }),
  },
];

const appsOf = (clusters: number, { app = appOf, shared = SHARED_ROLES }: Partial<Shape>): Tree =>
  merged([
    { 'base/shared.yaml': shared },
    ...range(clusters * APPS_PER_CLUSTER).map((index) => filesOf(`apps/app-${index}`, app(index))),
  ]);

const clustersOf = (clusters: number, { cluster = ownFolder }: Partial<Shape>): Tree =>
  merged(range(clusters).map((index) => cluster(index)));

export const treeOf = (clusters: number, shape: Shape): Tree => ({
  ...appsOf(clusters, shape),
  ...clustersOf(clusters, shape),
});

export function write(folder: string, tree: Tree): string {
  for (const [name, objects] of Object.entries(tree)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), toYamlDocuments(objects));
  }
  return folder;
}

function growthRow(work: string, [few = 0, many = 0]: readonly number[], show: typeof seconds, target: number): Row {
  const ratio = `${(many / few).toPrecision(2)}×`;
  return {
    work,
    measured: `${show(many)}; a tenth ${show(few)}`,
    ratio,
    target: `≤ ${target}×`,
    met: many <= target * few,
  };
}

export function fleet(folder: string): Promise<Row[]> {
  const rows = SHAPES.flatMap((shape, index) => {
    const { title, status = 0 } = shape;
    const commands = SIZES.map((size) =>
      schedkit(status, 'check', write(join(folder, `${index}-${size}`), treeOf(size, shape))),
    );
    const memory = commands.map((command) => megabytesOf(command, folder));
    return [
      growthRow(`check, 300 clusters and 1,500 apps, ${title}`, timesOf(commands, 3, folder), seconds, 11),
      growthRow('its peak memory', memory, (used) => `${used} MB`, 10),
    ];
  });
  return Promise.resolve(rows);
}
