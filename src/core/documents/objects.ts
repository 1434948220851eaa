import { Field, isList, type Document } from './field.js';
import { parse } from './parse.js';
import type { Source } from './source.js';

/** A document, or an item of a List, that has a kind. */
export interface KubeObject {
  readonly field: Field;
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  /** As written, or as its source states it; absent when neither names one. */
  readonly namespace: string | undefined;
}

/** Kubernetes' own kinds that lie in no namespace, and those that say so in their name. */
const CLUSTER_SCOPED =
  /^(Cluster.+|Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CSI(Driver|Node)|VolumeAttachment|(Priority|Storage|Runtime|Ingress|Device|VolumeAttributes)Class|(Mutating|Validating)(WebhookConfiguration|AdmissionPolicy(Binding)?)|FlowSchema|PriorityLevelConfiguration|CertificateSigningRequest|ResourceSlice|DeviceTaintRule|IPAddress|ServiceCIDR|PodSecurityPolicy)$/;

function objectsAt(field: Field, listed?: { apiVersion: string; kind: string }): KubeObject[] {
  if (isList(field.value)) return field.parent ? [] : field.items.flatMap((item) => objectsAt(item));
  const kind = field.get('kind').nonEmpty ?? listed?.kind;
  if (!kind) return [];
  const apiVersion = field.get('apiVersion').text ?? listed?.apiVersion ?? '';
  if (kind.endsWith('List') && isList(field.get('items').value)) {
    // The items of a typed list, as the API serves it, carry no kind of their own.
    const itemType = kind === 'List' ? undefined : { apiVersion, kind: kind.slice(0, -'List'.length) };
    return field.get('items').items.flatMap((item) => objectsAt(item, itemType));
  }
  const metadata = field.get('metadata');
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
  const stated = field.document.source.namespace;
  const isPlaced = stated !== undefined && metadata.exists && !CLUSTER_SCOPED.test(kind);
  const namespace = metadata.get('namespace').nonEmpty ?? (isPlaced ? stated : undefined);
  return [{ field, apiVersion, group, kind, name: metadata.get('name').text ?? '', namespace }];
}

export function objectsIn(document: Document): KubeObject[] {
  return objectsAt(Field.root(document));
}

export const objectsOfFile = (source: Source): KubeObject[] => parse(source).documents.flatMap(objectsIn);

/** Whether an object of a cluster is one that the API server creates, and restores when it starts. */
export const isBootstrapped = (document: Document): boolean =>
  Field.root(document).get('metadata', 'labels', 'kubernetes.io/bootstrapping').exists;

export function describeObject({ kind, name, namespace }: Pick<KubeObject, 'kind' | 'name' | 'namespace'>): string {
  const scoped = namespace !== undefined && !kind.startsWith('Cluster');
  return `${kind} ${scoped ? `${namespace}/` : ''}${name}`.trimEnd();
}

/** Adds a value to the list that a map holds under a key. */
export function addTo<K, V>(index: Map<K, V[]>, key: K, value: V): void {
  const values = index.get(key);
  if (values) values.push(value);
  else index.set(key, [value]);
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) addTo(groups, keyOf(value), value);
  return groups;
}

/** The keys by which an object can be found. An inventory keeps its index for as long as this function lives. */
export type ObjectIndex = (object: KubeObject) => readonly string[];

/** The objects that are meant for one cluster, indexed. Of two with one name, the later wins, as with `kubectl apply`. */
export class Inventory {
  private readonly byKind: Map<string, KubeObject[]>;
  private readonly byName = new Map<string, Map<string, KubeObject[]>>();
  private readonly byNamespace = new Map<readonly KubeObject[], Map<string | undefined, KubeObject>>();
  private readonly indexes = new Map<ObjectIndex, Map<string, Map<string, number[]>>>();

  constructor(
    readonly objects: readonly KubeObject[],
    /** The namespace for objects that name none, if the user gave one. */
    readonly givenNamespace?: string,
  ) {
    this.byKind = groupBy(objects, (object) => object.kind);
  }

  /** Objects of a kind. One without an apiVersion is taken to be of the expected group. */
  ofKind(kind: string, group?: string): readonly KubeObject[] {
    const all = this.byKind.get(kind) ?? [];
    return group === undefined ? all : all.filter((object) => object.group === group || !object.apiVersion);
  }

  /** The objects of a kind that have one of some keys. */
  lookUp(kind: string, index: ObjectIndex, keys: readonly string[]): readonly KubeObject[] {
    const all = this.byKind.get(kind) ?? [];
    const ofKinds = cached(this.indexes, index, () => new Map<string, Map<string, number[]>>());
    const positions = cached(ofKinds, kind, () => {
      const made = new Map<string, number[]>();
      for (const [position, object] of all.entries()) for (const key of index(object)) addTo(made, key, position);
      return made;
    });
    const found = new Set(keys.flatMap((key) => positions.get(key) ?? []));
    return [...found].sort((a, b) => a - b).flatMap((position) => all[position] ?? []);
  }

  named(kind: string, name: string): readonly KubeObject[] {
    let index = this.byName.get(kind);
    if (!index) this.byName.set(kind, (index = groupBy(this.ofKind(kind), (object) => object.name)));
    return index.get(name) ?? [];
  }

  /** An object that names no namespace goes wherever it is applied, so it matches any unless one was given. */
  find(kind: string, namespace: string, name: string): KubeObject | undefined {
    const named = this.named(kind, name);
    if (!named.length) return undefined;
    const placed = cached(this.byNamespace, named, () => new Map(named.map((object) => [object.namespace, object])));
    return (
      placed.get(namespace) ?? ((this.givenNamespace ?? namespace) === namespace ? placed.get(undefined) : undefined)
    );
  }
}

/** The first of each set of items that have one key. */
export function distinct<T>(items: readonly T[], keyOf: (item: T) => unknown = JSON.stringify): T[] {
  const seen = new Set<unknown>();
  return items.filter((item) => seen.size < seen.add(keyOf(item)).size);
}

/** What makes two definitions the same object. */
export const keyOfObject = ({ kind, namespace, name }: KubeObject, fallbackNamespace = ''): string =>
  `${kind}/${kind.startsWith('Cluster') ? '' : (namespace ?? fallbackNamespace)}/${name}`;

/** The value that a map holds under a key, which is made when it is first asked for. */
export function cached<K, V>(
  values: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  const known = values.get(key);
  if (known !== undefined) return known;
  const value = make();
  values.set(key, value);
  return value;
}

/** Whether an object has been through an API server, as far as its text shows. */
export const isStored = ({ field }: Pick<KubeObject, 'field'>): boolean =>
  ['uid', 'resourceVersion', 'creationTimestamp'].some((key) => field.get('metadata').get(key).exists);

/** Whether it is being deleted. */
export const isLeaving = ({ field }: KubeObject): boolean => field.get('metadata').get('deletionTimestamp').exists;
