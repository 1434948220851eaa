// Who holds which roles, on one side of one cluster.
import { addTo, cached, distinct } from '../documents/objects.js';
import { isBuiltIn, type Binding, type BindingSubject, type Role, type RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, serviceAccountOf } from '../rbac/request.js';
import type { ComparedSubject } from './comparison.js';
import { isDeadRight, RightSet, rightsInRule } from './rights.js';

/** `User:name`, `Group:name`, or `ClusterRole:name` and `Role:namespace/name` for whoever is bound to that role. */
export type HolderKey = `${string}:${string}`;

/** The built-in roles that every cluster hands out by bindings which no repository shows. */
const USER_FACING_ROLES = ['admin', 'edit', 'view'];

export const userKey = (user: string): HolderKey => `User:${user}`;

export const roleKey = ({ namespace, name }: Role): HolderKey =>
  namespace === undefined ? `ClusterRole:${name}` : `Role:${namespace}/${name}`;

export function subjectOfKey(key: HolderKey): ComparedSubject {
  const [kind = '', name = ''] = key.split(/:(.*)/s);
  if (kind === 'Role') return { kind, namespace: name.split('/', 1)[0], name: name.slice(name.indexOf('/') + 1) };
  const account = kind === 'User' ? serviceAccountOf(name) : undefined;
  return account ? { kind: 'ServiceAccount', ...account } : { kind, name };
}

/** A holder, and the groups that it is sure to be in. */
export function withGroups(key: HolderKey): HolderKey[] {
  const [kind = '', name = ''] = key.split(/:(.*)/s);
  if (kind.endsWith('Role')) return [key];
  const stated = name.startsWith('system:serviceaccounts:') ? [name, 'system:serviceaccounts'] : [name];
  const { groups } = kind === 'User' ? authenticated(name) : authenticated('', stated);
  return distinct([key, ...groups.map((group) => `Group:${group}` as const)], String);
}

export interface Membership {
  readonly binding: Binding;
  /** Absent for whoever is bound to a built-in role. */
  readonly subject?: BindingSubject;
}

/** The roles of one holder in one namespace, or in the whole cluster. Holders of the same roles share their rights. */
export interface HeldRoles {
  readonly byRole: ReadonlyMap<Role, Membership>;
  /** By `kind name`, whether or not the role is in the input. */
  readonly byName: ReadonlyMap<string, Membership>;
  /** Equal, also across the sides, only where the rules are. */
  readonly signature: string;
  readonly rights: () => RightSet;
}

export const boundRoleName = ({ roleKind, roleName }: Binding): string => `${roleKind} ${roleName}`;

/** A binding that exists only to ask for the rules of a role. */
const bindingTo = ({ kind, name, namespace, at }: Role): Binding => ({
  kind: '',
  name: '',
  namespace,
  at,
  roleKind: kind,
  roleName: name,
  subjects: [],
});

export class Holdings {
  /** Those of the input. */
  readonly ownRoles: readonly Role[];
  /** Neither side has a binding, as when two files of roles are compared. Each role then stands for its holders. */
  readonly isOfRolesAlone: boolean;
  private readonly memberships = new Map<HolderKey, Map<string | undefined, Membership[]>>();
  private readonly held = new Map<HolderKey, ReadonlyMap<string | undefined, HeldRoles>>();
  private readonly signatures = new Map<Role, number>();
  private readonly rightSets = new Map<string, RightSet>();
  private readonly rightsByRole = new Map<Role, RightSet>();
  private bySignature: ReadonlyMap<number, Role> | undefined;
  private bindingsByName: ReadonlyMap<string, Binding> | undefined;

  constructor(
    readonly policy: Policy,
    /** What the two sides have in common: their policies, and a number for each list of rules. */
    private readonly shared: { readonly policies: readonly Policy[]; readonly numbers: Map<string, number> },
  ) {
    const add = (key: HolderKey, membership: Membership) =>
      addTo(
        cached(this.memberships, key, () => new Map<string | undefined, Membership[]>()),
        membership.binding.namespace,
        membership,
      );
    for (const binding of policy.bindings)
      for (const subject of binding.subjects)
        add(subject.user === undefined ? `Group:${subject.name}` : userKey(subject.user), { binding, subject });
    this.ownRoles = [...policy.roles.values()].filter((role) => !isBuiltIn(role));
    this.isOfRolesAlone = shared.policies.every(({ bindings }) => bindings.every(isBuiltIn));
    const handedOut = USER_FACING_ROLES.flatMap((name) => policy.role(undefined, name) ?? []);
    for (const role of new Set([...handedOut, ...(this.isOfRolesAlone ? this.ownRoles : [])]))
      add(roleKey(role), { binding: bindingTo(role) });
  }

  /** Whether anyone holds a role, directly or through aggregation. */
  isHeld(role: Role): boolean {
    const bindings = [...this.memberships.values()].flatMap((each) => [...each.values()].flat());
    return bindings.some(
      ({ binding }) =>
        this.policy.roleOf(binding) === role || this.policy.rulesOf(binding).some((rule) => rule.role === role),
    );
  }

  get holders(): HolderKey[] {
    return [...this.memberships.keys()];
  }

  /** By namespace. */
  rolesOf(key: HolderKey): ReadonlyMap<string | undefined, HeldRoles> {
    return cached(this.held, key, () => {
      const byNamespace = [...(this.memberships.get(key) ?? [])];
      return new Map(byNamespace.map(([namespace, all]) => [namespace, this.gather(all, namespace !== undefined)]));
    });
  }

  /** All that a role has, aggregated or not, wherever it is bound. */
  rightsOfRole(role: Role): RightSet {
    return cached(this.rightsByRole, role, () => new RightSet(this.expand(role)));
  }

  /** This side's role of the same name as one of the other side, or else one with the same rules. */
  counterpartOf(role: Role, other: Holdings): Role | undefined {
    const named = this.policy.role(role.namespace, role.name);
    if (named) return named;
    this.bySignature ??= new Map([...this.policy.roles.values()].map((each) => [this.signatureOf(each), each]));
    return this.bySignature.get(other.signatureOf(role));
  }

  bindingNamed({ namespace = '', name }: Binding): Binding | undefined {
    this.bindingsByName ??= new Map(this.policy.bindings.map((each) => [`${each.namespace ?? ''}/${each.name}`, each]));
    return this.bindingsByName.get(`${namespace}/${name}`);
  }

  private rulesOf(role: Role): readonly RoleRule[] {
    return this.policy.rulesOf(bindingTo(role));
  }

  private expand(role: Role) {
    return this.rulesOf(role).flatMap((rule) => rightsInRule(rule, role));
  }

  /** Equal, also across the sides, only where the rules are. */
  signatureOf(role: Role): number {
    return cached(this.signatures, role, () => {
      const { numbers } = this.shared;
      const lists = this.rulesOf(role).map(({ at, role: _, ...rest }) => rest);
      return cached(numbers, JSON.stringify(lists), () => numbers.size);
    });
  }

  private gather(memberships: readonly Membership[], inNamespace: boolean): HeldRoles {
    const byRole = new Map<Role, Membership>();
    const byName = new Map<string, Membership>();
    for (const membership of memberships) {
      const role = this.policy.roleOf(membership.binding);
      if (role) cached(byRole, role, () => membership);
      cached(byName, boundRoleName(membership.binding), () => membership);
    }
    const roles = [...byRole.keys()];
    const read = () => {
      const rights = roles.flatMap((role) => this.expand(role));
      return new RightSet(rights.filter((right) => !isDeadRight(right, inNamespace, this.shared.policies)));
    };
    const key = JSON.stringify([inNamespace, roles.map(({ namespace, name }) => [namespace, name])]);
    let rights: RightSet | undefined;
    return {
      byRole,
      byName,
      signature: [...new Set(roles.map((role) => this.signatureOf(role)))].sort().join(),
      rights: () => (rights ??= cached(this.rightSets, key, read)),
    };
  }
}
