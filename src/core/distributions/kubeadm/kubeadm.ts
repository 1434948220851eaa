import type { Field } from '../../documents/field.js';
import { fileOf } from '../../documents/locate.js';
import type { KubeObject } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import { embeddedSource } from '../../documents/source.js';
import { NEWEST_RELEASE, releaseIn } from '../../releases/version.js';
import { nodeView } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import type { Site } from '../plan.js';
import { judgeApiVersion, KUBEADM_GROUP, releasesReading } from './api-versions.js';
import { clusterApiSites } from './cluster-api.js';
import { kindPatchFiles } from './kind.js';
import { isPatchFile, patchFilesIn, patchFolderOf, USUAL_PATCHES } from './patches/files.js';
import { patchesLeftOut } from './pod-problems.js';
import { kubeadmTarget } from './render.js';
import { formOf, KUBEADM_FILES, launchByRelease } from './section.js';
import { kubeadmSite, type KubeadmConfig } from './sites.js';

const STORED = 'kubeadm-config';

/** kubeadm labels its pods, and mounts the scheduler's kubeconfig from the node. */
function isStaticPod({ field }: KubeObject): boolean {
  const labels = field.get('metadata', 'labels');
  const labelled = labels.get('tier').text === 'control-plane' && labels.get('component').exists;
  const hostCredentials = field
    .get('spec', 'volumes')
    .items.some((volume) => volume.get('hostPath', 'path').text?.endsWith('/scheduler.conf'));
  return field.get('spec', 'hostNetwork').value === true && (labelled || hostCredentials);
}

const rootsOf = ({ inventory }: Survey, kind: string): Field[] =>
  inventory.ofKind(kind, KUBEADM_GROUP).map(({ field }) => field);

/** Where each command that writes the pod is told its patches, or would be. A file with a config of its own is another cluster's. */
function directoriesFor(root: Field, survey: Survey): Field[] {
  const others = rootsOf(survey, 'ClusterConfiguration').filter((other) => fileOf(other) !== fileOf(root));
  const own = (kind: string) =>
    rootsOf(survey, kind).filter(
      (each) => root.document.source.host ?? !others.some((other) => fileOf(other) === fileOf(each)),
    );
  return [
    ...own('InitConfiguration'),
    ...own('JoinConfiguration').filter((join) => join.get('controlPlane').exists || join.get('patches').exists),
    ...own('UpgradeConfiguration').flatMap((upgrade) => {
      const stated = [upgrade.get('apply'), upgrade.get('node')].filter(({ exists }) => exists);
      return stated.length ? stated : upgrade.get('apply');
    }),
  ].map((holder) => holder.get('patches', 'directory'));
}

/** An InitConfiguration by itself stands for a ClusterConfiguration with the defaults. */
function configsIn(survey: Survey): KubeadmConfig[] {
  const stored = survey.inventory
    .named('ConfigMap', STORED)
    .map(({ field }) => firstRoot(embeddedSource(field.get('data', 'ClusterConfiguration'))))
    .filter(({ exists }) => exists);
  const written = [...rootsOf(survey, 'ClusterConfiguration'), ...stored];
  return (written.length ? written : rootsOf(survey, 'InitConfiguration')).map((root) => {
    const directories = directoriesFor(root, survey);
    const directory = directories.find(({ nonEmpty }) => nonEmpty) ?? root.get('patches', 'directory').with(undefined);
    const patches = patchFolderOf(directory, survey);
    return { root, directories, patches, isStored: stored.includes(root), isImplied: !written.length };
  });
}

function launchFrom({ root, directories, patches, isStored, isImplied }: KubeadmConfig, survey: Survey): Launch {
  const version = root.get('kubernetesVersion').scalar;
  const form = formOf(root);
  const inFile = [
    root,
    ...rootsOf(survey, 'InitConfiguration').filter((init) => !isStored && !isImplied && fileOf(init) === fileOf(root)),
  ];
  return launchByRelease((readAs) => {
    // An upgrade converts the stored copy by itself.
    const release = isStored ? releaseIn(version) : (readAs ?? releaseIn(version) ?? NEWEST_RELEASE);
    const [ofVersion] = release ? inFile.flatMap((each) => judgeApiVersion(each, release)) : [];
    return {
      name: 'kubeadm ClusterConfiguration',
      distribution: 'kubeadm',
      scheduler: root.get('scheduler'),
      version,
      releases: releasesReading(root),
      form,
      lacksEnv: form?.[0] === 'map',
      node: nodeView(survey.node, root.document.source),
      patched: false,
      patches,
      survey,
      wiring: isImplied
        ? { flag: (name) => ({ summary: `Add a ClusterConfiguration with ${name} in scheduler.extraArgs` }) }
        : undefined,
      problems: [...(ofVersion ? [ofVersion] : []), ...patchesLeftOut(directories, patches)],
    };
  });
}

function recognise(survey: Survey): (Launch | Gap)[] {
  const configs = configsIn(survey).filter(({ isImplied, patches }) => !isImplied || patches?.files.length);
  const loose = patchFilesIn(survey);
  const taken = loose.length
    ? [...configs.flatMap(({ patches }) => patches?.files ?? []), ...kindPatchFiles(survey)]
    : [];
  const why = "it looks like a patch for the scheduler's pod, but no kubeadm config in the input is seen to use it";
  return [
    ...configs.map((config) => launchFrom(config, survey)),
    ...loose.flatMap((file) =>
      taken.some(({ source }) => source === file) ? [] : { code: 'patches', what: file.name, why },
    ),
  ];
}

const sites = (survey: Survey): Site[] => [
  ...configsIn(survey).map((config) => kubeadmSite(config, launchFrom(config, survey), survey)),
  ...clusterApiSites(survey),
];

/** kubeadm's ClusterConfiguration: alone, and as stored in a cluster. */
export const kubeadm: Distribution = {
  locations: ['/etc/kubernetes/manifests', '/etc/kubernetes/kubeadm-config.yaml', USUAL_PATCHES],
  files: /patches\/kube-scheduler[^/]*$/,
  // A patch is no object, even where it has the header of a Pod.
  hasOwnFormat: isPatchFile,
  kinds: [{ group: KUBEADM_GROUP, kind: 'ClusterConfiguration' }],
  kubeconfigs: /^\/etc\/kubernetes\/scheduler\.conf$/,
  creates: KUBEADM_FILES,
  rootOnly:
    /^\/etc\/kubernetes\/((admin|super-admin|kubelet|controller-manager|scheduler)\.conf|pki\/(ca|sa|apiserver)\.key)$/,
  kubeletFolders: /(^|\/)etc\/kubernetes\/manifests$/,
  isStaticPod,
  storedIn: STORED,
  recognise,
  targets: { kubeadm: { ...kubeadmTarget, sites } },
};
