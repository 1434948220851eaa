// Controllers, as far as their manifests show them: their flags, their rights, and the CRDs that ship with them.
import type { Field } from '../documents/field.js';
import { fileOf } from '../documents/locate.js';
import { addTo, distinct, groupBy } from '../documents/objects.js';
import { ruleAllows, verbMatches } from '../rbac/matching.js';
import { isBuiltIn, type Role, type RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, requestFor, ruleResource, type AccessRequest } from '../rbac/request.js';
import type { KnownResource } from '../rbac/resources.js';
import { meantRule } from '../rbac/slips/slips.js';
import type { Workload } from '../setup/workload.js';
import type { Scope } from './scope.js';

const ELECTION_ON = /^--?(leader-elect|enable-leader-election|leader-election|enableLeaderElection)(=true)?$/;
export const ELECTION_VERBS = ['get', 'create', 'update'];

/** The words of some containers' commands, unless they may act as someone other than the pod's account. */
export function ownWords(containers: readonly Field[]): Field[] {
  const words = containers.flatMap((container) => [...container.get('command').items, ...container.get('args').items]);
  return words.some(({ text }) => text?.includes('kubeconfig')) ? [] : words;
}

/** The flag with which one of these containers turns leader election on as the pod's own account. */
export const electionFlag = (containers: readonly Field[]): Field | undefined =>
  ownWords(containers).find(({ text }) => ELECTION_ON.test(text ?? ''));

/** A user's rules in any namespace, as they were meant: a slip is reported where it stands. */
export const meantRulesOf = (policy: Policy, user: string): RoleRule[] =>
  policy
    .bindingsOf(authenticated(user))
    .flatMap((binding) => policy.rulesOf(binding).map((rule) => meantRule(policy, rule)));

/** Which objects a program asks for is not known, so a rule for any name may be enough. */
export const allowsSome = (rule: RoleRule, request: AccessRequest): boolean =>
  ruleAllows({ ...rule, resourceNames: [] }, request);

export const requestOn = ({ group, name }: KnownResource, verb: string, subresource?: string): AccessRequest => ({
  ...requestFor(verb, name),
  group,
  subresource,
});

/** A rule that an account of the input holds, or that no such account does. */
export interface Holding {
  readonly rule: RoleRule;
  readonly user?: string;
}

/** A CRD that one file, chart or kustomization installs together with some workloads. */
export interface ShippedResource {
  readonly resource: KnownResource;
  /** The `spec` of its definition. */
  readonly spec: Field;
  readonly workloads: readonly Workload[];
}

export function shippedResources({ policy, workloads }: Scope): ShippedResource[] {
  const defined = policy.resources.all.filter(({ definedAt }) => definedAt);
  const bySource = groupBy(defined.length ? workloads : [], ({ spec }) => fileOf(spec));
  return defined.flatMap((resource) => {
    const spec = resource.definedAt?.parent;
    const beside = spec && fileOf(spec).origin !== 'cluster' ? bySource.get(fileOf(spec)) : undefined;
    return spec && beside ? { resource, spec, workloads: beside } : [];
  });
}

/** The rules of the input by the group and the resource that they name. */
export class Holdings {
  private readonly byTarget = new Map<string, Holding[]>();

  constructor({ policy, inventory, runAs }: Scope) {
    const held = new Set<Role>();
    for (const binding of policy.bindings) {
      if (isBuiltIn(binding)) continue;
      // An operator may start a workload of its own under an account that it ships.
      const users = binding.subjects.flatMap(({ kind, name, namespace = '', user = name }) =>
        kind !== 'ServiceAccount' || runAs(user).length || inventory.find(kind, namespace, name) ? user : [],
      );
      for (const rule of users.length ? policy.rulesOf(binding) : []) {
        held.add(rule.role);
        if (!isBuiltIn(rule)) for (const user of users) this.add(meantRule(policy, rule), user);
      }
    }
    for (const role of policy.roles.values())
      if (!held.has(role) && !isBuiltIn(role)) for (const rule of role.rules) this.add(meantRule(policy, rule));
  }

  private add(rule: RoleRule, user?: string): void {
    for (const group of rule.apiGroups)
      for (const resource of rule.resources) addTo(this.byTarget, `${group} ${resource}`, { rule, user });
  }

  /** Those that allow one of some requests by the name of its group. A rule for all groups says nothing about one. */
  allowing(requests: readonly AccessRequest[]): Holding[] {
    const found = requests.flatMap((request) =>
      [ruleResource(request), '*', `*/${request.subresource ?? ''}`]
        .flatMap((resource) => this.byTarget.get(`${request.group} ${resource}`) ?? [])
        .filter(({ rule }) => verbMatches(rule, request)),
    );
    return distinct(found, (each) => each);
  }
}
