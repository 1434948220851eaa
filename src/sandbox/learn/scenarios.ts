// Each kind of work that makes a scheduler ask for something.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiResource, Purpose } from '../../core/releases/data-format.js';
import { resourcePath, type ApiClient } from '../../node/cluster/api-client.js';
import { addPod, podPath, schedulingCondition, type PodMetadata } from '../fixtures.js';
import type { Run } from './watcher.js';

/** The namespace of the pods. It is also in the name of each pod and node. */
export const MARK = 'schedkit-scenario';
export const NODES = [`${MARK}-a`, `${MARK}-b`] as const;

const UNFILTERABLE = 'example.com/unfilterable';
const UNBINDABLE = 'example.com/unbindable';
export const EXTENDED_RESOURCES = { [UNFILTERABLE]: '100', [UNBINDABLE]: '100' };
const DEVICES = 'resource.k8s.io';

/** They never answer, so a pod that asks for one of these resources fails at that step. */
export const EXTENDERS = Object.entries({ filterVerb: UNFILTERABLE, bindVerb: UNBINDABLE }).map(([verb, name]) => ({
  urlPrefix: 'http://127.0.0.1:1',
  [verb]: 'none',
  managedResources: [{ name }],
}));

export const asking = (limits: Record<string, string | number>): { containers: object[] } => ({
  containers: [{ name: 'pause', image: 'registry.k8s.io/pause', resources: { limits } }],
});

/** What a scenario works with. */
export class Stage {
  private static pods = 0;

  constructor(
    readonly admin: ApiClient,
    readonly run: Pick<Run, 'sees' | 'requests'>,
    private readonly resources: readonly ApiResource[],
    private readonly schedulerName: string,
  ) {}

  /** The version in which the server prefers a resource, if it serves that. */
  versionOf(group: string, name: string): string | undefined {
    return this.resources.find((each) => each.group === group && each.name === name)?.versions[0];
  }

  async create(group: string, resource: string, name: string, fields: object): Promise<string> {
    const { namespaced } = this.resources.find((each) => each.group === group && each.name === resource) ?? {};
    const apiVersion = [group, this.versionOf(group, resource)].filter(Boolean).join('/');
    const path = resourcePath({ apiVersion, resource, namespace: namespaced ? MARK : undefined });
    await this.admin.expect('POST', path, { body: { metadata: { name }, ...fields } });
    return `${path}/${name}`;
  }

  async pod(spec: object = {}, metadata: PodMetadata = {}, suffix = ''): Promise<string> {
    const whole = { ...spec, schedulerName: this.schedulerName, terminationGracePeriodSeconds: 0 };
    return podPath(
      await addPod(this.admin, `${MARK}-${++Stage.pods}${suffix}`, { ...metadata, namespace: MARK, spec: whole }),
    );
  }

  async bound(spec?: object): Promise<void> {
    const path = await this.pod(spec);
    await this.run.sees(
      'the binding of a pod',
      async () => (await this.admin.expect('GET', path)).get('spec', 'nodeName').exists,
    );
  }

  /** Waits until the scheduler has bound a pod or turned it down, and says whether it is bound. */
  async settled(path: string, ms?: number): Promise<boolean> {
    const ask = async () => {
      const pod = await this.admin.expect('GET', path);
      return schedulingCondition(pod) && pod;
    };
    return (await this.run.sees('the scheduling of a pod', ask, ms)).get('spec', 'nodeName').exists;
  }

  async asked(verb: string, resource: string): Promise<void> {
    await this.run.sees(`a request to ${verb} ${resource}`, () =>
      this.run.requests.some((request) => request.verb === verb && request.resource === resource),
    );
  }

  /** A pod whose binding fails, so that what was reserved for it is given back. */
  async unbindable(limits: Record<string, number> = {}, spec: object = {}): Promise<void> {
    const path = await this.pod({ ...spec, ...asking({ ...limits, [UNBINDABLE]: 1 }) });
    const failed = async () =>
      (await this.admin.expect('GET', path))
        .get('status', 'conditions')
        .items.some((each) => each.get('reason').text === 'SchedulerError');
    await this.run.sees('a failed binding', failed);
    await this.admin.expect('DELETE', path);
  }
}

export interface Scenario {
  readonly purpose: Purpose;
  /** The gate that brings this work, and further ones that the scenario uses. */
  readonly gates?: readonly string[];
  /** Whether a server with every API on has what it takes. Default: it has. */
  readonly applies?: (versionOf: Stage['versionOf']) => boolean;
  readonly play: (stage: Stage) => Promise<void>;
}

const onOneNode = { ...asking({ cpu: 40 }), nodeSelector: { 'kubernetes.io/hostname': NODES[0] } };

/** Creates a class, and a slice with devices of its driver. */
async function addDevices(stage: Stage, name: string, spec: object = {}): Promise<void> {
  const driver = `${name}.example.com`;
  const basic = stage.versionOf(DEVICES, 'resourceslices')?.match(/alpha|beta1/) ? {} : undefined;
  await stage.create(DEVICES, 'deviceclasses', name, {
    spec: { ...spec, selectors: [{ cel: { expression: `device.driver == "${driver}"` } }] },
  });
  await stage.create(DEVICES, 'resourceslices', name, {
    spec: {
      driver,
      nodeName: NODES[0],
      pool: { name, generation: 1, resourceSliceCount: 1 },
      devices: ['one', 'two'].map((device) => ({ name: device, basic })),
    },
  });
}

/** Creates a claim for a device of a new class, and returns what a pod needs to use it. */
async function addClaim(stage: Stage, name: string): Promise<object> {
  await addDevices(stage, name);
  const request = { deviceClassName: name };
  const isFlat = stage.versionOf(DEVICES, 'resourceclaims')?.match(/alpha|beta1/);
  await stage.create(DEVICES, 'resourceclaims', name, {
    spec: { devices: { requests: [{ name, ...(isFlat ? request : { exactly: request }) }] } },
  });
  return { resourceClaims: [{ name, resourceClaimName: name }] };
}

const hasDeviceClasses: Scenario['applies'] = (versionOf) => versionOf(DEVICES, 'deviceclasses') !== undefined;

/** In order: a request is put down to the first that shows it. */
export const SCENARIOS: readonly Scenario[] = [
  { purpose: 'binding', play: (stage) => stage.bound(onOneNode) },
  {
    purpose: 'status',
    async play(stage) {
      // An event is patched when it repeats, as it does for a pod whose extender never answers.
      const path = await stage.pod(asking({ [UNFILTERABLE]: 1 }));
      await stage.asked('patch', 'events');
      await stage.admin.expect('DELETE', path);
    },
  },
  {
    purpose: 'preemption',
    async play(stage) {
      await stage.create('scheduling.k8s.io', 'priorityclasses', 'high', { value: 1000 });
      // Admission learns of the class a moment later.
      await sleep(500);
      await stage.bound({ ...onOneNode, priorityClassName: 'high' });
    },
  },
  {
    purpose: 'volumes',
    async play(stage) {
      const volume = { accessModes: ['ReadWriteOnce'], storageClassName: 'late' };
      await stage.create('storage.k8s.io', 'storageclasses', 'late', {
        provisioner: 'example.com/disks',
        volumeBindingMode: 'WaitForFirstConsumer',
      });
      const disk = await stage.create('', 'persistentvolumes', 'disk', {
        spec: { ...volume, capacity: { storage: '1Gi' }, hostPath: { path: '/disk' } },
      });
      await stage.admin.expect('PATCH', `${disk}/status`, { body: { status: { phase: 'Available' } } });
      // A claim whose volume the scheduler has not heard of yet would be provisioned.
      await sleep(500);
      for (const [name, storage] of Object.entries({ existing: '1Gi', provisioned: '9Gi' })) {
        await stage.create('', 'persistentvolumeclaims', name, {
          spec: { ...volume, resources: { requests: { storage } } },
        });
        await stage.pod({ volumes: [{ name, persistentVolumeClaim: { claimName: name } }] });
      }
      await stage.asked('update', 'persistentvolumes');
      await stage.asked('update', 'persistentvolumeclaims');
    },
  },
  {
    purpose: 'devices',
    gates: ['DynamicResourceAllocation'],
    applies: hasDeviceClasses,
    play: async (stage) => stage.bound(await addClaim(stage, 'claimed')),
  },
  {
    purpose: 'failed-devices',
    gates: ['DynamicResourceAllocation'],
    applies: hasDeviceClasses,
    play: async (stage) => stage.unbindable({}, await addClaim(stage, 'returned')),
  },
  {
    purpose: 'extended-devices',
    gates: ['DRAExtendedResource'],
    applies: (versionOf) => versionOf(DEVICES, 'deviceclasses') === 'v1',
    async play(stage) {
      const extendedResourceName = 'example.com/device';
      await addDevices(stage, 'extended', { extendedResourceName });
      await stage.bound(asking({ [extendedResourceName]: 1 }));
      await stage.unbindable({ [extendedResourceName]: 1 });
    },
  },
  {
    purpose: 'pod-groups',
    gates: ['GenericWorkload', 'GangScheduling'],
    applies: (versionOf) => versionOf('scheduling.k8s.io', 'workloads') !== undefined,
    async play(stage) {
      const [name, policy] = ['gang', { gang: { minCount: 2 } }];
      // In 1.35 a group is a part of its Workload.
      const hasOwnKind = stage.versionOf('scheduling.k8s.io', 'podgroups') !== undefined;
      await (hasOwnKind
        ? stage.create('scheduling.k8s.io', 'podgroups', name, { spec: { schedulingPolicy: policy } })
        : stage.create('scheduling.k8s.io', 'workloads', name, { spec: { podGroups: [{ name, policy }] } }));
      const member = hasOwnKind
        ? { schedulingGroup: { podGroupName: name } }
        : { workloadRef: { name, podGroup: name } };
      await Promise.all([stage.bound(member), stage.bound(member)]);
    },
  },
];
