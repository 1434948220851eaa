import posix from 'path-browserify';
import type { KubeObject } from '../../documents/objects.js';
import { own } from '../../releases/release.js';
import type { Distribution, Survey } from '../distribution.js';
import { isWorkloadOf, KINDS, launchOf } from './launch.js';
import { kamajiTarget } from './render.js';

/** A TenantControlPlane adds nothing where the input has both what it was written from and what was written from it. */
function isInBetween(object: KubeObject, { inventory, workloads, namespace: fallback }: Survey): boolean {
  const namespace = object.namespace ?? fallback;
  return (
    object.kind === 'TenantControlPlane' &&
    inventory.find('KamajiControlPlane', namespace, object.name) !== undefined &&
    workloads.some((workload) => isWorkloadOf(workload, { ...object, namespace }))
  );
}

export const kamaji: Distribution = {
  recognise: (survey) =>
    Object.entries(KINDS).flatMap(([kind, layout]) =>
      survey.inventory
        .ofKind(kind)
        .flatMap((object) => (isInBetween(object, survey) ? [] : launchOf(object, layout, survey))),
    ),
  targets: { kamaji: kamajiTarget },
  kinds: Object.entries(KINDS).map(([kind, { apiVersion }]) => ({ group: posix.dirname(apiVersion), kind })),
  liveKinds: [
    {
      apiVersion: KINDS.TenantControlPlane.apiVersion,
      kind: 'TenantControlPlane',
      definition: 'tenantcontrolplanes.kamaji.clastix.io',
    },
  ],
  volumes({ kind, field }) {
    const layout = own(KINDS, kind);
    return layout && field.get('spec', ...layout.volumes.split('.'));
  },
};
