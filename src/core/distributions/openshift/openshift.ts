import type { Distribution } from '../distribution.js';
import { launchOfResource, volumesOf } from './launch.js';
import { createdFor, GROUP, RESOURCE } from './operator.js';
import { openshiftTarget } from './render.js';
import { resourcesIn } from './resource.js';

/** A second scheduler that OpenShift's Secondary Scheduler Operator runs. */
export const openshift: Distribution = {
  recognise: (survey) => resourcesIn(survey.inventory).map((resource) => launchOfResource(resource, survey)),
  targets: { openshift: openshiftTarget },
  kinds: [{ group: GROUP, kind: RESOURCE.kind }],
  liveKinds: [{ ...RESOURCE, definition: `secondaryschedulers.${GROUP}` }],
  volumes: (object) => (object.kind === RESOURCE.kind ? volumesOf(object) : undefined),
  // For a resource of the cluster, the cluster shows what the operator has created.
  implies: (inventory, isAlternative) =>
    resourcesIn(inventory)
      .filter(({ field }) => field.document.source.origin !== 'cluster')
      .slice(0, 1)
      .flatMap((resource) => createdFor(resource, inventory, isAlternative)),
};
