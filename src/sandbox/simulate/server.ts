// A control plane that does no more than placement needs.
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { availableParallelism, totalmem } from 'node:os';
import type { KubeObject } from '../../core/documents/objects.js';
import { gateFlags, serverGates, withPrerequisites } from '../../core/releases/features.js';
import { own, type Release } from '../../core/releases/release.js';
import { DEVICE_GROUP } from '../../core/simulation/kinds.js';
import type { PlannedScheduler } from '../../core/simulation/plans.js';
import type { Start } from '../../core/simulation/start.js';
import { aborted } from '../../node/processes/service.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../control-plane.js';

/** Four processes share the cores, and a Go program that has more threads than it gets cores spends its time waking them. */
export const threadsEach = (): number => Math.ceil(availableParallelism() / 2);

/** Go also collects garbage a quarter as often, until a process has a quarter of the memory. */
export const goEnvironment = (threads = threadsEach()): Record<string, string> => ({
  GOMAXPROCS: String(threads),
  GOGC: '400',
  GOMEMLIMIT: String(Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4)),
});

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

/**
 * A scheduler records an event for every pod, which costs the server as much as the pod does. Without the newer events
 * API it sends them one at a time, and drops what piles up. A webhook that never answers therefore holds back nearly all.
 */
async function holdBackEvents({ admin, supervisor }: ControlPlane): Promise<void> {
  const sockets: Socket[] = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => undefined)));
  await supervisor.start({
    name: 'the webhook for events',
    async body(signal, ready) {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      ready();
      await aborted(signal);
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  }).ready;
  const webhook = {
    name: 'events.schedkit.invalid',
    clientConfig: { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}` },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['events'], operations: ['CREATE'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const body = { metadata: { name: 'events' }, webhooks: [webhook] };
  await admin.expect('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', { body });
}

export async function startServer(options: ControlPlaneOptions): Promise<ControlPlane> {
  const apiServerArgs = [
    '--enable-priority-and-fairness=false',
    '--max-requests-inflight=0',
    '--max-mutating-requests-inflight=0',
    `--disable-admission-plugins=${NEEDLESS_ADMISSION.join()}`,
    '--runtime-config=events.k8s.io/v1=false',
    ...(options.apiServerArgs ?? []),
  ];
  const plane = await startControlPlane({ ...options, audit: false, apiServerArgs, serverEnv: goEnvironment() });
  await holdBackEvents(plane);
  return plane;
}
