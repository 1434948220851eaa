import { isList, isMapping, type Field } from '../../documents/field.js';
import type { ReleaseRange } from '../../releases/history.js';
import { releaseIn } from '../../releases/version.js';
import { hostMount, imageView, mountedView, withCreatedFiles, type FileView } from '../../setup/files.js';
import type { Generation, Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { CONTROL_PLANE_LABELS, kubeconfigFlags, namedArguments, overDefaults, settingAt } from '../arguments.js';
import { KUBEADM_KUBECONFIG } from './render.js';
import { wiringOf } from './wiring.js';

/** A `scheduler` section, and what the tool around kubeadm adds to it. */
export interface Section {
  readonly name: string;
  readonly distribution: string;
  readonly scheduler: Field;
  readonly version: string | undefined;
  /** The releases whose kubeadm reads its API version. */
  readonly releases?: ReleaseRange;
  /** The form of `extraArgs` that the API version takes, and that version. */
  readonly form?: readonly ['map' | 'list', string];
  readonly node: FileView;
  /** kubeadm patches the pod afterwards. */
  readonly patched: boolean;
  readonly problems?: readonly Problem[];
}

/** The kubeconfigs and certificates that kubeadm writes on a control plane node. */
export const KUBEADM_FILES =
  /^\/etc\/kubernetes\/((admin|super-admin|kubelet|controller-manager|scheduler)\.conf|pki\/(sa\.(key|pub)|(ca|apiserver(-kubelet-client|-etcd-client)?|front-proxy-(ca|client)|etcd\/(ca|server|peer|healthcheck-client))\.(crt|key)))$|^\/var\/lib\/kubelet\/(pki\/|config\.yaml$)/;

function judgeExtraArgs({ scheduler, form }: Section): Problem[] {
  const at = scheduler.get('extraArgs');
  const error = (code: string, place: Field, message: string, remedy: string, edits?: Problem['edits']): Problem => ({
    code,
    args: {},
    severity: 'error',
    at: place,
    message,
    remedy,
    edits,
  });
  if (form?.[0] === 'map' && isList(at.value)) {
    return [
      error(
        'list-for-map',
        at,
        `${form[1]} takes extraArgs as a map, and refuses a list.`,
        'Write each flag as name: value.',
      ),
    ];
  }
  if (form?.[0] === 'list' && isMapping(at.value)) {
    const value = at.entries.map(([name, entry]) => ({ name, value: entry.scalar ?? '' }));
    return [
      error(
        'map-for-list',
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
        'not-a-string',
        value,
        'A value in extraArgs must be a string, or the configuration is refused.',
        'Quote it.',
        value.scalar ? [{ op: 'set', at: value, value: value.scalar }] : undefined,
      ),
    );
}

/** kubeadm labels its pods, and gives the scheduler its kubeconfig from the node. */
function isBuiltByKubeadm({ primary, pod }: Launch): boolean {
  if (!primary || !pod?.workload.staticPod) return false;
  const { spec, object } = pod.workload;
  const hasLabels = Object.entries(CONTROL_PLANE_LABELS).every(
    ([key, value]) => object.field.get('metadata', 'labels', key).text === value,
  );
  const paths = spec.get('volumes').items.map((volume) => volume.get('hostPath', 'path').text);
  return paths.includes(KUBEADM_KUBECONFIG) || (hasLabels && spec.get('volumes').named('kubeconfig') !== undefined);
}

const GENERATION: Generation = {
  wrote: isBuiltByKubeadm,
  when: 'the next kubeadm upgrade',
  rewrite:
    'On each control plane node, run kubeadm init phase control-plane scheduler with --config and your whole kubeadm config.',
  otherwise: 'Put the change into a kube-scheduler patch, and give its folder to kubeadm as patches.directory.',
};

export function launchOf(section: Section): Launch {
  const { name, distribution, scheduler, patched } = section;
  const node = withCreatedFiles(section.node, 'kubeadm', (path) => KUBEADM_FILES.test(path));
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
    releases: section.releases,
    files: mountedView(
      mounts,
      imageView(!patched, mounts, 'Add it to scheduler.extraVolumes, with hostPath, mountPath and pathType: File.'),
    ),
    mounts,
    workingDirectory: '/',
    ownKubeconfig: KUBEADM_KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    podLabels: patched ? undefined : CONTROL_PLANE_LABELS,
    clusterDomain: settingAt(scheduler.parent?.get('networking', 'dnsDomain')),
    probedPort: patched ? undefined : DEFAULT_PORT,
    wiring: wiringOf(scheduler, section.form?.[0]),
    generation: { ...GENERATION, isPartial: patched },
    problems: [...judgeExtraArgs(section), ...(section.problems ?? [])],
    gaps: patched
      ? [
          {
            code: 'patches',
            what: `the patches of ${name}`,
            why: "they may change the scheduler's image, flags and mounts",
          },
        ]
      : [],
  };
}

export function formOf(root: Field): Section['form'] {
  const version = /^kubeadm\.k8s\.io\/(v1beta\d)$/.exec(root.get('apiVersion').text ?? '')?.[1];
  return version === undefined ? undefined : [version < 'v1beta4' ? 'map' : 'list', `kubeadm's ${version}`];
}
