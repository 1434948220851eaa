// What kubeadm writes without a word, and the kubelet then refuses or the user did not mean.
import { formatPath, type Field } from '../../documents/field.js';
import { didYouMean } from '../../documents/suggest.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { nameOfArgument } from '../arguments.js';
import { isKubeadmsOwn, KUBEADM_KUBECONFIG } from './manifest.js';
import type { PatchFolder } from './patches/files.js';
import { problemAt } from './section-problems.js';

const PATH_TYPES = ['DirectoryOrCreate', 'Directory', 'FileOrCreate', 'File', 'Socket', 'CharDevice', 'BlockDevice'];

const refusal = (at: Field, cause: string, remedy: string): Problem =>
  problemAt(at, 'pod-refused', `kubeadm writes the pod, but the kubelet refuses it: ${cause}.`, remedy);

/** A value of another type is refused by kubeadm already. */
const isEmpty = ({ exists, text }: Field) => !exists || text === '';

function* judgeVolume(volume: Field): Generator<Problem> {
  const [name, hostPath] = [volume.get('name'), volume.get('hostPath')];
  const [path, type] = [hostPath.get('path'), hostPath.get('type')];
  if (isEmpty(name) || !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name.text ?? 'a'))
    yield refusal(name, "a volume's name is missing or no DNS label", 'Use lower-case letters, digits and dashes.');
  if (hostPath.exists && isEmpty(path)) yield refusal(path, 'a volume has no path on the node', 'Give it one.');
  if (type.nonEmpty && !PATH_TYPES.includes(type.nonEmpty)) {
    const remedy = `Use File or Directory.${didYouMean(type.nonEmpty, PATH_TYPES)}`;
    yield refusal(type, `${type.nonEmpty} is no type of a hostPath`, remedy);
  }
}

function* judgeContainer(container: Field, volumes: Field): Generator<Problem> {
  const name = container.get('name');
  if (isEmpty(container.get('image'))) {
    const remedy =
      "To change the scheduler's container, call it kube-scheduler, and use a strategic patch: a merge patch replaces the whole list.";
    yield refusal(name, `after the patches, the container ${name.text ?? ''} has no image`, remedy);
  }
  const paths = new Map<string, Field>();
  for (const mount of container.get('volumeMounts').items) {
    const [path, volume] = [mount.get('mountPath'), mount.get('name')];
    const earlier = paths.get(path.text ?? '');
    paths.set(path.text ?? '', path);
    if (isEmpty(path)) yield refusal(path, 'a mount has no mountPath', 'Give it one.');
    else if (earlier && path.text)
      yield refusal(
        isKubeadmsOwn(path) ? earlier : path,
        `two volumes are mounted at ${path.text}`,
        'Keep one of them.',
      );
    if (volume.nonEmpty && !volumes.named(volume.nonEmpty)) {
      const remedy = 'Add it to spec.volumes, by a strategic patch: a merge patch replaces the whole list.';
      yield refusal(isKubeadmsOwn(volume) ? volumes : volume, `no volume is called ${volume.nonEmpty}`, remedy);
    }
  }
}

export function judgePod(pod: Field): Problem[] {
  const volumes = pod.get('spec', 'volumes');
  return [
    ...volumes.items.flatMap((volume) => [...judgeVolume(volume)]),
    ...pod.get('spec', 'containers').items.flatMap((container) => [...judgeContainer(container, volumes)]),
  ];
}

/** `at` is the name of the volume. */
export function ownVolumeReplaced(at: Field, freeName: string): Problem {
  const message = `A volume called kubeconfig replaces kubeadm's own, so ${KUBEADM_KUBECONFIG} is not mounted, and the scheduler exits.`;
  const edits = [{ op: 'set', at, value: freeName }] as const;
  return problemAt(at, 'own-volume-replaced', message, 'Give it another name.', { edits, signal: 'file-missing' });
}

/** The user's flags that are lost where a patch gives a whole new command. */
export function droppedFlags(written: Iterable<Argument>, args: readonly Argument[], command: Field): Problem[] {
  const kept = new Set(args.map(nameOfArgument));
  const flags = [...written].filter((flag) => !flag.byDistribution).map(nameOfArgument);
  const lost = flags.filter((name) => !kept.has(name));
  if (!lost.length || isKubeadmsOwn(command)) return [];
  const message = `This patch replaces the whole command, so the scheduler does not get ${lost.map((name) => `--${name}`).join(', ')} from extraArgs.`;
  const remedy = 'Repeat them here. To add a flag and keep the rest, use extraArgs.';
  return [problemAt(command, 'flags-dropped', message, remedy, { severity: 'warning', args: { flags: lost } })];
}

/** `directories` are where each command that writes the pod is told its patches, or would be. */
export function patchesLeftOut(directories: readonly Field[], patches: PatchFolder | undefined): Problem[] {
  const named = directories.find(({ nonEmpty }) => nonEmpty)?.nonEmpty;
  if (!named || !patches?.files.length) return [];
  return directories.flatMap((at) => {
    if (at.nonEmpty) return [];
    const message = `${formatPath(at.path)} is not set here, so a pod that kubeadm writes from these settings lacks the scheduler's patches.`;
    const edits = [{ op: 'set', at, value: named }] as const;
    return problemAt(at, 'patches-left-out', message, `Set it to ${named}.`, { severity: 'warning', edits });
  });
}
