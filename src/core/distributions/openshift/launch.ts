import type { Field } from '../../documents/field.js';
import { describeObject, type KubeObject } from '../../documents/objects.js';
import { imageView, mountedView, nodeView, type Mount } from '../../setup/files.js';
import type { Generation, Launch } from '../../setup/launch.js';
import { volumeMounts } from '../../setup/volumes.js';
import type { Assumption } from '../../statement.js';
import { ownArguments } from '../arguments.js';
import type { Survey } from '../distribution.js';
import {
  ACCOUNT,
  CERTIFICATES,
  CONFIG_FOLDER,
  CONFIG_KEY,
  METADATA,
  NEWER_FLAGS,
  OPERAND,
  operatorOf,
  PROGRAM,
} from './operator.js';
import { faultsOfResource, misnamedKey, placeOfResource, VERBOSITY } from './resource.js';

/** The volume that the operator makes of the name of the ConfigMap. */
export function volumesOf({ field }: KubeObject): Field {
  const at = field.get('spec', 'schedulerConfig');
  return at.with([{ name: 'etckubernetes', configMap: { name: at.text } }]);
}

const filledInPod = (path: string): Mount => ({
  path,
  read: () => ({ state: 'unknown', why: `${path} is filled only when the pod runs`, provided: true }),
});

/** A config under another key is read as it was meant, so that the slip is reported once. */
function configMount(resource: KubeObject, namespace: string, key: string, { inventory, node }: Survey): Mount {
  const volumes = volumesOf(resource);
  const mounts = volumes.with([{ name: 'etckubernetes', mountPath: CONFIG_FOLDER }]);
  const sources = { inventory, namespace, node: nodeView(node, resource.field.document.source) };
  const [mount = filledInPod(CONFIG_FOLDER)] = volumeMounts(mounts, volumes, sources);
  return {
    ...mount,
    read(relative, kind) {
      const lookup = mount.read(relative === CONFIG_KEY ? key : relative, kind);
      if (lookup.state !== 'absent' || lookup.assumes) return lookup;
      const why = `the operator mounts the ConfigMap ${volumes.get(0, 'configMap', 'name').text ?? ''} there, which has no key ${relative}`;
      return { state: 'absent', why, remedy: 'Add that key to the ConfigMap.' };
    },
  };
}

const GENERATION: Generation = {
  wrote: ({ pod }) =>
    pod?.workload.object.kind === 'Deployment' &&
    pod.workload.object.name === OPERAND &&
    pod.workload.namespace === METADATA.namespace,
  when: "the operator's next reconcile",
  rewrite: 'Apply the SecondaryScheduler, and the operator writes the Deployment again.',
  otherwise:
    'The operator takes only an image, a log level and a config: use spec.schedulerImage, spec.logLevel or the ConfigMap. For more, run a Deployment of your own, as schedkit render deployment writes it.',
  // These follow the TLS profile of the cluster.
  ownFlags: /^tls-(cipher-suites|min-version)$/,
};

const operatorAssumed = (isNewer: boolean): Assumption => ({
  kind: 'distribution',
  assumed: isNewer
    ? 'the Secondary Scheduler Operator is 1.6 (OpenShift 4.22) or later, which passes its own leader election'
    : 'the Secondary Scheduler Operator is older than 1.6 (OpenShift 4.22), from which on it passes and grants a lease of its own',
  settle: "add the operator's ClusterServiceVersion or the scheduler's Deployment to the input, or use --live",
});

export function launchOfResource(resource: KubeObject, survey: Survey): Launch {
  const { inventory, readImage } = survey;
  const spec = resource.field.get('spec');
  const [at, imageAt] = [spec.get('schedulerConfig'), spec.get('schedulerImage')];
  const image = imageAt.nonEmpty === undefined ? undefined : readImage(imageAt.nonEmpty);
  const place = placeOfResource(resource, inventory);
  const isBeside = inventory.find('ConfigMap', place.namespace, at.text ?? '') !== undefined;
  const namespace = isBeside ? place.namespace : METADATA.namespace;
  const misnamed = misnamedKey(inventory.find('ConfigMap', namespace, at.text ?? ''));
  const problems = [...faultsOfResource(resource, inventory), ...(misnamed ? [misnamed.problem] : [])];

  const launchWith = (isNewer: boolean): Launch => {
    const mounts = [
      configMount(resource, namespace, misnamed?.key ?? CONFIG_KEY, survey),
      ...['/tmp', ...(isNewer ? [CERTIFICATES] : [])].map(filledInPod),
    ];
    const howToMount = `The operator mounts only its ConfigMap: add the file as a key, and name it under ${CONFIG_FOLDER}.`;
    const level = spec.get('logLevel');
    return {
      name: describeObject({ ...resource, ...place }),
      distribution: 'openshift',
      title: 'OpenShift',
      at,
      args: [
        ...ownArguments({ config: `${CONFIG_FOLDER}/${CONFIG_KEY}`, ...(isNewer ? NEWER_FLAGS : {}) }, at),
        { text: `-v=${VERBOSITY.get(level.text ?? '') ?? 2}`, at: level, byDistribution: !level.exists },
      ],
      build: image?.build ?? 'unknown',
      image,
      imageAt: image && imageAt,
      program: PROGRAM,
      release: image?.release,
      files: mountedView(mounts, imageView((image?.build ?? 'unknown') !== 'unknown', mounts, howToMount)),
      mounts,
      account: { user: ACCOUNT, at },
      primary: false,
      onControlPlaneHost: false,
      generation: problems.some(({ code }) => code === 'resource-ignored') ? undefined : GENERATION,
      problems,
    };
  };
  const { isNewer, isGuess } = operatorOf(resource, inventory);
  const alternatives = isGuess ? [{ unless: operatorAssumed(isNewer), launch: launchWith(!isNewer) }] : [];
  return { ...launchWith(isNewer), alternatives };
}
