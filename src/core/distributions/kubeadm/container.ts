// What the scheduler's container in kubeadm's pod is given.
import { composedList } from '../../documents/composed.js';
import type { Field } from '../../documents/field.js';
import { Inventory } from '../../documents/objects.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { expandReferences, innermostCommand, type Argument } from '../../setup/argv.js';
import { hostMount, type FileView, type Mount } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import { volumeMounts } from '../../setup/volumes.js';
import { variablesOf, type Workload } from '../../setup/workload.js';
import type { Survey } from '../distribution.js';
import { isKubeadmsOwn, KUBEADM_KUBECONFIG } from './manifest.js';

const [NAME, NAMESPACE] = ['kube-scheduler', 'kube-system'];

export function schedulerIn(pod: Field): NonNullable<Launch['pod']> {
  const spec = pod.get('spec');
  const workload: Workload = {
    object: { field: pod, apiVersion: 'v1', group: '', kind: 'Pod', name: NAME, namespace: NAMESPACE },
    spec,
    namespace: NAMESPACE,
    account: 'default',
    accountAt: spec.get('serviceAccountName'),
    user: serviceAccountUser(NAMESPACE, 'default'),
    staticPod: { inKubeletFolder: true, assumes: [] },
  };
  return { workload, container: spec.get('containers').named(NAME) ?? spec.get('containers', 0) };
}

/** A word that a JSON patch adds goes with its whole operation. */
function entryOf(word: Field): Field | undefined {
  if (word.key !== 'value') return word;
  return word.parent?.get('op').text === 'add' ? word.parent : undefined;
}

/** `flags` are the words that kubeadm wrote. */
export function argumentsOf(
  container: Field,
  workload: Workload,
  flags: ReadonlyMap<Field, Argument>,
  survey: Survey | undefined,
): readonly Argument[] {
  const variables = variablesOf(container, workload, survey?.inventory ?? new Inventory([]));
  const words = [...container.get('command').items, ...container.get('args').items].map((at): Argument => {
    const word = flags.get(at) ?? { text: at.scalar ?? '', at, entry: entryOf(at) };
    return word.text.includes('$') ? { ...word, ...expandReferences(word.text, variables) } : word;
  });
  const argv = innermostCommand(words, variables) ?? [];
  return argv[0]?.text.startsWith('-') ? argv : argv.slice(1);
}

export function mountsOf(
  container: Field,
  { spec, namespace }: Workload,
  node: FileView,
  survey: Survey | undefined,
): Mount[] {
  const [mounts, volumes] = [container.get('volumeMounts'), spec.get('volumes')];
  const sources = { inventory: survey?.inventory ?? new Inventory([]), namespace, node };
  return mounts.items.flatMap((mount) =>
    isKubeadmsOwn(mount) &&
    mount.get('name').text === 'kubeconfig' &&
    volumes.named('kubeconfig')?.get('hostPath', 'path').text === KUBEADM_KUBECONFIG
      ? hostMount(mount.get('mountPath').text ?? '', KUBEADM_KUBECONFIG, 'FileOrCreate', undefined, node)
      : volumeMounts(composedList(mounts, [mount]), volumes, sources),
  );
}

/** Whether no patch has moved or removed the probes that restart it. */
export function isProbedAsUsual(container: Field): boolean {
  const ports = ['startupProbe', 'livenessProbe'].map((probe) => container.get(probe, 'httpGet', 'port'));
  return [...ports, ...container.get('ports').leaves].every((port) => port.exists && isKubeadmsOwn(port));
}
