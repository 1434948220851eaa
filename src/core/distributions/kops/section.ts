// spec.kubeScheduler of a Cluster, and the command line that kOps makes of it.
import { formatDuration, parseDuration } from '../../documents/duration.js';
import { formatPath, type Field } from '../../documents/field.js';
import { anything, boolean, int32, list, map, optionalDuration, string, struct } from '../../documents/shape.js';
import type { Shape } from '../../documents/shape.js';
import { hasMarkedPlaceholder } from '../../documents/placeholders.js';
import { resolveScalar } from '../../documents/scalars.js';
import { editsToward } from '../../documents/toward.js';
import { own } from '../../releases/release.js';
import type { Argument } from '../../setup/argv.js';
import { parseBoolean } from '../../setup/flags.js';
import type { Wiring } from '../../setup/launch.js';
import { ownArguments } from '../arguments.js';

export const STATE = '/var/lib/kube-scheduler';
export const KUBECONFIG = `${STATE}/kubeconfig`;
export const CONFIG = `${STATE}/config.yaml`;

const POLICY_FLAGS = { 'policy-configmap': 'scheduler-policy', 'policy-configmap-namespace': 'kube-system' };

const quantity = anything;
const texts = list(string);
const gates = map(string);

/** Each field's type, and the flag that it becomes. */
type KopsFields = Record<string, readonly [Shape<unknown>, string?]>;

const ELECTION: KopsFields = {
  leaderElect: [boolean, 'leader-elect'],
  leaderElectLeaseDuration: [optionalDuration, 'leader-elect-lease-duration'],
  leaderElectRenewDeadlineDuration: [optionalDuration, 'leader-elect-renew-deadline'],
  leaderElectRetryPeriod: [optionalDuration, 'leader-elect-retry-period'],
  leaderElectResourceLock: [string, 'leader-elect-resource-lock'],
  leaderElectResourceName: [string, 'leader-elect-resource-name'],
  leaderElectResourceNamespace: [string, 'leader-elect-resource-namespace'],
};

const shapeOf = (fields: KopsFields) =>
  struct(Object.fromEntries(Object.entries(fields).map(([name, [shape]]) => [name, shape])));

/** v1alpha2 and v1alpha3 have the same fields. */
const FIELDS: KopsFields = {
  master: [string, 'master'],
  logFormat: [string, 'logging-format'],
  logLevel: [int32, 'v'],
  image: [string],
  leaderElection: [shapeOf(ELECTION)],
  usePolicyConfigMap: [boolean],
  featureGates: [gates, 'feature-gates'],
  maxPersistentVolumes: [int32],
  qps: [quantity],
  burst: [int32],
  kubeAPIQPS: [quantity, 'kube-api-qps'],
  kubeAPIBurst: [int32, 'kube-api-burst'],
  authenticationKubeconfig: [string, 'authentication-kubeconfig'],
  authorizationKubeconfig: [string, 'authorization-kubeconfig'],
  authorizationAlwaysAllowPaths: [texts, 'authorization-always-allow-paths'],
  enableProfiling: [boolean, 'profiling'],
  enableContentionProfiling: [boolean, 'contention-profiling'],
  tlsCertFile: [string, 'tls-cert-file'],
  tlsPrivateKeyFile: [string, 'tls-private-key-file'],
  cpuRequest: [quantity],
  cpuLimit: [quantity],
  memoryRequest: [quantity],
  memoryLimit: [quantity],
};

export const sectionShape = shapeOf(FIELDS);

interface FlagField {
  readonly at: Field;
  readonly shape: Shape<unknown>;
}

function fieldsByFlag(section: Field): Record<string, FlagField> {
  const within = (holder: Field, fields: KopsFields) =>
    Object.entries(fields).flatMap(([key, [shape, flag]]) =>
      flag ? [[flag, { at: holder.get(key), shape }] as const] : [],
    );
  return Object.fromEntries([...within(section, FIELDS), ...within(section.get('leaderElection'), ELECTION)]);
}

/** A rate's quantity, such as 1500m, as the plain number that kOps writes. */
export function plainNumber({ text = '', value }: Field): unknown {
  const written = text.replace(/m$/, 'e-3').replace(/k$/, 'e3').replace(/M$/, 'e6');
  return /^[-+.\d]/.test(written) && Number.isFinite(Number(written)) ? Number(written) : value;
}

/** Nothing, for a value that kOps takes as unset or cannot read. */
function flagValue(flag: string, { at, shape }: FlagField): string | undefined {
  if (shape === texts) return at.texts.join() || undefined;
  if (shape === quantity) return at.with(plainNumber(at)).scalar;
  const value = shape.decode(at, []);
  if (value === undefined) return hasMarkedPlaceholder(at.text) ? at.text : undefined;
  if (shape === optionalDuration) return formatDuration(parseDuration(at.text ?? '') ?? 0n);
  const isUnset = value === '' || (flag === 'v' && value === 0) || (flag === 'logging-format' && value === 'text');
  return isUnset ? undefined : at.scalar;
}

export function argumentsOf(section: Field): Argument[] {
  const hasCertificate = section.get('tlsCertFile').exists;
  const written = (flag: string, value: string, at: Field) => ({
    text: `--${flag}=${value}`,
    at,
    entry: at,
    setting: formatPath(at.path),
  });
  const given = Object.entries(fieldsByFlag(section)).flatMap(([flag, field]): Argument[] => {
    // kOps joins the gates into one flag, which means the same. Apart, each leads to its own line.
    if (field.shape === gates)
      return field.at.entries.map(([gate, at]) => written(flag, `${gate}=${at.scalar ?? ''}`, at));
    const value = flag === 'tls-private-key-file' && !hasCertificate ? undefined : flagValue(flag, field);
    return value === undefined ? [] : [written(flag, value, field.at)];
  });
  const defaults = {
    config: CONFIG,
    'authentication-kubeconfig': KUBECONFIG,
    'authorization-kubeconfig': KUBECONFIG,
    ...(!section.get('leaderElection').exists && { 'leader-elect': 'true' }),
    ...(!given.some(({ text }) => text.startsWith('--v=')) && { v: '2' }),
    // The field is reported, and not the flags that it becomes.
    ...(section.get('usePolicyConfigMap').value === true && POLICY_FLAGS),
  };
  // kOps sorts the flags, and that decides between its own kubeconfig and the user's.
  return [...ownArguments(defaults, section), ...given].sort((a, b) =>
    a.text < b.text ? -1 : Number(a.text > b.text),
  );
}

function fieldValue({ shape }: FlagField, value: string): unknown {
  if (shape === texts) return value.split(',');
  if (shape === gates)
    return Object.fromEntries(value.split(',').map((gate) => gate.split('=', 2) as [string, string]));
  if (shape === boolean) return parseBoolean(value);
  return shape === int32 || shape === quantity ? resolveScalar(value) : value;
}

export function wiringOf(section: Field): Wiring {
  return {
    flag(name, value) {
      const field = own(fieldsByFlag(section), name);
      return field
        ? { summary: `Set ${formatPath(field.at.path)}`, edits: editsToward(field.at, fieldValue(field, value)) }
        : { summary: `Do without --${name}, for which spec.kubeScheduler has no field` };
    },
  };
}
