// What remains of a kustomization without a base that cannot be loaded. kustomize refuses a change to an object that
// it does not have, so those changes go too. A replacement stays, since what it fills in would be misread without it.
import { toYamlDocuments } from '../documents/emit.js';
import { isList, type Field } from '../documents/field.js';
import { objectsOfFile } from '../documents/objects.js';
import { patchesIn } from './layer-patches.js';
import { started, traced } from './layer-trace.js';
import { resourcesOf, type Layer, type LayerUse } from './layer.js';

/** Whether a build has an object of a name at any stage. Without a kind, any will do. */
export type Presence = (kind: string | undefined, name: Field, namespace?: string) => boolean;

const listedIn = ({ layer, folders }: LayerUse): Field[] => [
  ...resourcesOf(layer)
    .flatMap(objectsOfFile)
    .map(({ field }) => field),
  ...[...folders.values()].flatMap(listedIn),
];

export function presenceIn(use: LayerUse): Presence {
  // A patch may have deleted one that is listed.
  const objects = [...listedIn(use).map(started), ...traced(use)];
  return (kind, { text = '' }, namespace) =>
    objects.some(
      ({ written, names, namespaces }) =>
        names.includes(text) &&
        [undefined, written.get('kind').text].includes(kind) &&
        // An object that names no namespace may be of a kind that has none.
        (!namespace || !written.get('metadata', 'namespace').exists || namespaces.includes(namespace)),
    );
}

/** What stands for an item of one of the kustomization's lists: itself, a part of it, or nothing. */
export function remainderOf(item: Field, layer: Layer, has: Presence): unknown[] {
  const list = item.parent?.key;
  if (list === 'replicas') return has(undefined, item.get('name')) ? [item.value] : [];
  if (list === 'configMapGenerator' || list === 'secretGenerator')
    return has(list === 'secretGenerator' ? 'Secret' : 'ConfigMap', item.get('name')) ? [item.value] : [];
  if ((list !== 'patches' && list !== 'patchesStrategicMerge') || item.get('target').exists) return [item.value];

  const patches = patchesIn(item, layer).filter(({ exists }) => exists);
  const kept = patches.filter(
    (each) =>
      isList(each.value) ||
      has(each.get('kind').text, each.get('metadata', 'name'), each.get('metadata', 'namespace').text),
  );
  if (kept.length === patches.length) return [item.value];
  const texts = kept.map(({ value }) => toYamlDocuments([value]));
  return list === 'patches' ? texts.map((patch) => ({ patch, options: item.get('options').value })) : texts;
}
