import { composed } from '../../documents/composed.js';
import { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { embeddedSource } from '../../documents/source.js';
import { releaseIn } from '../../releases/version.js';
import { hostMount, imageView, mountedView, nodeView, normalPath, withCreatedFiles } from '../../setup/files.js';
import type { FileView } from '../../setup/files.js';
import type { Generation, Launch } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import type { Assumption } from '../../statement.js';
import { settingAt } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { configsOf, fileAssetsOf } from './objects.js';
import { IN_DOCUMENT, judgeAsset, judgeConfigs, judgeSection, RATE_FIELDS } from './problems.js';
import { argumentsOf, CONFIG, KUBECONFIG, plainNumber, STATE, wiringOf } from './section.js';

/** Container-Optimized OS has the second in place of the first. */
const CERTIFICATES = ['/srv/kubernetes/kube-scheduler', '/etc/srv/kubernetes/kube-scheduler'];
export const KOPS_FILES =
  /^\/var\/lib\/kube-scheduler\/kubeconfig$|^(\/etc)?\/srv\/kubernetes\/kube-scheduler\/server\.(crt|key)$/;

export const ROLL_OUT =
  'kops update cluster --yes, and then kops rolling-update cluster --instance-group-roles=control-plane --yes';

function isWrittenByKops({ primary, pod }: Launch): boolean {
  if (!primary || !pod?.workload.staticPod) return false;
  const { object, spec } = pod.workload;
  return (
    object.field.get('metadata', 'labels', 'k8s-app').text === 'kube-scheduler' &&
    spec.get('volumes').items.some((volume) => volume.get('hostPath', 'path').text === STATE)
  );
}

const GENERATION: Generation = {
  wrote: isWrittenByKops,
  when: 'the next rolling update of the control plane',
  rewrite: `Give kOps the Cluster with kops replace -f, run ${ROLL_OUT}.`,
  otherwise: 'kOps has no setting for it, so only a second scheduler can keep it.',
  ownFlags: /^(tls-(cert|private-key)-file|authentication-(skip-lookup|tolerate-lookup-failure))$/,
  // kOps added these for a cloud's volumes, until the in-tree plugins went in 1.31.
  ownGates: /^(CSIMigration|InTreePlugin)/,
  ownMounts: /^((\/etc)?\/srv\/kubernetes\/kube-scheduler|\/var\/log\/kube-scheduler\.log)$/,
};

/** The user's config, with qps and burst of spec.kubeScheduler over it. Without one, only those two can be written. */
function composedConfig(section: Field, config: Field | undefined): Field {
  const root = config ?? Field.of({}, IN_DOCUMENT, 'generated');
  const rates = RATE_FIELDS.map((key) => section.get(key))
    .filter(({ value }) => (config ? value : value !== 0))
    .map((at) => [String(at.key), at.with(plainNumber(at))] as const);
  return composed(root, { clientConnection: composed(root.get('clientConnection'), Object.fromEntries(rates)) });
}

const assetAt = (assets: readonly Field[], path: string) =>
  assets.find((asset) => normalPath(asset.get('path').text ?? '') === path);

function nodeWith(assets: readonly Field[], node: FileView): FileView {
  const created = withCreatedFiles(node, 'kOps', (path) => KOPS_FILES.test(path));
  return (path, kind) => {
    const asset = assetAt(assets, path);
    if (!asset) return created(path, kind);
    const source = embeddedSource(asset.get('content'), asset.get('isBase64').value === true);
    return { state: 'found', source, nodePath: path };
  };
}

const givenWith = ({ document }: Field, cluster: KubeObject): Assumption => ({
  kind: 'pairing',
  assumed: `kOps is given ${document.source.name} with the Cluster ${cluster.name}`,
  settle: "make it a further document of the Cluster's file",
});

export function launchOf(cluster: KubeObject, survey: Survey): Launch {
  const spec = cluster.field.get('spec');
  const section = spec.get('kubeScheduler');
  const { source } = spec.document;
  const [configs, assets] = [configsOf(cluster, survey), fileAssetsOf(cluster, survey)];
  const [config, asset] = [configs[0], assetAt(assets, CONFIG)];
  const node = nodeWith(assets, nodeView(survey.node, source));
  const mountOf = (path: string) => hostMount(path, path, undefined, undefined, node);
  const mounts = [mountOf(STATE)];
  const reference = section.get('image').nonEmpty;
  const image = reference === undefined ? undefined : survey.readImage(reference);
  const build = image?.build ?? 'stock';
  // The version may also be the address of a build.
  const release =
    image?.release ?? releaseIn(/(?:^|\/)(v?1\.[^/]*)\/?$/.exec(spec.get('kubernetesVersion').text ?? '')?.[1]);
  const unmounted = imageView(build === 'stock', mounts, `Write it below ${STATE} with spec.fileAssets.`);
  return {
    name: `kOps cluster ${cluster.name}`.trimEnd(),
    distribution: 'kops',
    title: 'kOps',
    at: section,
    args: argumentsOf(section),
    build,
    image,
    imageAt: section.get('image'),
    program: '/usr/local/bin/kube-scheduler',
    release,
    files: mountedView([...mounts, ...CERTIFICATES.map(mountOf)], unmounted),
    isRootOnly: survey.isRootOnly,
    mounts,
    workingDirectory: '/',
    ownKubeconfig: KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    podLabels: { 'k8s-app': 'kube-scheduler' },
    mayHaveCertificate: true,
    clusterDomain: settingAt(spec.get('clusterDNSDomain')),
    givenConfig: asset ? undefined : { inline: composedConfig(section, config) },
    probedPort: DEFAULT_PORT,
    wiring: wiringOf(section),
    generation: GENERATION,
    problems: [
      ...judgeSection(section),
      ...(asset ? judgeAsset(asset, section, configs) : judgeConfigs(section, configs)),
    ],
    assumes: config && config.document.source !== source ? [givenWith(config, cluster)] : [],
  };
}
