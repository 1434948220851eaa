import { dirname, resolve } from 'node:path';
import { isList, isMapping, type Field } from '../documents/field.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import { firstRoot } from '../documents/parse.js';
import { embeddedSource } from '../documents/source.js';
import { minorOf, releaseIn } from '../releases/version.js';
import {
  hostMount,
  imageView,
  mountedView,
  nodeView,
  normalPath,
  type FileView,
  type Lookup,
  type Mount,
} from '../setup/files.js';
import type { Launch, Problem } from '../setup/launch.js';
import { DEFAULT_PORT } from '../setup/setup.js';
import { keysOf } from '../setup/volumes.js';
import { kubeconfigFlags, namedArguments, overDefaults } from './arguments.js';
import type { Distribution, Survey } from './distribution.js';
import { kindTarget, KUBEADM_KUBECONFIG, kubeadmTarget } from './kubeadm-render.js';

/** A `scheduler` section, and what the tool around kubeadm adds to it. */
interface Section {
  readonly name: string;
  readonly distribution: string;
  readonly scheduler: Field;
  readonly version: string | undefined;
  /** The form of `extraArgs` that the API version takes, and that version. */
  readonly form?: readonly ['map' | 'list', string];
  readonly node: FileView;
  /** kubeadm patches the pod afterwards. */
  readonly patched: boolean;
  readonly problems?: readonly Problem[];
}

function judgeExtraArgs({ scheduler, form }: Section): Problem[] {
  const at = scheduler.get('extraArgs');
  const error = (place: Field, message: string, remedy: string, edits?: Problem['edits']): Problem => ({
    severity: 'error',
    at: place,
    message,
    remedy,
    edits,
  });
  if (form?.[0] === 'map' && isList(at.value)) {
    return [error(at, `${form[1]} takes extraArgs as a map, and refuses a list.`, 'Write each flag as name: value.')];
  }
  if (form?.[0] === 'list' && isMapping(at.value)) {
    const value = at.entries.map(([name, entry]) => ({ name, value: entry.scalar ?? '' }));
    return [
      error(
        at,
        `${form[1]} takes extraArgs as a list, and refuses a map.`,
        'Write each flag as an item with name and value.',
        [{ op: 'set', at, value }],
      ),
    ];
  }
  return [...at.entries.map(([, value]) => value), ...at.items.map((item) => item.get('value'))]
    .filter((value) => value.exists && value.text === undefined)
    .map((value) =>
      error(
        value,
        'A value in extraArgs must be a string, or the configuration is refused.',
        'Quote it.',
        value.scalar ? [{ op: 'set', at: value, value: value.scalar }] : undefined,
      ),
    );
}

function launchOf(section: Section): Launch {
  const { name, distribution, scheduler, patched } = section;
  const node: FileView = (path, kind) => {
    const lookup = section.node(path, kind);
    return path === KUBEADM_KUBECONFIG ? { ...lookup, nodePath: path } : lookup;
  };
  const mounts = [
    hostMount(KUBEADM_KUBECONFIG, KUBEADM_KUBECONFIG, 'FileOrCreate', undefined, node),
    ...scheduler.get('extraVolumes').items.map((volume) => {
      const [path = '', hostPath = '', type] = ['mountPath', 'hostPath', 'pathType'].map((key) => volume.get(key).text);
      return hostMount(path, hostPath, type, volume.get('hostPath'), node);
    }),
  ];
  const defaults = { ...kubeconfigFlags(KUBEADM_KUBECONFIG), 'bind-address': '127.0.0.1', 'leader-elect': 'true' };
  return {
    name,
    distribution,
    title: 'kubeadm',
    at: scheduler,
    args: overDefaults(defaults, namedArguments(scheduler.get('extraArgs')), scheduler),
    build: patched ? 'unknown' : 'stock',
    release: releaseIn(section.version),
    files: mountedView(
      mounts,
      imageView(!patched, mounts, 'Add it to scheduler.extraVolumes, with hostPath, mountPath and pathType: File.'),
    ),
    mounts,
    workingDirectory: '/',
    ownKubeconfig: KUBEADM_KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    probedPort: patched ? undefined : DEFAULT_PORT,
    problems: [...judgeExtraArgs(section), ...(section.problems ?? [])],
    notChecked: patched
      ? [{ what: `the patches of ${name}`, why: "they may change the scheduler's image, flags and mounts" }]
      : [],
  };
}

function formOf(root: Field): Section['form'] {
  const version = /^kubeadm\.k8s\.io\/(v1beta\d)$/.exec(root.get('apiVersion').text ?? '')?.[1];
  return version === undefined ? undefined : [version < 'v1beta4' ? 'map' : 'list', `kubeadm's ${version}`];
}

function plainSections({ inventory, node }: Survey): Section[] {
  const stored = inventory
    .named('ConfigMap', 'kubeadm-config')
    .map(({ field }) => firstRoot(embeddedSource(field.get('data', 'ClusterConfiguration'))));
  const patched = ['InitConfiguration', 'JoinConfiguration'].some((kind) =>
    inventory.ofKind(kind).some(({ field }) => field.get('patches').exists),
  );
  return [
    ...inventory.ofKind('ClusterConfiguration', 'kubeadm.k8s.io').map(({ field }) => field),
    ...stored.filter(({ exists }) => exists),
  ].map((root) => {
    const [at, version] = [root.get('apiVersion'), root.get('kubernetesVersion').scalar];
    const minor = minorOf(releaseIn(version) ?? '');
    const problems: Problem[] = [];
    if (at.text?.endsWith('v1beta3') && minor >= 37) {
      problems.push({
        severity: 'error',
        at,
        message: 'kubeadm 1.37 no longer reads v1beta3.',
        remedy: 'Convert it with kubeadm config migrate, using an older kubeadm.',
      });
    }
    const files = nodeView(node, root.document.source);
    return {
      name: 'kubeadm ClusterConfiguration',
      distribution: 'kubeadm',
      scheduler: root.get('scheduler'),
      version,
      form: formOf(root),
      node: files,
      patched,
      problems,
    };
  });
}

/** A kind node starts empty: it has only what `extraMounts` brings from the machine that runs kind. */
function kindNodeView(kindNode: Field, { sources, node }: Survey): FileView {
  const near = kindNode.document.source;
  const mounts = kindNode.get('extraMounts').items.map((at): Mount => {
    const hostPath = at.get('hostPath').text ?? '';
    const read: Mount['read'] = (relative, kind) => {
      const local = resolve(dirname(near.path ?? '.'), hostPath, relative);
      const source = sources.find(({ path }) => path === local);
      const lookup: Lookup = source
        ? { state: 'found', source }
        : node.read(normalPath(`${hostPath}/${relative}`), kind, near);
      return lookup.state === 'absent'
        ? { state: 'unknown', why: `${hostPath} is on the machine that runs kind, and not in the input` }
        : lookup;
    };
    return { path: at.get('containerPath').text ?? '', at, read };
  });
  const remedy = "Add it to the control plane node's extraMounts.";
  return mountedView(mounts, (path) => ({
    state: 'absent',
    why: `no extraMounts entry brings ${path} into the kind node`,
    remedy,
  }));
}

function kindSections({ field }: KubeObject, survey: Survey): Section[] {
  const planes = field
    .get('nodes')
    .items.filter((node) => (node.get('role').text ?? 'control-plane') === 'control-plane');
  return (planes.length ? planes : [field.get('nodes', 0)]).flatMap((node) => {
    const patches = [field, node]
      .flatMap((holder) => holder.get('kubeadmConfigPatches').items)
      .map((patch) => firstRoot(embeddedSource(patch)));
    const own = patches.filter(
      (patch) => patch.get('kind').text === 'ClusterConfiguration' && patch.get('scheduler').exists,
    );
    const patch = own.at(-1);
    if (!patch) return [];
    if (own.length > 1) {
      survey.skip({
        what: `the scheduler of the kind cluster in ${field.document.source.name}`,
        why: 'several patches change it, and they are not merged here',
      });
      return [];
    }
    const version = /:(v[\d.]+)/.exec(node.get('image').text ?? '')?.[1];
    const older = minorOf(releaseIn(version) ?? '') < 36;
    const at = patch.get('apiVersion');
    const skipped = older && at.text?.endsWith('v1beta4') === true;
    const message =
      'kind generates v1beta3 for this release, so a patch for v1beta4 matches nothing and the scheduler keeps its defaults.';
    const problems: Problem[] = skipped
      ? [{ severity: 'error', at, message, remedy: 'Remove apiVersion, and write extraArgs as a map.' }]
      : [];
    const form = formOf(patch) ?? (older ? (['map', 'The v1beta3 that kind generates'] as const) : undefined);
    const patched = patches.some((each) => each.get('patches').exists);
    const name = `kind cluster ${field.get('name').text ?? 'kind'}`;
    return {
      name,
      distribution: 'kind',
      scheduler: patch.get('scheduler'),
      version,
      form,
      node: kindNodeView(node, survey),
      patched,
      problems,
    };
  });
}

function clusterApiSection(object: KubeObject, { inventory, node, namespace }: Survey): Section {
  const spec = object.kind.endsWith('Template')
    ? object.field.get('spec', 'template', 'spec')
    : object.field.get('spec');
  const config = spec.get('kubeadmConfigSpec');
  const machine: FileView = (path, kind) => {
    const file = config.get('files').items.findLast((each) => normalPath(each.get('path').text ?? '') === path);
    if (!file) {
      const lookup = node.read(path, kind, object.field.document.source);
      const remedy = 'Add it to kubeadmConfigSpec.files.';
      const why = `kubeadmConfigSpec.files does not write ${path}, so it exists only if the machine image or a command makes it`;
      return lookup.state === 'found' ? lookup : { state: 'absent', doubtful: true, why, remedy };
    }
    const encoding = file.get('encoding').nonEmpty;
    const from = file.get('contentFrom', 'secret');
    const secret = inventory.find('Secret', object.namespace ?? namespace, from.get('name').text ?? '');
    const held = from.exists
      ? secret && keysOf(secret.field).get(from.get('key').text ?? '')
      : { field: file.get('content'), base64: encoding === 'base64' };
    if (!held || encoding?.includes('gzip'))
      return { state: 'unknown', why: held ? 'its content is compressed' : 'its Secret is not in the input' };
    return { state: 'found', source: embeddedSource(held.field, held.base64), nodePath: path };
  };
  const version = object.apiVersion.split('/')[1] ?? '';
  return {
    name: describeObject(object),
    distribution: 'cluster-api',
    scheduler: config.get('clusterConfiguration', 'scheduler'),
    version: spec.get('version').text,
    form: [version === 'v1beta1' || version.startsWith('v1alpha') ? 'map' : 'list', `Cluster API's ${version}`],
    node: machine,
    patched: config.get('initConfiguration', 'patches').exists,
  };
}

/** kubeadm's ClusterConfiguration: alone, as stored in a cluster, and inside kind and Cluster API. */
export const kubeadm: Distribution = {
  locations: ['/etc/kubernetes/kubeadm-config.yaml'],
  recognise(survey) {
    const { inventory } = survey;
    const controlPlanes = ['KubeadmControlPlane', 'KubeadmControlPlaneTemplate'].flatMap((kind) =>
      inventory.ofKind(kind),
    );
    return [
      ...plainSections(survey),
      ...inventory.ofKind('Cluster', 'kind.x-k8s.io').flatMap((object) => kindSections(object, survey)),
      ...controlPlanes.map((object) => clusterApiSection(object, survey)),
    ].map(launchOf);
  },
  targets: { kubeadm: kubeadmTarget, kind: kindTarget },
};
