// The fields of a kustomization that write values deep inside its objects.
import { isList, type Field } from '../documents/field.js';
import { firstRoot } from '../documents/parse.js';
import { targetTest, type Traced } from './layer-patches.js';
import { commonEntries } from './layer-trace.js';
import type { Layer } from './layer.js';

const repositoryIn = (image = ''): string => image.replace(/(:[^:/@]*)?(@.*)?$/, '');

function imageSetter({ root, plugins }: Layer, image: string, written: string | undefined): Field | undefined {
  const entry = [...root.get('images').items, ...plugins.map((config) => config.get('imageTag'))].findLast(
    (each) => (each.get('newName').nonEmpty ?? each.get('name').text) === repositoryIn(image),
  );
  // The tag is what most findings about an image are about.
  const changes = ['newTag', 'digest', 'newName'].flatMap((key) => (entry?.get(key).exists ? entry.get(key) : []));
  return changes.find(({ scalar = '' }) => !written?.includes(scalar)) ?? changes[0];
}

/** The path under which a replacement writes to a field, or to one that holds it. */
function replacementOf(built: Field, object: Traced, { root, plugins, files }: Layer): Field | undefined {
  const replacements = [root, ...plugins]
    .flatMap((each) => each.get('replacements').items)
    .flatMap((entry) => {
      const file = files.get(entry.get('path').text ?? '');
      const given = file ? firstRoot(file) : entry;
      return isList(given.value) ? given.items : given;
    });
  const leadsHere = ({ text = '' }: Field) =>
    (text.match(/\[[^\]]*\]|(\\\.|[^.[])+/g) ?? []).every((step, depth) => {
      const key = built.path[depth];
      if (typeof key !== 'number') return key === step.replace(/^\[|\]$|\\/g, '');
      const [, name, value] = /^\[(.+?)=(.*)\]$/.exec(step) ?? [];
      if (name === undefined) return step === '*' || step === String(key) || step.startsWith('[');
      let item = built;
      while (item.parent && item.path.length > depth + 1) item = item.parent;
      return item.get(name).scalar === value;
    });
  return replacements
    .flatMap((replacement) => replacement.get('targets').items)
    .filter((target) => targetTest(target.get('select'))(object))
    .flatMap((target) => target.get('fieldPaths').items)
    .findLast(leadsHere);
}

/** What in a kustomization gave a field of the output its value, where the object's own text has `written` or nothing. */
export function setterOf(built: Field, written: Field | undefined, object: Traced): Field | undefined {
  const { key, scalar = '' } = built;
  for (const layer of object.layers) {
    const { root, plugins } = layer;
    const common = (['labels', 'annotations'] as const).flatMap((each) => [
      ...commonEntries(layer, each),
      ...root.get('generatorOptions', each).entries,
    ]);
    const namespaces = [root, ...plugins.map((config) => config.get('metadata'))].map((each) => each.get('namespace'));
    const candidates = [
      ...common.flatMap(([name, field]) => (name === key ? field : [])),
      ...(key === 'namespace' ? namespaces : []),
      ...root
        .get('replicas')
        .items.flatMap((entry) =>
          key === 'replicas' && object.names.includes(entry.get('name').text ?? '') ? entry.get('count') : [],
        ),
    ];
    const setter =
      replacementOf(built, object, layer) ??
      (key === 'image' ? imageSetter(layer, scalar, written?.text) : undefined) ??
      candidates.findLast((field) => field.scalar === scalar);
    if (setter) return setter;
  }
  return undefined;
}
