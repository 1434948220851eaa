import { Field } from '../documents/field.js';
import { parse } from '../documents/parse.js';
import { own } from '../releases/release.js';
import { hostMount, imageView, mountedView, type FileView } from '../setup/files.js';
import { readImage } from '../setup/image.js';
import type { Launch, Problem } from '../setup/launch.js';
import { kubeconfigFlags, namedArguments, nameOfArgument, overDefaults } from './arguments.js';
import type { Distribution } from './distribution.js';
import { yamlFile, type Target } from './plan.js';

const KUBECONFIG = '/system/secrets/kubernetes/kube-scheduler/kubeconfig';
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

function recognise(scheduler: Field, rival: Field | undefined): Launch {
  const problems: Problem[] = [];
  const given = namedArguments(scheduler.get('extraArgs')).filter((argument) => {
    const name = nameOfArgument(argument);
    if (own(REFUSED, name) === undefined) return true;
    const remedy =
      name === 'config' ? 'Write the configuration inline, under config.' : 'Remove it: Talos supplies the kubeconfig.';
    problems.push({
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
      severity: 'warning',
      at: kubeconfig,
      message,
      remedy: 'Remove it.',
      edits: [{ op: 'remove', at: kubeconfig }],
    });
  }
  if (rival) {
    const message = 'Talos refuses cluster.scheduler beside a KubeSchedulerConfig document.';
    problems.push({ severity: 'error', at: rival, message, remedy: 'Keep one of the two.' });
  }
  const node: FileView = (nodePath) => ({ state: 'unknown', why: 'Talos writes the files of its nodes', nodePath });
  const mounts = [
    hostMount(KUBECONFIG, KUBECONFIG, undefined, undefined, node),
    ...scheduler.get('extraVolumes').items.map((at) => {
      if (at.get('readOnly').exists) {
        const edits = [{ op: 'rename', at: at.get('readOnly'), to: 'readonly' }] as const;
        problems.push({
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
    release: image?.release,
    files: mountedView(mounts, imageView(build === 'stock', mounts, 'Add it to extraVolumes.')),
    ownKubeconfig: KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    givenConfig: { inline: scheduler.get('config') },
    problems,
  };
}

const target: Target = {
  summary: 'A machine config patch with the config inline',
  takes: ['image', 'grants'],
  render(plan) {
    plan.require(['clientConnection', 'kubeconfig'], undefined, 'Talos overwrites it');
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

const KEYS = ['config', 'extraArgs', 'extraVolumes', 'image'];

export const talos: Distribution = {
  recognise: ({ sources }) =>
    sources.flatMap((source) => {
      const roots = /^\W*(cluster"?:|kind: KubeSchedulerConfig\s*$)/m.test(source.text)
        ? parse(source).documents.map((each) => Field.root(each))
        : [];
      const document = roots.find(
        (root) => root.get('kind').text === 'KubeSchedulerConfig' && root.get('apiVersion').text === 'v1alpha1',
      );
      // A machine config, or a patch of one, has no other keys; a chart's values with a `cluster` key have.
      const sections = roots
        .filter((root) =>
          root.entries.every(([key]) => ['version', 'debug', 'persist', 'machine', 'cluster'].includes(key)),
        )
        .map((root) => root.get('cluster', 'scheduler'))
        .filter((section) => KEYS.some((key) => section.get(key).exists));
      return document ? [recognise(document, sections[0])] : sections.map((section) => recognise(section, undefined));
    }),
  targets: { talos: target },
};
