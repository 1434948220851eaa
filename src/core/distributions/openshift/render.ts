import type { Field } from '../../documents/field.js';
import { Inventory, type KubeObject } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import { editsToward } from '../../documents/toward.js';
import { SchedkitError } from '../../errors.js';
import { grantObjects } from '../../rbac/grant.js';
import { Policy } from '../../rbac/policy.js';
import { authenticated } from '../../rbac/request.js';
import { PLUGINS_PATCHES } from '../../setup/container/contents.js';
import { ELECTION_FLAGS } from '../../setup/flags.js';
import { imageOf } from '../../setup/image.js';
import { configSourceOf } from '../../setup/setup.js';
import type { Survey } from '../distribution.js';
import { yamlFile, type Plan, type Site, type Target } from '../plan.js';
import { ownNameAndLease } from '../pod/container.js';
import { launchOfResource } from './launch.js';
import {
  ACCOUNT,
  comesWithNewerOperator,
  CONFIG_KEY,
  createdBy,
  METADATA,
  OPERAND,
  operatorOf,
  PROGRAM,
  RESOURCE,
} from './operator.js';
import { resourcesIn } from './resource.js';

/** The image that the user gave, unless it is known to lack the program that the operator starts. */
function givenImage({ options: { image }, contents }: Plan): string | undefined {
  if (!image || !contents || contents.assumes.length || contents.binary === PROGRAM) return image;
  throw new SchedkitError(
    'usage',
    `the operator starts ${PROGRAM}, but ${image} has its scheduler at ${contents.binary}; give an image of scheduler-plugins or of your own`,
  );
}

/** Kubernetes' own image has its scheduler at another path, so that of scheduler-plugins stands in. */
function publishedImage(plan: Plan): string {
  const { minor: wanted, name } = plan.release;
  const [minor, patches] = [...PLUGINS_PATCHES].findLast(([each]) => each <= wanted) ?? [];
  if (minor !== wanted)
    plan.notes.push(`No image of scheduler-plugins is known for Kubernetes ${name}, so give one with --image.`);
  return `registry.k8s.io/scheduler-plugins/kube-scheduler:v0.${minor ?? wanted}.${patches?.at(-1) ?? 0}`;
}

/** `own` is the config that a running scheduler has, whose settings stay unless they keep it from working. */
function complete(plan: Plan, isNewer: boolean, own?: Field): void {
  const isOwn = (...path: string[]) => own?.get(...path).value === plan.config.get(...path).value;
  const kubeconfig = ['clientConnection', 'kubeconfig'];
  if (!isOwn(...kubeconfig)) plan.require(kubeconfig, undefined, 'the pod connects as its ServiceAccount');
  for (const key of isNewer ? Object.keys(ELECTION_FLAGS) : [])
    if (!isOwn('leaderElection', key))
      plan.require(['leaderElection', key], undefined, 'from 1.6 the operator passes its own leader election');
  const lease = own?.get('leaderElection', 'resourceName').nonEmpty ?? 'kube-scheduler';
  if (lease !== 'kube-scheduler' && !isNewer && !plan.electionOff)
    plan.suggest(['leaderElection', 'resourceNamespace'], 'kube-system');
  ownNameAndLease(plan, OPERAND, METADATA.namespace);
}

const sendPods = (plan: Plan) =>
  `Send pods to it with spec.schedulerName: ${plan
    .effective()
    .profiles.map(({ schedulerName }) => schedulerName)
    .join(' or ')}`;

function siteOf(resource: KubeObject, survey: Survey): Site {
  const launch = launchOfResource(resource, survey);
  return {
    launch,
    wire(plan) {
      const [config, image] = [configSourceOf(launch), givenImage(plan)];
      complete(plan, operatorOf(resource, survey.inventory).isNewer, config && firstRoot(config));
      return {
        edits: image ? editsToward(resource.field.get('spec', 'schedulerImage'), image) : [],
        steps: ['Apply the changed files with oc apply -f. The operator then restarts the pod.', sendPods(plan)],
      };
    },
  };
}

export const openshiftTarget: Target = {
  summary: "A SecondaryScheduler with its ConfigMap, and the RBAC that OpenShift's operator does not give",
  takes: ['image', 'grants'],
  render(plan) {
    const schedulerImage = givenImage(plan) ?? publishedImage(plan);
    const isNewer = comesWithNewerOperator(imageOf(schedulerImage, []).release);
    complete(plan, isNewer);
    const { namespace } = METADATA;
    const policy = new Policy(plan.release, new Inventory(createdBy(isNewer)), { namespace });
    const lacking = plan.requests().filter((request) => !policy.authorize(authenticated(ACCOUNT), request));
    const name = `${OPERAND}-config`;
    const objects = [
      ...grantObjects(ACCOUNT, lacking, (suffix) => `${OPERAND}-extra${suffix}`),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data: { [CONFIG_KEY]: plan.configText() } },
      { ...RESOURCE, metadata: METADATA, spec: { managementState: 'Managed', schedulerConfig: name, schedulerImage } },
    ];
    return {
      files: [yamlFile('scheduler.yaml', ...objects)],
      steps: [
        `Install the Secondary Scheduler Operator in the namespace ${namespace}, if it is not there.`,
        'Apply it; the operator restarts the pod when the config changes: oc apply -f scheduler.yaml',
        `Wait for it: oc -n ${namespace} rollout status deployment/${OPERAND}`,
        sendPods(plan),
      ],
    };
  },
  sites: (survey) => resourcesIn(survey.inventory).map((resource) => siteOf(resource, survey)),
};
