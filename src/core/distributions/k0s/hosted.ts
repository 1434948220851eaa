// A control plane that k0smotron runs as `k0s controller` in a pod of the management cluster.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { SchedkitError } from '../../errors.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { imageView, mountedView, nodeView, normalPath, type FileView, type Mount } from '../../setup/files.js';
import type { Amendment, Launch, PodAccount, Problem } from '../../setup/launch.js';
import { objectsInVolume, volumeMounts } from '../../setup/volumes.js';
import { isGap, type Assumption, type Gap } from '../../statement.js';
import { valuesOfFlag } from '../arguments.js';
import type { Survey } from '../distribution.js';
import type { Insertion, Plan, Site } from '../plan.js';
import { ClusterConfig, CONFIG_HEADER } from './cluster-config.js';
import { wordsForShell } from './command-line.js';
import type { K0smotronPlane } from './control-plane.js';
import { controllerLaunch, DATA_DIR, OWN_CONFIG, passConfig } from './controller.js';

const CONFIG_FOLDER = '/etc/kube-scheduler';
const CONFIG_KEY = 'config.yaml';
const TOKEN_FOLDER = /^(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount$/;

const UNPATCHED: Assumption = {
  kind: 'launcher',
  assumed: 'no patch of a ClusterClass mounts it',
  settle: 'check the K0smotronControlPlane that is made from the template',
};

/** Each item of `mounts` and of `manifests` is a volume. */
export function volumesOf(spec: Field): Field {
  const volumes = ['mounts', 'manifests'].flatMap((key) => spec.get(key).items.map(({ value }) => value));
  return spec.get('mounts').with(volumes);
}

function mountsOf({ object, spec, namespace }: K0smotronPlane, { inventory, node }: Survey): Mount[] {
  const sources = { inventory, namespace, node: nodeView(node, object.field.document.source) };
  const mountEach = (list: Field, pathOf: (item: Field) => string | undefined) => {
    const named = list.with(
      list.items.map((item) => ({ ...item.mapping, name: pathOf(item), mountPath: pathOf(item) })),
    );
    return volumeMounts(named, named, sources);
  };
  const kept: Mount = {
    path: DATA_DIR,
    read: () => ({ state: 'unknown', why: `${DATA_DIR} is a persistent volume` }),
  };
  return [
    ...(['pvc', 'hostPath'].includes(spec.get('persistence', 'type').text ?? '') ? [kept] : []),
    ...mountEach(spec.get('manifests'), (item) => posix.join(DATA_DIR, 'manifests', item.get('name').text ?? '')),
    ...mountEach(spec.get('mounts'), (item) => item.get('path').text),
  ];
}

/** The texts of the patches for some components of the control plane. */
const patchesFor = (spec: Field, kind: string, ...components: string[]): Field[] =>
  spec
    .get('patches')
    .items.filter(
      (item) =>
        item.get('target', 'kind').text === kind && components.includes(item.get('target', 'component').text ?? ''),
    )
    .map((item) => item.get('patch', 'content'));

const podIsPatched = (spec: Field, about: RegExp) =>
  patchesFor(spec, 'StatefulSet', 'control-plane').some(({ text = '' }) => about.test(text));

/** Since v1.0.1, k0smotron sets automountServiceAccountToken to false, whichever account the pod has. */
function accountOf({ object, spec, namespace }: K0smotronPlane, mounts: readonly Mount[]): PodAccount {
  const at = spec.get('serviceAccount');
  const hasToken =
    podIsPatched(spec, /automountServiceAccountToken\W+(value\W+)?true/) ||
    mounts.some(({ path }) => TOKEN_FOLDER.test(normalPath(path)));
  return {
    user: serviceAccountUser(namespace, at.nonEmpty ?? 'default'),
    at,
    disabledAt: hasToken ? undefined : object.field.get('kind'),
    inManagementCluster: true,
  };
}

function unmountedView({ spec, isTemplate }: K0smotronPlane, stock: boolean, mounts: readonly Mount[]): FileView {
  if (podIsPatched(spec, /volumeMounts/)) return () => ({ state: 'unknown', why: 'spec.patches may mount it' });
  const image = imageView(stock, mounts, 'Add its ConfigMap or Secret to spec.mounts, with its folder as the path.');
  return (path, kind) => {
    const lookup = image(path, kind);
    return isTemplate ? { ...lookup, assumes: [...(lookup.assumes ?? []), UNPATCHED] } : lookup;
  };
}

/** k0smotron overwrites the storage in the k0s config with its own. */
function dataSourceOf(spec: Field): string {
  const type = spec.get('storage', 'type').text;
  const url = type === 'kine' ? spec.get('storage', 'kine', 'dataSourceURL') : spec.get('kineDataSourceURL');
  return type === 'nats' ? 'nats://' : (url.nonEmpty ?? 'etcd');
}

/** For a control plane of Cluster API, the header may be filled in along with the cluster's networks. */
function judgeHeader({ object }: K0smotronPlane, { root, hasSettings, headerEdits }: ClusterConfig): Problem[] {
  if (object.kind !== 'Cluster' || !hasSettings || root.get('apiVersion').exists) return [];
  return [
    {
      code: 'no-header',
      args: {},
      severity: 'error',
      at: root,
      message: 'k0sConfig has no apiVersion, so k0smotron refuses it.',
      remedy: `Add apiVersion: ${CONFIG_HEADER.apiVersion} and kind: ${CONFIG_HEADER.kind}.`,
      edits: headerEdits,
    },
  ];
}

/** k0smotron writes the k0s config as the pod starts, which a ConfigMap or a Secret over its folder prevents. */
function judgeMounts({ spec }: K0smotronPlane, files: FileView): Problem[] {
  const folder = posix.dirname(OWN_CONFIG);
  const at = spec.get('mounts').items.find((item) => normalPath(item.get('path').text ?? '') === folder);
  if (!at || !objectsInVolume(at).length || files(OWN_CONFIG, 'other').state !== 'absent') return [];
  return [
    {
      code: 'covers-own-config',
      args: { path: folder },
      severity: 'error',
      at: at.get('path'),
      message: `This mount makes ${folder} read-only, so k0smotron cannot write ${OWN_CONFIG}, and k0s starts without it.`,
      remedy: `Mount it at another folder, such as ${CONFIG_FOLDER}.`,
    },
  ];
}

/** An item of `mounts` has no subPath, so it hides all else in its folder. */
function mountKey(spec: Field, name: string, key: string, mountPath: string): Amendment {
  const [path, file] = [posix.dirname(mountPath), posix.basename(mountPath)];
  const value = { path, configMap: { name, items: key === file ? undefined : [{ key, path: file }] } };
  const isFree =
    posix.basename(path).includes('sched') && !spec.get('mounts').items.some((item) => item.get('path').text === path);
  return {
    summary: `Mount the ConfigMap ${name} at ${path} in spec.mounts`,
    edits: isFree ? [{ op: 'append', at: spec.get('mounts'), value }] : undefined,
  };
}

function wire(plan: Plan, hasConfig: boolean, launch: Launch, { object, spec }: K0smotronPlane): Insertion {
  const path = posix.join(CONFIG_FOLDER, CONFIG_KEY);
  const edits = passConfig(plan, launch, hasConfig ? undefined : path);
  const steps = [
    'Apply the changed files to the management cluster.',
    `After a change to the scheduler config alone, restart the pods: kubectl rollout restart statefulset/kmc-${object.kind === 'Cluster' ? object.name : 'CLUSTER'}`,
  ];
  if (hasConfig) return { edits, steps };
  const name = `${object.name}-scheduler`;
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: object.namespace },
    data: { [CONFIG_KEY]: plan.configText() },
  };
  const { edits: mount } = mountKey(spec, name, CONFIG_KEY, path);
  if (!mount)
    throw new SchedkitError(
      'usage',
      `spec.mounts already has ${CONFIG_FOLDER}: pass the config in it with extraArgs.config first`,
    );
  return { edits: [...edits, ...mount, { op: 'add-objects', at: spec, objects: [configMap] }], steps };
}

export function hostedSite(plane: K0smotronPlane, survey: Survey): Site | Gap | undefined {
  const { object, spec, name, release, likelyRelease } = plane;
  const config = new ClusterConfig(spec.get('k0sConfig'));
  const flags = object.apiVersion.endsWith('/v1beta1') ? 'controllerPlaneFlags' : 'controlPlaneFlags';
  const command = wordsForShell(spec.get(flags));
  const mounts = mountsOf(plane, survey);
  const stock = /(^|\/)k0s$/.test(spec.get('image').nonEmpty ?? 'k0s');
  const files = mountedView(mounts, unmountedView(plane, stock, mounts));
  const found = controllerLaunch({ name, config, command, files, release, dataSource: dataSourceOf(spec) });
  if (!found || isGap(found)) return found;

  const isChanged =
    patchesFor(spec, 'ConfigMap', 'cluster-config', 'entrypoint').length > 0 ||
    valuesOfFlag(command, '--config').some(({ text }) => text !== OWN_CONFIG);
  const why = `spec.patches or spec.${flags} changes it, and only spec.k0sConfig was read`;
  const launch: Launch = {
    ...found,
    distribution: 'k0smotron',
    build: stock ? 'stock' : 'unknown',
    likelyRelease,
    mounts,
    account: accountOf(plane, mounts),
    onControlPlaneHost: false,
    isProcess: false,
    problems: [...(found.problems ?? []), ...judgeHeader(plane, config), ...judgeMounts(plane, files)],
    wiring: { ...config.wiring, mountKey: (...key) => mountKey(spec, ...key) },
    gaps: isChanged ? [{ code: 'patches', what: `the k0s config of ${name}`, why }] : [],
  };
  return { launch, wire: (plan, hasConfig) => wire(plan, hasConfig, launch, plane) };
}
