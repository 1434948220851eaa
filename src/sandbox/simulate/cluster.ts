import type { Field } from '../../core/documents/field.js';
import { distinct, type KubeObject } from '../../core/documents/objects.js';
import type { Amounts } from '../../core/placement/amounts.js';
import { definitionOf, keyOfKind, type PlacementKind } from '../../core/simulation/kinds.js';
import { describeWithPlace, withFields, withSpec } from '../../core/simulation/objects.js';
import type { PlannedPod, Start } from '../../core/simulation/start.js';
import type { Gap } from '../../core/statement.js';
import { resourcePath } from '../../node/cluster/api-client.js';
import { until } from '../../node/processes/service.js';
import type { ControlPlane } from '../control-plane.js';
import { EtcdPipe } from './etcd-pipe.js';
import { PodWriter } from './pod-writer.js';

const CONNECTIONS = 16;

/** Does some work for each item, a few at a time. */
export async function forEachAtOnce<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  const queue = [...items].values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, worker));
}

/** The user's cluster, on a throw-away control plane. */
export class LoadedCluster {
  /** The pods that are on a node from the start, with what each takes of it. */
  readonly residents = new Map<PlannedPod, Amounts>();
  /** One entry for each object of the input of which the server refused something. */
  readonly refusals = new Map<KubeObject, Gap>();
  private readonly kinds: ReadonlyMap<string, PlacementKind>;
  private readonly highestPriority: number;
  private readonly etcd: EtcdPipe;
  private readonly writer: PodWriter;
  /** The workloads whose controller was refused, and which therefore have no pods. */
  private readonly unowned = new Set<KubeObject | undefined>();

  constructor(
    readonly plane: ControlPlane,
    readonly start: Start,
    kinds: readonly PlacementKind[],
    readonly signal: AbortSignal,
  ) {
    this.etcd = new EtcdPipe(new URL(plane.etcdUrl), signal);
    this.writer = new PodWriter(this.etcd);
    this.kinds = new Map(kinds.map((each) => [keyOfKind(each), each]));
    this.highestPriority = start.pods.reduce(
      (most, { node, priority }) => (node ? most : Math.max(most, priority)),
      -Infinity,
    );
  }

  /** The objects of a kind that the server took. */
  taken(kind: string): KubeObject[] {
    return this.start.inventory.ofKind(kind).filter((object) => !this.refusals.has(object));
  }

  pathOf(object: KubeObject, subresource?: string): string {
    return resourcePath({ ...object, resource: this.kinds.get(keyOfKind(object))?.resource ?? '', subresource });
  }

  /** Returns the object as it is stored. A refusal is put down to `origin`. */
  async create(object: KubeObject, origin = object): Promise<Field | undefined> {
    const { admin } = this.plane;
    const { signal } = this;
    const [metadata, status] = [object.field.get('metadata'), object.field.get('status')];
    // No garbage collector runs, so any UID will do.
    const ownerReferences = metadata
      .get('ownerReferences')
      .items.map(({ mapping }, index) => ({ ...mapping, uid: String(index) }));
    const body = { ...object.field.mapping, metadata: { ...metadata.mapping, ownerReferences } };
    let response = await admin.request('POST', this.pathOf({ ...object, name: '' }), { body, signal });
    if (response.status === 409 && object.kind === 'Namespace')
      response = await admin.request('PATCH', this.pathOf(object), { body, signal });
    // Only a node is created with its status.
    if (response.ok && status.exists && object.kind !== 'Node')
      response = await admin.request('PATCH', this.pathOf(object, 'status'), {
        body: { status: status.value },
        signal,
      });
    if (response.ok) return response.body;
    const words =
      response.status === 404 ? `it does not serve ${object.kind} in ${object.apiVersion}` : response.message;
    const why = `the API server refuses ${origin === object || origin.kind === 'Pod' ? 'it' : `its ${object.kind}`}: ${words}`;
    if (!this.refusals.has(origin))
      this.refusals.set(origin, { code: 'refused', what: describeWithPlace(origin), why });
    return undefined;
  }

  /** Creates a pod with some more fields, and returns its requests under the server's defaults. */
  async createPod({ object, origin }: PlannedPod, spec: object, status?: object): Promise<Amounts | undefined> {
    if (this.unowned.has(origin)) return undefined;
    const pod = withFields(withSpec(object, spec), { status });
    return this.writer.write(pod, () => this.create(pod, origin));
  }

  /** Resolves when all the pods that were created are stored. */
  flush(): Promise<void> {
    return this.etcd.flush();
  }

  mayBePreempted({ priority }: PlannedPod): boolean {
    return priority < this.highestPriority;
  }

  /** Puts a pod on the node that it has from the start. Of two victims, the scheduler spares the one that started first. */
  async settle(pod: PlannedPod): Promise<void> {
    const { node: nodeName, startTime } = pod;
    const status = startTime && this.mayBePreempted(pod) ? { startTime } : undefined;
    const requests = await this.createPod(pod, { nodeName }, status);
    if (requests) this.residents.set(pod, requests);
  }

  /** Defines a custom kind, in its known versions and in those of its objects. */
  private async define(kind: PlacementKind, objects: readonly KubeObject[]): Promise<void> {
    const { admin } = this.plane;
    const { signal } = this;
    const versions = distinct([
      ...(kind.versions ?? []),
      ...objects.map(({ apiVersion }) => apiVersion.slice(kind.group.length + 1)),
    ]);
    const body = definitionOf(kind, versions);
    const { ok } = await admin.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      body,
      signal,
    });
    const path = resourcePath({ apiVersion: `${kind.group}/${versions[0] ?? ''}`, resource: kind.resource });
    if (ok) await until(signal, async () => (await admin.request('GET', path, { signal })).ok);
  }

  /** `definesAll` is for a custom build, whose plugins wait for their kinds even if there is no such object. */
  async load(definesAll: boolean): Promise<void> {
    const { inventory, pods } = this.start;
    await forEachAtOnce(this.kinds.values(), async (kind) => {
      const objects = inventory.ofKind(kind.kind, kind.group);
      if (kind.versions && (definesAll || objects.length)) await this.define(kind, objects);
    });
    const workloads = new Map(
      pods.flatMap(({ owner, origin }) => (owner && origin.kind !== 'Pod' ? [[owner, origin]] : [])),
    );
    await forEachAtOnce(inventory.objects, async (object) => {
      const workload = workloads.get(object);
      if (!(await this.create(object, workload))) this.unowned.add(workload);
    });
    const nodes = new Set(this.taken('Node').map(({ name }) => name));
    await forEachAtOnce(
      pods.filter(({ node }) => node !== undefined && nodes.has(node)),
      (pod) => this.settle(pod),
    );
    await this.flush();
  }
}
