// The claims that controllers make for a single pod. They are made first, so that the pod keeps its turn.
import type { Field } from '../documents/field.js';
import type { Inventory, KubeObject } from '../documents/objects.js';
import { madeObject, withSpec } from './objects.js';
import { claimFrom } from './volumes.js';

/** A pod that names its claims in place of their templates, and those of the claims that the input lacks. */
export function withOwnClaims(pod: KubeObject, inventory: Inventory): { pod: KubeObject; claims: KubeObject[] } {
  const { namespace = '', field } = pod;
  const claims: KubeObject[] = [];

  const volumes = field.get('spec', 'volumes').items.map((volume) => {
    const [name = '', template] = [volume.get('name').text, volume.get('ephemeral', 'volumeClaimTemplate')];
    if (!template.exists) return volume.value;
    const claimName = `${pod.name}-${name}`;
    if (!inventory.find('PersistentVolumeClaim', namespace, claimName))
      claims.push(claimFrom(template, claimName, pod));
    return { name, persistentVolumeClaim: { claimName } };
  });

  const resourceClaims = field.get('spec', 'resourceClaims').items.map((entry) => {
    const [name = '', templateName = ''] = [entry.get('name').text, entry.get('resourceClaimTemplateName').text];
    const made = field.get('status', 'resourceClaimStatuses').named(name)?.get('resourceClaimName').text;
    if (made !== undefined && inventory.find('ResourceClaim', namespace, made))
      return { name, resourceClaimName: made };
    const template = inventory.find('ResourceClaimTemplate', namespace, templateName);
    if (!template) return entry.value;
    const metadata = { name: `${pod.name}-${name}`, namespace };
    const spec = template.field.get('spec', 'spec').value;
    claims.push(madeObject({ apiVersion: template.apiVersion, kind: 'ResourceClaim', metadata, spec }, template));
    return { name, resourceClaimName: metadata.name };
  });
  return { pod: volumes.length + resourceClaims.length ? withSpec(pod, { volumes, resourceClaims }) : pod, claims };
}

/** What a pod's spec names and cannot be placed without, by kind and name. */
export const claimsNamedBy = (spec: Field): (readonly [kind: string, name: string])[] =>
  [
    ...spec
      .get('volumes')
      .items.map((each) => ['PersistentVolumeClaim', each.get('persistentVolumeClaim', 'claimName')] as const),
    ...spec.get('resourceClaims').items.flatMap(
      (each) =>
        [
          ['ResourceClaim', each.get('resourceClaimName')],
          ['ResourceClaimTemplate', each.get('resourceClaimTemplateName')],
        ] as const,
    ),
  ].flatMap(([kind, { text }]) => (text === undefined ? [] : [[kind, text] as const]));
