// The scheduler of each distro that vcluster can start beside its syncer. k0s went in v0.26, and k3s in v0.33.
import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { embeddedSource } from '../../documents/source.js';
import { editsToward } from '../../documents/toward.js';
import { releaseIn } from '../../releases/version.js';
import { innermostCommand, type Argument } from '../../setup/argv.js';
import type { FileView } from '../../setup/files.js';
import type { Launch, Wiring } from '../../setup/launch.js';
import { isGap, type Gap } from '../../statement.js';
import { kubeconfigFlags, nameOfArgument, overDefaults, valuesOfFlag } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { ClusterConfig } from '../k0s/cluster-config.js';
import { disablesScheduler, isSwitchedOn, itemsOfFlag, wordsOfList } from '../k0s/command-line.js';
import { controllerLaunch } from '../k0s/controller.js';
import { kubeconfigUnder, schedulerArguments } from '../rancher/server.js';
import type { VclusterValues } from './values.js';

type DistroSettings = Pick<Launch, 'at' | 'args' | 'build'> &
  Pick<Launch, 'release' | 'likelyRelease' | 'ownKubeconfig' | 'workingDirectory' | 'wiring' | 'problems'>;

export interface DistroScheduler extends DistroSettings {
  /** Whether the user's own command starts a scheduler, where that decides it. */
  readonly isStarted?: boolean;
}

const K8S_PROGRAM = /^\/(binaries|var\/lib\/vcluster\/bin)\/kube-scheduler$|^kube-scheduler$/;

function wiringOf(extraArgs: Field): Wiring {
  return {
    flag(name, value) {
      const text = `--${name}=${value}`;
      const [first, ...rest] = itemsOfFlag(extraArgs, name);
      const set: Edit[] = first ? editsToward(first, text) : [{ op: 'append', at: extraArgs, value: text }];
      return {
        summary: `Pass ${text} in ${formatPath(extraArgs.path.slice(-5))}`,
        edits: [...set, ...rest.map((at): Edit => ({ op: 'remove', at }))],
      };
    },
  };
}

/** A distro's image is stock under its own name, in any registry. */
function imageIn(distro: Field, name: string): Pick<Launch, 'build' | 'release'> {
  const repository = distro.get('image', 'repository').nonEmpty ?? name;
  return {
    build: posix.basename(repository) === name ? 'stock' : 'unknown',
    release: releaseIn(distro.get('image', 'tag').scalar),
  };
}

function k8sImage(
  k8s: Field,
  { isRendered }: VclusterValues,
  { readImage }: Survey,
): Pick<Launch, 'build' | 'release' | 'likelyRelease'> {
  const version = releaseIn(k8s.get('version').scalar);
  const image = k8s.get('scheduler', 'image');
  if (!image.exists) {
    const { build, release } = imageIn(k8s, 'kubernetes');
    return { build, release: k8s.get('version').nonEmpty ? version : release };
  }
  // Before v0.25 the scheduler had an image of its own, whose default tag gave way to the host cluster's version.
  const [repository = 'kube-scheduler', tag] = [image.get('repository').nonEmpty, image.get('tag').scalar];
  const isStock = repository === 'kube-scheduler';
  const { build, release } = readImage(`${isStock ? 'registry.k8s.io/' : ''}${repository}:${tag ?? 'latest'}`);
  return isRendered && isStock
    ? { build, release: version, likelyRelease: release }
    : { build, release: tag ? release : version };
}

/** Before v0.27, one replica ran without an election. */
function elects({ root, chartVersion }: VclusterValues): boolean {
  const minor = /^v?0\.(\d+)\./.exec(chartVersion ?? '')?.[1];
  const isOld = minor ? Number(minor) < 27 : root.get('controlPlane', 'distro', 'k8s', 'scheduler', 'image').exists;
  return !isOld || (root.get('controlPlane', 'statefulSet', 'highAvailability', 'replicas').number ?? 1) > 1;
}

export function k8sScheduler(values: VclusterValues, dataDir: string, survey: Survey): DistroScheduler | Gap {
  const k8s = values.root.get('controlPlane', 'distro', 'k8s');
  const at = k8s.get('scheduler');
  const [command, extraArgs] = [wordsOfList(at.get('command')), wordsOfList(at.get('extraArgs'))];
  const ownKubeconfig = posix.join(dataDir, 'pki/scheduler.conf');
  const common = {
    at,
    ownKubeconfig,
    workingDirectory: dataDir,
    wiring: wiringOf(at.get('extraArgs')),
    ...k8sImage(k8s, values, survey),
  };
  if (!command.length) {
    const defaults = {
      ...kubeconfigFlags(ownKubeconfig),
      'bind-address': '127.0.0.1',
      'leader-elect': String(elects(values)),
    };
    return { ...common, args: overDefaults(defaults, extraArgs, at) };
  }
  // A command takes the place of all of vcluster's flags, and loses those that extraArgs repeats.
  const replaced = new Set(extraArgs.filter(({ text }) => text.startsWith('--')).map(nameOfArgument));
  const kept = command.filter((word) => !word.text.startsWith('--') || !replaced.has(nameOfArgument(word)));
  const [program, ...args] = innermostCommand([...kept, ...extraArgs], () => undefined) ?? [];
  if (!program || posix.basename(program.text) !== 'kube-scheduler')
    return {
      code: 'script',
      what: `the scheduler of ${values.name}`,
      why: 'its command does not plainly start kube-scheduler',
    };
  return {
    ...common,
    args,
    ...(K8S_PROGRAM.test(program.text) ? {} : { build: 'unknown', release: undefined, likelyRelease: common.release }),
  };
}

export function k3sScheduler({ root }: VclusterValues): DistroScheduler {
  const k3s = root.get('controlPlane', 'distro', 'k3s');
  const command = wordsOfList(k3s.get('command'));
  const words = [...command, ...wordsOfList(k3s.get('extraArgs'))];
  // An item that holds only the value cannot be removed by itself.
  const given = valuesOfFlag(words, '--kube-scheduler-arg').map((word): Argument =>
    word.entry?.text === word.text ? { ...word, entry: undefined } : word,
  );
  const dataDir =
    valuesOfFlag(words, '--data-dir', '-d').at(-1)?.text ?? (command.length ? '/var/lib/rancher/k3s' : '/data');
  const ownKubeconfig = kubeconfigUnder(dataDir);
  const store = root.get('controlPlane', 'backingStore');
  const isShared =
    [
      store.get('etcd', 'embedded'),
      store.get('etcd', 'deploy'),
      store.get('etcd', 'external'),
      store.get('database', 'external'),
    ].some((each) => each.get('enabled').value === true) || valuesOfFlag(words, '--datastore-endpoint').length > 0;
  const defaults = {
    ...kubeconfigFlags(ownKubeconfig),
    'bind-address': '127.0.0.1',
    profiling: 'false',
    ...(isShared ? {} : { 'leader-elect': 'false' }),
  };
  const at = given[0]?.at ?? k3s;
  const isDisabled = isSwitchedOn(words, '--disable-scheduler');
  const isStarted = command.length || isDisabled ? !isDisabled : undefined;
  return { at, args: schedulerArguments(defaults, given, at), ownKubeconfig, isStarted, ...imageIn(k3s, 'k3s') };
}

export function k0sScheduler({ root, name }: VclusterValues, files: FileView): DistroScheduler | Gap | undefined {
  const k0s = root.get('controlPlane', 'distro', 'k0s');
  const own = wordsOfList(k0s.get('command'));
  const command = [...own, ...wordsOfList(k0s.get('extraArgs'))];
  const source = k0s.get('config').nonEmpty ? embeddedSource(k0s.get('config')) : undefined;
  if (source && parse(source).problems.length) {
    const gap = { code: 'scheduler-template', what: `the k0s config of ${name}`, why: 'it is a template, or no YAML' };
    return /scheduler:|featureGates:/.test(source.text) ? gap : undefined;
  }
  const config = new ClusterConfig(source ? firstRoot(source) : k0s.get('config'));
  const { build, release } = imageIn(k0s, 'k0s');
  const launch = controllerLaunch({
    name,
    config,
    command,
    files,
    release,
    dataDir: own.length ? undefined : '/data/k0s',
  });
  if (!launch || isGap(launch)) return launch;
  // A config of the user's replaces all of vcluster's, so none is begun for one flag.
  return {
    ...launch,
    build,
    wiring: source && launch.wiring,
    isStarted: own.length ? !disablesScheduler(command) : undefined,
  };
}
