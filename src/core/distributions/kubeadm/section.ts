import { omit } from 'es-toolkit/object';
import type { Field } from '../../documents/field.js';
import { fileOf } from '../../documents/locate.js';
import { outermost } from '../../documents/source.js';
import type { ReleaseRange } from '../../releases/history.js';
import { NEWEST_RELEASE, patchIn, releaseIn } from '../../releases/version.js';
import { imageView, mountedView, withCreatedFiles, type FileView } from '../../setup/files.js';
import type { Generation, Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { CONTROL_PLANE_LABELS, settingAt } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { argumentsOf, isProbedAsUsual, mountsOf, schedulerIn } from './container.js';
import { isKubeadmsOwn, KUBEADM_KUBECONFIG, manifestOf, sortsFlags } from './manifest.js';
import { applyPatches } from './patches/apply.js';
import type { PatchFolder } from './patches/files.js';
import { droppedFlags, judgePod, ownVolumeReplaced } from './pod-problems.js';
import { judgeSection, type ArgsForm } from './section-problems.js';
import { underPatches, volumeName, wiringOf } from './wiring.js';

/** A `scheduler` section, and what the tool around kubeadm adds to it. */
export interface Section {
  readonly name: string;
  readonly distribution: string;
  readonly scheduler: Field;
  readonly version: string | undefined;
  /** The releases whose kubeadm reads its API version. */
  readonly releases?: ReleaseRange;
  readonly form?: ArgsForm;
  readonly node: FileView;
  /** kubeadm patches the pod afterwards, with patches that are not known. */
  readonly patched: boolean;
  readonly problems?: readonly Problem[];
  /** The patches that are known. */
  readonly patches?: PatchFolder;
  /** Without it, every image is taken to be stock, and a patch's volumes are not followed to other objects. */
  readonly survey?: Survey;
  /** The ClusterConfiguration, where that is not the parent of `scheduler`. */
  readonly cluster?: Field;
  /** Its API version has no extraEnvs. */
  readonly lacksEnv?: boolean;
  /** The release of kubeadm, where that is not the one of `version`. */
  readonly readAs?: string;
  /** How the user's files set flags and mounts, where that is not by editing `scheduler`. */
  readonly wiring?: Launch['wiring'];
  /** When and how the pod is written again, where the user does not run kubeadm. */
  readonly generation?: Pick<Generation, 'when' | 'rewrite'>;
}

/** The kubeconfigs and certificates that kubeadm writes on a control plane node. */
export const KUBEADM_FILES =
  /^\/etc\/kubernetes\/((admin|super-admin|kubelet|controller-manager|scheduler)\.conf|pki\/(sa\.(key|pub)|(ca|apiserver(-kubelet-client|-etcd-client)?|front-proxy-(ca|client)|etcd\/(ca|server|peer|healthcheck-client))\.(crt|key)))$|^\/var\/lib\/kubelet\/(pki\/|config\.yaml$)/;

/** kubeadm labels its pods, and gives the scheduler its kubeconfig from the node. */
function isBuiltByKubeadm({ primary, pod, generation }: Launch): boolean {
  if (!primary || generation || !pod?.workload.staticPod) return false;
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

const HOW_TO_MOUNT = 'Add it to scheduler.extraVolumes, with hostPath, mountPath and pathType: File.';

/** The pod that kubeadm writes for a section, with its patches. */
function podOf({ scheduler, cluster = scheduler.parent, version, readAs, patches, patched, lacksEnv }: Section) {
  const kubeadm = readAs ?? (releaseIn(version) && version) ?? NEWEST_RELEASE;
  const tag = patchIn(kubeadm) ? kubeadm.replace(/^v?/, 'v').replaceAll('+', '_') : `v${releaseIn(kubeadm) ?? ''}.0`;
  const image = `${cluster?.get('imageRepository').nonEmpty ?? 'registry.k8s.io'}/kube-scheduler:${tag}`;
  const shownIn = patches?.files[0] ? outermost(patches.files[0].source) : fileOf(scheduler);
  const { pod, flags } = manifestOf({ scheduler, image, version: kubeadm, hasEnv: !lacksEnv, shownIn });
  const unknown = patched ? 'they are not in the input' : undefined;
  return { ...applyPatches(pod, patches ?? { files: [], unknown }), flags, sorts: sortsFlags(kubeadm) };
}

export function launchOf(section: Section): Launch {
  const { name, scheduler, form, survey, cluster = scheduler.parent } = section;
  const { pod, flags, applied, unknown, problems, sorts } = podOf(section);
  const { workload, container } = schedulerIn(pod);
  const args = argumentsOf(container, workload, flags, survey);
  const node = withCreatedFiles(section.node, 'kubeadm', (path) => KUBEADM_FILES.test(path));
  const mounts = mountsOf(container, workload, node, survey);
  const imageAt = container.get('image');
  const hasOwnImage = imageAt.exists && !isKubeadmsOwn(imageAt);
  const image = survey?.readImage(imageAt.text ?? '');
  const build = unknown ? 'unknown' : (image?.build ?? 'stock');
  const mayHoldFiles = unknown !== undefined || (hasOwnImage && build === 'unknown');
  const files = mountedView(mounts, imageView(!mayHoldFiles, mounts, HOW_TO_MOUNT));

  const namesake = scheduler.get('extraVolumes').named('kubeconfig');
  const isNeeded = args.some(({ text }) => text.endsWith(`kubeconfig=${KUBEADM_KUBECONFIG}`));
  const own = files(KUBEADM_KUBECONFIG, 'kubeconfig');
  const lost = !unknown && isNeeded && own.state === 'absent' && own.isUnmounted ? namesake : undefined;
  const ofSettings = [...judgeSection(scheduler, form, !section.lacksEnv, sorts), ...problems];
  const isWritten = !unknown && ofSettings.every(({ severity }) => severity !== 'error');
  const isPatched = applied.length > 0 && !unknown;
  return {
    name,
    distribution: section.distribution,
    title: 'kubeadm',
    at: scheduler,
    args,
    build,
    ...(hasOwnImage && { image, imageAt }),
    release: (hasOwnImage ? image?.release : undefined) ?? releaseIn(section.version),
    releases: section.releases,
    // A kubeconfig that a volume has displaced is one fault, which is reported at that volume.
    files: lost ? withCreatedFiles(files, 'kubeadm', (path) => path === KUBEADM_KUBECONFIG) : files,
    isRootOnly: survey?.isRootOnly,
    mounts,
    workingDirectory: container.get('workingDir').nonEmpty ?? '/',
    ownKubeconfig: KUBEADM_KUBECONFIG,
    primary: true,
    onControlPlaneHost: workload.spec.get('hostNetwork').value === true,
    pod: isPatched ? { workload, container } : undefined,
    podLabels: isPatched || unknown ? undefined : CONTROL_PLANE_LABELS,
    clusterDomain: settingAt(cluster?.get('networking', 'dnsDomain')),
    probedPort: !unknown && isProbedAsUsual(container) ? DEFAULT_PORT : undefined,
    wiring: underPatches(section.wiring ?? wiringOf(scheduler, form?.[0]), container, args),
    generation: {
      ...GENERATION,
      ...section.generation,
      pod: unknown ? undefined : pod,
      isPartial: unknown !== undefined,
    },
    problems: [
      ...ofSettings,
      ...(isWritten ? [...judgePod(pod), ...droppedFlags(flags.values(), args, container.get('command'))] : []),
      ...(lost ? [ownVolumeReplaced(lost.get('name'), volumeName(scheduler, lost.get('mountPath').text ?? ''))] : []),
      ...(section.problems ?? []),
    ],
    gaps: unknown
      ? [
          {
            code: 'patches',
            what: `the patches of ${name}`,
            why: `they may change the scheduler's image, flags and mounts, and ${unknown}`,
          },
        ]
      : [],
  };
}

/**
 * A launch that follows the release which it is read as. `sectionOn` gets nothing for the release that the input
 * states. Where its patches are a guess, the launch without them is its alternative.
 */
export function launchByRelease(
  sectionOn: (release?: string, isAssumed?: boolean) => Section,
  from = launchOf,
): Launch {
  const launchWith = (more: Partial<Section>): Launch => ({
    ...from({ ...sectionOn(), ...more }),
    onRelease: (release, isAssumed) =>
      omit(from({ ...sectionOn(release, isAssumed), readAs: release, ...more }), ['name', 'release', 'generation']),
  });
  const unless = sectionOn().patches?.assumption;
  const alternatives = unless && [{ unless, launch: launchWith({ patches: undefined }) }];
  return { ...launchWith({}), alternatives };
}

export function formOf(root: Field): Section['form'] {
  const version = /^kubeadm\.k8s\.io\/(v1beta\d)$/.exec(root.get('apiVersion').text ?? '')?.[1];
  return version === undefined ? undefined : [version < 'v1beta4' ? 'map' : 'list', `kubeadm's ${version}`];
}
