// One scope without the common objects that have no tie to its own.
import type { Rule } from '../diagnosis/rule.js';
import { toJson } from '../documents/json-values.js';
import { fileOf, isAtOrBelow, type Place } from '../documents/locate.js';
import { groupBy, Inventory, type KubeObject, type ObjectIndex } from '../documents/objects.js';
import { Policy } from '../rbac/policy.js';
import type { AccessRequest, Identity } from '../rbac/request.js';
import { runsPods, type Workload } from '../setup/workload.js';
import { reachesAll, type CommonObjects } from './common-objects.js';
import type { Part } from './parts.js';
import { isKeyOfCrowd, isKeyOfRole, isRbac, keyOfGroup, keysOfUser, TiedObjects } from './ties.js';

/** What is the same for the scopes that have the same common objects. */
export interface CommonGround {
  readonly common: CommonObjects;
  /** The rules that go through the workloads. Every other rule is shown all of them. */
  readonly walkers: ReadonlySet<Rule>;
  /** A role with many common bindings is checked with only the first of them. */
  readonly cutsRoles: boolean;
  readonly rankOf: (part: Part) => number;
  readonly givenNamespace: string | undefined;
}

const FEW_BINDINGS = 4;
/** No rule tells this many accounts of a namespace from more; `service-account-not-found` counts furthest. */
const CROWD = 21;

/** The kinds of which something goes through every object. A list of any other kind is a look-up, and is whole. */
const WALKED = /^((Cluster)?Role(Binding)?|ServiceAccount|ConfigMap|Secret)$/;

/** Two sorted lists as one, with few comparisons if the first is short. */
function merged<T>(few: readonly T[], many: readonly T[], compare: (a: T, b: T) => number): readonly T[] {
  if (!few.length) return many;
  const all = [...many];
  for (const item of few) {
    let [low, high] = [0, all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compare(all[middle] ?? item, item) > 0) high = middle;
      else low = middle + 1;
    }
    all.splice(low, 0, item);
  }
  return all;
}

/** It lists the objects that are to be checked, and finds any. */
class NarrowInventory extends Inventory {
  constructor(
    objects: readonly KubeObject[],
    givenNamespace: string | undefined,
    private readonly inAll: (lookUp: (inventory: Inventory) => readonly KubeObject[]) => readonly KubeObject[],
  ) {
    super(objects, givenNamespace);
  }

  override ofKind(kind: string, group?: string): readonly KubeObject[] {
    const isWalked = WALKED.test(kind) || super.ofKind(kind).some(runsPods);
    return isWalked ? super.ofKind(kind, group) : this.inAll((inventory) => inventory.ofKind(kind, group));
  }

  override named(kind: string, name: string): readonly KubeObject[] {
    return this.inAll((inventory) => inventory.named(kind, name));
  }

  override lookUp(kind: string, index: ObjectIndex, keys: readonly string[]): readonly KubeObject[] {
    return this.inAll((inventory) => inventory.lookUp(kind, index, keys));
  }
}

/** It tells whose rights it is asked for. */
export class WatchedPolicy extends Policy {
  constructor(
    private readonly narrowing: Narrowing,
    ...given: ConstructorParameters<typeof Policy>
  ) {
    super(...given);
  }

  override bindingsOf(identity: Identity): ReturnType<Policy['bindingsOf']> {
    this.narrowing.askRights(identity);
    return super.bindingsOf(identity);
  }

  override authorize(identity: Identity, request: AccessRequest): ReturnType<Policy['authorize']> {
    this.narrowing.askRights(identity);
    return super.authorize(identity, request);
  }
}

export class Narrowing {
  /** The common objects that are checked in this scope. */
  readonly included = new Set<KubeObject>();
  /** The roles of which some bindings are left out. */
  readonly cut = new Set<KubeObject>();
  private readonly own: Inventory;
  private readonly layer: TiedObjects;
  private readonly homes = new Map<KubeObject, { readonly part: Part; readonly index: number }>();
  private readonly asked = new Set<string>();
  private readonly known: number;

  constructor(
    readonly ground: CommonGround,
    private readonly ownParts: readonly Part[],
    also: Iterable<KubeObject>,
    /** The keys that rules have asked for, and that no tie led to. It gains those that they now ask for. */
    private readonly needed: Set<string>,
  ) {
    const { common } = ground;
    this.own = new Inventory(ownParts.flatMap(({ objects }) => objects));
    this.layer = new TiedObjects(this.own.objects, common.layer);
    this.known = needed.size;
    for (const part of ownParts) part.objects.forEach((object, index) => this.homes.set(object, { part, index }));
    const wanted = [...needed].flatMap((key) => common.having.get(key) ?? []);
    this.include(new Set([...this.own.objects, ...common.prominent, ...wanted, ...also]));
  }

  /** Takes in some objects, and all that are tied to them. */
  private include(met: Set<KubeObject>): void {
    const { common, cutsRoles } = this.ground;
    const followed = new Set<readonly KubeObject[]>();
    const follow = (tied: readonly KubeObject[] | undefined, most = Infinity) => {
      if (!tied || followed.has(tied)) return;
      followed.add(tied);
      for (const object of tied.slice(0, most)) met.add(object);
    };
    for (const object of met) {
      if (common.ties.has(object)) this.included.add(object);
      const { has, wants, spelt, misspelt } = common.ties.get(object) ?? this.layer.tiesOf(object);
      for (const key of wants) follow(common.having.get(key), isKeyOfCrowd(key) ? CROWD : Infinity);
      for (const key of has) {
        if (isKeyOfCrowd(key) && common.having.get(key)?.[CROWD]) continue;
        const tied = common.wanting.get(key);
        const isCut = cutsRoles && isKeyOfRole(key) && tied?.[FEW_BINDINGS] !== undefined;
        if (isCut) this.cut.add(object);
        follow(tied, isCut ? FEW_BINDINGS : Infinity);
      }
      for (const spelling of spelt) follow(common.near('misspelt', spelling));
      for (const spelling of misspelt) follow(common.near('spelt', spelling));
    }
  }

  /** Whether a rule has asked for something that is left out. */
  get isShort(): boolean {
    return this.needed.size > this.known;
  }

  /** Whether a place is in what the scope has, but does not look at. */
  leavesOut(place: Place): boolean {
    const { common } = this.ground;
    const object = common.objectAt(place);
    return object ? !this.included.has(object) : common.hasUnreadText(fileOf(place));
  }

  isInCutRole(place: Place | undefined): boolean {
    return [...this.cut].some(({ field }) => isAtOrBelow(place, field));
  }

  /** What of the scope's own may bear on the common objects that it has no tie to. */
  get ambience(): string {
    const { common } = this.ground;
    const own = this.own.objects.filter((object) => reachesAll(object, this.layer, common.setting));
    const farRoles = new Set([...own.map((object) => this.layer.bindings.get(object)?.roleName), ...common.farRoles]);
    const isFelt = (object: KubeObject) =>
      /^(CustomResourceDefinition|APIService)$/.test(object.kind) ||
      this.cut.has(object) ||
      (isRbac(object) && farRoles.has(object.name));
    const types = new Set(
      this.own.objects.flatMap(({ group, kind }) => (group.includes('.') ? `${group}/${kind}` : [])),
    );
    const felt = [...own, ...this.own.objects.filter(isFelt)];
    return toJson([[...types].sort(), felt.map(({ field, namespace }) => [namespace ?? '', field.value])]);
  }

  private readonly inOrder = (one: KubeObject, other: KubeObject): number => {
    const { common, rankOf } = this.ground;
    const [a, b] = [this.homes.get(one) ?? common.homes.get(one), this.homes.get(other) ?? common.homes.get(other)];
    return a && b ? rankOf(a.part) - rankOf(b.part) || (a.part === b.part ? a.index - b.index : 0) : 0;
  };

  /** The scope's parts, each with the objects that are to be checked. */
  get parts(): Part[] {
    const { common, rankOf } = this.ground;
    const kept = groupBy(this.included, (object) => common.homes.get(object)?.part);
    const shown = new Set([...common.readParts, ...kept.keys()]);
    const narrowed = (part: Part) => ({
      ...part,
      objects: kept.get(part)?.sort(this.inOrder) ?? [],
      isRead: part.isRead && common.readParts.has(part),
    });
    return [...this.ownParts, ...[...shown].flatMap((part) => part ?? [])]
      .sort((a, b) => rankOf(a) - rankOf(b))
      .map((part) => (shown.has(part) ? narrowed(part) : part));
  }

  inventoryOf(objects: readonly KubeObject[]): Inventory {
    const { common, givenNamespace } = this.ground;
    return new NarrowInventory(objects, givenNamespace, (lookUp) => {
      const [own, others] = [lookUp(this.own), lookUp(common.inventory)];
      return merged(own, others, this.inOrder);
    });
  }

  /** The workloads of the whole scope, given those that are checked. These have the first of each kind. */
  allWorkloads(checked: readonly Workload[], namespace: string): Workload[] {
    const others = this.ground.common.workloadsIn(namespace).filter(({ object }) => !this.included.has(object));
    const byKind = groupBy(others, ({ object }) => object.kind);
    return [...groupBy(checked, ({ object }) => object.kind)].flatMap(([kind, same]) =>
      merged(same, byKind.get(kind) ?? [], (a, b) => this.inOrder(a.object, b.object)),
    );
  }

  /** Notes what a rule has asked for and would have found in the whole scope. */
  private askFor(question: string, keys: () => readonly string[]): void {
    if (this.asked.size === this.asked.add(question).size) return;
    const { common } = this.ground;
    const isLeftOut = (object: KubeObject) => !this.included.has(object);
    for (const key of keys()) if (common.having.get(key)?.some(isLeftOut)) this.needed.add(key);
  }

  askRights({ user, groups }: Identity): void {
    this.askFor(`${user} ${groups.join()}`, () => [...keysOfUser(user, 'account'), ...groups.map(keyOfGroup)]);
  }

  askWorkloads(user: string): void {
    this.askFor(user, () => keysOfUser(user, 'run'));
  }
}
