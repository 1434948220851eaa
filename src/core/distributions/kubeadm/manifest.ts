// The static pod that kubeadm writes from a `scheduler` section, before any patch.
import { Field } from '../../documents/field.js';
import type { Source } from '../../documents/source.js';
import { own } from '../../releases/release.js';
import { minorOf, patchIn, releaseIn } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { CONTROL_PLANE_LABELS, kubeconfigFlags, namedArguments, ownArguments } from '../arguments.js';
import { assembled } from '../../documents/assembled.js';

export const KUBEADM_KUBECONFIG = '/etc/kubernetes/scheduler.conf';

const DEFAULT_FLAGS = { ...kubeconfigFlags(KUBEADM_KUBECONFIG), 'bind-address': '127.0.0.1', 'leader-elect': 'true' };

/** The first patch release of each minor one that leaves extraArgs in the user's order. */
const UNSORTED_SINCE: Record<string, number> = { '1.32': 12, '1.33': 8, '1.34': 4, '1.35': 1 };

/** Whether the kubeadm of a version sorts all flags. A version without a patch release is taken to be the latest. */
export function sortsFlags(version: string): boolean {
  const release = releaseIn(version) ?? '';
  const patch = parseInt(patchIn(version)?.split('.')[2] ?? '99');
  return minorOf(release) < 32 || patch < (own(UNSORTED_SINCE, release) ?? 0);
}

/** Dashes are part of a name: kubeadm adds its own. */
export const nameOfFlag = ({ text }: Argument): string => text.slice(2, text.indexOf('='));

const byText = (a: string, b: string) => Number(a > b) - Number(a < b);
const byNameAndValue = (a: Argument, b: Argument) => byText(nameOfFlag(a), nameOfFlag(b)) || byText(a.text, b.text);

function flagsOf(scheduler: Field, version: string): Argument[] {
  const extraArgs = scheduler.get('extraArgs');
  const given = namedArguments(extraArgs);
  const defaults = ownArguments(DEFAULT_FLAGS, scheduler)
    .filter((flag) => !given.some((each) => nameOfFlag(each) === nameOfFlag(flag)))
    .sort(byNameAndValue);
  if (sortsFlags(version)) return [...defaults, ...given].sort(byNameAndValue);
  return [...defaults, ...(extraArgs.items.length ? given : given.sort(byNameAndValue))];
}

/** Of the items that share a name, kubeadm keeps the last, and it sorts them. */
function byName(items: readonly Field[]): Field[] {
  const named = new Map(items.map((item) => [item.get('name').text ?? '', item]));
  return [...named].sort(([a], [b]) => byText(a, b)).map(([, item]) => item);
}

function probesOf(minor: number, bound = DEFAULT_FLAGS['bind-address']): object {
  const host = bound === '0.0.0.0' || bound === '::' || bound === '' ? undefined : bound;
  const port = minor < 34 ? DEFAULT_PORT : 'probe-port';
  const httpGet = (path: string) => ({ host, path: minor < 32 ? '/healthz' : path, port, scheme: 'HTTPS' });
  const alive = { httpGet: httpGet('/livez'), initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 15 };
  const ready = { httpGet: httpGet('/readyz'), periodSeconds: 1, timeoutSeconds: 15, failureThreshold: 3 };
  return {
    ports: minor < 34 ? undefined : [{ containerPort: DEFAULT_PORT, name: port, protocol: 'TCP' }],
    startupProbe: { ...alive, failureThreshold: 24 },
    livenessProbe: { ...alive, failureThreshold: 8 },
    readinessProbe: minor < 32 ? undefined : ready,
  };
}

export interface ManifestSettings {
  readonly scheduler: Field;
  readonly image: string;
  /** That of kubeadm. */
  readonly version: string;
  /** The API version has extraEnvs. */
  readonly hasEnv: boolean;
  /** The file in which a finding about one of kubeadm's own fields is shown. */
  readonly shownIn: Source;
}

export interface Manifest {
  readonly pod: Field;
  /** The argument that each flag of its command stands for. */
  readonly flags: ReadonlyMap<Field, Argument>;
}

export function manifestOf({ scheduler, image, version, hasEnv, shownIn }: ManifestSettings): Manifest {
  const writtenAt = () => ({ source: shownIn, start: 0, end: 0 });
  const source: Source = { name: shownIn.name, origin: 'generated', text: '', writtenAt };
  const root = Field.root({ source, value: undefined, start: 0, end: 0 });
  const flags = new Map(flagsOf(scheduler, version).map((flag) => [root.with(flag.text), flag]));
  // The probes follow the value that was written last, whichever the sorting puts last.
  const bound = namedArguments(scheduler.get('extraArgs')).findLast((flag) => nameOfFlag(flag) === 'bind-address');
  const kubeconfig = root.with({
    name: 'kubeconfig',
    hostPath: KUBEADM_KUBECONFIG,
    mountPath: KUBEADM_KUBECONFIG,
    readOnly: true,
    pathType: 'FileOrCreate',
  });
  const volumes = byName([kubeconfig, ...scheduler.get('extraVolumes').items]);
  const env = hasEnv ? byName(scheduler.get('extraEnvs').items) : [];
  const container = {
    name: 'kube-scheduler',
    image,
    imagePullPolicy: 'IfNotPresent',
    command: ['kube-scheduler', ...flags.keys()],
    env: env.length ? env : undefined,
    resources: { requests: { cpu: '100m' } },
    ...probesOf(minorOf(releaseIn(version) ?? ''), bound?.text.replace('--bind-address=', '')),
    volumeMounts: volumes.map((at) =>
      assembled(at, {
        name: at.get('name'),
        mountPath: at.get('mountPath'),
        readOnly: at.get('readOnly').value === true || undefined,
      }),
    ),
  };
  const spec = {
    containers: [container],
    hostNetwork: true,
    priority: 2_000_001_000,
    priorityClassName: 'system-node-critical',
    securityContext: { seccompProfile: { type: 'RuntimeDefault' } },
    volumes: volumes.map((at) =>
      assembled(at, { name: at.get('name'), hostPath: { path: at.get('hostPath'), type: at.get('pathType') } }),
    ),
  };
  const metadata = { name: 'kube-scheduler', namespace: 'kube-system', labels: CONTROL_PLANE_LABELS };
  return { pod: assembled(root, { apiVersion: 'v1', kind: 'Pod', metadata, spec }), flags };
}

/** Whether a field of the pod is one that kubeadm supplies. */
export const isKubeadmsOwn = ({ document: { source } }: Field): boolean =>
  source.origin === 'generated' && !source.text && !source.host;
