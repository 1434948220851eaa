import { isMapping } from '../../core/documents/field.js';
import { isAtOrBelow } from '../../core/documents/locate.js';
import { signalIn } from '../../core/logs/signals.js';
import type { Workload } from '../../core/setup/workload.js';
import { resourcePath } from '../../node/cluster/api-client.js';
import { failedIf, NODE, type Outcome, type Proof } from './proof.js';

/** Submits a static pod as its kubelet would: as the node, and as a mirror pod. */
export async function submitMirrorPod(
  { plane, signal }: Proof,
  { object, spec, namespace }: Workload,
): Promise<Outcome> {
  const uid = (await plane.admin.expect('GET', `/api/v1/nodes/${NODE}`, { signal })).get('metadata', 'uid').text;
  const body = {
    metadata: {
      name: `${object.name}-${NODE}`,
      annotations: { 'kubernetes.io/config.mirror': 'schedkit', 'kubernetes.io/config.source': 'file' },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: NODE, uid, controller: true }],
    },
    spec: { ...(isMapping(spec.value) ? spec.value : {}), nodeName: NODE },
  };
  const headers = { 'impersonate-user': `system:node:${NODE}`, 'impersonate-group': 'system:nodes' };
  const { ok, message } = await plane.admin.request(
    'POST',
    `${resourcePath({ apiVersion: 'v1', resource: 'pods', namespace })}?dryRun=All`,
    { body, headers, signal },
  );
  if (ok) return { status: 'passed' };
  const failure = signalIn(message) ?? { kind: 'object-refused', object: object.field };
  return { ...failedIf([message], [failure]), concerns: ({ at }) => isAtOrBelow(at, object.field) };
}
