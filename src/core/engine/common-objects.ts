// The objects that many scopes have, indexed once by their ties.
import { omissionsOf } from '../diagnosis/omissions.js';
import {
  asStaticPod,
  hasDistributionMarker,
  isDistributionFile,
  isDistributionKind,
} from '../distributions/catalog.js';
import { Field } from '../documents/field.js';
import { toJson } from '../documents/json-values.js';
import { sourceOf, type Place } from '../documents/locate.js';
import { addTo, cached, distinct, Inventory, objectsIn, type KubeObject } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { selects } from '../documents/selector.js';
import { embeddedSource, type Source } from '../documents/source.js';
import { nearest } from '../documents/suggest.js';
import { defaultRelease, releaseNamed, type Learnt } from '../releases/release.js';
import { maySchedule } from '../setup/other-schedulers.js';
import { schedulerNameIn } from '../setup/setup.js';
import { keysOf } from '../setup/volumes.js';
import { workloadsIn, type Workload } from '../setup/workload.js';
import type { Part } from './parts.js';
import { isRbac, mayMean, TiedObjects, type Spelling, type Ties } from './ties.js';

/** What the whole input and the release say of RBAC. */
export interface RbacSetting {
  readonly builtIn: TiedObjects;
  readonly selectors: readonly Field[];
  /** The labels that those name. */
  readonly selected: ReadonlySet<string>;
}

export function rbacSettingOf(parts: readonly Part[], learnt: Learnt): RbacSetting {
  const { data, name } = releaseNamed(defaultRelease(learnt), learnt);
  const builtIn = objectsIn(Field.of(data.rbac, name, 'built-in').document);
  const written = [...builtIn, ...parts.flatMap(({ objects }) => objects)].flatMap(({ kind, field }) =>
    kind === 'ClusterRole' ? field.get('aggregationRule', 'clusterRoleSelectors').items : [],
  );
  const selectors = distinct(written, ({ value }) => toJson(value));
  const selected = new Set(selectors.flatMap((selector) => Object.keys(selector.get('matchLabels').mapping)));
  return { builtIn: new TiedObjects(builtIn), selectors, selected };
}

/** Whether a ClusterRole takes part in aggregation, or may be meant to. */
function mayAggregate({ field }: KubeObject, { selectors, selected }: RbacSetting): boolean {
  const labels = field.get('metadata', 'labels');
  const keys = Object.keys({ ...labels.mapping, ...field.get('metadata', 'annotations').mapping });
  return (
    field.get('aggregationRule').exists ||
    selectors.some((selector) => selects(selector, labels)) ||
    keys.some((key) => /aggregat|-to-/i.test(key) || nearest(key, selected))
  );
}

/** Whether a role or a binding can change the rights of accounts that it has no tie to. */
export function reachesAll(object: KubeObject, layer: TiedObjects, setting: RbacSetting): boolean {
  if (!isRbac(object)) return false;
  const { subjects = [] } = layer.bindings.get(object) ?? {};
  return (
    setting.builtIn.defines(object) ||
    (object.kind === 'ClusterRole' && mayAggregate(object, setting)) ||
    subjects.some(({ kind, name }) => (kind === 'Group' && name.startsWith('system:')) || hasPlaceholder(name))
  );
}

/** Whether a text may start, configure or scrape a scheduler. Asking for one by name does none of that. */
const isOfScheduler = (text: string) =>
  /scheduler|job_name|kube-prometheus-stack/i.test(text.replace(/schedulerName"?: *"?[\w.-]+/g, ''));

function mayConcernScheduler(object: KubeObject, isInText: boolean): boolean {
  const { kind, field } = object;
  const { source, start, end } = field.document;
  const isEncoded = (key: { field: Field; base64: boolean }) =>
    key.base64 && isOfScheduler(embeddedSource(key.field, true).text);
  return (
    isDistributionKind(object) ||
    kind === 'APIService' ||
    (kind === 'Pod' && asStaticPod(object) !== undefined) ||
    (/^(ConfigMap|Secret)$/.test(kind) && [...keysOf(field).values()].some(isEncoded)) ||
    (isInText && !isRbac(object) && isOfScheduler(field.parent ? toJson(field.value) : source.text.slice(start, end)))
  );
}

/** Whether a part is API objects and nothing else, so that its text tells a scope no more than they do. */
function isManifest({ source, objects, broken, isRead, hasUnreadRbac }: Part): boolean {
  if (broken.length || hasUnreadRbac) return false;
  if (!isRead) return true;
  const documents = new Set(objects.map(({ field }) => field.document));
  return (
    objects.length > 0 &&
    objects.every(({ name, apiVersion }) => name && apiVersion) &&
    !isDistributionFile(source.path) &&
    !hasDistributionMarker(source.text) &&
    parse(source).documents.every((document) => documents.has(document) || !Field.root(document).exists)
  );
}

/** Near this many spare roles `meantRole` allows only one slip, so it must see them all. */
const MANY_SPELLINGS = 200;

type Spellings = Map<string, Map<string, KubeObject[]>>;

export class CommonObjects {
  readonly inventory: Inventory;
  readonly layer: TiedObjects;
  /** The parts whose text every scope must see. */
  readonly readParts = new Set<Part>();
  /** The objects that every scope must see. */
  readonly prominent: KubeObject[] = [];
  /** The roles that are bound to everyone of some sort. */
  readonly farRoles: (string | undefined)[] = [];
  readonly having = new Map<string, KubeObject[]>();
  readonly wanting = new Map<string, KubeObject[]>();
  readonly ties = new Map<KubeObject, Ties>();
  readonly homes = new Map<KubeObject, { readonly part: Part; readonly index: number }>();
  private readonly spelt: Spellings = new Map();
  private readonly misspelt: Spellings = new Map();
  private readonly alike = new Map<string, KubeObject[]>();
  private readonly byField = new Map<Field, KubeObject>();
  private unread: Set<Source> | undefined;
  private readonly workloads = new Map<string, Workload[]>();

  constructor(
    readonly parts: readonly Part[],
    readonly setting: RbacSetting,
  ) {
    const objects = parts.flatMap((part) => part.objects);
    this.inventory = new Inventory(objects);
    this.layer = new TiedObjects(objects, setting.builtIn);
    for (const part of parts) {
      const [isPlain, isInText] = [isManifest(part), isOfScheduler(part.source.text)];
      if (!isPlain || omissionsOf(part.source)?.failure) this.readParts.add(part);
      for (const [index, object] of part.objects.entries()) {
        this.homes.set(object, { part, index });
        this.index(object);
        const isOfInterest = !isPlain || mayConcernScheduler(object, isInText);
        if (isOfInterest && !this.layer.workloads.has(object)) this.readParts.add(part);
        const isOwned = object.field.get('metadata', 'ownerReferences').exists;
        const isFar = reachesAll(object, this.layer, setting);
        if (isFar) this.farRoles.push(this.layer.bindings.get(object)?.roleName);
        if (isOfInterest || isOwned || isFar) this.prominent.push(object);
      }
    }
    for (const object of this.witnesses()) this.prominent.push(object);
  }

  private index(object: KubeObject): void {
    const ties = this.layer.tiesOf(object);
    this.ties.set(object, ties);
    this.byField.set(object.field, object);
    for (const key of ties.has) addTo(this.having, key, object);
    for (const key of ties.wants) addTo(this.wanting, key, object);
    for (const side of ['spelt', 'misspelt'] as const)
      for (const { sort, name } of ties[side])
        addTo(
          cached(this[side], sort, () => new Map<string, KubeObject[]>()),
          name,
          object,
        );
  }

  /** The few objects that settle what a scope makes of all: who asks first for a scheduler, its kinds and its namespace. */
  private witnesses(): KubeObject[] {
    const workloads = [...this.layer.workloads.values()];
    const firsts = distinct(workloads, ({ object, spec }) => `${object.kind} ${schedulerNameIn(spec)}`);
    const unplaced = new Set([
      ...this.inventory.ofKind('ServiceAccount').flatMap(({ name, namespace }) => (namespace ? [] : name)),
      ...workloads.flatMap(({ object: { kind, namespace }, spec }) =>
        namespace || !/^(Deployment|DaemonSet|StatefulSet)$/.test(kind) ? [] : spec.get('serviceAccountName').text,
      ),
    ]);
    const placing = [...this.layer.bindings].flatMap(([object, { subjects }]) =>
      subjects.flatMap(({ name, at }) => {
        const namespace = at.get('namespace').nonEmpty;
        return namespace && unplaced.has(name) ? { object, namespace } : [];
      }),
    );
    return [
      ...firsts,
      ...distinct(this.inventory.objects, ({ group, kind }) => `${group}/${kind}`).map((object) => ({ object })),
      ...workloads.filter(({ spec }) => maySchedule(spec)),
      ...distinct(placing, ({ namespace }) => namespace).slice(0, 2),
    ].map(({ object }) => object);
  }

  /** The objects on one side whose names are close to one on the other. */
  near(side: 'spelt' | 'misspelt', spelling: Spelling): readonly KubeObject[] {
    const { sort, name: given } = spelling;
    const names = this[side].get(sort);
    if (!names) return [];
    const isTooMany = side === 'spelt' && sort === 'role' && names.size > MANY_SPELLINGS;
    const isNear = (name: string) => (side === 'spelt' ? mayMean(spelling, name) : mayMean({ sort, name }, given));
    return cached(this.alike, `${side} ${sort} ${given}`, () =>
      [...names].flatMap(([name, objects]) => (isTooMany || isNear(name) ? objects : [])),
    );
  }

  /** Whether a source is among the common ones, and most scopes do not see its text. */
  hasUnreadText(source: Source): boolean {
    this.unread ??= new Set(
      this.parts.flatMap((part) =>
        this.readParts.has(part) ? [] : [part.source, ...(part.source.build?.files.values() ?? [])],
      ),
    );
    return this.unread.has(source);
  }

  objectAt(place: Place | undefined): KubeObject | undefined {
    const host = place && sourceOf(place).host;
    if (host) return this.objectAt(host.field);
    return place instanceof Field ? (this.byField.get(place) ?? this.objectAt(place.parent)) : undefined;
  }

  workloadsIn(namespace: string): readonly Workload[] {
    return cached(this.workloads, namespace, () => workloadsIn(this.inventory, namespace, asStaticPod));
  }
}
