import type { Field } from '../../documents/field.js';
import { keyOfPlace } from '../../documents/locate.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { outermost } from '../../documents/source.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { FIRST_DESCRIBED } from '../../releases/history.js';
import type { Argument } from '../../setup/argv.js';
import { imageView, mountedView, nodeView, withCreatedFiles, type FileView, type Mount } from '../../setup/files.js';
import type { Launch, Problem, Wiring } from '../../setup/launch.js';
import { configSourceOf } from '../../setup/setup.js';
import { objectsInVolume, volumeMounts } from '../../setup/volumes.js';
import { isGap, type Assumption, type Gap } from '../../statement.js';
import { nameOfArgument, ownArguments } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { keyMountEdits } from '../pod/wiring.js';
import { k0sScheduler, k3sScheduler, k8sScheduler, type DistroScheduler } from './distros.js';
import { judgeSection } from './shape.js';
import { OWN_KINDS, persistenceOf, valuesIn, type VclusterValues } from './values.js';

const STANDALONE_CONFIG = '/etc/vcluster/vcluster.yaml';
/** The chart's own volumes, which vcluster or an init container may fill. */
const OWN_MOUNTS = ['/data', '/binaries', '/tmp'].map((path): Mount => ({
  path,
  read: () => ({ state: 'unknown', why: `${path} is filled only when the pod runs` }),
}));

const SETTLE = 'check the rendered chart, as in: helm template ... | schedkit check -';
const ENABLED_ELSEWHERE: Assumption = {
  kind: 'launcher',
  assumed: 'the scheduler gets enabled',
  settle: 'enable it in these values',
};
const ONLY_VALUES: Assumption = { kind: 'launcher', assumed: 'no other values file mounts it', settle: SETTLE };

const isOn = (at: Field) => at.get('enabled').value === true;

/** On a machine, and not in a pod. */
const isStandalone = ({ root }: VclusterValues) =>
  isOn(root.get('controlPlane', 'standalone')) ||
  outermost(root.document.source).path?.endsWith(STANDALONE_CONFIG) === true;

/** Values do not say where they are installed, but that is where the objects are that they mount. */
function namespaceOf(values: VclusterValues, { inventory, namespace }: Survey): string {
  const mounted = persistenceOf(values.root)
    .get('addVolumes')
    .items.flatMap(objectsInVolume)
    .flatMap(({ kind, name }) => inventory.named(kind, name));
  return values.namespace ?? inventory.givenNamespace ?? mounted[0]?.namespace ?? namespace;
}

/** What the scheduler has of the syncer's container, in which it runs. */
function podOf(values: VclusterValues, survey: Survey): Pick<Launch, 'files' | 'mounts' | 'account'> {
  const { root, releaseName } = values;
  const namespace = namespaceOf(values, survey);
  const persistence = persistenceOf(values.root);
  const sources = { inventory: survey.inventory, namespace, node: nodeView(survey.node, root.document.source) };
  const mounts = [
    ...OWN_MOUNTS,
    ...volumeMounts(persistence.get('addVolumeMounts'), persistence.get('addVolumes'), sources),
  ];
  const stock = /(^|\/)vcluster(-oss|-pro|-pro-fips)?$/.test(
    root.get('controlPlane', 'statefulSet', 'image', 'repository').nonEmpty ?? 'vcluster',
  );
  const image = imageView(
    stock,
    mounts,
    'Add it to addVolumes and addVolumeMounts under controlPlane.statefulSet.persistence.',
  );
  const mayBeLayered = values.hasMore === true && !persistence.get('addVolumeMounts').exists;
  const unmounted: FileView = (path, kind) => {
    const lookup = image(path, kind);
    return mayBeLayered ? { ...lookup, assumes: [...(lookup.assumes ?? []), ONLY_VALUES] } : lookup;
  };
  const at = root.get('controlPlane', 'advanced', 'serviceAccount', 'name');
  const user = serviceAccountUser(namespace, at.nonEmpty ?? `vc-${releaseName ?? 'NAME'}`);
  return { files: mountedView(mounts, unmounted), mounts, account: { user, at, inManagementCluster: true } };
}

const keyMounter =
  (persistence: Field): Wiring['mountKey'] =>
  (name, key, mountPath) => ({
    summary: `Mount the key ${key} of the ConfigMap ${name} at ${mountPath}`,
    edits: keyMountEdits(persistence.get('addVolumeMounts'), persistence.get('addVolumes'), name, key, mountPath),
  });

function notEnabled({ at }: DistroScheduler, key: string): Problem {
  return {
    code: 'not-enabled',
    args: { key },
    severity: 'warning',
    at,
    message:
      'These values do not enable the scheduler. Unless others do, its settings have no effect, and the host cluster places the pods.',
    remedy: `Set controlPlane.${key}.enabled: true, or remove the settings.`,
  };
}

function recognise(values: VclusterValues, survey: Survey): Launch | Gap | [] {
  const { root, name } = values;
  const controlPlane = root.get('controlPlane');
  const distro = ['k3s', 'k0s'].find((each) => isOn(controlPlane.get('distro', each))) ?? 'k8s';
  const standalone = isStandalone(values);
  const dataDir = standalone ? (controlPlane.get('standalone', 'dataDir').nonEmpty ?? '/var/lib/vcluster') : '/data';
  const place = standalone ? { files: nodeView(survey.node, root.document.source) } : podOf(values, survey);
  const scheduler =
    distro === 'k8s'
      ? k8sScheduler(values, dataDir, survey)
      : distro === 'k3s'
        ? k3sScheduler(values)
        : k0sScheduler(values, place.files);
  if (!scheduler || isGap(scheduler)) return scheduler ?? [];

  const { isStarted, ownKubeconfig, wiring, ...settings } = scheduler;
  const switches = [
    controlPlane.get('advanced', 'virtualScheduler'),
    controlPlane.get('distro', 'k8s', 'scheduler'),
    root.get('privateNodes'),
  ];
  const isEnabled = isStarted ?? (standalone || switches.some(isOn));
  const problems = [
    ...(settings.problems ?? []),
    ...judgeSection(controlPlane.get('distro', 'k8s', 'scheduler'), distro),
  ];
  const launch: Launch = {
    ...settings,
    ...place,
    name,
    distribution: 'vcluster',
    title: 'vcluster',
    installedReleases: settings.build === 'stock' ? { since: FIRST_DESCRIBED } : undefined,
    files: withCreatedFiles(place.files, 'vcluster', (path) => path === ownKubeconfig),
    ownKubeconfig,
    wiring: wiring && (standalone ? wiring : { ...wiring, mountKey: keyMounter(persistenceOf(root)) }),
    primary: true,
    onControlPlaneHost: standalone,
    isProcess: standalone,
    problems,
  };
  if (isEnabled) return launch;
  // A gate in a k0s config may be meant for the other components.
  const isMeant = (argument: Argument) =>
    !argument.byDistribution && (distro !== 'k0s' || nameOfArgument(argument) !== 'feature-gates');
  if (!launch.args.some(isMeant) && !problems.length) return [];
  if (isStarted === false || switches.some((at) => hasPlaceholder(at.get('enabled').text)))
    return {
      code: 'disabled',
      what: `the scheduler settings of ${name}`,
      why: 'the values do not show that a scheduler is started',
    };
  const all = [
    ...problems,
    notEnabled(scheduler, distro === 'k8s' ? 'distro.k8s.scheduler' : 'advanced.virtualScheduler'),
  ];
  // Whatever else is wrong with the settings fails only once they are used.
  const idle = { ...launch, args: ownArguments({ kubeconfig: ownKubeconfig ?? '' }, launch.at), problems: all };
  return {
    ...launch,
    problems: all,
    alternatives: [{ unless: ENABLED_ELSEWHERE, launch: idle }],
  };
}

const settingsOf = (launch: Launch) =>
  JSON.stringify([
    launch.args.flatMap(({ text, byDistribution }) => (byDistribution ? [] : text)),
    keyOfPlace(configSourceOf(launch)?.host?.field),
  ]);

export const vcluster: Distribution = {
  locations: [STANDALONE_CONFIG],
  marker: /^privateNodes:/m,
  kinds: OWN_KINDS,
  recognise(survey) {
    const found = valuesIn(survey);
    const all = found.flatMap((each) => (isGap(each) ? [] : each));
    const of = (isRendered: boolean) =>
      all.flatMap((values) => (Boolean(values.isRendered) === isRendered ? recognise(values, survey) : []));
    const written = of(false);
    // What the chart renders from values that are in the input is the same scheduler, and no place to edit.
    const known = new Set(written.flatMap((each) => (isGap(each) || each.alternatives ? [] : settingsOf(each))));
    return [
      ...found.filter(isGap),
      ...written,
      ...of(true).filter((each) => isGap(each) || !known.has(settingsOf(each))),
    ];
  },
};
