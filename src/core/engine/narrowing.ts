// One scope without the common objects that have no tie to its own.
import { toJson } from '../documents/json-values.js';
import { groupBy, Inventory, type KubeObject } from '../documents/objects.js';
import { Policy } from '../rbac/policy.js';
import type { AccessRequest, Identity } from '../rbac/request.js';
import { runsPods, type Workload } from '../setup/workload.js';
import { reachesAll, type CommonObjects, type RbacSetting } from './common-objects.js';
import type { Part } from './parts.js';
import { isKeyOfRole, isRbac, keyOfGroup, keysOfUser, TiedObjects } from './ties.js';

/** What the narrow scopes of one input must not leave out, as an earlier attempt has shown. */
export interface Needed {
  readonly keys: Set<string>;
  /** The roles of which all bindings count. */
  readonly roles: Set<KubeObject>;
}

/** What is the same for the scopes that have the same common objects. */
export interface CommonGround {
  readonly common: CommonObjects;
  readonly setting: RbacSetting;
  readonly needed: Needed;
  readonly rankOf: (part: Part) => number;
  readonly givenNamespace: string | undefined;
}

/** A role with more common bindings than this is checked with only the first of them, unless it has a fault. */
const FEW_BINDINGS = 4;

/** The kinds of which something goes through every object. A list of any other kind is a look-up, and is whole. */
const WALKED = /^((Cluster)?Role(Binding)?|ServiceAccount|ConfigMap|Secret)$/;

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
  /** The common objects that the scope's own can bear on. */
  readonly reached: ReadonlySet<KubeObject>;
  /** Those, and the ones that it checks for other scopes. */
  readonly included = new Set<KubeObject>();
  /** The roles of which some bindings are left out. */
  readonly cut = new Set<KubeObject>();
  private readonly own: Inventory;
  readonly layer: TiedObjects;
  private readonly homes = new Map<KubeObject, { readonly part: Part; readonly index: number }>();
  private readonly asked = new Set<string>();

  constructor(
    readonly ground: CommonGround,
    private readonly ownParts: readonly Part[],
  ) {
    const { common, needed } = ground;
    this.own = new Inventory(ownParts.flatMap(({ objects }) => objects));
    this.layer = new TiedObjects(this.own.objects, common.layer);
    for (const part of ownParts) part.objects.forEach((object, index) => this.homes.set(object, { part, index }));
    const wanted = [...needed.keys].flatMap((key) => common.having.get(key) ?? []);
    this.include([...this.own.objects, ...common.prominent, ...wanted]);
    this.reached = new Set(this.included);
  }

  /** Takes in some objects, and all that are tied to them. */
  include(objects: Iterable<KubeObject>): void {
    const { included, ground } = this;
    const { common, needed } = ground;
    const met = new Set(objects);
    const followed = new Set<readonly KubeObject[]>();
    const follow = (tied: readonly KubeObject[] | undefined) => {
      if (!tied || followed.size === followed.add(tied).size) return;
      for (const object of tied) if (!included.has(object)) met.add(object);
    };
    for (const object of met) {
      if (common.ties.has(object)) included.add(object);
      const { has, wants, spelt, misspelt } = common.ties.get(object) ?? this.layer.tiesOf(object);
      for (const key of wants) follow(common.having.get(key));
      for (const key of has) {
        const tied = common.wanting.get(key);
        const isCut = tied && tied.length > FEW_BINDINGS && isKeyOfRole(key) && !needed.roles.has(object);
        if (isCut) this.cut.add(object);
        follow(isCut ? tied.slice(0, FEW_BINDINGS) : tied);
      }
      for (const spelling of spelt) follow(common.near('misspelt', spelling));
      for (const spelling of misspelt) follow(common.near('spelt', spelling));
    }
  }

  /** What of the scope's own may bear on the common objects that it has no tie to. */
  get ambience(): string {
    const { common, setting } = this.ground;
    const far = (objects: readonly KubeObject[], layer: TiedObjects) =>
      objects.filter((object) => reachesAll(object, layer, setting));
    const own = far(this.own.objects, this.layer);
    const farRoles = new Set([
      ...own.map((object) => this.layer.bindings.get(object)?.roleName),
      ...far(common.prominent, common.layer).map((object) => common.layer.bindings.get(object)?.roleName),
    ]);
    const isFelt = (object: KubeObject) =>
      object.kind === 'CustomResourceDefinition' ||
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
      return own.length ? [...own, ...others].sort(this.inOrder) : others;
    });
  }

  /** The workloads of the whole scope, given those that are checked. These have the first of each kind. */
  allWorkloads(checked: readonly Workload[], namespace: string): Workload[] {
    const others = this.ground.common.workloadsIn(namespace).filter(({ object }) => !this.included.has(object));
    const byKind = groupBy([...checked, ...others], ({ object }) => object.kind);
    return [...byKind.values()].flatMap((same) => same.sort((a, b) => this.inOrder(a.object, b.object)));
  }

  /** Notes what a rule has asked for and would have found in the whole scope. */
  private askFor(question: string, keys: () => readonly string[]): void {
    if (this.asked.size === this.asked.add(question).size) return;
    const { common, needed } = this.ground;
    const isLeftOut = (object: KubeObject) => !this.included.has(object);
    for (const key of keys()) if (common.having.get(key)?.some(isLeftOut)) needed.keys.add(key);
  }

  askRights({ user, groups }: Identity): void {
    this.askFor(`${user} ${groups.join()}`, () => [...keysOfUser(user, 'account'), ...groups.map(keyOfGroup)]);
  }

  askWorkloads(user: string): void {
    this.askFor(user, () => keysOfUser(user, 'run'));
  }
}
