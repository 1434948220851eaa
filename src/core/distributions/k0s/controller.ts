// The scheduler that `k0s controller` starts, whatever tool runs that command.
import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { minorOf } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import { isWithin, normalPath, withCreatedFiles, type FileView } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import { kubeconfigFlags, nameOfArgument, overDefaults, ownArguments, settingAt, valuesOfFlag } from '../arguments.js';
import type { Plan } from '../plan.js';
import { RAW_ARGS_SINCE, type ClusterConfig } from './cluster-config.js';
import { disablesScheduler, isSwitchedOn } from './command-line.js';

export const DATA_DIR = '/var/lib/k0s';
export const KUBECONFIG = 'pki/scheduler.conf';
export const OWN_CONFIG = '/etc/k0s/k0s.yaml';
export const SCHEDULER_CONFIG = '/etc/k0s/scheduler-config.yaml';
/** Before this release, only `--single` turned the election off. */
const STORAGE_DECIDES_SINCE = 33;

export interface K0sController {
  readonly name: string;
  readonly config: ClusterConfig;
  /** The flags of k0s. */
  readonly command: readonly Argument[];
  readonly files: FileView;
  readonly release?: string;
  /** Where no flag names it. */
  readonly dataDir?: string;
  /** Kine's data source, or `etcd`, where a tool overwrites `spec.storage`. */
  readonly dataSource?: string;
}

export const dataDirOf = ({ command, dataDir = DATA_DIR }: Pick<K0sController, 'command' | 'dataDir'>): string =>
  valuesOfFlag(command, '--data-dir').at(-1)?.text ?? dataDir;

/** The value of the scheduler's `--config`. */
export const configPathOf = ({ extraArgs, rawArgs }: ClusterConfig): string | undefined =>
  valuesOfFlag([...extraArgs, ...rawArgs], '--config').at(-1)?.text;

/** No other controller can join one whose data is in SQLite or in an embedded NATS. */
function isAlone({ config, command, release, dataSource }: K0sController): boolean {
  if (isSwitchedOn(command, '--single')) return true;
  if (release && minorOf(release) < STORAGE_DECIDES_SINCE) return false;
  const isKine = config.get('storage', 'type').text === 'kine';
  const source = dataSource ?? (isKine ? (config.get('storage', 'kine', 'dataSource').text ?? '') : 'etcd');
  return /^(sqlite:|$|nats:(?!.*[?&]noEmbed))/.test(source);
}

const electionOverwritten = (at: Field): Problem => ({
  code: 'overwritten',
  args: { flag: 'leader-elect' },
  values: [at.text],
  severity: 'info',
  at,
  message: 'k0s overwrites --leader-elect with false, since no other controller can join this one.',
  remedy: 'Remove it.',
});

/** A gap stands for settings that no scheduler gets. */
export function controllerLaunch(controller: K0sController): Launch | Gap | undefined {
  const { name, config, command, release } = controller;
  if (disablesScheduler(command)) {
    const why = 'k0s starts no scheduler, since --disable-components names kube-scheduler';
    return config.hasSettings ? { code: 'disabled', what: `the scheduler settings of ${name}`, why } : undefined;
  }
  const at = config.get('scheduler');
  const written = dataDirOf(controller);
  const dataDir = normalPath(written);
  const kubeconfig = posix.join(dataDir, KUBECONFIG);
  const defaults = {
    ...kubeconfigFlags(kubeconfig),
    'bind-address': '127.0.0.1',
    'leader-elect': 'true',
    profiling: 'false',
  };
  const given = overDefaults(defaults, config.extraArgs, at);
  // This beats extraArgs, but not rawArgs.
  const [forced] = isAlone(controller) ? ownArguments({ 'leader-elect': 'false' }, at) : [];
  const replaced = forced && given.find((each) => nameOfArgument(each) === 'leader-elect' && each.text !== forced.text);
  const args = given.map((each) => (forced && each === replaced ? forced : each));
  const isKnown = !hasPlaceholder(written);
  return {
    name,
    distribution: 'k0s',
    title: 'k0s',
    at,
    args: [...args, ...config.gates, ...config.rawArgs],
    build: 'stock',
    release,
    releases: config.rawArgs.length ? { since: RAW_ARGS_SINCE } : undefined,
    files: withCreatedFiles(controller.files, 'k0s', (path) => isWithin(posix.dirname(kubeconfig), path)),
    workingDirectory: isKnown ? dataDir : undefined,
    ownKubeconfig: isKnown ? kubeconfig : undefined,
    primary: true,
    onControlPlaneHost: true,
    isProcess: true,
    clusterDomain: settingAt(config.get('network', 'clusterDomain')),
    wiring: config.wiring,
    problems: [...config.problems(release), ...(replaced?.entry ? [electionOverwritten(replaced.entry)] : [])],
  };
}

/** Completes a plan for a controller's scheduler, and gives the edits that pass it a new config. */
export function passConfig(plan: Plan, launch: Launch, path: string | undefined): readonly Edit[] {
  if (launch.ownKubeconfig) plan.useKubeconfig(launch.ownKubeconfig);
  return path === undefined ? [] : (launch.wiring?.flag('config', path).edits ?? []);
}
