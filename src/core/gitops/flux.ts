// Flux's Kustomization and HelmRelease.
import posix from 'path-browserify';
import { digestOf } from '../documents/digest.js';
import type { Field } from '../documents/field.js';
import type { KubeObject } from '../documents/objects.js';
import { embeddedSource, type Source } from '../documents/source.js';
import { assignment, inlineValues, type Delivery, type Lead, type Lookups } from './delivery.js';
import type { FluxVariables } from './substitution.js';

type Find = Lookups['find'];
type RepositoryPath = Pick<Delivery, 'path' | 'repository' | 'isOwn'>;

const WHOLE_FOLDER = { recurse: true, buildsFolders: true };

const referredTo = (reference: Field, { namespace }: KubeObject, find: Find, kind = reference.get('kind').text ?? '') =>
  find(kind, reference.get('namespace').nonEmpty ?? namespace, reference.get('name').text ?? '');

/** An ArtifactGenerator copies folders of a repository into an artifact, under other paths. */
function beforeCopying(reference: Field, path: string, object: KubeObject, find: Find): RepositoryPath | undefined {
  const generator = referredTo(reference, object, find, 'ArtifactGenerator');
  if (!generator) return undefined;
  const spec = generator.field.get('spec');
  for (const copy of spec.get('artifacts').named(reference.get('name').text)?.get('copy').items.toReversed() ?? []) {
    const [, alias, from] = /^@([^/]+)\/([^*]*)(?:\*\*)?$/.exec(copy.get('from').text ?? '') ?? [];
    const below = posix.relative(`/${copy.get('to').text?.replace(/^@artifact/, '') ?? ''}`, `/${path}`);
    const source = spec.get('sources').items.find((each) => each.get('alias').text === alias);
    if (from !== undefined && source && !below.startsWith('..') && source.get('kind').text !== 'ExternalArtifact')
      return locate(source, posix.join(from, below), generator, find);
  }
  return undefined;
}

function locate(reference: Field, path: string, object: KubeObject, find: Find): RepositoryPath | undefined {
  const kind = reference.get('kind').text;
  if (kind === 'HelmRepository') return undefined;
  if (kind === 'ExternalArtifact') return beforeCopying(reference, path, object, find);
  const repository = referredTo(reference, object, find)?.field.get('spec', 'url').text;
  return { path, repository, isOwn: reference.get('name').text === 'flux-system' };
}

/** The texts of a ConfigMap or a Secret. A key whose value is encrypted has none. */
function dataOf({ kind, field }: KubeObject): Map<string, Source | undefined> {
  const entries = [...field.get('data').entries, ...field.get('stringData').entries];
  const textOf = (value: Field) => embeddedSource(value, kind === 'Secret' && value.parent?.key === 'data');
  return new Map(entries.map(([key, value]) => [key, value.text?.startsWith('ENC[') ? undefined : textOf(value)]));
}

/** No value of a Secret is filled in, since a finding might then show it. */
function variablesOf(object: KubeObject, find: Find): FluxVariables | undefined {
  const postBuild = object.field.get('spec', 'postBuild');
  const holders = postBuild.get('substituteFrom').items.map((reference) => referredTo(reference, object, find));
  const values = [
    ...holders.flatMap((holder) =>
      [...(holder ? dataOf(holder) : [])].map(
        ([name, value]) => [name, holder?.kind === 'ConfigMap' && value ? value.text : null] as const,
      ),
    ),
    ...postBuild.get('substitute').entries.map(([name, { scalar = null }]) => [name, scalar] as const),
  ].map(([name, value]) => [name, value?.replaceAll('\n', '') ?? null] as const);
  return values.length ? { values: Object.fromEntries(values), isComplete: holders.every(Boolean) } : undefined;
}

const clusterOf = (spec: Field) =>
  ['secretRef', 'configMapRef'].map((key) => spec.get('kubeConfig', key, 'name').nonEmpty).find(Boolean);

export function leadsOfKustomization(object: KubeObject, { find }: Lookups): Lead[] {
  const spec = object.field.get('spec');
  // A patch of a Kustomization names no folder.
  if (!spec.get('sourceRef').exists && !spec.get('path').exists) return [{}];
  const location = locate(spec.get('sourceRef'), spec.get('path').text ?? '.', object, find);
  if (!location) return [{ why: 'the input does not show what its artifact is made of' }];
  const added = ['namePrefix', 'nameSuffix', 'patches', 'images', 'components'].map(
    (key) => [key, spec.get(key)] as const,
  );
  return [
    {
      ...location,
      name: object.name,
      cluster: clusterOf(spec),
      overlay: { namespace: spec.get('targetNamespace'), ...Object.fromEntries(added) },
      filter: WHOLE_FOLDER,
      variables: variablesOf(object, find),
      lacks: ['patchesStrategicMerge', 'patchesJson6902'].flatMap((key) => (spec.get(key).exists ? `its ${key}` : [])),
    },
  ];
}

/** Flux Operator makes the first Kustomization of a cluster from this. */
export function leadsOfInstance({ name, field }: KubeObject): Lead[] {
  const sync = field.get('spec', 'sync');
  const [path, repository] = [sync.get('path').nonEmpty, sync.get('url').text];
  return path ? [{ name, path, repository, isOwn: true, overlay: {}, filter: WHOLE_FOLDER, lacks: [] }] : [];
}

function valuesFrom(object: KubeObject, find: Find): { values: Source[]; set: string[]; lacks: string[] } {
  const found = { values: [] as Source[], set: [] as string[], lacks: [] as string[] };
  for (const reference of object.field.get('spec', 'valuesFrom').items) {
    const holder = referredTo(reference, object, find);
    const value = holder && dataOf(holder).get(reference.get('valuesKey').nonEmpty ?? 'values.yaml');
    const target = reference.get('targetPath').nonEmpty;
    if (value && !target) found.values.push(value);
    else if (value && target && holder.kind === 'ConfigMap') found.set.push(assignment(target, value.text));
    else found.lacks.push(`the values of ${reference.get('kind').text ?? ''} ${reference.get('name').text ?? ''}`);
  }
  return found;
}

/** Helm takes 53 characters, and Flux shortens a longer name in this way. */
const shortened = (name: string) => (name.length > 53 ? `${name.slice(0, 40)}-${digestOf(name).slice(0, 12)}` : name);

export function leadsOfHelmRelease(object: KubeObject, { find }: Lookups): Lead[] {
  const spec = object.field.get('spec');
  const reference = spec.get('chartRef');
  const holder = reference.get('kind').text === 'HelmChart' ? referredTo(reference, object, find) : undefined;
  const chart = holder?.field.get('spec') ?? spec.get('chart', 'spec');
  const path = chart.get('chart').nonEmpty;
  const location = path
    ? locate(chart.get('sourceRef'), path, holder ?? object, find)
    : reference.get('kind').text === 'ExternalArtifact' && locate(reference, '.', object, find);
  if (!location) return [{}];
  const { values, set, lacks } = valuesFrom(object, find);
  const isOptional = chart.get('ignoreMissingValuesFiles').value === true;
  const files = chart.get('valuesFiles').texts.map((file) => ({ file, isOptional }));
  const target = spec.get('targetNamespace').nonEmpty;
  const name = spec.get('releaseName').nonEmpty ?? shortened(target ? `${target}-${object.name}` : object.name);
  return [
    {
      ...location,
      name: object.name,
      cluster: clusterOf(spec),
      namespace: target ?? object.namespace,
      chart: { name, values: [...files, ...values, ...inlineValues(spec.get('values'))], set },
      lacks: [...lacks, ...(spec.get('postRenderers').items.length ? ['its postRenderers'] : [])],
    },
  ];
}
