// Follows each object through the kustomizations, in kustomize's order. This only finds lines: what is checked is
// always kustomize's own output.
import posix from 'path-browserify';
import { composedMapping, withField } from '../documents/composed.js';
import { Field } from '../documents/field.js';
import { objectsOfFile } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { changedTo, patched, type Traced } from './layer-patches.js';
import type { Layer, LayerUse } from './layer.js';

const NEVER_RENAMED = /^(CustomResourceDefinition|APIService|Namespace)$/;

export const started = (field: Field): Traced =>
  changedTo({ field, written: field, names: [], namespaces: [], layers: [] }, field);

/** A range of a file that is no YAML, as a field. */
const textIn = (source: Source, start: number, end: number): Field =>
  Field.root({ source, start, end, value: source.text.slice(start, end) });

export const isPlainText = ({ parent, text }: Field): boolean => !parent && text !== undefined;

function dataOf(generator: Field, { files }: Layer): [string, Field][] {
  const keyOf = ({ text = '' }: Field) => text.split('=', 1)[0] ?? '';
  const variables = [...generator.get('envs').items, generator.get('env')].flatMap(({ text = '' }) => {
    const file = files.get(text);
    return file
      ? [...file.text.matchAll(/^[ \t]*([^\s#=]+)=.*/gm)].map(({ 0: line, 1: key = '', index }): [string, Field] => [
          key,
          textIn(file, index, index + line.length),
        ])
      : [];
  });
  return [
    ...variables,
    ...generator.get('literals').items.map((item): [string, Field] => [keyOf(item), item]),
    ...generator.get('files').items.map((item): [string, Field] => {
      const file = files.get(item.text?.replace(/^[^=]*=/, '') ?? '');
      return [posix.basename(keyOf(item)), file ? textIn(file, 0, file.text.length) : item];
    }),
  ];
}

/** `named` has the name and the namespace, which a plugin's config keeps under `metadata`. */
function generated(objects: readonly Traced[], kind: string, generator: Field, named: Field, layer: Layer): Traced[] {
  const name = named.get('name');
  // A finding shows the line at which it points, and the lines of a Secret's files are not to be shown.
  const data = dataOf(generator, layer).map(([key, field]) => [key, kind === 'Secret' ? name : field] as const);
  const metadata = [
    ...generator.get('options').entries,
    ['name', name],
    ['namespace', named.get('namespace')],
  ] as const;
  const made = composedMapping(name, [
    ['apiVersion', name.with('v1')],
    ['kind', name.with(kind)],
    ['type', generator.get('type')],
    ['metadata', composedMapping(name, metadata)],
    ['data', composedMapping(name, data)],
  ]);
  const behavior = generator.get('behavior').text;
  if (behavior !== 'merge' && behavior !== 'replace') return [...objects, started(made)];
  return objects.map((object) => {
    const { field, names, namespaces } = object;
    const isIt = field.get('kind').text === kind && names.includes(name.text ?? '');
    if (!isIt || !namespaces.includes(named.get('namespace').nonEmpty ?? namespaces[0] ?? '')) return object;
    const kept = behavior === 'merge' ? field.get('data').entries : [];
    return { ...object, field: withField(field, ['data'], composedMapping(name, [...kept, ...data])) };
  });
}

function moved(object: Traced, namespace: Field): Traced {
  const path = ['metadata', object.field.get('kind').text === 'Namespace' ? 'name' : 'namespace'];
  const isChanged = namespace.nonEmpty && object.field.get(...path).text !== namespace.text;
  return isChanged ? changedTo(object, withField(object.field, path, namespace)) : object;
}

function renamed(object: Traced, prefix: Field, suffix: Field): Traced {
  const name = object.field.get('metadata', 'name');
  if (!(prefix.exists || suffix.exists) || NEVER_RENAMED.test(object.field.get('kind').text ?? '')) return object;
  const longer = name.with([prefix, name, suffix].map(({ scalar = '' }) => scalar).join(''));
  return changedTo(object, withField(object.field, ['metadata', 'name'], longer));
}

/** The labels or the annotations that a kustomization gives every object. */
export function commonEntries({ root, plugins }: Layer, key: 'labels' | 'annotations'): [string, Field][] {
  const own =
    key === 'labels'
      ? [...root.get('labels').items.map((item) => item.get('pairs')), root.get('commonLabels')]
      : [root.get('commonAnnotations')];
  return [...own, ...plugins.map((config) => config.get(key))].flatMap(({ entries }) => entries);
}

/** A later patch may select by these. */
function marked(objects: readonly Traced[], layer: Layer, key: 'labels' | 'annotations'): readonly Traced[] {
  const common = commonEntries(layer, key);
  if (!common.length) return objects;
  return objects.map((object) => {
    const own = object.field.get('metadata', key);
    const added = common.filter(([name, { value }]) => own.get(name).value !== value);
    const all = composedMapping(own, [...own.entries, ...added]);
    return { ...object, field: withField(object.field, ['metadata', key], all) };
  });
}

function transformed(given: readonly Traced[], layer: Layer): readonly Traced[] {
  const { root, plugins } = layer;
  const patch = (objects: readonly Traced[], entries: readonly Field[]) =>
    entries.reduce((before, entry) => patched(before, entry, layer), objects);
  let objects = patch(given, [...root.get('patchesStrategicMerge').items, ...root.get('patches').items]);
  objects = objects.map((each) =>
    renamed(moved(each, root.get('namespace')), root.get('namePrefix'), root.get('nameSuffix')),
  );
  objects = patch(marked(marked(objects, layer, 'labels'), layer, 'annotations'), root.get('patchesJson6902').items);
  for (const config of plugins) {
    const kind = config.get('kind').text ?? '';
    if (kind.startsWith('Patch'))
      objects = patch(objects, [config, ...config.get('paths').items, config.get('patches')]);
    else if (kind === 'NamespaceTransformer')
      objects = objects.map((each) => moved(each, config.get('metadata', 'namespace')));
    else objects = objects.map((each) => renamed(each, config.get('prefix'), config.get('suffix')));
  }
  return objects.map((object) => ({ ...object, layers: [layer, ...object.layers] }));
}

/** The objects of a kustomization. A component also works on those that came `before` it. */
export function traced({ layer, folders, inflated }: LayerUse, before: readonly Traced[] = []): readonly Traced[] {
  const { root, files, plugins } = layer;
  const listed = [...root.get('resources').texts, ...root.get('bases').texts].flatMap((path) => {
    const [file, folder] = [files.get(path), folders.get(path)];
    return folder ? traced(folder) : file ? objectsOfFile(file).map(({ field }) => started(field)) : [];
  });
  let objects: readonly Traced[] = [...before, ...listed, ...inflated.map(({ field }) => started(field))];
  for (const [kind, key] of [
    ['ConfigMap', 'configMapGenerator'],
    ['Secret', 'secretGenerator'],
  ] as const) {
    for (const each of root.get(key).items) objects = generated(objects, kind, each, each, layer);
    for (const each of plugins.filter((config) => config.get('kind').text === `${kind}Generator`))
      objects = generated(objects, kind, each, each.get('metadata'), layer);
  }
  for (const component of root.get('components').texts.flatMap((path) => folders.get(path) ?? []))
    objects = traced(component, objects);
  return transformed(objects, layer);
}
