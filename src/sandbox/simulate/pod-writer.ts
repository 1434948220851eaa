// Creating a pod costs the API server about as much as placing it costs the scheduler, and most pods are replicas. So
// the server validates and defaults one pod of each shape, and the others are stored in etcd as copies of that one.
import { randomUUID } from 'node:crypto';
import { omit } from 'es-toolkit/object';
import type { Field } from '../../core/documents/field.js';
import { toJson } from '../../core/documents/json-values.js';
import { isDnsSubdomain } from '../../core/documents/names.js';
import type { KubeObject } from '../../core/documents/objects.js';
import type { Amounts } from '../../core/placement/amounts.js';
import { requestsOf } from '../../core/placement/requests.js';
import type { EtcdPipe } from './etcd-pipe.js';

/** All that tells a pod from its siblings is its name, its node and its age. */
function shapeOf({ field }: KubeObject): string {
  const spec = field.get('spec');
  const metadata = omit(field.get('metadata').mapping, ['name', 'generateName', 'creationTimestamp']);
  return toJson([metadata, { ...spec.mapping, nodeName: spec.get('nodeName').exists }]);
}

export class PodWriter {
  private readonly models = new Map<string, Promise<{ stored: Field; requests: Amounts } | undefined>>();

  constructor(private readonly etcd: EtcdPipe) {}

  /** Returns the pod's requests under the server's defaults, or nothing if `create` has it refused. */
  async write(pod: KubeObject, create: () => Promise<Field | undefined>): Promise<Amounts | undefined> {
    const { namespace = '', name, field } = pod;
    const shape = shapeOf(pod);
    const earlier = this.models.get(shape);
    const model = earlier && isDnsSubdomain(name) ? await earlier : undefined;
    if (!model) {
      const created = this.etcd
        .flush()
        .then(create)
        .then((stored) => stored && { stored, requests: requestsOf(stored.get('spec')) });
      this.models.set(shape, created);
      return (await created)?.requests;
    }
    const { stored, requests } = model;
    const copy = {
      ...stored.mapping,
      metadata: {
        ...omit(stored.get('metadata').mapping, ['managedFields', 'resourceVersion']),
        name,
        uid: randomUUID(),
      },
      spec: { ...stored.get('spec').mapping, nodeName: field.get('spec', 'nodeName').value },
      status: { ...stored.get('status').mapping, startTime: field.get('status', 'startTime').value },
    };
    await this.etcd.put(`/registry/pods/${namespace}/${name}`, toJson(copy));
    return requests;
  }
}
