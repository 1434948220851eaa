// The static pod that RKE2 writes for its scheduler, after rancher/rke2's pkg/podtemplate.
import { escapeRegExp } from 'es-toolkit/string';
import posix from 'path-browserify';
import type { KubeObject } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import type { Argument } from '../../setup/argv.js';
import { hostMount, imageView, isWithin, mountedView, type FileView } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { CONTROL_PLANE_LABELS, nameOfArgument } from '../arguments.js';
import { EXTRA_MOUNT, type ServerSettings } from './settings.js';

const pathIn = ({ text }: Argument) => /^--[^=]+=(\/.*)$/s.exec(text)?.[1] ?? [];

/** `host:container`, and then `ro` or `rw`, or two more fields of which the last is a hostPath type. */
const isMount = ({ text }: Argument) => /^[^:]*:[^:]*(:r[ow]|:[^:]*:[^:]*)?$/i.test(text);

const skipped = ({ at }: Argument): Problem => ({
  code: 'mount-skipped',
  args: { key: EXTRA_MOUNT },
  severity: 'warning',
  at,
  message: 'RKE2 cannot read this mount, and starts the scheduler without it.',
  remedy: 'Write it as HOST:CONTAINER or HOST:CONTAINER:ro.',
});

/** The files that the kubeconfig of `--kubeconfig` names. */
function certificatesOf(args: readonly Argument[], dataDir: string, node: FileView): string[] {
  const named = args
    .filter((argument) => nameOfArgument(argument) === 'kubeconfig')
    .flatMap(pathIn)
    .flatMap((path) => {
      const lookup = node(path, 'kubeconfig');
      return lookup.state === 'found' ? firstRoot(lookup.source).leaves : [];
    })
    .filter(({ key }) => /^(certificate-authority|client-(certificate|key))$/.test(String(key)))
    .flatMap(({ nonEmpty }) => nonEmpty ?? []);
  const own = ['server-ca.crt', 'client-scheduler.crt', 'client-scheduler.key'];
  return [...named, ...own.map((name) => posix.join(dataDir, 'server/tls', name))];
}

/** RKE2 gives each of its pods a hash of the files that it mounts, so that a change restarts it. */
export const isRke2Pod = ({ field }: KubeObject): boolean =>
  field.get('spec', 'containers').named('kube-scheduler')?.get('env').named('FILE_HASH') !== undefined;

function isWrittenByRke2({ pod, primary }: Launch): boolean {
  const object = pod?.workload.object;
  if (object?.kind !== 'Pod' || !(primary || object.name === 'kube-scheduler')) return false;
  return isRke2Pod(object) || posix.dirname(object.field.document.source.path ?? '').endsWith('/agent/pod-manifests');
}

/** What a launch has because RKE2 runs the scheduler in a pod. `isPartial` says that some settings may be unseen. */
export function rke2Pod(
  settings: ServerSettings,
  args: readonly Argument[],
  dataDir: string,
  node: FileView,
  isPartial: boolean,
): Pick<Launch, 'files' | 'mounts' | 'podLabels' | 'probedPort' | 'generation' | 'problems'> {
  const written = settings.list(EXTRA_MOUNT);
  const mounts = written.filter(isMount).map(({ text, at }) => {
    const [hostPath = '', path = '', , type] = text.split(':');
    return hostMount(path, hostPath, type, at, node);
  });
  const unread = written.filter((mount) => !isMount(mount));
  // Each file that a flag names is mounted if the node has it, also inside an extra mount.
  const named = [...args.flatMap(pathIn), ...certificatesOf(args, dataDir, node)];
  const automatic = named
    .filter((path) => !mounts.some((mount) => isWithin(mount.path, path)) || node(path, 'other').state === 'found')
    .map((path) => hostMount(path, path, undefined, undefined, node));
  const remedy = `RKE2 mounts only files that a flag names: add it to ${EXTRA_MOUNT}.`;
  const unmounted: FileView = unread.some(({ text }) => hasPlaceholder(text))
    ? () => ({ state: 'unknown', why: `an item of ${EXTRA_MOUNT} is a placeholder` })
    : imageView(!settings.isSet('kube-scheduler-image'), [...automatic, ...mounts], remedy);
  const created = `${escapeRegExp(dataDir)}/server/(db/etcd/name|tls/kube-scheduler/[^/]+)`;
  return {
    files: mountedView([...automatic, ...mounts], unmounted),
    mounts,
    podLabels: CONTROL_PLANE_LABELS,
    // control-plane-probe-configuration sets only the probes' times and thresholds.
    probedPort: DEFAULT_PORT,
    generation: {
      wrote: isWrittenByRke2,
      when: 'the next start of rke2-server',
      rewrite: 'Restart the server: systemctl restart rke2-server.',
      otherwise:
        'RKE2 keeps only what its settings say: see kube-scheduler-extra-env, kube-scheduler-image and control-plane-resource-requests.',
      ownFlags: /^tls-(cert|private-key)-file$/,
      ownMounts: new RegExp(`^(${[created, ...named.map(escapeRegExp)].join('|')})$`),
      isPartial,
    },
    problems: unread.filter(({ text }) => !hasPlaceholder(text)).map(skipped),
  };
}
