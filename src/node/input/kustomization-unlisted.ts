// Finds the manifests that a kustomization leaves out, and tells a slip from what is left out on purpose.
import posix from 'path-browserify';
import type { Unlisted } from '../../core/diagnosis/scope.js';
import { addTo, cached, groupBy, objectsOfFile, type KubeObject } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { idOf, isToDefinition, Wired } from '../../core/origins/layer-ties.js';
import { layersFrom, resourcesOf } from '../../core/origins/layer.js';
import type { LayerOnDisk } from './kustomization-reader.js';
import type { Kustomization } from './kustomization.js';

const folderOf = ({ path = '' }: Source) => posix.dirname(path);

const manifestsIn = (source: Source) =>
  /\.(ya?ml|json)$/i.test(source.name)
    ? objectsOfFile(source).filter(({ apiVersion, name }) => apiVersion && name)
    : [];

const wiredLayers = new WeakMap<LayerOnDisk, Wired>();

const wiredOf = (layer: LayerOnDisk): Wired =>
  cached(wiredLayers, layer, () => {
    const generators = layer.root.get('configMapGenerator').items;
    const generated = generators.map((each) => idOf({ kind: 'ConfigMap', name: each.get('name').text ?? '' }));
    return new Wired(resourcesOf(layer).flatMap(manifestsIn), generated);
  });

function isInComment(file: Source, { source }: LayerOnDisk): boolean {
  const path = posix.relative(folderOf(source), file.path ?? '');
  return (source.text.match(/#.*/g) ?? []).some((comment) =>
    comment.split(/[\s#,[\]"'`=]+/).some((word) => word && posix.normalize(word) === path),
  );
}

/** A Secret, a sample, and the roles that kubebuilder writes for the users of an API. */
const isOftenLeftOut = ({ kind, name, field }: KubeObject) =>
  kind === 'Secret' ||
  (kind === 'ClusterRole' && /-(admin|editor|viewer)-role$/.test(name)) ||
  /\/(samples|examples)$/.test(folderOf(field.document.source));

/** `family` is all that is built together with the kustomization. `isIndex`: it lists most of the files' folder. */
function judge(
  files: readonly Source[],
  layer: LayerOnDisk,
  family: readonly LayerOnDisk[],
  isIndex: boolean,
): Unlisted[] {
  const listed = family.map(wiredOf);
  const isRenamed = family.some(({ root }) => root.get('namePrefix').exists || root.get('nameSuffix').exists);
  const isNamed = (id: string) => listed.some(({ references }) => references.has(id));
  return files.flatMap((source): Unlisted[] => {
    const own = new Wired(manifestsIn(source));
    const found = { source, kustomization: layer.source, objects: own.objects };
    const [isSwitchedOff, isStandIn] = [isInComment(source, layer), own.standsInFor(listed)];
    const isExpected = isIndex && !isSwitchedOff && !isStandIn;
    const needs = own.needsOf(listed);
    // Definitions are often installed apart, and a role may name one that is not.
    const needed = own.neededBy(listed).find((each) => isExpected || !isToDefinition(each));
    const unbound = needs.find(({ to }) => /^(Cluster)?Role\//.test(to) && !isNamed(to));
    const tie = isStandIn ? undefined : (needed ?? unbound ?? (isExpected ? needs[0] : undefined));
    if (tie) return [{ ...found, reading: 'slip', tie: { at: tie.at, object: tie.from, names: tie.to } }];
    if (isSwitchedOff || (isRenamed && needs.length)) return [{ ...found, reading: 'unused' }];
    return isExpected && !own.objects.every(isOftenLeftOut) ? [{ ...found, reading: 'apart' }] : [];
  });
}

/** What is to be said of the `plain` manifests, which nothing lists or asks for, that lie beside a kustomization. */
export function unlistedAmong(plain: readonly Source[], kustomizations: readonly Kustomization[]): Unlisted[] {
  const written = kustomizations.filter(({ isMade }) => !isMade);
  // A kustomization speaks for its own folder, and for one below it from which it lists files.
  const below = written.flatMap(({ top, source }) =>
    resourcesOf(top).flatMap((file) =>
      file.path?.startsWith(`${folderOf(source)}/`) ? [[folderOf(file), top] as const] : [],
    ),
  );
  const owners = new Map([...below, ...written.map(({ top, source }) => [folderOf(source), top] as const)]);
  const beside = plain.filter((source) => owners.has(folderOf(source)) && manifestsIn(source).length);
  if (!beside.length) return [];

  const users = new Map<string, Kustomization[]>();
  for (const each of written) for (const path of [each.top.folder.path, ...each.bases]) addTo(users, path, each);
  return [...groupBy(beside, folderOf)].flatMap(([folder, files]) => {
    const layer = owners.get(folder);
    if (!layer) return [];
    const family = new Set((users.get(layer.folder.path) ?? []).flatMap(({ top }) => layersFrom(top)));
    const listed = resourcesOf(layer).filter((file) => folderOf(file) === folder);
    return judge(files, layer, [...family], listed.length >= files.length);
  });
}
