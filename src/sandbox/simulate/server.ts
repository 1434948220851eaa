// A control plane that does no more than placement needs.
import { totalmem } from 'node:os';
import type { KubeObject } from '../../core/documents/objects.js';
import { gateFlags, serverGates, withPrerequisites } from '../../core/releases/features.js';
import { own, type Release } from '../../core/releases/release.js';
import { DEVICE_GROUP } from '../../core/simulation/kinds.js';
import type { PlannedScheduler } from '../../core/simulation/plans.js';
import type { Start } from '../../core/simulation/start.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../control-plane.js';

/** Go collects garbage a quarter as often, until a process has a quarter of the machine's memory. */
export const GO_ENVIRONMENT = { GOGC: '400', GOMEMLIMIT: String(Math.floor(totalmem() / 4)) };

/** These need a controller, guard what is not simulated, or are applied before a pod is sent. */
const NEEDLESS_ADMISSION = [
  ...['NamespaceLifecycle', 'ServiceAccount', 'TaintNodesByCondition', 'StorageObjectInUseProtection'],
  ...['PodSecurity', 'ResourceQuota', 'MutatingAdmissionWebhook', 'ValidatingAdmissionPolicy'],
  ...['Priority', 'RuntimeClass', 'LimitRanger', 'DefaultStorageClass'],
];

/** The gates that the objects show the cluster to have on. */
export function impliedGates(objects: readonly KubeObject[], { data }: Release): Record<string, boolean> {
  const name = 'DynamicResourceAllocation';
  return own(data.gates, name)?.default === false && objects.some(({ group }) => group === DEVICE_GROUP)
    ? { [name]: true }
    : {};
}

/** The flags under which a server keeps the fields and serves the APIs that the schedulers and the objects use. */
export function featureFlags(
  schedulers: readonly PlannedScheduler[],
  { inventory }: Start,
  { data }: Release,
): string[] {
  const turnedOn = schedulers.flatMap(({ gates }) =>
    Object.entries(gates).filter(([name, on]) => on && own(data.gates, name)),
  );
  const maturing = data.resources.filter(({ group }) => [DEVICE_GROUP, 'scheduling.k8s.io'].includes(group));
  const needsMoreApis =
    schedulers.some(({ binary }) => serverGates(binary.features).length) ||
    maturing.some(({ group, kind, versions }) =>
      inventory.ofKind(kind, group).some(({ apiVersion }) => !versions.includes(apiVersion.slice(group.length + 1))),
    );
  return [
    ...gateFlags(withPrerequisites(new Map(turnedOn), data)),
    ...(needsMoreApis ? ['--runtime-config=api/all=true'] : []),
  ];
}

export function startServer(options: ControlPlaneOptions): Promise<ControlPlane> {
  const apiServerArgs = [
    '--enable-priority-and-fairness=false',
    '--max-requests-inflight=0',
    '--max-mutating-requests-inflight=0',
    `--disable-admission-plugins=${NEEDLESS_ADMISSION.join()}`,
    ...(options.apiServerArgs ?? []),
  ];
  return startControlPlane({ ...options, audit: false, apiServerArgs, serverEnv: GO_ENVIRONMENT });
}
