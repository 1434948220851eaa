import { describeObject, type KubeObject } from '../../documents/objects.js';
import { releaseIn } from '../../releases/version.js';
import { isGap, type Gap } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import type { Site } from '../plan.js';
import type { K0smotronPlane } from './control-plane.js';
import { hostedSite, volumesOf } from './hosted.js';
import { machineSite } from './machines.js';

const CLUSTER = { group: 'k0smotron.io', kind: 'Cluster', siteOf: hostedSite };
const CONTROL_PLANES = 'controlplane.cluster.x-k8s.io';
const KINDS = [
  CLUSTER,
  { group: CONTROL_PLANES, kind: 'K0smotronControlPlane', siteOf: hostedSite },
  { group: CONTROL_PLANES, kind: 'K0smotronControlPlaneTemplate', siteOf: hostedSite },
  { group: CONTROL_PLANES, kind: 'K0sControlPlane', siteOf: machineSite },
  { group: CONTROL_PLANES, kind: 'K0sControlPlaneTemplate', siteOf: machineSite },
  { group: 'bootstrap.cluster.x-k8s.io', kind: 'K0sControllerConfig', siteOf: machineSite },
];

function controlPlaneOf(object: KubeObject, survey: Survey): K0smotronPlane {
  const isTemplate = object.kind.endsWith('Template');
  const spec = isTemplate ? object.field.get('spec', 'template', 'spec') : object.field.get('spec');
  const namespace = object.namespace ?? survey.namespace;
  const release = releaseIn(spec.get('version').scalar);
  // describeObject takes every kind that starts with Cluster to have no namespace.
  const name = describeObject({ ...object, namespace, kind: object.kind.replace(/^Cluster/, 'k0smotron Cluster') });
  // The topology of a Cluster replaces the version in a template.
  return { object, spec, namespace, name, isTemplate, ...(isTemplate ? { likelyRelease: release } : { release }) };
}

/** k0smotron copies a control plane into a Cluster, or into a config for each machine. */
function isCopy({ object, namespace }: K0smotronPlane, { inventory }: Survey): boolean {
  return object.field.get('metadata', 'ownerReferences').items.some((owner) => {
    const [kind = '', name = ''] = [owner.get('kind').text, owner.get('name').text];
    return /^K0s(motron)?ControlPlane$/.test(kind) && inventory.find(kind, namespace, name);
  });
}

export function k0smotronSites(survey: Survey): (Site | Gap)[] {
  return KINDS.flatMap(({ group, kind, siteOf }) =>
    survey.inventory
      .ofKind(kind, group)
      .filter((object) => kind !== CLUSTER.kind || object.group === group)
      .map((object) => controlPlaneOf(object, survey))
      .flatMap((plane) => (isCopy(plane, survey) ? [] : (siteOf(plane, survey) ?? []))),
  );
}

export const k0smotron: Distribution = {
  kinds: KINDS.map(({ group, kind }) => ({ group, kind })),
  volumes: ({ group, kind, field }) =>
    group === CLUSTER.group || kind === 'K0smotronControlPlane' ? volumesOf(field.get('spec')) : undefined,
  recognise: (survey) => k0smotronSites(survey).map((site) => (isGap(site) ? site : site.launch)),
};
