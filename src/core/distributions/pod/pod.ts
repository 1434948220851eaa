import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { describeObject } from '../../documents/objects.js';
import { innermostCommand, isSchedulerProgram, type Argument } from '../../setup/argv.js';
import { contentsOf } from '../../setup/container/contents.js';
import { imageView, mountedView, nodeView, withCreatedFiles } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import { volumeMounts } from '../../setup/volumes.js';
import { tokenDisabledAt, variablesOf, wordsOf, type Workload } from '../../setup/workload.js';
import { isGap, type Assumption, type Gap } from '../../statement.js';
import { isSchedulerConfig } from '../bare-config.js';
import type { Distribution, Survey } from '../distribution.js';
import { deploymentTarget } from './deployment.js';
import { podSite } from './sites.js';
import { staticPodTarget } from './static-pod.js';
import { podWiring } from './wiring.js';

function configPathIn(args: readonly Argument[]): string | undefined {
  const index = args.findLastIndex(({ text }) => /^--config([=\s]|$)/.test(text));
  return index < 0 ? undefined : (/^--config[=\s]+(\S+)/.exec(args[index]?.text ?? '')?.[1] ?? args[index + 1]?.text);
}

/** Products with a part that is called a scheduler, and places no pods. */
const JOB_SCHEDULERS = /airflow|dask|prefect|dagster|dolphin|dapr|dragonfly|seldon|argo|celery|cron/i;

/** Whether a container's image, program or name says that it places pods. */
function namesAScheduler(container: Field, { object }: Workload): boolean {
  const [program = '', ...args] = [...container.get('command').texts, ...container.get('args').texts];
  const image = container.get('image').text ?? '';
  const alone = container.parent?.items.length === 1;
  const names = [posix.basename(image), program, container.get('name').text, alone ? object.name : ''].join(' ');
  if (JOB_SCHEDULERS.test(`${image} ${names}`)) return false;
  return (
    /(?<!de|re)scheduler/.test(names) || [program, ...args].some((word) => /^--?scheduler-(name|conf)\b/.test(word))
  );
}

const ownProgram = (program: string): Assumption => ({
  kind: 'program',
  assumed: `${program} takes the arguments of kube-scheduler and serves its ports, and no others`,
  settle: 'pass it to schedkit verify with --scheduler-binary',
});

function prefersControlPlane(spec: Field): boolean {
  const role = /^node-role\.kubernetes\.io\/(control-plane|master)$/;
  const terms = spec.get(
    'affinity',
    'nodeAffinity',
    'requiredDuringSchedulingIgnoredDuringExecution',
    'nodeSelectorTerms',
  ).items;
  const requiresRole = (term: Field) =>
    term
      .get('matchExpressions')
      .items.some(
        (each) => role.test(each.get('key').text ?? '') && /^(In|Exists)$/.test(each.get('operator').text ?? ''),
      );
  return (
    spec.get('nodeSelector').entries.some(([key]) => role.test(key)) || (terms.length > 0 && terms.every(requiresRole))
  );
}

function recogniseContainer(
  workload: Workload,
  container: Field,
  { inventory, node, readImage, isCreatedOnNodes, isRootOnly }: Survey,
): (Launch | Gap)[] {
  const { object, spec, namespace, staticPod } = workload;
  const isStatic = staticPod !== undefined;
  const reference = container.get('image').text ?? '';
  const written = [reference, ...container.get('command').texts, ...container.get('args').texts];
  if (!written.some((text) => /scheduler|--config/.test(text)) && !namesAScheduler(container, workload)) return [];

  const image = readImage(reference);
  const what = `${describeObject(object)}, container ${container.get('name').text ?? ''}`;
  const variables = variablesOf(container, workload, inventory);
  const argv = innermostCommand(
    [...wordsOf(container.get('command'), variables), ...wordsOf(container.get('args'), variables)],
    variables,
  );
  if (!argv) {
    const runsScheduler =
      written.some((text) => text.includes('kube-scheduler')) || namesAScheduler(container, workload);
    return runsScheduler
      ? [{ code: 'script', what, why: 'its shell script is more than a plain sequence of commands' }]
      : [];
  }
  // Without a command, the image's entrypoint is the program.
  const program = argv[0]?.text.startsWith('-') ? undefined : argv[0]?.text.split(/\s/)[0];
  const args = program === undefined ? argv : argv.slice(1);
  const sources = {
    inventory,
    namespace,
    node: withCreatedFiles(nodeView(node, object.field.document.source), 'the distribution', isCreatedOnNodes),
  };
  const mounts = volumeMounts(container.get('volumeMounts'), spec.get('volumes'), sources);
  const files = mountedView(
    mounts,
    imageView(image.build !== 'unknown', mounts, 'Add a volume that holds it, and a volumeMount.'),
  );

  const byName =
    program === undefined
      ? image.isScheduler
      : isSchedulerProgram(program) || (image.isScheduler && program.includes('sched'));
  if (!byName) {
    const path = configPathIn(args);
    const config = path?.startsWith('/') ? files(path, 'config') : undefined;
    if (config?.state !== 'found' || !isSchedulerConfig(config.source)) {
      if (!namesAScheduler(container, workload)) return [];
      if (config?.state === 'unknown')
        return [{ code: 'other-scheduler', what, why: `it may be a kube-scheduler, but ${config.why}` }];
      return [
        {
          code: 'other-scheduler',
          what,
          why: 'it looks like a scheduler or an extender, but is no kube-scheduler, so its config and its needs are not known',
        },
      ];
    }
  }
  const first = argv[0];
  const contents = contentsOf(image);
  const published = contents?.assumes.length ? undefined : contents;
  const ownToken = mounts.some(({ path }) => path.includes('/run/secrets/kubernetes.io/serviceaccount'));
  const primary =
    isStatic &&
    (object.name === 'kube-scheduler' ||
      (object.field.get('metadata', 'uid').exists && object.name.startsWith('kube-scheduler-')));
  const launch: Launch = {
    name: describeObject({ ...object, namespace }),
    distribution: isStatic ? 'static-pod' : object.kind.toLowerCase(),
    title: 'the pod',
    at: container,
    args,
    build: image.build,
    assumes: [...(staticPod?.assumes ?? []), ...(byName ? [] : [ownProgram(program ?? reference)])],
    image,
    imageAt: container.get('image'),
    release: image.release,
    files,
    isRootOnly,
    mounts,
    workingDirectory:
      container.get('workingDir').nonEmpty ?? (image.build === 'stock' ? '/' : published?.workingDirectory),
    account: isStatic
      ? undefined
      : {
          user: workload.user,
          at: workload.accountAt,
          disabledAt: ownToken ? undefined : tokenDisabledAt(workload, inventory),
        },
    primary,
    onControlPlaneHost: spec.get('hostNetwork').value === true && (isStatic || prefersControlPlane(spec)),
    pod: { workload, container },
    wiring: podWiring(container, spec, args, isStatic),
    problems:
      first && program !== undefined && first.text !== program
        ? [
            {
              code: 'joined-program',
              args: {},
              values: [first.text],
              severity: 'error',
              at: first.at,
              message: 'The program and its flags are in one item, so no program of that name is found.',
              remedy: 'Give each word its own list item.',
            },
          ]
        : [],
    gaps:
      program === undefined && image.build === 'stock' && !(published && first)
        ? [
            {
              code: 'entrypoint',
              what: `the entrypoint of ${reference}`,
              why: 'the container has no command; the official image needs command: [kube-scheduler]',
            },
          ]
        : [],
  };
  return [launch];
}

const recognise = (survey: Survey) =>
  survey.workloads.flatMap((workload) =>
    workload.spec.get('containers').items.flatMap((container) => recogniseContainer(workload, container, survey)),
  );

const sitesOf = (survey: Survey, isStatic: boolean) =>
  recognise(survey).flatMap((launch) =>
    isGap(launch) || (launch.pod?.workload.staticPod !== undefined) !== isStatic ? [] : podSite(launch, survey),
  );

/** Pods, static pods and the workloads that make pods. */
export const pod: Distribution = {
  locations: ['/etc/kubelet.d'],
  kubeletFolders: /(^|\/)etc\/kubelet\.d$/,
  // Kubernetes' own registries, their well-known mirrors, and the clouds that rebuild it unchanged.
  stockImages:
    /(^|\/)(registry\.k8s\.io|k8s\.gcr\.io|google[_-]containers|eks-distro\/kubernetes|oss\/kubernetes|k8s\.m\.daocloud\.io)\/kube-scheduler$/,
  recognise,
  targets: {
    deployment: { ...deploymentTarget, sites: (survey) => sitesOf(survey, false) },
    'static-pod': { ...staticPodTarget, sites: (survey) => sitesOf(survey, true) },
  },
};
