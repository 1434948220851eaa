import { Field, isMapping } from '../../documents/field.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { CONFIG_VERSIONS } from '../../releases/history.js';
import { own } from '../../releases/release.js';
import { hostMount, imageView, mountedView, type FileView } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { kubeconfigFlags, namedArguments, nameOfArgument, overDefaults, settingAt } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { yamlFile, type Target } from '../plan.js';

const KUBECONFIG = '/system/secrets/kubernetes/kube-scheduler/kubeconfig';
const PROGRAM = '/usr/local/bin/kube-scheduler';
const REFUSED = {
  config: '/system/config/kubernetes/kube-scheduler/scheduler-config.yaml',
  ...kubeconfigFlags(KUBECONFIG),
};
const DEFAULTS = {
  ...REFUSED,
  'leader-elect': 'true',
  'bind-address': '127.0.0.1',
  profiling: 'false',
  'tls-min-version': 'VersionTLS13',
  'authentication-tolerate-lookup-failure': 'false',
};

function recognise(scheduler: Field, rival: Field | undefined, { readImage }: Survey): Launch {
  const problems: Problem[] = [];
  const given = namedArguments(scheduler.get('extraArgs')).filter((argument) => {
    const name = nameOfArgument(argument);
    if (own(REFUSED, name) === undefined) return true;
    const remedy =
      name === 'config' ? 'Write the configuration inline, under config.' : 'Remove it: Talos supplies the kubeconfig.';
    problems.push({
      code: 'refused-flag',
      args: { flag: name },
      severity: 'error',
      at: argument.at,
      message: `Talos refuses ${name} in the scheduler's extraArgs.`,
      remedy,
    });
    return false;
  });
  const kubeconfig = scheduler.get('config', 'clientConnection', 'kubeconfig');
  if (kubeconfig.nonEmpty && kubeconfig.text !== KUBECONFIG) {
    const message = `Talos overwrites clientConnection.kubeconfig with ${KUBECONFIG}.`;
    problems.push({
      code: 'overwritten',
      args: { path: 'clientConnection.kubeconfig' },
      values: [kubeconfig.text],
      severity: 'warning',
      at: kubeconfig,
      message,
      remedy: 'Remove it.',
      edits: [{ op: 'remove', at: kubeconfig }],
    });
  }
  if (rival) {
    const message = 'Talos refuses cluster.scheduler beside a KubeSchedulerConfig document.';
    problems.push({
      code: 'two-sections',
      args: {},
      severity: 'error',
      at: rival,
      message,
      remedy: 'Keep one of the two.',
    });
  }
  const node: FileView = (nodePath) => ({ state: 'unknown', why: 'Talos writes the files of its nodes', nodePath });
  const mounts = [
    hostMount(KUBECONFIG, KUBECONFIG, undefined, undefined, node),
    ...scheduler.get('extraVolumes').items.map((at) => {
      if (at.get('readOnly').exists) {
        const edits = [{ op: 'rename', at: at.get('readOnly'), to: 'readonly' }] as const;
        problems.push({
          code: 'unknown-key',
          args: { key: 'readOnly' },
          severity: 'error',
          at: at.get('readOnly'),
          message: 'Talos has no key readOnly.',
          remedy: 'Write readonly.',
          edits,
        });
      }
      return hostMount(at.get('mountPath').text ?? '', at.get('hostPath').text ?? '', undefined, at, node);
    }),
  ];
  const reference = scheduler.get('image').nonEmpty;
  const image = reference === undefined ? undefined : readImage(reference);
  const build = image?.build ?? 'stock';
  return {
    name: 'Talos control plane',
    distribution: 'talos',
    title: 'Talos',
    at: scheduler,
    args: overDefaults(DEFAULTS, given, scheduler),
    build,
    image,
    program: PROGRAM,
    imageAt: scheduler.get('image'),
    release: image?.release,
    // Talos writes the config as v1.
    releases: scheduler.get('config').exists ? CONFIG_VERSIONS.v1 : undefined,
    files: mountedView(mounts, imageView(build === 'stock', mounts, 'Add it to extraVolumes.')),
    ownKubeconfig: KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    clusterDomain: settingAt(scheduler.parent?.get('network', 'dnsDomain')),
    givenConfig: { inline: scheduler.get('config') },
    problems,
  };
}

const target: Target = {
  summary: 'A machine config patch with the config inline',
  takes: ['image', 'grants'],
  render(plan) {
    plan.require(['clientConnection', 'kubeconfig'], undefined, 'Talos overwrites it');
    const binary = plan.contents?.binary ?? PROGRAM;
    if (binary !== PROGRAM)
      plan.notes.push(
        `Talos starts ${PROGRAM}, and this image has ${binary}: build an image that has it at the first path.`,
      );
    const scheduler = {
      image: plan.options.image,
      config: plan.config.value,
      extraArgs: plan.electionOff ? { 'leader-elect': 'false' } : undefined,
    };
    return plan.withUserRbac({
      files: [yamlFile('talos-patch.yaml', { cluster: { scheduler } })],
      steps: [
        'Patch each control plane node; Talos restarts the scheduler by itself: talosctl --nodes NODE patch machineconfig --patch @talos-patch.yaml',
      ],
    });
  },
};

const SCHEDULER_KEYS = ['config', 'extraArgs', 'extraVolumes', 'image', 'env', 'resources'];
/** `sops` is what that tool adds to a file that it has encrypted. */
const ROOT_KEYS = ['version', 'debug', 'persist', 'machine', 'cluster', 'sops'];

/** The scheduler section of a machine config or of a patch to one. A chart's values with a `cluster` key have other keys. */
function sectionOf(root: Field): Field[] {
  const section = root.get('cluster', 'scheduler');
  const hasOnly = (field: Field, keys: readonly string[]) => field.entries.every(([key]) => keys.includes(key));
  const isMachineConfig = root.get('version').text === 'v1alpha1' && root.get('machine').exists;
  const isPatch =
    hasOnly(root, ROOT_KEYS) &&
    (root.get('machine').exists || hasOnly(section, SCHEDULER_KEYS)) &&
    !isMapping(section.get('image').value);
  return (isMachineConfig || isPatch) && SCHEDULER_KEYS.some((key) => section.get(key).exists) ? [section] : [];
}

export const talos: Distribution = {
  recognise: (survey) =>
    survey.sources.flatMap((source) => {
      if (firstRoot(source).get('items').exists) return [];
      if (!/cluster(?<=^\W*cluster)"?:|kind: KubeSchedulerConfig\s*$/m.test(source.text)) return [];
      const roots = parse(source).documents.map((each) => Field.root(each));
      const document = roots.find(
        (root) => root.get('kind').text === 'KubeSchedulerConfig' && root.get('apiVersion').text === 'v1alpha1',
      );
      const sections = roots.flatMap(sectionOf);
      return document
        ? [recognise(document, sections[0], survey)]
        : sections.map((section) => recognise(section, undefined, survey));
    }),
  targets: { talos: target },
  stockImages: /(^|\/)siderolabs\/kube-scheduler$/,
};
