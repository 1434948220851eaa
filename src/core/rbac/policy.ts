import { Field } from '../documents/field.js';
import { addTo, cached, objectsIn, type Inventory, type KubeObject } from '../documents/objects.js';
import { withRules } from '../releases/built-in-roles.js';
import type { Release } from '../releases/release.js';
import { aggregatedRules, selectorsOf } from './aggregation.js';
import { ruleAllows } from './matching.js';
import {
  isBuiltIn,
  RBAC_GROUP,
  readBinding,
  readRole,
  type Binding,
  type BindingSubject,
  type Role,
  type RoleRule,
} from './objects.js';
import { ruleResource, SCHEDULER_USER, type AccessRequest, type Identity } from './request.js';
import { resourcesOf, type Resources } from './resources.js';
import { refusalsOf, voidsObject, type Refusal } from './validation.js';

/** Why a request is allowed. Members of system:masters need no binding. */
export type Permit = { readonly binding: Binding; readonly rule: RoleRule } | 'system:masters';

export interface PolicyOptions {
  /** For objects that name no namespace. */
  readonly namespace: string;
  /** The API server has restarted since the input was applied, and so has restored its built-in rules. */
  readonly reconciled?: boolean;
  /** The inventory holds all of a cluster's RBAC, with the built-in objects as they are there. */
  readonly whole?: boolean;
  /** The API server has gates on that add to the role system:kube-scheduler. */
  readonly gated?: boolean;
}

/** One subject's bindings in one namespace, with their rules in one list once they have been asked for. */
interface Held {
  readonly bindings: Binding[];
  permits?: readonly { readonly binding: Binding; readonly rule: RoleRule }[];
  /** A bit for each resource that a rule lists, which rules out most requests without a look at any rule. */
  resourceBits?: number;
}
type ByNamespace = Map<string | undefined, Held>;

/** Two resources may share a bit. */
const bitOf = (resource: string) =>
  1 << (resource.length + resource.charCodeAt(0) * 7 + resource.charCodeAt(resource.length >> 1));
const bitsOf = ({ resources }: RoleRule) =>
  resources.reduce((bits, resource) => bits | (resource.startsWith('*') ? -1 : bitOf(resource)), 0);

const KINDS = ['ClusterRole', 'Role', 'ClusterRoleBinding', 'RoleBinding'];
const keyOf = (namespace: string | undefined, name: string) => `${namespace ?? ''}/${name}`;

interface BuiltInRbac {
  readonly roles: readonly Role[];
  readonly bindings: readonly Binding[];
  readonly lists: ReadonlyMap<string, readonly string[]>;
}

const builtIns = new WeakMap<object, Map<string, BuiltInRbac>>();

/** It is read once for the policies of all scopes. */
function builtInRbac(rbac: object, release: string): BuiltInRbac {
  const byRelease = cached(builtIns, rbac, () => new Map<string, BuiltInRbac>());
  return cached(byRelease, release, () => {
    const objects = objectsIn(Field.of(rbac, `built into Kubernetes ${release}`, 'built-in').document);
    const lists = new Map<string, readonly string[]>();
    return {
      roles: objects.flatMap((object) => (object.kind.endsWith('Role') ? readRole(object, '', lists) : [])),
      bindings: objects.flatMap((object) => (object.kind.endsWith('Binding') ? readBinding(object, '') : [])),
      lists,
    };
  });
}

/** A release's built-in RBAC with the input applied over it, indexed by subject. */
export class Policy {
  readonly resources: Resources;
  readonly roles = new Map<string, Role>();
  readonly bindings: readonly Binding[];
  /** Objects of the input that the API server finds fault with. Most such faults make the object grant nothing. */
  readonly refused: {
    readonly object: KubeObject;
    readonly refusals: readonly Refusal[];
    readonly binding?: Binding;
  }[] = [];
  private readonly byUser = new Map<string, ByNamespace>();
  private readonly byGroup = new Map<string, ByNamespace>();
  private readonly byBareName = new Map<string, { binding: Binding; subject: BindingSubject }[]>();
  private readonly byRole = new Map<Role | undefined, Binding[]>();
  private readonly effectiveRules = new Map<Binding | Role, readonly RoleRule[]>();
  private allSelectors: readonly Field[] | undefined;

  constructor(
    release: Release,
    readonly inventory: Inventory,
    readonly options: PolicyOptions,
  ) {
    this.resources = resourcesOf(release, inventory);
    const { data, name } = release;
    const rbac = options.whole
      ? []
      : options.gated
        ? withRules(data.rbac, { [SCHEDULER_USER]: data.gatedRules })
        : data.rbac;
    const builtIn = builtInRbac(rbac, name);
    const bindings = new Map(builtIn.bindings.map((binding) => [keyOf(binding.namespace, binding.name), binding]));
    const lists = new Map(builtIn.lists);
    for (const role of builtIn.roles) this.roles.set(keyOf(role.namespace, role.name), role);
    for (const object of KINDS.flatMap((kind) => inventory.ofKind(kind, RBAC_GROUP))) {
      const binding = object.kind.endsWith('Binding') ? readBinding(object, options.namespace) : undefined;
      const stored = ['built-in', 'cluster'].includes(object.field.document.source.origin);
      const refusals = stored ? [] : refusalsOf(object, release.minor);
      if (refusals.length) this.refused.push({ object, refusals, binding });
      if (refusals.some(voidsObject)) continue;
      if (binding) bindings.set(keyOf(binding.namespace, binding.name || String(bindings.size)), binding);
      else this.addRole(readRole(object, options.namespace, lists));
    }
    this.bindings = [...bindings.values()];
    for (const binding of this.bindings) this.index(binding);
  }

  private addRole(role: Role): void {
    const key = keyOf(role.namespace, role.name);
    const restored = (this.roles.get(key)?.rules ?? []).filter(isBuiltIn);
    const pinned =
      role.at.get('metadata', 'annotations', 'rbac.authorization.kubernetes.io/autoupdate').text === 'false';
    this.roles.set(
      key,
      this.options.reconciled && restored.length && !pinned ? { ...role, rules: [...role.rules, ...restored] } : role,
    );
  }

  private index(binding: Binding): void {
    addTo(this.byRole, this.roleOf(binding), binding);
    for (const subject of binding.subjects) {
      const [index, name] = [subject.kind === 'Group' ? this.byGroup : this.byUser, subject.user ?? subject.name];
      const byNamespace = index.get(name) ?? new Map<string | undefined, Held>();
      index.set(name, byNamespace);
      const held = byNamespace.get(binding.namespace) ?? { bindings: [] };
      byNamespace.set(binding.namespace, held);
      held.bindings.push(binding);
      addTo(this.byBareName, subject.name, { binding, subject });
    }
  }

  role(namespace: string | undefined, name: string): Role | undefined {
    return this.roles.get(keyOf(namespace, name));
  }

  roleOf({ roleKind, roleName, namespace }: Binding): Role | undefined {
    return this.role(roleKind === 'Role' ? namespace : undefined, roleName);
  }

  /** The bindings whose role is not there. */
  get dangling(): readonly Binding[] {
    return this.byRole.get(undefined) ?? [];
  }

  /** Those of every aggregated role. */
  get selectors(): readonly Field[] {
    return (this.allSelectors ??= [...this.roles.values()].flatMap(selectorsOf));
  }

  bindingsTo(role: Role): readonly Binding[] {
    return this.byRole.get(role) ?? [];
  }

  /** The subjects with this name, of whatever kind and namespace. */
  subjectsNamed(name: string): readonly { binding: Binding; subject: BindingSubject }[] {
    return this.byBareName.get(name) ?? [];
  }

  rulesOf(binding: Binding): readonly RoleRule[] {
    let rules = this.effectiveRules.get(binding);
    if (rules) return rules;
    const role = this.roleOf(binding);
    rules = role && (this.effectiveRules.get(role) ?? role.rules);
    if (role?.kind === 'ClusterRole' && selectorsOf(role).length && !this.effectiveRules.has(role)) {
      rules = aggregatedRules(role, this.roles);
      this.effectiveRules.set(role, rules);
    }
    this.effectiveRules.set(binding, rules ?? []);
    return rules ?? [];
  }

  private indexesOf({ user, groups }: Identity): ByNamespace[] {
    return [this.byUser.get(user), ...groups.map((group) => this.byGroup.get(group))].filter(
      (index) => index !== undefined,
    );
  }

  /** Every binding of an identity, in any namespace. */
  bindingsOf(identity: Identity): Binding[] {
    const found = new Set<Binding>();
    for (const index of this.indexesOf(identity))
      for (const { bindings } of index.values()) for (const binding of bindings) found.add(binding);
    return [...found];
  }

  /** The bindings of an identity that count for requests in a namespace, or at the cluster scope. */
  bindingsFor(identity: Identity, namespace: string | undefined): Binding[] {
    return this.bindingsOf(identity).filter((binding) => [undefined, namespace].includes(binding.namespace));
  }

  private permitIn(held: Held | undefined, request: AccessRequest): Permit | undefined {
    if (!held) return undefined;
    held.permits ??= held.bindings.flatMap((binding) => this.rulesOf(binding).map((rule) => ({ binding, rule })));
    held.resourceBits ??= held.permits.reduce((bits, { rule }) => bits | bitsOf(rule), 0);
    if (request.path === undefined && !(held.resourceBits & bitOf(ruleResource(request)))) return undefined;
    for (const permit of held.permits) if (ruleAllows(permit.rule, request)) return permit;
    return undefined;
  }

  private permitOf(subject: ByNamespace | undefined, request: AccessRequest): Permit | undefined {
    return (
      subject &&
      (this.permitIn(subject.get(undefined), request) ??
        (request.namespace ? this.permitIn(subject.get(request.namespace), request) : undefined))
    );
  }

  authorize({ user, groups }: Identity, request: AccessRequest): Permit | undefined {
    if (groups.includes('system:masters')) return 'system:masters';
    let permit = this.permitOf(this.byUser.get(user), request);
    for (const group of groups) permit ??= this.permitOf(this.byGroup.get(group), request);
    return permit;
  }

  /** Every way in which someone is allowed a request. */
  permitsFor(request: AccessRequest): { binding: Binding; rule: RoleRule }[] {
    return this.bindings.flatMap((binding) => {
      const rule =
        [undefined, request.namespace].includes(binding.namespace) &&
        this.rulesOf(binding).find((each) => ruleAllows(each, request));
      return rule ? { binding, rule } : [];
    });
  }
}
