// A kustomization, and the fields through which kustomize loads something.
import { Field, isMapping } from '../documents/field.js';
import type { KubeObject } from '../documents/objects.js';
import { firstRoot } from '../documents/parse.js';
import { embeddedSource, type Source } from '../documents/source.js';

/** One kustomization, with what its paths lead to. Each map's key is a path as it is written. */
export interface Layer {
  readonly root: Field;
  readonly files: ReadonlyMap<string, Source>;
  /** The configs of the built-in plugins under `generators`, `transformers` and `validators`. */
  readonly plugins: readonly Field[];
}

/** A use of a kustomization. Its charts take the namespace of the nearest one above that has any. */
export interface LayerUse<L extends Layer = Layer> {
  readonly layer: L;
  readonly folders: ReadonlyMap<string, LayerUse<L>>;
  /** What its charts gave. */
  readonly inflated: KubeObject[];
}

/** `data` is any file that a generator takes, and `setting` is YAML that only kustomize reads. */
export type LoadRole = 'resource' | 'component' | 'plugin' | 'patch' | 'setting' | 'data';

export interface Load {
  readonly at: Field;
  readonly role: LoadRole;
  /** Without the `key=` that a generator's file may have. */
  readonly path: string;
}

/** Paths to fields, in which `*` is each item of a list. */
type LoadFields = Partial<Record<LoadRole, readonly string[]>>;

const DATA = ['files.*', 'envs.*', 'env'];
const OF_KUSTOMIZATION: LoadFields = {
  resource: ['resources.*', 'bases.*'],
  component: ['components.*'],
  plugin: ['generators.*', 'transformers.*', 'validators.*'],
  patch: ['patches.*.path', 'patchesJson6902.*.path', 'patchesStrategicMerge.*'],
  setting: ['crds.*', 'configurations.*', 'openapi.path', 'replacements.*.path'],
  data: DATA.flatMap((path) => [`configMapGenerator.*.${path}`, `secretGenerator.*.${path}`]),
};
const OF_PLUGIN: LoadFields = {
  patch: ['path', 'paths.*'],
  setting: ['replacements.*.path', 'targetFilePath'],
  data: DATA,
};

/** Go's JSON decoder matches keys whatever their case, so `Resources` loads as much as `resources` does. */
export function fieldsAt(root: Field, path: string): Field[] {
  const folded = (key: string) => key.toLowerCase().toUpperCase();
  const step = (field: Field, key: string) =>
    key === '*' ? field.items : field.entries.flatMap(([name, child]) => (folded(name) === folded(key) ? child : []));
  return path.split('.').reduce((fields, key) => fields.flatMap((field) => step(field, key)), [root]);
}

/** Whether an entry that may be a path is the manifest itself. */
export const isInline = (entry: Field): boolean =>
  /:\s|^\s*\{/.test(entry.text ?? '') && isMapping(firstRoot(embeddedSource(entry)).value);

function loadsIn(root: Field, fields: LoadFields): Load[] {
  return (Object.keys(fields) as LoadRole[]).flatMap((role) =>
    (fields[role] ?? [])
      .flatMap((path) => fieldsAt(root, path))
      .flatMap((at) => {
        const isKeyed = role === 'data' && /^file/i.test(String(at.parent?.key));
        const path = isKeyed ? at.text?.replace(/^[^=]*=/, '') : at.text;
        const mayBeInline = typeof at.key === 'number' && (role === 'plugin' || role === 'patch');
        return path && !(mayBeInline && isInline(at) && !isRemote({ role, path })) ? { at, role, path } : [];
      }),
  );
}

export const loadsOf = (kustomization: Field): Load[] => loadsIn(kustomization, OF_KUSTOMIZATION);
export const loadsOfPlugin = (config: Field): Load[] => loadsIn(config, OF_PLUGIN);

/** The entries that give a plugin's config: as a path, or as its text. */
export const pluginEntries = (kustomization: Field): Field[] =>
  (OF_KUSTOMIZATION.plugin ?? []).flatMap((path) => fieldsAt(kustomization, path));

export const mayBeFolder = (role: LoadRole): boolean => ['resource', 'component', 'plugin'].includes(role);

/** A file is downloaded if it is a URL. Where a folder may stand, kustomize also clones what git's scp form names. */
export const isRemote = ({ role, path }: Omit<Load, 'at'>): boolean =>
  /^(https?:|[a-z+]+:\/\/)/i.test(path) ||
  (mayBeFolder(role) && /^(git::|([a-z][a-z\d-]*@[^:/]*|github\.com)[:/].*(\/|\.git))/is.test(path));

/** Any other plugin is a program or a container, which is never run. */
export const isBuiltInPlugin = (config: Field): boolean => /^\/?builtin$/.test(config.get('apiVersion').text ?? '');

/** The files that it lists as resources. */
export const resourcesOf = ({ root, files }: Layer): Source[] =>
  ['resources.*', 'bases.*'].flatMap((path) => fieldsAt(root, path)).flatMap(({ text = '' }) => files.get(text) ?? []);

/** The layer and every one below it, each once. */
export function layersFrom<L extends { readonly folders: ReadonlyMap<string, L> }>(top: L): L[] {
  const layers = new Set([top]);
  for (const { folders } of layers) for (const layer of folders.values()) layers.add(layer);
  return [...layers];
}

/** The same use, with each file as `current` gives it. */
export function withFiles({ layer, folders, inflated }: LayerUse, current: (file: Source) => Source): LayerUse {
  const files = new Map([...layer.files].map(([path, file]) => [path, current(file)]));
  return {
    layer: { root: layer.root, plugins: layer.plugins, files },
    folders: new Map([...folders].map(([path, inner]) => [path, withFiles(inner, current)])),
    inflated,
  };
}
