import { isEqual } from 'es-toolkit/predicate';
import { Field } from '../documents/field.js';
import { describePlace } from '../documents/locate.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import { hasFile } from '../documents/source.js';
import { nearest } from '../documents/suggest.js';
import type { Gap } from '../statement.js';
import { keptOf, keyOfKind, METADATA, type Kept, type PlacementKind } from './kinds.js';

interface Identified {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Readonly<Record<string, unknown>> & { readonly name: string; readonly namespace?: string };
}

/** An object that a controller would make. Its place is that of the object that it is made for. */
export function madeObject(value: Identified & Readonly<Record<string, unknown>>, cause?: KubeObject): KubeObject {
  const {
    apiVersion,
    kind,
    metadata: { name, namespace },
  } = value;
  const field = cause?.field.with(value) ?? Field.of(value, kind, 'built-in');
  return { field, apiVersion, group: apiVersion.replace(/\/?[^/]*$/, ''), kind, name, namespace };
}

/** An object with some of its top-level fields replaced. */
export const withFields = (object: KubeObject, fields: object): KubeObject => ({
  ...object,
  field: object.field.with({ ...object.field.mapping, ...fields }),
});

export const withSpec = (object: KubeObject, fields: object): KubeObject =>
  withFields(object, { spec: { ...object.field.get('spec').mapping, ...fields } });

export const keyOfName = ({ namespace = '', name }: { readonly namespace?: string; readonly name: string }): string =>
  `${namespace}/${name}`;

/** An object's kind and name, and where it stands in the input. */
export function describeWithPlace(object: KubeObject): string {
  const { field } = object;
  return describeObject(object) + (hasFile(field.document.source) ? ` (${describePlace(field)})` : '');
}

const hasPodTemplate = ({ field, kind }: KubeObject) =>
  kind === 'CronJob' || field.get('spec', 'template', 'spec', 'containers').exists;

function whyLeftOut(object: KubeObject, kinds: readonly PlacementKind[]): string | undefined {
  const { apiVersion, kind, group } = object;
  const names = kinds.map((each) => each.kind);
  const meant = group.includes('.') ? undefined : nearest(kind.normalize('NFKC').trim(), names);
  if (meant)
    return `Kubernetes has no ${kind} in ${apiVersion || 'an empty apiVersion'}${meant === kind ? '' : `; ${meant} may be meant`}`;
  if (kind === 'ResourceQuota') return 'quotas are not applied';
  if (kind.endsWith('WebhookConfiguration')) return 'no webhook is called';
  return hasPodTemplate(object) ? 'only the pods that it has in the input are placed' : undefined;
}

/**
 * The objects that bear on placement, cut down to the fields that do, and each with its namespace. Of two with one name
 * the later stands, as with `kubectl apply`.
 */
export function placementObjects(
  input: readonly KubeObject[],
  kinds: readonly PlacementKind[],
  annotations: Kept,
  fallbackNamespace: string,
): { objects: KubeObject[]; gaps: Gap[] } {
  const byKind = new Map(kinds.map((each) => [keyOfKind(each), each]));
  const objects = new Map<string, KubeObject>();
  const gaps: Gap[] = [];
  for (const [index, object] of input.entries()) {
    const { apiVersion, kind, field } = object;
    const known = byKind.get(keyOfKind(object));
    if (!known) {
      const why = whyLeftOut(object, kinds);
      if (why) gaps.push({ code: 'left-out', what: describeObject(object), why });
      continue;
    }
    const generateName = field.get('metadata', 'generateName').text;
    const name = object.name || (generateName === undefined ? '' : `${generateName}${index}`);
    const namespace = known.namespaced ? (object.namespace ?? fallbackNamespace) : undefined;
    const kept = field.with(keptOf(field, { metadata: { ...METADATA, annotations }, ...known.fields }));
    const metadata = { ...kept.get('metadata').mapping, name, namespace };
    const key = `${keyOfKind(object)}/${keyOfName(metadata)}`;
    const [earlier, later] = [objects.get(key), madeObject({ apiVersion, kind, ...kept.mapping, metadata }, object)];
    if (earlier && !isEqual(earlier.field.value, later.field.value) && hasFile(earlier.field.document.source))
      gaps.push({ code: 'defined-twice', what: describeWithPlace(earlier), why: 'a later definition takes its place' });
    objects.set(key, later);
  }
  return { objects: [...objects.values()], gaps };
}
