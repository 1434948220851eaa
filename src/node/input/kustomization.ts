import { basename, relative } from 'node:path';
import { composed, composedList } from '../../core/documents/composed.js';
import { Field } from '../../core/documents/field.js';
import { firstRoot } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { givenIn, type Overlay } from '../../core/gitops/overlay.js';
import { layersFrom } from '../../core/origins/layer.js';
import type { RenderContext } from './generator.js';
import { KUSTOMIZATION_NAMES, layerIn, LayerOnDisk } from './kustomization-reader.js';
import { folderOfEntry } from './walk.js';

export const isKustomization = (path: string): boolean => KUSTOMIZATION_NAMES.includes(basename(path));

/** A kustomization with all that it draws on, through every base. */
export interface Kustomization {
  readonly folder: Entry;
  readonly source: Source;
  /** A component is built only as part of another. */
  readonly isComponent: boolean;
  readonly files: Source[];
  /** Those of its files that are read as YAML, with the kustomizations themselves. */
  readonly manifests: Source[];
  readonly bases: Set<string>;
  /** The folders of the local charts that it inflates. */
  readonly charts: Set<string>;
  readonly top: LayerOnDisk;
  /** No file holds it as it is to be built. */
  readonly isMade: boolean;
}

function kustomizationOf(folder: Entry, top: LayerOnDisk, isMade: boolean): Kustomization {
  const layers = layersFrom(top);
  const written = layers.filter(({ root, source }) => root.document.source === source).map(({ source }) => source);
  return {
    folder,
    source: top.source,
    isComponent: top.root.get('kind').text === 'Component',
    files: layers.flatMap(({ files }) => [...files.values()]),
    manifests: [...written, ...layers.flatMap(({ manifests }) => manifests)],
    bases: new Set(layers.slice(1).map((layer) => layer.folder.path)),
    charts: new Set(layers.flatMap((layer) => layer.charts.map((chart) => layer.entryAt(chart.folder).path))),
    top,
    isMade,
  };
}

export function readKustomization(file: Entry, context: RenderContext): Kustomization {
  const source = context.store.read(file.path, file.name);
  const folder = folderOfEntry(file);
  const top = layerIn(folder, source, context) ?? new LayerOnDisk(folder, source, firstRoot(source), context);
  return kustomizationOf(folder, top, false);
}

/** What Flux generates for a folder that has no kustomization. `resources` are manifests, and folders that have one. */
export function impliedKustomization(
  folder: Entry,
  resources: readonly Entry[],
  definition: Source,
  context: RenderContext,
): Kustomization {
  // With the dot, no file's name is taken for that of a repository.
  const paths = resources.map(({ path }) => `./${relative(folder.path, path)}`);
  const root = Field.of({ resources: paths }, definition.name, 'generated');
  return kustomizationOf(folder, new LayerOnDisk(folder, definition, root, context), true);
}

/** Flux and Argo CD edit a copy of the kustomization: they replace its namespace, prefix and suffix, and extend its lists. */
export function withOverlay(kustomization: Kustomization, overlay: Overlay, context: RenderContext): Kustomization {
  const { folder, source, root } = kustomization.top;
  const given = givenIn(overlay);
  if (!given.length) return kustomization;
  const renamed = new Set(overlay.images?.items.map((image) => image.get('name').text));
  const parts = given.map(([key, field]) => {
    const own = root.get(key).items.filter((item) => key !== 'images' || !renamed.has(item.get('name').text));
    return [key, field.items.length ? composedList(field, [...own, ...field.items]) : field] as const;
  });
  const top = new LayerOnDisk(folder, source, composed(root, Object.fromEntries(parts)), context);
  return kustomizationOf(kustomization.folder, top, true);
}
