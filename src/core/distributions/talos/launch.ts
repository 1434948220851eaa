// The static pod that Talos makes of a machine config, after its controllers in machined/pkg/controllers/k8s.
import { isWritten } from '../../documents/edit.js';
import { isList, type Field } from '../../documents/field.js';
import { CONFIG_VERSIONS } from '../../releases/history.js';
import { expandReferences, type Argument } from '../../setup/argv.js';
import { hostMount, imageView, mountedView, type FileView } from '../../setup/files.js';
import type { Generation, Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { kubeconfigFlags, ownArguments, settingAt } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { judgeConfig, judgeVolumes, refusalsOf } from './judge.js';
import { isBefore, refusal, settingsOf, type Machine } from './machine.js';
import { wiringOf, type AddPatch } from './wiring.js';

export const PROGRAM = '/usr/local/bin/kube-scheduler';
const [SECRETS, CONFIGS] = ['/system/secrets/kubernetes/kube-scheduler', '/system/config/kubernetes/kube-scheduler'];
const KUBECONFIG = `${SECRETS}/kubeconfig`;
const REFUSED = ['config', ...Object.keys(kubeconfigFlags(KUBECONFIG))];
const DEFAULTS = {
  config: `${CONFIGS}/scheduler-config.yaml`,
  'authentication-kubeconfig': KUBECONFIG,
  'authorization-kubeconfig': KUBECONFIG,
  'authentication-tolerate-lookup-failure': 'false',
  'bind-address': '127.0.0.1',
  'leader-elect': 'true',
  profiling: 'false',
  'tls-min-version': 'VersionTLS13',
};

/** In a JSON patch, a value goes only with its operation. */
const entryOf = (at: Field) => (at.key === 'value' && at.parent?.get('op').exists ? at.parent : at);

function argumentsOf(machine: Machine, at: Field): Argument[] {
  const settings = settingsOf(machine);
  const given = settings.get('extraArgs').entries.filter(([name]) => !REFUSED.includes(name));
  const defaults = Object.entries(DEFAULTS).filter(([name]) => !given.some(([other]) => other === name));
  const variable = (name: string) => settings.get('env', name).scalar ?? (name === 'POD_IP' ? null : undefined);
  const own = given.flatMap(([name, field]) => {
    // From 1.13 on, an empty value takes the flag away.
    const values = isList(field.value) ? field.items : field.scalar || isBefore(machine, 13) ? [field] : [];
    return values.map((value) => ({
      ...expandReferences(`--${name}=${value.scalar ?? ''}`, variable),
      at: value,
      entry: entryOf(value),
    }));
  });
  return [...ownArguments(Object.fromEntries(defaults), at), ...own];
}

/** The pod's own address, or one of IPv4 or IPv6 that is neither localhost nor the wildcard. */
const UNPROBED_ADDRESS = /^(\$\(POD_IP\)|(?!0\.0\.0\.0$|127\.0\.0\.1$)\d+(\.\d+){3}|[1-9a-f][\da-f]*:[\da-f:]+)$/i;

function judgeSettings(settings: Field): Problem[] {
  const problems = REFUSED.flatMap((flag): Problem[] => {
    const at = settings.get('extraArgs', flag);
    const remedy =
      flag === 'config' ? 'Write the configuration inline, under config.' : 'Remove it: Talos supplies the kubeconfig.';
    const problem = refusal('refused-flag', at, `Talos refuses ${flag} in the scheduler's extraArgs.`, remedy);
    return at.value === undefined ? [] : [{ ...problem, args: { flag } }];
  });
  const kubeconfig = settings.get('config', 'clientConnection', 'kubeconfig');
  if (kubeconfig.nonEmpty && kubeconfig.text !== KUBECONFIG) {
    const message = `Talos overwrites clientConnection.kubeconfig with ${KUBECONFIG}.`;
    problems.push({
      ...refusal('overwritten', kubeconfig, message, 'Remove it.'),
      args: { path: 'clientConnection.kubeconfig' },
      values: [kubeconfig.text],
      severity: 'warning',
      edits: [{ op: 'remove', at: entryOf(kubeconfig) }],
    });
  }
  const address = settings.get('extraArgs', 'bind-address');
  if (UNPROBED_ADDRESS.test(address.text ?? '')) {
    const message =
      'The scheduler listens only on this address, but Talos probes localhost, so the kubelet keeps restarting it.';
    const remedy = 'Use 0.0.0.0, and limit who may reach it with the ingress firewall.';
    problems.push({ ...refusal('unprobed-address', address, message, remedy), signal: 'probe' });
  }
  return problems;
}

const GENERATION: Generation = {
  wrote: ({ args, pod }) =>
    pod?.workload.staticPod !== undefined && args.some(({ text }) => text === `--config=${DEFAULTS.config}`),
  when: 'the next talosctl apply-config',
  rewrite: 'Apply the machine config to each control plane node; Talos restarts the scheduler by itself.',
  otherwise: "Talos has no setting for it in the scheduler's pod.",
  // Talos 1.14 adds these, since it makes the root file system read-only.
  ownMounts: /^\/(tmp|var\/run\/kubernetes)$/,
};

export function launchOf(machine: Machine, at: Field, add: AddPatch, { readImage }: Survey): Launch {
  const settings = settingsOf(machine);
  const node: FileView = (nodePath) => ({ state: 'unknown', why: 'Talos writes the files of its nodes', nodePath });
  const mounts = [
    ...[SECRETS, CONFIGS].map((path) => hostMount(path, path, undefined, undefined, node)),
    ...settings
      .get('extraVolumes')
      .items.map((each) =>
        hostMount(each.get('mountPath').text ?? '', each.get('hostPath').text ?? '', undefined, each, node),
      ),
  ];
  const howToMount = machine.document
    ? 'A KubeSchedulerConfig document mounts nothing: use cluster.scheduler in its place, with extraVolumes.'
    : 'Add it to extraVolumes.';
  const imageAt = settings.get('image');
  const image = imageAt.nonEmpty === undefined ? undefined : readImage(imageAt.nonEmpty);
  const build = image?.build ?? 'stock';
  const { config, problems } = judgeConfig(machine);
  return {
    name: 'Talos control plane',
    distribution: 'talos',
    title: 'Talos',
    at,
    args: argumentsOf(machine, at),
    build,
    image,
    program: PROGRAM,
    imageAt: isWritten(imageAt) ? imageAt : undefined,
    release: image?.release,
    // Talos writes the config as v1.
    releases: config.exists ? CONFIG_VERSIONS.v1 : undefined,
    files: mountedView(mounts, imageView(build === 'stock', mounts, howToMount)),
    mounts,
    ownKubeconfig: KUBECONFIG,
    primary: true,
    onControlPlaneHost: true,
    clusterDomain: settingAt(machine.main.get('cluster', 'network', 'dnsDomain')),
    givenConfig: { inline: config },
    probedPort: DEFAULT_PORT,
    wiring: wiringOf(machine, add),
    generation: { ...GENERATION, isPartial: !machine.isWhole },
    problems: [...refusalsOf(machine), ...judgeSettings(settings), ...judgeVolumes(settings), ...problems],
    gaps: machine.gaps,
  };
}
